// Describes host data where gfortran's own description is wrong: see descriptors.py in lowering.
#include <algorithm>
#include <numeric>
#include <utility>

#include "arrays.h"
#include "gfortran.h"

namespace cufc {
extern "C" {

void cufc_describe_(Array *array, const Native *data, const long *lower) {
  describe(*array, *data, data->rank, data->element_bytes, data->element_bytes, lower);
}

void cufc_set_element_bytes(Array *array, long bytes) {
  const long declared = std::exchange(array->element_bytes, bytes);
  for (int axis = 0; axis < array->rank && declared; ++axis)
    array->dimensions[axis].stride = array->dimensions[axis].stride / declared * bytes;
}

// From the addresses of its first and last element. The strides may count the wrong unit.
void cufc_mend_spacing(Array *array, char *first, char *last, bool is_contiguous) {
  array->base = first;
  if (!array->element_bytes) return;
  long steps = 0, count = 1;
  for (int axis = 0; axis < array->rank; ++axis) {
    auto &[lower, extent, stride] = array->dimensions[axis];
    stride = is_contiguous ? count : stride / array->element_bytes;
    steps += (extent - 1) * stride, count *= extent;
  }
  const long span = steps ? (last - first) / steps : array->element_bytes;
  for (int axis = 0; axis < array->rank; ++axis) array->dimensions[axis].stride *= span;
}

void cufc_mend_spacing_objects_(Array *array, const Object *first, const Object *last,
                                bool is_contiguous) {
  cufc_mend_spacing(array, first->bytes, last->bytes, is_contiguous);
}

// For a contiguous array. gfortran gives no last extent for `a(*)`.
void cufc_mend_description(Array *array, long flags) {
  constexpr long kIsContiguous = 2, kIsAssumedSize = 4;
  constexpr long kUnknownBytes = 1l << 44;  // more than any array has, and too little to overflow
  long stride = array->element_bytes;
  for (int axis = 0; flags & kIsContiguous && axis < array->rank; ++axis) {
    cufc_dimension &dimension = array->dimensions[axis];
    if (flags & kIsAssumedSize && axis == array->rank - 1)
      dimension.extent = kUnknownBytes / std::max(stride, 1l);
    dimension.stride = stride, stride *= dimension.extent;
  }
}

// For each axis: the first subscript, the last and the step.
void cufc_take_section(Array *array, const long *triplets) {
  for (int axis = 0; axis < array->rank; ++axis, triplets += 3) {
    auto &[lower, extent, stride] = array->dimensions[axis];
    const long first = triplets[0], last = triplets[1], step = triplets[2];
    array->base = static_cast<char *>(array->base) + (first - lower) * stride;
    lower = 1, extent = step ? std::max((last - first + step) / step, 0l) : 0, stride *= step;
  }
}

void cufc_point_at_(Native *pointer, const Array *array, long type) {
  adopt(pointer, array, type);
  long common = 0;
  for (int axis = 0; axis < array->rank; ++axis)
    common = std::gcd(common, array->dimensions[axis].stride);
  if (!array->base || !array->element_bytes) return;
  if (common % array->element_bytes) pointer->span = common;
  pointer->offset = 0;
  for (int axis = 0; axis < array->rank; ++axis) {
    auto &dimension = pointer->dimensions[axis];
    dimension.stride = array->dimensions[axis].stride / pointer->span;
    pointer->offset -= dimension.lower * dimension.stride;
  }
}

}  // extern "C"
}  // namespace cufc
