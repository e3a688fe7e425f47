// Sizes that kernels and the runtime library must agree on.
#pragma once

namespace cufc {

constexpr int kMergedBlocks = 4;
constexpr int kMostReducingBlocks = 4096;
// Along one axis of a loop whose grid covers it, so that 32 bits can count them.
constexpr long kMostCoveredIterations = (1l << 31) - (1 << 16);

constexpr int kWarpTeam = 5;  // the logarithm of a warp's size
constexpr int kMailboxBytes = 512;

// The room that a launch with this many reductions needs.
constexpr long scratch_bytes(int reductions) { return 64 + 16l * kMostReducingBlocks * reductions; }
// In a shorter row, idle threads that align its warps would cost more than they gain.
constexpr int kLeastAlignedRow = 512;

}  // namespace cufc
