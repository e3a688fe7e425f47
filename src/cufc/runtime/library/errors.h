// Failures, and the three places they go: stat=, cudaGetLastError, or the end of the program.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "arithmetic_traps.h"
#include "causes.h"
#include "embedder.h"
#include "kernel_failures.h"
#include "runs.h"

namespace cufc {

struct Failure {
  cudaError_t code;
  std::string message;
};

[[noreturn]] void fail(cudaError_t code, const std::string &message = "");
[[noreturn]] void stop(const char *where, const std::string &message);
// A kernel's fault stands at its launch, and any other failure at `where`.
[[noreturn]] void stop_for(const char *where, const Failure &failure);

// Python sets this for its calls. stop() then calls it to throw, instead of ending the process.
using StopCatcher = void (*)(const std::string &message);
StopCatcher &stop_catcher();

inline void check(cudaError_t code) {
  if (code != cudaSuccess) fail(code);
}

// Keeps the message for errmsg= and cufc_last_message.
int remember(const Failure &failure);
const std::string &last_message();

// Keeps the failure of a cudafor call for cudaGetLastError.
int record(const Failure &failure);
// The same for a launch, which fails the program at its end unless somebody asks or it had no work.
void record_launch(const Failure &failure, const char *where, bool had_work);
cudaError_t last_error(bool clear);
// Unlike a fetch by the program, this excuses no kernel.
void clear_last_error();
// Fails if a launch of this thread did, and nobody has asked.
void report_failed_launch();

// Runs a cudafor call, and gives its status.
template <class F>
int status_of(F call) {
  runs::settle();
  const TrapsHeld held;
  try {
    call();
    return cudaSuccess;
  } catch (const Failure &failure) {
    return record(failure);
  }
}

// Runs a Fortran statement that has no way to report a failure.
void statement_failed(const char *where, const Failure &failure);
template <class F>
void as_statement(const char *where, F statement) {
  const TrapsHeld held;
  const profile::Because because({where});
  try {
    statement();
  } catch (const Failure &failure) {
    statement_failed(where, failure);
  }
}

}  // namespace cufc
