// What teams of a GPU's threads have in common with teams of the CPU's workers.
#pragma once

#ifndef __CUDA_ARCH__
#include "team_launch.h"
#endif

namespace cufc::team {

// The counters are as many as the counts, and the first varies fastest.
template <class F, class T>
inline void with_counters(F body, T at, T) {
  body(at);
}

template <class F, class T, class... Outer>
inline void with_counters(F body, T at, T count, T next, Outer... outer) {
  const T inner = at % count;
  with_counters([&](auto... others) { body(inner, others...); }, at / count, next, outer...);
}

// Of a loop and those within it.
inline long trips(long start, long stop, long step, long inner) {
  constexpr long kPlenty = 1 << 30;
  const unsigned long own = step ? cufc::trips(start, stop, step) : 0;
  return min(long(min(own, 1ul * kPlenty)) * inner, kPlenty);
}

// In which the index has that value, from 1.
inline long trip_of(long start, long index, long step) { return (index - start) / step + 1; }

inline long bytes_for(long count, long size) { return (max(count, 0l) * size + 15) & -16l; }

// A size that follows from the host's values, unless those seem never to have been set.
inline long believed(long guess, long most, long otherwise) {
  return guess > 0 && guess <= most ? guess : otherwise;
}

// For an array whose size only the device knows. The launch has provided for `spare` elements.
template <class T>
inline T *reserve(Scratch<T> &scratch, long count, T *provided, long spare) {
  return count <= spare ? provided : reserve_on_heap(scratch, count);
}

}  // namespace cufc::team
