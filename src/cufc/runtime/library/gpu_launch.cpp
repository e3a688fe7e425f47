// Loads GPU code, and launches kernels.
#include "gpu_launch.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "activity.h"
#include "captures.h"
#include "errors.h"
#include "gpu_marks.h"
#include "gpu_refitting.h"
#include "gpu_stops.h"
#include "sizes.h"

namespace cufc::gpu {
namespace {

struct LoadedLibrary {
  cudaLibrary_t handle = nullptr;
  std::map<std::string, const void *, std::less<>> functions;
  std::set<std::string> connected;  // those of its variables that the runtime has filled
};

struct LoadedKernel {
  std::atomic<const void *> variants[2] = {}, merged{nullptr};
  std::atomic<bool> is_connected{false};
  std::atomic<int> most_threads[2] = {};  // for which each variant has registers
  std::atomic<short> waves[2][33] = {};   // by variant, and by warps in a block
};

std::mutex loading;

// `slot` holds an array with an element for each device, made on first use.
template <class T>
T &for_device(void *&slot, int device) {
  void *all = __atomic_load_n(&slot, __ATOMIC_ACQUIRE);
  if (!all) {
    T *made = new T[kMostDevices];
    if (__atomic_compare_exchange_n(&slot, &all, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      all = made;
    else
      delete[] made;
  }
  return static_cast<T *>(all)[device];
}

template <class T>
T &for_current_device(void *&slot) {
  return for_device<T>(slot, current_device());
}

// A cubin runs within its major version. PTX runs on anything later, if the driver is new enough.
const Image &best_image(const Image *images) {
  const int mine = architecture_of(current_device());
  if (mine < kOldestArchitecture)
    fail(cudaErrorNoKernelImageForDevice,
         why_too_old(current_device()) + "; hide it with CUDA_VISIBLE_DEVICES");
  const Image *best = nullptr;
  const auto merit = [](const Image *image) {
    return std::pair(!image->is_ptx, image->architecture);
  };
  for (const Image *image = images; image->bytes; ++image) {
    const bool runs =
        image->architecture <= mine && (image->is_ptx || image->architecture / 10 == mine / 10);
    if (runs && (!best || merit(image) > merit(best))) best = image;
  }
  if (!best)
    fail(cudaErrorNoKernelImageForDevice,
         "this program has no code for this GPU; build it with -gpu=cc" + std::to_string(mine));
  return *best;
}

// The caller holds the mutex.
LoadedLibrary &loaded(Library &library, JitOptions jit = {}) {
  LoadedLibrary &state = for_current_device<LoadedLibrary>(library.loaded);
  if (state.handle) return state;
  const OutsideCaptures outside;
  check(cudaLibraryLoadData(&state.handle, best_image(library.images).bytes, jit.names, jit.values,
                            jit.count, nullptr, nullptr, 0));
  return state;
}

// Before a kernel's first launch, fills the variables of its library that it needs.
void connect(Kernel &kernel, void **arguments, Stream stream) {
  LoadedKernel &state = for_current_device<LoadedKernel>(kernel.loaded);
  if (state.is_connected) return;
  const OutsideCaptures outside;
  std::lock_guard lock(loading);
  LoadedLibrary &library = loaded(*kernel.library);
  const auto once = [&](const char *symbol, auto fill) {
    if (library.connected.count(symbol)) return;
    void *variable;
    size_t bytes;
    check(cudaLibraryGetGlobal(&variable, &bytes, library.handle, symbol));
    fill(variable);
    library.connected.insert(symbol);
  };
  for (const Special *constant = kernel.constants; constant->bytes; ++constant)
    once(constant->symbol, [&](void *copy) {
      add_copy_of_constant(*static_cast<void **>(arguments[constant->argument]), copy, stream);
    });
  if (kernel.stops)
    once("cufc_stop_report",
         [&](void *variable) { connect_stop_report(variable, kernel.library); });
  state.is_connected = true;
}

dim3 dim3_of(const long extents[3]) { return dim3(extents[0], extents[1], extents[2]); }

// Each launch asks several times, and nearly always for a power of two.
long divided_up(long count, long size) {
  return size & (size - 1) ? (count + size - 1) / size : (count + size - 1) >> __builtin_ctzl(size);
}

// Only in a grid so large that a quarter of it still fills the GPU many times.
bool gains_by_merging(const Configuration &shape) {
  const long *grid = shape.grid, *block = shape.block;
  const bool wastes_little = grid[0] % kMergedBlocks == 0 || grid[0] >= 16 * kMergedBlocks;
  return block[0] * block[1] * block[2] <= 256 && wastes_little &&
         grid[0] * grid[1] * grid[2] >= 1 << 16 && shape.shared_bytes == 0 &&
         shape.blocks_in_cluster() == 1;
}

const void *merged_function_of(Kernel &kernel) {
  auto &known = for_current_device<LoadedKernel>(kernel.loaded).merged;
  if (!known) known = function_in(*kernel.library, kernel.merged);
  return known;
}

bool lacks_registers(Kernel &kernel, bool general, long threads) {
  if (threads <= 256) return false;  // each can have all the registers that a thread may
  auto &most = for_current_device<LoadedKernel>(kernel.loaded).most_threads[general];
  if (!most) {
    const OutsideCaptures outside;
    cudaFuncAttributes attributes = {};
    check(cudaFuncGetAttributes(&attributes, function_of(kernel, general)));
    most = attributes.maxThreadsPerBlock;
  }
  return threads > most;
}

const void *function_on(int device, Kernel &kernel, bool general) {
  auto &known = for_device<LoadedKernel>(kernel.loaded, device).variants[general];
  const Variant &variant = kernel.variants[general];
  if (!known)
    known = function_in(*(variant.library ? variant.library : kernel.library), variant.name);
  return known;
}

// The driver's own routine is quicker than CUDA's runtime. That is left to give a thread its
// context, to judge a stream that may be another device's, and to report a failure.
cudaError_t launch_plainly(const void *function, dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes, cudaStream_t stream) {
  static const auto in_driver =
      from_driver<int(const void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                      unsigned, cudaStream_t, void **, void **)>("cuLaunchKernel");
  thread_local bool has_context = false;
  const bool is_plain = std::exchange(has_context, true) && (!stream || has_one_device()) &&
                        shared_bytes <= __INT_MAX__ && !any_capture();
  if (is_plain && in_driver &&
      !in_driver(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                 arguments, nullptr))
    return cudaSuccess;
  return cudaLaunchKernel(function, grid, block, arguments, shared_bytes, stream);
}

void start(ReadyLaunch &ready, const Kernel &kernel, const Configuration &shape) {
  if (kernel.added_arguments < 0)
    note_unmarked_kernel(kernel, shape);
  else
    ready.mark = mark_for(kernel, shape);
  const auto launcher = kernel.cooperative ? cudaLaunchCooperativeKernel : launch_plainly;
  const profile::Launching timed(ready.function, ready.block, shape.shared_bytes);
  const cudaError_t code = launcher(ready.function, ready.grid, ready.block, ready.arguments,
                                    shape.shared_bytes, handle(shape.stream));
  if (code != cudaSuccess && !is_fault(code)) withdraw_mark(shape.stream);
  check(code);
}

// The blocks that the whole GPU holds at once.
long wave_of(Kernel &kernel, bool general, long threads) {
  auto &known = for_current_device<LoadedKernel>(kernel.loaded).waves[general][(threads + 31) / 32];
  if (!known) {
    int blocks;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_of(kernel, general),
                                                        threads, 0));
    known = std::max(blocks, 1) * attribute(cudaDevAttrMultiProcessorCount);
  }
  return known;
}

// A small loop ends soonest with a thread for each iteration.
long iterations_at_once(const Kernel &kernel, const long counts[3]) {
  constexpr double kMostSingleIterations = 1 << 16;
  if (!kernel.most_at_once) return kernel.iterations_at_once;
  return double(counts[0]) * counts[1] * counts[2] <= kMostSingleIterations ? 1
                                                                            : kernel.most_at_once;
}

void choose_block(const Kernel &kernel, const long counts[3], Configuration &shape) {
  // A small block leaves less of a processor idle while its last warps finish.
  const bool is_small = shape.is_of_directive && kernel.loop_rank > 1 && !kernel.reductions;
  const long most_threads = is_small ? 128 : 256, widest = most_threads / 2;
  long *block = shape.block;
  const auto threads = [&] {
    return std::max(block[0], 1l) * std::max(block[1], 1l) * std::max(block[2], 1l);
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (block[axis] != kChosen) continue;
    long most = std::clamp(most_threads / threads(), 1l, axis == 2 ? 64 : most_threads);
    if (axis == 0 && counts[1] > 1 && block[1] == kChosen) most = std::min(most, widest);
    // The first power of two that covers the count, or else the last that fits.
    block[axis] = 1l << (63 - __builtin_clzl(std::min(most, 2 * std::min(most, counts[axis]) - 1)));
  }
  // Any shape runs every iteration, so a reduction gets whole warps, unless the order counts.
  if (kernel.reductions && threads() % 32 && !shape.is_in_order) {
    if (threads() > 32) block[0] = 32, block[1] = kernel.loop_rank > 1 ? 8 : 1, block[2] = 1;
    while (threads() % 32) ++block[0];
    if (threads() > 1024) block[0] = 32, block[1] = block[2] = 1;
  }
}

}  // namespace

void load(Library &library, JitOptions jit) {
  std::lock_guard lock(loading);
  loaded(library, jit);
}

const void *function_in(Library &library, const char *name) {
  std::lock_guard lock(loading);
  LoadedLibrary &state = loaded(library);
  if (const auto known = state.functions.find(name); known != state.functions.end())
    return known->second;
  cudaKernel_t function;
  check(cudaLibraryGetKernel(&function, state.handle, name));
  return state.functions[name] = function;
}

const void *function_of(Kernel &kernel, bool general) {
  return function_on(current_device(), kernel, general);
}

ReadyLaunch::ReadyLaunch(Kernel &kernel, bool general, const Configuration &shape, void **given)
    : grid(dim3_of(shape.grid)),
      block(dim3_of(shape.block)),
      arguments(given),
      kernel_(kernel),
      shape_(shape) {
  const int device = use_current_device();
  if (shape.blocks_in_cluster() > 1 && best_image(kernel.library->images).architecture < 90)
    fail(cudaErrorNoKernelImageForDevice, "clusters need a GPU of cc90 or later, and -gpu=cc90");
  const long threads = shape.block[0] * shape.block[1] * shape.block[2];
  // Checks take registers. So the general variant of a checked kernel is made to fit any block.
  general = general || (kernel.stops && lacks_registers(kernel, false, threads));
  const bool is_too_wide = kernel.added_arguments >= 0 && lacks_registers(kernel, general, threads);
  Kernel &code = is_too_wide ? refitted(kernel, general, threads) : kernel;
  if (kernel.constants->bytes || kernel.stops) connect(code, arguments, shape.stream);
  for (const Special *constant = kernel.constants; constant->bytes; ++constant)
    update_lagging_copies(*static_cast<void **>(arguments[constant->argument]), shape.stream);
  if (kernel.prints) note_printing();
  if (kernel.reductions) {
    added_.scratch = scratch_for(shape.stream, kernel.reductions);
    arguments[kernel.scratch_argument] = &added_.scratch;
  }
  const bool merges = kernel.merged && !general && gains_by_merging(shape);
  function = merges ? merged_function_of(kernel) : function_on(device, code, general);
  if (shape.returns_any(kernel)) redirect_results();
  if (kernel.added_arguments < 0) return;  // it is in CUDA C
  void **next = arguments + kernel.added_arguments;
  if (merges) {
    *next++ = &(added_.blocks = grid.x);
    grid.x = divided_up(grid.x, kMergedBlocks);
  }
  *next++ = &mark;
  if (kernel.reductions) *next = &added_.reply;
}

ReadyLaunch::~ReadyLaunch() {
  for (size_t at = 0; at < homes_.size(); ++at)
    if (homes_[at]) address_of(kernel_.results[at]) = homes_[at];
}

void ReadyLaunch::redirect_results() {
  long room = 0;
  for (const Special *result = kernel_.results; result->bytes; ++result)
    room += Results::kMostPadding + bytes_of(*result);
  results_.emplace(room);
  for (const Special *result = kernel_.results; result->bytes; ++result) {
    void *&address = address_of(*result);
    if (homes_.emplace_back(shape_.returns(*result) ? address : nullptr))
      address = results_->add(result->bytes == kSizeFollows ? nullptr : address, bytes_of(*result));
  }
  added_.reply = results_->reply();
}

void ReadyLaunch::take_results() {
  if (!results_) return;
  if (kernel_.reductions)
    results_->await_reply(shape_.stream);
  else
    check(wait_for_stream(shape_.stream));
  const Special *result = kernel_.results;
  for (void *home : homes_) {
    if (home) std::memcpy(home, address_of(*result), bytes_of(*result));
    ++result;
  }
}

void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) {
  ReadyLaunch ready(kernel, general, shape, arguments);
  start(ready, kernel, shape);
  ready.take_results();
}

void shape_loop(Kernel &kernel, const long trips[3], Configuration &shape, bool &general) {
  const long idle = trips[0] < kLeastAlignedRow ? 0 : shape.idle_threads;
  const long counts[3] = {trips[0] + idle, trips[1], trips[2]};
  const long most[3] = {__INT_MAX__, 65535, 65535};
  long *grid = shape.grid, *block = shape.block;
  choose_block(kernel, counts, shape);
  const int outermost = std::min(kernel.loop_rank, 3) - 1;
  bool covers = true;
  for (int axis = 0; axis < 3; ++axis) {
    const long at_once = axis == outermost ? iterations_at_once(kernel, counts) : 1;
    const long covering = divided_up(counts[axis], block[axis] * at_once);
    const bool is_enough =
        grid[axis] == kChosen || grid[axis] >= divided_up(counts[axis], block[axis]);
    covers &= is_enough && covering <= most[axis] && counts[axis] < kMostCoveredIterations;
    grid[axis] = std::min(is_enough ? covering : grid[axis], most[axis]);
  }
  general |= kernel.covers_loop && !covers;
  if (!kernel.reductions) return;
  // One wave of blocks: each pays for a partial result, and a second wave would be mostly empty.
  const auto blocks = [&] { return grid[0] * grid[1] * grid[2]; };
  const long limit =
      std::min<long>(wave_of(kernel, general, block[0] * block[1] * block[2]), kMostReducingBlocks);
  for (int axis = 2; axis >= 0 && blocks() > limit; --axis)
    grid[axis] = std::max(limit / (blocks() / grid[axis]), 1l);
}

Library &service_library() {
  static Library service{cufc_service_images};
  return service;
}

void start_service(const char *name, long blocks, void **arguments, int count, Stream stream) {
  Mark mark = mark_for_service(stream);
  arguments[count] = &mark;
  const void *const function = function_in(service_library(), name);
  const profile::Launching timed(function, dim3(kServiceThreads), 0);
  check(cudaLaunchKernel(function, dim3(blocks), dim3(kServiceThreads), arguments, 0,
                         handle(stream)));
}

}  // namespace cufc::gpu
