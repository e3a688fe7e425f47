#include "batch_orders.h"

#include <algorithm>

#include "reach.h"

namespace cufc::runs {
namespace {

// On a GPU, in units of what a chain pays for each iteration of a thread.
constexpr long kCostOfLaunch = 3;
constexpr size_t kKnownOrders = 128;

// False if it must keep its place. Long inner loops are faster in their own kernel.
bool describe(const KernelLaunch &launch, Reach &reach) {
  const BatchMember &member = *launch.kernel->in_batch;
  if (!member.describe(launch.arguments, reach)) return false;
  if (reach.may_stray(launch.shape.is_of_directive)) return false;
  return !member.has_loops || !reach.has_box_beyond(kMostBatchedIterations);
}

// While the order is being found, `chain` is an earlier launch of the same chain, or its own place.
int chain_of(const std::vector<Placed> &placed, int at) {
  while (placed[at].chain != at) at = placed[at].chain;
  return at;
}

template <class F>
void place_next(std::vector<Placed> &placed, const KernelLaunch &launch, F conflicts_with) {
  const int at = placed.size();
  Placed &own = placed.emplace_back(Placed{&launch, at, 0, at});
  for (int earlier = at - 1; earlier >= 0; --earlier) {
    const int mine = chain_of(placed, at), theirs = chain_of(placed, earlier);
    const int level = placed[earlier].level;
    if ((mine == theirs && level < own.level) || !conflicts_with(earlier)) continue;
    own.level = std::max(own.level, level + 1);
    placed[std::max(mine, theirs)].chain = std::min(mine, theirs);
  }
}

// A chain saves the launches of later levels, but has only one block.
bool gains_from_chains(const Order &order) {
  long costs[kMostTasks] = {};
  for (const Placed &each : order.launches) {
    if (each.launch->kernel->in_batch->has_loops) return false;
    costs[each.chain] += (each.launch->shape.iterations - 1) / kMostThreadsInChain + 1;
  }
  const long longest = *std::max_element(costs, costs + kMostTasks), levels = order.levels;
  return levels > 1 && kCostOfLaunch + longest < (kCostOfLaunch + 1) * levels;
}

// Within a level the last comes first, so that no test passes only by the order of the program.
void find_order(Order &order, const HeldLaunches &held, size_t first, size_t count) {
  thread_local std::vector<Reach> kept(kMostTasks);
  Reach *const reaches = kept.data();
  bool are_free[kMostTasks];  // to pass others
  std::vector<Placed> &placed = order.launches;
  placed.clear();
  for (size_t at = 0; at < count; ++at) {
    are_free[at] = describe(held[first + at], reaches[at]);
    place_next(placed, held[first + at], [&](int earlier) {
      return !are_free[at] || !are_free[earlier] || reaches[at].conflicts_with(reaches[earlier]);
    });
  }
  for (size_t at = 0; at < count; ++at) placed[at].chain = chain_of(placed, at);
  std::sort(placed.begin(), placed.end(), [](const Placed &one, const Placed &other) {
    return one.level != other.level ? one.level < other.level : one.position > other.position;
  });
  order.levels = placed.back().level + 1;
  order.gains_from_chains = gains_from_chains(order);
}

// All that an order follows from.
using Inputs = std::vector<unsigned long>;

void add_inputs(Inputs &inputs, const KernelLaunch &launch) {
  inputs.push_back(reinterpret_cast<unsigned long>(launch.kernel));
  inputs.push_back(launch.shape.iterations);
  for (unsigned left = launch.kernel->in_batch->described; left; left &= left - 1) {
    const int at = __builtin_ctz(left);
    char *const word = reinterpret_cast<char *>(&inputs.emplace_back(0));
    copy_argument(word, launch.arguments[at], launch.kernel->argument_bytes[at]);
  }
}

struct KnownOrder {
  Inputs inputs;
  Order order;
};

}  // namespace

// Steps repeat, and comparing boxes would be most of what a launch costs the host.
const Order &order_of(const HeldLaunches &held, size_t first, size_t count) {
  thread_local std::vector<KnownOrder> by_hash(kKnownOrders);
  thread_local Inputs latest;
  latest.clear();
  for (size_t at = first; at < first + count; ++at) add_inputs(latest, held[at]);
  unsigned long hash = 0;
  for (const unsigned long word : latest) hash = (hash + word) * 0x9e3779b97f4a7c15;
  KnownOrder &known = by_hash[(hash >> 48) % kKnownOrders];
  if (known.inputs == latest) {
    for (Placed &each : known.order.launches) each.launch = &held[first + each.position];
  } else {
    find_order(known.order, held, first, count);
    known.inputs.swap(latest);
  }
  return known.order;
}

}  // namespace cufc::runs
