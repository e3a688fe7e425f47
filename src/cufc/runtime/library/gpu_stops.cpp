#include "gpu_stops.h"

#include <atomic>
#include <cstring>
#include <mutex>
#include <vector>

#include "captures.h"
#include "embedder.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_tracks.h"
#include "sizes.h"

namespace cufc::gpu {
namespace {

struct OnOneDevice {
  int device;
  void *address;
};

struct StopLeftovers {
  std::mutex mutex;
  std::vector<OnOneDevice> reports, scratches;
};

std::atomic<StopAlarm *> stop_alarm;

void *pinned_zeros(size_t bytes) {
  void *memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable));
  std::memset(memory, 0, bytes);
  return memory;
}

StopAlarm *new_alarm() {
  constexpr size_t kBytes = kMostTracks * sizeof(Slot);
  return new (pinned_zeros(sizeof(StopAlarm)))
      StopAlarm{false, kBytes / sizeof(long), reinterpret_cast<long *>(all_slots()),
                static_cast<long *>(pinned_zeros(kBytes))};
}

void zero_on(int device, void *address, size_t bytes) {
  const OnDevice there(device);
  set_beside_captures(address, nullptr, bytes);
}

}  // namespace

void connect_stop_report(void *variable, const Library *library) {
  GpuStopReport *const report = new (pinned_zeros(sizeof(GpuStopReport))) GpuStopReport();
  if (embedder) {
    StopLeftovers &left = immortal<StopLeftovers>();
    const std::lock_guard lock(left.mutex);
    if (!stop_alarm) stop_alarm = new_alarm();
    report->alarm = stop_alarm;
    left.reports.push_back({current_device(), report});
  }
  watch(*report, library);
  set_beside_captures(variable, &report, sizeof report);
}

void note_scratch(void *address) {
  if (!embedder) return;
  StopLeftovers &left = immortal<StopLeftovers>();
  const std::lock_guard lock(left.mutex);
  const auto is_it = [&](const OnOneDevice &each) { return each.address == address; };
  if (std::none_of(left.scratches.begin(), left.scratches.end(), is_it))
    left.scratches.push_back({current_device(), address});
}

void forget_scratch(void *address) {
  if (!embedder) return;
  StopLeftovers &left = immortal<StopLeftovers>();
  const std::lock_guard lock(left.mutex);
  const auto is_it = [&](const OnOneDevice &each) { return each.address == address; };
  auto &all = left.scratches;
  all.erase(std::remove_if(all.begin(), all.end(), is_it), all.end());
}

cudaError_t pending_stop() {
  const StopAlarm *const alarm = stop_alarm;
  const bool is_raised = alarm && __atomic_load_n(&alarm->is_raised, __ATOMIC_ACQUIRE);
  return is_raised ? cudaErrorLaunchFailure : cudaSuccess;
}

void *marks_at_stop() { return pending_stop() ? stop_alarm.load()->marks_at_stop : nullptr; }

bool recover_from_stop() try {
  const OutsideCaptures outside;
  if (drain_all_devices() != cudaSuccess) return false;
  StopLeftovers &left = immortal<StopLeftovers>();
  std::unique_lock lock(left.mutex);
  const auto reports = left.reports, scratches = left.scratches;
  lock.unlock();
  // A block whose first thread has stopped is missing from its reduction's count.
  for (const auto &[device, scratch] : scratches) zero_on(device, scratch, scratch_bytes(0));
  for (const auto &[device, address] : reports) {
    GpuStopReport &report = *static_cast<GpuStopReport *>(address);
    if (report.is_complete && report.state) zero_on(device, report.state, sizeof(StopState));
    report.is_complete = report.is_error = report.length = 0;
  }
  __atomic_store_n(&stop_alarm.load()->is_raised, false, __ATOMIC_RELEASE);
  return true;
} catch (const Failure &) {
  return false;
}

}  // namespace cufc::gpu
