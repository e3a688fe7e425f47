// Kernels that do the work of a chain of launches over the same points.
#pragma once

#include "boxes.h"
#include "launch.h"

namespace cufc {

// A kernel has a table of those that begin with it, the longest first, ended by an empty row.
struct Fusion {
  static constexpr int kMostMembers = 8, kMostArguments = 1024;

  int count;
  const Kernel *const *members;
  Kernel *kernel;
  // Takes each member's arguments, and fills in the kernel's. Some of those point to `numbers`,
  // which start with its trips.
  bool (*accepts)(void **const *given, void **arguments, long *numbers);
  int idle_threads;
  bool drops_stores;
};

// Of boxes. A table of them ends with a row of -1.
struct Pair {
  short one, other;
};

// Also requires distinct elements of the first few, and that none may stray.
bool are_apart(Box *boxes, int count, int unfolded, const Pair *pairs, bool is_of_directive);

}  // namespace cufc
