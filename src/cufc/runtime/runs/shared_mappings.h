// Once a thread has let go of a mapping, another may end it. A held launch must not need it then.
#pragma once

#include <atomic>

#include "runs.h"

extern "C" __attribute__((weak)) int omp_in_parallel();

namespace cufc::runs {

// A team of OpenMP ends, so its threads do not count.
inline std::atomic<int> threads_with_mappings;

inline bool is_in_team() { return omp_in_parallel && omp_in_parallel(); }

inline void before_taking_mappings() {
  thread_local bool is_counted = false;
  if (!is_counted && !is_in_team()) is_counted = true, ++threads_with_mappings;
}

// The caller has locked the table. So a thread that is not yet counted holds none of them.
inline void before_leaving_mappings() {
  if (status.is_unsettled && (threads_with_mappings > 1 || is_in_team())) settle_now();
}

}  // namespace cufc::runs
