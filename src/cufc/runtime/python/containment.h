// A call from Python. Whatever would end a program becomes its status and a message.
#pragma once

#include <fenv.h>

#include <exception>
#include <string>
#include <vector>

#include "errors.h"
#include "locals.h"

namespace cufc::python {

// Statuses beside CUDA's, as in api/errors.py.
constexpr int kInFortran = -1, kFinding = -2, kInterrupted = -3;

struct Stopped {
  int status;
  std::string message;
  std::vector<const void *> trace;  // the calls that led there, if the message has no line
};

// Both end the innermost call. `where` is a line, or else empty.
[[noreturn]] void stop_call(int status, const std::string &where, const std::string &message);
[[noreturn]] void throw_stopped(Stopped stopped);
// Ends a participant whose team has failed. Its message is never the first.
[[noreturn]] void stop_for_peer();
// What an inner Containment has caught, if anything.
void pass_on(const std::exception_ptr &failure);

enum class Work {
  of_runtime,  // which may be for a finalizer, and nobody reads its status
  launch,
  procedure,
};

// A CRITICAL construct that a thread is in, or an OpenMP lock that it has set.
struct Hold {
  void (*unlock)(void **name);
  void **name;
};

// A thread or a task within OpenMP, for which others may be waiting.
class Participant {
 public:
  virtual bool has_team_failed() const = 0;
  // While its frames are still there. Only the first call counts.
  virtual void before_throw(const std::exception_ptr &failure) = 0;

 protected:
  ~Participant() = default;
};

// Catches the stops of this thread while it lives. It must lie on the stack.
class Containment {
 public:
  explicit Containment(Work work);
  Containment(const Containment &) = delete;
  ~Containment();

  static Containment *innermost();
  Containment &outermost();
  // Within a handler: the status of what it caught.
  int status_of_exception();
  // Gives the call's status, which a kernel or the sanitizer may overrule.
  int finish(int status);
  // Ends what the frames that an exception has left had begun.
  void abandon();
  void end_holds();
  static void note_hold(const Hold &hold);
  static void forget_hold(void **name);

  const Work work;
  const size_t transfers;  // that were open before
  Participant *participant = nullptr;
  const void *request = nullptr;  // Python's buffer for the call, also on its OpenMP workers
  long next_look_for_signals = 0;
  Locals locals;

 private:
  std::vector<Hold> holds_;
  Containment *const outer_;
  const StopCatcher outer_catcher_;
  const size_t configurations_;
  const long captures_, recoveries_;
  femode_t arithmetic_;  // rounding and halting, which only a procedure's return would restore
};

template <class F>
int contained(Work work, F call) {
  Containment here(work);
  int status;
  try {
    status = call();
  } catch (...) {
    status = here.status_of_exception();
  }
  return here.finish(status);
}

// A READ or WRITE keeps its unit locked until it is ended.
size_t count_open_transfers();
void end_transfers(size_t kept);
// So that what Fortran has printed comes before what Python prints next.
void flush_output();

// From now on, these end this thread's call: a signal in host code, and gfortran's fatal errors.
void catch_host_signals();
void catch_library_errors();

void on_host_signal(int number, const siginfo_t &info);
// Runs the handlers of the signals that Python has noted, now and then.
void look_for_signals();

}  // namespace cufc::python
