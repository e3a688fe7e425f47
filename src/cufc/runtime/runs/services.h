// The runtime's own small jobs within a run on a GPU. Alone, each would add a wait and cut a graph.
#pragma once

#include "backend.h"

namespace cufc::runs {

// Each gives false if the backend must do the job. The sides of a copy do not overlap.

// A copy or fill within the device is held like a launch. One to the host follows those that are
// held, in their graph, and is done on return.
bool copy_in_run(const Plan &plan, Stream stream, const char *where);
// To the device, for a directive. It needs no wait of its own, since the directive owes one.
bool send_in_run(const Plan &plan, Stream stream);

// SUM or its kin, as the last of the launches that are held.
bool reduce_in_run(Numbers numbers, Reducer reducer, void *result, Stream stream,
                   const char *where);

}  // namespace cufc::runs
