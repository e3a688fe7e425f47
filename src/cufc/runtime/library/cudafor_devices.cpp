// cudafor: devices, errors, versions and the attributes of kernels.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cudafor.h"
#include "registry.h"
#include "workers.h"

using namespace cufc;
using namespace cufc::cudafor;

// Their header comes in a package of its own.
extern "C" cudaError_t cudaProfilerStart(), cudaProfilerStop();

namespace {

// type(cudaDeviceProp)
struct Properties {
  char name[256];
  long totalGlobalMem;
  int maxThreadsDim[3], maxGridSize[3];
#define PROPERTY(field, attribute, on_cpu) int field;
#define SIZE_PROPERTY(field, attribute, on_cpu) long field;
#include "device_properties.inc"
#undef PROPERTY
#undef SIZE_PROPERTY
};

// type(cudaFuncAttributes)
struct FunctionAttributes {
  long shared_bytes, constant_bytes, local_bytes;
  int most_threads, registers, ptx_version, binary_version, cache_mode, most_dynamic_bytes,
      carveout;
};

struct CpuLimits {
  std::mutex mutex;
  std::map<int, size_t> values;
};

std::atomic<unsigned> cpu_device_flags;

int cpu_attribute(cudaDeviceAttr which) {
  switch (which) {
#define PROPERTY(field, attribute, on_cpu) \
  case cudaDevAttr##attribute:             \
    return on_cpu;
#define SIZE_PROPERTY PROPERTY
#include "device_properties.inc"
#undef PROPERTY
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
      return 1024;
    case cudaDevAttrIpcEventSupport:
    case cudaDevAttrClusterLaunch:
      return 1;
    case cudaDevAttrMaxBlockDimZ:
      return 64;
    case cudaDevAttrMaxGridDimX:
      return __INT_MAX__;
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return 65535;
    default:
      if (which < 1 || which >= cudaDevAttrMax) fail(cudaErrorInvalidValue);
      return 0;
  }
}

int attribute_of(int device, int which) {
  int value;
  if (!on_gpu()) {
    require_cpu_device(device);
    return cpu_attribute(cudaDeviceAttr(which));
  }
  check(cudaDeviceGetAttribute(&value, cudaDeviceAttr(which), device));
  return value;
}

// cufc replaces a kernel's name among the arguments with the address of its table.
Kernel &kernel_of(const Interoperable *handle) {
  if (handle->type != kInteger || handle->kind != 8) fail(cudaErrorInvalidDeviceFunction);
  return *reinterpret_cast<Kernel *>(integer_of(handle));
}

template <class F>
void for_each_variant(Kernel &kernel, F use) {
  for (int variant = 0; on_gpu() && variant < 2; ++variant)
    check(use(gpu::function_of(kernel, variant)));
}

}  // namespace

extern "C" {

int cufc_get_device_count(int *count) {
  *count = 1;
  return on_gpu_only([&] { return cudaGetDeviceCount(count); });
}

int cufc_set_device(int device) {
  gpu::thread_chose_device() = true;
  return on_gpu_only([&] { return cudaSetDevice(device); },
                     device ? cudaErrorInvalidDevice : cudaSuccess);
}

int cufc_get_device(int *device) {
  return status_of([&] { *device = device_facts().current_device(); });
}

int cufc_set_device_flags(int flags) {
  return on_either([&] { return cudaSetDeviceFlags(flags); }, [&] { cpu_device_flags = flags; });
}

int cufc_get_device_flags(Argument flags) {
  return query<unsigned>(flags, cudaGetDeviceFlags,
                         [] { return cpu_device_flags | cudaDeviceMapHost; });
}

int cufc_init_device(int device, int device_flags, int flags) {
  return on_either([&] { return cudaInitDevice(device, device_flags, flags); },
                   [&] {
                     require_cpu_device(device);
                     if (flags & cudaInitDeviceFlagsAreValid) cpu_device_flags = device_flags;
                   });
}

int cufc_set_valid_devices(Argument given, int count) {
  return status_of([&] {
    const Array array = array_of(*given);
    if (count < 0 || (count && count > count_of(array))) fail(cudaErrorInvalidValue);
    std::vector<int> devices;
    for (Interoperable one = *given; int(devices.size()) < count;) {
      one.rank = 0;
      devices.push_back(integer_of(&one));
      one.base = static_cast<char *>(one.base) + (given->rank ? given->dimensions[0].stride : 0);
    }
    if (on_gpu()) return check(cudaSetValidDevices(devices.data(), count));
    std::for_each(devices.begin(), devices.end(), require_cpu_device);
  });
}

int cufc_choose_device(Argument device, Argument given) {
  const auto choose = [&](int *chosen) {
    if (given->element_bytes != sizeof(Properties)) return cudaErrorInvalidValue;
    const Properties &wanted = *static_cast<const Properties *>(given->base);
    cudaDeviceProp all = {};
    all.major = wanted.major, all.minor = wanted.minor, all.totalGlobalMem = wanted.totalGlobalMem;
    all.multiProcessorCount = wanted.multiProcessorCount;
    return cudaChooseDevice(chosen, &all);
  };
  return query<int>(device, choose, [] { return 0; });
}

int cufc_device_get_pci_bus_id(Argument text, int length, int device) {
  char id[32] = "0000:00:00.0";
  const int status = on_either([&] { return cudaDeviceGetPCIBusId(id, sizeof id, device); },
                               [&] { require_cpu_device(device); });
  const long room = count_of(array_of(*text)) * text->element_bytes;
  if (!status) set_text(static_cast<char *>(text->base), room, std::string(id).substr(0, length));
  return status;
}

int cufc_device_get_by_pci_bus_id(Argument device, Argument text) {
  return query<int>(
      device, [&](int *found) { return cudaDeviceGetByPCIBusId(found, text_in(text).c_str()); },
      [&] { return require_cpu_device(text_in(text) != "0000:00:00.0"), 0; });
}

int cufc_device_get_p2p_attribute(Argument value, int which, int from, int to) {
  return query<int>(
      value,
      [&](int *found) {
        return cudaDeviceGetP2PAttribute(found, cudaDeviceP2PAttr(which), from, to);
      },
      []() -> int { fail(cudaErrorInvalidDevice); });
}

int cufc_reset_persisting_l2_cache() { return on_gpu_only(cudaCtxResetPersistingL2Cache); }

int cufc_profiler_start() { return on_gpu_only(cudaProfilerStart); }
int cufc_profiler_stop() { return on_gpu_only(cudaProfilerStop); }

// For CALL statements.
void cufc_begin_profile_() { cufc_profiler_start(); }
void cufc_end_profile_() { cufc_profiler_stop(); }

int cufc_device_synchronize() {
  allow_interruption();
  return status_of([] { check(backend().wait_for_device(device_facts().current_device())); });
}

// The context stays, because Fortran's variables still hold its memory and free it later.
int cufc_device_reset() {
  const int status = cufc_device_synchronize();
  return status ? status : status_of(trim_pool);
}

int cufc_device_get_attribute(int *value, int which, int device) {
  return status_of([&] { *value = attribute_of(device, which); });
}

int cudagetdeviceproperties_(Properties *properties, int device) {
  return status_of([&] {
#define PROPERTY(field, attribute, on_cpu) \
  properties->field = attribute_of(device, cudaDevAttr##attribute);
#include "device_properties.inc"
    for (int axis = 0; axis < 3; ++axis) {
      properties->maxThreadsDim[axis] = attribute_of(device, cudaDevAttrMaxBlockDimX + axis);
      properties->maxGridSize[axis] = attribute_of(device, cudaDevAttrMaxGridDimX + axis);
    }
    std::string name = "CPU with " + std::to_string(worker_count()) + " workers";
    size_t free, total;
    if (on_gpu()) {
      cudaDeviceProp all;
      check(cudaGetDeviceProperties(&all, device));
      name = all.name, total = all.totalGlobalMem;
    } else {
      backend().memory_info(free, total);
    }
    set_text(properties->name, sizeof properties->name, name);
    properties->totalGlobalMem = total;
  });
}

int cufc_device_set_limit(int limit, const Interoperable *value) {
  return status_of([&] {
    if (on_gpu()) return check(cudaDeviceSetLimit(cudaLimit(limit), integer_of(value)));
    if (limit < 0 || limit > cudaLimitPersistingL2CacheSize) fail(cudaErrorUnsupportedLimit);
    std::lock_guard lock(immortal<CpuLimits>().mutex);
    immortal<CpuLimits>().values[limit] = integer_of(value);
  });
}

int cufc_device_get_limit(size_t *value, int limit) {
  return status_of([&] {
    if (on_gpu()) return check(cudaDeviceGetLimit(value, cudaLimit(limit)));
    if (limit < 0 || limit > cudaLimitPersistingL2CacheSize) fail(cudaErrorUnsupportedLimit);
    std::lock_guard lock(immortal<CpuLimits>().mutex);
    *value = immortal<CpuLimits>().values[limit];
  });
}

int cufc_device_set_cache_config(int preference) {
  return on_gpu_only([&] { return cudaDeviceSetCacheConfig(cudaFuncCache(preference)); });
}

int cufc_device_get_cache_config(cudaFuncCache *preference) {
  *preference = cudaFuncCachePreferNone;
  return on_gpu_only([&] { return cudaDeviceGetCacheConfig(preference); });
}

// Every GPU that CUDA 13 supports has banks of one fixed size.
int cufc_device_set_shared_mem_config(int config) {
  return status_of(
      [&] { check(config >= 0 && config <= 2 ? cudaSuccess : cudaErrorInvalidValue); });
}

int cufc_device_get_shared_mem_config(Argument config) {
  return status_of([&] { store(config, 1); });  // cudaSharedMemBankSizeFourByte
}

int cufc_func_set_shared_mem_config(Argument handle, int config) {
  const int status = status_of([&] { kernel_of(handle); });
  return status ? status : cufc_device_set_shared_mem_config(config);
}

int cufc_device_can_access_peer(int *can, int device, int peer) {
  *can = 0;
  return on_gpu_only([&] { return cudaDeviceCanAccessPeer(can, device, peer); },
                     device || peer ? cudaErrorInvalidDevice : cudaSuccess);
}

int cufc_device_enable_peer_access(int peer, int flags) {
  return on_gpu_only([&] { return cudaDeviceEnablePeerAccess(peer, flags); },
                     cudaErrorInvalidDevice);
}

int cufc_device_disable_peer_access(int peer) {
  return on_gpu_only([&] { return cudaDeviceDisablePeerAccess(peer); }, cudaErrorInvalidDevice);
}

int cufc_driver_get_version(int *version) { return cudaDriverGetVersion(version); }

int cufc_runtime_get_version(int *version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

int cufc_get_last_error() { return last_error(true); }
int cufc_peek_at_last_error() { return last_error(false); }

void cufc_error_text_(char *text, int code, int as_name, size_t length) {
  set_text(text, length, (as_name ? cudaGetErrorName : cudaGetErrorString)(cudaError_t(code)));
}

int cufc_func_get_attributes(FunctionAttributes *out, const Interoperable *handle) {
  return status_of([&] {
    Kernel &kernel = kernel_of(handle);
    const int dynamic = std::max(kernel.most_dynamic_bytes, 48 * 1024 - kernel.shared_bytes);
    *out = {kernel.shared_bytes, 0, 0, kernel.most_threads, 0, 0, 0, 0, dynamic, -1};
    if (!on_gpu()) return;
    cudaFuncAttributes a;
    check(cudaFuncGetAttributes(&a, gpu::function_of(kernel, false)));
    *out = {long(a.sharedSizeBytes),
            long(a.constSizeBytes),
            long(a.localSizeBytes),
            a.maxThreadsPerBlock,
            a.numRegs,
            a.ptxVersion,
            a.binaryVersion,
            a.cacheModeCA,
            a.maxDynamicSharedSizeBytes,
            a.preferredShmemCarveout};
  });
}

int cufc_func_set_attribute(const Interoperable *handle, int which, const Interoperable *given) {
  return status_of([&] {
    Kernel &kernel = kernel_of(handle);
    const long value = integer_of(given);
    for_each_variant(kernel, [&](const void *function) {
      return cudaFuncSetAttribute(function, cudaFuncAttribute(which), value);
    });
    if (which == cudaFuncAttributeNonPortableClusterSizeAllowed)
      kernel.allows_large_clusters = value;
    if (which != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    if (!on_gpu() &&
        value + kernel.shared_bytes > cpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))
      fail(cudaErrorInvalidValue);
    kernel.most_dynamic_bytes = value;
  });
}

int cufc_func_set_cache_config(const Interoperable *handle, int preference) {
  return status_of([&] {
    for_each_variant(kernel_of(handle), [&](const void *function) {
      return cudaFuncSetCacheConfig(function, cudaFuncCache(preference));
    });
  });
}

int cufc_occupancy(int *blocks, const Interoperable *handle, int threads,
                   const Interoperable *bytes) {
  return status_of([&] {
    *blocks = device_facts().resident_blocks(kernel_of(handle), threads, integer_of(bytes));
  });
}

// The flag concerns only GPUs older than CUDA 13 supports.
int cufc_occupancy_with_flags(Argument blocks, Argument handle, int threads, Argument bytes, int) {
  return status_of([&] {
    store(blocks, device_facts().resident_blocks(kernel_of(handle), threads, integer_of(bytes)));
  });
}

int cufc_available_dynamic_bytes(Argument bytes, Argument handle, int blocks, int threads) {
  return status_of([&] {
    Kernel &kernel = kernel_of(handle);
    size_t least =
        on_gpu() ? -1 : std::max(kernel.most_dynamic_bytes, 48 * 1024 - kernel.shared_bytes);
    for_each_variant(kernel, [&](const void *function) {
      size_t found = 0;
      const cudaError_t code =
          cudaOccupancyAvailableDynamicSMemPerBlock(&found, function, blocks, threads);
      least = std::min(least, found);
      return code;
    });
    store(bytes, least);
  });
}

}  // extern "C"
