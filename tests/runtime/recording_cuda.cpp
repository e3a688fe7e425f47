// A stand-in for the CUDA runtime, with the GPUs that GPUS lists, such as "61 90".
//
// It prints each call that orders work or gives it, after the number of the current device. Copies
// happen at once. Of kernels only the runtime's own copies run, and only on memory that they reach.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "plan.h"
#include "reply.h"

namespace {

struct Block {
  size_t bytes;
  cudaMemoryType type;
  int device;
};

std::recursive_mutex mutex;
auto &blocks = *new std::map<const char *, Block>;
thread_local int current = 0;
thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
long captured_stream = -1, captures = 0;

std::vector<int> gpus() {
  std::istringstream listed(std::getenv("GPUS"));
  std::vector<int> found;
  for (int architecture; listed >> architecture;) found.push_back(architecture);
  return found;
}

cudaError_t say(const std::string &call) {
  std::fprintf(stderr, "%d: %s\n", current, call.c_str());
  return cudaSuccess;
}

Block block_at(const void *address) {
  std::lock_guard lock(mutex);
  auto after = blocks.upper_bound(static_cast<const char *>(address));
  if (after != blocks.begin())
    if (--after; address < after->first + after->second.bytes) return after->second;
  return {0, cudaMemoryTypeUnregistered, -1};
}

std::string place(const void *address) {
  const Block block = block_at(address);
  return block.type == cudaMemoryTypeDevice ? "gpu" + std::to_string(block.device) : "host";
}

std::string in(cudaStream_t stream) { return " in " + std::to_string(long(stream)); }

// Whether a capture forbids this thread to allocate or to wait.
bool is_unsafe() { return captured_stream >= 0 && mode != cudaStreamCaptureModeRelaxed; }

cudaError_t wait(const std::string &call, bool concerns_capture) {
  return concerns_capture || is_unsafe() ? cudaErrorStreamCaptureUnsupported : say(call);
}

cudaError_t allocate(void **address, size_t bytes, cudaMemoryType type) {
  if (is_unsafe()) return cudaErrorStreamCaptureUnsupported;
  std::lock_guard lock(mutex);
  blocks[static_cast<char *>(*address = std::calloc(bytes + 1, 1))] = {bytes, type, current};
  return cudaSuccess;
}

cudaError_t copy(void *to, const void *from, size_t bytes, const std::string &how) {
  std::memcpy(to, from, bytes);
  return say("copy " + std::to_string(bytes) + " from " + place(from) + " to " + place(to) + how);
}

bool reaches(const void *address) {
  const Block block = block_at(address);
  return block.type != cudaMemoryTypeDevice || block.device == current;
}

// A staged side points before its buffer, by the bytes that were copied already.
cudaError_t run_copy(long word, void **arguments) {
  cufc::Plan plan = *static_cast<cufc::Plan *>(arguments[0]);
  const long first = word * *static_cast<long *>(arguments[1]);
  plan.width *= word;
  for (const cufc::Side &side : {plan.to, plan.from})
    if (!reaches(side.base + (cufc::is_packed(plan, side) ? first : 0)))
      return cudaErrorIllegalAddress;
  cufc::copy_on_host(plan, first, word * *static_cast<long *>(arguments[2]));
  return cudaSuccess;
}

cudaError_t run_fetch(void **arguments) {
  std::memcpy(*static_cast<void **>(arguments[1]), *static_cast<void **>(arguments[3]),
              *static_cast<long *>(arguments[2]));
  static_cast<cufc::Reply *>(arguments[5])->box->is_filled = true;
  return cudaSuccess;
}

// As a kernel that sums integers.
void add_one(const cufc::Reply &reply, bool is_in_halves) {
  const unsigned sum = 1 + *reinterpret_cast<const int *>(reply.first_values);
  if (is_in_halves)
    reply.box->halves()[0] = 1ul << 32 | sum;
  else
    std::memcpy(reply.box->values(), &sum, sizeof sum);
  reply.box->is_filled = 1 + is_in_halves;
}

}  // namespace

// clang-format off
#define CUDA(name) extern "C" cudaError_t __wrap_cuda##name
CUDA(GetDeviceCount)(int *count) { return *count = gpus().size(), cudaSuccess; }
CUDA(GetDevice)(int *device) { return *device = current, cudaSuccess; }
CUDA(SetDevice)(int device) { return current = device, cudaSuccess; }
CUDA(GetDeviceFlags)(unsigned *flags) { return *flags = std::getenv("BLOCKING_SYNC") ? cudaDeviceScheduleBlockingSync : 0, cudaSuccess; }
CUDA(GetLastError)() { return cudaSuccess; }
CUDA(DeviceSynchronize)() { return wait("wait for the device", captured_stream >= 0); }
CUDA(StreamSynchronize)(cudaStream_t stream) { return wait("wait" + in(stream), captured_stream >= 0 && (!stream || long(stream) == captured_stream)); }
CUDA(StreamCreateWithFlags)(long *stream, unsigned) { return *stream = 99, cudaSuccess; }
CUDA(StreamGetFlags)(long stream, unsigned *flags) { return *flags = stream == 99 ? cudaStreamNonBlocking : 0, cudaSuccess; }
CUDA(StreamCreateWithPriority)(long *stream, unsigned, int) { static long last = 10; return *stream = ++last, cudaSuccess; }
CUDA(StreamBeginCapture)(long stream) { return captured_stream = stream, ++captures, say("begin capture"); }
CUDA(StreamEndCapture)(long, long *graph) { return captured_stream = -1, *graph = captures, say("end capture"); }
CUDA(ThreadExchangeStreamCaptureMode)(cudaStreamCaptureMode *other) { return std::swap(mode, *other), cudaSuccess; }
CUDA(GetDriverEntryPointByVersion)() { return cudaErrorNotSupported; }
CUDA(UserObjectCreate)() { return cudaSuccess; }
CUDA(GraphRetainUserObject)(long graph) { return say("give memory to graph " + std::to_string(graph)); }
CUDA(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks) { return *blocks = 1, cudaSuccess; }
CUDA(EventCreateWithFlags)(cudaEvent_t *, unsigned) { return cudaSuccess; }
CUDA(EventRecord)(cudaEvent_t, cudaStream_t) { return cudaSuccess; }
CUDA(EventSynchronize)(cudaEvent_t) { return cudaSuccess; }
CUDA(Malloc)(void **address, size_t bytes) { return allocate(address, bytes, cudaMemoryTypeDevice); }
CUDA(MallocAsync)(void **address, size_t bytes, cudaStream_t) { return allocate(address, bytes, cudaMemoryTypeDevice); }
CUDA(HostAlloc)(void **address, size_t bytes, unsigned) {
  if (std::getenv("SAY_PINS")) say("pin");
  return allocate(address, bytes, cudaMemoryTypeHost);
}
CUDA(Free)(void *) { return std::getenv("SAY_FREES") ? say("free") : cudaSuccess; }
CUDA(FreeAsync)(void *address, cudaStream_t stream) { return say("free on " + place(address) + in(stream)); }
CUDA(DeviceGetDefaultMemPool)(cudaMemPool_t *, int) { return cudaSuccess; }
CUDA(MemPoolSetAttribute)(cudaMemPool_t, cudaMemPoolAttr, void *) { return cudaSuccess; }
CUDA(Memcpy)(void *to, const void *from, size_t bytes, cudaMemcpyKind) { return copy(to, from, bytes, ""); }
CUDA(MemcpyAsync)(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t stream) { return copy(to, from, bytes, in(stream)); }
CUDA(MemcpyPeer)(void *to, int, const void *from, int, size_t bytes) { return copy(to, from, bytes, " as peers"); }
CUDA(MemsetAsync)(void *to, int byte, size_t bytes, cudaStream_t stream) { return std::memset(to, byte, bytes), say("set on " + place(to) + in(stream)); }
CUDA(LibraryGetKernel)(const char **kernel, cudaLibrary_t, const char *name) { return *kernel = strdup(name), cudaSuccess; }
CUDA(LibraryGetGlobal)(void **address, size_t *, cudaLibrary_t, const char *) { return allocate(address, 65536, cudaMemoryTypeDevice); }
CUDA(PeekAtLastError)() { return cudaSuccess; }
CUDA(GraphCreate)(std::string **graph) { return *graph = new std::string, cudaSuccess; }
CUDA(GraphAddKernelNode)(const void **node, std::string *graph, void *, size_t, const cudaKernelNodeParams *given) { return *node = given->func, *graph += " " + std::string((char *)given->func), cudaSuccess; }
CUDA(GraphInstantiate)(std::string **made, std::string *graph) { return *made = graph, std::getenv("REFUSE_GRAPHS") ? cudaErrorMemoryAllocation : say("make" + *graph); }
CUDA(GraphExecKernelNodeSetParams)(void *, const char *node) { return say("update " + std::string(node)); }
CUDA(GraphLaunch)(std::string *graph, cudaStream_t stream) { return say("replay" + *graph + in(stream)); }
CUDA(GraphExecDestroy)() { return cudaSuccess; }
CUDA(GraphDestroy)() { return cudaSuccess; }
// clang-format on

CUDA(DeviceGetAttribute)(int *value, cudaDeviceAttr which, int device) {
  const int architecture = gpus().at(device);
  *value = which == cudaDevAttrComputeCapabilityMajor   ? architecture / 10
           : which == cudaDevAttrComputeCapabilityMinor ? architecture % 10
                                                        : 1;
  return cudaSuccess;
}

CUDA(StreamGetCaptureInfo)(long stream, cudaStreamCaptureStatus *status, long *id, long *graph) {
  *status = stream == captured_stream ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  for (long *number : {id, graph})
    if (number) *number = captures;
  return cudaSuccess;
}

CUDA(PointerGetAttributes)(cudaPointerAttributes *attributes, const void *address) {
  attributes->type = block_at(address).type, attributes->device = block_at(address).device;
  return cudaSuccess;
}

// Like the oldest driver, it refuses PTX of a later version.
CUDA(LibraryLoadData)(const char **library, const char *image, const cudaJitOption *options,
                      const long *values) {
  const char *version = image[0] == '/' ? std::strstr(image, "\n.version ") : nullptr;
  if (version && std::atof(version + 10) > 9.0) return cudaErrorUnsupportedPtxVersion;
  *library = image;
  if (options && *options == cudaJitMaxThreadsPerBlock && version)
    return say("load PTX for " + std::to_string(*values) + " threads");
  return say(version ? "load PTX" : "load a cubin");
}

CUDA(FuncGetAttributes)(cudaFuncAttributes *attributes, const char *) {
  const char *given = std::getenv("MOST_THREADS");
  return attributes->maxThreadsPerBlock = given ? std::atoi(given) : 1024, cudaSuccess;
}

CUDA(LaunchKernel)(const char *name, dim3, dim3, void **arguments, size_t, cudaStream_t stream) {
  say("launch " + std::string(name) + in(stream));
  if (!std::strcmp(name, "fetch")) return run_fetch(arguments);
  if (std::getenv("REPLIES")) {  // as those of replies.cuf take it
    const bool is_loop = std::strncmp(name, "reduce", 6);
    add_one(*static_cast<cufc::Reply *>(arguments[is_loop ? 5 : 6]), is_loop);
  }
  return std::strncmp(name, "copy", 4) ? cudaSuccess : run_copy(std::atol(name + 4), arguments);
}
