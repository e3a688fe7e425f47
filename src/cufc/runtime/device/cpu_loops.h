// How the CPU runs a block of threads, or its share of a kernel loop.
#pragma once

namespace cufc {

template <class F>
inline void each_thread(const Thread &first, F body) {
  const Thread block = first;
  for (int z = 0; z < block.blockDim.z; ++z)
    for (int y = 0; y < block.blockDim.y; ++y)
      for (int x = 0; x < block.blockDim.x; ++x)
        body(Thread{{x, y, z}, block.blockIdx, block.blockDim, block.gridDim});
}

template <class F>
inline void each_fiber(const Thread &first, F body) {
  const auto run = [](const void *erased, const Thread &self) {
    (*static_cast<const F *>(erased))(self);
  };
  cpu::run_fibers(first, run, &body);
}

// Runs iterations `first` up to `end` of a nest, counted in array element order.
template <class F>
inline void run_range(F body, long first, long end, long) {
  for (long x = first; x < end; ++x) body(x);
}

template <class F, class... Counts>
inline void run_range(F body, long first, long end, long nx, long ny, Counts... outer) {
  long row = first / nx;
  const auto run_row = [&](auto... others) {
    const long start = row++ * nx, stop = min(end - start, nx);
    for (long x = max(first - start, 0l); x < stop; ++x) body(x, others...);
  };
  run_range(run_row, row, (end + nx - 1) / nx, ny, outer...);
}

template <int AtOnce, class F, class... Counts>
inline void for_each(F body, Counts... counts) {
  const long total = (counts * ...), block = block_in_grid(), blocks = blocks_in_grid();
  const long share = total / blocks, extra = total % blocks;
  const long first = block * share + min(block, extra);
  run_range(body, first, first + share + (block < extra), counts...);
}

template <class Op, class T>
inline void deposit(Byte *scratch, int slot, T partial) {
  partials<T>(scratch, slot)[block_in_grid()] = partial;
}

inline bool is_last_block(Byte *scratch) {
  const int last = blocks_in_grid() - 1;
  const auto next = [=](int arrived) { return arrived == last ? 0 : arrived + 1; };
  return atomic_update(reinterpret_cast<int *>(scratch), next) == last;
}

template <class Op, class T>
inline void collect(Byte *scratch, int slot, T *result) {
  const T *all = partials<T>(scratch, slot);
  T total = all[0];
  for (unsigned at = 1; at < blocks_in_grid(); ++at) total = Op::apply(total, all[at]);
  *result = Op::apply(*result, total);
}

}  // namespace cufc
