// Replaces held launches by kernels that do the work of several.
#pragma once

#include "held_launches.h"

namespace cufc::runs {

// Follows each new launch, and comes once more with `is_over` before all go out. It may change
// those from `first` on, and gives the position of the first that must still wait for a partner, or
// else the size. All are in one stream. Which of those before `first` are still there depends on
// timing, so they must not count.
size_t fuse(HeldLaunches &held, size_t first, bool is_over);

}  // namespace cufc::runs
