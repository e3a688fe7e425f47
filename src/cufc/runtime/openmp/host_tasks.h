// Waits for the host's tasks, of which some may have the clause `detach`.
#pragma once

#include "tasks.h"

namespace cufc::openmp {

// Before libgomp makes a task.
void note_host_task(void *const *depend, bool is_detached);
// False only if no event that is still to be fulfilled can hold up a task with these.
bool may_follow_event(const tasks::Dependences &dependences);
// For those of the current task's children that a new one with this clause would follow.
void wait_for_host_tasks(void **depend);
void wait_for_host_tasks(const tasks::Dependences &dependences);

}  // namespace cufc::openmp
