// What a present table was last asked. A time step asks for the same data again and again.
#pragma once

#include <atomic>
#include <cstdint>

#include "layout.h"

namespace cufc::present {

// All but `is_absent` need the table's lock.
template <class Mapping>
class RecentLookups {
 public:
  Mapping *covering(const Layout &data) const {
    for (Mapping *mapping : found_[hash(data.first, kFoundBits)])
      if (mapping && mapping->host.first <= data.first && data.end <= mapping->host.end)
        return mapping;
    return nullptr;
  }
  // For one without gaps.
  void note_found(const Layout &data, Mapping *mapping) {
    auto &pair = found_[hash(data.first, kFoundBits)];
    pair[1] = pair[0], pair[0] = mapping;
  }
  void note_removed(const Mapping &removed) {
    for (auto &pair : found_)
      for (Mapping *&mapping : pair) mapping = mapping == &removed ? nullptr : mapping;
  }

  // That no mapping has this byte, as is usual for a scalar.
  bool is_absent(const char *address) const {
    return absent_[hash(address, kAbsentBits)].load(std::memory_order_relaxed) == address;
  }
  void note_absent(const char *address) {
    absent_[hash(address, kAbsentBits)].store(address, std::memory_order_relaxed);
  }
  void note_added(const Layout &host) {
    for (std::atomic<const char *> &entry : absent_)
      if (const char *address = entry; host.first <= address && address < host.end)
        entry.store(nullptr, std::memory_order_relaxed);
  }

 private:
  static constexpr int kFoundBits = 7, kAbsentBits = 7;

  static size_t hash(const char *address, int bits) {
    constexpr uintptr_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const uintptr_t mixed = uintptr_t(address) * kGoldenRatio;
    return (mixed ^ mixed >> 32) * kGoldenRatio >> (64 - bits);
  }

  Mapping *found_[1 << kFoundBits][2] = {};
  std::atomic<const char *> absent_[1 << kAbsentBits] = {};
};

}  // namespace cufc::present
