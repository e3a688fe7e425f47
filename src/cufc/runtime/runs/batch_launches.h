// Makes the launch of a batch: its table of tasks, its shape, and its name.
#pragma once

#include "backend.h"
#include "batch.h"

namespace cufc::runs {

// backends/batches.py has these too.
constexpr int kMostTasks = 64;
constexpr long kMostThreadsInChain = 512;

struct Placed {
  const KernelLaunch *launch;
  int position;  // in the order of the program, from 0
  int level;     // it may depend on launches of lower ones
  int chain;     // and only on those that have the same. Less than kMostTasks
};

// They are sorted by level, and have one unless they run `in_chains`. It lasts until the next call.
KernelLaunch batch_of(const Placed *launches, size_t count, bool in_chains);

}  // namespace cufc::runs
