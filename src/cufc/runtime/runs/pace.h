// Cuts a long run into pieces. It changes no result, only when the device gets its work.
#pragma once

#include <algorithm>

#include "backend.h"

namespace cufc::runs {

// Beside the work of a larger launch, its start hardly counts.
inline bool is_large(const Configuration &shape) {
  constexpr long kMostSmallWork = 1 << 21;
  const long *grid = shape.grid, *block = shape.block;
  const double threads = 1.0 * grid[0] * grid[1] * grid[2] * (block[0] * block[1] * block[2]);
  return shape.iterations > kMostSmallWork || threads > kMostSmallWork;
}

// The first piece is short, since the device may be idle. Each gives the host time for a longer
// one.
class Pace {
 public:
  // A piece ends where its first launch comes again, so that those of a time loop are all alike.
  bool ends_before(const KernelLaunch &next, const KernelLaunch &first, size_t count) const {
    const bool repeats = next.kernel == first.kernel && next.shape.where == first.shape.where;
    return count >= (repeats ? least_ : 2 * least_);
  }
  void note_piece() { least_ = std::min(2 * least_, kLongest); }
  void restart() { least_ = kShortest; }

 private:
  static constexpr size_t kShortest = 8, kLongest = 64;
  size_t least_ = kShortest;
};

}  // namespace cufc::runs
