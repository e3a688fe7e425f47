#include "staged_arrays.h"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "arrays.h"
#include "errors.h"
#include "registry.h"
#include "sanitizer.h"

namespace cufc::staged_arrays {

__thread bool are_in_use;

namespace {

constexpr size_t kAlignment = 16;  // that of the widest element

// From the lowest element of some arrays to the highest, so that the copy keeps their strides.
struct Range {
  char *first, *end;
  std::vector<char> before = {};
  char *block = nullptr;

  size_t bytes() const { return end - first; }
  bool overlaps(const Range &other) const { return first < other.end && other.first < end; }
  char *copy() const { return block + reinterpret_cast<uintptr_t>(first) % kAlignment; }
};

struct Staging {
  std::vector<Range> ranges;
  bool has_immovable = false;  // which may overlap the others, so all stay in place
  Stream stream = 0;
  const char *where = nullptr;
};
thread_local Staging staging;

// Threads take turns with an array, or one's copy would undo the atomic updates in another's.
class Turns {
 public:
  void take() {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [&] { return are_free(staging.ranges); });
    taken_[&staging] = staging.ranges;
  }

  void end() {
    std::lock_guard lock(mutex_);
    if (taken_.erase(&staging)) ended_.notify_all();
  }

 private:
  bool are_free(const std::vector<Range> &wanted) const {
    for (const auto &[thread, ranges] : taken_)
      for (const Range &taken : ranges)
        for (const Range &range : wanted)
          if (range.overlaps(taken)) return false;
    return true;
  }

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<const Staging *, std::vector<Range>> taken_;
};

bool is_within_reach(const void *address) {
  if (owner_of(address)) return true;
  if (!on_gpu()) return false;
  cudaPointerAttributes foreign;  // another library may have allocated it
  return cudaPointerGetAttributes(&foreign, address) == cudaSuccess &&
         foreign.type != cudaMemoryTypeUnregistered;
}

// Arrays that overlap share one copy.
void add(Range range) {
  std::vector<Range> &ranges = staging.ranges;
  for (auto at = ranges.begin(); at != ranges.end();)
    if (at->overlaps(range)) {
      range = {std::min(at->first, range.first), std::max(at->end, range.end)};
      at = ranges.erase(at);
    } else {
      ++at;
    }
  ranges.push_back(range);
}

void copy_in(Range &range) {
  range.before.assign(range.first, range.end);
  range.block = static_cast<char *>(
      allocate(CUFC_MANAGED, range.bytes() + kAlignment, nullptr, staging.where));
  backend().copy(plan_bytes(range.copy(), range.before.data(), range.bytes()), staging.stream);
}

// Only what has changed. The rest may be a constant, or another thread's to set.
void copy_out(const Range &range, Stream stream) {
  std::vector<char> after(range.bytes());
  backend().copy(plan_bytes(after.data(), range.copy(), range.bytes()), stream);
  backend().wait(stream);
  if (after == range.before) return;
  for (size_t at = 0; at < after.size(); ++at)
    if (after[at] != range.before[at]) range.first[at] = after[at];
}

void begin() {
  if (is_capturing(staging.stream)) return abandon();  // a graph can only keep the address
  backend().wait(staging.stream);
  if (staging.has_immovable || !(on_gpu() || sanitizer())) staging.ranges.clear();
  if (staging.ranges.empty()) return;
  immortal<Turns>().take();
  for (Range &range : staging.ranges) copy_in(range);
  backend().wait(staging.stream);
}

}  // namespace

void *address_of(void *original) {
  char *const address = static_cast<char *>(original);
  for (const Range &range : staging.ranges)
    if (range.block && range.first <= address && address < range.end)
      return range.copy() + (address - range.first);
  return original;
}

void abandon() {
  are_in_use = false;
  if (!staging.ranges.empty()) immortal<Turns>().end();
  for (const Range &range : std::exchange(staging, {}).ranges)
    if (range.block) release(range.block);
}

extern "C" {

void cufc_stage_array(const Array *array, bool can_move) {
  if (!array->base || is_within_reach(array->base)) return;
  if (!can_move) return void(staging.has_immovable = true);
  if (!array->element_bytes || !count_of(*array)) return;
  const Extent extent(*array);
  add({const_cast<char *>(extent.first), const_cast<char *>(extent.end)});
}

void cufc_begin_staging(Stream stream, const char *where, bool *is_needed) {
  are_in_use = staging.has_immovable || !staging.ranges.empty();
  if (are_in_use) {
    staging.stream = stream ? stream : default_stream(), staging.where = where;
    as_statement(where, begin);
  }
  *is_needed = are_in_use;
}

void *cufc_staged_address(void *original) { return address_of(original); }

void cufc_end_staging() {
  as_statement(staging.where, [] {
    backend().wait(staging.stream);
    for (const Range &range : staging.ranges)
      if (range.block) copy_out(range, staging.stream);
  });
  as_statement(staging.where, abandon);
}

}  // extern "C"
}  // namespace cufc::staged_arrays
