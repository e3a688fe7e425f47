// cudafor: the pools of stream-ordered allocation. The CPU's hold only their settings.
#include <atomic>

#include "captures.h"
#include "cpu_streams.h"
#include "cudafor.h"

using namespace cufc;
using namespace cufc::cudafor;

extern "C" int cufc_malloc_async(Argument pointer, Argument bytes, Argument stream);

namespace {

// type(cudaMemPoolProps)
struct PoolProperties {
  int allocation_type, handle_types;
  cudaMemLocation location;
  size_t most_bytes;
};

struct CpuPool {
  long settings[cudaMemPoolAttrReleaseThreshold + 1] = {0, 1, 1, 1, 0};

  long &setting(int attribute) {
    if (attribute < 1) fail(cudaErrorInvalidValue);
    if (attribute > cudaMemPoolAttrReleaseThreshold)
      fail(cudaErrorNotSupported, "the pools of the CPU device keep no statistics");
    return settings[attribute];
  }
};

struct CpuPools : cpu::Handles<CpuPool> {
  CpuPools() : Handles(cudaErrorInvalidValue) {}

  const Handle built_in = add({});
  std::atomic<Handle> current{built_in};
};

CpuPools &cpu_pools() { return immortal<CpuPools>(); }

// CUDA's attributes that are sizes have 64 bits, and the others 32.
bool is_size(int attribute) {
  return attribute >= cudaMemPoolAttrReleaseThreshold && attribute <= cudaMemPoolAttrUsedMemHigh;
}

}  // namespace

extern "C" {

int cufc_get_default_pool(Handle *pool, int device) {
  return on_either([&] { return *pool = Handle(gpu::stream_pool(device)), cudaSuccess; },
                   [&] { require_cpu_device(device), *pool = cpu_pools().built_in; });
}

int cufc_get_pool(Handle *pool, int device) {
  return on_either(
      [&] {
        gpu::stream_pool(device);
        return cudaDeviceGetMemPool(as<cudaMemPool_t>(pool), device);
      },
      [&] { require_cpu_device(device), *pool = cpu_pools().current; });
}

int cufc_set_pool(int device, const Handle *pool) {
  return on_either(
      [&] { return cudaDeviceSetMemPool(device, cudaMemPool_t(*pool)); },
      [&] { require_cpu_device(device), cpu_pools()[*pool], cpu_pools().current = *pool; });
}

int cufc_pool_create(Handle *pool, const PoolProperties *given) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationType(given->allocation_type);
  properties.handleTypes = cudaMemAllocationHandleType(given->handle_types);
  properties.location = given->location, properties.maxSize = given->most_bytes;
  return on_either([&] { return cudaMemPoolCreate(as<cudaMemPool_t>(pool), &properties); },
                   [&] {
                     if (properties.allocType != cudaMemAllocationTypePinned)
                       fail(cudaErrorInvalidValue);
                     if (properties.location.type != cudaMemLocationTypeDevice)
                       fail(cudaErrorNotSupported);
                     require_cpu_device(properties.location.id), *pool = cpu_pools().add({});
                   });
}

int cufc_pool_destroy(const Handle *pool) {
  return on_either([&] { return cudaMemPoolDestroy(cudaMemPool_t(*pool)); },
                   [&] {
                     if (*pool == cpu_pools().built_in) fail(cudaErrorInvalidValue);
                     cpu_pools().remove(*pool);
                     if (*pool == cpu_pools().current) cpu_pools().current = cpu_pools().built_in;
                   });
}

int cufc_pool_trim_to(const Handle *pool, Argument bytes) {
  return on_either([&] { return cudaMemPoolTrimTo(cudaMemPool_t(*pool), count_in(bytes)); },
                   [&] { cpu_pools()[*pool]; });
}

int cufc_pool_set_attribute(const Handle *pool, int attribute, Argument value) {
  return on_either(
      [&] {
        long wide = integer_of(value);
        int narrow = wide;
        return cudaMemPoolSetAttribute(cudaMemPool_t(*pool), cudaMemPoolAttr(attribute),
                                       is_size(attribute) ? static_cast<void *>(&wide) : &narrow);
      },
      [&] { cpu_pools()[*pool].setting(attribute) = integer_of(value); });
}

// A value of 32 bits lands in the low half.
int cufc_pool_get_attribute(const Handle *pool, int attribute, Argument value) {
  return query<long>(
      value,
      [&](long *wide) {
        return cudaMemPoolGetAttribute(cudaMemPool_t(*pool), cudaMemPoolAttr(attribute), wide);
      },
      [&] { return cpu_pools()[*pool].setting(attribute); });
}

int cufc_pool_set_access(const Handle *pool, const cudaMemAccessDesc *list, Argument count) {
  return on_either(
      [&] { return cudaMemPoolSetAccess(cudaMemPool_t(*pool), list, count_in(count)); },
      [&] {
        cpu_pools()[*pool];
        for (long at = 0; at < count_in(count); ++at) require_cpu_device(list[at].location.id);
      });
}

int cufc_malloc_from_pool(Argument pointer, Argument bytes, const Handle *pool, Argument stream) {
  const int status = on_either(
      [&] {
        gpu::use_current_device();
        return cudaMallocFromPoolAsync(holder_of(pointer), count_in(bytes), cudaMemPool_t(*pool),
                                       gpu::handle(stream_in(stream)));
      },
      [&] { cpu_pools()[*pool]; });
  return status || on_gpu() ? status : cufc_malloc_async(pointer, bytes, stream);
}

}  // extern "C"
