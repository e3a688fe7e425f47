// Finds held launches that a fused kernel was made for, and puts it in their place.
#pragma once

#include "held_launches.h"

namespace cufc::runs {

// As `fuse`. What it does depends only on the launches from `first` on.
size_t fuse_chains(HeldLaunches &held, size_t first, bool is_over);

}  // namespace cufc::runs
