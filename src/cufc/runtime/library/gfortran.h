// The two forms of descriptor that gfortran passes, and their conversion to the runtime's.
#pragma once

#include <algorithm>

#include "arrays.h"

namespace cufc {

// What a dummy without BIND(C) gets. Strides count spans.
struct Native {
  void *base;
  long offset, element_bytes;
  int version;
  signed char rank, type;
  short attribute;
  long span;
  struct {
    long stride, lower, upper;
  } dimensions[CUFC_MAX_RANK];

  cufc_dimension along(int axis, long bytes_of_span) const {
    const auto &[stride, lower, upper] = dimensions[axis];
    return {lower, std::max(upper - lower + 1, 0l), stride * bytes_of_span};
  }
};

// The codes of intrinsic types in both forms.
enum TypeCode { kInteger = 1, kLogical, kReal, kComplex };
enum NativeTypeCode { kNativeDerived = 5, kNativeCharacter };

// What a BIND(C) dummy gets: CFI_cdesc_t. Strides count bytes.
struct Interoperable {
  void *base;
  long element_bytes;
  int version;
  signed char rank, attribute;
  signed char type, kind;
  cufc_dimension dimensions[CUFC_MAX_RANK];

  // A computed scalar arrives as an array of one element: see cufc_boxed.
  bool is_address() const { return type == 7 && (rank == 0 || rank == CUFC_MAX_RANK); }
  bool is_one_value() const { return rank == 0 || (rank == 1 && dimensions[0].extent == 1); }
  bool is_complex_of(const Interoperable &real) const {
    constexpr int kReal = 3, kComplex = 4;
    return type == kComplex && real.type == kReal && kind == real.kind;
  }
};

// How gfortran passes a scalar as class(*).
struct Object {
  char *bytes;
  const struct {
    int hash;
    size_t size;
    const void *parent, *defaults;
  } *type;
};

// `span` is given apart, because gfortran keeps it up to date only in pointers.
inline void describe(Array &array, const Native &native, int rank, long element_bytes, long span,
                     const long *lower = nullptr) {
  array.base = native.base, array.element_bytes = element_bytes;
  array.rank = rank, array.allocator = CUFC_HOST;
  for (int axis = 0; axis < rank; ++axis) {
    array.dimensions[axis] = native.along(axis, span);
    if (lower) array.dimensions[axis].lower = lower[axis];
  }
}

inline Array array_of(const Native &native, int rank, long element_bytes, long span) {
  Array array;
  describe(array, native, rank, element_bytes, span);
  return array;
}

inline Array array_of(const Native &native) {
  return array_of(native, native.rank, native.element_bytes, native.element_bytes);
}

// Without `lower`, the lower bounds are 1.
inline void describe(Array &array, const Interoperable &given, const long *lower) {
  array.base = given.base, array.element_bytes = given.element_bytes;
  array.rank = given.rank, array.allocator = CUFC_HOST;
  for (int axis = 0; axis < given.rank; ++axis) {
    const cufc_dimension &dimension = given.dimensions[axis];
    array.dimensions[axis] = {lower ? lower[axis] : 1, std::max(dimension.extent, 0l),
                              dimension.stride};
  }
}

inline Array array_of(const Interoperable &given) {
  Array array;
  describe(array, given, nullptr);
  return array;
}

// Gives an allocatable or a pointer the memory and bounds of an array, if that has any.
void adopt(Native *variable, const Array *array, int type);

// An integer of any kind that arrived as type(*), or `otherwise` if it is absent.
long integer_of(const Interoperable *given, long otherwise = 0);

}  // namespace cufc
