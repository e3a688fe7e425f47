// Shuffles and votes in a kernel that is split into thread loops. One call serves a whole block.
//
// Each takes an array for the results, the number of threads, and whether each takes part. That
// and the other arguments are arrays with a slot for each thread, or one value for them all.
#pragma once

namespace cufc::across {

// clang-format off
template <class T> inline T of(T one, int) { return one; }
template <class T> inline T of(T *all, int thread) { return all[thread]; }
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

// clang-format off
template <int Bytes> struct VectorOf { typedef int Type __attribute__((vector_size(64), aligned(4))); };
template <> struct VectorOf<8> { typedef long Type __attribute__((vector_size(64), aligned(4))); };
// clang-format on

// Gives each lane of a whole warp the value of its source.
template <class T>
inline void permute(T *__restrict__ results, const T *values, const int *sources) {
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    using Vector = typename VectorOf<sizeof(T)>::Type;
    constexpr int kEach = 64 / sizeof(T);
    const Vector *in = reinterpret_cast<const Vector *>(values);
    for (int part = 0; part < 32 / kEach; ++part) {
      Vector from;
      for (int at = 0; at < kEach; ++at) from[at] = sources[part * kEach + at];
      Vector moved = __builtin_shuffle(in[0], in[1], from);
      if constexpr (kEach == 8) moved = from < 16 ? moved : __builtin_shuffle(in[2], in[3], from);
      reinterpret_cast<Vector *>(results)[part] = moved;
    }
    return;
  }
#endif
  for (int lane = 0; lane < 32; ++lane) results[lane] = values[sources[lane]];
}

template <class Pick, class T, class Part, class Mask, class Value, class N, class Width>
inline void shuffle(T *results, int threads, Part part, Mask mask, Value value, N n, Width width) {
  constexpr bool is_alike = is_each<Value> && !(is_each<Mask> || is_each<N> || is_each<Width>);
  alignas(64) int sources[32];
  if constexpr (is_alike) {
#pragma omp simd
    for (int lane = 0; lane < 32; ++lane) sources[lane] = source_lane<Pick>(lane, n, width, mask);
  }
  for (int first = 0; first < threads; first += 32) {
    const bool is_full = !is_each<Part> && first + 32 <= threads && of(part, 0);
    const unsigned lanes =
        is_full ? ~0u : lanes_where(first, threads, [&](int t) { return of(part, t); });
    if constexpr (is_alike) {
      if (lanes == ~0u) {
        permute(results + first, value + first, sources);
        continue;
      }
    }
    for (unsigned left = lanes; left; left &= left - 1) {
      const int lane = __builtin_ctz(left), t = first + lane;
      const int source = source_lane<Pick>(lane, of(n, t), of(width, t), lanes & of(mask, t));
      results[t] = of(value, first + source);
    }
  }
}

#define CUFC_BLOCK_SHUFFLE(name)                                                           \
  template <class T, class Part, class Mask, class Value, class N, class Width = int>      \
  inline void name##_sync(T *results, int threads, Part part, Mask mask, Value value, N n, \
                          Width width = 32) {                                              \
    shuffle<pick::name>(results, threads, part, mask, value, n, width);                    \
  }                                                                                        \
  template <class T, class Part, class... Others>                                          \
  inline void name(T *results, int threads, Part part, Others... others) {                 \
    name##_sync(results, threads, part, kAllLanes, others...);                             \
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
