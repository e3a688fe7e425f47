#include "plan.h"

#include <algorithm>
#include <cstring>

namespace cufc {
namespace {

struct Span {
  const char *first, *end;
};

Span span_of(const Plan &plan, const Side &side) {
  Span span{side.base, side.base + plan.width};
  for (int axis = 0; axis < plan.rank; ++axis) {
    const long reach = (plan.extents[axis] - 1) * side.strides[axis];
    (reach < 0 ? span.first : span.end) += reach;
  }
  return span;
}

// A constant width lets the compiler replace memcpy with one load and one store.
template <long Width>
void copy_rows(char *to, long to_stride, const char *from, long from_stride, long rows,
               long width) {
  if (Width == 1 && to_stride == 1 && from_stride == 0) return void(std::memset(to, *from, rows));
  for (long row = 0; row < rows; ++row)
    std::memcpy(to + row * to_stride, from + row * from_stride, Width ? Width : width);
}

auto row_copier(long width) {
  return width == 1    ? copy_rows<1>
         : width == 4  ? copy_rows<4>
         : width == 8  ? copy_rows<8>
         : width == 16 ? copy_rows<16>
                       : copy_rows<0>;
}

}  // namespace

Plan plan_bytes(void *to, const void *from, long bytes) {
  Plan plan;
  plan.to.base = static_cast<char *>(to);
  plan.from.base = static_cast<char *>(const_cast<void *>(from));
  plan.width = bytes;
  plan.rank = 0;
  return plan;
}

Plan plan_copy(const cufc_descriptor &to, const cufc_descriptor &from) {
  Plan plan = plan_bytes(to.base, from.base, to.element_bytes);
  for (int axis = 0; axis < to.rank; ++axis) {
    const long extent = to.dimensions[axis].extent;
    long to_stride = to.dimensions[axis].stride;
    long from_stride = from.rank ? from.dimensions[axis].stride : 0;
    if (extent == 0) return plan_bytes(to.base, from.base, 0);
    if (extent == 1) continue;
    if (to_stride < 0 && from_stride <= 0) {  // the order of a copy does not matter
      plan.to.base += (extent - 1) * to_stride;
      plan.from.base += (extent - 1) * from_stride;
      to_stride = -to_stride, from_stride = -from_stride;
    }
    const int last = plan.rank - 1;
    if (last < 0 && to_stride == plan.width && from_stride == plan.width) {
      plan.width *= extent;
    } else if (last >= 0 && to_stride == plan.to.strides[last] * plan.extents[last] &&
               from_stride == plan.from.strides[last] * plan.extents[last]) {
      plan.extents[last] *= extent;
    } else {
      plan.to.strides[plan.rank] = to_stride;
      plan.from.strides[plan.rank] = from_stride;
      plan.extents[plan.rank++] = extent;
    }
  }
  return plan;
}

Side packed_side(const Plan &plan, void *base) {
  Side side;
  side.base = static_cast<char *>(base);
  long stride = plan.width;
  for (int axis = 0; axis < plan.rank; stride *= plan.extents[axis++]) side.strides[axis] = stride;
  return side;
}

bool is_packed(const Plan &plan, const Side &side) {
  return std::equal(side.strides, side.strides + plan.rank, packed_side(plan, nullptr).strides);
}

bool is_fill(const Plan &plan) {
  return plan.rank > 0 && std::all_of(plan.from.strides, plan.from.strides + plan.rank,
                                      [](long stride) { return stride == 0; });
}

bool overlaps(const Plan &plan) {
  const Span to = span_of(plan, plan.to), from = span_of(plan, plan.from);
  return to.first < from.end && from.first < to.end;
}

bool lies_within(const Plan &plan, const Side &side, const char *block, long bytes) {
  const Span span = span_of(plan, side);
  return block <= span.first && span.end <= block + bytes;
}

void copy_on_host(const Plan &plan, long first, long end) {
  const auto copy = row_copier(plan.width);
  while (first < end) {
    const long within = first % plan.width;
    char *to = plan.to.base + within;
    const char *from = plan.from.base + within;
    long row = first / plan.width, rows_ahead = 1;
    for (int axis = 0; axis < plan.rank; row /= plan.extents[axis++]) {
      const long position = row % plan.extents[axis];
      to += position * plan.to.strides[axis];
      from += position * plan.from.strides[axis];
      if (axis == 0) rows_ahead = plan.extents[0] - position;
    }
    const long rows = within ? 0 : std::min(rows_ahead, (end - first) / plan.width);
    if (rows > 1) {
      copy(to, plan.to.strides[0], from, plan.from.strides[0], rows, plan.width);
      first += rows * plan.width;
    } else {
      const long bytes = std::min(plan.width - within, end - first);
      std::memcpy(to, from, bytes);
      first += bytes;
    }
  }
}

}  // namespace cufc
