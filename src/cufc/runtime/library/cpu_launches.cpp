// Times decide only who runs a block, never where a loop is cut. So they change no result.
#include "cpu_launches.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu_clusters.h"
#include "cpu_crew.h"
#include "cpu_faults.h"
#include "cpu_observer.h"
#include "debugger.h"
#include "workers.h"

namespace cufc::cpu {
namespace {

// In nanoseconds: what it costs to reach workers that are awake, and to see them end a launch.
constexpr double kToReachWorkers = 2000, kToMeet = 1400;
// A piece takes this long even if it has no work.
constexpr double kToStartPiece = 100;
// A shorter launch has no time to even out the shares.
constexpr double kBrief = 100000;
// Work on data in other cores' caches takes this many times as long. Some of it stays there for a
// few launches after one that was shared.
constexpr double kSlowerFromAfar = 4;
constexpr int kLaunchesUntilNear = 8;

constexpr long kPiecesInShare = 8;
// Of blocks that walk memory side by side. With fewer, each run is too short for the prefetcher.
constexpr long kLeastThreadsSideBySide = 4096;

struct Worker {
  Thread block;
  char *shared;
  const char *where;
  Progress progress;
  long blocks_in_range, ended_in_range;
};
thread_local Worker worker;

long threads_in_block(const Launch &launch) {
  const long *block = launch.shape->block;
  return block[0] * block[1] * block[2];
}

// How long one thread would take, as far as others could help.
double expected_time(const Launch &launch) {
  const Kernel &kernel = *launch.kernel;
  const double iterations = launch.shape->iterations, blocks = launch.blocks;
  if (launch.blocks == 1) return 0;
  if (kernel.picoseconds)
    return kernel.picoseconds * 1e-3 *
           (iterations ? iterations : blocks * threads_in_block(launch));
  float pace;
  __atomic_load(&kernel.pace, &pace, __ATOMIC_RELAXED);
  return pace * (iterations ? iterations : blocks);
}

bool is_timed(const Launch &launch) { return !launch.kernel->picoseconds && launch.blocks > 1; }

void note_time(const Launch &launch, double time) {
  float pace = time / (launch.shape->iterations ? launch.shape->iterations : launch.blocks);
  __atomic_store(&launch.kernel->pace, &pace, __ATOMIC_RELAXED);
}

// Of all the launch, at the pace of its first blocks.
double time_of_all(const Launch &launch, long blocks, double time) {
  return std::max(time - kToStartPiece, 0.0) / blocks * launch.blocks;
}

// The blocks of a launch from `first` on, as the workers get them.
struct Part {
  Launch launch;
  long first;
  Phase phase;
  bool is_timed;
  mutable double time = 0;
  mutable bool has_fault = false;  // or follows one that has

  Part(const Launch &whole, long first, double expected)
      : launch(whole), first(first), is_timed(cpu::is_timed(whole)) {
    long pieces = expected < kBrief ? 1 : kPiecesInShare;
    if (whole.kernel->merges_rounds) {
      const double threads = 1.0 * whole.blocks * threads_in_block(whole) / worker_count();
      pieces = std::clamp<double>(threads / kLeastThreadsSideBySide, 1, pieces);
    }
    phase = phase_for(whole.blocks - first, pieces, expected < kBrief);
  }

  void run(int piece) const {
    const long count = launch.blocks - first;
    const long from = phase.start_of(piece, count), to = phase.start_of(piece + 1, count);
    const long start = is_timed && !piece ? nanoseconds() : 0;
    if (from < to) launch.run(first + from, first + to);
    if (start) time = time_of_all(launch, to, nanoseconds() - start);
    if (fault() != cudaSuccess) __atomic_store_n(&has_fault, true, __ATOMIC_RELAXED);
  }
};

int share_out(const Part *parts, int count) {
  Phase phases[kMostPhases] = {};
  int timed = 0;
  for (int at = 0; at < count; ++at) phases[at] = parts[at].phase, timed += parts[at].is_timed;
  const auto run_piece = [](const void *context, int phase, int piece) {
    static_cast<const Part *>(context)[phase].run(piece);
  };
  const long start = timed ? nanoseconds() : 0;
  run_phases(phases, count, run_piece, parts);
  // A first piece may be much quicker than the rest.
  const double all = timed ? nanoseconds() - start : 0, least = all > kBrief ? all / timed : 0;
  for (int at = 0; at < count; ++at) {
    if (parts[at].has_fault) return at + 1;
    if (parts[at].is_timed) note_time(parts[at].launch, std::max(parts[at].time, least));
  }
  return count;
}

// It was brief last time, but its arguments may have changed that. So a few blocks go first.
void run_warily(const Launch &launch) {
  const long start = nanoseconds(), first = (launch.blocks + 15) / 16;
  launch.run(0, first);
  const double expected = time_of_all(launch, first, nanoseconds() - start);
  if (expected > 4 * kToReachWorkers && is_worth_waking_workers(expected)) {
    const Part rest(launch, first, expected);
    share_out(&rest, 1);
  } else {
    launch.run(first, launch.blocks);
    note_time(launch, nanoseconds() - start);
  }
}

// All share or none does, since data that moves between cores costs more than a small launch.
bool pays_to_share(const Launch *launches, int count) {
  thread_local int launches_until_near = 0;
  double alone = 0, cost = kToReachWorkers;
  for (int at = 0; at < count; ++at)
    alone += expected_time(launches[at]), cost += launches[at].blocks > 1 ? kToMeet : 0;
  const double gain = alone - alone / worker_count();
  if (gain > cost) {
    const bool shares = is_worth_waking_workers(alone);
    launches_until_near = shares ? kLaunchesUntilNear : 0;
    return shares;
  }
  if (launches_until_near <= 0) return false;
  launches_until_near -= count;
  return kSlowerFromAfar * gain > cost && is_worth_waking_workers(alone);
}

}  // namespace

Launch::Launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments)
    : kernel(&kernel),
      shape(&shape),
      blocks(shape.grid[0] * shape.grid[1] * shape.grid[2]),
      run_blocks_(kernel.variants[general].run_blocks),
      arguments_(arguments),
      where_(shape.where),
      block_{int(shape.block[0]), int(shape.block[1]), int(shape.block[2])},
      grid_{int(shape.grid[0]), int(shape.grid[1]), int(shape.grid[2])},
      shared_bytes_(shape.shared_bytes),
      takes_ranges_(kernel.takes_ranges) {}

void Launch::run(long first, long end, Clusters *clusters) const {
  thread_local std::vector<long double> shared;
  if (shared_bytes_ >= long(shared.size() * sizeof(long double)))
    shared.resize(shared_bytes_ / sizeof(long double) + 1);
  Worker &own = worker;
  own = {
      {{}, {}, block_, grid_}, reinterpret_cast<char *>(shared.data()), where_, {}, end - first, 0};
  const long step = takes_ranges_ ? end - first : 1;
  const auto run_all = [&] {
    for (long number = first; number < end && fault() == cudaSuccess; number += step) {
      own.block.blockIdx = clusters ? index_of_block(*shape, number)
                           : number < grid_.x
                               ? Dim3{int(number), 0, 0}
                               : Dim3{int(number % grid_.x), int(number / grid_.x % grid_.y),
                                      int(number / grid_.x / grid_.y)};
      if (clusters) clusters->enter(number);
      run_blocks_(arguments_, own.block, step);
      if (clusters) clusters->leave(number);
    }
  };
  run_contained(*kernel, std::cref(run_all));
}

int run_in_order(const Launch *launches, int count) {
  const bool has_help = worker_count() > 1 && !debugger::follows_kernels();
  if (has_help && pays_to_share(launches, count)) {
    thread_local std::vector<Part> parts;
    parts.clear();
    for (int at = 0; at < count; ++at)
      parts.emplace_back(launches[at], 0, expected_time(launches[at]));
    return share_out(parts.data(), count);
  }
  for (int at = 0; at < count; ++at) {
    const Launch &launch = launches[at];
    if (has_help && is_timed(launch))
      run_warily(launch);
    else
      launch.run(0, launch.blocks);
    if (fault() != cudaSuccess) return at + 1;
  }
  return count;
}

void run_block_by_block(const Launch &launch) {
  const long together = launch.shape->blocks_in_cluster();
  Clusters clusters(*launch.kernel, *launch.shape);
  const auto run_block = [&](long number) {
    launch.run(number, number + 1, together > 1 ? &clusters : nullptr);
  };
  if (observer) return observer->run_blocks(launch.blocks, run_block);
  run_with_crew(launch.blocks, launch.kernel->cooperative ? launch.blocks : together, run_block);
}

const Thread &block() { return worker.block; }

// A worker counts its whole range at once, since all must take turns at the counter.
bool ends_last(int *ended_blocks) {
  Worker &own = worker;
  if (++own.ended_in_range < own.blocks_in_range) return false;
  const Dim3 &grid = own.block.gridDim;
  const int ended = __atomic_add_fetch(ended_blocks, own.blocks_in_range, __ATOMIC_ACQ_REL);
  if (ended < grid.x * grid.y * grid.z) return false;
  *ended_blocks = 0;
  return true;
}

volatile Progress &progress() { return worker.progress; }

char *dynamic_shared() { return worker.shared; }

const char *place_of_launch() { return worker.where; }

}  // namespace cufc::cpu
