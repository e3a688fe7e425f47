// Copies to, from and within the GPU, each by the fastest route for its shape and its memory.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "activity.h"
#include "captures.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_movers.h"
#include "workers.h"

namespace cufc::gpu {
namespace {

constexpr long kKibibyte = 1024;
// Staging takes at most kLanes * 2 * kSlotBytes of pinned memory for each GPU.
constexpr int kLanes = 12;
constexpr long kSlotBytes = 2048 * kKibibyte, kLeastChunk = 128 * kKibibyte;
// Below this, cudaMemcpy's own staging of ordinary memory is as fast as ours.
constexpr long kLeastStagedBytes = 1024 * kKibibyte;
// The copy engines keep their speed on rows at least this wide.
constexpr long kLeastPitchedWidth = 512;

// A strided copy between two GPUs takes at most this much memory on each.
constexpr long kMostPeerBytes = 32 * kKibibyte * kKibibyte;

std::atomic<bool> any_managed_memory;

struct Memory {
  cudaMemoryType type;
  int owner;

  explicit Memory(const void *address) {
    cudaPointerAttributes attributes;
    check(cudaPointerGetAttributes(&attributes, address));
    type = attributes.type, owner = type == cudaMemoryTypeDevice ? attributes.device : kNoDevice;
  }

  bool is_on_host() const {
    return type == cudaMemoryTypeUnregistered || type == cudaMemoryTypeHost;
  }
  bool is_beyond(int device) const { return owner != kNoDevice && owner != device; }
};

// The plan with one side replaced by a buffer that holds the packed bytes from `first` on.
Plan through(Plan plan, void *buffer, long first, bool buffer_is_destination) {
  (buffer_is_destination ? plan.to : plan.from) =
      packed_side(plan, reinterpret_cast<void *>(uintptr_t(buffer) - first));
  return plan;
}

bool has_pitches(const Plan &plan) {
  if (plan.rank > 2) return false;
  for (const Side *side : {&plan.to, &plan.from}) {
    const long pitch = side->strides[0];
    if (pitch < plan.width || pitch > __INT_MAX__) return false;
    if (plan.rank == 2 && (side->strides[1] % pitch || side->strides[1] / pitch < plan.extents[0]))
      return false;
  }
  return true;
}

bool is_pitched(const Plan &plan) { return plan.width >= kLeastPitchedWidth && has_pitches(plan); }

void copy_pitched(const Plan &plan, Stream stream) {
  const auto pitched = [&](const Side &side) {
    const size_t rows = plan.rank == 2 ? side.strides[1] / side.strides[0] : plan.extents[0];
    return cudaPitchedPtr{side.base, size_t(side.strides[0]), size_t(plan.width), rows};
  };
  cudaMemcpy3DParms copy = {};
  copy.dstPtr = pitched(plan.to), copy.srcPtr = pitched(plan.from), copy.kind = cudaMemcpyDefault;
  copy.extent = {size_t(plan.width), size_t(plan.extents[0]),
                 size_t(plan.rank == 2 ? plan.extents[1] : 1)};
  check(cudaMemcpy3DAsync(&copy, handle(stream)));
}

// One thread's share of staging: it packs one slot while the GPU moves the other.
struct Lane {
  char *slots[2] = {};
  cudaEvent_t moved[2];
  cudaStream_t stream;

  void prepare() {
    if (slots[0]) return;
    void *memory;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (cudaEvent_t &event : moved)
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaHostAlloc(&memory, 2 * kSlotBytes, cudaHostAllocDefault));
    slots[0] = static_cast<char *>(memory), slots[1] = slots[0] + kSlotBytes;
  }
};

struct Staging {
  struct {
    std::mutex mutex;
    Lane lanes[kLanes];
  } of_device[kMostDevices];
};

// Moves data between the GPU and host memory that is ordinary or scattered.
class StagedCopy {
 public:
  StagedCopy(const Plan &plan, bool to_device)
      : plan_(plan), to_device_(to_device), bytes_(plan.bytes()) {
    // Narrow rows cost the host a cache miss each, so even a few are worth sharing out.
    const long least = plan.width < 64 ? kLeastChunk / 4 : kLeastChunk;
    lanes_ = std::clamp<long>(bytes_ / least, 1, std::min(worker_count(), kLanes));
    const long chunks = lanes_ == 1 && bytes_ < 2 * least ? 1 : 2 * lanes_;
    chunk_ = std::clamp((bytes_ / chunks + 4096) / 4096 * 4096, least, kSlotBytes);
  }

  void run(Stream stream) {
    const int device = current_device();
    auto &staging = immortal<Staging>().of_device[device];
    std::lock_guard lock(staging.mutex);
    if (profile::is_on() && !staging.lanes[lanes_ - 1].slots[0]) {
      for (long number = 0; number < lanes_; ++number) staging.lanes[number].prepare();
      profile::end_startup("cufc pins memory for staging");
    }
    if (lanes_ == 1) return work(staging.lanes[0], handle(stream));
    check(cudaStreamSynchronize(handle(stream)));
    std::atomic<cudaError_t> problem{cudaSuccess};
    parallel_for(lanes_, [&](long number) {
      try {
        check(cudaSetDevice(device));
        staging.lanes[number].prepare();
        work(staging.lanes[number], staging.lanes[number].stream);
      } catch (const Failure &failure) {
        problem = failure.code;
      }
    });
    check(problem);
  }

 private:
  void work(Lane &lane, cudaStream_t stream) {
    lane.prepare();
    std::optional<long> in_flight[2];
    const auto finish = [&](int slot) {
      if (!in_flight[slot]) return;
      check(cudaEventSynchronize(lane.moved[slot]));
      if (!to_device_) on_host(lane.slots[slot], *in_flight[slot]);
    };
    int slot = 0;
    for (long first; (first = next_.fetch_add(chunk_)) < bytes_; slot ^= 1) {
      finish(slot);
      if (to_device_) on_host(lane.slots[slot], first);
      on_device(lane.slots[slot], first, stream);
      check(cudaEventRecord(lane.moved[slot], stream));
      in_flight[slot] = first;
    }
    finish(slot), finish(slot ^ 1);
  }

  long end_of(long first) const { return std::min(first + chunk_, bytes_); }

  void on_host(char *slot, long first) const {
    copy_on_host(through(plan_, slot, first, to_device_), first, end_of(first));
  }

  void on_device(char *slot, long first, cudaStream_t stream) const {
    const Plan plan = through(plan_, slot, first, !to_device_);
    if (is_packed(plan, to_device_ ? plan.to : plan.from))
      check(cudaMemcpyAsync(plan.to.base + first, plan.from.base + first, end_of(first) - first,
                            cudaMemcpyDefault, stream));
    else
      copy_by_kernel(plan, first, end_of(first), reinterpret_cast<Stream>(stream));
  }

  const Plan &plan_;
  const bool to_device_;
  const long bytes_;
  long lanes_, chunk_;
  std::atomic<long> next_{0};
};

// The value is on the host.
void fill(Plan plan, Stream stream) {
  const char *value = plan.from.base;
  const bool is_one_byte = std::equal(value + 1, value + plan.width, value);
  if (is_one_byte && is_packed(plan, plan.to))
    return check(cudaMemsetAsync(plan.to.base, *value, plan.bytes(), handle(stream)));
  if (fills_with_word(plan)) return fill_with_word(plan, stream);
  if (is_capturing(stream)) {
    plan.from.base = static_cast<char *>(memory_for_graph(stream, plan.width));
    set_beside_captures(plan.from.base, value, plan.width);
    return copy_by_kernel(plan, 0, plan.bytes(), stream);
  }
  void *copy;
  check(cudaMallocAsync(&copy, plan.width, handle(stream)));
  check(cudaMemcpyAsync(copy, value, plan.width, cudaMemcpyDefault, handle(stream)));
  plan.from.base = static_cast<char *>(copy);
  copy_by_kernel(plan, 0, plan.bytes(), stream);
  check(cudaFreeAsync(copy, handle(stream)));
}

// The current device reaches both sides. Gives whether the copy may still be under way.
bool start_copy(const Plan &plan, Memory to, Memory from, Stream stream) {
  const auto wait = [&] { check(cudaStreamSynchronize(handle(stream))); };
  const bool any_pageable =
      to.type == cudaMemoryTypeUnregistered || from.type == cudaMemoryTypeUnregistered;
  const auto is_scattered = [&](Memory memory, const Side &side) {
    return memory.is_on_host() && !is_packed(plan, side) && plan.width < 32;
  };
  if (to.is_on_host() && from.is_on_host()) {
    wait();
    copy_on_host(plan, 0, plan.bytes());
    return false;
  }
  if (is_fill(plan) && from.is_on_host()) {
    if (from.type == cudaMemoryTypeHost) wait();
    fill(plan, stream);
  } else if (plan.rank == 0 && !(any_pageable && plan.width >= kLeastStagedBytes)) {
    check(cudaMemcpyAsync(plan.to.base, plan.from.base, plan.width, cudaMemcpyDefault,
                          handle(stream)));
  } else if (any_pageable && from.is_on_host() && plan.bytes() < kLeastStagedBytes &&
             is_pitched(plan)) {
    copy_pitched(plan, stream);
  } else if (!any_pageable && (to.is_on_host() || from.is_on_host()) && is_pitched(plan)) {
    copy_pitched(plan, stream);
  } else if (any_pageable || is_scattered(to, plan.to) || is_scattered(from, plan.from)) {
    StagedCopy(plan, from.is_on_host()).run(stream);
    return false;
  } else {
    copy_by_kernel(plan, 0, plan.bytes(), stream);
  }
  return true;
}

class DeviceBuffer {
 public:
  DeviceBuffer(int device, long bytes) {
    const OnDevice there(device);
    check(cudaMalloc(&address, bytes));
  }
  DeviceBuffer(const DeviceBuffer &) = delete;
  ~DeviceBuffer() { cudaFree(address); }

  void *address;
};

// A kernel cannot count on reaching the other GPU, so each packs or scatters its own side.
// In the default streams, CUDA orders cudaMemcpyPeer against the work of both.
void copy_between_devices(const Plan &plan, int to, int from) {
  const long bytes = plan.bytes(), chunk = std::min(bytes, kMostPeerBytes);
  if (is_packed(plan, plan.to) && is_packed(plan, plan.from))
    return check(cudaMemcpyPeer(plan.to.base, to, plan.from.base, from, bytes));
  const DeviceBuffer outgoing(from, chunk), incoming(to, chunk);
  for (long first = 0; first < bytes; first += chunk) {
    const long end = std::min(first + chunk, bytes);
    {
      const OnDevice source(from);
      copy_by_kernel(through(plan, outgoing.address, first, true), first, end, 0);
    }
    check(cudaMemcpyPeer(incoming.address, to, outgoing.address, from, end - first));
    const OnDevice destination(to);
    copy_by_kernel(through(plan, incoming.address, first, false), first, end, 0);
  }
  check(wait_for_device(to));
}

// As in CUDA, it starts after the work of each device, and ends before more can be given.
void copy_beyond_current_device(const Plan &plan, Memory to, Memory from, Stream stream) {
  check(cudaStreamSynchronize(handle(stream)));
  for (const Memory side : {to, from})
    if (side.owner != kNoDevice) check(wait_for_device(side.owner));
  const OnDevice there(to.owner != kNoDevice ? to.owner : from.owner);
  if (from.is_beyond(use_current_device()))
    copy_between_devices(plan, to.owner, from.owner);
  else
    start_copy(plan, to, from, 0);
  write_through(plan, 0, false);
  check(cudaStreamSynchronize(nullptr));
}

}  // namespace

bool is_ordinary(const void *address) { return Memory(address).type == cudaMemoryTypeUnregistered; }

void note_managed_memory() { any_managed_memory = true; }

void copy_within_device(const Plan &plan, Stream stream) {
  if (!is_packed(plan, plan.to) || !is_packed(plan, plan.from))
    return copy_by_kernel(plan, 0, plan.bytes(), stream);
  check(cudaMemcpyAsync(plan.to.base, plan.from.base, plan.bytes(), cudaMemcpyDefault,
                        handle(stream)));
}

void queue_copy(const Plan &plan, Stream stream) {
  const int device = use_current_device();
  if (is_fill(plan) && uses_several_devices() && Memory(plan.to.base).is_beyond(device))
    return copy(plan, stream);
  if (plan.rank == 0)
    check(cudaMemcpyAsync(plan.to.base, plan.from.base, plan.width, cudaMemcpyDefault,
                          handle(stream)));
  else if (is_fill(plan) && Memory(plan.from.base).type != cudaMemoryTypeDevice)
    fill(plan, stream);
  else if (!has_pitches(plan) && !Memory(plan.to.base).is_on_host() &&
           !Memory(plan.from.base).is_on_host())
    copy_by_kernel(plan, 0, plan.bytes(), stream);
  else if (plan.rank == 1)
    check(cudaMemcpy2DAsync(plan.to.base, plan.to.strides[0], plan.from.base, plan.from.strides[0],
                            plan.width, plan.extents[0], cudaMemcpyDefault, handle(stream)));
  else
    copy_pitched(plan, stream);
  write_through(plan, stream, true);
}

void copy(const Plan &plan, Stream stream) {
  const bool is_ordered = orders_all_work(stream);
  const int device = use_current_device();
  if (plan.rank == 0 && plan.width < kLeastStagedBytes && is_ordered && !any_managed_memory &&
      !uses_several_devices()) {
    check(cudaMemcpy(plan.to.base, plan.from.base, plan.width, cudaMemcpyDefault));
    return void(write_through(plan, stream, false));
  }
  const Memory to(plan.to.base), from(plan.from.base);
  if (to.is_beyond(device) || from.is_beyond(device))
    return copy_beyond_current_device(plan, to, from, stream);
  bool is_under_way = start_copy(plan, to, from, stream);
  is_under_way |= write_through(plan, stream, false);
  // Within the device, later work on ordered streams cannot tell that the copy is not done yet.
  // CUDA has read ordinary memory by the time that its call returns.
  const bool source_is_safe =
      from.type == cudaMemoryTypeDevice || from.type == cudaMemoryTypeUnregistered;
  const bool host_can_tell = to.type != cudaMemoryTypeDevice || !(source_is_safe || is_fill(plan));
  if (is_under_way && (host_can_tell || !is_ordered)) check(wait_for_stream(stream));
}

}  // namespace cufc::gpu
