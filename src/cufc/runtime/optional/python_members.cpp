#include "python_members.h"

#include <utility>

extern "C" {
int omp_get_level();
bool GOMP_cancellation_point(int construct);
void __real_GOMP_barrier(), __real_GOMP_loop_end(), __real_GOMP_sections_end();
bool __real_GOMP_barrier_cancel(), __real_GOMP_loop_end_cancel(), __real_GOMP_sections_end_cancel();
void __real_GOMP_taskwait(), __real_GOMP_taskwait_depend(void **depend);
void __real_GOMP_taskgroup_start(), __real_GOMP_taskgroup_end();
}

namespace cufc::python {
namespace {

const Team *current_team() {
  const Containment *const call = Containment::innermost();
  return call && call->participant ? &static_cast<Member *>(call->participant)->team : nullptr;
}

// Under -mp=gpu a wait includes the device, which may have failed too.
template <class F>
void despite_failure(F wait) try {
  wait();
} catch (const Stopped &) {
}

}  // namespace

Team::Team()
    : outer(current_team()),
      request(Containment::innermost() ? Containment::innermost()->request : nullptr) {}

Member::Member(Team &team, Sort sort, long barriers)
    : team(team), sort(sort), barriers(barriers), level_(omp_get_level()) {}

Member *Member::current() {
  const Containment *const call = Containment::innermost();
  auto *const member = call ? static_cast<Member *>(call->participant) : nullptr;
  return member && member->level_ == omp_get_level() ? member : nullptr;
}

void Member::run(Body body, void *data) {
  if (sort == Sort::task && team.has_failed()) return;
  Containment here(Work::procedure);
  here.participant = this, here.request = team.request;
  try {
    body(data);
    join_last_barrier();
  } catch (...) {
    before_throw(std::current_exception());  // unless it was thrown as a stop, this is still to do
    here.abandon();
    despite_failure([&] { join_last_barrier(); });
  }
}

bool Member::meet(bool (*wait)()) {
  Member *const self = current();
  if (!self || self->sort != Sort::thread) return wait();
  ++self->barriers;
  if (self->has_seen_cancellation_ || wait()) return self->has_seen_cancellation_ = true;
  self->has_tasks = false;
  self->is_past_last_barrier_ = self->barriers == self->team.last_barrier;
  if (self->is_past_last_barrier_) stop_for_peer();
  return false;
}

void Member::stop_if_team_has_failed() {
  if (const Member *const self = current(); self && self->team.has_failed()) stop_for_peer();
}

void Member::before_throw(const std::exception_ptr &failure) {
  if (long none = 0; team.last_barrier.compare_exchange_strong(none, barriers + 1))
    team.failure = failure;
  end_constructs();
  if (!std::exchange(has_tasks, false)) return;
  // Its tasks, and theirs, may be using the frames that the exception will leave.
  despite_failure(__real_GOMP_taskwait);
  despite_failure([&] { join_last_barrier(); });
}

void Member::end_constructs() {
  // The other threads wait for each of its chunks to pass the turn on.
  if (const auto next = std::exchange(next_ordered_chunk, nullptr))
    for (long first, end; next(&first, &end);) continue;
  while (open_taskgroups) --open_taskgroups, despite_failure(__real_GOMP_taskgroup_end);
}

void Member::join_last_barrier() {
  constexpr int kRegion = 1;
  if (sort != Sort::thread || std::exchange(is_past_last_barrier_, true)) return;
  if (!GOMP_cancellation_point(kRegion)) __real_GOMP_barrier_cancel();
}

// clang-format off
#define CUFC_BARRIER(name) \
  void __wrap_GOMP_##name() { Member::meet([] { return __real_GOMP_##name(), false; }); } \
  bool __wrap_GOMP_##name##_cancel() { return Member::meet(__real_GOMP_##name##_cancel); }
extern "C" {
CUFC_BARRIER(barrier) CUFC_BARRIER(loop_end) CUFC_BARRIER(sections_end)
}
// clang-format on

extern "C" {

void __wrap_GOMP_taskwait() { __real_GOMP_taskwait(), Member::stop_if_team_has_failed(); }

void __wrap_GOMP_taskwait_depend(void **depend) {
  __real_GOMP_taskwait_depend(depend), Member::stop_if_team_has_failed();
}

void __wrap_GOMP_taskgroup_start() {
  __real_GOMP_taskgroup_start();
  if (Member *const self = Member::current()) ++self->open_taskgroups;
}

void __wrap_GOMP_taskgroup_end() {
  if (Member *const self = Member::current()) --self->open_taskgroups;
  __real_GOMP_taskgroup_end(), Member::stop_if_team_has_failed();
}

}  // extern "C"
}  // namespace cufc::python
