// The local data of the procedures that a call from Python is in, which an exception must free.
#pragma once

#include <atomic>
#include <vector>

#include "address_set.h"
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
  void disown(void *base) { owned_.erase(base); }

  void watch(const Watched &local) { watched_.emplace_back() = local; }
  void unwatch(long count) { watched_.erase(watched_.end() - count, watched_.end()); }

  // These hold for every call under way, since threads and callbacks work on the data of others.
  // For a failure that the compiler did not expect, where a descriptor may be out of date.
  static void distrust_descriptors() { ++doubts_of_descriptors; }
  // For one amid a statement, where an object may be undefined or share what its source owns.
  static void distrust_components() { ++doubts_of_components; }

  // Takes their memory. The frames must still be there.
  void collect();
  // Once the frames have gone.
  void forget() { owned_.take_all(), watched_.clear(); }
  void release(const void *call);

 private:
  static inline std::atomic<long> doubts_of_descriptors, doubts_of_components;

  AddressSet owned_;
  std::vector<Watched> watched_;
  const long earlier_of_descriptors_ = doubts_of_descriptors;
  const long earlier_of_components_ = doubts_of_components;
  OwnedMemory taken_;
};

}  // namespace cufc::python
