// The queues of directives, each of which is a stream of the current device.
//
// A synchronous directive works in CUDA Fortran's default stream, and waits for it at its end. The
// queues are blocking streams. So work in two queues is in no order, but all else follows what the
// queues already hold. These functions fail as those of the backend do.
#pragma once

#include <vector>

#include "backend.h"

namespace cufc::queues {

// The program's own are not negative. The openacc module and the compiler repeat the others.
using Queue = long;
constexpr Queue kDefault = -1, kSynchronous = -2;
constexpr Queue kInitialDefault = -3;      // only for set_default
constexpr Queue kFirstOfTasks = 1l << 40;  // beyond those of programs

// Work in a queue is: stream_of, the work, and then finish.
Stream stream_of(Queue queue);
// Reports a launch that failed, and waits if the queue is synchronous.
void finish(Queue queue, Stream stream);
// The same, but a run may owe both.
void finish_directive(Queue queue, Stream stream, const char *where);
bool is_synchronous(Queue queue);

// Later work in `waiting` follows what `awaited` holds now, or else all queues of that device.
void wait(const Queue *awaited, int device, Queue waiting);
// The host waits for one queue, whichever device is current.
void drain(Queue queue, int device);
// Without a queue: whether all are.
bool is_idle(const Queue *queue, int device);
// The position of one that is idle. It skips kSynchronous, and gives -1 if that leaves none.
int wait_for_any(const std::vector<Queue> &listed, int device);

// Each host thread has its own.
Queue default_queue();
void set_default(Queue queue);

// For the program's own launches and library calls. No `finish` follows.
Stream shared_stream_of(Queue queue);
// From now on the queue is this stream of the program's.
void set_stream(Queue queue, Stream stream);

}  // namespace cufc::queues
