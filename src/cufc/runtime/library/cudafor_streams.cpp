// cudafor: streams, events and host functions.
#include "activity.h"
#include "captures.h"
#include "commands.h"
#include "cpu_captures.h"
#include "cpu_streams.h"
#include "cudafor.h"
#include "directive_hooks.h"
#include "gpu_replies.h"
#include "gpu_stops.h"
#include "registry.h"

using namespace cufc;
using namespace cufc::cudafor;

namespace {

cudaStream_t stream_handle(Argument stream) { return gpu::handle(stream_in(stream)); }

// There is nothing to wait for, but the sanitizer must know that the program would have.
void wait_on_cpu(Stream stream) { cpu::flags_of_stream(stream), backend().wait(stream); }

int submit_to(Argument stream, const Command &command) {
  return status_of([&] {
    if (!on_gpu()) cpu::flags_of_stream(stream_in(stream));
    submit(command, stream_in(stream));
  });
}

void adopt_stream(Stream stream) {
  unsigned flags = 0;  // another library may have made it
  if (stream && on_gpu() && !is_capturing(stream))
    check(cudaStreamGetFlags(gpu::handle(stream), &flags));
  if (flags & cudaStreamNonBlocking) gpu::note_non_blocking_stream();
}

}  // namespace

extern "C" {

int cufc_stream_create_with_priority(Stream *stream, int flags, int priority) {
  return on_either(
      [&] {
        if (flags & cudaStreamNonBlocking) gpu::note_non_blocking_stream();
        return cudaStreamCreateWithPriority(as<cudaStream_t>(stream), flags, priority);
      },
      [&] { *stream = cpu::create_stream(flags); });
}

int cufc_stream_create_with_flags(Stream *stream, int flags) {
  return cufc_stream_create_with_priority(stream, flags, 0);
}

int cufc_stream_create(Stream *stream) { return cufc_stream_create_with_flags(stream, 0); }

int cufc_stream_priority_range(int *least, int *greatest) {
  return on_either([&] { return cudaDeviceGetStreamPriorityRange(least, greatest); },
                   [&] { *least = *greatest = 0; });
}

int cufc_stream_get_priority(Argument stream, Argument priority) {
  return query<int>(
      priority, [&](int *value) { return cudaStreamGetPriority(stream_handle(stream), value); },
      [&] { return cpu::flags_of_stream(stream_in(stream)), 0; });
}

int cufc_stream_get_flags(Argument stream, Argument flags) {
  return query<unsigned>(
      flags, [&](unsigned *value) { return cudaStreamGetFlags(stream_handle(stream), value); },
      [&] { return cpu::flags_of_stream(stream_in(stream)); });
}

int cufc_stream_get_id(Argument stream, Argument id) {
  return query<unsigned long long>(
      id, [&](auto *value) { return cudaStreamGetId(stream_handle(stream), value); },
      [&] { return cpu::flags_of_stream(stream_in(stream)), stream_in(stream); });
}

int cufc_stream_get_device(Argument stream, Argument device) {
  return query<int>(
      device, [&](int *value) { return cudaStreamGetDevice(stream_handle(stream), value); },
      [&] { return cpu::flags_of_stream(stream_in(stream)), 0; });
}

int cufc_stream_destroy(Stream stream) {
  abandon_capture(stream), stream_was_destroyed(stream), profile::forget_stream(stream);
  if (cufc_directives_forget_stream) cufc_directives_forget_stream(stream);
  if (default_stream() == stream) default_stream() = 0;
  if (reduction_stream() == stream) reduction_stream().reset();
  return on_either([&] { return cudaStreamDestroy(gpu::handle(stream)); },
                   [&] { cpu::destroy_stream(stream); });
}

int cufc_stream_synchronize(Argument stream) {
  allow_interruption();
  return on_either([&] { return backend().wait(stream_in(stream)), cudaSuccess; },
                   [&] { wait_on_cpu(stream_in(stream)); });
}

int cufc_stream_query(Argument stream) {
  allow_interruption();
  return on_either([&] { return gpu::query_stream(stream_in(stream)); },
                   [&] { wait_on_cpu(stream_in(stream)); });
}

int cufc_stream_wait_event_with(Argument stream, const Handle *event, Argument given) {
  unsigned flags = 0;
  const int status = status_of([&] { flags = integer_of(given); });
  return status ? status : submit_to(stream, EventWait{*event, flags});
}

int cufc_launch_host_func(Argument stream, cudaHostFn_t function, void *data) {
  if (!function) return record({cudaErrorInvalidValue, "the host function is null"});
  return submit_to(stream, HostCall{function, data});
}

int cufc_stream_add_callback(Argument given, cudaStreamCallback_t callback, void *data, int flags) {
  return status_of([&] {
    const Stream stream = stream_in(given);
    if (!callback || flags) fail(cudaErrorInvalidValue);
    require_no_capture(stream, "a callback; use cudaLaunchHostFunc");
    if (on_gpu()) return check(cudaStreamAddCallback(gpu::handle(stream), callback, data, 0));
    auto call = [&] { callback(gpu::handle(stream), cudaSuccess, data); };
    cpu::flags_of_stream(stream);
    submit(HostCall{[](void *erased) { (*static_cast<decltype(call) *>(erased))(); }, &call},
           stream);
  });
}

// With one argument that is the stream; with two, the first is the array that gets it.
int cufc_set_default_stream(Argument first, Argument stream) {
  return status_of([&] {
    const Stream given = integer_of(stream ? stream : first);
    adopt_stream(given);
    if (first && stream)
      set_stream_of(first->base, given);
    else
      default_stream() = given;
  });
}

Stream cufc_get_default_stream(Argument array) {
  return stream_for(array ? array->base : nullptr, nullptr);
}

int cufc_set_reduction_stream(Argument stream) {
  return status_of(
      [&] { adopt_stream(stream_in(stream)), reduction_stream() = stream_in(stream); });
}

Stream cufc_get_reduction_stream() { return reduction_stream().value_or(default_stream()); }

int cufc_event_create_with_flags(Handle *event, int flags) {
  return on_either([&] { return cudaEventCreateWithFlags(as<cudaEvent_t>(event), flags); },
                   [&] { *event = cpu::events().add({!(flags & cudaEventDisableTiming)}); });
}

int cufc_event_create(Handle *event) { return cufc_event_create_with_flags(event, 0); }

int cufc_event_destroy(const Handle *event) {
  return on_either([&] { return cudaEventDestroy(cudaEvent_t(*event)); },
                   [&] { cpu::events().remove(*event); });
}

int cufc_event_record(const Handle *event, Argument stream) {
  return submit_to(stream, EventRecord{*event, cudaEventRecordDefault});
}

// Outside a capture the flag has nothing to change.
int cufc_event_record_with_flags(const Handle *event, Argument stream, int flags) {
  const int status = status_of([&] {
    if (flags & ~cudaEventRecordExternal) fail(cudaErrorInvalidValue);
    if (!is_capturing(stream_in(stream))) flags = cudaEventRecordDefault;
  });
  return status ? status : submit_to(stream, EventRecord{*event, unsigned(flags)});
}

int cufc_event_synchronize(const Handle *event) {
  allow_interruption();
  const profile::Activity activity(profile::Kind::wait, "wait for event");
  return on_either([&] { return gpu::or_pending_stop(cudaEventSynchronize(cudaEvent_t(*event))); },
                   [&] { cpu::wait_for_event(*event, nullptr); });
}

int cufc_event_query(const Handle *event) {
  allow_interruption();
  return on_either([&] { return gpu::or_pending_stop(cudaEventQuery(cudaEvent_t(*event))); },
                   [&] { cpu::wait_for_event(*event, nullptr); });
}

int cufc_event_elapsed_time(float *milliseconds, const Handle *start, const Handle *end) {
  return on_either(
      [&] { return cudaEventElapsedTime(milliseconds, cudaEvent_t(*start), cudaEvent_t(*end)); },
      [&] { *milliseconds = cpu::milliseconds_between(*start, *end); });
}

}  // extern "C"
