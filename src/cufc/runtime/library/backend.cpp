// Chooses the device, from CUFC_DEVICE and what the machine has.
#include "backend.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "activity.h"
#include "directive_hooks.h"
#include "errors.h"
#include "gpu_backend.h"
#include "runs.h"
#include "sanitizer.h"

namespace cufc {
namespace {

std::atomic<bool> has_worked_on_host;  // so most programs never look at the next
thread_local bool is_working_on_host;

std::atomic<bool> has_chosen;
std::atomic<Sanitizer *> late_sanitizer;

bool choose_gpu() {
  has_chosen = true;
  const TrapsHeld held;
  const char *given = std::getenv("CUFC_DEVICE");
  const std::string wanted = given && *given ? given : "auto";
  if (wanted == "cpu") return false;
  if (wanted != "auto" && wanted != "gpu")
    stop(nullptr, "CUFC_DEVICE is '" + wanted + "', but must be auto, gpu or cpu");
  const std::string reason = gpu::find_usable_device();
  if (reason.empty() && cufc_directives_choose_gpu) cufc_directives_choose_gpu();
  if (reason.empty()) return true;
  if (wanted == "gpu") stop(nullptr, "CUFC_DEVICE is gpu, but no GPU can be used: " + reason);
  std::fprintf(stderr, "cufc: running kernels on the CPU, because no GPU can be used: %s\n",
               reason.c_str());
  return false;
}

}  // namespace

void work_on_host(bool is_on) {
  if (is_on) runs::settle();
  if (is_on && !has_worked_on_host) has_worked_on_host = true;
  if (has_worked_on_host) is_working_on_host = is_on;
}

bool works_on_host() { return has_worked_on_host && is_working_on_host; }

bool has_only_worked_on_host() { return has_worked_on_host && !has_chosen; }

bool has_chosen_device() { return has_chosen; }

bool on_gpu() {
  if (works_on_host()) return false;
  static const bool chosen = !sanitizer() && choose_gpu();
  gpu::leave_unusable_device();
  return chosen;
}

static Backend &current_backend() {
  if (works_on_host()) return cpu_backend();
  if (Backend *const checked = late_sanitizer) return *checked;
  static Backend &chosen = on_gpu() ? gpu_backend() : sanitizer() ? *sanitizer() : cpu_backend();
  gpu::leave_unusable_device();
  return chosen;
}

DeviceFacts &device_facts() { return current_backend(); }

Backend &backend() {
  runs::settle();
  Backend &device = current_backend();
  return profile::is_on() ? profile::recorded(device) : device;
}

Sanitizer *sanitizer() { return cufc_sanitizer ? cufc_sanitizer() : late_sanitizer.load(); }

void take_over(Sanitizer &sanitizer) { late_sanitizer = &sanitizer; }

bool setting(const char *name, bool otherwise) {
  const char *given = std::getenv(name);
  const std::string value = given ? given : "";
  if (value != "" && value != "0" && value != "1")
    stop(nullptr, std::string(name) + " is '" + value + "', but must be 0 or 1");
  return value.empty() ? otherwise : value == "1";
}

}  // namespace cufc
