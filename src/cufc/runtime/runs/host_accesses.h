// The host's accesses to data, while a run owes a wait.
#pragma once

namespace cufc::runs {

// Any of the host's memory may now be pinned.
void note_registered_memory();

}  // namespace cufc::runs
