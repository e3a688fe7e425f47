// What every launch does, on either device: its configuration, its checks and its arguments.
#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "activity.h"
#include "captures.h"
#include "directive_hooks.h"
#include "errors.h"
#include "foreign_launches.h"
#include "gfortran.h"
#include "gpu_backend.h"
#include "gpu_marks.h"
#include "pending_stores.h"
#include "runs.h"

namespace cufc {
namespace {

// An argument of one launch may call a function that makes another.
std::vector<Configuration> &configurations() {
  thread_local std::vector<Configuration> stack;
  return stack;
}

Configuration take_configuration() {
  Configuration shape = std::move(configurations().back());
  configurations().pop_back();
  if (shape.stream == 0) shape.stream = default_stream();
  return shape;
}

// From when nvcc's stub takes a configuration until it has returned.
struct ForeignLaunch {
  bool has_work;
  Stream stream;
  cudaError_t earlier_error = cudaSuccess;
  std::optional<Failure> failure{};
};
thread_local std::optional<ForeignLaunch> foreign_launch;
thread_local std::optional<profile::Activity> foreign_activity;

void record_foreign_launch(const Configuration &shape) {
  const TrapsHeld held;
  const profile::Because because({shape.where});
  profile::Activity &activity = foreign_activity.emplace(profile::Kind::kernel, nullptr);
  if (!activity) return;
  profile::describe_shape(activity->launch, shape);
  activity->launch.form = profile::Form::foreign, activity->is_queued = true;
  activity.work_in(shape.stream);
}

void end_foreign_launch(const ForeignLaunch &launch, const std::string &kernel, const char *where) {
  if (foreign_activity && *foreign_activity) (*foreign_activity)->name = profile::intern(kernel);
  foreign_activity.reset();
  if (!on_gpu()) stop(where, "kernel '" + kernel + "' was compiled by nvcc, so it has no CPU code");
  if (launch.failure) return record_launch(*launch.failure, where, launch.has_work);
  const cudaError_t code = cudaPeekAtLastError();
  if (code == launch.earlier_error || code == cudaSuccess || is_fault(code))
    return gpu::mark_end(launch.stream);
  gpu::withdraw_mark(launch.stream);
  record_launch({code, cudaGetErrorString(code)}, where, true);
}

std::string shape_text(const long extents[3]) {
  return "(" + std::to_string(extents[0]) + ", " + std::to_string(extents[1]) + ", " +
         std::to_string(extents[2]) + ")";
}

[[gnu::cold, gnu::noinline]] void refuse_shape(const Configuration &shape, bool has_valid_extents) {
  if (has_valid_extents) fail(cudaErrorInvalidValue, "the size of shared memory is negative");
  fail(cudaErrorInvalidConfiguration, "invalid configuration argument: grid " +
                                          shape_text(shape.grid) + ", block " +
                                          shape_text(shape.block));
}

// The limits of every GPU that CUDA 13 supports. The CPU keeps them, to find the same mistakes.
void check_shape(const Configuration &shape, int most_threads) {
  const auto is_up_to = [](long extent, unsigned long most) { return extent - 1ul < most; };
  const long *grid = shape.grid, *block = shape.block;
  const bool fits = is_up_to(block[0], 1024) && is_up_to(block[1], 1024) &&
                    is_up_to(block[2], 64) && is_up_to(grid[0], __INT_MAX__) &&
                    is_up_to(grid[1], 65535) && is_up_to(grid[2], 65535) &&
                    block[0] * block[1] * block[2] <= most_threads;
  if (!fits || shape.shared_bytes < 0) refuse_shape(shape, fits);
}

void check_clusters(const Configuration &shape) {
  if (shape.blocks_in_cluster() == 1) return;
  for (int axis = 0; axis < 3; ++axis)
    if (shape.grid[axis] % shape.cluster[axis])
      fail(cudaErrorInvalidClusterSize, "the grid " + shape_text(shape.grid) +
                                            " is not a multiple of the cluster " +
                                            shape_text(shape.cluster));
}

// As many whole clusters as the device holds at once.
void fill_device(Kernel &kernel, Configuration &shape) {
  std::copy_n(shape.cluster, 3, shape.grid);
  check_shape(shape, kernel.most_threads);
  const int threads = shape.block[0] * shape.block[1] * shape.block[2];
  const long blocks = device_facts().processors() *
                      device_facts().resident_blocks(kernel, threads, shape.shared_bytes);
  shape.grid[0] *= std::max<long>(blocks / shape.blocks_in_cluster(), blocks > 0);
}

// Of a loop, which any grid covers.
void check_given_shape(Configuration given, int most_threads) {
  for (int axis = 0; axis < 3; ++axis) {
    given.grid[axis] = given.grid[axis] == kChosen ? 1 : std::min(given.grid[axis], 1l);
    if (given.block[axis] == kChosen) given.block[axis] = 1;
  }
  check_shape(given, most_threads);
}

}  // namespace

bool shape_loop(Kernel &kernel, const long *trips, Configuration &shape, bool &general) {
  long counts[3] = {1, 1, 1};
  for (int axis = 0; axis < kernel.loop_rank; ++axis) {
    if (trips[axis] <= 0) return false;
    counts[std::min(axis, 2)] *= trips[axis];
  }
  shape.iterations = counts[0] * counts[1] * counts[2];
  const auto is_chosen = [](const long *extents) {
    return std::count(extents, extents + 3, kChosen) == 3;
  };
  const bool is_given = !is_chosen(shape.grid) || !is_chosen(shape.block);
  for (int axis = kernel.loop_rank; axis < 3; ++axis) shape.grid[axis] = shape.block[axis] = 1;
  if (is_given) check_given_shape(shape, kernel.most_threads);
  for (int axis = 0; is_given && axis < 3; ++axis)
    shape.is_in_order |= shape.grid[axis] == 1 && shape.block[axis] == 1 && counts[axis] > 1;
  device_facts().shape_loop(kernel, counts, shape, general);
  return true;
}

void describe_nest(int idle_threads) {
  Configuration &shape = configurations().back();
  shape.is_of_directive = true, shape.idle_threads = idle_threads;
}

void place_result(const cufc_descriptor &captured, int argument) {
  if (captured.base && captured.allocator != CUFC_HOST)
    configurations().back().results_on_device.push_back(argument);
}

void launch(Kernel &kernel, bool general, void **arguments, const long *counts) {
  if (embedder) embedder->before_launch();
  if (configurations().empty())
    stop(nullptr,
         std::string("kernel ") + kernel.variants[0].name + " was called without chevrons");
  const TrapsHeld held;  // the driver computes with reals
  KernelLaunch made{&kernel, general, take_configuration(), arguments};
  Configuration &shape = made.shape;
  shape.cluster[0] = kernel.cluster.x, shape.cluster[1] = kernel.cluster.y;
  shape.cluster[2] = kernel.cluster.z;
  try {
    if (kernel.loop_rank && !shape.iterations && !shape_loop(kernel, counts, shape, made.general))
      return;
    if (shape.grid[0] == kChosen) fill_device(kernel, shape);
    check_shape(shape, kernel.most_threads), check_clusters(shape);
    if (shape.returns_any(kernel))
      require_no_capture(shape.stream,
                         "a kernel that sets host data; give that data the device attribute");
    ++launch_count;
    runs::launch(made);
  } catch (const Failure &failure) {
    runs::settle();  // earlier failures come first
    const bool had_work = kernel.loop_rank || !std::count(shape.grid, shape.grid + 3, 0);
    // The host is about to use what the kernel should have changed.
    if (had_work && shape.returns_any(kernel)) statement_failed(shape.where, failure);
    record_launch(failure, shape.where, had_work);
  }
}

bool has_configuration() { return !configurations().empty(); }

size_t count_configurations() { return configurations().size(); }

void drop_configurations(size_t kept) {
  while (configurations().size() > kept) configurations().pop_back();
}

Configuration &next_configuration() {
  if (configurations().empty()) stop(nullptr, "a kernel was called without chevrons");
  return configurations().back();
}

std::optional<Configuration> begin_foreign_launch() {
  runs::settle(), runs::note_unknown_stores();
  const Configuration shape = take_configuration();
  foreign_launch = {!std::count(shape.grid, shape.grid + 3, 0), shape.stream};
  if (!on_gpu()) return {};
  try {
    check_shape(shape, 1024);
    gpu::use_current_device(),
        gpu::note_foreign_work(shape.where, "the kernel in CUDA C", shape.stream);
  } catch (const Failure &failure) {
    foreign_launch->failure = failure;
    return {};
  }
  if (profile::is_on()) record_foreign_launch(shape);
  foreign_launch->earlier_error = cudaPeekAtLastError();
  return shape;
}

}  // namespace cufc

extern "C" void cufc_configure(const long *grid, const long *block, long shared_bytes,
                               cufc::Stream stream, const char *where) {
  cufc::configurations().push_back(
      {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes, stream, where});
}

// What an interface calls a kernel may be any routine, which leaves the configuration where it was.
extern "C" void cufc_check_launched(const char *kernel, const char *where) {
  if (const auto launch = std::exchange(cufc::foreign_launch, {}))
    return cufc::end_foreign_launch(*launch, kernel, where);
  auto &waiting = cufc::configurations();
  if (waiting.empty() || std::string(waiting.back().where) != where) return;
  waiting.pop_back();
  cufc::stop(where,
             std::string("cannot launch '") + kernel +
                 "': it is not a kernel, or it is one of nvcc's in a shared library. Link its "
                 "object file into the program, or launch it from a C function");
}
