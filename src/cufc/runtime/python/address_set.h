// A set of addresses that is quick while it is small, as the local arrays of a call mostly are.
#pragma once

#include <unordered_set>
#include <vector>

namespace cufc::python {

class AddressSet {
 public:
  void insert(void *address) {
    if (find_recent(address)) return;
    if (count_ == kMostRecent || !older_.empty()) make_room_for(address);
    recent_[count_++] = address;
  }

  void erase(void *address) {
    if (void **const found = find_recent(address))
      *found = recent_[--count_];
    else if (!older_.empty())
      older_.erase(address);
  }

  std::vector<void *> take_all() {
    std::vector<void *> all(older_.begin(), older_.end());
    all.insert(all.end(), recent_, recent_ + count_);
    older_.clear(), count_ = 0;
    return all;
  }

 private:
  static constexpr int kMostRecent = 16;

  void **find_recent(void *address) {
    for (int at = count_; at--;)
      if (recent_[at] == address) return recent_ + at;
    return nullptr;
  }

  [[gnu::noinline]] void make_room_for(void *address) {
    if (count_ == kMostRecent) older_.insert(recent_, recent_ + count_), count_ = 0;
    older_.erase(address);
  }

  void *recent_[kMostRecent];
  int count_ = 0;
  std::unordered_set<void *> older_;
};

}  // namespace cufc::python
