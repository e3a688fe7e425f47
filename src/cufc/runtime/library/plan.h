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

// The shapes conform, or `from` is a scalar.
Plan plan_copy(const cufc_descriptor &to, const cufc_descriptor &from);
Plan plan_bytes(void *to, const void *from, long bytes);

// A side whose rows follow each other from `base`.
Side packed_side(const Plan &plan, void *base);
bool is_packed(const Plan &plan, const Side &side);
bool is_fill(const Plan &plan);
bool overlaps(const Plan &plan);

// Copies bytes `first` up to `end` of the packed order, with the host's own loads and stores.
void copy_on_host(const Plan &plan, long first, long end);

}  // namespace cufc
