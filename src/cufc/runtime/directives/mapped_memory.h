// The device memory of mappings, and the transfers to and from it.
#pragma once

#include "present_table.h"

namespace cufc::present {

void *allocate_copy(long bytes, const Order &order);
void release_copy(void *address, const Order &order);

// Between any two memories, in the order's stream.
void move_bytes(const Plan &plan, const Order &order, const char *direction);

void fill_with_zeros(const Mapping &mapping, const Layout &part, const Order &order);
// The device keeps its own value of each attached component.
void copy_to_device(Mapping &mapping, const Layout &part, const Order &order);

// The pointer and allocatable components in each element of an array.
struct Pointers {
  const char *offsets_and_bytes;  // such as "8 64 80 8", or null
  long element_bytes;
};
// The host keeps its own value of these, and of each component that was ever attached.
void copy_to_host(Mapping &mapping, const Layout &part, Pointers pointers, const Order &order);

}  // namespace cufc::present
