#include "kernel_failures.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backend.h"

namespace cufc {
namespace {

struct Site {
  std::string where;         // a copy, since Python's names do not last
  std::vector<long> latest;  // the number of its last launch on each device
};

struct Skipped {
  std::string where, cause;
};

struct Ledger {
  std::mutex mutex;
  std::unordered_map<const char *, Site> sites;
  long finished[kMostDevices] = {};
  std::vector<const StopReport *> reports;
  std::map<long, Skipped> skipped;  // in order, with at most one for each thread
  long skips = 0;
  std::string fault;
  const StopReport *stop = nullptr;
  bool is_known = false, is_excused = false, is_printed = false, skipped_a_statement = false;
};

std::atomic<long> launches{0};
thread_local long own_skip = 0;

// The latest come first.
std::string suspects(const Ledger &ledger) {
  std::map<long, std::string, std::greater<>> by_launch;
  for (const auto &[key, site] : ledger.sites)
    for (size_t device = 0; device < site.latest.size(); ++device)
      if (site.latest[device] > ledger.finished[device])
        by_launch[site.latest[device]] = site.where;
  std::vector<std::string> lines;
  for (const auto &[number, where] : by_launch)
    if (!std::count(lines.begin(), lines.end(), where)) lines.push_back(where);
  if (lines.empty()) return "";
  if (lines.size() == 1) return ", in the kernel launched at " + lines[0];
  std::string text = ", in one of the kernels launched at ";
  for (const std::string &line : lines) text += line + (&line == &lines.back() ? "" : ", ");
  return text + " (CUDA_LAUNCH_BLOCKING=1 tells which)";
}

// A program that is failing already keeps its status, and does not wait for its kernels.
void at_exit(int given, void *) {
  const int status = given & 0xff;  // all that the caller sees
  if (status == 0 && launches > 0 && !has_only_worked_on_host())
    if (const cudaError_t code = backend().wait_for_all_devices(); is_fault(code)) note_fault(code);
  Ledger &ledger = immortal<Ledger>();
  std::unique_lock lock(ledger.mutex);
  const bool has_fault = !ledger.fault.empty() && !ledger.is_excused;
  if (has_fault && !ledger.is_printed)
    std::fprintf(stderr, "cufc: error: a kernel failed: %s\n", ledger.fault.c_str());
  if (!has_fault)
    for (const auto &[order, launch] : ledger.skipped)
      std::fprintf(
          stderr,
          "%s: error: this kernel did not run, and the program never called cudaGetLastError: %s\n",
          launch.where.c_str(), launch.cause.c_str());
  const bool fails = has_fault || !ledger.skipped.empty() || ledger.skipped_a_statement;
  lock.unlock();
  if (fails && status == 0) std::exit(1);  // glibc goes on with the other handlers
}

// This comes after CUDA has started, so the handler runs before CUDA shuts down.
void check_at_exit() {
  static const int registered = on_exit(at_exit, nullptr);
  static_cast<void>(registered);
}

}  // namespace

long note_launch(const char *where, int device) {
  check_at_exit();
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  Site &site = ledger.sites[where];
  if (site.where != where) site.where = where;
  if (site.latest.size() <= size_t(device)) site.latest.resize(device + 1);
  return site.latest[device] = ++launches;
}

long launches_so_far() { return launches; }

void note_finished(int device, long count) {
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  ledger.finished[device] = std::max(ledger.finished[device], count);
}

void watch(const StopReport &report) {
  std::lock_guard lock(immortal<Ledger>().mutex);
  immortal<Ledger>().reports.push_back(&report);
}

// Those after which CUDA says to start the process again, and the hardware's uncorrectable errors.
bool is_fault(cudaError_t code) {
  return code == cudaErrorIllegalAddress || code == cudaErrorLaunchTimeout ||
         code == cudaErrorAssert || code == cudaErrorECCUncorrectable ||
         code == cudaErrorNvlinkUncorrectable || code == cudaErrorContained ||
         code == cudaErrorTensorMemoryLeak || code == cudaErrorMpsClientTerminated ||
         code == cudaErrorExternalDevice ||
         (code >= cudaErrorHardwareStackError && code <= cudaErrorLaunchFailure);
}

std::string note_fault(cudaError_t code) {
  check_at_exit();
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  if (!ledger.fault.empty()) return ledger.fault;
  for (const StopReport *report : ledger.reports)
    if (report->is_complete && (!ledger.stop || report->is_error)) ledger.stop = report;
  if (ledger.stop) return ledger.fault.assign(ledger.stop->text, ledger.stop->length);
  const bool is_address = code == cudaErrorIllegalAddress || code == cudaErrorInvalidAddressSpace;
  const char *const advice = is_address ? advice_for_bad_address.load() : "";
  return ledger.fault = cudaGetErrorString(code) + suspects(ledger) + advice;
}

void note_program_was_told(Told how) {
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  const bool is_error_stop = ledger.stop && ledger.stop->is_error;
  ledger.is_known = true;
  ledger.is_excused |= how == Told::by_message || (how == Told::by_last_error && !is_error_stop);
}

bool program_knows_of_fault() {
  std::lock_guard lock(immortal<Ledger>().mutex);
  return immortal<Ledger>().is_known;
}

void print_stop_once() {
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  if (ledger.stop && !std::exchange(ledger.is_printed, true))
    std::fprintf(stderr, "%s\n", ledger.fault.c_str());
}

void note_skipped_launch(const char *where, const std::string &cause) {
  if (own_skip) return;
  check_at_exit();
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  ledger.skipped[own_skip = ++ledger.skips] = {where, cause};
}

std::string take_skipped_launch() {
  if (!own_skip) return "";
  std::lock_guard lock(immortal<Ledger>().mutex);
  const Skipped launch = immortal<Ledger>().skipped.extract(std::exchange(own_skip, 0)).mapped();
  return launch.where + ": " + launch.cause;
}

void note_skipped_statement() {
  std::lock_guard lock(immortal<Ledger>().mutex);
  immortal<Ledger>().skipped_a_statement = true;
}

}  // namespace cufc
