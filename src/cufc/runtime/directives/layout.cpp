#include "layout.h"

#include <algorithm>

namespace cufc::present {
namespace {

long rows_of(const Layout &layout) { return layout.bytes() / layout.width; }

template <class F>
bool any_row(const Layout &layout, F test) {
  for (long row = 0, rows = rows_of(layout); row < rows; ++row) {
    char *start = layout.first;
    long rest = row;
    for (int axis = 0; axis < layout.rank; rest /= layout.extents[axis++])
      start += rest % layout.extents[axis] * layout.strides[axis];
    if (test(start)) return true;
  }
  return false;
}

// The last row that starts at or before an address, which is not before the first.
struct Position {
  long indices[CUFC_MAX_RANK], offset;

  Position(const Layout &layout, const char *address) : offset(address - layout.first) {
    for (int axis = layout.rank - 1; axis >= 0; --axis) {
      indices[axis] = std::min(offset / layout.strides[axis], layout.extents[axis] - 1);
      offset -= indices[axis] * layout.strides[axis];
    }
  }
};

// Whether each axis of `inner` runs along one of `outer`, and stays within it.
bool is_box_within(const Layout &inner, const Layout &outer) {
  Position last(outer, inner.first);
  for (int axis = 0; axis < inner.rank; ++axis) {
    const long stride = inner.strides[axis], reach = (inner.extents[axis] - 1) * stride;
    int along = outer.rank - 1;
    while (along >= 0 && stride % outer.strides[along]) --along;
    if (along < 0)
      last.offset += reach;
    else if ((last.indices[along] += reach / outer.strides[along]) >= outer.extents[along])
      return false;
  }
  return last.offset + inner.width <= outer.width;
}

}  // namespace

void Layout::add_axes(const Array &array, int from) {
  for (int axis = from; axis < array.rank && width; ++axis) {
    auto [lower, extent, stride] = array.dimensions[axis];
    if (extent <= 0) width = rank = 0;
    if (extent <= 1) continue;
    if (stride < 0) first += (extent - 1) * stride, stride = -stride;
    int at = rank++;
    for (; at > 0 && strides[at - 1] > stride; --at)
      extents[at] = extents[at - 1], strides[at] = strides[at - 1];
    extents[at] = extent, strides[at] = stride;
  }
  const int axes = rank;
  rank = 0;
  for (int axis = 0; axis < axes; ++axis) {
    if (rank == 0 && strides[axis] == width)
      width *= extents[axis];
    else if (rank > 0 && strides[axis] == strides[rank - 1] * extents[rank - 1])
      extents[rank - 1] *= extents[axis];
    else
      extents[rank] = extents[axis], strides[rank] = strides[axis], ++rank;
  }
  end = first + width;
  for (int axis = 0; axis < rank; ++axis) end += (extents[axis] - 1) * strides[axis];
}

long Layout::bytes() const {
  long total = width;
  for (int axis = 0; axis < rank; ++axis) total *= extents[axis];
  return total;
}

bool Layout::covers_rows_of(const Layout &other) const {
  if (other.is_empty() || is_box_within(other, *this)) return true;
  return !any_row(other, [&](const char *start) {
    // Rows may abut where one axis ends and the next goes on.
    for (const char *at = start; at < start + other.width;) {
      const long offset = Position(*this, at).offset;
      if (offset >= width) return true;
      at += width - offset;
    }
    return false;
  });
}

bool Layout::meets(const Layout &other) const {
  if (is_empty() || other.is_empty() || end <= other.first || other.end <= first) return false;
  if (rows_of(*this) < rows_of(other)) return other.meets(*this);
  return any_row(other, [&](const char *start) {
    const char *last = start + other.width - 1;
    return last >= first && last - Position(*this, last).offset + width > start;
  });
}

Layout Layout::united_with(const Layout &other) const {
  if (covers(other)) return *this;
  char *const start = std::min(first, other.first);
  return {start, std::max(end, other.end) - start};
}

Plan Layout::plan(long to_shift, long from_shift) const {
  Plan plan = plan_bytes(first + to_shift, first + from_shift, width);
  plan.rank = rank;
  std::copy_n(extents, rank, plan.extents);
  std::copy_n(strides, rank, plan.to.strides);
  std::copy_n(strides, rank, plan.from.strides);
  return plan;
}

}  // namespace cufc::present
