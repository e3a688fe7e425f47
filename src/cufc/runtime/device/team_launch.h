// What the launcher of a kernel in team form tells the runtime, and what it gets back.
#pragma once

#include "launch.h"
#include "sizes.h"

namespace cufc {

struct Teams {
  bool has_lanes;                   // or else each team is one thread
  bool walks_memory;                // neighbouring lanes reach neighbouring data
  bool is_surely_shared;            // the kernel takes a team's bytes from shared memory
  bool is_on_fibers;                // the CPU runs this form too
  bool only_splits_totals = false;  // whose terms neighbouring teams read better than lanes do
  long trips = -1;                  // the most threads that an iteration can use, if that is known
  long team_bytes = 0, thread_bytes = 0;
  Kernel *on_workers = nullptr;  // the form in which the CPU's workers are one team
  // These are the kernel's arguments.
  int team = 0;
  void *team_memory = nullptr, *thread_memory = nullptr;
};

// The workers of a team exchange values at the start of its memory.
constexpr long kWorkerBytes = 64;
constexpr long mailbox_bytes(long workers) { return kMailboxBytes + workers * kWorkerBytes; }

Kernel for_workers(Kernel kernel, decltype(Variant::run_blocks) run_worker);

namespace cpu {
void wait_for_all_blocks();
}

// As `launch`, but it chooses the whole shape.
void launch_in_teams(Teams &teams, Kernel &kernel, bool general, void **arguments,
                     const long *counts);

}  // namespace cufc
