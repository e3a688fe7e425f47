// Finds the memory that data owns, by a plan from lowering/python/owned_parts.py.
#pragma once

#include <vector>

namespace cufc::python {

struct OwnedMemory {
  std::vector<void *> of_host, of_cuda;  // by how each allocatable is declared
};

// Both leave the allocatables unallocated. `bytes` is gfortran's size of an element, or else 0.
// Components are left alone if that is not the plan's.
void take_from_allocatable(OwnedMemory &taken, char *descriptor, long bytes, const char *plan,
                           bool with_components);
void take_from_objects(OwnedMemory &taken, char *first, long count, long bytes, const char *plan);

}  // namespace cufc::python
