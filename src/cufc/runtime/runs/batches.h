// Lets small loops share a launch: side by side if they are independent, or else in turn in a
// block.
#pragma once

#include "held_launches.h"

namespace cufc::runs {

// Batches and reorders the launches from `first` to before `end`, and moves `end` with them. Gives
// the position of the first that waits for more of its kind, or else `end`. None waits if
// `is_over`. Those before `seen` were waiting already.
size_t batch(HeldLaunches &held, size_t first, size_t seen, size_t &end, bool is_over);

}  // namespace cufc::runs
