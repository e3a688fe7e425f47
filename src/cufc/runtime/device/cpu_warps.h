// Shuffles and votes in a kernel that is split into thread loops. One call serves a whole block.
//
// Each takes an array for the results, the number of threads, and whether each takes part. That
// and the other arguments are arrays with a slot for each thread, or one value for them all.
#pragma once

namespace cufc::across {

// clang-format off
template <class T> inline T of(T one, int) { return one; }
template <class T> inline T of(T *all, int thread) { return all[thread]; }
template <class T> inline T first_of(T *all) { return all[0]; }
template <class T> inline constexpr bool is_each = false;
template <class T> inline constexpr bool is_each<T *> = true;
// clang-format on

// The lanes of the warp that starts at `first` for which `holds` does.
template <class F>
inline unsigned lanes_where(int first, int threads, F holds) {
  unsigned lanes = 0;
  if (first + 32 <= threads) {
#pragma omp simd reduction(| : lanes)
    for (int lane = 0; lane < 32; ++lane) lanes |= unsigned(holds(first + lane) != 0) << lane;
  } else {
    for (int lane = 0; first + lane < threads; ++lane)
      lanes |= unsigned(holds(first + lane) != 0) << lane;
  }
  return lanes;
}

// Gives each thread `answer(thread, the lanes that take part, those of them that vote)`.
template <class R, class Part, class Vote, class F>
inline void poll_warps(R *results, int threads, Part part, Vote vote, F answer) {
  for (int first = 0; first < threads; first += 32) {
    const unsigned lanes = lanes_where(first, threads, [&](int t) { return of(part, t); });
    const unsigned votes =
        lanes_where(first, threads, [&](int t) { return of(part, t) && of(vote, t); });
    for (int thread = first; thread < min(first + 32, threads); ++thread)
      results[thread] = answer(thread, lanes, votes);
  }
}

#define CUFC_VOTE(masked, whole, answer)                                             \
  template <class R, class Part, class Mask, class Vote>                             \
  inline void masked(R *results, int threads, Part part, Mask mask, Vote vote) {     \
    poll_warps(results, threads, part, vote, [&](int t, unsigned in, unsigned yes) { \
      in &= of(mask, t), yes &= in;                                                  \
      return answer;                                                                 \
    });                                                                              \
  }                                                                                  \
  template <class R, class Part, class Vote>                                         \
  inline void whole(R *results, int threads, Part part, Vote vote) {                 \
    masked(results, threads, part, kAllLanes, vote);                                 \
  }
CUFC_VOTE(ballot_sync, ballot, yes)
CUFC_VOTE(all_sync, allthread, yes == in)
CUFC_VOTE(any_sync, anythread, yes != 0)

template <class Part>
inline void activemask(int *results, int threads, Part part) {
  ballot(results, threads, part, 1);
}

template <class Part, class Mask, class Value>
inline void match_any_sync(int *results, int threads, Part part, Mask mask, Value value) {
  poll_warps(results, threads, part, 0, [&](int thread, unsigned lanes, unsigned) {
    const auto is_same = [&](int t) { return word(of(value, t)) == word(of(value, thread)); };
    return lanes & of(mask, thread) & lanes_where(thread & -32, threads, is_same);
  });
}

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

// clang-format off
template <int Bytes> struct VectorOf { typedef int Type __attribute__((vector_size(kVectorBytes))); };
template <> struct VectorOf<8> { typedef long Type __attribute__((vector_size(kVectorBytes))); };
// clang-format on

template <class Vector>
[[gnu::always_inline]] inline Vector numbers() {
  Vector each = {};
#pragma GCC unroll 16
  for (unsigned at = 0; at < sizeof each / sizeof each[0]; ++at) each[at] = at;
  return each;
}

// What some lanes have of an argument.
template <class Vector, class Argument>
[[gnu::always_inline]] inline Vector vector_of(Argument argument, int first) {
  Vector each = {};
  if constexpr (is_each<Argument>) {
    for (unsigned at = 0; at < sizeof each / sizeof each[0]; ++at)
      each[at] = int(argument[first + at]);
    return each;
  } else {
    return each + int(argument);
  }
}

// Gives a vector's worth of lanes the values that their sources have in a warp.
template <class T, class Vector>
[[gnu::always_inline]] inline void permute(T *results, const T *values, Vector from) {
  constexpr int kEach = sizeof from / sizeof from[0];
  if constexpr (sizeof(T) == sizeof from[0] && kEach >= 8) {
    Vector moved = {};
#pragma GCC unroll 2
    for (int start = 0; start < 32; start += 2 * kEach) {
      Vector low, high;
      __builtin_memcpy(&low, values + start, sizeof low);
      __builtin_memcpy(&high, values + start + kEach, sizeof high);
      const Vector of_pair = __builtin_shuffle(low, high, from);
      moved = !start ? of_pair : from < start ? moved : of_pair;
    }
    __builtin_memcpy(results, &moved, sizeof moved);
  } else {
    for (int at = 0; at < kEach; ++at) results[at] = values[from[at] & 31];
  }
}

// The arrays end with a whole warp. A lane that takes no part gets a result that it never uses.
template <class Pick, class T, class Part, class Mask, class Value, class N, class Width>
[[gnu::always_inline]] inline void shuffle(T *results, int threads, Part part, Mask mask,
                                           Value value, N n, Width width) {
  using Vector = typename VectorOf<sizeof(T)>::Type;
  constexpr int kEach = sizeof(Vector) / sizeof(Vector{}[0]);
  for (int first = 0; first < threads; first += 32) {
    const bool is_full = !is_each<Part> && first + 32 <= threads && of(part, 0);
    const int lanes =
        is_full ? kAllLanes : lanes_where(first, threads, [&](int t) { return of(part, t); });
    if constexpr (is_each<Value>) {
#pragma GCC unroll 4
      for (int lane = 0; lane < 32; lane += kEach) {
        const int t = first + lane;
        const Vector from = source_lane<Pick, Vector>(
            numbers<Vector>() + lane, vector_of<Vector>(n, t), vector_of<Vector>(width, t),
            vector_of<Vector>(mask, t) & lanes);
        permute(results + t, value + first, from);
      }
    } else {
      for (int lane = 0; lane < 32; ++lane) results[first + lane] = value;
    }
  }
}

#define CUFC_BLOCK_SHUFFLE(name)                                                                  \
  template <class T, class Part, class Mask, class Value, class N, class Width = int>             \
  [[gnu::always_inline]] inline void name##_sync(T *results, int threads, Part part, Mask mask,   \
                                                 Value value, N n, Width width = 32) {            \
    shuffle<pick::name>(results, threads, part, mask, value, n, width);                           \
  }                                                                                               \
  template <class T, class Part, class... Others>                                                 \
  [[gnu::always_inline]] inline void name(T *results, int threads, Part part, Others... others) { \
    name##_sync(results, threads, part, kAllLanes, others...);                                    \
  }
CUFC_BLOCK_SHUFFLE(shfl)
CUFC_BLOCK_SHUFFLE(shfl_up)
CUFC_BLOCK_SHUFFLE(shfl_down)
CUFC_BLOCK_SHUFFLE(shfl_xor)

// A group holds its size, then the thread's rank in it, counted from 1.
template <class G>
inline G group_of_thread_block(int x, int y, int z, int width, int height, int depth) {
  return {width * height * depth, x + width * (y + height * z) + 1};
}

template <class G>
inline G group_of_warp(int x, int y, int z, int width, int height, int) {
  return {32, (x + width * (y + height * z)) % 32 + 1};
}

}  // namespace cufc::across
