// Once a thread has let go of a mapping, another may end it. A held launch must not need it then.
//
// Where a run is cut decides what is fused. So only a thread's own history may cut it, and never
// what others happen to have done by then.
#pragma once

#include <algorithm>

#include "devices.h"
#include "present_table.h"
#include "runs.h"

extern "C" __attribute__((weak)) int omp_in_parallel();

namespace cufc::present {

inline bool is_in_team() { return omp_in_parallel && omp_in_parallel(); }

// A team of OpenMP ends before the main thread goes on, so it counts as that thread.
inline bool is_side_thread() { return !devices::is_main_thread() && !is_in_team(); }

// After this thread has changed the counts by that much.
inline void note_holds(Mapping &mapping, long change) {
  const long of_side = mapping.side_holds + (is_side_thread() ? change : 0);
  mapping.side_holds = std::max(std::min(of_side, mapping.structured + mapping.dynamic), 0l);
}

// The caller has given up its holds, and still has the table's lock.
template <class Clauses>
void settle_unless_kept(const Clauses &clauses) {
  if (!runs::status.is_unsettled || clauses.empty()) return;
  const auto is_kept = [](const auto &clause) {
    const Mapping *const mapping = clause.mapping;
    return !mapping || mapping->structured + mapping->dynamic > mapping->side_holds;
  };
  if (!devices::is_main_thread() || is_in_team() ||
      !std::all_of(clauses.begin(), clauses.end(), is_kept))
    runs::settle_now();
}

}  // namespace cufc::present
