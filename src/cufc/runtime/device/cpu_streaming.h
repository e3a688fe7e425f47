// Stores that pass the cache by, for arrays that could not stay in it anyway.
#pragma once

namespace cufc::streaming {

constexpr long kWidest = 256;  // of the pieces of a row

#ifdef __SSE2__
#if defined(__AVX512F__)
typedef long long Vector __attribute__((vector_size(64)));
inline void store(Vector *to, Vector value) { __builtin_ia32_movntdq512(to, value); }
#elif defined(__AVX__)
typedef long long Vector __attribute__((vector_size(32)));
inline void store(Vector *to, Vector value) { __builtin_ia32_movntdq256(to, value); }
#else
typedef long long Vector __attribute__((vector_size(16)));
inline void store(Vector *to, Vector value) { __builtin_ia32_movntdq(to, value); }
#endif
constexpr bool kIsPossible = true;
inline void finish() { __builtin_ia32_sfence(); }
#else
using Vector = long;
inline void store(Vector *to, Vector value) { *to = value; }
constexpr bool kIsPossible = false;
inline void finish() {}
#endif

// Of a loop nest with these counts.
template <class... Counts>
inline bool pays(long least_iterations, long width, Counts... others) {
  return kIsPossible && width >= kWidest && (width * ... * others) >= least_iterations;
}

// Whole lines go past the cache. Few launches need it, so it is compiled once, and small.
template <class T>
[[gnu::noinline, gnu::cold]] void copy(T *to, const T *from, long count) {
  constexpr long kLine = 64, kInLine = kLine / sizeof(T), kInVector = sizeof(Vector) / sizeof(T);
  long at = 0;
  for (; at < count && long(to + at) % kLine; ++at) to[at] = from[at];
  for (const long end = at + (count - at) / kInLine * kInLine; at < end; at += kInVector) {
    Vector value;
    __builtin_memcpy(&value, from + at, sizeof value);
    store(reinterpret_cast<Vector *>(to + at), value);
  }
  for (; at < count; ++at) to[at] = from[at];
}

}  // namespace cufc::streaming
