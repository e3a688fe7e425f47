#include "batches.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "batch_launches.h"
#include "reach.h"

namespace cufc::runs {
namespace {

constexpr long kMostIterations = 1 << 16;
constexpr long kMostIterationsOnCpu = 2048;  // where one worker runs a whole task
// On a GPU, in units of what a chain pays for each iteration of a thread.
constexpr long kCostOfLaunch = 3;

// Null unless the launch is small, and its iterations may run in any order.
const Batches *batches_for(const KernelLaunch &launch) {
  const BatchMember *const member = launch.kernel->in_batch;
  const Configuration &shape = launch.shape;
  if (!member || shape.is_in_order || shape.iterations > kMostIterations) return nullptr;
  if (on_gpu()) return member->batches;
  const bool is_brief =
      member->has_loops ? shape.iterations == 1 : shape.iterations <= kMostIterationsOnCpu;
  return is_brief ? member->batches : nullptr;
}

// False if it must keep its place. Long inner loops are faster in their own kernel.
bool describe(const KernelLaunch &launch, Reach &reach) {
  const BatchMember &member = *launch.kernel->in_batch;
  if (!member.describe(launch.arguments, reach)) return false;
  return !member.has_loops || !reach.has_box_beyond(kMostIterations);
}

// Launches of one file that follow each other, and the order that they must keep.
class Stretch {
 public:
  void replace(HeldLaunches &held, size_t first, size_t count);

 private:
  void order(const HeldLaunches &held, size_t first, size_t count);
  void link(size_t at);
  int chain_of(int at) const;
  bool gains_from_chains() const;

  std::vector<Placed> placed_;
  std::vector<Reach> reaches_;
  std::vector<bool> are_free_;  // to pass others
  int levels_ = 0;
};

// While the order is being found, `chain` is an earlier launch of the same chain, or its own place.
int Stretch::chain_of(int at) const {
  while (placed_[at].chain != at) at = placed_[at].chain;
  return at;
}

void Stretch::link(size_t at) {
  Placed &own = placed_[at];
  for (int earlier = at - 1; earlier >= 0; --earlier) {
    const int mine = chain_of(at), theirs = chain_of(earlier), level = placed_[earlier].level;
    if (mine == theirs && level < own.level) continue;
    const bool is_known = are_free_[at] && are_free_[earlier];
    if (is_known && !reaches_[at].conflicts_with(reaches_[earlier])) continue;
    own.level = std::max(own.level, level + 1);
    placed_[std::max(mine, theirs)].chain = std::min(mine, theirs);
  }
}

// Within a level the last comes first, so that no test passes only by the order of the program.
void Stretch::order(const HeldLaunches &held, size_t first, size_t count) {
  if (reaches_.size() < count) reaches_.resize(count), are_free_.resize(count);
  placed_.clear(), levels_ = 0;
  for (size_t at = 0; at < count; ++at) {
    const KernelLaunch &launch = held[first + at];
    placed_.push_back({&launch, int(at), 0, int(at)});
    are_free_[at] = describe(launch, reaches_[at]);
    link(at);
    levels_ = std::max(levels_, placed_[at].level + 1);
  }
  for (size_t at = 0; at < count; ++at) placed_[at].chain = chain_of(at);
  std::sort(placed_.begin(), placed_.end(), [](const Placed &one, const Placed &other) {
    return one.level != other.level ? one.level < other.level : one.position > other.position;
  });
}

// A chain saves the launches of later levels, but has only one block.
bool Stretch::gains_from_chains() const {
  long costs[kMostTasks] = {};
  for (const Placed &each : placed_) {
    if (each.launch->kernel->in_batch->has_loops) return false;
    costs[each.chain] += (each.launch->shape.iterations - 1) / kMostThreadsInChain + 1;
  }
  const long longest = *std::max_element(costs, costs + placed_.size());
  return levels_ > 1 && kCostOfLaunch + longest < (kCostOfLaunch + 1) * levels_;
}

void Stretch::replace(HeldLaunches &held, size_t first, size_t count) {
  order(held, first, count);
  size_t end = first + count;
  if (gains_from_chains()) {
    held.replace(end, 0, batch_of(placed_.data(), count, true));
  } else if (size_t(levels_) < count) {
    for (size_t from = 0, to = 0; from < count; from = to) {
      while (to < count && placed_[to].level == placed_[from].level) ++to;
      const Placed *const level = &placed_[from];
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
    thread_local Stretch stretch;
    if (count > 1) stretch.replace(held, first, count);
    const size_t saved = before - held.size();
    first += count - saved, end -= saved;
  }
  return first;
}

}  // namespace cufc::runs
