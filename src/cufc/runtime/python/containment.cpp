#include "containment.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "captures.h"
#include "cpu_faults.h"
#include "directive_hooks.h"
#include "embedder.h"
#include "frames.h"
#include "gpu_backend.h"
#include "gpu_stops.h"
#include "sanitizer.h"
#include "staged_arrays.h"
#include "stream_order.h"

namespace cufc::python {
namespace {

thread_local Containment *innermost_containment;
thread_local std::vector<const void *> last_trace;
std::atomic<long> recoveries;
thread_local long own_recoveries;
thread_local bool has_recovered;  // from the last failure

long recoveries_of_others() { return recoveries - own_recoveries; }

void catch_stop(const std::string &message) { throw_stopped({cudaErrorUnknown, message, {}}); }

cudaError_t pending_fault() {
  const cudaError_t code = cpu::fault();
  return code == cudaSuccess ? gpu::pending_stop() : code;
}

// A loop of launches ends with the first kernel that is known to have failed.
void before_launch() {
  const Containment *const call = Containment::innermost();
  if (!call) return;
  if (const cudaError_t code = pending_fault()) stop_for(nullptr, {code, ""});
  if (call->work == Work::procedure) look_for_signals();
}

void before_wait() {
  const Containment *const call = Containment::innermost();
  if (call && call->work == Work::procedure) look_for_signals();
}

const void *current_call() { return Containment::innermost(); }

void own(void *base) {
  if (Containment *const call = Containment::innermost()) call->locals.own(base);
}

void before_free(void *base) {
  if (Containment *const call = Containment::innermost()) call->locals.disown(base);
}

constexpr Embedder kInterpreter = {before_launch, before_wait, on_host_signal, is_users_code,
                                   current_call,  own,         before_free};
[[gnu::constructor]] void embed() { embedder = &kInterpreter; }

// A kernel's failure comes before whatever the host made of it.
int with_fault(int status, cudaError_t code) {
  const Fault fault = note_fault(code);
  if (!status) return remember({code, fault.message()});
  if (last_message().find(fault.text) != std::string::npos) return code;
  last_trace.clear();
  return remember({code, fault.message() + "\n  and then: " + last_message()});
}

// False if the device is lost.
bool recover(int status) {
  const bool has_stopped_for_fault = status == cudaErrorUnknown && program_knows_of_fault();
  if (status != kFinding && !is_fault(cudaError_t(status)) && !has_stopped_for_fault) return true;
  static std::mutex recovering;
  const std::lock_guard lock(recovering);
  take_skipped_launch();
  if (pending_fault()) ++recoveries, ++own_recoveries;
  if (cpu::fault()) {
    cpu::recover();
  } else if (on_gpu()) {
    const bool is_sound =
        gpu::pending_stop() ? gpu::recover_from_stop() : !is_fault(gpu::drain_all_devices());
    if (!is_sound) return note_program_was_told(Told::by_message), false;
    forget_fault();
  }
  contained(Work::of_runtime, [] { return clear_last_error(), 0; });
  return true;
}

}  // namespace

void stop_call(int status, const std::string &where, const std::string &message) {
  runs::release();  // held launches may point into the frames
  work_on_host(false);
  if (where.empty()) throw_stopped({status, message, trace_of_user()});
  throw_stopped({status, where + ": " + message, {}});
}

void throw_stopped(Stopped stopped) {
  Containment *const call = Containment::innermost();
  if (!call || is_within_openmp(call)) {
    std::fprintf(stderr, "cufc: error: %s\n  no exception can leave this thread here\n",
                 stopped.message.c_str());
    std::exit(1);
  }
  end_transfers(call->transfers);
  call->end_holds();
  if (call->participant) call->participant->before_throw(std::make_exception_ptr(stopped));
  if (stopped.status == kFinding) Locals::distrust_descriptors();  // any access may find one
  call->locals.collect();
  throw stopped;
}

void stop_for_peer() { stop_call(kInFortran, "OpenMP", "another thread failed"); }

void pass_on(const std::exception_ptr &failure) try {
  if (failure) std::rethrow_exception(failure);
} catch (const Stopped &stopped) {
  throw_stopped(stopped);
}

Containment::Containment(Work work)
    : work(work),
      transfers(count_open_transfers()),
      outer_(std::exchange(innermost_containment, this)),
      outer_catcher_(std::exchange(stop_catcher(), catch_stop)),
      configurations_(count_configurations()),
      captures_(captures_so_far()),
      recoveries_(recoveries_of_others()) {
  if (work != Work::procedure) return;
  catch_host_signals(), catch_library_errors();
  fegetmode(&arithmetic_);
}

Containment::~Containment() { innermost_containment = outer_, stop_catcher() = outer_catcher_; }

Containment *Containment::innermost() { return innermost_containment; }

Containment &Containment::outermost() { return outer_ ? outer_->outermost() : *this; }

int Containment::status_of_exception() {
  locals.forget();
  last_trace.clear();
  try {
    throw;
  } catch (const Failure &failure) {
    return remember(failure);
  } catch (const Stopped &stopped) {
    last_trace = stopped.trace;
    return remember({cudaErrorUnknown, stopped.message}), stopped.status;
  } catch (const std::bad_alloc &) {
    return remember({cudaErrorMemoryAllocation, "the host is out of memory"});
  }
}

void Containment::abandon() {
  locals.forget();
  const std::string message = last_message();  // the first failure is the one to report
  end_holds();
  if (work == Work::procedure) fesetmode(&arithmetic_);
  drop_configurations(configurations_);
  try {
    staged_arrays::abandon();
    abandon_captures_since(captures_);
    if (!outer_ && cufc_directives_abandon_statements) cufc_directives_abandon_statements();
    if (work == Work::procedure) locals.release(this);
    if (work == Work::procedure) order_python_after_fortran();
  } catch (const Failure &) {
  } catch (const Stopped &) {
  }
  if (work != Work::of_runtime) take_skipped_launch();
  remember({cudaErrorUnknown, message});
}

void Containment::end_holds() {
  for (const Hold &each : std::exchange(holds_, {})) each.unlock(each.name);
}

void Containment::note_hold(const Hold &hold) {
  if (Containment *const call = innermost()) call->holds_.push_back(hold);
}

// A lock may be set before a region, and unset within it.
void Containment::forget_hold(void **name) {
  for (Containment *call = innermost(); call; call = call->outer_) {
    const auto found = std::find_if(call->holds_.rbegin(), call->holds_.rend(),
                                    [&](const Hold &each) { return each.name == name; });
    if (found != call->holds_.rend()) return void(call->holds_.erase(found.base() - 1));
  }
}

int Containment::finish(int status) {
  const bool answers_for_kernels = work != Work::of_runtime;
  if (!status && !answers_for_kernels) return 0;
  // What Ctrl-C found under way is left for the next call to report.
  if (const cudaError_t code = pending_fault(); code && status != kInterrupted)
    status = with_fault(status, code);
  else if (!status && recoveries_of_others() != recoveries_)
    status = remember({cudaErrorUnknown, "a kernel of another thread failed during this call"});
  Sanitizer *const checker = sanitizer();
  const std::string finding = checker ? checker->take_finding(!status) : "";
  if (!finding.empty()) remember({cudaErrorUnknown, finding}), status = kFinding;
  if (!status || status == cudaErrorNotReady) return status;
  if (checker) checker->start_afresh();
  // A GPU cannot recover during a capture, and a data region ends best on a sound device.
  abandon_captures_since(captures_);
  has_recovered = answers_for_kernels && recover(status);
  abandon();
  if (checker) checker->take_finding(false);
  return status;
}

extern "C" {

// Only an exception excuses a fault. A finalizer may meet one too, and cannot raise.
// False if the device is lost.
bool cufc_python_recover(int status) {
  return std::exchange(has_recovered, false) || recover(status);
}

// Of the last failure, if its message has no line: an offset and its library for each call.
const char *cufc_python_trace() {
  thread_local std::string text;
  text.clear();
  for (const void *address : std::exchange(last_trace, {})) text += place_in_file(address) + "\n";
  return text.c_str();
}

}  // extern "C"
}  // namespace cufc::python
