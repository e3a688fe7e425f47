// What the runtime needs of its own on a GPU while a stream is being captured.
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "captures.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_stops.h"
#include "sizes.h"

namespace cufc::gpu {
namespace {

struct GraphBuffer {
  std::pair<int, size_t> device_and_bytes;
  void *address;
};

struct GraphMemory {
  std::mutex mutex;
  std::multimap<std::pair<int, size_t>, void *> spare;
  cudaStream_t side_streams[kMostDevices] = {};
};

// CUDA calls this once no graph has the buffer and none runs. It must not call CUDA.
void keep_as_spare(void *given) {
  const GraphBuffer *buffer = static_cast<GraphBuffer *>(given);
  std::lock_guard lock(immortal<GraphMemory>().mutex);
  immortal<GraphMemory>().spare.emplace(buffer->device_and_bytes, buffer->address);
  delete buffer;
}

void *spare_or_new(std::pair<int, size_t> device_and_bytes) {
  std::unique_lock lock(immortal<GraphMemory>().mutex);
  if (const auto found = immortal<GraphMemory>().spare.extract(device_and_bytes))
    return lock.unlock(), forget_scratch(found.mapped()), found.mapped();
  lock.unlock();
  void *address;
  check(cudaMalloc(&address, device_and_bytes.second));
  return address;
}

cudaStream_t side_stream() {
  std::lock_guard lock(immortal<GraphMemory>().mutex);
  cudaStream_t &stream = immortal<GraphMemory>().side_streams[current_device()];
  if (!stream) check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

struct CapturedScratch {
  unsigned long long capture;
  size_t bytes = 0;
  void *address;
};

struct CapturedScratches {
  std::mutex mutex;
  std::map<std::pair<Stream, std::thread::id>, CapturedScratch> of_stream;
};

}  // namespace

void set_beside_captures(void *address, const void *value, size_t bytes) {
  const OutsideCaptures outside;
  const cudaStream_t stream = side_stream();
  check(value ? cudaMemcpyAsync(address, value, bytes, cudaMemcpyDefault, stream)
              : cudaMemsetAsync(address, 0, bytes, stream));
  check(cudaStreamSynchronize(stream));
}

void *memory_for_graph(Stream stream, size_t bytes) {
  const OutsideCaptures outside;
  cudaStreamCaptureStatus status;
  cudaGraph_t graph;
  check(cudaStreamGetCaptureInfo(handle(stream), &status, nullptr, &graph));
  if (status != cudaStreamCaptureStatusActive) fail(cudaErrorStreamCaptureInvalidated);
  const std::pair wanted(current_device(), bytes);
  void *const address = spare_or_new(wanted);
  cudaUserObject_t owner;
  check(cudaUserObjectCreate(&owner, new GraphBuffer{wanted, address}, keep_as_spare, 1,
                             cudaUserObjectNoDestructorSync));
  check(cudaGraphRetainUserObject(graph, owner, 1, cudaGraphUserObjectMove));
  return address;
}

// The launches that one stream gives to one graph follow each other, so they can share it.
void *scratch_in_graph(Stream stream, int reductions) {
  const unsigned long long capture = capture_state(stream).id;
  const size_t bytes = scratch_bytes(reductions);
  std::lock_guard lock(immortal<CapturedScratches>().mutex);
  CapturedScratch &scratch =
      immortal<CapturedScratches>().of_stream[{stream, std::this_thread::get_id()}];
  if (scratch.bytes < bytes || scratch.capture != capture) {
    void *const address = memory_for_graph(stream, bytes);
    set_beside_captures(address, nullptr, scratch_bytes(0));
    scratch = {capture, bytes, address}, note_scratch(address);
  }
  return scratch.address;
}

}  // namespace cufc::gpu
