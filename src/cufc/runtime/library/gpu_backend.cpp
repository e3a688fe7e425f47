// The GPU as a device: its memory and its reductions.
#include "gpu_backend.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "captures.h"
#include "errors.h"
#include "gpu_reductions.h"
#include "gpu_stops.h"
#include "replays.h"
#include "sizes.h"

namespace cufc::gpu {
namespace {

std::atomic<bool> keeps_stream_memory[kMostDevices];

cudaError_t allocate_in_stream(void **address, size_t bytes, Stream stream) {
  if (const int device = current_device(); !keeps_stream_memory[device]) stream_pool(device);
  return cudaMallocAsync(address, bytes, handle(stream));
}

// The default streams of the current device say nothing of work on the device that owns the block.
void release_in_stream(void *address, Stream stream) try {
  const OnDevice owner(uses_several_devices() ? owner_of(address) : current_device());
  cudaFreeAsync(address, handle(stream));
} catch (const Failure &) {
}

class Gpu : public Backend {
 public:
  int current_device() override { return gpu::current_device(); }
  void memory_info(size_t &free, size_t &total) override { check(cudaMemGetInfo(&free, &total)); }
  cudaError_t last_error(bool clear) override {
    return or_pending_stop(clear ? cudaGetLastError() : cudaPeekAtLastError());
  }

  void *allocate(int slot, size_t bytes, const Stream *stream) override {
    void *address = nullptr;
    use_current_device();
    if (slot == CUFC_MANAGED || slot == CUFC_UNIFIED) note_managed_memory();
    const cudaError_t code =
        slot == CUFC_PINNED   ? cudaHostAlloc(&address, bytes, cudaHostAllocPortable)
        : slot != CUFC_DEVICE ? cudaMallocManaged(&address, bytes, cudaMemAttachGlobal)
        : stream              ? allocate_in_stream(&address, bytes, *stream)
                              : cudaMalloc(&address, bytes);
    if (code == cudaSuccess) return address;
    if (code != cudaErrorMemoryAllocation && !(slot == CUFC_PINNED && !is_fault(code))) fail(code);
    cudaGetLastError();
    return nullptr;
  }

  // A failure here is an earlier kernel's, or comes from freeing during exit.
  void release(int slot, void *address, size_t, const Stream *stream) override {
    if (slot == CUFC_PINNED)
      cudaFreeHost(address);
    else if (slot == CUFC_DEVICE && stream)
      release_in_stream(address, *stream);
    else
      cudaFree(address);
  }

  void trim() override {
    const int device = current_device();
    if (!keeps_stream_memory[device] || any_capture()) return;
    wait_for_device(device);
    cudaMemPoolTrimTo(stream_pool(device), 0);
  }

  void wait(Stream stream) override { check(wait_for_stream(stream)); }

  cudaError_t wait_for_device(int device) override { return gpu::wait_for_device(device); }
  cudaError_t wait_for_all_devices() override { return gpu::wait_for_all_devices(); }

  void put_before_later_work(Stream stream) override {
    if (!orders_all_work(stream)) wait(stream);
  }

  void copy(const Plan &plan, Stream stream) override {
    gpu::copy(plan, stream), check(pending_stop());
  }
  void queue_copy(const Plan &plan, Stream stream) override { gpu::queue_copy(plan, stream); }

  void call_on_host(HostCall call, Stream stream) override {
    use_current_device();
    check(cudaLaunchHostFunc(handle(stream), call.function, call.data));
  }

  void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape,
                  bool &general) override {
    gpu::shape_loop(kernel, counts, shape, general);
  }

  int resident_blocks(Kernel &kernel, int threads, long shared_bytes) override {
    int fewest = __INT_MAX__;
    for (int variant = 0; variant < 2; ++variant) {
      int blocks;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_of(kernel, variant),
                                                          threads, shared_bytes));
      fewest = std::min(fewest, blocks);
    }
    return fewest;
  }

  int processors() override { return attribute(cudaDevAttrMultiProcessorCount); }

  void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) override {
    gpu::launch(kernel, general, shape, arguments);
  }

  size_t launch_together(LaunchList launches) override { return replay(launches); }

  void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) override {
    gpu::reduce(numbers, reducer, result, stream);
  }

  long find(Numbers numbers, const void *value, bool from_back, Stream stream) override {
    return gpu::find(numbers, value, from_back, stream);
  }
};

struct Buffer {
  void *address = nullptr;
  size_t bytes = 0;
};

struct Scratches {
  std::mutex mutex;
  std::map<std::tuple<int, Stream, std::thread::id>, Buffer> of_stream;
};

}  // namespace

// By default CUDA's pool returns its memory at every wait, and is then no faster than cudaMalloc.
cudaMemPool_t stream_pool(int device) {
  const OutsideCaptures outside;
  cudaMemPool_t pool;
  check(cudaDeviceGetDefaultMemPool(&pool, device));
  unsigned long threshold = 1ul << 30;
  if (!keeps_stream_memory[device].exchange(true))
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  return pool;
}

// An outgrown buffer is kept, because another thread may be about to launch with it.
void *scratch_for(Stream stream, int reductions) {
  if (is_capturing(stream)) return scratch_in_graph(stream, reductions);
  std::lock_guard lock(immortal<Scratches>().mutex);
  const auto thread =
      handle(stream) == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id();
  Buffer &buffer = immortal<Scratches>().of_stream[{current_device(), stream, thread}];
  if (const size_t bytes = scratch_bytes(reductions); bytes > buffer.bytes) {
    const OutsideCaptures outside;
    check(cudaMalloc(&buffer.address, 2 * bytes));
    check(cudaMemsetAsync(buffer.address, 0, scratch_bytes(0), handle(stream)));
    buffer.bytes = 2 * bytes, note_scratch(buffer.address);
  }
  return buffer.address;
}

}  // namespace cufc::gpu

cufc::Backend &cufc::gpu_backend() { return immortal<gpu::Gpu>(); }
