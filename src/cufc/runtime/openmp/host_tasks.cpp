// While libgomp waits for dependences it runs tasks, and takes a detached one for complete when its
// code returns. The end of a taskgroup does not, so while any event is open, a wait is an empty
// task in a group of its own.
#include "host_tasks.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <utility>

#include "libgomp.h"

CUFC_REPLACEMENT void omp_fulfill_event(uintptr_t event);

namespace cufc::openmp {
namespace {

using Event = uintptr_t;

std::atomic<long> open_events;

struct Events {
  std::mutex mutex;
  // What detached tasks name in `depend`, and the tasks that name any of this in turn.
  std::unordered_set<const void *> addresses;
  std::vector<Event> alarms;  // each ends a round of `wait_alone`
};
Events &events() { return immortal<Events>(); }

// It needs the mutex. A null address is all memory.
bool names_any(const tasks::Dependences &dependences) {
  const auto &known = events().addresses;
  return std::any_of(dependences.begin(), dependences.end(), [&](const tasks::Dependence &each) {
    return known.count(each.address) || known.count(nullptr) || !each.address;
  });
}

void ring_alarms() {
  const std::lock_guard lock(events().mutex);
  for (Event each : std::exchange(events().alarms, {})) CUFC_LIBGOMP(omp_fulfill_event)(each);
}

// It comes after libgomp has been told.
void note_fulfilled() {
  ring_alarms();
  const std::lock_guard lock(events().mutex);
  if (open_events > 0 && --open_events == 0) events().addresses.clear();
}

template <class F>
void make_task(F code, void **depend, Event *event = nullptr) {
  struct Data {
    Event event;  // libgomp stores it here
    F code;
  } data{0, code};
  void (*const run)(void *) = [](void *given) { static_cast<Data *>(given)->code(); };
  const unsigned flags = (depend ? kHasDependences : 0) | (event ? kIsDetached : 0);
  const auto make = CUFC_LIBGOMP(GOMP_task);
  make(run, &data, nullptr, sizeof data, alignof(Data), true, flags, depend, 0, event);
}

void wait_in_group(void **depend) {
  CUFC_LIBGOMP(GOMP_taskgroup_start)();
  make_task([] {}, depend);
  CUFC_LIBGOMP(GOMP_taskgroup_end)();
}

// Whether libgomp defers as many tasks as a wait needs. With many in the team it runs each at once.
bool has_room() {
  const auto maker = std::this_thread::get_id();
  bool is_making = true, is_full = false;
  const auto note = [&] {
    if (std::this_thread::get_id() == maker && is_making) is_full = true;
  };
  CUFC_LIBGOMP(GOMP_taskgroup_start)();
  for (int count = 0; count < 3; ++count) make_task(note, nullptr);
  is_making = false;
  CUFC_LIBGOMP(GOMP_taskgroup_end)();
  return !is_full;
}

// A group's end sleeps on when an event makes a task outside that group ready, and a team of one
// has no other thread to run it. So each round waits for an alarm, which every event rings.
void wait_alone(void **depend) {
  bool is_over = false;
  make_task([&] { is_over = true, ring_alarms(); }, depend);
  while (!is_over) {
    if (!has_room()) return CUFC_LIBGOMP(GOMP_taskwait)();
    Event alarm;
    void *on_alarm[] = {reinterpret_cast<void *>(1), reinterpret_cast<void *>(1), &alarm};
    make_task([] {}, on_alarm, &alarm);
    {
      const std::lock_guard lock(events().mutex);
      events().alarms.push_back(alarm);
    }
    wait_in_group(on_alarm);
  }
}

}  // namespace

void note_host_task(void *const *depend, bool is_detached) {
  if (!is_detached && !(depend && open_events)) return;
  const std::lock_guard lock(events().mutex);
  open_events += is_detached;
  if (!depend) return;
  const tasks::Dependences dependences = dependences_in(depend);
  if (is_detached || names_any(dependences))
    for (const tasks::Dependence &each : dependences) events().addresses.insert(each.address);
}

bool may_follow_event(const tasks::Dependences &dependences) {
  if (!intercepts_libgomp()) return true;
  if (!open_events) return false;
  const std::lock_guard lock(events().mutex);
  return names_any(dependences);
}

void wait_for_host_tasks(void **depend) {
  if (!open_events && intercepts_libgomp()) return CUFC_LIBGOMP(GOMP_taskwait_depend)(depend);
  const bool may_follow = may_follow_event(dependences_in(depend));
  if (!has_room())
    return may_follow ? CUFC_LIBGOMP(GOMP_taskwait)() : CUFC_LIBGOMP(GOMP_taskwait_depend)(depend);
  // A task that is cancelled would ring no alarm.
  if (may_follow && omp_get_num_threads() == 1 && !omp_get_cancellation())
    wait_alone(depend);
  else
    wait_in_group(depend);
}

void wait_for_host_tasks(const tasks::Dependences &dependences) {
  wait_for_host_tasks(depend_clause_of(dependences).data());
}

}  // namespace cufc::openmp

CUFC_REPLACEMENT void omp_fulfill_event(uintptr_t event) {
  CUFC_LIBGOMP(omp_fulfill_event)(event);
  cufc::openmp::note_fulfilled();
}

CUFC_REPLACEMENT void omp_fulfill_event_(uintptr_t event) { omp_fulfill_event(event); }
