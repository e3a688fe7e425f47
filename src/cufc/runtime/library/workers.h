// A small pool of threads, in which the caller works too.
#pragma once

#include <functional>

namespace cufc {

// One for each processor that this process may use, unless CUFC_NUM_THREADS says otherwise.
int worker_count();

// Calls `task` for each number below `count`, and waits. The task must not throw.
void parallel_for(long count, const std::function<void(long)> &task);

}  // namespace cufc
