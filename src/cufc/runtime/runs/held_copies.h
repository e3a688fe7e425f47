// Small transfers within a run on a GPU. Alone, each would cost several launches, and cut a graph.
#pragma once

#include "backend.h"

namespace cufc::runs {

// Each is for a copy whose sides do not overlap, and gives false if the backend must make it.

// A copy or fill within the device is held like a launch. One to the host follows those that are
// held, in their graph, and is done on return.
bool copy_in_run(const Plan &plan, Stream stream, const char *where);
// To the device, for a directive. It needs no wait of its own, since the directive owes one.
bool send_in_run(const Plan &plan, Stream stream);

}  // namespace cufc::runs
