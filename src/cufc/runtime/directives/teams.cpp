// Chooses how many threads share an iteration of a region, and provides their private arrays.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "arrays.h"
#include "backend.h"
#include "captures.h"
#include "errors.h"
#include "sizes.h"
#include "team_launch.h"
#include "workers.h"

namespace cufc {
namespace team_shapes {

constexpr long kWarp = 32, kUsualBlock = 128, kLargestUsualTeam = 256, kLargestTeam = 1024;
constexpr long kThreadsOfProcessor = 1024;       // enough to hide the wait for memory
constexpr long kSummingThreadsOfProcessor = 96;  // each of which has many loads in flight
constexpr long kTripsOfLane = 4, kFewestSharedTrips = 8;
constexpr long kTeamForUnknownTrips = 16;     // such as the rows of a sparse matrix, mostly short
constexpr long kMostSharedBytes = 44 * 1024;  // of a block, less what its reductions need
constexpr long kSharedBytesOfThread = 112;    // more would leave room for fewer threads
constexpr long kMostPrivateBytes = 512l << 20;
constexpr long kFewestTripsOfWorker = 16384, kMostWorkers = 256;

long divided_up(long count, long size) { return (count + size - 1) / size; }

// The blocks that the whole device holds at once.
long wave_of(Kernel &kernel, long threads, long shared_bytes) {
  thread_local std::map<std::tuple<Kernel *, int, long, long>, long> known;
  const long rounded = divided_up(shared_bytes, 1024) * 1024;
  const auto [entry, is_new] =
      known.try_emplace({&kernel, device_facts().current_device(), threads, rounded});
  if (is_new)
    entry->second =
        device_facts().processors() * device_facts().resident_blocks(kernel, threads, rounded);
  return entry->second;
}

// A long loop gets a block, so that what a team has read is still in the cache when it returns to
// it. Few iterations get large teams, to fill the device.
long team_size(const Teams &teams, long iterations) {
  if (!teams.has_lanes) return 1;
  const long trips = teams.trips < 0 ? __LONG_MAX__ : teams.trips;
  long size = 1;
  const auto grow = [&](long most, auto is_too_small) {
    while (size < most && size < trips && is_too_small()) size *= 2;
  };
  if (teams.walks_memory && trips >= kFewestSharedTrips) {
    grow(teams.trips < 0 ? kTeamForUnknownTrips : kWarp, [] { return true; });
    grow(kLargestUsualTeam, [&] { return teams.trips >= 2 * size * kTripsOfLane; });
  }
  if (teams.team_bytes <= kMostSharedBytes)
    grow(kLargestUsualTeam, [&] { return teams.team_bytes > size * kSharedBytesOfThread; });
  const long processors = device_facts().processors();
  const long threads = teams.only_splits_totals ? kSummingThreadsOfProcessor : kThreadsOfProcessor;
  grow(iterations < 2 * processors ? kLargestTeam : kLargestUsualTeam,
       [&] { return iterations * size < processors * threads; });
  return size;
}

// Until the launch has ended, in the order of its stream.
class Lent {
 public:
  Lent(void *&address, long bytes, Stream stream) : bytes_(bytes), stream_(stream) {
    if (!bytes) return;
    address = address_ = backend().allocate(CUFC_DEVICE, bytes, &stream_);
    if (!address_)
      fail(cudaErrorMemoryAllocation,
           "the device has no room for " + std::to_string(bytes) + " bytes of private arrays");
  }
  Lent(const Lent &) = delete;
  ~Lent() {
    if (address_) backend().release(CUFC_DEVICE, address_, bytes_, &stream_);
  }

 private:
  void *address_ = nullptr;
  long bytes_;
  Stream stream_;
};

struct Shape {
  long team, threads, blocks, shared_bytes;
  long team_bytes;  // of each, beyond shared memory
};

Shape shape_of(const Teams &teams, Kernel &kernel, long iterations) {
  Shape shape{team_size(teams, iterations), 0, 0, 0, 0};
  for (;; shape.team /= 2) {
    const auto shared_bytes = [&] { return shape.threads / shape.team * teams.team_bytes; };
    while (teams.is_surely_shared && kWarp * teams.team_bytes > shape.team * kMostSharedBytes)
      shape.team *= 2;
    const bool fits = divided_up(kWarp, shape.team) * teams.team_bytes <= kMostSharedBytes;
    shape.threads = shape.team > kWarp ? shape.team : kUsualBlock;
    while (shape.threads > std::max(shape.team, kWarp) &&
           ((fits && shared_bytes() > kMostSharedBytes) ||
            iterations * shape.team <= shape.threads / 2 ||
            shape.threads * teams.thread_bytes > kMostPrivateBytes / device_facts().processors()))
      shape.threads /= 2;
    shape.shared_bytes = teams.has_lanes ? kMailboxBytes + (fits ? shared_bytes() : 0) : 0;
    shape.team_bytes = fits ? 0 : teams.team_bytes;
    // A larger block may need more registers than a processor has.
    if (shape.team <= kLargestUsualTeam || wave_of(kernel, shape.threads, shape.shared_bytes))
      break;
  }
  const long in_block = shape.threads / shape.team;
  const long bytes = in_block * shape.team_bytes + shape.threads * teams.thread_bytes;
  shape.blocks = std::min<long>(divided_up(iterations, in_block), __INT_MAX__);
  if (kernel.reductions || bytes) {
    const long wave =
        std::min<long>(wave_of(kernel, shape.threads, shape.shared_bytes), kMostReducingBlocks);
    shape.blocks = std::max(std::min({shape.blocks, wave, kMostPrivateBytes / (bytes + 1)}), 1l);
  }
  return shape;
}

void settle(long blocks, long threads, long shared_bytes, long iterations) {
  Configuration &next = next_configuration();
  std::fill_n(next.grid, 3, 1), std::fill_n(next.block, 3, 1);
  next.grid[0] = blocks, next.block[0] = threads;
  next.shared_bytes = shared_bytes, next.iterations = iterations;
}

Stream next_stream() {
  const Stream given = next_configuration().stream;
  return given ? given : default_stream();
}

void launch_lanes(Teams &teams, Kernel &kernel, bool general, void **arguments, const long *counts,
                  long iterations) {
  const Shape shape = shape_of(teams, kernel, iterations);
  settle(shape.blocks, shape.threads, shape.shared_bytes, iterations);
  const long threads = shape.blocks * shape.threads, count = threads / shape.team;
  const Lent of_teams(teams.team_memory, count * shape.team_bytes, next_stream());
  const Lent of_threads(teams.thread_memory, threads * teams.thread_bytes, next_stream());
  general |= kernel.covers_loop && (count < iterations || iterations > kMostCoveredIterations);
  teams.team = __builtin_ctzl(shape.team);
  launch(kernel, general, arguments, counts);
}

// None, unless a team would use at least twice as many as the iterations do.
long workers_for(const Teams &teams, long iterations) {
  const long workers =
      std::min({teams.trips / kFewestTripsOfWorker, 1l * worker_count(), kMostWorkers});
  return teams.on_workers && workers >= 2 * iterations && !is_capturing(next_stream()) ? workers
                                                                                       : 0;
}

}  // namespace team_shapes

Kernel for_workers(Kernel kernel, decltype(Variant::run_blocks) run_worker) {
  kernel.variants[0].run_blocks = run_worker;
  kernel.cooperative = kernel.polls = true;
  kernel.takes_ranges = kernel.needs_width = false;
  return kernel;
}

void launch_in_teams(Teams &teams, Kernel &kernel, bool general, void **arguments,
                     const long *counts) {
  long iterations = 1;
  for (int axis = 0; axis < kernel.loop_rank; ++axis) iterations *= std::max(counts[axis], 0l);
  if (iterations && (on_gpu() || teams.is_on_fibers)) {
    const char *const where = next_configuration().where;
    try {
      team_shapes::launch_lanes(teams, kernel, general, arguments, counts, iterations);
    } catch (const Failure &failure) {
      statement_failed(where, failure);
    }
  } else if (const long workers =
                 iterations && !general ? team_shapes::workers_for(teams, iterations) : 0) {
    const long bytes = mailbox_bytes(workers) + teams.team_bytes;
    const std::unique_ptr<long double[]> memory(new long double[bytes / sizeof(long double) + 1]);
    teams.team_memory = memory.get();
    team_shapes::settle(workers, 1, 0, iterations);
    launch(*teams.on_workers, false, arguments, counts);
  } else {
    launch(kernel, general, arguments, counts);
  }
}

}  // namespace cufc
