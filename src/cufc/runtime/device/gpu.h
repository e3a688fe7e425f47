// What generated kernels need on the GPU. NVRTC compiles it with every function on the device.
#pragma once

#include "mark.h"
#include "reply.h"
#include "stop_report.h"

#define CUFC_LIBM(name) ::name
#define CUFC_PRINT ::printf

// The runtime points this to pinned memory.
extern "C" {
__device__ cufc::GpuStopReport *cufc_stop_report;
}

namespace cufc {

inline int count_ones(unsigned i) { return __popc(i); }
inline int count_ones(unsigned long i) { return __popcll(i); }
inline int leading_zeros(unsigned i) { return __clz(i); }
inline int leading_zeros(unsigned long i) { return __clzll(i); }

// NVRTC unrolls the assignment of a structure, and takes minutes over a few thousand bytes.
template <class T>
inline void copy_object(T &to, const T &from) {
  struct alignas(T) __attribute__((may_alias)) Piece {
    char bytes[alignof(T)];
  };
#pragma unroll 4
  for (unsigned long at = 0; at < sizeof(T) / sizeof(Piece); ++at)
    reinterpret_cast<Piece *>(&to)[at] = reinterpret_cast<const Piece *>(&from)[at];
}

enum StopProgress { kNoStop, kStopIsBeingWritten, kStopIsWritten };
__device__ StopState stop_state;

inline bool has_stopped() {
  return *static_cast<volatile int *>(&stop_state.progress) == kStopIsWritten;
}

#ifdef CUFC_FOR_PYTHON  // a trap would spoil the device
constexpr bool kSurvivesStop = true;
// Barriers and shuffles do not wait for a thread that has exited.
inline void end_thread() { asm volatile("exit;" ::: "memory"); }
#else
constexpr bool kSurvivesStop = false;
inline void end_thread() { __trap(); }
#endif

// For a loop in which a thread may wait for one that has stopped.
inline void leave_if_stopped() {
  if (kSurvivesStop && has_stopped()) end_thread();
}

inline void raise_alarm(StopAlarm &alarm) {
  if (*static_cast<volatile int *>(&alarm.is_raised)) return;
  const long *const marks = alarm.marks;
  long *const copy = alarm.marks_at_stop;
#pragma unroll 1
  for (int at = 0, end = alarm.words_of_marks; at < end; ++at) copy[at] = __ldcv(marks + at);
  __threadfence_system();
  *static_cast<volatile int *>(&alarm.is_raised) = true;
}

// One thread writes. The others wait for it, since their trap would end it too.
template <class Code>
__noinline__ void write_stop_report(bool is_error, Words place, Code code) {
  if (atomicCAS(&stop_state.progress, kNoStop, kStopIsBeingWritten) == kNoStop) {
    GpuStopReport &report = *cufc_stop_report;
    report.add(place), report.add(code);
    report.is_error = is_error, report.is_complete = true;
    if (kSurvivesStop) report.state = &stop_state, raise_alarm(*report.alarm);
    __threadfence_system();
    atomicExch(&stop_state.progress, kStopIsWritten);
  }
  while (!has_stopped()) __nanosleep(1000);
}

template <class Code>
inline void report_and_stop(bool is_error, Words place, Code code) {
  write_stop_report(is_error, place, code);
  end_thread();
}

}  // namespace cufc

#include "data.h"

namespace cufc {

constexpr int kAllLanes = -1;

// clang-format off
CUFC_BINARY(max, fmax, CUFC_SAME, CUFC_SAME) CUFC_BINARY(min, fmin, CUFC_SAME, CUFC_SAME)
CUFC_UNARY(rsqrt, rsqrt) CUFC_UNARY(sinpi, sinpi) CUFC_UNARY(cospi, cospi) CUFC_UNARY(erfc_scaled, erfcx)
CUFC_UNARY(erfinv, erfinv) CUFC_UNARY(erfcinv, erfcinv) CUFC_UNARY(normcdf, normcdf) CUFC_UNARY(normcdfinv, normcdfinv)
inline void sincos(float x, float *s, float *c) { ::sincosf(x, s, c); }
inline void sincos(double x, double *s, double *c) { ::sincos(x, s, c); }
inline void sincospi(float x, float *s, float *c) { ::sincospif(x, s, c); }
inline void sincospi(double x, double *s, double *c) { ::sincospi(x, s, c); }

#define CUFC_FAST(name) inline float fast_##name(float x) { return __##name##f(x); }
CUFC_FAST(sin) CUFC_FAST(cos) CUFC_FAST(tan) CUFC_FAST(exp) CUFC_FAST(exp10) CUFC_FAST(log)
CUFC_FAST(log2) CUFC_FAST(log10) CUFC_FAST(saturate)
// Without the three instructions that scale a subnormal number.
inline float rsqrt_of_normal(float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
inline float fast_pow(float x, float y) { return __powf(x, y); }
inline float fast_divide(float x, float y) { return __fdividef(x, y); }

template <class T> inline T brev(T i) { return sizeof(T) == 8 ? T(__brevll(i)) : T(__brev(i) >> (32 - min(bits<T>, 32))); }
inline long clock64() { return ::clock64(); }
inline long globaltimer() { long time; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)); return time; }
inline void nanosleep(long ns) { __nanosleep(ns); }

inline void syncthreads() { __syncthreads(); }
#if __CUDA_ARCH__ >= 900
#define CUFC_CLUSTER(x, y, z) __cluster_dims__(x, y, z)
inline void synccluster() { __cluster_barrier_arrive(), __cluster_barrier_wait(); }
inline long cluster_map_shared_rank(const void *shared, int rank) { return long(__cluster_map_shared_rank(shared, rank - 1)); }
template <class G> inline G this_cluster() { return {int(__clusterSizeInBlocks()), int(__clusterRelativeBlockRank()) + 1}; }
#else  // each block is a cluster, and the runtime launches no kernel that asks for more
#define CUFC_CLUSTER(x, y, z)
inline void synccluster() { __syncthreads(); }
inline long cluster_map_shared_rank(const void *shared, int) { return long(shared); }
template <class G> inline G this_cluster() { return {1, 1}; }
#endif
inline void syncwarp(int mask = kAllLanes) { __syncwarp(mask); }
inline int syncthreads_and(long vote) { return __syncthreads_and(vote != 0); }
inline int syncthreads_or(long vote) { return __syncthreads_or(vote != 0); }
inline int syncthreads_count(long vote) { return __syncthreads_count(vote != 0); }
inline void threadfence() { __threadfence(); }
inline void threadfence_block() { __threadfence_block(); }
inline void threadfence_system() { __threadfence_system(); }
inline int activemask() { return __activemask(); }
inline int ballot_sync(int mask, long vote) { return __ballot_sync(mask, vote != 0) & mask; }
inline int all_sync(int mask, long vote) { return __all_sync(mask, vote != 0); }
inline int any_sync(int mask, long vote) { return __any_sync(mask, vote != 0); }
// clang-format on

// The unsigned integer that CUDA's functions take in place of a T.
template <int Bytes>
struct WordOfSize {
  using Type = unsigned;
};
template <>
struct WordOfSize<8> {
  using Type = unsigned long long;
};
template <class T>
using Word = typename WordOfSize<sizeof(T)>::Type;

// clang-format off
template <class T> inline Word<T> word(T value) { Word<T> w = 0; memcpy(&w, &value, sizeof value); return w; }
template <class T> inline T unword(Word<T> w) { T value; memcpy(&value, &w, sizeof value); return value; }
template <class T> inline Word<T> *word_at(T *address) { return reinterpret_cast<Word<T> *>(address); }
template <class T> inline int match_any_sync(int mask, T value) { return __match_any_sync(mask, word(value)); }

#define CUFC_SHUFFLE(name, first) \
  template <class T> inline T name(int mask, T value, int lane, int width = 32) { return unword<T>(__##name(mask, word(value), lane - first, width)); } \
  inline Complex<double> name(int mask, Complex<double> z, int lane, int width = 32) { return {name(mask, z.re, lane, width), name(mask, z.im, lane, width)}; }
CUFC_SHUFFLE(shfl_sync, 1) CUFC_SHUFFLE(shfl_up_sync, 0) CUFC_SHUFFLE(shfl_down_sync, 0) CUFC_SHUFFLE(shfl_xor_sync, 0)

#define CUFC_CACHED(load, store) \
  template <class T> inline T load(T *address) { return __##load(address); } \
  template <class T> inline Complex<T> load(Complex<T> *z) { return {load(&z->re), load(&z->im)}; } \
  template <class T> inline void store(T *address, T value) { __##store(address, value); } \
  template <class T> inline void store(Complex<T> *z, Complex<T> w) { store(&z->re, w.re), store(&z->im, w.im); }
CUFC_CACHED(ldca, stwb) CUFC_CACHED(ldcg, stcg) CUFC_CACHED(ldcs, stcs) CUFC_CACHED(ldcv, stwt)
template <class T> inline T ldg(T *address) { return __ldg(address); }
template <class T> inline Complex<T> ldg(Complex<T> *z) { return {ldg(&z->re), ldg(&z->im)}; }
template <class T> inline T ldlu(T *address) { return ldcs(address); }  // the same on global memory

template <class T> inline T atomiccas(T *at, T expected, T value) { return unword<T>(atomicCAS(word_at(at), word(expected), word(value))); }
template <class T> inline T atomicexch(T *at, T value) { return unword<T>(atomicExch(word_at(at), word(value))); }
template <class T> inline T atomicand(T *at, T value) { return atomicAnd(word_at(at), word(value)); }
template <class T> inline T atomicor(T *at, T value) { return atomicOr(word_at(at), word(value)); }
template <class T> inline T atomicxor(T *at, T value) { return atomicXor(word_at(at), word(value)); }
template <class T> inline T atomicadd(T *at, T value) { return atomicAdd(at, value); }
inline long atomicadd(long *at, long value) { return atomicAdd(word_at(at), word(value)); }
inline int atomicmax(int *at, int value) { return atomicMax(at, value); }
inline int atomicmin(int *at, int value) { return atomicMin(at, value); }
inline long atomicmax(long *at, long value) { return atomicMax(reinterpret_cast<long long *>(at), value); }
inline long atomicmin(long *at, long value) { return atomicMin(reinterpret_cast<long long *>(at), value); }
inline int atomicinc(int *at, int limit) { return atomicInc(word_at(at), limit); }
inline int atomicdec(int *at, int limit) { return atomicDec(word_at(at), limit); }

#ifdef CUFC_USES_HALF
#define CUFC_LOAD_HALF(load) inline Half load(Half *at) { return half_of_bits(__##load(&at->bits)); }
#define CUFC_STORE_HALF(store) inline void store(Half *at, Half x) { __##store(&at->bits, x.bits); }
CUFC_LOAD_HALF(ldg) CUFC_LOAD_HALF(ldca) CUFC_LOAD_HALF(ldcg) CUFC_LOAD_HALF(ldcs) CUFC_LOAD_HALF(ldcv)
CUFC_STORE_HALF(stwb) CUFC_STORE_HALF(stcg) CUFC_STORE_HALF(stcs) CUFC_STORE_HALF(stwt)
inline Half atomicadd(Half *at, Half x) { asm volatile("atom.add.noftz.f16 %0, [%1], %0;" : "+h"(x.bits) : "l"(at) : "memory"); return x; }
#endif
// clang-format on

template <class T, class F>
inline T atomic_update(T *at, F change) {
  T seen = *static_cast<volatile T *>(at), expected;
  do {
    expected = seen;
    seen = atomiccas(at, expected, change(expected));
  } while (word(seen) != word(expected));
  return seen;
}

// Zero, but one that the optimiser cannot see if a step past `stop` would overflow. It drops the
// exit of a loop that it knows to end there. ptxas does see the zero, and folds it away.
template <int Step>
inline int veil(int stop) {
  int zero;
  asm("mov.u32 %0, 0;" : "=r"(zero));
  return (Step > 0 ? stop > 2147483647l - Step : stop < -2147483648l - Step) ? zero : 0;
}

inline unsigned thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
inline unsigned block_in_grid() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}
inline unsigned blocks_in_grid() { return gridDim.x * gridDim.y * gridDim.z; }

#ifndef CUFC_SHARED_ALIGNMENT
#define CUFC_SHARED_ALIGNMENT 16
#endif

template <class P>
inline P dynamic_shared(long offset) {
  extern __shared__ __align__(CUFC_SHARED_ALIGNMENT) char area[];
  return reinterpret_cast<P>(area + offset);
}

// The driver gives each cooperative launch a counter of its own: the second word at the address in
// these two registers. CUDA's cooperative_groups/details/driver_abi.h describes it.
inline unsigned &grid_arrivals() {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  return reinterpret_cast<unsigned *>(static_cast<unsigned long>(high) << 32 | low)[1];
}

// The arrivals of one round add up to 2^31, so the top bit flips when the last block arrives.
inline void syncgrid() {
  unsigned &arrivals = grid_arrivals();
  __syncthreads();
  if (thread_in_block() == 0) {
    __threadfence();
    const unsigned share = block_in_grid() == 0 ? (1u << 31) - (blocks_in_grid() - 1) : 1;
    const unsigned before = atomicAdd(&arrivals, share);
    for (unsigned seen; !((before ^ (seen = *static_cast<volatile unsigned *>(&arrivals))) >> 31);)
      // After a stop, each block takes its arrival back, since later launches may get the counter.
      if (kSurvivesStop && has_stopped() && atomicCAS(&arrivals, seen, seen - share) == seen) break;
    __threadfence();
  }
  __syncthreads();
  leave_if_stopped();
}

template <class T>
inline void pipelinememcpyasync(T *to, const T *from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
    if (alignof(T) == sizeof(T) && __isShared(to) && __isGlobal(from)) {
      const unsigned shared = __cvta_generic_to_shared(to);
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(from),
                   "n"(sizeof(T))
                   : "memory");
      return;
    }
  }
#endif
  *to = *from;
}

inline void pipelinecommit() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;");
#endif
}

// Waiting for more than was asked is allowed, and the instruction needs a constant.
inline void pipelinewaitprior(long pending) {
#if __CUDA_ARCH__ >= 800
  if (pending >= 2)
    asm volatile("cp.async.wait_group 2;" ::: "memory");
  else if (pending == 1)
    asm volatile("cp.async.wait_group 1;" ::: "memory");
  else
    asm volatile("cp.async.wait_group 0;" ::: "memory");
#endif
}

}  // namespace cufc

#include "gpu_loops.h"
#include "gpu_outlined.h"
#include "threads.h"
