// Teams of threads that share one iteration of a region, on a GPU and on the CPU's fibers.
//
// A team is an aligned run of threads in a block, and is named by the logarithm of its size. One
// that is larger than a warp is the whole block. A `part` is a smaller team within it.
#pragma once

#include "team_common.h"

namespace cufc::team {

#ifdef __CUDA_ARCH__
inline unsigned thread() { return threadIdx.x; }
inline unsigned threads() { return blockDim.x; }
inline unsigned block() { return blockIdx.x; }
inline unsigned blocks() { return gridDim.x; }
#else
inline unsigned thread() { return thread_in_block(); }
inline unsigned threads() { return threads_in_block(); }
inline unsigned block() { return block_in_grid(); }
inline unsigned blocks() { return blocks_in_grid(); }
#endif

inline unsigned rank(int team) { return thread() & ((1u << team) - 1); }
inline bool is_leader(int team) { return rank(team) == 0; }
inline bool is_first_part(int team, int part) { return rank(team) >> part == 0; }
inline long in_grid(int team) { return long(block()) * (threads() >> team) + (thread() >> team); }

// Of a team that is less than a warp.
inline int lanes(int team) { return ((1u << (1 << team)) - 1) << (thread() % 32 - rank(team)); }

inline void sync(int team) {
  if (team > kWarpTeam)
    syncthreads();
  else if (team == kWarpTeam)
    syncwarp();
  else
    syncwarp(lanes(team));
}

// Where the grid has a team for each iteration.
template <class F, class... Counts>
inline void for_own(int team, F body, Counts... counts) {
  const unsigned at = in_grid(team);
  if (at < unsigned((counts * ...))) with_counters(body, at, unsigned(counts)...);
}

// Any grid covers every iteration.
template <class F, class... Counts>
inline void for_each(int team, F body, Counts... counts) {
  const long total = (counts * ...), teams = long(blocks()) * (threads() >> team);
  long at = in_grid(team);
  if (at >= total) return;
#pragma unroll 1
  for (;; sync(team)) {
    with_counters(body, at, counts...);
    if ((at += teams) >= total) break;
  }
}

// For an inner loop of so many trips, or of an unknown number.
inline int part_for(int team, long trips) {
  const int wanted = trips < 0 || trips > 16 ? kWarpTeam
                     : trips > 1             ? 32 - leadz(int(trips - 1))
                                             : 0;
  return min(team, wanted);
}

// The trips that this thread's part takes. The parts take turns, so that they walk memory together.
template <class T>
inline T rounds(int team, int part, T start, T stop, T step) {
  using Unsigned = decltype(bits_of(step));
  const Unsigned distance = step > 0 ? Unsigned(stop) - start : Unsigned(start) - stop;
  const Unsigned last = distance / (step > 0 ? Unsigned(step) : -Unsigned(step));
  const unsigned first = rank(team) >> part;
  const bool has_any = (step > 0 ? start <= stop : start >= stop) && first <= last;
  return has_any ? ((last - first) >> (team - part)) + 1 : 0;
}

template <class T>
inline T first_index(int team, int part, T start, T, T step) {
  return stepped(start, long(rank(team) >> part) * step);
}

template <class T>
inline T index(int team, int part, T round, T first, T step) {
  return first + round * T(static_cast<unsigned long>(step) << (team - part));
}

// Counted from 0, or else -1. The threads of a block each ask for one piece of a column.
inline int trip_to_prefetch(int team, int apart, int start, int stop) {
  const int trip = thread() * apart;
  return team > kWarpTeam && trip <= long(stop) - start ? trip : -1;
}

inline void prefetch([[maybe_unused]] const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

// The warps of a block exchange values here. A barrier stands between two uses.
template <class T>
inline T *mailbox() {
  return dynamic_shared<T *>(0);
}

// All threads get the same bits. Like a broadcast, it is a barrier too.
template <class Op, class T>
inline T total(int team, T value) {
  if (team == 0) return value;  // a warp would take its 32 teams' shuffles one after another
  if (team < kWarpTeam) {
    const int mask = lanes(team), size = 1 << team;
#pragma unroll 1
    for (int distance = size / 2; distance; distance /= 2)
      value = Op::apply(value, shfl_down_sync(mask, value, distance, size));
    syncwarp(mask);
    return shfl_sync(mask, value, 1, size);
  }
#pragma unroll
  for (int distance = 16; distance; distance /= 2)
    value = Op::apply(value, shfl_down_sync(kAllLanes, value, distance));
  if (team == kWarpTeam) {
    syncwarp();
    return shfl_sync(kAllLanes, value, 1);
  }
  T *const of_warp = mailbox<T>();
  if (thread() % 32 == 0) of_warp[thread() / 32] = value;
  syncthreads();
  value = Op::apply(of_warp[0], of_warp[1]);
#pragma unroll 1
  for (unsigned warp = 2; warp < threads() / 32; warp += 2)
    value = Op::apply(value, Op::apply(of_warp[warp], of_warp[warp + 1]));
  return value;
}

// The leader's value of a variable goes to all.
template <class T>
inline void broadcast(int team, T *own) {
  static_assert(sizeof(T) <= kMailboxBytes);
  constexpr unsigned kWords = (sizeof(T) + 3) / 4;
  unsigned words[kWords] = {};
  CUFC_LIBM(memcpy)(words, own, sizeof(T));
  if (team > kWarpTeam) {
    if (thread() == 0)
      for (unsigned at = 0; at < kWords; ++at) mailbox<unsigned>()[at] = words[at];
    syncthreads();
    for (unsigned at = 0; at < kWords; ++at) words[at] = mailbox<unsigned>()[at];
  } else {
    const int mask = team == kWarpTeam ? kAllLanes : lanes(team);
    syncwarp(mask);
    for (unsigned at = 0; at < kWords; ++at) words[at] = shfl_sync(mask, words[at], 1, 1 << team);
  }
  CUFC_LIBM(memcpy)(own, words, sizeof(T));
}

inline Byte *shared_memory(int team, long bytes) {
  return dynamic_shared<Byte *>(kMailboxBytes + (thread() >> team) * unsigned(bytes));
}

// The launch gives `all` if shared memory is too small.
inline Byte *memory(int team, long bytes, Byte *all) {
  return all ? all + in_grid(team) * bytes : shared_memory(team, bytes);
}

// A warp has the threads' copies of one array together. Neighbours start `apart`.
inline Byte *of_thread(Byte *all, long bytes, long offset, long apart) {
  return all + (in_grid(kWarpTeam) * bytes + offset) * 32 + rank(kWarpTeam) * apart;
}

#ifndef __CUDA_ARCH__
// Gives the first fiber the total of its block, which is what the CPU's reductions take.
template <class Op, class T>
inline void gather(T &partial) {
  static thread_local T *of_thread[1024];
  of_thread[thread()] = &partial;
  syncthreads();
  for (unsigned at = 1; thread() == 0 && at < threads(); ++at)
    partial = Op::apply(partial, *of_thread[at]);
  syncthreads();
}
#endif

}  // namespace cufc::team
