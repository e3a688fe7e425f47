#include "boxes.h"

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "cufc.h"
#include "registry.h"

namespace cufc {
namespace boxes {

constexpr long kMostBytes = 1l << 56, kMostTrials = 4;
constexpr int kMostRank = 2 * CUFC_MAX_RANK;

bool is_boundless(const Box &box) { return box.end == Span::kFar; }

// The sums of multiples of some strides, each between its two limits.
class Sums {
 public:
  // The limits lie about 0. It keeps the largest stride first.
  void add(long stride, long low, long high) {
    if (low == high) return;
    int at = 0;
    while (at < count_ && terms_[at].stride > stride) ++at;
    if (at == count_ || terms_[at].stride != stride) {
      for (int later = count_++; later > at; --later) terms_[later] = terms_[later - 1];
      terms_[at] = {stride, 0, 0};
    }
    terms_[at].low += low, terms_[at].high += high;
  }

  bool may_come_within(long low, long high, int from = 0) const {
    if (from == count_ || !terms_[from].stride) return low <= 0 && 0 <= high;
    long least = 0, most = 0;  // of the smaller terms together
    for (int at = from + 1; at < count_; ++at)
      least += terms_[at].low * terms_[at].stride, most += terms_[at].high * terms_[at].stride;
    const Term &term = terms_[from];
    const long first = std::max(term.low, -rounded_down(most - low, term.stride));
    const long last = std::min(term.high, rounded_down(high - least, term.stride));
    if (last - first >= kMostTrials) return true;
    for (long times = first; times <= last; ++times)
      if (may_come_within(low - times * term.stride, high - times * term.stride, from + 1))
        return true;
    return false;
  }

 private:
  static long rounded_down(long value, long by) { return value / by - (value % by < 0); }

  struct Term {
    long stride, low, high;
  } terms_[2 * kMostRank];
  int count_ = 0;
};

void measure(Box &box) {
  box.first = box.end = 0;
  if (!box.base || !box.element_bytes) return;
  long first = 0, last = 0;
  bool is_bounded = box.rank <= kMostRank;
  for (Span *span = box.spans; span < box.spans + box.rank; ++span) {
    if (span->is_loose() && span->extent > 1)
      span->low = std::max(span->low, 0l), span->high = std::min(span->high, span->extent - 1);
    if (span->low > span->high) return;
    const auto bytes_to = [&](long position) {
      long bytes;
      const bool is_far = __builtin_mul_overflow(position, span->stride, &bytes) ||
                          __builtin_mul_overflow(bytes, box.element_bytes, &bytes) ||
                          bytes > kMostBytes || bytes < -kMostBytes ||
                          std::abs(position) > kMostBytes;
      is_bounded &= !is_far;
      return is_far ? 0 : bytes;
    };
    const long low = bytes_to(span->low), high = bytes_to(span->high);
    first += std::min(low, high), last += std::max(low, high);
  }
  const long base = reinterpret_cast<long>(box.base);
  box.first = is_bounded ? base + first : -Span::kFar;
  box.end = is_bounded ? base + last + box.element_bytes : Span::kFar;
}

}  // namespace boxes

void measure(Box *boxes, int count) {
  for (int at = 0; at < count; ++at) boxes::measure(boxes[at]);
}

bool overlap(const Box &one, const Box &other) {
  if (one.end <= other.first || other.end <= one.first) return false;
  if (one.first == one.end || other.first == other.end) return false;
  if (boxes::is_boundless(one) || boxes::is_boundless(other)) return true;
  boxes::Sums distances;  // of an element of one from its first, less that in the other
  for (const Span *span = one.spans; span < one.spans + one.rank; ++span)
    distances.add(std::abs(span->stride) * one.element_bytes, 0, span->high - span->low);
  for (const Span *span = other.spans; span < other.spans + other.rank; ++span)
    distances.add(std::abs(span->stride) * other.element_bytes, span->low - span->high, 0);
  const long gap = other.first - one.first;
  return distances.may_come_within(gap - one.element_bytes + 1, gap + other.element_bytes - 1);
}

bool has_distinct_elements(const Box &box) {
  if (box.first == box.end) return true;
  if (boxes::is_boundless(box)) return false;
  const Span *const end = box.spans + box.rank;
  for (const Span *span = box.spans; span < end; ++span) {
    long reach = 0;  // of the dimensions with no larger stride
    for (const Span *inner = box.spans; inner < end; ++inner)
      if (inner != span && std::abs(inner->stride) <= std::abs(span->stride))
        reach += (inner->high - inner->low) * std::abs(inner->stride);
    if (span->low < span->high && reach >= std::abs(span->stride)) return false;
  }
  return true;
}

bool may_stray(const Box &box, bool is_of_directive) {
  const Span *const first = box.spans, *const end = first + box.rank;
  if (box.first == box.end || std::none_of(first, end, std::mem_fn(&Span::is_loose))) return false;
  if (boxes::is_boundless(box)) return false;  // it overlaps all, wherever that lies
  const char *const start = reinterpret_cast<const char *>(box.first);
  const size_t bytes = box.end - box.first;
  if (const std::optional<Owner> owner = owner_of(start))
    return start + bytes > owner->base + owner->bytes;
  if (first_block_in(start, bytes)) return true;
  // Nothing else tells how far another library's memory goes.
  return is_of_directive || std::any_of(first, end, [](const Span &span) {
           return span.is_loose() && (span.low < 0 || span.high >= span.extent);
         });
}

}  // namespace cufc
