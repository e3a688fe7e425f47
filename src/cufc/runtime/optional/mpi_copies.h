// Copies many pieces between the device and pinned memory, and touches nothing between them.
#pragma once

#include <algorithm>
#include <vector>

#include "activity.h"
#include "commands.h"
#include "errors.h"
#include "gpu_backend.h"
#include "mpi_staging.h"

namespace cufc::mpi {

using Pieces = std::vector<Piece>;

constexpr int kMostFoldedAxes = 4;
// A copy costs the GPU some microseconds, so beyond this many one kernel does them all.
constexpr size_t kMostGpuCopies = 16;
constexpr long kBytesPerWarp = 1024, kWarpThreads = 32;

// One strided copy for as many pieces from `next` on as repeat evenly. Moves `next` past them.
inline Plan fold(const Pieces &pieces, size_t &next) {
  const Piece *first = &pieces[next];
  const size_t left = pieces.size() - next;
  Plan plan = plan_bytes(first->to, first->from, first->bytes);
  size_t taken = 1;
  while (plan.rank < kMostFoldedAxes && taken < left) {
    const long to_stride = first[taken].to - first->to,
               from_stride = first[taken].from - first->from;
    const auto follows = [&](const Piece &one, const Piece &later) {
      return later.bytes == one.bytes && later.to - one.to == to_stride &&
             later.from - one.from == from_stride;
    };
    const size_t matched =
        std::mismatch(first, first + left - taken, first + taken, follows).first - first;
    const long repeats = 1 + matched / taken;
    if (repeats == 1 || to_stride == 0 || from_stride == 0) break;
    plan.to.strides[plan.rank] = to_stride, plan.from.strides[plan.rank] = from_stride;
    plan.extents[plan.rank++] = repeats;
    taken *= repeats;
  }
  next += taken;
  return plan;
}

inline bool folds_into_few(const Pieces &pieces) {
  size_t next = 0;
  for (size_t copies = 0; copies < kMostGpuCopies && next < pieces.size(); ++copies)
    fold(pieces, next);
  return next == pieces.size();
}

inline void copy_by_kernel(const Pieces &pieces) {
  Pieces shares;
  for (const auto &[to, from, bytes] : pieces)
    for (long at = 0; at < bytes; at += kBytesPerWarp)
      shares.push_back({to + at, from + at, std::min(bytes - at, kBytesPerWarp)});
  long count = shares.size();
  const Pinned table(count * sizeof(Piece));
  Piece *listed = static_cast<Piece *>(table.get());
  std::copy(shares.begin(), shares.end(), listed);
  void *arguments[] = {&listed, &count};
  profile::Activity activity(profile::Kind::transfer, nullptr);
  if (activity) {
    profile::describe_copy(activity, plan_bytes(pieces[0].to, pieces[0].from, 0));
    for (const Piece &piece : pieces) activity->bytes += piece.bytes;
    activity.launch_in(0);
  }
  gpu::launch_service("copy_pieces", count * kWarpThreads / gpu::kServiceThreads + 1, arguments, 0);
  backend().wait(0);
}

inline constexpr profile::Cause kOfMessage = {nullptr, profile::Model::cuda_fortran,
                                              profile::kMessage};

inline void queue_copy(const Piece &piece) {
  const profile::Because because(kOfMessage);
  submit(Copy{plan_bytes(piece.to, piece.from, piece.bytes), false}, 0);
}

// The copies are complete on return.
inline void copy(const Pieces &pieces, bool is_pinned) {
  const profile::Because because(kOfMessage);
  if (on_gpu() && is_pinned && !folds_into_few(pieces)) return copy_by_kernel(pieces);
  for (size_t next = 0; next < pieces.size();) backend().copy(fold(pieces, next), 0);
  backend().wait(0);
}

}  // namespace cufc::mpi
