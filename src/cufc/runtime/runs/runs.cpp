#include "runs.h"

#include <atomic>
#include <optional>
#include <utility>

#include "arrays.h"
#include "batches.h"
#include "commands.h"
#include "errors.h"
#include "fusion.h"
#include "held_launches.h"
#include "pace.h"
#include "pending_stores.h"
#include "sanitizer.h"

namespace cufc::runs {

__thread Status status;

namespace {

constexpr int kMostHoldsWithoutLaunch = 256;  // then a loop is launching nothing

std::atomic<bool> any_shared_memory, any_run;

// What the host has not yet done for the launches of a run.
struct Debts {
  Wait wait = Wait::none;
  profile::Cause directive = {};  // the last one, which reports any launch that failed
};

// Whose work is known to have ended before the launches of a run.
enum class Ended { nothing, stream, device };

struct Run {
  HeldLaunches held;
  size_t fused = 0;    // those before this wait for no partner to fuse with
  size_t decided = 0;  // and those before this for none at all
  std::optional<Stream> stream;
  Debts debts;
  Pace pace;
  bool is_idle = false;      // the host has waited for all that the stream holds
  bool has_results = false;  // for the host, among those that are held
  Ended ended = Ended::nothing;

  ~Run() { status = {}; }
};

Run &own_run() {
  thread_local Run run;
  return run;
}

void report(const KernelLaunch &launch, const Failure &failure) {
  // The host is about to use what the kernel should have changed.
  if (launch.shape.returns_any(*launch.kernel)) statement_failed(launch.shape.where, failure);
  record_launch(failure, launch.shape.where, true);
}

void start_alone(const KernelLaunch &launch) {
  try {
    submit(launch);
  } catch (const Failure &failure) {
    report(launch, failure);
  }
}

// Gives how many went out.
size_t start_some(LaunchList launches) {
  try {
    if (const size_t taken = submit_together(launches)) return taken;
  } catch (const Failure &failure) {
    return report(launches.back(), failure), launches.count;
  }
  const size_t count = on_gpu() ? launches.count : 1;  // a graph takes all or none
  for (size_t at = 0; at < count; ++at) start_alone(launches[at]);
  return count;
}

// The guards rest meanwhile. A STOP may throw to Python, and then all that is held is dropped.
void send(Run &run, size_t count) {
  const Status before = std::exchange(status, {});
  try {
    LaunchList left = run.held.first(count);
    while (left.count) left = left.after(start_some(left));
  } catch (...) {
    run.held.remove(0, run.held.size());
    run.fused = run.decided = 0, run.debts = {}, run.stream.reset();
    run.is_idle = run.has_results = false, run.ended = Ended::nothing;
    throw;
  }
  run.held.remove(0, count);
  run.fused -= count, run.decided -= count;
  status = before;
}

void join(Run &run, bool is_over) {
  const size_t seen = run.fused;
  if (seen < run.held.size()) run.fused = fuse(run.held, seen, is_over);
  if (is_over) run.fused = run.held.size();
  run.decided = batch(run.held, run.decided, seen, run.fused, is_over);
}

// Up to the last launch that gives the host results. Each ends a piece, which the host waits for.
void send_results(Run &run) {
  run.has_results = false;
  for (size_t at = 0; at < run.held.size(); ++at)
    if (run.held[at].shape.returns_any(*run.held[at].kernel)) send(run, at + 1), at = -1;
  run.pace.restart();
  if (!run.held.size()) run.is_idle = true, run.debts = {Wait::none, run.debts.directive};
}

void send_all(Run &run) {
  if (!run.held.size()) return;
  const TrapsHeld held;
  join(run, true);
  if (run.has_results) send_results(run);
  if (run.held.size()) send(run, run.held.size());
}

void send_full_pieces(Run &run, size_t unseen) {
  for (size_t at = unseen; at < run.decided; ++at)
    if (run.pace.ends_after(run.held[at], at + 1)) {
      send(run, at + 1), run.pace.note_piece();
      at = -1;
    } else if (run.pace.ends_before(run.held[at], run.held[0], at)) {
      send(run, at), run.pace.note_piece();
      at = 0;
    }
}

// Short of any launch whose results are deferred. Transfers join nothing, so all of them go.
void send_decided(Run &run) {
  const TrapsHeld held;
  size_t count = 0;
  while (count < run.decided && !run.held[count].shape.returns_any(*run.held[count].kernel))
    ++count;
  send(run, count);
}

// Later launches will not join those that are held, though they may still share a graph.
void cut(Run &run) {
  const TrapsHeld held;
  const size_t unseen = run.decided;
  join(run, true);
  send_full_pieces(run, unseen);
}

void pay(const Debts &debts, Stream stream) {
  const profile::Because because(debts.directive);
  as_statement(debts.directive.where, [&] {
    if (debts.directive.where) report_failed_launch();
    if (debts.wait == Wait::before_later_work) backend().put_before_later_work(stream);
    if (debts.wait >= Wait::past_guard) backend().wait(stream);
  });
  if (debts.wait == Wait::of_cudafor) status_of([&] { backend().wait(stream); });
}

// A kernel in CUDA C leaves no mark, so nothing would tell its fault from its neighbours'.
bool may_hold(const KernelLaunch &launch) {
  const Kernel &kernel = *launch.kernel;
  if (!kernel.argument_bytes || kernel.added_arguments < 0 || kernel.prints) return false;
  if (kernel.cooperative || kernel.polls || launch.shape.blocks_in_cluster() > 1) return false;
  return !works_on_host() && !sanitizer();
}

// A run has one stream, which keeps its work in order without any wait.
Run &run_in(Stream stream) {
  Run &run = own_run();
  if (run.stream && *run.stream != stream && !(is_legacy(stream) && is_legacy(*run.stream)))
    settle_now();
  run.stream = stream, status.is_unsettled = true;
  return run;
}

// True if the run goes on from there.
template <class F>
bool wait_now(Ended ended, F wait) {
  if (status.is_unsettled) send_all(own_run());
  if (status_of(wait) != cudaSuccess || !status.is_holding) return false;
  own_run().ended = ended;
  return status.is_unsettled = own_run().is_idle = true;
}

}  // namespace

void settle_now() {
  Run &run = own_run();
  send_all(run);
  status.is_unsettled = run.is_idle = false, run.ended = Ended::nothing;
  run.pace.restart();
  pay(std::exchange(run.debts, {}), std::exchange(run.stream, {}).value_or(0));
}

void hold() {
  if (!any_run.load(std::memory_order_relaxed)) any_run = true;
  status.is_holding = true;
  if (status.is_unsettled && ++status.holds_since_launch == kMostHoldsWithoutLaunch)
    send_all(own_run());
}

bool holds_launches_for(Stream stream) { return status.is_unsettled && run_in(stream).held.size(); }

void send_before_other_work(Stream stream) {
  Run &run = run_in(stream);
  send_all(run), run.is_idle = false;
}

void do_apart(Stream stream, bool is_awaited, const std::function<void()> &job) {
  Run &run = run_in(stream);
  const Debts debts = run.debts;
  const Ended ended = run.ended;
  job();
  run_in(stream), run.debts = debts, run.ended = ended, run.is_idle = is_awaited;
  if (is_awaited) run.debts.wait = Wait::none;
}

void do_in_passing(std::optional<Stream> stream, const std::function<void()> &job) {
  if (status.is_unsettled && stream) send_decided(run_in(*stream));
  const struct Rest {
    const Status before = std::exchange(status, {});
    ~Rest() { status = before; }
  } rest;
  job();
}

bool has_ever_held() { return any_run; }

void note_shared_memory() { any_shared_memory = true; }

bool hides_shared_memory() {
  const Run &run = own_run();
  // The guarded statement may itself call cudafor's next wait, so one that could be owed counts.
  if (run.ended != Ended::nothing && !run.is_idle) return true;
  return run.has_results || run.debts.wait == Wait::of_directive;
}

// Any thread may make the first such memory at any time. So only the wait depends on that, and the
// run is cut either way. A kernel of CUDA Fortran may have been given another library's.
void guard_any_access() {
  Run &run = own_run();
  if (any_shared_memory || run.has_results || run.ended != Ended::nothing) return settle_now();
  run.debts.wait = Wait::past_guard;
  cut(run);
}

void release() { status.is_holding = status.defers_results = false, settle(); }

void launch(const KernelLaunch &launch) {
  pending_stores |= launch.kernel->stores;
  if (launch.kernel->added_arguments < 0) note_unknown_stores();
  if (!status.is_holding || !may_hold(launch)) return settle(), start_alone(launch);
  Run &run = run_in(launch.shape.stream);
  run.held.append(launch), run.is_idle = false, status.holds_since_launch = 0;
  run.has_results |= launch.shape.returns_any(*launch.kernel);
  if (run.has_results && !status.defers_results) return send_all(run);
  const size_t unseen = run.decided;
  const bool stays_alone = !launch.kernel->fusions && !launch.kernel->in_batch;
  if (stays_alone && unseen + 1 == run.held.size())
    run.fused = ++run.decided;
  else
    join(run, false);
  if (!run.has_results) return send_full_pieces(run, unseen);
  if (run.fused == run.held.size()) send_all(run);
}

bool owe(Wait wait, Stream stream, const profile::Cause &directive) {
  if (!status.is_holding || works_on_host() || sanitizer()) return false;
  Run &run = run_in(stream);
  if (directive.where) run.debts.directive = directive;
  if (run.is_idle) return true;
  run.debts.wait = std::max(run.debts.wait, wait);
  return true;
}

// What generated code calls.
extern "C" {

void cufc_hold() { hold(); }
void cufc_release_run() { release(); }

void cufc_defer_results() { status.defers_results = true; }

void cufc_collect_results() {
  status.defers_results = false;
  if (status.is_unsettled && own_run().has_results) send_all(own_run());
}

void cufc_before_host_access() {
  if (status.is_unsettled && hides_shared_memory()) guard_any_access();
}

void cufc_note_shared_memory() { note_shared_memory(); }

// The first such wait of a run is real, since the work before the run may be of any kind.
void cufc_owe_stream_wait(const Stream *given) {
  allow_interruption();
  const Stream stream = given ? *given : default_stream();
  if (status.is_holding && run_in(stream).ended >= Ended::stream && owe(Wait::of_cudafor, stream))
    return;
  if (wait_now(Ended::stream, [&] { backend().wait(stream); })) own_run().stream = stream;
}

void cufc_owe_device_wait() {
  allow_interruption();
  const Run &run = own_run();
  if (run.ended == Ended::device && (!run.stream || owe(Wait::of_cudafor, *run.stream))) return;
  wait_now(Ended::device,
           [] { check(backend().wait_for_device(device_facts().current_device())); });
}

}  // extern "C"
}  // namespace cufc::runs
