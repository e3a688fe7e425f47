#include "cpu_faults.h"

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <thread>

#include "backend.h"
#include "cpu_clusters.h"
#include "cpu_crew.h"
#include "cpu_memory.h"
#include "cpu_places.h"
#include "debugger.h"
#include "embedder.h"
#include "kernel_failures.h"

namespace cufc::cpu {
namespace {

struct Containment {
  const Kernel &kernel;
  sigjmp_buf way_out;
};

// What the first thread to fail leaves, with no call that a signal's handler must not make.
struct Evidence {
  std::atomic<Containment *> owner{nullptr};
  cudaError_t code;
  int signal;
  const char *stack_pointer;
  const LineOfCode *line;
  char cause[256];
};

std::atomic<cudaError_t> first_fault{cudaSuccess};
std::atomic<int> running_launches;
Evidence evidence;
thread_local Containment *containment = nullptr;
struct sigaction earlier[NSIG];

[[noreturn]] void abandon() { siglongjmp(containment->way_out, 1); }

// Returns only in the first thread to fail. That one's next fault, in the search, abandons too.
void claim(cudaError_t code) {
  Containment *nobody = nullptr;
  if (!evidence.owner.compare_exchange_strong(nobody, containment)) abandon();
  evidence.code = code;
}

[[noreturn]] void find_line_and_abandon() {
  evidence.line = innermost_line(containment->kernel.library->lines);
  abandon();
}

const char *stack_pointer_in(const ucontext_t &context) {
#ifdef __x86_64__
  return reinterpret_cast<const char *>(context.uc_mcontext.gregs[REG_RSP]);
#else
  return reinterpret_cast<const char *>(context.uc_mcontext.sp);
#endif
}

void on_signal(int number, siginfo_t *info, void *context) {
  if (containment) {
    const bool is_address = number == SIGSEGV || number == SIGBUS;
    claim(is_address ? cudaErrorIllegalAddress : cudaErrorLaunchFailure);
    evidence.signal = number;
    evidence.stack_pointer = stack_pointer_in(*static_cast<ucontext_t *>(context));
    find_line_and_abandon();
  }
  if (embedder) embedder->on_host_signal(number, *info);
  if (number == SIGSEGV && is_guarded(info->si_addr)) {
    const char text[] = "cufc: error: host code touched device memory, which CUFC_GUARD forbids\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, text, sizeof text - 1);
  }
  // Another library's handler may go on from here, and this one must then stay.
  const struct sigaction &next = earlier[number];
  if (embedder && next.sa_handler != SIG_DFL && next.sa_handler != SIG_IGN)
    return next.sa_flags & SA_SIGINFO ? next.sa_sigaction(number, info, context)
                                      : next.sa_handler(number);
  // The instruction faults again, now into gfortran's handler, which prints a backtrace.
  sigaction(number, &earlier[number], nullptr);
  if (info->si_code <= 0) raise(number);
}

// The handler needs a stack of its own when the kernel's has run out.
class SignalStack {
 public:
  SignalStack() {
    stack_t stack;
    if (sigaltstack(nullptr, &stack) || !(stack.ss_flags & SS_DISABLE)) return;
    memory_.reset(new char[kBytes]);
    stack = {memory_.get(), 0, kBytes};
    sigaltstack(&stack, nullptr);
  }

  ~SignalStack() {
    const stack_t none = {nullptr, SS_DISABLE, 0};
    // That fails if a handler on this stack is ending the program.
    if (memory_ && sigaltstack(&none, nullptr)) static_cast<void>(memory_.release());
  }

 private:
  static constexpr size_t kBytes = 256 * 1024;
  std::unique_ptr<char[]> memory_;
};

Scene scene_of(const Kernel &kernel) {
  Scene scene{{place_of_launch(), title_of(kernel.origin)}, evidence.cause, "", ""};
  const std::string line = text_of(evidence.line);
  const std::string thread = kernel.loop_rank ? "" : running_threads();
  scene.place = line.empty() ? thread : "at " + line + (thread.empty() ? "" : ", " + thread);
  if (evidence.signal == SIGFPE) {
    scene.cause = "an integer was divided by zero, or the quotient overflows";
  } else if (evidence.signal == SIGILL) {  // g++ puts that where it can prove one of these
    scene.cause = "a null address was used, or an integer was divided by zero";
  } else if (evidence.signal && is_beyond_stack(evidence.stack_pointer)) {
    scene.cause = "the stack overflowed";
    scene.help = "limit the recursion, or make the local arrays smaller";
  }
  return scene;
}

}  // namespace

void watch_for_faults() {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
      sigaction(number, &action, &earlier[number]);
  });
}

void run_contained(const Kernel &kernel, const std::function<void()> &code) {
  thread_local const SignalStack stack;
  Containment here{kernel, {}};
  if (!sigsetjmp(here.way_out, 0)) {
    containment = &here;
    code();
    containment = nullptr;
    return;
  }
  containment = nullptr;
  if (evidence.owner == &here && first_fault == cudaSuccess) {
    note_scene(scene_of(kernel));
    first_fault = evidence.code;
    note_fault(evidence.code);
  }
  abandon_fibers(), abandon_cluster();
}

bool is_in_kernel() { return containment; }

RunningLaunch::RunningLaunch() {
  watch_for_faults();
  if (embedder) ++running_launches;
}

RunningLaunch::~RunningLaunch() {
  if (embedder) --running_launches;
}

void recover() {
  while (running_launches) std::this_thread::yield();  // they end early
  immortal<StopReport>().is_complete = false;
  forget_fault();
  evidence.signal = 0, evidence.line = nullptr, evidence.cause[0] = 0;
  evidence.owner = nullptr, first_fault = cudaSuccess;
}

cudaError_t fault() { return first_fault; }

void trap_with(const StopReport &report) {
  claim(cudaErrorLaunchFailure);
  watch(immortal<StopReport>() = report);
  debugger::stop_here({report.text, size_t(report.length)});
  abandon();
}

void trap_for(const char *cause) {
  claim(cudaErrorLaunchFailure);
  std::snprintf(evidence.cause, sizeof evidence.cause, "%s", cause);
  debugger::stop_here(cause);
  find_line_and_abandon();
}

void trap() { trap_for(""); }

}  // namespace cufc::cpu
