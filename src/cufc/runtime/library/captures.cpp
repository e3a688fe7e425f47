#include "captures.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "cpu_captures.h"
#include "errors.h"
#include "gpu_backend.h"

namespace cufc {
namespace {

struct OpenCapture {
  Stream origin;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  long number;

  bool is_mine() const { return thread == std::this_thread::get_id(); }
  bool began_in(Stream stream) const {
    return origin == stream && (stream != kPerThreadStream || is_mine());
  }
};

struct OpenCaptures {
  std::mutex mutex;
  std::vector<OpenCapture> all;
};

std::atomic<int> open_captures;
std::atomic<long> begun_captures;
thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

// A query of a stream is the plainest thing that CUDA forbids while it is captured.
[[noreturn]] void refuse(Stream stream, const std::string &message) {
  on_gpu() ? void(cudaStreamQuery(gpu::handle(stream))) : cpu::invalidate_capture(stream);
  fail(cudaErrorStreamCaptureUnsupported, message);
}

template <class F>
void refuse_if_any(F forbids, const char *message) {
  if (!any_capture()) return;
  std::unique_lock lock(immortal<OpenCaptures>().mutex);
  const std::vector<OpenCapture> all = immortal<OpenCaptures>().all;
  lock.unlock();
  for (const OpenCapture &capture : all)
    if (forbids(capture)) refuse(capture.origin, message);
}

bool forbids_unsafe_calls(const OpenCapture &capture) {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return false;
  if (capture.is_mine()) return capture.mode != cudaStreamCaptureModeRelaxed;
  return thread_mode == cudaStreamCaptureModeGlobal && capture.mode == cudaStreamCaptureModeGlobal;
}

void forget_capture(Stream stream) {
  std::lock_guard lock(immortal<OpenCaptures>().mutex);
  auto &all = immortal<OpenCaptures>().all;
  const auto is_it = [&](const OpenCapture &each) { return each.began_in(stream); };
  all.erase(std::remove_if(all.begin(), all.end(), is_it), all.end());
  open_captures = all.size();
}

Handle end_on_gpu(Stream stream) {
  cudaGraph_t graph;
  check(cudaStreamEndCapture(gpu::handle(stream), &graph));
  return Handle(graph);
}

}  // namespace

void begin_capture(Stream stream, cudaStreamCaptureMode mode) {
  std::lock_guard lock(immortal<OpenCaptures>().mutex);
  if (on_gpu()) {
    if (!any_capture()) gpu::prepare_for_capture();
    check(cudaStreamBeginCapture(gpu::handle(stream), mode));
  } else {
    cpu::begin_capture(stream, mode);
  }
  immortal<OpenCaptures>().all.push_back(
      {stream, mode, std::this_thread::get_id(), ++begun_captures});
  ++open_captures;
}

Handle end_capture(Stream stream) try {
  const Handle graph = on_gpu() ? end_on_gpu(stream) : cpu::end_capture(stream);
  forget_capture(stream);
  return graph;
} catch (const Failure &failure) {
  if (failure.code != cudaErrorStreamCaptureWrongThread) forget_capture(stream);
  throw;
}

void abandon_capture(Stream stream) {
  if (!any_capture()) return;
  if (!on_gpu()) cpu::abandon_capture(stream);
  forget_capture(stream);
}

long captures_so_far() { return begun_captures; }

void abandon_captures_since(long count) {
  std::unique_lock lock(immortal<OpenCaptures>().mutex);
  const std::vector<OpenCapture> all = immortal<OpenCaptures>().all;
  lock.unlock();
  for (const OpenCapture &capture : all) {
    if (!capture.is_mine() || capture.number <= count) continue;
    if (on_gpu()) {
      cudaGraph_t graph = nullptr;
      if (cudaStreamEndCapture(gpu::handle(capture.origin), &graph)) cudaGetLastError();
      if (graph) cudaGraphDestroy(graph);
    }
    abandon_capture(capture.origin);
  }
}

CaptureState capture_state(Stream stream) {
  if (!on_gpu()) return cpu::capture_state(stream);
  CaptureState state;
  check(cudaStreamGetCaptureInfo(gpu::handle(stream), &state.status, &state.id));
  return state;
}

bool is_capturing(Stream stream) {
  if (is_legacy(stream) || !(on_gpu() || any_capture())) return false;
  return capture_state(stream).status != cudaStreamCaptureStatusNone;
}

bool any_capture() { return open_captures; }

void require_no_capture(Stream stream, const char *what) {
  if (is_capturing(stream))
    refuse(stream, std::string("this stream is being captured, and a graph cannot hold ") + what);
}

void require_free_to_allocate() {
  refuse_if_any(forbids_unsafe_calls,
                "memory cannot be allocated while a stream is being captured, not even a "
                "statement's temporary; allocate it before, or in that stream");
}

void require_free_to_release() {
  const auto forbids = [](const OpenCapture &each) {
    return each.is_mine() || forbids_unsafe_calls(each);
  };
  refuse_if_any(forbids, "memory cannot be freed while a stream is being captured");
}

void exchange_capture_mode(cudaStreamCaptureMode &mode) {
  const cudaStreamCaptureMode wanted = mode;
  mode = std::exchange(thread_mode, wanted);
  if (on_gpu()) cudaThreadExchangeStreamCaptureMode(&(mode = wanted));
}

}  // namespace cufc
