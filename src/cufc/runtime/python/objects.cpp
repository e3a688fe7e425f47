// Copies and ends objects for Python, with the routines that gfortran made for their types.
#include <cstddef>

#include "held.h"

namespace {

// How every table of a type starts. Bound procedures follow.
struct TypeTable {
  int hash;
  size_t bytes;
  const TypeTable *parent;
  const void *defaults;
  void (*copy)(const void *from, void *to);
  int (*end)(void *descriptor, size_t stride, bool ends_coarrays);
};

}  // namespace

extern "C" {

void _gfortran_flush_i4(const int *unit);

// `to` has its default values. For a type with CUDA components, the routine is cufc's.
int cufc_python_copy_object(const TypeTable *type, const void *from, void *to) {
  return type->copy(from, to), 0;
}

// Finalizes a scalar or an array, and frees its components.
int cufc_python_end_objects(const TypeTable *type, void *descriptor) {
  const int output = 6;
  type->end(descriptor, type->bytes, false);
  return _gfortran_flush_i4(&output), 0;
}

int cufc_python_was_released(void *address) { return cufc::was_released(address); }

// Ends a hold on memory that its owner frees, even if Fortran has deallocated a pointer to it.
int cufc_python_forget(void *address) { return cufc::let_go(address), 0; }
}
