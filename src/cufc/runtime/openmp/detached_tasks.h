// Follows the host's tasks that have the clause `detach`, from their making to their events.
//
// While libgomp waits for dependences it runs tasks, and takes a detached one for complete when its
// code returns. So that wait is right only once all such tasks have started.
#pragma once

#include "libgomp.h"

namespace cufc::openmp {

bool may_have_unstarted_task();
// False only if no event that is still to be fulfilled can hold up a task with these.
bool may_follow_event(const tasks::Dependences &dependences);
// False only if no host task has come to depend on such an event, or on one that does.
bool may_have_followers();

// If libgomp `may_wait` for its dependences, a detached task that runs there holds its thread until
// its event is fulfilled.
void make_and_follow(const HostTask &task, bool may_wait);
// It comes after libgomp has been told.
void note_fulfilled(Event event);

}  // namespace cufc::openmp
