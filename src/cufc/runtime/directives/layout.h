// The bytes that a variable or a section occupies, whatever the order of its elements.
#pragma once

#include <algorithm>

#include "arrays.h"

namespace cufc::present {

// Rows of contiguous bytes. The strides are positive, and ascend.
struct Layout {
  char *first, *end;  // with the gaps between rows
  long width;
  int rank;
  long extents[CUFC_MAX_RANK], strides[CUFC_MAX_RANK];

  Layout() : Layout(nullptr, 0) {}
  Layout(const void *start, long bytes)
      : first(static_cast<char *>(const_cast<void *>(start))),
        end(first + bytes),
        width(bytes),
        rank(0) {}
  // Copying the unused axes would cost more than a lookup.
  Layout(const Layout &other) { *this = other; }
  Layout &operator=(const Layout &other) {
    first = other.first, end = other.end, width = other.width, rank = other.rank;
    for (int axis = 0; axis < rank; ++axis)
      extents[axis] = other.extents[axis], strides[axis] = other.strides[axis];
    return *this;
  }
  // It is empty if the array has no base.
  explicit Layout(const Array &array) {
    long bytes = array.base ? array.element_bytes : 0;
    int packed = 0;  // most arrays have only such axes
    for (; bytes && packed < array.rank && array.dimensions[packed].stride == bytes; ++packed)
      bytes *= std::max(array.dimensions[packed].extent, 0l);
    first = static_cast<char *>(array.base), end = first + bytes, width = bytes, rank = 0;
    if (bytes && packed < array.rank) add_axes(array, packed);
  }

  bool is_empty() const { return first == end; }
  bool has_gaps() const { return rank > 0; }
  long span() const { return end - first; }
  long bytes() const;

  bool covers(const Layout &other) const {
    return first <= other.first && other.end <= end && (!rank || covers_rows_of(other));
  }
  // Whether the two have a byte in common.
  bool meets(const Layout &other) const;

  // This one, if it covers the other. Otherwise all bytes from the first of both to the last.
  Layout united_with(const Layout &other) const;
  // From the same layout at one distance from it to that at another.
  Plan plan(long to_shift, long from_shift) const;

 private:
  void add_axes(const Array &array, int from);
  bool covers_rows_of(const Layout &other) const;
};

}  // namespace cufc::present
