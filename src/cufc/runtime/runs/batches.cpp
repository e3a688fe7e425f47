#include "batches.h"

#include <algorithm>
#include <utility>

#include "batch_orders.h"

namespace cufc::runs {
namespace {

constexpr long kMostIterationsOnCpu = 2048;  // where one worker runs a whole task

// Null unless the launch is small, and its iterations may run in any order.
const Batches *batches_for(const KernelLaunch &launch) {
  const BatchMember *const member = launch.kernel->in_batch;
  const Configuration &shape = launch.shape;
  if (!member || shape.is_in_order || shape.iterations > kMostBatchedIterations) return nullptr;
  if (on_gpu()) return member->batches;
  const bool is_brief =
      member->has_loops ? shape.iterations == 1 : shape.iterations <= kMostIterationsOnCpu;
  return is_brief ? member->batches : nullptr;
}

void replace_by_batches(HeldLaunches &held, size_t first, size_t count) {
  const Order &order = order_of(held, first, count);
  const Placed *const placed = order.launches.data();
  size_t end = first + count;
  if (order.gains_from_chains) {
    held.replace(end, 0, batch_of(placed, count, true));
  } else if (order.levels < count) {
    for (size_t from = 0, to = 0; from < count; from = to) {
      while (to < count && placed[to].level == placed[from].level) ++to;
      const Placed *const level = &placed[from];
      held.replace(end++, 0, to - from > 1 ? batch_of(level, to - from, false) : *level->launch);
    }
  } else {
    return;
  }
  held.remove(first, count);
}

}  // namespace

size_t batch(HeldLaunches &held, size_t first, size_t seen, size_t &end, bool is_over) {
  size_t known = seen - first;
  while (first < end) {
    const Batches *const batches = batches_for(held[first]);
    const size_t most = batches ? batches->slots : 1;
    size_t count = std::max<size_t>(std::exchange(known, 0), 1);
    while (count < most && first + count < end && batches_for(held[first + count]) == batches)
      ++count;
    if (count < most && first + count == end && !is_over) break;
    const size_t before = held.size();
    if (count > 1) replace_by_batches(held, first, count);
    const size_t saved = before - held.size();
    first += count - saved, end -= saved;
  }
  return first;
}

}  // namespace cufc::runs
