#include "gpu_events.h"

#include <cmath>
#include <mutex>
#include <vector>

#include "errors.h"

namespace cufc::profile {
namespace {

constexpr Time kLifeOfAnchor = 10'000'000;
constexpr double kMostDrift = 1e-4;
// A call that takes longer was interrupted, at an unknown point.
constexpr Time kLongestCall = 10'000;

struct SpareEvents {
  std::mutex mutex;
  std::vector<cudaEvent_t> of_device[kMostDevices];
};

struct Anchors {
  std::mutex mutex;
  cudaStream_t stream = nullptr;
  std::shared_ptr<Anchor> latest;
  Anchor last_known;
};

Anchors &anchors_of(int device) {
  struct All {
    Anchors of_device[kMostDevices];
  };
  return immortal<All>().of_device[device];
}

cudaEvent_t spare_event(int device) {
  std::lock_guard lock(immortal<SpareEvents>().mutex);
  std::vector<cudaEvent_t> &spare = immortal<SpareEvents>().of_device[device];
  cudaEvent_t event = nullptr;
  if (spare.empty()) return cudaEventCreate(&event) == cudaSuccess ? event : nullptr;
  event = spare.back(), spare.pop_back();
  return event;
}

// The GPU may have been slow to take it, which the anchor before it shows.
bool settle(Anchor &anchor, int device) {
  Anchors &anchors = anchors_of(device);
  std::lock_guard lock(anchors.mutex);
  if (anchor.time) return true;
  Time time = anchor.stamp->earliest;
  if (const Anchor &known = anchors.last_known; known.stamp) {
    const auto passed = anchor.stamp->since(*known.stamp);
    if (!passed) return false;
    time = std::max(time, known.time + *passed - Time(std::abs(*passed) * kMostDrift));
  }
  anchor.time = time, anchors.last_known = anchor;
  return true;
}

}  // namespace

Unnoticed::~Unnoticed() {
  cudaThreadExchangeStreamCaptureMode(&mode_);
  if (earlier_ == cudaSuccess) cudaGetLastError();  // a fault stays
}

std::shared_ptr<Stamp> Stamp::put_into(cudaStream_t stream, int device) {
  const cudaEvent_t event = spare_event(device);
  if (!event) return nullptr;
  auto stamp = std::make_shared<Stamp>(event, device);
  const Time before = now();
  if (cudaEventRecord(event, stream) != cudaSuccess) return nullptr;
  const Time after = now();
  stamp->earliest = after - before < kLongestCall ? after : before;
  return stamp;
}

Stamp::~Stamp() {
  --count_;
  std::lock_guard lock(immortal<SpareEvents>().mutex);
  immortal<SpareEvents>().of_device[device_].push_back(event_);
}

std::optional<Time> Stamp::since(const Stamp &earlier) const {
  float milliseconds;
  if (cudaEventElapsedTime(&milliseconds, earlier.event_, event_) != cudaSuccess) return {};
  return std::lround(milliseconds * 1e6);
}

bool prepare_anchors(int device) {
  Anchors &anchors = anchors_of(device);
  std::lock_guard lock(anchors.mutex);
  if (anchors.stream) return false;
  if (cudaStreamCreateWithFlags(&anchors.stream, cudaStreamNonBlocking) != cudaSuccess) {
    anchors.stream = nullptr;
    return false;
  }
  Stamp::put_into(anchors.stream, device);  // the first is slow
  return true;
}

std::shared_ptr<Anchor> recent_anchor(int device) {
  Anchors &anchors = anchors_of(device);
  std::lock_guard lock(anchors.mutex);
  if (!anchors.stream) return nullptr;
  if (!anchors.latest || now() - anchors.latest->stamp->earliest > kLifeOfAnchor) {
    const auto stamp = Stamp::put_into(anchors.stream, device);
    anchors.latest = stamp ? std::make_shared<Anchor>(Anchor{stamp}) : nullptr;
  }
  return anchors.latest;
}

std::optional<Time> time_of(const Stamp &stamp, Anchor &anchor, int device) {
  const auto passed = stamp.since(*anchor.stamp);
  if (!passed || !settle(anchor, device)) return {};
  return anchor.time + *passed;
}

}  // namespace cufc::profile
