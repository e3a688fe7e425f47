// Finds the launch that a GPU's fault came from, by the marks that launches leave in pinned memory.
//
// A stream runs one kernel at a time, so the last that left its mark there is the stream's only
// suspect. A wait clears it, and so does a mark that the stream itself writes behind it.
#pragma once

#include <vector>

#include "backend.h"
#include "kernel_failures.h"
#include "mark.h"

namespace cufc::gpu {

// These are for work that is about to go to the current device.
Mark mark_for(const Kernel &kernel, const Configuration &shape);
Mark mark_for_service(Stream stream);
void note_unmarked_kernel(const Kernel &kernel, const Configuration &shape);
void note_foreign_work(const char *where, const char *title, Stream stream);
void note_graph(Stream stream);
void note_replay(const char *where, Stream stream);  // of held launches
// For the nodes of the runtime's own graphs, each of which has a number.
long number_for_graph();
Mark mark_for_node(const Kernel &kernel, const Configuration &shape, long graph);
// That work did not start after all.
void withdraw_mark(Stream stream);
// Follows a launch, where the marks of kernels alone would leave a doubt. Its cost has a budget.
void mark_end(Stream stream);

// Take the count before a wait, and give it back once that has succeeded.
long marks_so_far();
void note_device_finished(int device, long count);
void note_stream_finished(Stream stream, long count);

// After a fault, with the likeliest first. `stopped` is the library whose kernel ran STOP, if any.
Suspects suspects(const Library *stopped);

}  // namespace cufc::gpu
