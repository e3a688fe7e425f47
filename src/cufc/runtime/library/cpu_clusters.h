// Thread-block clusters on the CPU. Each block of one has a worker, and so its own shared memory.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "backend.h"

namespace cufc::cpu {

constexpr int kMostPortableClusterBlocks = 8, kMostClusterBlocks = 16;

// Blocks are numbered cluster by cluster, so that those of one start together.
Dim3 index_of_block(const Configuration &shape, long number);

struct Cluster {
  struct Member {
    std::atomic<long> barriers{0};  // that it has come to
    char *anchor, *dynamic;         // of its shared memory
  } members[kMostClusterBlocks];
  std::atomic<long> opened{0};
  int departures = 0;
};

// Those of one launch that have begun and not ended.
class Clusters {
 public:
  Clusters(const Kernel &kernel, const Configuration &shape) : kernel(kernel), shape(shape) {}

  // Around each block. Both wait for the rest of its cluster, which may use its shared memory.
  void enter(long block);
  void leave(long block);

  const Kernel &kernel;
  const Configuration &shape;

 private:
  std::mutex mutex_;
  std::map<long, Cluster> running_;
};

// This thread's block has failed.
void abandon_cluster();

}  // namespace cufc::cpu
