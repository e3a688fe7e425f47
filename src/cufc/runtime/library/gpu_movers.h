// Launches the runtime's own kernels that copy and fill.
#pragma once

#include "backend.h"

namespace cufc::gpu {

struct Route {
  Route(Stream stream, const char *held_at = nullptr) : stream(stream), held_at(held_at) {}

  Stream stream;
  const char *held_at;  // with a line, the launch joins this thread's run
};

// The widest word that every address of the plan is a multiple of.
long word_of(const Plan &plan);

// Copies bytes `first` up to `end` of the packed order. A kernel reaches both sides.
void copy_by_kernel(const Plan &plan, long first, long end, Route route);

// Whether the value of a fill can travel as an argument of the kernel.
bool fills_with_word(Plan plan);
void fill_with_word(Plan plan, Route route);

// As the last launch of this thread's run. The host polls for the bytes, and has them on return.
void fetch_in_run(void *to, const void *from, long bytes, Stream stream, const char *where);

}  // namespace cufc::gpu
