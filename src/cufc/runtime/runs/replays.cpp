// Which sequences of launches get a graph, and which graph takes a sequence's present values.
//
// Times are in µs for each node, as measured on an H200. Any choice gives the same results.
#include "replays.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <list>
#include <memory>
#include <unordered_map>
#include <utility>

#include "captures.h"
#include "errors.h"
#include "graph_chain.h"

namespace cufc::gpu {
namespace {

constexpr double kPlainTime = 3, kUpdateTime = 0.8, kReplayTime = 1.2;
// Making graphs is paid by what they save, and by a share of the rest. Little of that is put by, or
// a phase whose sequences barely repeat would waste all that the earlier ones have gained.
constexpr double kMostBudget = 1500, kShareOfPlainTime = 0.005;
constexpr size_t kMostNodes = 16384, kMostGraphsOfSequence = 32;

double time_to_make(size_t nodes) { return 40 + 12.0 * nodes; }

// A launch that blocks tells which kernel faults, but a graph would block only at its end.
bool may_replay() {
  static const char *const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  static const bool is_on = setting("CUFC_GRAPHS", true) && !(blocking && std::atoi(blocking));
  return is_on && !any_capture();
}

// Of all that the nodes of a graph cannot be told anew.
Digest sequence_of(LaunchList launches) {
  Digest digest = mixed(current_device(), launches[0].shape.stream);
  for (size_t at = 0; at < launches.count; ++at) {
    const auto &[kernel, general, shape, arguments] = launches[at];
    const long *grid = shape.grid, *block = shape.block;
    const long size = __builtin_clzl(grid[0] * grid[1] * grid[2]);  // it may choose the function
    const long form = block[0] | block[1] << 11 | block[2] << 22 | size << 32 | long(general) << 40;
    for (const long word : {long(kernel), long(shape.where), form, shape.shared_bytes})
      digest = mixed(digest, word);
  }
  return digest;
}

// How often each of many digests has come. It forgets them all when it is full.
class Tally {
 public:
  static constexpr int kNever = -__INT_MAX__;

  int &operator[](Digest digest) {
    if (counts_.size() > kMostDigests) counts_.clear();
    return counts_[digest];
  }

 private:
  static constexpr size_t kMostDigests = 8192;
  std::unordered_map<Digest, int> counts_;
};

struct Kept {
  Kept(ReadyChain &chain, Digest sequence) : graph(chain), sequence(sequence) {}

  GraphChain graph;
  const Digest sequence;
  Digest values = 0;
  bool has_recurred = false;  // with these values
};

class Replays {
 public:
  // False if no kernel has started.
  bool launch(LaunchList launches) {
    const Digest sequence = sequence_of(launches);
    if (!of_sequence_.count(sequence) && !is_worth_making(sequence, kPlainTime, launches.count)) {
      earn(kShareOfPlainTime * kPlainTime * launches.count);
      return false;
    }
    const std::unique_ptr<ReadyChain, void (*)(ReadyChain *)> cleared(
        &chain_, [](ReadyChain *chain) { chain->clear(); });
    if (!start(launches, sequence)) return false;
    chain_[launches.count - 1].take_results();
    return true;
  }

 private:
  using Place = std::list<Kept>::iterator;

  void earn(double time) { budget_ = std::min(budget_ + time, kMostBudget); }

  // After a failure the launches go one by one, and so the right one gets the blame.
  bool start(LaunchList launches, Digest sequence) {
    const cudaError_t earlier = cudaPeekAtLastError();
    try {
      chain_.prepare(launches);
      const Place kept = graph_for(sequence);
      const size_t changed = kept->graph.update(chain_);
      kept->graph.launch(launches[0].shape);
      earn((kPlainTime - kReplayTime) * launches.count - kUpdateTime * changed);
      by_last_use_.splice(by_last_use_.end(), by_last_use_, kept);
      return true;
    } catch (const Failure &) {
      while (of_sequence_.count(sequence)) drop(of_sequence_[sequence].back());
      tally_[sequence] = Tally::kNever;
      if (earlier == cudaSuccess) cudaGetLastError();
      return false;
    }
  }

  // Once doing without the graph has cost as much as making it.
  bool is_worth_making(Digest digest, double time_without, size_t nodes) {
    const int least = time_to_make(nodes) / (time_without * nodes);
    int &count = tally_[digest];
    count += count <= least && count != Tally::kNever;
    return count > least && budget_ > 0;
  }

  // Values that recur, as those of swapped arrays do, get a graph of their own.
  Place graph_for(Digest sequence) {
    const auto found = of_sequence_.find(sequence);
    if (found == of_sequence_.end()) return make(sequence, chain_.values.digest());
    const std::vector<Place> &graphs = found->second;
    const auto same = std::find_if(graphs.begin(), graphs.end(),
                                   [&](Place each) { return each->graph.has_values_of(chain_); });
    const bool is_kept = same != graphs.end();
    const Digest values = is_kept ? (*same)->values : chain_.values.digest();
    const Place best =
        is_kept ? *same : *std::max_element(graphs.begin(), graphs.end(), [](Place a, Place b) {
          return a->has_recurred > b->has_recurred;
        });
    if (!best->graph.has_functions_of(chain_)) fail(cudaErrorInvalidDeviceFunction);
    if (best->values != values && graphs.size() < kMostGraphsOfSequence &&
        is_worth_making(mixed(sequence, values), kUpdateTime, chain_.launches.count))
      return make(sequence, values);
    best->has_recurred = std::exchange(best->values, values) == values;
    return best;
  }

  Place make(Digest sequence, Digest values) {
    const size_t nodes = chain_.launches.count;
    budget_ -= time_to_make(nodes);
    while (nodes_ + nodes > kMostNodes && nodes_) drop(by_last_use_.begin());
    const Place made = by_last_use_.emplace(by_last_use_.end(), chain_, sequence);
    made->values = values, nodes_ += nodes;
    tally_[sequence] = 0, tally_[mixed(sequence, values)] = 0;
    return of_sequence_[sequence].emplace_back(made);
  }

  void drop(Place kept) {
    std::vector<Place> &graphs = of_sequence_[kept->sequence];
    graphs.erase(std::find(graphs.begin(), graphs.end(), kept));
    if (graphs.empty()) of_sequence_.erase(kept->sequence);
    nodes_ -= kept->graph.size();
    by_last_use_.erase(kept);
  }

  std::list<Kept> by_last_use_;
  std::unordered_map<Digest, std::vector<Place>> of_sequence_;
  Tally tally_;
  size_t nodes_ = 0;
  double budget_ = kMostBudget;  // the last graph may have left a debt
  ReadyChain chain_;
};

// A graph takes launches from one thread at a time. The main thread's go with the process.
struct OwnReplays {
  Replays *const all = new Replays;
  ~OwnReplays() {
    if (getpid() != syscall(SYS_gettid)) delete all;
  }
};

}  // namespace

size_t replay(LaunchList launches) {
  thread_local const OwnReplays own;
  return may_replay() && own.all->launch(launches) ? launches.count : 0;
}

}  // namespace cufc::gpu
