// omp_target_alloc and its kin. A wrong argument gives a status, and a failure ends the program.
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "data_routines.h"
#include "device_numbers.h"
#include "devices.h"
#include "errors.h"
#include "libgomp.h"
#include "registry.h"
#include "target_tasks.h"

namespace cufc::openmp {
namespace {

using present::Found, present::Layout, present::Mapping, present::Presence, present::Table;

// Gives `otherwise` if there is no such device.
template <class T, class F>
T on_device(const char *routine, int number, T otherwise, F use) {
  as_statement(routine, [&] {
    const auto device = device_numbered(number);
    if (!device) return;
    const devices::Visit visit(*device);
    otherwise = use();
  });
  return otherwise;
}

template <class T, class F>
T with_table(const char *routine, int number, T otherwise, F use) {
  return on_device(routine, number, otherwise, [&] {
    Table &table = present::current_table();
    const std::lock_guard lock(table);
    return use(table);
  });
}

std::atomic<bool> has_associated;

// All host data from a block of omp_target_alloc. OpenMP's own examples free one without that.
void disassociate(Table &table, const void *block) {
  for (Mapping *mapping : table.all()) {
    const auto owner =
        mapping->memory ? std::nullopt : owner_of(mapping->host.first + mapping->shift);
    if (owner && owner->base == block) table.remove(*mapping, {});
  }
}

// One side of a copy, as C lays it out: the last dimension varies fastest.
struct Block {
  const void *base;
  const size_t *offsets, *dimensions;
  int device;
};

struct Volume {
  size_t element_bytes;
  int rank;
  const size_t *extents;
};

struct Timing {
  bool is_deferred = false;
  int count = 0;
  const __int128 *objects = nullptr;  // of omp_depend_t
};

cufc_descriptor describe(const Block &block, const Volume &volume) {
  cufc_descriptor array{};
  char *start = static_cast<char *>(const_cast<void *>(block.base));
  long stride = array.element_bytes = volume.element_bytes;
  for (int at = volume.rank - 1; at >= 0; --at) {
    cufc_dimension &dimension = array.dimensions[array.rank++];
    dimension.extent = volume.extents[at], dimension.stride = stride;
    start += block.offsets[at] * stride;
    stride *= block.dimensions[at];
  }
  array.base = start;
  return array;
}

bool is_within(const Block &block, const Volume &volume) {
  for (int at = 0; at < volume.rank; ++at) {
    const size_t extent = volume.extents[at], room = block.dimensions[at];
    if (extent > room || block.offsets[at] > room - extent || long(room) < 0) return false;
  }
  return true;
}

int copy(const char *routine, const Block &to, const Block &from, const Volume &volume,
         const Timing &timing) {
  const auto destination = device_numbered(to.device), source = device_numbered(from.device);
  if (!destination || !source || volume.rank < 1 || volume.rank > CUFC_MAX_RANK) return EINVAL;
  if (!is_within(to, volume) || !is_within(from, volume)) return EINVAL;
  const cufc_descriptor written = describe(to, volume);
  const Plan plan = plan_copy(written, describe(from, volume));
  if (plan.bytes() && (!to.base || !from.base)) return EINVAL;
  const bool is_to_host = *destination == devices::offload_count();
  tasks::Task task{routine, is_to_host ? *source : *destination, timing.is_deferred};
  for (int at = 0; timing.objects && at < timing.count; ++at)
    task.dependences.push_back(dependence_in(timing.objects + at));
  as_statement(routine, [&] {
    const present::Order order = begin_task(std::move(task));
    data_routines::copy_memory(plan, order);
    tasks::end();
  });
  return 0;
}

int copy_bytes(const char *routine, void *to, const void *from, size_t bytes, size_t to_offset,
               size_t from_offset, int to_device, int from_device, const Timing &timing) {
  const size_t to_end = to_offset + bytes, from_end = from_offset + bytes;
  return copy(routine, {to, &to_offset, &to_end, to_device},
              {from, &from_offset, &from_end, from_device}, {1, 1, &bytes}, timing);
}

// With no addresses, it is asked for the highest rank.
int copy_block(const char *routine, const Block &to, const Block &from, const Volume &volume,
               const Timing &timing) {
  return to.base || from.base ? copy(routine, to, from, volume, timing) : CUFC_MAX_RANK;
}

}  // namespace

CUFC_REPLACEMENT void *omp_target_alloc(size_t bytes, int device) {
  return on_device<void *>(__func__, device, nullptr, [&] {
    return data_routines::allocate_on_device(bytes, "omp_target_alloc");
  });
}

CUFC_REPLACEMENT void omp_target_free(void *address, int device) {
  if (has_associated)
    with_table(__func__, device, false,
               [&](Table &table) { return disassociate(table, address), true; });
  on_device(__func__, device, false, [&] {
    data_routines::free_on_device(address, "omp_target_free", "omp_target_alloc");
    return true;
  });
}

CUFC_REPLACEMENT int omp_target_is_present(const void *address, int device) {
  return with_table(__func__, device, false,
                    [&](Table &table) { return !address || table.find({address, 1}).is_usable(); });
}

CUFC_REPLACEMENT int omp_target_is_accessible(const void *address, size_t, int device) {
  return on_device(__func__, device, false, [&] { return present::is_shared(address); });
}

CUFC_REPLACEMENT void *omp_get_mapped_ptr(const void *address, int device) {
  return on_device<void *>(__func__, device, nullptr,
                           [&] { return data_routines::device_address({address, 1}); });
}

CUFC_REPLACEMENT int omp_target_associate_ptr(const void *host, const void *memory, size_t bytes,
                                              size_t offset, int device) {
  if (!host || !memory || long(bytes) <= 0) return EINVAL;
  return with_table(__func__, device, EINVAL, [&](Table &table) {
    const Layout data(host, bytes), copy(static_cast<const char *>(memory) + offset, bytes);
    const Found found = table.find(data);
    if (found.presence == Presence::whole && found.shift() == copy.first - data.first) return 0;
    const auto owner = owner_of(memory);
    if (found.presence != Presence::absent || (owner && copy.end > owner->base + owner->bytes))
      return EINVAL;
    has_associated = true;
    data_routines::map_onto(table, data, copy.first, "omp_target_associate_ptr");
    return 0;
  });
}

CUFC_REPLACEMENT int omp_target_disassociate_ptr(const void *host, int device) {
  return with_table(__func__, device, EINVAL, [&](Table &table) {
    Mapping *const mapping = table.find({host, 1}).mapping;
    if (!mapping || mapping->memory || mapping->host.first != host) return EINVAL;
    table.remove(*mapping, {});
    return 0;
  });
}

CUFC_REPLACEMENT int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset,
                                       size_t from_offset, int to_device, int from_device) {
  return copy_bytes(__func__, to, from, bytes, to_offset, from_offset, to_device, from_device, {});
}

CUFC_REPLACEMENT int omp_target_memcpy_async(void *to, const void *from, size_t bytes,
                                             size_t to_offset, size_t from_offset, int to_device,
                                             int from_device, int count, const __int128 *objects) {
  return copy_bytes(__func__, to, from, bytes, to_offset, from_offset, to_device, from_device,
                    {true, count, objects});
}

CUFC_REPLACEMENT int omp_target_memcpy_rect(void *to, const void *from, size_t element_bytes,
                                            int rank, const size_t *extents,
                                            const size_t *to_offsets, const size_t *from_offsets,
                                            const size_t *to_dimensions,
                                            const size_t *from_dimensions, int to_device,
                                            int from_device) {
  return copy_block(__func__, {to, to_offsets, to_dimensions, to_device},
                    {from, from_offsets, from_dimensions, from_device},
                    {element_bytes, rank, extents}, {});
}

CUFC_REPLACEMENT int omp_target_memcpy_rect_async(
    void *to, const void *from, size_t element_bytes, int rank, const size_t *extents,
    const size_t *to_offsets, const size_t *from_offsets, const size_t *to_dimensions,
    const size_t *from_dimensions, int to_device, int from_device, int count,
    const __int128 *objects) {
  return copy_block(__func__, {to, to_offsets, to_dimensions, to_device},
                    {from, from_offsets, from_dimensions, from_device},
                    {element_bytes, rank, extents}, {true, count, objects});
}

// nvfortran's, for libraries that must work in order with the directives.
CUFC_REPLACEMENT Stream ompx_get_cuda_stream(int device, int nowait) {
  return on_device<Stream>(__func__, device, 0, [&] {
    if (nowait && !devices::is_host_current()) return tasks::shared_stream("ompx_get_cuda_stream");
    return queues::shared_stream_of(queues::kSynchronous);
  });
}

CUFC_REPLACEMENT Stream ompx_get_cuda_stream_(const int *device, const int *nowait) {
  return ompx_get_cuda_stream(*device, *nowait);
}

}  // namespace cufc::openmp
