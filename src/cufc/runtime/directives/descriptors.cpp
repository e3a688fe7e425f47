// Describes host data where gfortran's own description is wrong: see descriptors.py in lowering.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "arrays.h"
#include "gfortran.h"

namespace cufc {

constexpr long kIsContiguous = 2, kIsAssumedSize = 4;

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

// The rest serves view_functions.py.

Array cufc_description_(const Native *data) { return array_of(*data); }

// `kept` has the section's rank, and then the axes that it keeps.
Array cufc_section(const Interoperable *whole, const long *lower, bool is_contiguous,
                   const long *triplets, const long *kept) {
  Array array;
  describe(array, *whole, lower);
  cufc_mend_description(&array, is_contiguous ? kIsContiguous : 0);
  if (!triplets) return array;
  cufc_take_section(&array, triplets);
  array.rank = kept[0];
  for (int axis = 0; axis < array.rank; ++axis)
    array.dimensions[axis] = array.dimensions[kept[axis + 1]];
  return array;
}

void *_gfortran_internal_pack(Native *section);

// A copy that closes gaps lasts until the same `site` is reached again, as deep in the stack.
static void view(Native *result, Array array, long type, bool closes_gaps, const void *site) {
  thread_local std::map<std::pair<const void *, void *>, std::shared_ptr<void>> copies;
  cufc_point_at_(result, &array, type);
  if (!closes_gaps || !array.base) return;
  array.base = _gfortran_internal_pack(result);
  if (array.base != result->base)
    copies[{site, __builtin_frame_address(0)}].reset(array.base, std::free);
  adopt(result, &array, type);
}

#define CUFC_VIEW_AS(number)                                                                       \
  void cufc_view_as_##number##_(Native *result, const Array *array, long type, bool closes_gaps) { \
    view(result, *array, type, closes_gaps, __builtin_return_address(0));                          \
  }
// clang-format off
CUFC_VIEW_AS(1) CUFC_VIEW_AS(2) CUFC_VIEW_AS(3) CUFC_VIEW_AS(4)
CUFC_VIEW_AS(5) CUFC_VIEW_AS(6) CUFC_VIEW_AS(7) CUFC_VIEW_AS(8)
// clang-format on

}  // extern "C"
}  // namespace cufc
