// cudafor: explicit allocation, and questions and advice about memory.
#include <map>
#include <mutex>
#include <numeric>

#include "activity.h"
#include "captures.h"
#include "cpu_streams.h"
#include "cudafor.h"
#include "registry.h"
#include "runs.h"
#include "sanitizer.h"

using namespace cufc;
using namespace cufc::cudafor;

namespace {

// type(cudaPointerAttributes)
struct PointerAttributes {
  int type, device;
  void *on_device, *on_host;
};

// What cudaHostRegister was given, on the CPU.
struct Registrations {
  std::mutex mutex;
  struct Range {
    long bytes;
    unsigned flags;
  };
  std::map<const char *, Range> by_address;

  std::optional<unsigned> flags_at(const char *address) {
    std::lock_guard lock(mutex);
    auto after = by_address.upper_bound(address);
    if (after == by_address.begin()) return {};
    const auto &[first, range] = *--after;
    return address < first + range.bytes ? std::optional(range.flags) : std::nullopt;
  }
};

PointerAttributes attributes_on_cpu(char *address) {
  const auto owner = owner_of(address);
  if (owner && (owner->slot == CUFC_MANAGED || owner->slot == CUFC_UNIFIED))
    return {cudaMemoryTypeManaged, 0, address, address};
  if (owner && owner->slot != CUFC_PINNED) return {cudaMemoryTypeDevice, 0, address, nullptr};
  if (owner || immortal<Registrations>().flags_at(address))
    return {cudaMemoryTypeHost, 0, address, address};
  return {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
}

// In elements. Like CUDA's, each row starts at a multiple of 512 bytes.
long pitch_for(long width, long element_bytes) {
  const long step = 512 / std::gcd(512l, element_bytes);
  if (width < 0 || width > __LONG_MAX__ - step)
    fail(cudaErrorInvalidValue, "the width is out of range");
  return (width + step - 1) / step * step;
}

void *allocate_rows(long pitch, long height, long depth, const char *where) {
  if (height < 0 || depth < 0) fail(cudaErrorInvalidValue, "a count is negative");
  Array array{nullptr, 1, 3, CUFC_DEVICE, {{1, pitch, 0}, {1, height, 0}, {1, depth, 0}}};
  allocate_array(array, nullptr, where);
  return array.base;
}

void allocate_variable(Native *variable, Array array, const Stream *stream, const char *where) {
  allocate_array(array, stream, where);
  adopt(variable, &array, kNativeDerived);  // which gfortran copies by its size alone
}

// The block goes back in the order of the stream that gave it, which may not be this one.
void free_in_stream(void *address, Stream stream) {
  const bool is_captured = is_capturing(stream);
  if (on_gpu() && address && !owner_of(address))
    return check(cudaFreeAsync(address, gpu::handle(stream)));
  if (!is_captured) backend().wait(stream);
  if (address && !release_in(address, is_captured ? &stream : nullptr)) fail(cudaErrorInvalidValue);
}

int allocate_bytes(Argument pointer, Argument bytes, int slot) {
  return status_of(
      [&] { *holder_of(pointer) = allocate(slot, count_in(bytes), nullptr, "cudaMalloc"); });
}

// Memory from a C library goes back to CUDA itself.
int free_bytes(Argument pointer, cudaError_t (*foreign)(void *)) {
  return status_of([&] {
    void *address = *holder_of(pointer);
    if (address && !release(address)) check(on_gpu() ? foreign(address) : cudaErrorInvalidValue);
  });
}

// Calls `use` with the bytes of a range, on a GPU. To the CPU such hints mean nothing.
template <class F>
int with_range(Argument data, Argument count, F use) {
  return status_of([&] {
    const Start start = start_of(data);
    const long bytes = start.bytes_of(count_in(count));
    if (on_gpu()) check(use(start.address, bytes));
  });
}

cudaMemLocation location_of(int device) {
  cudaMemLocation location = {};
  location.type = device < 0 ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = std::max(device, 0);
  return location;
}

}  // namespace

int cudafor::register_memory(Argument data, Argument count, int flags) {
  runs::note_shared_memory();
  const auto bytes = [&] { return start_of(data).bytes_of(count_in(count)); };
  return on_either([&] { return cudaHostRegister(start_of(data).address, bytes(), flags); },
                   [&] {
                     char *const address = start_of(data).address;
                     if (sanitizer()) sanitizer()->adopt(address, bytes(), CUFC_PINNED);
                     std::lock_guard lock(immortal<Registrations>().mutex);
                     immortal<Registrations>().by_address[address] = {bytes(), unsigned(flags)};
                   });
}

extern "C" {

int cufc_malloc(Argument pointer, Argument bytes) {
  return allocate_bytes(pointer, bytes, CUFC_DEVICE);
}

int cufc_malloc_managed(Argument pointer, Argument bytes, const void *) {
  return allocate_bytes(pointer, bytes, CUFC_MANAGED);
}

int cufc_malloc_host(Argument pointer, Argument bytes, const void *) {
  return allocate_bytes(pointer, bytes, CUFC_PINNED);
}

int cufc_malloc_async(Argument pointer, Argument bytes, Argument given) {
  return status_of([&] {
    const Stream stream = stream_in(given);
    *holder_of(pointer) = allocate(CUFC_DEVICE, count_in(bytes), &stream, "cudaMallocAsync");
  });
}

int cufc_malloc_pitch(Argument pointer, Argument pitch, Argument width, Argument height) {
  return status_of([&] {
    void **const holder = holder_of(pointer);
    const long bytes = pitch_for(count_in(width), 1);
    *holder = allocate_rows(bytes, count_in(height), 1, "cudaMallocPitch");
    store(pitch, bytes);
  });
}

int cufc_malloc_3d(cudaPitchedPtr *memory, const cudaExtent *extent) {
  return status_of([&] {
    const size_t pitch = pitch_for(extent->width, 1);
    *memory = {allocate_rows(pitch, extent->height, extent->depth, "cudaMalloc3D"), pitch,
               extent->width, extent->height};
  });
}

// These take a Fortran array itself. Generated code declares each where it is used.
int cufc_malloc_array_(Native *variable, long count, long element_bytes, long allocator) {
  const Array array{nullptr, element_bytes, 1, int(allocator), {{1, std::max(count, 0l), 0}}};
  return status_of([&] { allocate_variable(variable, array, nullptr, "cudaMalloc"); });
}

int cufc_malloc_array_async_(Native *variable, long count, long element_bytes, long allocator,
                             Stream stream) {
  const Array array{nullptr, element_bytes, 1, int(allocator), {{1, std::max(count, 0l), 0}}};
  return status_of([&] { allocate_variable(variable, array, &stream, "cudaMallocAsync"); });
}

// Gives the pitch, and stores it too. It is negative if the width is.
long cufc_pitch_of_array(Argument pitch, long width, long element_bytes) {
  long found = -1;
  status_of([&] { store(pitch, found = pitch_for(width, element_bytes)); });
  return found;
}

int cufc_malloc_array_pitched_(Native *variable, long pitch, long height, long element_bytes,
                               long allocator) {
  return status_of([&] {
    if (pitch < 0 || height < 0) fail(cudaErrorInvalidValue, "a count is negative");
    const Array array{nullptr, element_bytes, 2, int(allocator), {{1, pitch, 0}, {1, height, 0}}};
    allocate_variable(variable, array, nullptr, "cudaMallocPitch");
  });
}

int cufc_free_array_(void **variable) {
  return status_of([&] {
    if (*variable && !release(*variable))
      check(on_gpu() ? cudaFree(*variable) : cudaErrorInvalidValue);
    *variable = nullptr;
  });
}

int cufc_free_array_async_(void **variable, Stream stream) {
  return status_of([&] { free_in_stream(*variable, stream), *variable = nullptr; });
}

int cufc_free_async(Argument pointer, Argument stream) {
  return status_of([&] { free_in_stream(*holder_of(pointer), stream_in(stream)); });
}

int cufc_free_pointer(Argument pointer) { return free_bytes(pointer, cudaFree); }
int cufc_free_host(Argument pointer) { return free_bytes(pointer, cudaFreeHost); }

// Under unified addressing, pinned memory has one address everywhere.
int cufc_host_get_device_pointer(Argument device, Argument host, int) {
  return status_of([&] { *holder_of(device) = start_of(host).address; });
}

int cufc_host_unregister(Argument data) {
  return on_either([&] { return cudaHostUnregister(start_of(data).address); },
                   [&] {
                     if (sanitizer()) sanitizer()->forget(start_of(data).address);
                     std::lock_guard lock(immortal<Registrations>().mutex);
                     immortal<Registrations>().by_address.erase(start_of(data).address);
                   });
}

int cufc_host_get_flags(Argument flags, Argument data) {
  return query<unsigned>(
      flags, [&](unsigned *value) { return cudaHostGetFlags(value, start_of(data).address); },
      [&] {
        char *const address = start_of(data).address;
        if (attributes_on_cpu(address).type != cudaMemoryTypeHost) fail(cudaErrorInvalidValue);
        return immortal<Registrations>().flags_at(address).value_or(cudaHostAllocPortable);
      });
}

int cufc_pointer_get_attributes(PointerAttributes *out, Argument data) {
  return status_of([&] {
    if (!on_gpu()) return void(*out = attributes_on_cpu(start_of(data).address));
    cudaPointerAttributes found;
    check(cudaPointerGetAttributes(&found, start_of(data).address));
    *out = {found.type, found.device, found.devicePointer, found.hostPointer};
  });
}

int cufc_get_symbol_address(Argument pointer, Argument symbol) {
  return status_of([&] {
    if (!symbol->base || !owner_of(symbol->base)) fail(cudaErrorInvalidSymbol);
    *holder_of(pointer) = symbol->base;
  });
}

int cufc_get_symbol_size(Argument bytes, Argument symbol) {
  return status_of([&] {
    if (!symbol->base || !owner_of(symbol->base)) fail(cudaErrorInvalidSymbol);
    store(bytes, count_of(array_of(*symbol)) * symbol->element_bytes);
  });
}

// CUDA attaches only whole allocations, which the pool may have made larger than was asked.
int cufc_stream_attach(Argument stream, Argument data, Argument length, Argument given) {
  return status_of([&] {
    const Start start = start_of(data);
    const long flags = integer_of(given, cudaMemAttachSingle);
    size_t bytes = start.bytes_of(count_in(length));
    if (const auto owner = owner_of(start.address)) {
      if (owner->slot == CUFC_DEVICE || owner->slot == CUFC_PINNED ||
          owner->base != start.address || (bytes && bytes != owner->bytes))
        fail(cudaErrorInvalidValue, "only the whole of a managed allocation can be attached");
      bytes = 0, keep_out_of_pool(start.address);
    }
    if (on_gpu())
      return check(
          cudaStreamAttachMemAsync(gpu::handle(stream_in(stream)), start.address, bytes, flags));
    const bool is_single = flags == cudaMemAttachSingle;
    if (is_single ? is_legacy(stream_in(stream))
                  : flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)
      fail(cudaErrorInvalidValue);
    cpu::flags_of_stream(stream_in(stream));
    require_no_capture(stream_in(stream), "the attachment of memory");
  });
}

// What the pool holds counts as free, since it gives way to any allocation.
int cufc_mem_get_info(size_t *free, size_t *total) {
  return status_of([&] { trim_pool(), backend().memory_info(*free, *total); });
}

int cufc_mem_prefetch_async(Argument data, Argument count, int device, Argument stream) {
  return with_range(data, count, [&](void *address, long bytes) {
    const Stream chosen = integer_of(stream, stream_for(address, nullptr));
    profile::Activity activity(profile::Kind::transfer, "prefetch");
    if (activity) {
      activity->direction =
          device < 0 ? profile::Direction::device_to_host : profile::Direction::host_to_device;
      activity->bytes = bytes, activity->is_queued = activity->is_pinned = true;
      activity.work_in(chosen);
    }
    return cudaMemPrefetchAsync(address, bytes, location_of(device), 0, gpu::handle(chosen));
  });
}

int cufc_mem_advise(Argument data, Argument count, int advice, int device) {
  return with_range(data, count, [&](void *address, long bytes) {
    return cudaMemAdvise(address, bytes, cudaMemoryAdvise(advice), location_of(device));
  });
}

int cufc_mem_range_get_attribute(Argument answer, Argument room, int attribute, Argument data,
                                 Argument count) {
  const auto ask = [&] {
    const Start start = start_of(data);
    return cudaMemRangeGetAttribute(start_of(answer).address, count_in(room),
                                    cudaMemRangeAttribute(attribute), start.address,
                                    start.bytes_of(count_in(count)));
  };
  return on_gpu_only(ask, cudaErrorNotSupported);
}

}  // extern "C"
