// Cuts a long run into pieces. It changes no result, only when the device gets its work.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backend.h"

namespace cufc::runs {

// The first piece is short, since the device may be idle. Each leaves time to fill a longer one.
class Pace {
 public:
  // A piece ends where its first launch comes again, or else before one of a few chosen kernels.
  // So the pieces of a time loop recur, however long its step is.
  bool ends_before(const KernelLaunch &next, const KernelLaunch &first, size_t count) const {
    if (next.kernel == first.kernel && next.shape.where == first.shape.where)
      return count >= least_;
    const bool is_chosen = reinterpret_cast<uintptr_t>(next.kernel) * 0x9e3779b97f4a7c15 >> 61 == 0;
    return count >= (is_chosen ? least_ + least_ / 2 : 3 * least_);
  }
  // On a device that may be idle, a large launch waits no longer than a graph would save.
  bool ends_after(const KernelLaunch &launch, size_t count) {
    if (least_ > kShortest) return false;
    has_large_ = has_large_ || is_large(launch.shape);
    return has_large_ && count >= kMostWithLarge;
  }
  void note_piece() { least_ = std::min(2 * least_, kLongest); }
  void restart() { least_ = kShortest, has_large_ = false; }

 private:
  static bool is_large(const Configuration &shape) {
    constexpr long kMostSmallWork = 1 << 20;
    const long *grid = shape.grid, *block = shape.block;
    const double threads = 1.0 * grid[0] * grid[1] * grid[2] * (block[0] * block[1] * block[2]);
    return shape.iterations > kMostSmallWork || threads > kMostSmallWork;
  }

  static constexpr size_t kMostWithLarge = 4, kShortest = 8, kLongest = 64;
  size_t least_ = kShortest;
  bool has_large_ = false;
};

}  // namespace cufc::runs
