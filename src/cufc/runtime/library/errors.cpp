#include "errors.h"

#include <cstdio>
#include <cstdlib>

#include "backend.h"

namespace cufc {
namespace {

thread_local std::string message;
thread_local cudaError_t recorded = cudaSuccess;
thread_local bool recorded_a_launch = false;

bool is_lack_of_code(cudaError_t code) {
  return code == cudaErrorNoKernelImageForDevice || code == cudaErrorInvalidKernelImage ||
         code == cudaErrorInvalidPtx || code == cudaErrorUnsupportedPtxVersion ||
         code == cudaErrorJitCompilerNotFound || code == cudaErrorJitCompilationDisabled;
}

// Python gets the words of a STOP in its exception.
void tell_of_fault(Told how) {
  if (!stop_catcher()) print_stop_once();
  note_program_was_told(how);
}

}  // namespace

const Embedder *embedder;

void fail(cudaError_t code, const std::string &message) {
  if (!message.empty()) throw Failure{code, message};
  throw Failure{code, is_fault(code) ? note_fault(code).message() : cudaGetErrorString(code)};
}

StopCatcher &stop_catcher() {
  thread_local StopCatcher catcher = nullptr;
  return catcher;
}

void stop(const char *where, const std::string &message) {
  runs::release();
  work_on_host(false);  // Python goes on
  if (stop_catcher()) stop_catcher()(where ? where + (": " + message) : message);
  std::fprintf(stderr, "%s: error: %s\n", where ? where : "cufc", message.c_str());
  std::exit(1);
}

void stop_for(const char *where, const Failure &failure) {
  if (!is_fault(failure.code)) stop(where, failure.message);
  const Fault fault = note_fault(failure.code);
  take_skipped_launch();
  note_program_was_told(Told::by_message);
  if (fault.where.empty()) stop(where, fault.text + fault.help);
  const bool is_later = where && where != fault.where && !fault.is_stop;
  const std::string noticed = is_later ? std::string("\n  noticed at ") + where : "";
  stop(fault.where.c_str(), fault.text + noticed + fault.help);
}

int remember(const Failure &failure) {
  message = failure.message;
  return failure.code;
}

const std::string &last_message() { return message; }

int record(const Failure &failure) {
  if (failure.code != cudaErrorNotReady) recorded = failure.code, recorded_a_launch = false;
  if (is_fault(failure.code)) tell_of_fault(Told::by_status);
  return remember(failure);
}

void record_launch(const Failure &failure, const char *where, bool had_work) {
  if (is_lack_of_code(failure.code))
    stop(where, "this kernel cannot run on this GPU: " + failure.message);
  recorded = failure.code, recorded_a_launch = true;
  if (had_work) note_skipped_launch(where, failure.message);
  remember(failure);
}

cudaError_t last_error(bool clear) {
  const cudaError_t devices = backend().last_error(clear);
  const cudaError_t code = recorded != cudaSuccess ? recorded : devices;
  if (recorded_a_launch || is_fault(code)) take_skipped_launch();
  if (clear) recorded = cudaSuccess, recorded_a_launch = false;
  if (is_fault(code)) note_fault(code), tell_of_fault(Told::by_last_error);
  return code;
}

void clear_last_error() {
  backend().last_error(true);
  recorded = cudaSuccess, recorded_a_launch = false;
}

void report_failed_launch() {
  const std::string report = take_skipped_launch();
  if (report.empty()) return;
  const cudaError_t code = last_error(true);
  if (is_fault(code)) fail(code);  // of an earlier kernel, whose launch the message names
  fail(code == cudaSuccess ? cudaErrorInvalidConfiguration : code, report);
}

// A program that was told of a fault may go on to report it, though no transfer works any more.
void statement_failed(const char *where, const Failure &failure) {
  if (!is_fault(failure.code) || stop_catcher() || !program_knows_of_fault())
    stop_for(where, failure);
  print_fault_once();
  std::fprintf(stderr, "%s: error: nothing was done here, because an earlier kernel failed\n",
               where ? where : "cufc");
  note_skipped_statement();
}

}  // namespace cufc
