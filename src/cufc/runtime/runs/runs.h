// Runs: stretches of host code in which launches may be held back, and waits may be owed.
//
// Generated code begins and ends a run, and ends it before anything that the runtime cannot see.
// The runtime guards the rest: backend(), status_of(), submit() and a change of device all settle.
// Each host thread has its own run. Where it is cut decides what is fused, and so how sums round.
// That must not depend on where data lies, or on what other threads happen to have done.
#pragma once

#include <functional>
#include <optional>

#include "backend.h"
#include "causes.h"

namespace cufc::runs {

struct Status {
  bool is_holding;
  bool is_unsettled;
  bool defers_results;  // the host will collect them before it looks
  int holds_since_launch;
};
// Not inline, or libraries that are loaded apart would share it, though not their launches.
extern __thread Status status;

// Sends out what is held, and pays the waits. The run goes on. It throws no Failure.
void settle_now();
inline void settle() {
  if (status.is_unsettled) settle_now();
}
// Begins a run, or goes on with it.
void hold();
// Settles, and ends the run.
void release();

// Starts it now or later. A failure is that of a launch at its line, and is not thrown.
void launch(const KernelLaunch &launch);

bool holds_launches_for(Stream stream);
// For work that goes into the run's stream at once. The waits stay owed.
void send_before_other_work(Stream stream);
// For a job that the run might have held. Which later waits are owed decides what is fused, so the
// run goes on just as it would have. If `is_awaited`, the job leaves the stream idle.
void do_apart(Stream stream, bool is_awaited, const std::function<void()> &job);
// For a job that is done only once, wherever it is first needed, and so must cut nothing. No held
// kernel may change its data. It follows the transfers of `stream`, and waits for its own work.
void do_in_passing(std::optional<Stream> stream, const std::function<void()> &job);
// So the program was built with steps optimised.
bool has_ever_held();

// The host can see some memory that the device may work on in place, such as managed memory.
void note_shared_memory();
// Whether a wait is owed without which the host could find old values in such memory.
bool hides_shared_memory();
// If so, before the host uses data that may or may not lie there.
void guard_any_access();

// Each covers those before it. A call of cudafor only records a failure.
// `past_guard` is a directive's wait that is known to hide nothing from the host.
enum class Wait { none, before_later_work, of_cudafor, past_guard, of_directive };
// False if the caller must wait now. A directive also owes the report of a launch that failed.
bool owe(Wait wait, Stream stream, const profile::Cause &directive = {});

}  // namespace cufc::runs
