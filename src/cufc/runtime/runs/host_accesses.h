// The host's accesses to data, while a run owes a wait.
#pragma once

namespace cufc::runs {

// Any of the host's memory may become pinned, at any time.
void expect_registered_memory();
bool expects_registered_memory();

}  // namespace cufc::runs
