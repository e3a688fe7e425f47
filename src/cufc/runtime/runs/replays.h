// Sends launches that keep coming in one order to a GPU as a graph. A kernel then costs the GPU
// about 1.2 µs, and the host next to nothing.
#pragma once

#include "backend.h"

namespace cufc::gpu {

// As Backend::launch_together. It takes all or none.
size_t replay(LaunchList launches);

}  // namespace cufc::gpu
