// The pointer and allocatable components within mapped objects.
//
// The device cannot follow one that is not attached. Its copy of such an address is disguised, so
// that it faults on every device, and still compares with others as the host's does.
#pragma once

#include <cstdlib>
#include <vector>

#include "layout.h"

namespace cufc::present {

// As in lowering/host/directives/components.py.
enum class Role {
  other,  // a procedure pointer, or a deferred length
  allocatable,
  pointer,
};

// Those in each element of an array.
struct Pointers {
  const char *fields = nullptr;  // the offset, bytes and role of each, such as "8 64 1 80 8 2"
  long element_bytes = 1;
};

// Calls visit(address, bytes, role) for each, in the order of their addresses.
template <class F>
void each_pointer(const Layout &objects, Pointers pointers, F visit) {
  if (!pointers.fields) return;
  struct Field {
    long offset, bytes, role;
  };
  std::vector<Field> fields;
  for (char *text = const_cast<char *>(pointers.fields); *text;) {
    const auto next = [&] { return std::strtol(text, &text, 10); };
    const Field field{next(), next(), next()};
    if (field.offset + field.bytes <= pointers.element_bytes) fields.push_back(field);
  }
  each_row(objects.plan(0, 0), [&](char *row, char *) {
    for (char *element = row; element < row + objects.width; element += pointers.element_bytes)
      for (const Field &field : fields)
        visit(element + field.offset, field.bytes, Role(field.role));
  });
}

// These take a descriptor, whose first word is the address of its target.
char *target_of(const char *descriptor);
// Whether the target is memory that only the host can reach.
bool needs_disguise(const char *descriptor);
void disguise(char *descriptor);
bool is_disguised(const char *descriptor);
void reveal(char *descriptor);

// For a CLASS object, by gfortran's table for its dynamic type. Null if no module has told of that.
const char *fields_of_type(const void *type);
void note_type(const void *type, const char *fields);

}  // namespace cufc::present
