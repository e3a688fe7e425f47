#include "data_routines.h"

#include <cstdlib>
#include <cstring>

#include "devices.h"
#include "errors.h"
#include "gpu_backend.h"
#include "mapped_memory.h"
#include "registry.h"
#include "stack_frames.h"

namespace cufc::data_routines {
namespace {

using namespace present;

template <class F>
void in_queue(const char *routine, queues::Queue queue, F work) {
  as_statement(routine, [&] {
    const Stream stream = queues::stream_of(queue);
    work(Order{routine, stream, !queues::is_synchronous(queue)});
    queues::finish(queue, stream);
  });
}

template <class F>
void with_table(const char *routine, F use) {
  as_statement(routine, [&] {
    if (!devices::is_host_current()) devices::prepare();
    Table &table = current_table();
    const std::lock_guard lock(table);
    use(table);
  });
}

void require_count(long bytes) {
  if (bytes < 0) fail(cudaErrorInvalidValue, "the count of bytes is " + std::to_string(bytes));
}

Layout first_byte_of(const Layout &data) { return {data.first, 1}; }

char *copy_on(long device, const Layout &data, bool is_written) {
  Table &table = table_of(devices::number_or_current(&device));
  const std::lock_guard lock(table);
  const Found found = table.find(data);
  if (!found.is_usable()) fail_not_present(table, data, kUnnamed);
  if (found.mapping && is_written) found.mapping->note_written(data);
  return data.first + found.shift();
}

}  // namespace

void apply(const Verb &verb, const Layout &data, queues::Queue queue, Holder holder) {
  in_queue(verb.routine, queue, [&](const Order &order) {
    require_count(data.width);
    wording_in_use = &kOpenAccWording;
    DataScope &scope = DataScope::open(order);
    if (data.first || holder.address) scope.add({data, verb.flags, kUnnamed, 1, holder});
    (scope.*verb.step)();
  });
}

bool is_present(const Layout &data) {
  bool is_usable = false;
  if (data.first)
    with_table("acc_is_present", [&](Table &table) { is_usable = table.find(data).is_usable(); });
  return is_usable;
}

void *device_address(const Layout &data) {
  char *address = nullptr;
  if (!data.first) return nullptr;
  with_table("acc_deviceptr", [&](Table &table) {
    const Found found = table.find(first_byte_of(data));
    if (found.presence != Presence::absent) address = data.first + found.shift();
    if (found.mapping) found.mapping->note_handed_out();
  });
  return address;
}

void *host_address(const void *device) {
  char *address = nullptr, *const given = static_cast<char *>(const_cast<void *>(device));
  if (devices::is_host_current()) return given;
  with_table("acc_hostptr", [&](Table &table) {
    const auto owner = owner_of(device);
    if (const Mapping *mapping = table.at_device_address(device))
      address = given - mapping->shift;
    else if (owner && owner->slot != CUFC_DEVICE)
      address = given;
  });
  return address;
}

void *allocate_on_device(long bytes, const char *routine) {
  void *address = nullptr;
  if (bytes <= 0) return nullptr;
  if (devices::is_host_current()) return std::malloc(bytes);
  as_statement(routine, [&] {
    devices::prepare();
    try {
      address = allocate_copy(bytes, {routine, 0, false});
    } catch (const Failure &failure) {
      if (failure.code != cudaErrorMemoryAllocation) throw;
    }
  });
  return address;
}

void free_on_device(void *address, const char *routine, const char *allocator) {
  if (!address) return;
  with_table(routine, [&](Table &table) {
    if (const Mapping *mapping = table.at_device_address(address))
      fail(cudaErrorInvalidValue, std::string("this memory is still the copy of host data that ") +
                                      mapping->where + " mapped");
    if (devices::is_host_current()) return deallocate(address);
    if (!release(address))
      fail(cudaErrorInvalidValue, std::string(allocator) + " did not give this address");
  });
}

void map_onto(Table &table, const Layout &data, char *copy, const char *routine) {
  table.add({data, copy - data.first, 1, kUnnamed, routine, 0, nullptr}).dynamic = 1;
}

void map_data(void *host, void *device, long bytes) {
  watch_frame_of(static_cast<char *>(host));
  with_table("acc_map_data", [&](Table &table) {
    require_count(bytes);
    const Layout data(host, bytes);
    const Presence presence = table.find(data).presence;
    if (presence == Presence::shared) return;
    if (!host || !device) fail(cudaErrorInvalidValue, "an address is null");
    if (presence != Presence::absent)
      fail(cudaErrorInvalidValue, "some of this data is already present on the device");
    const auto owner = owner_of(device);
    char *const start = static_cast<char *>(device);
    if (owner && start + bytes > owner->base + owner->bytes)
      fail(cudaErrorInvalidValue,
           "the device memory has fewer than " + std::to_string(bytes) + " bytes");
    map_onto(table, data, start, "acc_map_data");
  });
}

void unmap_data(void *host) {
  with_table("acc_unmap_data", [&](Table &table) {
    const Found found = table.find({host, 1});
    if (!host || found.presence == Presence::shared) return;
    Mapping *mapping = found.mapping;
    if (!mapping || mapping->memory || mapping->host.first != host)
      fail(cudaErrorInvalidValue, "acc_map_data did not map this address");
    if (mapping->structured)
      fail(cudaErrorInvalidValue, "a data or compute construct still uses this data");
    table.remove(*mapping, {});
  });
}

void copy_memory(const Plan &plan, const Order &order) {
  if (!plan.bytes()) return;
  // Blocks with gaps may interleave.
  if (!plan.rank && overlaps(plan))
    fail(cudaErrorInvalidValue, "the source and the destination overlap");
  Table &table = current_table();
  const std::lock_guard lock(table);
  if (Mapping *mapping = table.at_device_address(plan.to.base))
    mapping->note_written(plan.rank ? mapping->host
                                    : Layout(plan.to.base - mapping->shift, plan.width));
  move_bytes(plan, order);
}

void copy_bytes(const char *routine, void *to, const void *from, long bytes, queues::Queue queue) {
  in_queue(routine, queue, [&](const Order &order) {
    require_count(bytes);
    if (bytes == 0 || to == from) return;
    if (!to || !from) fail(cudaErrorInvalidValue, "an address is null");
    copy_memory(plan_bytes(to, from, bytes), order);
  });
}

void copy_between_devices(void *to, const void *from, long bytes, long to_device, long from_device,
                          queues::Queue queue) {
  as_statement("acc_memcpy_d2d", [&] {
    require_count(bytes);
    char *const source = copy_on(from_device, {from, bytes}, false);
    char *const destination = copy_on(to_device, {to, bytes}, true);
    std::optional<gpu::OnDevice> there;  // the queue is the source's
    if (!devices::is_host_current() && on_gpu()) there.emplace(from_device);
    copy_bytes("acc_memcpy_d2d", destination, source, bytes, queue);
  });
}

}  // namespace cufc::data_routines
