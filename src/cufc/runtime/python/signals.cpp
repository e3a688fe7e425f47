// Signals that end a call: a fault in host code, and those for which Python's handler raises.
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "containment.h"
#include "cpu_faults.h"
#include "cpu_memory.h"
#include "cpu_places.h"
#include "frames.h"
#include "stable_abi.h"

namespace cufc::python {
namespace {

// Another thread of Python may keep the GIL for 5 ms each time.
constexpr long kMillisecondsBetweenLooks = 100;

void *raised_by_handler[3];

// As large as a thread's, since the launches that are held go out on it.
class StackForSignals {
 public:
  StackForSignals() {
    const stack_t stack = {memory_, 0, kBytes};
    if (memory_ != MAP_FAILED) sigaltstack(&stack, nullptr);
    cpu::watch_for_faults();
  }

  ~StackForSignals() {
    const stack_t none = {nullptr, SS_DISABLE, 0};
    if (memory_ != MAP_FAILED && !sigaltstack(&none, nullptr)) munmap(memory_, kBytes);
  }

 private:
  static constexpr size_t kBytes = 8 << 20;
  void *const memory_ = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
};

// Other code may hold a lock, or expect the signal. A leaf such as memcpy does neither.
bool is_from_fortran(const siginfo_t &info, const Containment *call) {
  const auto frames = frames_within(call);
  const auto is_interrupted = [](const Frame &frame) { return frame.is_interrupted; };
  // A handler that was installed later passes a fault on by raising it again.
  const long signals = std::count_if(frames.begin(), frames.end(), is_interrupted);
  if (signals < (info.si_code > 0 ? 1 : 2)) return false;
  auto frame = std::find_if(frames.rbegin(), frames.rend(), is_interrupted).base() - 1;
  if (!is_users_code(frame->address)) ++frame;
  while (frame != frames.end() && is_in_library(frame->address, "libgfortran")) ++frame;
  return frame != frames.end() && is_users_code(frame->address);
}

const char *cause_of(int number, const siginfo_t &info) {
  if (number == SIGILL) return "a null address was used, or an integer was divided by zero";
  if (number == SIGFPE)
    return info.si_code <= FPE_INTOVF ? "an integer was divided by zero, or the quotient overflows"
                                      : "a floating-point exception was trapped";
  if (cpu::is_guarded(info.si_addr))
    return "host code touched device memory, which CUFC_GUARD forbids";
  return "host code used a bad address, or its stack overflowed\n"
         "  help: build with -Mbounds -Mchkptr, or with --sanitize, to see which array";
}

long coarse_milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

}  // namespace

void catch_host_signals() { thread_local const StackForSignals stack; }

void on_host_signal(int number, const siginfo_t &info) {
  thread_local bool is_searching;  // a fault in the search means that the stack is ruined
  Containment *const call = Containment::innermost();
  if (!call || std::exchange(is_searching, true)) return;
  const bool is_ours = is_from_fortran(info, call);
  is_searching = false;
  if (!is_ours) return;
  Locals::distrust_descriptors();
  stop_call(kInFortran, "", cause_of(number, info));
}

void look_for_signals() {
  Containment &call = *Containment::innermost();
  if (call.participant && call.participant->has_team_failed()) stop_for_peer();
  const long now = coarse_milliseconds();
  long &next_look = call.outermost().next_look_for_signals;  // an OpenMP region may be brief
  if (now < next_look) return;
  const bool is_first = !std::exchange(next_look, now + kMillisecondsBetweenLooks);
  if (is_first || gettid() != getpid() || is_within_openmp(&call)) return;
  const int state = PyGILState_Ensure();
  const bool has_raised = PyErr_CheckSignals();
  if (has_raised) PyErr_Fetch(raised_by_handler, raised_by_handler + 1, raised_by_handler + 2);
  PyGILState_Release(state);
  if (has_raised) stop_call(kInterrupted, "", "interrupted");
}

// The caller holds the GIL.
extern "C" void cufc_python_raise_interruption() {
  void **const raised = raised_by_handler;
  PyErr_Restore(std::exchange(raised[0], nullptr), std::exchange(raised[1], nullptr),
                std::exchange(raised[2], nullptr));
}

}  // namespace cufc::python
