#include "errors.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "backend.h"

namespace cufc {
namespace {

thread_local std::string message;
thread_local cudaError_t recorded = cudaSuccess;
std::atomic<bool> fault_seen;

// The first failed launch that the program has not asked about.
struct Unasked {
  std::mutex mutex;
  std::string where, cause;

  ~Unasked() {
    if (cause.empty()) return;
    std::fprintf(
        stderr,
        "%s: warning: this kernel did not run, and the program never called cudaGetLastError: %s\n",
        where.c_str(), cause.c_str());
  }
};

Unasked &unasked() {
  static Unasked instance;
  return instance;
}

}  // namespace

void fail(cudaError_t code, const std::string &message) {
  throw Failure{code, message.empty() ? cudaGetErrorString(code) : message};
}

StopCatcher &stop_catcher() {
  thread_local StopCatcher catcher = nullptr;
  return catcher;
}

void stop(const char *where, const std::string &message) {
  if (stop_catcher()) stop_catcher()(where ? where + (": " + message) : message);
  std::fprintf(stderr, "%s: error: %s\n", where ? where : "cufc", message.c_str());
  std::exit(1);
}

int remember(const Failure &failure) {
  message = failure.message;
  return failure.code;
}

const std::string &last_message() { return message; }

int record(const Failure &failure, const char *where) {
  if (failure.code != cudaErrorNotReady) recorded = failure.code;
  if (!where && is_fault(failure.code)) fault_seen = true;
  if (where) {
    std::lock_guard lock(unasked().mutex);
    if (unasked().cause.empty()) unasked().where = where, unasked().cause = failure.message;
  }
  return remember(failure);
}

cudaError_t last_error(bool clear) {
  const cudaError_t devices = backend().last_error(clear);
  const cudaError_t code = recorded != cudaSuccess ? recorded : devices;
  if (clear) recorded = cudaSuccess;
  if (is_fault(code)) fault_seen = true;
  if (code != cudaSuccess) {
    std::lock_guard lock(unasked().mutex);
    unasked().cause.clear();
  }
  return code;
}

void report_failed_launch() {
  if (recorded == cudaSuccess) return;
  std::unique_lock lock(unasked().mutex);
  const std::string where = unasked().where, cause = unasked().cause;
  lock.unlock();
  if (!cause.empty()) fail(last_error(true), where + ": " + cause);
}

bool is_fault(cudaError_t code) {
  return code == cudaErrorIllegalAddress || code == cudaErrorLaunchTimeout ||
         code == cudaErrorAssert ||
         (code >= cudaErrorHardwareStackError && code <= cudaErrorLaunchFailure);
}

bool fault_was_seen() { return fault_seen; }

// A program that was told of a fault may go on to report it, though no transfer works any more.
void statement_failed(const char *where, const Failure &failure) {
  if (!fault_was_seen() || stop_catcher())
    stop(where, (is_fault(failure.code) ? "an earlier kernel failed: " : "") + failure.message);
  std::fprintf(stderr, "%s: warning: nothing was done here, because an earlier kernel failed\n",
               where ? where : "cufc");
}

}  // namespace cufc
