// A small pool of threads, in which the caller works too.
#pragma once

#include <functional>

namespace cufc {

// One for each processor that this process may use, unless CUFC_NUM_THREADS says otherwise.
int worker_count();

// Calls `task` for each number below `count`, and waits. The task must not throw.
void parallel_for(long count, const std::function<void(long)> &task);

constexpr int kMostPhases = 128, kMostPiecesInShare = 31;

// Work whose pieces may run at once. Each of the first `shares` workers starts on a run of them.
struct Phase {
  int shares, pieces_in_share;
  bool is_brief;  // so taking over a piece costs more than waiting for a worker that is on its way

  int pieces() const { return shares * pieces_in_share; }
  // Where a piece starts, among `count` things that are dealt out evenly.
  long start_of(int piece, long count) const {
    return count / pieces() * piece + (count % pieces() * piece + pieces() - 1) / pieces();
  }
};

// Cuts `count` things into at most `most_pieces` for each worker.
Phase phase_for(long count, long most_pieces, bool is_brief);

// Runs each phase after the one before has ended, with one wake-up for them all, and waits.
using PieceRunner = void (*)(const void *context, int phase, int piece);
void run_phases(const Phase *phases, int count, PieceRunner run_piece, const void *context);

// Whether work that takes one thread this long should go to the workers, who may be asleep.
bool is_worth_waking_workers(double nanoseconds);

}  // namespace cufc
