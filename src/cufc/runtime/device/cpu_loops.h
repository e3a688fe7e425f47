// How the CPU steps through a range of blocks, or through its share of a kernel loop.
#pragma once

// Within it, X counts along a row of threads, and Slot is the thread's place in its block.
#define CUFC_EACH_ROW                                      \
  for (long Line = 0, Y = 0, Z = 0; !Line || Line < Lines; \
       ++Line, Z += ++Y == Height, Y *= Y < Height)
// Within this, X counts the lanes of a warp.
#define CUFC_EACH_WARP                                                          \
  CUFC_EACH_ROW for (long Warp = 0, WarpSlot = Line * Width; Warp < Width / 32; \
                     ++Warp, WarpSlot += 32)
#define Slot (Line * Width + X)

namespace cufc {

// The least number from `least` on that is `residue` more than a multiple of `step`.
inline long first_at(long least, long residue, long step) {
  return round_up(least + step - residue, step) - step + residue;
}

inline Thread thread_of(const Thread &block, int x, int y, int z) {
  return {{x, y, z}, block.blockIdx, block.blockDim, block.gridDim};
}

// An absent argument has a null address, and the kernel then never uses its value.
template <class T>
inline T value_at(const T *address) {
  return address ? *address : T{};
}

// Takes as many neighbours along x at once as `most_threads` allows, and at least one.
struct Blocks {
  long left, most, taken = 0;
  bool are_the_programs = true;
  volatile cpu::Progress &progress = cpu::progress();

  Blocks(const Thread &self, long count, long most_threads)
      : left(count), most(max(most_threads / volume(self.blockDim), 1l)) {}

  // For a grid-stride loop from `first` to `last`, to which any grid gives the same results. Each
  // block becomes a run of as many as the loop has rounds, if 32 bits can count their threads.
  Blocks(Thread &self, long count, long most_threads, long first, long last)
      : Blocks(self, count, most_threads) {
    constexpr long kLargest = 1 << 30;
    const long stride = long(self.blockDim.x) * self.gridDim.x;
    if (self.gridDim.y > 1 || self.gridDim.z > 1 || stride > kLargest / 4) return;
    if (first < -kLargest / 4 || last > kLargest || last < first || last - first < stride) return;
    const long rounds = (last - first) / stride + 1;
    left *= rounds, self.blockIdx.x *= rounds, self.gridDim.x *= rounds;
    are_the_programs = false;
  }

  bool next(Thread &self) {
    Dim3 &at = self.blockIdx;
    if ((at.x += taken) == self.gridDim.x) {
      at.x = 0;
      if (++at.y == self.gridDim.y) at.y = 0, ++at.z;
    }
    left -= taken;
    taken = min(min(left, most), long(self.gridDim.x - at.x));
    progress.x = at.x, progress.y = at.y, progress.z = at.z;
    progress.count = are_the_programs ? taken : 0;
    return left > 0;
  }
};

// Some blocks' share of a loop nest, in array element order, as pieces of its innermost loop. A
// piece ends with its block, so the same instructions serve an iteration however blocks are dealt.
template <int Rank>
struct Rows {
  long counts[Rank], most, share, longer_blocks, blocks, left, width, at[Rank];

  bool next() {
    at[0] += width, left -= width;
    for (int axis = 0; axis + 1 < Rank && at[axis] == counts[axis]; ++axis)
      at[axis] = 0, ++at[axis + 1];
    if (!left && blocks) --blocks, left = share + (longer_blocks-- > 0);
    width = min(min(left, most), counts[0] - at[0]);
    return left > 0;
  }
};

template <class... Counts>
inline auto rows_of(const Thread &self, long blocks, long widest, Counts... counts) {
  const long total = (counts * ...), first = self.blockIdx.x;
  const long share = total / self.gridDim.x, extra = total % self.gridDim.x;
  Rows<sizeof...(counts)> rows{{counts...}, widest, share, extra - first, blocks, 0, 0, {}};
  long position = first * share + min(first, extra);
  for (unsigned axis = 0; position && axis < sizeof...(counts); position /= rows.counts[axis++])
    rows.at[axis] = position % rows.counts[axis];
  return rows;
}

template <class F>
inline void each_fiber(const Thread &first, F body) {
  const auto run = [](const void *erased, const Thread &self) {
    (*static_cast<const F *>(erased))(self);
  };
  cpu::run_fibers(first, run, &body);
}

// Few blocks are brief ones, whose workers should not have to take turns at a line of memory.
template <class T>
inline T &partial_of(Byte *scratch, int slot, unsigned block, unsigned blocks) {
  constexpr unsigned kInLine = (63 + sizeof(T)) / sizeof(T);
  return partials<T>(scratch, slot)[blocks <= 64 ? block * kInLine : block];
}

template <class Op, class T>
inline void deposit(Byte *scratch, int slot, T partial) {
  partial_of<T>(scratch, slot, block_in_grid(), blocks_in_grid()) = partial;
}

inline bool is_last_block(Byte *scratch) {
  return cpu::ends_last(reinterpret_cast<int *>(scratch));
}

template <class Op, class T, class Result>
inline void collect(Byte *scratch, int slot, Result *result) {
  const unsigned blocks = blocks_in_grid();
  T total = partial_of<T>(scratch, slot, 0, blocks);
  for (unsigned at = 1; at < blocks; ++at)
    total = Op::apply(total, partial_of<T>(scratch, slot, at, blocks));
  Op::finish(result, total);
}

// For memory that only this worker reaches.
namespace alone {
template <class T>
inline T atomicadd(T *at, T value) {
  const T old = *at;
  *at = old + value;
  return old;
}
}  // namespace alone

}  // namespace cufc
