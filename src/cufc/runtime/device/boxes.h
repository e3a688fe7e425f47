// The memory that a launch may reach. Generated code fills these in from its arguments.
#pragma once

namespace cufc {

// The positions along one dimension. Strides count elements.
struct Span {
  static constexpr long kFar = 1l << 62;  // stands for an end that is not known

  long stride, low, high;
  // Only if the ends may overstate the positions. If it is more than 1, they lie from 0 to below
  // it. `a(1)` is a lie, and `a(*)` has 0.
  long extent = kFar;

  bool is_loose() const { return extent != kFar; }
};

struct Box {
  const void *base;  // null if nothing is reached
  long element_bytes;
  int rank;
  Span *spans;
  long first = 0, end = 0;  // the addresses between which it lies, once it is measured
};

// Comes before the others.
void measure(Box *boxes, int count);
// True also where it would take long to tell.
bool overlap(const Box &one, const Box &other);
// Whether different positions are surely different elements.
bool has_distinct_elements(const Box &box);
// Whether it may reach beyond its own allocation. What it overlaps would then be left to chance.
// Of a directive's data, the device may have less than the extents say.
bool may_stray(const Box &box, bool is_of_directive);

}  // namespace cufc
