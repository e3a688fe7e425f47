#include "reach.h"

#include <algorithm>
#include <cstddef>

namespace cufc {

void Reach::set(const Box *boxes, int written, int count) {
  boxes_.assign(boxes, boxes + count), written_ = written;
  spans_.clear();
  for (const Box &box : boxes_) spans_.insert(spans_.end(), box.spans, box.spans + box.rank);
  Span *next = spans_.data();
  for (Box &box : boxes_) box.spans = next, next += box.rank;
  measure(boxes_.data(), count);
}

// To one of its boxes from `first` on.
bool Reach::writes_to(const Reach &other, int first) const {
  for (int own = 0; own < written_; ++own)
    for (size_t at = first; at < other.boxes_.size(); ++at)
      if (overlap(boxes_[own], other.boxes_[at])) return true;
  return false;
}

bool Reach::conflicts_with(const Reach &other) const {
  return writes_to(other, 0) || other.writes_to(*this, written_);
}

bool Reach::may_stray(bool is_of_directive) const {
  return std::any_of(boxes_.begin(), boxes_.end(),
                     [=](const Box &box) { return cufc::may_stray(box, is_of_directive); });
}

bool Reach::has_box_beyond(long elements) const {
  for (const Box &box : boxes_) {
    double count = box.first < box.end;
    for (const Span *span = box.spans; span < box.spans + box.rank; ++span)
      count *= 1.0 + span->high - span->low;
    if (count > elements) return true;
  }
  return false;
}

void set_boxes(Reach &reach, const Box *boxes, int written, int count) {
  reach.set(boxes, written, count);
}

}  // namespace cufc
