// The CPU as a device. Work runs at once on all cores, so every stream is always idle.
#include "cpu_backend.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstring>
#include <vector>

#include "arithmetic_traps.h"
#include "cpu_captures.h"
#include "cpu_clusters.h"
#include "cpu_crew.h"
#include "cpu_faults.h"
#include "cpu_launches.h"
#include "cpu_memory.h"
#include "cpu_observer.h"
#include "errors.h"
#include "numbers_by_type.h"
#include "sizes.h"
#include "workers.h"

namespace cufc::cpu {
namespace {

constexpr long kBytesPerTask = 1 << 20;
// Loops are cut up without regard to the number of workers, so reductions always round alike.
constexpr long kMostLoopBlocks = 256, kLeastLightIterations = 8192;

constexpr int kLeastVectorWidth = 4;

// A short loop of known cost is cut finely, so that it can run where the loops beside it left their
// data. Where one call runs many blocks, a cut costs next to nothing.
long blocks_of_loop(const Kernel &kernel, long iterations, bool is_wide) {
  const long least = kernel.iterations_at_once > 1 ? kLeastLightIterations : is_wide ? 16 : 1;
  const long blocks = std::clamp(iterations / least, 1l, kMostLoopBlocks);
  if (!kernel.picoseconds || blocks == kMostLoopBlocks) return blocks;
  const long shortest = kernel.takes_ranges ? std::min(iterations / 8, 16l) : 0;
  const long fine = std::max({blocks, std::min(iterations / 512, 64l), shortest});
  return 1l << (63 - __builtin_clzl(fine));  // most counts of workers divide it
}

void require_instructions(const Kernel &kernel, const char *where) {
  if (const char *name = kernel.library->missing_instructions())
    stop(where, std::string("this kernel was built for a CPU with ") + name +
                    ", which this one lacks; build it here, or with -tp=px for any CPU");
}

// It lasts until this thread's next launch that needs more.
void **scratch_for(int reductions) {
  thread_local std::vector<long double> scratch;
  thread_local void *address;
  scratch.resize(std::max(scratch.size(), scratch_bytes(reductions) / sizeof(long double)));
  address = std::memset(scratch.data(), 0, scratch_bytes(0));  // a fault may have left a count
  return &address;
}

Launch prepared(Kernel &kernel, bool general, const Configuration &shape, void **arguments) {
  require_resources(kernel, shape);
  require_instructions(kernel, shape.where);
  general |= kernel.needs_width && !kernel.loop_rank && shape.block[0] < kLeastVectorWidth;
  if (kernel.reductions) arguments[kernel.scratch_argument] = scratch_for(kernel.reductions);
  return Launch(kernel, general, shape, arguments);
}

bool needs_crew(const Kernel &kernel, const Configuration &shape) {
  return kernel.polls || shape.blocks_in_cluster() > 1;
}

// What holds while kernels run.
struct Running {
  const RunningLaunch launch;
  const DeviceAccess access;
  const QuietArithmetic quiet;
};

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

  void wait(Stream stream) override { require_live(stream), check(fault()); }
  cudaError_t wait_for_device(int) override {
    return invalidate_all_captures() ? cudaErrorStreamCaptureUnsupported : fault();
  }

  void copy(const Plan &plan, Stream stream) override {
    require_live(stream), queue_copy(plan, stream);
  }

  void call_on_host(HostCall call, Stream) override { check(fault()), call.function(call.data); }

  void queue_copy(const Plan &plan, Stream) override {
    check(fault());
    const DeviceAccess access(plan.to.base, plan.from.base);
    const long bytes = plan.bytes();
    parallel_for((bytes + kBytesPerTask - 1) / kBytesPerTask, [&](long task) {
      copy_on_host(plan, task * kBytesPerTask, std::min((task + 1) * kBytesPerTask, bytes));
    });
  }

  void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape,
                  bool &general) override {
    const long total = counts[0] * counts[1] * counts[2];
    const bool is_wide = kernel.needs_width && std::min(counts[0], total / 16) >= kLeastVectorWidth;
    general |= kernel.needs_width && !is_wide;
    // A GPU runs a loop in order if the program gives it one thread.
    const bool is_serial = shape.is_in_order && (kernel.may_carry_values ||
                                                 (kernel.loop_rank == 1 && !kernel.reductions));
    general |= is_serial && kernel.may_carry_values;  // which has no vectors
    std::fill_n(shape.grid, 3, 1);
    std::fill_n(shape.block, 3, 1);
    if (!is_serial) shape.grid[0] = blocks_of_loop(kernel, total, is_wide);
  }

  int resident_blocks(Kernel &, int, long) override { return 1; }
  int processors() override { return worker_count(); }

  void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) override {
    check(fault());
    Launch launch = prepared(kernel, general, shape, arguments);
    const Running running;
    if (observer || needs_crew(kernel, shape))
      run_block_by_block(launch);
    else
      run_in_order(&launch, 1);
    if (shape.returns_any(kernel)) check(fault());
  }

  size_t launch_together(LaunchList list) override {
    if (observer || fault() != cudaSuccess) return 0;
    thread_local std::vector<Launch> launches;
    launches.clear();
    try {
      for (size_t at = 0; at < std::min<size_t>(list.count, kMostPhases); ++at) {
        const auto &[kernel, general, shape, arguments] = list[at];
        if (needs_crew(*kernel, shape)) break;
        launches.push_back(prepared(*kernel, general, shape, arguments));
      }
    } catch (const Failure &) {  // that launch meets it again, when it goes alone
    }
    if (launches.size() < 2) return 0;
    const Running running;
    const size_t begun = run_in_order(launches.data(), launches.size());
    const KernelLaunch &last = list[begun - 1];
    const bool has_lost_results = fault() != cudaSuccess && last.shape.returns_any(*last.kernel);
    return begun - has_lost_results;  // that one reports the fault when it is launched again
  }

  void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) override {
    wait(stream);
    const DeviceAccess access(numbers.base, nullptr);
    const QuietArithmetic quiet;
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

  long find(Numbers numbers, const void *value, bool from_back, Stream) override {
    const DeviceAccess access(numbers.base, nullptr);
    long position = 0;
    with_type(numbers.type, [&](auto zero) {
      using T = decltype(zero);
      const T *first = static_cast<const T *>(numbers.base);
      const auto search = [&](auto start) {
        return std::find(start, start + numbers.count, *static_cast<const T *>(value)) - start;
      };
      position = from_back ? search(std::reverse_iterator(first + numbers.count)) : search(first);
    });
    return position;
  }
};

}  // namespace

void require_resources(const Kernel &kernel, const Configuration &shape) {
  if (shape.shared_bytes > std::max(kernel.most_dynamic_bytes, 48 * 1024 - kernel.shared_bytes))
    fail(cudaErrorInvalidValue, "the kernel asks for too much shared memory");
  if (shape.blocks_in_cluster() >
      (kernel.allows_large_clusters ? kMostClusterBlocks : kMostPortableClusterBlocks))
    fail(cudaErrorInvalidClusterSize);
  const long blocks = shape.grid[0] * shape.grid[1] * shape.grid[2];
  if (kernel.cooperative && blocks > std::max<long>(kMostBlocksAtOnce, worker_count()))
    fail(cudaErrorCooperativeLaunchTooLarge);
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
