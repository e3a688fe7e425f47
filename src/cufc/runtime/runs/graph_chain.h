// A graph of kernels that follow each other, whose arguments can change from launch to launch.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "gpu_launch.h"

namespace cufc::gpu {

using Digest = uint64_t;

inline Digest mixed(Digest digest, uint64_t word) {
  return ((digest << 23 | digest >> 41) ^ word) * 0x9e3779b97f4a7c15;
}

// All of some launches that a graph's nodes can be told anew: their grids and arguments.
class NodeValues {
 public:
  void clear() { ends_.resize(1); }
  void add(const Kernel &kernel, const ReadyLaunch &launch);
  Digest digest() const;
  bool operator==(const NodeValues &other) const;
  bool agrees_in(size_t node, const NodeValues &other) const;

 private:
  std::vector<uint64_t> words_;  // those past the last end are left over
  std::vector<size_t> ends_ = {0};
};

// Launches that are ready to be nodes.
class ReadyChain {
 public:
  void prepare(LaunchList given);
  void clear();
  ReadyLaunch &operator[](size_t at) const { return **ready_[at]; }

  LaunchList launches = {};
  NodeValues values;

 private:
  // Their memory is kept, so a steady run allocates nothing.
  std::vector<std::unique_ptr<std::optional<ReadyLaunch>>> ready_;
};

// Its functions fail as CUDA does, and then no kernel has started.
class GraphChain {
 public:
  explicit GraphChain(ReadyChain &chain);
  GraphChain(const GraphChain &) = delete;

  bool has_functions_of(const ReadyChain &chain) const;
  bool has_values_of(const ReadyChain &chain) const { return values_ == chain.values; }
  // Gives how many nodes had other values.
  size_t update(ReadyChain &chain);
  void launch(const Configuration &first) const;
  size_t size() const { return nodes_.size(); }

 private:
  struct Node {
    cudaGraphNode_t handle;
    const void *function;
    Mark mark;
  };
  // CUDA keeps a graph that is running until it ends.
  struct Handles {
    cudaGraph_t graph = nullptr;  // an update names a node of this
    cudaGraphExec_t executable = nullptr;
    ~Handles();
  } handles_;
  std::vector<Node> nodes_;
  NodeValues values_;
};

}  // namespace cufc::gpu
