// Launches that own copies of their arguments.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "backend.h"

namespace cufc::runs {

// Gives the end of the copy. Nearly all arguments have one of two sizes, which need no call.
inline char *copy_argument(char *to, const void *from, size_t bytes) {
  if (__builtin_expect(bytes == 8, true))
    std::memcpy(to, from, 8);
  else if (bytes == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, bytes);
  return to + bytes;
}

// In the order of the program. Their memory is reused, so a steady run allocates nothing.
class HeldLaunches {
 public:
  size_t size() const { return launches_.size(); }
  const KernelLaunch &operator[](size_t at) const { return *launches_[at]; }
  LaunchList first(size_t count) const { return {launches_.data(), count}; }

  // These copy the arguments, by the kernel's `argument_bytes`. Those that are null stay so.
  void append(const KernelLaunch &launch) { launches_.push_back(copy_of(launch)); }
  // The arguments of `joined` may point into those that it replaces.
  void replace(size_t first, size_t count, const KernelLaunch &joined);
  void remove(size_t first, size_t count);

 private:
  struct Copy : KernelLaunch {
    std::vector<void *> addresses;
    std::vector<std::max_align_t> values;
  };
  KernelLaunch *copy_of(const KernelLaunch &launch);

  std::vector<KernelLaunch *> launches_, spare_;
  std::vector<std::unique_ptr<Copy>> owned_;
};

}  // namespace cufc::runs
