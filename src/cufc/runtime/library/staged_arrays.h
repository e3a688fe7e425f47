// Under -gpu=managed a kernel takes a plain dummy array for managed. If it lies in the host's own
// memory, as gfortran's temporaries do, the launch gets a copy, and the host waits for it.
#pragma once

namespace cufc::staged_arrays {

extern __thread bool are_in_use;

// Where the launch that is being prepared finds this data.
void *address_of(void *original);
// After an exception.
void abandon();

}  // namespace cufc::staged_arrays
