// A copy reduced to its simplest form: rows of contiguous bytes, in as few dimensions as possible.
#pragma once

#include "cufc.h"

namespace cufc {

// One side of a copy. Its strides count bytes.
struct Side {
  char *base;
  long strides[CUFC_MAX_RANK + 1];
};

// Kernels take this by value too.
struct Plan {
  Side to, from;
  long width;  // the bytes of a row
  long extents[CUFC_MAX_RANK + 1];
  int rank;

  long bytes() const {
    long total = width;
    for (int axis = 0; axis < rank; ++axis) total *= extents[axis];
    return total;
  }
};

// One of many copies that follow no pattern. Kernels read this too.
struct Piece {
  char *to;
  const char *from;
  long bytes;
};

// The shapes conform, or `from` is a scalar.
Plan plan_copy(const cufc_descriptor &to, const cufc_descriptor &from);
Plan plan_bytes(void *to, const void *from, long bytes);

// A side whose rows follow each other from `base`.
Side packed_side(const Plan &plan, void *base);
bool is_packed(const Plan &plan, const Side &side);
bool is_fill(const Plan &plan);
bool overlaps(const Plan &plan);
bool lies_within(const Plan &plan, const Side &side, const char *block, long bytes);

// Calls `visit(to, from)` with the start of each row.
template <class F>
void each_row(const Plan &plan, F visit) {
  const long rows = plan.width ? plan.bytes() / plan.width : 0;
  for (long row = 0; row < rows; ++row) {
    char *to = plan.to.base, *from = plan.from.base;
    long rest = row;
    for (int axis = 0; axis < plan.rank; ++axis) {
      const long at = axis + 1 < plan.rank ? rest % plan.extents[axis] : rest;
      to += at * plan.to.strides[axis], from += at * plan.from.strides[axis];
      if (axis + 1 < plan.rank) rest /= plan.extents[axis];
    }
    visit(to, from);
  }
}

// Copies bytes `first` up to `end` of the packed order, with the host's own loads and stores.
void copy_on_host(const Plan &plan, long first, long end);

}  // namespace cufc
