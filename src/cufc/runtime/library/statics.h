// Fixed-size device and constant data. The host declares a shadow; each device holds the real one.
#pragma once

#include <cstddef>

namespace cufc {

// Allocates on first use, starting from the shadow's value or from zero.
void *static_address(const void *shadow, size_t bytes, bool is_constant, bool is_initialized);

// Kernels read constant data from their file's own copy, so each change must be noted.
void note_write(const void *address);
long constants_version();
long version_of_constant(const void *address);

}  // namespace cufc
