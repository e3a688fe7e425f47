// What generated kernels need on the CPU. Builtins stand in for headers, which compile slowly.
#pragma once

#include "cpu_instructions.h"

#define CUFC_LIBM(name) __builtin_##name
#define CUFC_PRINT __builtin_printf

namespace cufc {

inline int count_ones(unsigned long i) { return __builtin_popcountl(i); }
inline int leading_zeros(unsigned i) { return __builtin_clz(i); }
inline int leading_zeros(unsigned long i) { return __builtin_clzl(i); }

template <class Code>
[[noreturn, gnu::noinline, gnu::cold]] void report_and_stop(bool is_error, Words place, Code code) {
  StopReport report = {true, is_error, 0, {}};
  report.add(place), report.add(code);
  cpu::trap_with(report);
}

}  // namespace cufc

#include "data.h"

namespace cufc {

constexpr int kAllLanes = -1;

// clang-format off
template <class T> inline T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> inline T sinpi(T x) { return turned_sine(x, T(1), 0); }
template <class T> inline T cospi(T x) { return turned_sine(x, T(1), 1); }
template <class T> inline void sincos(T x, T *s, T *c) { *s = sin(x), *c = cos(x); }
template <class T> inline void sincospi(T x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); }

#define CUFC_FAST(name) inline float fast_##name(float x) { return name(x); }
CUFC_FAST(sin) CUFC_FAST(cos) CUFC_FAST(tan) CUFC_FAST(exp) CUFC_FAST(exp10) CUFC_FAST(log)
CUFC_FAST(log2) CUFC_FAST(log10)
inline float fast_saturate(float x) { return min(max(x, 0.0f), 1.0f); }
inline float fast_pow(float x, float y) { return power(x, y); }
inline float fast_divide(float x, float y) { return x / y; }
// clang-format on

template <class T>
inline T erfc_scaled(T x) {
  const long double wide = x, small = 1 / (2 * wide * wide);
  if (x < 100) return T(__builtin_expl(wide * wide) * __builtin_erfcl(wide));
  return T((1 - small * (1 - 3 * small * (1 - 5 * small))) / (wide * 1.7724538509055160273L));
}

// Newton's method. Near 0 it follows erf, and in the tail log(erfc), which is nearly a parabola.
inline double inverse_erf(double y, double complement) {
  if (!(complement > 0)) return complement == 0 ? __builtin_inf() : __builtin_nan("");
  double x = y < 0.5 ? y : sqrt(-log(complement));
  for (int step = 0; step < 7; ++step) {
    const double scaled = erfc_scaled(x);
    const double miss =
        y < 0.5 ? (y - erf(x)) * exp(x * x) : (log(scaled) - x * x - log(complement)) * scaled;
    x += miss * 0.88622692545275801365;
  }
  return x;
}

// clang-format off
template <class T> inline T erfinv(T y) { return y < 0 ? -erfinv(-y) : inverse_erf(y, 1.0 - y); }
template <class T> inline T erfcinv(T z) { return z > 1 ? -erfcinv(2 - z) : inverse_erf(1.0 - z, z); }
template <class T> inline T normcdf(T x) { return erfc(x * -0.70710678118654752440) / 2; }
template <class T> inline T normcdfinv(T p) { return -1.41421356237309504880 * erfcinv(2.0 * p); }
// clang-format on

// clang-format off
inline long clock64() { return cpu::nanoseconds(); }
inline long globaltimer() { return cpu::nanoseconds(); }
inline void nanosleep(long) {}  // CUDA allows any time from none to twice the time asked
inline void syncthreads() { cpu::barrier(false); }
inline void syncgrid() { cpu::grid_barrier(); }
inline void synccluster() { cpu::cluster_barrier(); }
inline long cluster_map_shared_rank(const void *shared, int rank) { return long(cpu::in_cluster_block(shared, rank - 1)); }
template <class G> inline G this_cluster() { const Dim3 shape = cpu::cluster_shape(); return {shape.x * shape.y * shape.z, cpu::rank_in_cluster() + 1}; }
inline void syncwarp(int mask = kAllLanes) { cpu::sync_warp(mask); }
inline int syncthreads_and(long vote) { return cpu::barrier(vote == 0) == 0; }
inline int syncthreads_or(long vote) { return cpu::barrier(vote != 0) != 0; }
inline int syncthreads_count(long vote) { return cpu::barrier(vote != 0); }
inline void threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline void threadfence_system() { threadfence(); }
inline int activemask() { return cpu::exchange(kAllLanes, 0).lanes; }

template <class T> inline unsigned long word(T value) { unsigned long w = 0; __builtin_memcpy(&w, &value, sizeof value); return w; }
template <class T> inline T unword(unsigned long w) { T value; __builtin_memcpy(&value, &w, sizeof value); return value; }
// clang-format on

template <class T>
inline T brev(T i) {
  T reversed = 0;
  for (int at = 0; at < bits<T>; ++at) reversed = shiftl(reversed, 1) | btest(i, at);
  return reversed;
}

inline int lanes_holding(const cpu::Exchange &warp, unsigned long value) {
  unsigned lanes = 0;
  for (int lane = 0; lane < 32; ++lane) lanes |= unsigned(warp.values[lane] == value) << lane;
  return lanes & warp.lanes;
}

// Each kind of shuffle gives the lane to read, from a lane and the start of its segment. These are
// integers, or vectors of them.
namespace pick {
#define CUFC_PICK(name, source)                                           \
  struct name {                                                           \
    template <class I>                                                    \
    static I from([[maybe_unused]] I lane, [[maybe_unused]] I start, I n, \
                  [[maybe_unused]] I width) {                             \
      return source;                                                      \
    }                                                                     \
  };
CUFC_PICK(shfl, start + ((n - 1) & (width - 1)))
CUFC_PICK(shfl_up, lane - (n & 31) < start ? -1 : lane - (n & 31))
CUFC_PICK(shfl_down, lane + (n & 31))
CUFC_PICK(shfl_xor, lane ^ (n & 31))
}  // namespace pick

// Beyond its segment, or where no lane takes part, a lane keeps its own value.
template <class Pick, class I>
inline I source_lane(I lane, I n, I width, I lanes) {
  const I start = lane & -width, source = Pick::from(lane, start, n, width);
  const I exists = (source >= 0) & (source < start + width) & (lanes >> (source & 31) & 1);
  return exists ? source : lane;
}

template <class Pick, class T>
inline T shuffle(int mask, T value, int n, int width) {
  const cpu::Exchange warp = cpu::exchange(mask, word(value));
  return unword<T>(warp.values[source_lane<Pick, int>(warp.lane, n, width, warp.lanes)]);
}

// clang-format off
inline int ballot_sync(int mask, long vote) { return lanes_holding(cpu::exchange(mask, vote != 0), 1); }
inline int all_sync(int mask, long vote) { return ballot_sync(mask, vote == 0) == 0; }
inline int any_sync(int mask, long vote) { return ballot_sync(mask, vote) != 0; }
template <class T> inline int match_any_sync(int mask, T value) { return lanes_holding(cpu::exchange(mask, word(value)), word(value)); }

#define CUFC_SHUFFLE(name) \
  template <class T> inline T name##_sync(int mask, T value, int n, int width = 32) { return shuffle<pick::name>(mask, value, n, width); } \
  inline Complex<double> name##_sync(int mask, Complex<double> z, int n, int width = 32) { return {name##_sync(mask, z.re, n, width), name##_sync(mask, z.im, n, width)}; }
CUFC_SHUFFLE(shfl) CUFC_SHUFFLE(shfl_up) CUFC_SHUFFLE(shfl_down) CUFC_SHUFFLE(shfl_xor)

#define CUFC_LOAD(name) template <class T> inline T name(T *address) { threadfence_block(); return *address; }
#define CUFC_STORE(name) template <class T> inline void name(T *address, T value) { *address = value; }
CUFC_LOAD(ldg) CUFC_LOAD(ldca) CUFC_LOAD(ldcg) CUFC_LOAD(ldcs) CUFC_LOAD(ldlu) CUFC_LOAD(ldcv)
CUFC_STORE(stwb) CUFC_STORE(stcg) CUFC_STORE(stcs) CUFC_STORE(stwt)
template <class T> inline void pipelinememcpyasync(T *to, const T *from) { *to = *from; }
inline void pipelinecommit() {}
inline void pipelinewaitprior(long) {}
// clang-format on

template <class T>
inline T atomiccas(T *at, T expected, T value) {
  __atomic_compare_exchange(at, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}

template <class T, class F>
inline T atomic_update(T *at, F change) {
  T seen, value;
  __atomic_load(at, &seen, __ATOMIC_RELAXED);
  do {
    value = change(seen);
  } while (!__atomic_compare_exchange(at, &seen, &value, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return seen;
}

// clang-format off
template <class T> inline T atomicexch(T *at, T value) { return atomic_update(at, [=](T) { return value; }); }
template <class T> inline T atomicadd(T *at, T value) { return atomic_update(at, [=](T old) { return old + value; }); }
inline int atomicadd(int *at, int value) { return __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST); }
inline long atomicadd(long *at, long value) { return __atomic_fetch_add(at, value, __ATOMIC_SEQ_CST); }
template <class T> inline T atomicand(T *at, T value) { return __atomic_fetch_and(at, value, __ATOMIC_SEQ_CST); }
template <class T> inline T atomicor(T *at, T value) { return __atomic_fetch_or(at, value, __ATOMIC_SEQ_CST); }
template <class T> inline T atomicxor(T *at, T value) { return __atomic_fetch_xor(at, value, __ATOMIC_SEQ_CST); }

inline unsigned position(Dim3 index, Dim3 shape) { return index.x + shape.x * (index.y + shape.y * index.z); }
inline unsigned volume(Dim3 shape) { return shape.x * shape.y * shape.z; }
inline unsigned thread_in_block() { return cpu::thread_in_block(); }
inline unsigned threads_in_block() { return volume(cpu::block().blockDim); }
inline unsigned block_in_grid() { return position(cpu::block().blockIdx, cpu::block().gridDim); }
inline unsigned blocks_in_grid() { return volume(cpu::block().gridDim); }
template <class P> inline P dynamic_shared(long offset) { return reinterpret_cast<P>(cpu::dynamic_shared() + offset); }
template <class T> inline T argument(void *address) { return *static_cast<T *>(address); }
// clang-format on

}  // namespace cufc

#include "cpu_loops.h"
#include "cpu_streaming.h"
#include "cpu_warps.h"
#include "threads.h"
