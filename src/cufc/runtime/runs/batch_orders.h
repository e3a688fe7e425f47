// The order that small launches must keep, from what each reads and writes.
#pragma once

#include <vector>

#include "batch_launches.h"
#include "held_launches.h"

namespace cufc::runs {

constexpr long kMostBatchedIterations = 1 << 16;

struct Order {
  std::vector<Placed> launches;  // by level
  size_t levels = 0;
  bool gains_from_chains = false;
};

// Of launches that all have `in_batch`. It lasts until the next call.
const Order &order_of(const HeldLaunches &held, size_t first, size_t count);

}  // namespace cufc::runs
