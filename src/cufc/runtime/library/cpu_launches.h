// Runs the blocks of launches: on the caller's thread if they are brief, or else on all workers.
#pragma once

#include "backend.h"

namespace cufc::cpu {

class Clusters;

// One launch, of which any worker can run any range of blocks. It has its own copy of what they
// need, since each line that the host has written costs them a transfer.
class alignas(64) Launch {
 public:
  Launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments);

  void run(long first, long end, Clusters *clusters = nullptr) const;

  Kernel *kernel;
  const Configuration *shape;
  long blocks;

 private:
  decltype(Variant::run_blocks) run_blocks_;
  void **arguments_;
  const char *where_;
  Dim3 block_, grid_;
  int shared_bytes_;
  bool takes_ranges_;
};

// At most kMostPhases. It stops after one that faults, and gives how many have begun.
int run_in_order(const Launch *launches, int count);

// For blocks that may wait for each other, or that the sanitizer watches.
void run_block_by_block(const Launch &launch);

}  // namespace cufc::cpu
