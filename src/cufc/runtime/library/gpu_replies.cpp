#include "gpu_replies.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "causes.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_marks.h"
#include "gpu_stops.h"
#include "runs.h"

namespace cufc::gpu {
namespace {

using namespace std::chrono_literals;

// A kernel that has faulted never replies. After this long, CUDA's own wait costs 0.2% more.
constexpr auto kLongestPoll = 1000us;
constexpr auto kLongestEnding = 100us;

std::atomic<bool> has_printed;
thread_local std::optional<Stream> answered;

struct Room {
  Postbox *box = nullptr;
  long bytes = 0;
};

// Those of threads that have ended. To free one would wait for the whole GPU.
struct SpareRooms {
  std::mutex mutex;
  std::vector<Room> all;
};

Room take_spare_room() {
  SpareRooms &spare = immortal<SpareRooms>();
  const std::lock_guard lock(spare.mutex);
  if (spare.all.empty()) return {};
  const Room room = spare.all.back();
  spare.all.pop_back();
  return room;
}

// Apart from its keeper, since a handler at the program's exit may still need it.
thread_local Room own_room;

struct RoomKeeper {
  ~RoomKeeper() {
    SpareRooms &spare = immortal<SpareRooms>();
    const std::lock_guard lock(spare.mutex);
    spare.all.push_back(std::exchange(own_room, {}));
  }
};

Postbox *postbox_for(long bytes) {
  constexpr long kToGrow = 4096, kBefore = Postbox::kHalves * sizeof(long);
  Room &own = own_room;
  if (!own.box) {
    thread_local const RoomKeeper keeper;
    own = take_spare_room();
  }
  if (own.box && bytes <= own.bytes) return own.box;
  if (own.box) cudaFreeHost(std::exchange(own.box, nullptr)->halves());
  void *memory;
  check(cudaHostAlloc(&memory, kBefore + sizeof(Postbox) + bytes + kToGrow, cudaHostAllocPortable));
  own = {reinterpret_cast<Postbox *>(static_cast<char *>(memory) + kBefore), bytes + kToGrow};
  return own.box;
}

// Only in a program whose steps are optimised, and where CUDA would spin too. And on some systems
// the host must not touch managed memory before CUDA has seen every kernel end.
bool may_poll() {
  if (!runs::has_ever_held() || has_printed || profile::is_on()) return false;
  unsigned flags;
  if (cudaGetDeviceFlags(&flags) != cudaSuccess) return false;
  return (flags & cudaDeviceScheduleMask) <= cudaDeviceScheduleSpin &&
         attribute(cudaDevAttrConcurrentManagedAccess);
}

template <class F>
bool poll_for(std::chrono::microseconds longest, F is_done) {
  const auto end = std::chrono::steady_clock::now() + longest;
  do {
    if (is_done()) return true;
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

// Kernels in CUDA C print unseen, and the wait that would have passed that on was left out. A
// program that is failing must not wait for a kernel that still runs.
void pass_on_prints() {
  if (query_stream(0) == cudaSuccess) cudaStreamSynchronize(nullptr);
}

bool is_filled(Postbox &box) {
  const unsigned long word = __atomic_load_n(&box.is_filled, __ATOMIC_ACQUIRE);
  for (unsigned long at = 0; at + 1 < word; ++at)
    if (!__atomic_load_n(box.halves() + at, __ATOMIC_RELAXED)) return false;
  return word;
}

void join_halves(Postbox &box) {
  for (unsigned long at = 0; at + 1 < box.is_filled; ++at) {
    const uint32_t half = box.halves()[at];
    std::memcpy(box.values() + at * sizeof half, &half, sizeof half);
  }
}

bool is_filled_soon(Postbox &box) {
  [[maybe_unused]] static const int registered = std::atexit(pass_on_prints);
  return poll_for(kLongestPoll, [&] {
    for (int look = 0; look < 256; ++look)  // the clock may be slow to read
      if (is_filled(box)) return true;
    return false;
  });
}

Stream meaning_of(Stream stream) { return is_legacy(stream) ? 0 : stream; }

}  // namespace

Results::Results(long most_bytes) {
  reply_.box = postbox_for(most_bytes);
  reply_.box->is_filled = false;
  std::fill_n(reply_.box->halves(), Postbox::kHalves, 0);
}

void *Results::add(const void *value, long bytes) {
  const long alignment = std::clamp(bytes & -bytes, 1l, kMostPadding + 1);
  const long at = (used_ + alignment - 1) & -alignment;
  used_ = at + bytes;
  if (!value) return reply_.box->values() + at;
  if (at < Reply::kBytes)
    std::memcpy(reply_.first_values + at, value, std::min(bytes, Reply::kBytes - at));
  return std::memcpy(reply_.box->values() + at, value, bytes);
}

void Results::await_reply(Stream stream) const {
  const long launches = marks_so_far();
  if (may_poll() && is_filled_soon(*reply_.box) && !pending_stop())
    note_stream_finished(stream, launches);
  else
    check(wait_for_stream(stream));
  join_halves(*reply_.box);
  answered = meaning_of(stream);
}

bool is_answered(Stream stream) { return answered == meaning_of(stream); }

void forget_answer() { answered.reset(); }

cudaError_t query_stream(Stream stream) {
  const bool is_ending = is_answered(stream);
  if (is_ending) forget_answer();
  cudaError_t code;
  poll_for(is_ending ? kLongestEnding : 0us,
           [&] { return (code = cudaStreamQuery(handle(stream))) != cudaErrorNotReady; });
  return or_pending_stop(code);
}

void note_printing() { has_printed = true; }

}  // namespace cufc::gpu
