// The CPU as a device. Work runs at once on all cores, so every stream is always idle.
#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>
#include <vector>

#include "cpu_faults.h"
#include "cpu_memory.h"
#include "errors.h"
#include "numbers_by_type.h"
#include "sizes.h"
#include "workers.h"

namespace cufc::cpu {
namespace {

constexpr long kBytesPerTask = 1 << 20;
// Loops are cut up without regard to the number of workers, so reductions always round alike.
constexpr long kMostLoopBlocks = 256, kLeastLightIterations = 8192;

// All blocks of a cooperative launch run at once, each on a thread of its own.
struct GridBarrier {
  long blocks;
  std::atomic<long> arrived{0};
};

struct Worker {
  Thread block;
  std::vector<long double> shared;
  GridBarrier *grid_barrier;
};
thread_local Worker worker;

void run_blocks(const Variant &variant, const Configuration &shape, void **arguments, long first,
                long end) {
  const long *grid = shape.grid, *block = shape.block;
  worker.shared.resize(shape.shared_bytes / sizeof(long double) + 1);
  worker.block = {{},
                  {},
                  {int(block[0]), int(block[1]), int(block[2])},
                  {int(grid[0]), int(grid[1]), int(grid[2])}};
  run_contained([&] {
    for (long number = first; number < end && fault() == cudaSuccess; ++number) {
      worker.block.blockIdx = {int(number % grid[0]), int(number / grid[0] % grid[1]),
                               int(number / grid[0] / grid[1])};
      variant.run_block(arguments, worker.block);
    }
  });
}

template <class T>
T combine(Reducer reducer, T x, T y) {
  if constexpr (std::is_arithmetic_v<T>) {
    if (reducer == Reducer::max) return y > x || x != x ? y : x;
    if (reducer == Reducer::min) return y < x || x != x ? y : x;
  }
  return x + y;
}

// By halves, which keeps the rounding error of a sum as small as a GPU's.
template <class T>
T total_of(const T *numbers, long count, Reducer reducer) {
  if (count > 128)
    return combine(reducer, total_of(numbers, count / 2, reducer),
                   total_of(numbers + count / 2, count - count / 2, reducer));
  T total = numbers[0];
  for (long at = 1; at < count; ++at) total = combine(reducer, total, numbers[at]);
  return total;
}

class Cpu : public Backend {
 public:
  int current_device() override { return 0; }
  void memory_info(size_t &free, size_t &total) override { cpu::memory_info(free, total); }
  cudaError_t last_error(bool) override { return fault(); }

  void *allocate(int slot, size_t bytes, const Stream *) override {
    return cpu::allocate(bytes, slot == CUFC_DEVICE);
  }
  void release(int, void *address, size_t bytes, const Stream *) override {
    cpu::release(address, bytes);
  }
  void trim() override {}

  void wait(Stream) override { check(fault()); }
  cudaError_t wait_for_device(int) override { return fault(); }

  void copy(const Plan &plan, Stream) override {
    check(fault());
    const DeviceAccess access(plan.to.base, plan.from.base);
    const long bytes = plan.bytes();
    parallel_for((bytes + kBytesPerTask - 1) / kBytesPerTask, [&](long task) {
      copy_on_host(plan, task * kBytesPerTask, std::min((task + 1) * kBytesPerTask, bytes));
    });
  }

  void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape, bool &) override {
    const long least = kernel.iterations_at_once > 1 ? kLeastLightIterations : 1;
    std::fill_n(shape.grid, 3, 1);
    std::fill_n(shape.block, 3, 1);
    shape.grid[0] = std::clamp(counts[0] * counts[1] * counts[2] / least, 1l, kMostLoopBlocks);
  }

  int resident_blocks(Kernel &, int, long) override { return 1; }
  int processors() override { return worker_count(); }

  void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) override {
    check(fault());
    if (shape.shared_bytes > std::max(kernel.most_dynamic_bytes, 48 * 1024 - kernel.shared_bytes))
      fail(cudaErrorInvalidValue, "the kernel asks for too much shared memory");
    const long blocks = shape.grid[0] * shape.grid[1] * shape.grid[2];
    const Variant &variant = kernel.variants[general];
    thread_local std::vector<long double> scratch;
    void *scratch_address = nullptr;
    if (kernel.reductions) {
      scratch.resize(
          std::max(scratch.size(), scratch_bytes(kernel.reductions) / sizeof(long double)));
      scratch_address = scratch.data();
      arguments[kernel.scratch_argument] = &scratch_address;
    }
    watch_for_faults();
    const DeviceAccess access;
    if (kernel.cooperative) {
      run_together(variant, shape, arguments, blocks);
    } else {
      const long tasks = std::min(blocks, 32l * worker_count());
      parallel_for(tasks, [&](long task) {
        run_blocks(variant, shape, arguments, blocks * task / tasks, blocks * (task + 1) / tasks);
      });
    }
    if (kernel.results->bytes) check(fault());
  }

  void reduce(Numbers numbers, Reducer reducer, void *result, Stream) override {
    check(fault());
    const DeviceAccess access(numbers.base, nullptr);
    const long tasks =
        std::clamp(numbers.count / (16 * kLeastLightIterations), 1l, kMostLoopBlocks);
    with_type(numbers.type, [&](auto zero) {
      using T = decltype(zero);
      std::vector<T> totals(tasks);
      parallel_for(tasks, [&](long task) {
        const long first = numbers.count * task / tasks, end = numbers.count * (task + 1) / tasks;
        totals[task] = total_of(static_cast<const T *>(numbers.base) + first, end - first, reducer);
      });
      T &total = *static_cast<T *>(result);
      total = combine(reducer, total, total_of(totals.data(), tasks, reducer));
    });
  }

  long find(Numbers numbers, const void *value, Stream) override {
    const DeviceAccess access(numbers.base, nullptr);
    long position = 0;
    with_type(numbers.type, [&](auto zero) {
      using T = decltype(zero);
      const T *first = static_cast<const T *>(numbers.base);
      position = std::find(first, first + numbers.count, *static_cast<const T *>(value)) - first;
    });
    return position;
  }

 private:
  static void run_together(const Variant &variant, const Configuration &shape, void **arguments,
                           long blocks) {
    constexpr long kMostBlocks = 1024;
    if (blocks > std::max<long>(kMostBlocks, worker_count()))
      fail(cudaErrorCooperativeLaunchTooLarge);
    GridBarrier barrier{blocks};
    std::vector<std::thread> threads;
    for (long number = 0; number < blocks; ++number)
      threads.emplace_back([&, number] {
        worker.grid_barrier = &barrier;
        run_blocks(variant, shape, arguments, number, number + 1);
      });
    for (std::thread &thread : threads) thread.join();
  }
};

}  // namespace

const Thread &block() { return worker.block; }

char *dynamic_shared() { return reinterpret_cast<char *>(worker.shared.data()); }

void grid_barrier() {
  GridBarrier *const grid = worker.grid_barrier;
  if (!grid) trap();  // only a grid_global kernel may wait for its grid
  barrier(false);
  if (thread_in_block() == 0) {
    const long opening = (grid->arrived++ / grid->blocks + 1) * grid->blocks;
    while (grid->arrived < opening && fault() == cudaSuccess) std::this_thread::yield();
  }
  barrier(false);
}

void set_rounding(Rounding mode) {
  const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  std::fesetround(modes[int(mode)]);
}

long nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace cufc::cpu

cufc::Backend &cufc::cpu_backend() { return immortal<cpu::Cpu>(); }
