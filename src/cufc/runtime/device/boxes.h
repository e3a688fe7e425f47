// The memory that a launch may reach. Generated code fills these in from its arguments.
#pragma once

namespace cufc {

// The positions along one dimension. Strides count elements.
struct Span {
  static constexpr long kFar = 1l << 62;  // stands for an end that is not known

  long stride, low, high;
  long extent = 0;  // if it is more than 1, the positions lie from 0 to below it. `a(1)` is a lie
};

struct Box {
  const void *base;  // null if nothing is reached
  long element_bytes;
  int rank;
  Span *spans;
  long first = 0, end = 0;  // the addresses between which it lies, once it is measured
};

// Comes before the other two.
void measure(Box *boxes, int count);
// True also where it would take long to tell.
bool overlap(const Box &one, const Box &other);
// Whether different positions are surely different elements.
bool has_distinct_elements(const Box &box);

}  // namespace cufc
