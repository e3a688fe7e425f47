// Sizes that kernels and the runtime library must agree on.
#pragma once

namespace cufc {

constexpr int kMostReducingBlocks = 4096;

// The room that a launch with this many reductions needs.
constexpr long scratch_bytes(int reductions) { return 64 + 16l * kMostReducingBlocks * reductions; }

}  // namespace cufc
