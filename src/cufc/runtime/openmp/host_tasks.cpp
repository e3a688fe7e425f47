// Unlike libgomp's wait for dependences, the end of a taskgroup respects `detach`. So until all
// detached tasks have started, a wait is an empty task in a group of its own.
#include "host_tasks.h"

#include <atomic>
#include <mutex>
#include <utility>

#include "detached_tasks.h"

CUFC_REPLACEMENT void omp_fulfill_event(cufc::openmp::Event event);

namespace cufc::openmp {
namespace {

// Events of this file's own tasks. Each ends a round of `wait_in_rounds`.
struct Alarms {
  std::mutex mutex;
  std::vector<Event> events;

  void add(Event event) {
    const std::lock_guard lock(mutex);
    events.push_back(event);
  }
  void ring() {
    const std::lock_guard lock(mutex);
    for (Event each : std::exchange(events, {})) CUFC_LIBGOMP(omp_fulfill_event)(each);
  }
};
Alarms &alarms() { return immortal<Alarms>(); }

// With 64 tasks for each thread, libgomp runs a new one at once. But it always defers a target
// task, as this is, on the host. `code` gets the address of a copy of `data`.
void defer(void (*code)(void *), void *data, void **depend) {
  constexpr int kHost = -2, kNowait = 1;
  static void *no_arguments[] = {nullptr};
  size_t bytes = 0;
  unsigned short kind = 0;
  const auto make = CUFC_LIBGOMP(GOMP_target_ext);
  make(kHost, code, 1, &data, &bytes, &kind, kNowait, depend, no_arguments);
}

void wait_in_group(void **depend) {
  CUFC_LIBGOMP(GOMP_taskgroup_start)();
  defer([](void *) {}, nullptr, depend);
  CUFC_LIBGOMP(GOMP_taskgroup_end)();
}

// Makes an empty task, which is detached if it has an `event`. False if that was not deferred,
// and so is complete.
bool defer_if_room(void **depend, Event *event) {
  static thread_local bool is_making;
  const auto code = [](void *data) {
    const Event own = *static_cast<Event *>(data);
    if (std::exchange(is_making, false) && own) CUFC_LIBGOMP(omp_fulfill_event)(own);
  };
  Event data = 0;
  const unsigned flags = (depend ? kHasDependences : 0) | (event ? kIsDetached : 0);
  is_making = true;
  HostTask{code, &data, nullptr, sizeof data, alignof(Event), true, flags, depend, 0, event}.make();
  return std::exchange(is_making, false);
}

bool has_room() {
  CUFC_LIBGOMP(GOMP_taskgroup_start)();
  const bool was_deferred = defer_if_room(nullptr, nullptr);
  CUFC_LIBGOMP(GOMP_taskgroup_end)();
  return was_deferred;
}

// A group's end sleeps on when an event makes a task outside that group ready, and no other thread
// may be free to run it. So each round waits for an alarm, which every event rings.
void wait_in_rounds(tasks::Dependences dependences) {
  std::atomic<bool> is_over = false;
  const auto finish = [](void *data) {
    **static_cast<std::atomic<bool> **>(data) = true;
    alarms().ring();
  };
  dependences.push_back({&is_over, true});
  defer(finish, &is_over, depend_clause_of(dependences).data());
  while (!is_over) {
    Event alarm;
    std::vector<void *> on_alarm = depend_clause_of({{&alarm, true}});
    if (!defer_if_room(on_alarm.data(), &alarm)) return CUFC_LIBGOMP(GOMP_taskwait)();
    alarms().add(alarm);
    if (is_over) alarms().ring();
    wait_in_group(on_alarm.data());
  }
}

// Outside all teams, and within a final task, libgomp defers nothing.
bool may_run_detached_task() {
  return may_have_unstarted_task() && omp_get_level() && !omp_in_final();
}

}  // namespace

void make_host_task(const HostTask &task) {
  bool may_wait = task.dependences() && task.may_defer && may_run_detached_task();
  if (may_wait && !has_room()) {
    wait_for_host_tasks(task.dependences());
    may_wait = false;
  }
  make_and_follow(task, may_wait);  // other threads may fill the room meanwhile
}

void wait_for_host_tasks(void **depend) {
  if (!may_run_detached_task()) return CUFC_LIBGOMP(GOMP_taskwait_depend)(depend);
  tasks::Dependences dependences = dependences_in(depend);
  if (!(may_have_followers() && may_follow_event(dependences))) return wait_in_group(depend);
  // A task that is cancelled would ring no alarm.
  if (omp_get_cancellation()) return CUFC_LIBGOMP(GOMP_taskwait)();
  wait_in_rounds(std::move(dependences));
}

void wait_for_host_tasks(const tasks::Dependences &dependences) {
  wait_for_host_tasks(depend_clause_of(dependences).data());
}

}  // namespace cufc::openmp

CUFC_REPLACEMENT void omp_fulfill_event(cufc::openmp::Event event) {
  CUFC_LIBGOMP(omp_fulfill_event)(event);
  cufc::openmp::alarms().ring();
  cufc::openmp::note_fulfilled(event);
}

CUFC_REPLACEMENT void omp_fulfill_event_(cufc::openmp::Event event) { omp_fulfill_event(event); }
