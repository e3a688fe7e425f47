// One running block: how far its threads have synchronised, and what they have copied.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "nest.h"
#include "regions.h"

namespace cufc::sanitize {

constexpr int kMostThreads = 1024, kWarp = 32;

// A read that copied undefined memory. It is a finding only once the value is used.
struct UndefinedCopy {
  int site;
  std::vector<Axis> axes;
  const Region *region;
};

struct ThreadState {
  Stamp acquired = 0;  // the newest signal from another thread that it has seen
  std::vector<UndefinedCopy> copies;
  bool last_poison_was_undefined = false;  // a byte or two may have that value by chance
  bool is_finished = false;

  struct Point {
    int site, number;
    bool operator==(const Point &other) const { return number == other.number; }
  };
  std::vector<Point> calls;  // that it is in
  Point barrier = {};        // the last that it came to

  // Since the last barrier opened: how often it has gone on working behind some points.
  struct Passage {
    int first, last;
    long count;
  };
  std::vector<Passage> passages;

  Passage &passage(int first, int last);
  bool waits_within(const Passage &passage) const;
};

class SetAside;

struct Block {
  long number = 0;
  Stamp first = 0, epoch = 0;  // its first tick, and that of its last barrier
  Stamp cluster_epoch = 0;     // that of its cluster's last barrier
  SetAside *aside = nullptr;
  Nest nest;
  // By lane, then by the lane whose earlier accesses it is ordered after.
  std::vector<std::array<Stamp, kWarp>> seen;

  void begin(long block, int thread_count, Stamp tick);
  // Most kernels need nothing for each thread, so it is cleared only once it is asked for.
  ThreadState &thread(int index);
  const ThreadState *known_thread(int index) const { return is_used_ ? &threads_[index] : nullptr; }

  void pass_barrier(Stamp tick);
  void meet_in_warp(int first_lane, unsigned lanes, Stamp tick_of_sync);

  // A thread that waits at a barrier, and one that has gone past it or waits at another.
  struct Parting {
    int waiting, other;
  };
  std::optional<Parting> parting();

 private:
  std::vector<ThreadState> threads_;
  int count_ = 0;
  bool is_used_ = false;
};

}  // namespace cufc::sanitize
