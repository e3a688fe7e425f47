#include "graph_chain.h"

#include <numeric>

#include "errors.h"
#include "gpu_marks.h"
#include "held_launches.h"

namespace cufc::gpu {
namespace {

cudaKernelNodeParams node_for(const ReadyLaunch &launch, const Configuration &shape) {
  return {const_cast<void *>(launch.function), launch.grid,      launch.block,
          unsigned(shape.shared_bytes),        launch.arguments, nullptr};
}

}  // namespace

void NodeValues::add(const Kernel &kernel, const ReadyLaunch &launch) {
  const int count = kernel.added_arguments, *const sizes = kernel.argument_bytes;
  const std::string_view added = launch.added();
  const size_t bytes = std::accumulate(sizes, sizes + count, added.size()), first = ends_.back();
  const size_t end = first + 1 + (bytes + sizeof words_[0] - 1) / sizeof words_[0];
  if (words_.size() < end) words_.resize(end);
  words_[end - 1] = 0;  // the arguments may not fill it
  const dim3 &grid = launch.grid;
  words_[first] = uint64_t(grid.x) << 32 | grid.y << 16 | grid.z;
  char *next = reinterpret_cast<char *>(&words_[first + 1]);
  void *const *const arguments = launch.arguments;
  for (int at = 0; at < count; ++at) next = runs::copy_argument(next, arguments[at], sizes[at]);
  added.copy(next, added.size());
  ends_.push_back(end);
}

// The products do not wait for each other, as those of `mixed` would.
Digest NodeValues::digest() const {
  Digest sum = 0, place = 0;
  for (size_t at = 0; at < ends_.back(); ++at) {
    const Digest product = mixed(place += 0x632be59bd9b4e019, words_[at]);
    sum += product ^ product >> 29;
  }
  return sum;
}

bool NodeValues::operator==(const NodeValues &other) const {
  const uint64_t *mine = words_.data(), *theirs = other.words_.data();
  return std::equal(mine, mine + ends_.back(), theirs, theirs + other.ends_.back());
}

bool NodeValues::agrees_in(size_t node, const NodeValues &other) const {
  const uint64_t *mine = words_.data(), *theirs = other.words_.data();
  return std::equal(mine + ends_[node], mine + ends_[node + 1], theirs + other.ends_[node],
                    theirs + other.ends_[node + 1]);
}

void ReadyChain::prepare(LaunchList given) {
  while (ready_.size() < given.count)
    ready_.push_back(std::make_unique<std::optional<ReadyLaunch>>());
  launches = given, values.clear();
  for (size_t at = 0; at < launches.count; ++at) {
    const auto &[kernel, general, shape, arguments] = launches[at];
    values.add(*kernel, ready_[at]->emplace(*kernel, general, shape, arguments));
  }
}

void ReadyChain::clear() {
  for (size_t at = 0; at < launches.count; ++at) ready_[at]->reset();
}

GraphChain::Handles::~Handles() {
  if (executable) cudaGraphExecDestroy(executable);
  if (graph) cudaGraphDestroy(graph);
}

GraphChain::GraphChain(ReadyChain &chain) : values_(chain.values) {
  check(cudaGraphCreate(&handles_.graph, 0));
  const long number = number_for_graph();
  for (size_t at = 0; at < chain.launches.count; ++at) {
    const KernelLaunch &launch = chain.launches[at];
    ReadyLaunch &ready = chain[at];
    ready.mark = mark_for_node(*launch.kernel, launch.shape, number);
    const cudaKernelNodeParams parameters = node_for(ready, launch.shape);
    const cudaGraphNode_t *const before = at ? &nodes_.back().handle : nullptr;
    cudaGraphNode_t node;
    check(cudaGraphAddKernelNode(&node, handles_.graph, before, at > 0, &parameters));
    nodes_.push_back({node, ready.function, ready.mark});
  }
  cudaGraphExec_t executable;
  check(cudaGraphInstantiate(&executable, handles_.graph, 0));
  handles_.executable = executable;
}

bool GraphChain::has_functions_of(const ReadyChain &chain) const {
  if (nodes_.size() != chain.launches.count) return false;
  for (size_t at = 0; at < nodes_.size(); ++at)
    if (nodes_[at].function != chain[at].function) return false;
  return true;
}

size_t GraphChain::update(ReadyChain &chain) {
  size_t changed = 0;
  for (size_t at = 0; at < nodes_.size(); ++at) {
    if (values_.agrees_in(at, chain.values)) continue;
    chain[at].mark = nodes_[at].mark;
    const cudaKernelNodeParams parameters = node_for(chain[at], chain.launches[at].shape);
    check(cudaGraphExecKernelNodeSetParams(handles_.executable, nodes_[at].handle, &parameters));
    ++changed;
  }
  if (changed) values_ = chain.values;
  return changed;
}

void GraphChain::launch(const Configuration &first) const {
  note_replay(first.where, first.stream);
  const cudaError_t code = cudaGraphLaunch(handles_.executable, handle(first.stream));
  if (code != cudaSuccess && !is_fault(code)) withdraw_mark(first.stream);
  check(code);
  mark_end(first.stream);
}

}  // namespace cufc::gpu
