#include "cpu_clusters.h"

#include <algorithm>
#include <cstdio>

#include "cpu_crew.h"
#include "cpu_faults.h"
#include "cpu_observer.h"

namespace cufc::cpu {
namespace {

constexpr long kFinished = __LONG_MAX__;

// Of the block that this worker runs.
struct Membership {
  const Configuration *shape = nullptr;
  Cluster *cluster = nullptr;
  int rank = 0, size = 1;

  Cluster::Member &mine() const { return cluster->members[rank]; }
};
thread_local Membership membership;

// As on a GPU, a block that has finished holds up no barrier.
void wait_for_cluster(long barrier) {
  Cluster &cluster = *membership.cluster;
  membership.mine().barriers = barrier;
  const auto has_come = [&](const Cluster::Member &each) { return each.barriers >= barrier; };
  start_polling();
  while (!std::all_of(cluster.members, cluster.members + membership.size, has_come))
    poll(nullptr, true);
  if (observer && barrier != kFinished && cluster.opened.exchange(barrier) != barrier)
    observer->open_cluster_barrier();
}

}  // namespace

Dim3 index_of_block(const Configuration &shape, long number) {
  long rank = number % shape.blocks_in_cluster(), cluster = number / shape.blocks_in_cluster();
  int index[3];
  for (int axis = 0; axis < 3; ++axis) {
    const long extent = shape.cluster[axis], clusters = shape.grid[axis] / extent;
    index[axis] = cluster % clusters * extent + rank % extent;
    cluster /= clusters, rank /= extent;
  }
  return {index[0], index[1], index[2]};
}

void Clusters::enter(long block) {
  const int size = shape.blocks_in_cluster();
  {
    std::lock_guard lock(mutex_);
    membership = {&shape, &running_[block / size], int(block % size), size};
  }
  membership.mine().anchor = kernel.library->thread_anchor();
  membership.mine().dynamic = dynamic_shared();
  wait_for_cluster(1);
}

void Clusters::leave(long block) {
  wait_for_cluster(kFinished);
  if (observer) observer->leave_cluster();
  std::lock_guard lock(mutex_);
  if (++membership.cluster->departures == membership.size) running_.erase(block / membership.size);
  membership = {};
}

void abandon_cluster() { membership = {}; }

int rank_in_cluster() { return membership.rank; }

Dim3 cluster_shape() {
  if (!membership.shape) return {1, 1, 1};
  const long *extents = membership.shape->cluster;
  return {int(extents[0]), int(extents[1]), int(extents[2])};
}

// The first thread to go on waits for the other blocks, since any of them may have finished.
void cluster_barrier() {
  if (!membership.cluster) return void(barrier(false));
  const long passed = membership.mine().barriers;
  barrier(false);
  if (membership.mine().barriers == passed) wait_for_cluster(passed + 1);
  barrier(false);
}

void *in_cluster_block(const void *given, int rank) {
  char *const address = static_cast<char *>(const_cast<void *>(given));
  if (rank < 0 || rank >= membership.size) {
    char cause[80];
    std::snprintf(cause, sizeof cause, "it asks for block %d of a cluster of %d", rank + 1,
                  membership.size);
    trap_for(cause);
  }
  if (rank == membership.rank) return address;
  if (observer) return observer->in_cluster_block(address, rank);
  const Cluster::Member &mine = membership.mine(), &other = membership.cluster->members[rank];
  if (address >= mine.dynamic && address <= mine.dynamic + membership.shape->shared_bytes)
    return other.dynamic + (address - mine.dynamic);
  return other.anchor + (address - mine.anchor);
}

}  // namespace cufc::cpu
