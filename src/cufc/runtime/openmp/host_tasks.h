// Makes the host's tasks and waits for them, of which some may have the clause `detach`.
#pragma once

#include "libgomp.h"

namespace cufc::openmp {

// If it may not be deferred, the wait for its dependences must be over.
void make_host_task(const HostTask &task);
// For those of the current task's children that a new one with this clause would follow.
void wait_for_host_tasks(void **depend);
void wait_for_host_tasks(const tasks::Dependences &dependences);

}  // namespace cufc::openmp
