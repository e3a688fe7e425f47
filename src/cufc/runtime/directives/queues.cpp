#include "queues.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "arrays.h"
#include "captures.h"
#include "commands.h"
#include "control_routines.h"
#include "cpu_streams.h"
#include "devices.h"
#include "directive_hooks.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_replies.h"
#include "sanitizer.h"
#include "wording.h"

namespace cufc::queues {
namespace {

constexpr Queue kFirstDefault = 0;
constexpr Stream kLegacyStream = 1;  // to a launch, 0 means that no stream was given

thread_local Queue chosen_default = kFirstDefault;
std::atomic<bool> was_synchronous_stream_set;

struct Streams {
  std::mutex mutex;
  std::map<Queue, Stream> of_device[kMostDevices];
  std::map<Stream, Handle> events[kMostDevices];  // with which others wait for each
};

Queue meaning_of(Queue queue) {
  if (queue == kDefault || queue == kInitialDefault) queue = chosen_default;
  if (queue < 0 && queue != kSynchronous)
    fail(cudaErrorInvalidValue, "there is no queue " + std::to_string(queue) +
                                    ": the number of a queue must not be negative");
  return queue;
}

Stream new_stream() {
  if (!on_gpu()) return cpu::create_stream(cudaStreamDefault);
  const OutsideCaptures outside;
  cudaStream_t stream;
  gpu::use_current_device();
  check(cudaStreamCreate(&stream));
  return reinterpret_cast<Stream>(stream);
}

Handle new_event() {
  if (!on_gpu()) return cpu::events().add({false});
  const OutsideCaptures outside;
  cudaEvent_t event;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return reinterpret_cast<Handle>(event);
}

// Those that hold work of this queue, or of any. One that was never used has none.
std::vector<Stream> streams_in_use(const Queue *queue, int device) {
  const std::optional<Queue> wanted = queue ? std::optional(meaning_of(*queue)) : std::nullopt;
  std::vector<Stream> found;
  std::lock_guard lock(immortal<Streams>().mutex);
  for (const auto &[number, stream] : immortal<Streams>().of_device[device])
    if (!wanted || number == *wanted) found.push_back(stream);
  return found;
}

// The legacy streams and events of a GPU can be reached only while it is the current one.
template <class F>
void with_current(int device, F use) {
  std::optional<gpu::OnDevice> there;
  if (on_gpu()) there.emplace(device);
  use();
}

void make_follow(Stream later, Stream earlier, int device) {
  std::lock_guard lock(immortal<Streams>().mutex);
  Handle &event = immortal<Streams>().events[device][earlier];
  with_current(device, [&] {
    if (!event) event = new_event();
    submit(EventRecord{event, cudaEventRecordDefault}, earlier);
  });
  submit(EventWait{event, cudaEventWaitDefault}, later);
}

void wait_on_host(Stream stream) {
  require_no_capture(stream, "a wait of the host; add an async clause");
  const profile::Because because({nullptr, model_in_use()});
  backend().wait(stream);
}

}  // namespace

bool is_synchronous(Queue queue) {
  return meaning_of(queue) == kSynchronous || devices::is_host_current();
}

Stream stream_of(Queue queue) {
  gpu::forget_answer();
  const bool is_for_host = devices::is_host_current() && !sanitizer();
  work_on_host(is_for_host);
  return is_for_host ? kPerThreadStream : shared_stream_of(queue);
}

Stream shared_stream_of(Queue queue) {
  devices::prepare();
  queue = meaning_of(queue);
  if (devices::is_host_current()) return default_stream();
  if (queue == kSynchronous && !was_synchronous_stream_set && !sanitizer()) return default_stream();
  Streams &streams = immortal<Streams>();
  const int device = device_facts().current_device();
  std::lock_guard lock(streams.mutex);
  auto &known = streams.of_device[device];
  const bool is_default_chosen = queue == kSynchronous && default_stream();
  if (const auto found = known.find(queue); found != known.end() && !is_default_chosen)
    return found->second;
  // No program may count on the order that the default stream gives, so the sanitizer sees none.
  if (is_default_chosen || (queue == kSynchronous && !sanitizer())) return default_stream();
  const Stream stream = known[queue] = new_stream();
  if (sanitizer()) sanitizer()->name_queue(stream, queue);
  return stream;
}

void finish(Queue queue, Stream stream) {
  runs::settle(), report_failed_launch();
  if (is_synchronous(queue) && !gpu::is_answered(stream)) wait_on_host(stream);
  work_on_host(false);
}

void finish_directive(Queue queue, Stream stream, const char *where) {
  const bool waits = is_synchronous(queue);
  const runs::Wait wait = waits ? runs::Wait::of_directive : runs::Wait::none;
  if ((waits && is_capturing(stream)) || !runs::owe(wait, stream, {where, model_in_use()}))
    return finish(queue, stream);
  report_failed_launch();
}

void wait(const Queue *awaited, int device, Queue waiting) {
  if (devices::is_host_current()) return;
  const std::vector<Stream> streams = streams_in_use(awaited, device);
  if (is_synchronous(waiting)) {
    with_current(device, [&] {
      for (const Stream stream : streams) wait_on_host(stream);
      const bool includes_default = !awaited || meaning_of(*awaited) == kSynchronous;
      if (includes_default) wait_on_host(default_stream());
    });
    return;
  }
  const Stream later = stream_of(waiting);
  for (const Stream stream : streams)
    if (stream != later) make_follow(later, stream, device);
}

void drain(Queue queue, int device) {
  const devices::Visit visit(device);
  for (const Stream stream : streams_in_use(&queue, device)) wait_on_host(stream);
}

bool is_idle(const Queue *queue, int device) {
  if (devices::is_host_current()) return true;
  runs::settle();
  // On the CPU all work is done, but the sanitizer must know that the program has seen that.
  if (!on_gpu()) {
    wait(queue, device, kSynchronous);
    return true;
  }
  const gpu::OnDevice there(device);
  for (const Stream stream : streams_in_use(queue, device)) {
    const cudaError_t code = cudaStreamQuery(gpu::handle(stream));
    if (code == cudaErrorNotReady) return false;
    check(code);
  }
  return true;
}

int wait_for_any(const std::vector<Queue> &listed, int device) {
  if (std::all_of(listed.begin(), listed.end(), [](Queue each) { return each == kSynchronous; }))
    return -1;
  for (;; std::this_thread::yield())
    for (size_t at = 0; at < listed.size(); ++at)
      if (listed[at] != kSynchronous && is_idle(&listed[at], device)) return at;
}

Queue default_queue() { return chosen_default; }

void set_default(Queue queue) {
  chosen_default = queue == kInitialDefault ? kFirstDefault : meaning_of(queue);
}

void set_stream(Queue queue, Stream stream) {
  devices::prepare();
  unsigned flags = 0;
  if (!on_gpu()) cpu::flags_of_stream(stream);
  if (on_gpu() && !is_capturing(stream)) check(cudaStreamGetFlags(gpu::handle(stream), &flags));
  if (flags & cudaStreamNonBlocking) gpu::note_non_blocking_stream();
  stream = stream ? stream : kLegacyStream;
  const int device = device_facts().current_device();
  for (const Stream before : streams_in_use(&queue, device))
    if (before != stream && !is_capturing(stream)) make_follow(stream, before, device);
  std::lock_guard lock(immortal<Streams>().mutex);
  if (meaning_of(queue) == kSynchronous) was_synchronous_stream_set = true;
  immortal<Streams>().of_device[device][meaning_of(queue)] = stream;
}

}  // namespace cufc::queues

// What generated code calls.
extern "C" {

void cufc_begin_in_queue(long queue, cufc::Stream *stream, const char *where) {
  *stream = 0;
  cufc::as_statement(where, [&] { *stream = cufc::queues::stream_of(queue); });
}

void cufc_end_in_queue(long queue, cufc::Stream stream, const char *where) {
  cufc::as_statement(where, [&] { cufc::queues::finish_directive(queue, stream, where); });
}

void cufc_wait_for_queue(long waiting, const char *where, const long *awaited, const long *device) {
  cufc::allow_interruption();
  using namespace cufc;
  as_statement(where, [&] { queues::wait(awaited, devices::number_or_current(device), waiting); });
}

void cufc_set_default_queue(long queue, const char *where) {
  cufc::as_statement(where, [&] { cufc::queues::set_default(queue); });
}

void cufc_directives_forget_stream(cufc::Stream stream) {
  auto &streams = cufc::immortal<cufc::queues::Streams>();
  std::lock_guard lock(streams.mutex);
  for (auto &known : streams.of_device)
    for (auto each = known.begin(); each != known.end();)
      each = each->second == stream ? known.erase(each) : std::next(each);
}

}  // extern "C"
