// The local data of the procedures that a call from Python is in, which an exception must free.
#pragma once

#include <unordered_set>
#include <vector>

#include "owned_parts.h"

namespace cufc::python {

class Locals {
 public:
  enum class Sort { allocatable, objects, copy_under_way };
  struct Watched {
    Sort sort;
    char *address;
    long count, bytes;
    const char *plan;
  };

  // Memory that only its procedure's own thread can free, and that no other variable can gain.
  void own(void *base) { owned_.insert(base); }
  void disown(void *base) {
    if (!owned_.empty()) owned_.erase(base);
  }

  void watch(const Watched &local) { watched_.push_back(local); }
  void unwatch(long count) { watched_.erase(watched_.end() - count, watched_.end()); }

  // For a failure that the compiler did not expect, where a descriptor may be out of date.
  void distrust_descriptors() { are_descriptors_current_ = false; }
  // Takes their memory. The frames must still be there.
  void collect();
  // Once the frames have gone.
  void forget() { owned_.clear(), watched_.clear(); }
  void release(const void *call);

 private:
  std::unordered_set<void *> owned_;
  std::vector<Watched> watched_;
  bool are_descriptors_current_ = true;
  OwnedMemory taken_;
};

}  // namespace cufc::python
