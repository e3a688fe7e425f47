// Kernel loops and their reductions on the GPU. Any grid covers every iteration.
#pragma once

namespace cufc {

template <class F>
inline void for_merged_blocks(unsigned blocks, F run) {
#pragma unroll
  for (int at = 0; at < kMergedBlocks; ++at) {
    const unsigned x = blockIdx.x * kMergedBlocks + at;
    if (x < blocks) run({x, blockIdx.y, blockIdx.z}, {blocks, gridDim.y, gridDim.z});
  }
}

#define CUFC_FIRST(axis) (long(blockIdx.axis) * blockDim.axis + threadIdx.axis)
#define CUFC_STEP(axis) (long(gridDim.axis) * blockDim.axis)

// Several iterations with no test between them let their loads be in flight together.
template <int AtOnce, class F>
__forceinline__ void stride_through(long first, long step, long count, F body) {
  if constexpr (AtOnce > 1) {
#pragma unroll 1
    for (; first + (AtOnce - 1) * step < count; first += AtOnce * step) {
#pragma unroll
      for (int ahead = 0; ahead < AtOnce; ++ahead) body(first + ahead * step);
    }
  }
#pragma unroll 1
  for (; first < count; first += step) body(first);
}

template <int AtOnce, class F>
__forceinline__ void for_each(F body, long nx) {
  stride_through<AtOnce>(CUFC_FIRST(x), CUFC_STEP(x), nx, body);
}

template <int AtOnce, class F>
__forceinline__ void for_each(F body, long nx, long ny) {
  stride_through<1>(CUFC_FIRST(x), CUFC_STEP(x), nx, [&](long x) {
    stride_through<AtOnce>(CUFC_FIRST(y), CUFC_STEP(y), ny, [&](long y) { body(x, y); });
  });
}

template <int AtOnce, class F>
__forceinline__ void for_each(F body, long nx, long ny, long nz) {
  for_each<1>(
      [&](long x, long y) {
        stride_through<AtOnce>(CUFC_FIRST(z), CUFC_STEP(z), nz, [&](long z) { body(x, y, z); });
      },
      nx, ny);
}

// The loops beyond the second share z.
template <int AtOnce, class F, class... Counts>
__forceinline__ void for_each(F body, long nx, long ny, long nz, long nw, Counts... outer) {
  for_each<1>([&](long x, long y, long z, auto... rest) { body(x, y, z % nz, z / nz, rest...); },
              nx, ny, nz * nw, outer...);
}

// The same, but each thread keeps the order of the source's nest.
template <class F>
__forceinline__ void for_each_in_order(F body, long nx, long ny) {
  stride_through<1>(CUFC_FIRST(y), CUFC_STEP(y), ny, [&](long y) {
    stride_through<1>(CUFC_FIRST(x), CUFC_STEP(x), nx, [&](long x) { body(x, y); });
  });
}

template <class F>
__forceinline__ void for_each_in_order(F body, long nx, long ny, long nz) {
  stride_through<1>(CUFC_FIRST(z), CUFC_STEP(z), nz, [&](long z) {
    for_each_in_order([&](long x, long y) { body(x, y, z); }, nx, ny);
  });
}

template <class F, class... Counts>
__forceinline__ void for_each_in_order(F body, long nx, long ny, long nz, long nw,
                                       Counts... outer) {
  for_each_in_order(
      [&](long x, long y, long z, auto... rest) { body(x, y, z % nz, z / nz, rest...); }, nx, ny,
      nz * nw, outer...);
}

// Where the grid covers the loop, a thread runs only its own iterations, which lie `apart` from
// `first` on. If there are enough `threads`, that is only the one that has its `number`.
template <int AtOnce, class F>
__forceinline__ void run_own(int number, unsigned threads, int first, int apart, int count,
                             F body) {
  if (AtOnce > 1 && threads >= count) first = number, count = min(count, number + 1);
  if (AtOnce > 1 && first + (AtOnce - 1) * apart < count) {
#pragma unroll
    for (int ahead = 0; ahead < AtOnce; ++ahead) body(first + ahead * apart);
  } else if (AtOnce > 1) {
#pragma unroll 1
    for (; first < count; first += apart) body(first);
  } else if (first < count) {
    body(first);
  }
}

#define CUFC_OWN(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)
#define CUFC_THREADS(axis) (gridDim.axis * blockDim.axis)

__forceinline__ int idle_threads(int wanted, int nx) { return nx < kLeastAlignedRow ? 0 : wanted; }

template <int AtOnce, class F>
__forceinline__ void for_own(F body, int nx) {
  run_own<AtOnce>(CUFC_OWN(x), CUFC_THREADS(x), blockIdx.x * blockDim.x * AtOnce + threadIdx.x,
                  blockDim.x, nx, body);
}

// Along y or z a thread takes neighbouring iterations, which in a stencil share their loads.
template <int AtOnce, int Idle = 0, class F>
__forceinline__ void for_own(F body, int nx, int ny) {
  const int x = CUFC_OWN(x) - idle_threads(Idle, nx);
  if ((!Idle || x >= 0) && x < nx)
    run_own<AtOnce>(CUFC_OWN(y), CUFC_THREADS(y), CUFC_OWN(y) * AtOnce, 1, ny,
                    [&](int y) { body(x, y); });
}

template <int AtOnce, int Idle = 0, class F>
__forceinline__ void for_own(F body, int nx, int ny, int nz) {
  const int x = CUFC_OWN(x) - idle_threads(Idle, nx), y = CUFC_OWN(y);
  if ((!Idle || x >= 0) && x < nx && y < ny)
    run_own<AtOnce>(CUFC_OWN(z), CUFC_THREADS(z), CUFC_OWN(z) * AtOnce, 1, nz,
                    [&](int z) { body(x, y, z); });
}

// A partial result that is wider than a word travels a word at a time.
template <class T, class F>
inline T by_words(F word_at) {
  unsigned long words[sizeof(T) / 8];
#pragma unroll
  for (unsigned at = 0; at < sizeof(T) / 8; ++at) words[at] = word_at(at);
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

template <class T>
inline T from_lane_above(T value, unsigned distance) {
  if constexpr (sizeof(T) <= 8) {
    return shfl_down_sync(kAllLanes, value, distance);
  } else {
    unsigned long own[sizeof(T) / 8];
    memcpy(own, &value, sizeof value);
    return by_words<T>([&](unsigned at) { return shfl_down_sync(kAllLanes, own[at], distance); });
  }
}

template <class T>
inline T from_other_block(T *address) {
  if constexpr (sizeof(T) <= 8) {
    return ldcg(address);
  } else {
    return by_words<T>(
        [&](unsigned at) { return ldcg(reinterpret_cast<unsigned long *>(address) + at); });
  }
}

// The total of the first `threads` values, in thread 0.
template <class Op, class T>
inline T block_total(T value, unsigned threads) {
  __shared__ T of_warp[32];
  const unsigned thread = thread_in_block(), lane = thread % 32;
  const auto fold = [&](unsigned position, unsigned count) {
#pragma unroll 1
    for (unsigned distance = count > 16 ? 16 : count > 8 ? 8 : 4; distance; distance /= 2) {
      const T other = from_lane_above(value, distance);
      if (lane + distance < 32 && position + distance < count) value = Op::apply(value, other);
    }
  };
  fold(thread, threads);
  __syncthreads();
  if (lane == 0) of_warp[thread / 32] = value;
  __syncthreads();
  if (thread < 32) {
    const unsigned warps = (threads + 31) / 32;
    value = of_warp[min(lane, warps - 1)];
    fold(lane, warps);
  }
  return value;
}

template <class Op, class T>
inline void deposit(Byte *scratch, int slot, T partial) {
  partial = block_total<Op>(partial, threads_in_block());
  if (thread_in_block() == 0) partials<T>(scratch, slot)[block_in_grid()] = partial;
}

// The count wraps to zero with the last block, ready for the next launch. That block sees what the
// others have stored.
inline bool is_last_block(Byte *scratch) {
  const unsigned last = blocks_in_grid() - 1;
  unsigned before = 0;
  if (thread_in_block() == 0 && last)
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(scratch), "r"(last)
                 : "memory");
  return __syncthreads_or(before == last);
}

template <class Op, class T>
inline T grid_total(Byte *scratch, int slot) {
  T *all = partials<T>(scratch, slot);
  const unsigned blocks = blocks_in_grid(), threads = threads_in_block();
  T total = from_other_block(all + min(thread_in_block(), blocks - 1));
#pragma unroll 1
  for (unsigned at = thread_in_block() + threads; at < blocks; at += threads)
    total = Op::apply(total, from_other_block(all + at));
  return block_total<Op>(total, min(blocks, threads));
}

template <class Op, class T, class Result>
inline void collect(Byte *scratch, int slot, Result *result, const Reply &reply) {
  Result value;
  if (thread_in_block() == 0) value = reply.value_at(result);  // in flight with the partial results
  const T total = grid_total<Op, T>(scratch, slot);
  if (thread_in_block() == 0) Op::finish(&value, total), *result = value;
}

// Collects a kernel's only result, and replies. A fence after the result would wait for its trip
// over PCIe, so another thread makes the fence meanwhile.
template <class Op, class T, class Result>
inline void conclude(Byte *scratch, int slot, Result *result, const Reply &reply) {
  if (!result) return reply.send();
  const bool is_in_halves = reply.takes_in_halves(result);
  Result value;
  if (thread_in_block() == 0) value = reply.value_at(result);
  const T total = grid_total<Op, T>(scratch, slot);
  if (is_in_halves && thread_in_block() == threads_in_block() - 1) reply.announce(sizeof value / 4);
  if (thread_in_block() != 0) return;
  Op::finish(&value, total);
  if (is_in_halves) return reply.send_halves(value);
  *result = value, reply.send();
}

}  // namespace cufc
