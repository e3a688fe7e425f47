// What teams.h is to a GPU's threads, for the CPU's workers. They are one team, for a region with
// too few iterations to use them all. Each is a block of one thread, and all run at once.
//
// A team is named by its size and this worker's rank, in one number. Its parts are single workers.
#pragma once

#include "team_common.h"

namespace cufc::team {

inline thread_local Byte *mailbox;

inline int size(int team) { return max(team >> 16, 1); }
inline int rank(int team) { return team & 0xffff; }
inline bool is_leader(int team) { return rank(team) == 0; }
inline bool is_first_part(int team, int) { return is_leader(team); }
inline int part_for(int, long) { return 0; }
inline int trip_to_prefetch(int, int, int, int) { return -1; }
inline void prefetch(const void *) {}

inline int join(const Thread &self, Byte *memory) {
  mailbox = memory;
  return self.gridDim.x << 16 | self.blockIdx.x;
}

inline void sync(int team) {
  if (team) cpu::wait_for_all_blocks();
}

template <class F, class... Counts>
inline void for_each(int team, F body, Counts... counts) {
  for (long at = 0; at < (counts * ...); ++at, sync(team)) with_counters(body, at, counts...);
}

// Each worker takes a run of the trips.
template <class T>
inline T rounds(int team, int, T start, T stop, T step) {
  const unsigned long all = cufc::trips(start, stop, step);
  return all / size(team) + (1ul * rank(team) < all % size(team));
}

template <class T>
inline T first_index(int team, int, T start, T stop, T step) {
  return limit_of_gang(false, rank(team), size(team), start, stop, step);
}

template <class T>
inline T index(int, int, T round, T first, T step) {
  return first + round * step;
}

template <class Op, class T>
inline T total(int team, T value) {
  if (!team) return value;
  const auto of_worker = [](int at) { return reinterpret_cast<T *>(mailbox + at * kWorkerBytes); };
  *of_worker(rank(team)) = value;
  sync(team);
  value = *of_worker(0);
  for (int at = 1; at < size(team); ++at) value = Op::apply(value, *of_worker(at));
  return value;
}

template <class T>
inline void broadcast(int team, T *own) {
  if (!team) return;
  if (is_leader(team)) __builtin_memcpy(mailbox, own, sizeof(T));
  sync(team);
  __builtin_memcpy(own, mailbox, sizeof(T));
}

inline Byte *shared_memory(int team, long) { return mailbox + mailbox_bytes(size(team)); }
inline Byte *memory(int team, long bytes, Byte *) { return shared_memory(team, bytes); }

}  // namespace cufc::team
