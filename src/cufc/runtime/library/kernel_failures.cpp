#include "kernel_failures.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "backend.h"
#include "gpu_marks.h"

namespace cufc {
namespace {

struct Skipped {
  std::string where, cause;
};

struct Ledger {
  std::mutex mutex;
  std::vector<std::pair<const StopReport *, const Library *>> reports;
  std::map<long, Skipped> skipped;  // in order, with at most one for each thread
  long skips = 0;
  std::optional<Scene> scene;
  std::optional<Fault> fault;
  const StopReport *stop = nullptr;
  bool is_known = false, is_excused = false, is_printed = false, skipped_a_statement = false;
};

constexpr size_t kMostSuspects = 8;
thread_local long own_skip = 0;

std::string line_of(const char *start, const std::string &text) {
  return text.empty() ? "" : "\n  " + (start + text);
}

std::string other_suspects(const Suspects &suspects) {
  if (suspects.size() < 2) return "";
  std::string text;
  for (size_t at = 1; at < std::min(suspects.size(), kMostSuspects); ++at) {
    const std::string &where = suspects[at].where, &title = suspects[at].title;
    text += line_of("or else ", where.empty() ? title : title + " at " + where);
  }
  return text + line_of("help: ",
                        "more than one may have been running; CUDA_LAUNCH_BLOCKING=1 tells which");
}

// A GPU takes an overflow of the stack for a bad address.
std::string advice_for(cudaError_t code, const Launched &kernel, bool on_cpu) {
  const bool is_address = code == cudaErrorIllegalAddress || code == cudaErrorInvalidAddressSpace;
  std::string text = is_address ? advice_for_bad_address.load() : "";
  if (code == cudaErrorHardwareStackError || (is_address && kernel.recurses))
    text +=
        line_of("help: ", "its recursion may have overflowed the stack; raise cudaLimitStackSize");
  if (!is_address) return text;
  text += line_of("help: ", "build with -Mbounds -Mchkptr, or with --sanitize, to see which array");
  return on_cpu ? text : text + line_of("help: ", "run with CUFC_DEVICE=cpu to see which line");
}

Fault describe(Ledger &ledger, cudaError_t code) {
  const Library *stopped = nullptr;
  for (const auto &[report, library] : ledger.reports)
    if (report->is_complete && (!ledger.stop || report->is_error))
      ledger.stop = report, stopped = library;
  const Suspects suspects =
      ledger.scene ? Suspects{ledger.scene->launched} : gpu::suspects(stopped);
  const Scene scene = ledger.scene.value_or(Scene());
  const Launched first = suspects.empty() ? Launched{"", "a kernel"} : suspects[0];
  std::string text = first.title + " failed: ";
  if (ledger.stop) {
    text.append(ledger.stop->text, ledger.stop->length);
    return {first.where, text + other_suspects(suspects), "", true};
  }
  text += scene.cause.empty() ? cudaGetErrorString(code) : scene.cause;
  text += line_of("", scene.place) + other_suspects(suspects);
  const bool on_cpu = ledger.scene.has_value();
  const std::string help =
      scene.cause.empty() ? advice_for(code, first, on_cpu) : line_of("help: ", scene.help);
  return {first.where, text, help, false};
}

// The caller holds the mutex.
void print_once(Ledger &ledger) {
  if (!ledger.fault || std::exchange(ledger.is_printed, true)) return;
  const std::string &where = ledger.fault->where, text = ledger.fault->text + ledger.fault->help;
  std::fprintf(stderr, "%s: error: %s\n", where.empty() ? "cufc" : where.c_str(), text.c_str());
}

// A program that is failing already keeps its status, and does not wait for its kernels.
void at_exit(int given, void *) {
  const int status = given & 0xff;  // all that the caller sees
  if (gpu::marks_so_far()) {
    const cudaError_t code =
        status ? cudaStreamQuery(nullptr) : gpu_backend().wait_for_all_devices();
    if (is_fault(code)) note_fault(code);
  }
  Ledger &ledger = immortal<Ledger>();
  std::unique_lock lock(ledger.mutex);
  const bool has_fault = ledger.fault && !ledger.is_excused;
  if (has_fault || status) print_once(ledger);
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

}  // namespace

std::string title_of(const profile::Origin &origin) {
  const std::string name = origin.name;
  if (origin.form == profile::Form::subroutine) return "kernel '" + name + "'";
  return "the " + name;
}

// This comes after CUDA has started, so the handler runs before CUDA shuts down.
void check_kernels_at_exit() {
  static const int registered = on_exit(at_exit, nullptr);
  static_cast<void>(registered);
}

void watch(const StopReport &report, const Library *library) {
  std::lock_guard lock(immortal<Ledger>().mutex);
  auto &reports = immortal<Ledger>().reports;
  const std::pair entry(&report, library);
  if (!std::count(reports.begin(), reports.end(), entry)) reports.push_back(entry);
}

void note_scene(const Scene &scene) {
  std::lock_guard lock(immortal<Ledger>().mutex);
  if (!immortal<Ledger>().scene) immortal<Ledger>().scene = scene;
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

Fault note_fault(cudaError_t code) {
  check_kernels_at_exit();
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  if (!ledger.fault) ledger.fault = describe(ledger, code);
  return *ledger.fault;
}

void forget_fault() {
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  ledger.scene.reset(), ledger.fault.reset(), ledger.stop = nullptr;
  ledger.is_known = ledger.is_excused = ledger.is_printed = false;
}

void note_program_was_told(Told how) {
  Ledger &ledger = immortal<Ledger>();
  std::lock_guard lock(ledger.mutex);
  const bool is_error_stop = ledger.stop && ledger.stop->is_error;
  ledger.is_known = true, ledger.is_printed |= how == Told::by_message;
  ledger.is_excused |= how == Told::by_message || (how == Told::by_last_error && !is_error_stop);
}

bool program_knows_of_fault() {
  std::lock_guard lock(immortal<Ledger>().mutex);
  return immortal<Ledger>().is_known;
}

void print_fault_once() {
  std::lock_guard lock(immortal<Ledger>().mutex);
  print_once(immortal<Ledger>());
}

void print_stop_once() {
  std::lock_guard lock(immortal<Ledger>().mutex);
  if (immortal<Ledger>().stop) print_once(immortal<Ledger>());
}

void note_skipped_launch(const char *where, const std::string &cause) {
  if (own_skip) return;
  check_kernels_at_exit();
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
