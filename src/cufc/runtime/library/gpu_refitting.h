// Lets a kernel run in a block for which its registers are too many.
//
// Fusion and tuning take registers, and must not make a launch fail that works as written. So the
// driver compiles the kernel's PTX again for that block. It keeps the result in its own cache.
#pragma once

#include "gpu_backend.h"

namespace cufc::gpu {

// Its table with that code, in which only this variant may be used. `kernel` itself if it has no
// PTX for the current device.
Kernel &refitted(Kernel &kernel, bool general, long threads);

}  // namespace cufc::gpu
