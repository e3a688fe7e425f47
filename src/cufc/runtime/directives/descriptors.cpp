// Describes host data where gfortran's own description is wrong: see descriptors.py in lowering.
#include <algorithm>
#include <utility>

#include "arrays.h"
#include "gfortran.h"

namespace cufc {
extern "C" {

void cufc_describe_(Array *array, const Native *data, const long *lower) {
  describe(*array, *data, data->rank, data->element_bytes, data->element_bytes);
  for (int axis = 0; lower && axis < array->rank; ++axis)
    array->dimensions[axis].lower = lower[axis];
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

// For each axis: the first subscript, the last and the step.
void cufc_take_section(Array *array, const long *triplets) {
  for (int axis = 0; axis < array->rank; ++axis, triplets += 3) {
    auto &[lower, extent, stride] = array->dimensions[axis];
    const long first = triplets[0], last = triplets[1], step = triplets[2];
    array->base = static_cast<char *>(array->base) + (first - lower) * stride;
    lower = 1, extent = step ? std::max((last - first + step) / step, 0l) : 0, stride *= step;
  }
}

}  // extern "C"
}  // namespace cufc
