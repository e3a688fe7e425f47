#include "detached_tasks.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <unordered_set>
#include <utility>

namespace cufc::openmp {
namespace {

std::atomic<long> open_events, unstarted_tasks;
thread_local bool is_in_wait_of_libgomp;

struct Events {
  std::mutex mutex;
  std::condition_variable fulfilled;
  std::unordered_multiset<Event> open;  // libgomp may reuse a handle before it leaves here
  // What detached tasks name in `depend`, and the tasks that name any of this in turn.
  std::unordered_set<const void *> addresses;
  bool has_followers = false;
};
Events &events() { return immortal<Events>(); }

// It needs the mutex. A null address is all memory.
bool names_any(const tasks::Dependences &dependences) {
  const auto &known = events().addresses;
  return std::any_of(dependences.begin(), dependences.end(), [&](const tasks::Dependence &each) {
    return known.count(each.address) || known.count(nullptr) || !each.address;
  });
}

void note_dependences(const HostTask &task) {
  if (!task.is_detached() && !(task.dependences() && open_events)) return;
  const std::lock_guard lock(events().mutex);
  open_events += task.is_detached();
  if (!task.dependences()) return;
  const tasks::Dependences dependences = dependences_in(task.dependences());
  const bool follows = names_any(dependences);
  events().has_followers |= follows;
  if (follows || task.is_detached())
    for (const tasks::Dependence &each : dependences) events().addresses.insert(each.address);
}

// The data of a detached task starts with this, and the program's own lies at `offset`.
struct Wrapper {
  Event event;  // libgomp stores it at the start of the data, where the program expects it too
  HostTask task;
  long offset;

  static void copy(void *to, void *from) {
    const Wrapper &self = *static_cast<Wrapper *>(to) = *static_cast<Wrapper *>(from);
    {
      const std::lock_guard lock(events().mutex);
      events().open.insert(self.event);
    }
    const HostTask &task = self.task;
    if (!task.data) return;
    *static_cast<Event *>(task.data) = self.event;
    void *const own = static_cast<char *>(to) + self.offset;
    if (task.copier)
      task.copier(own, task.data);
    else
      std::memcpy(own, task.data, task.bytes);
  }

  static void run(void *data) {
    const Wrapper &self = *static_cast<Wrapper *>(data);
    --unstarted_tasks;
    self.task.code(static_cast<char *>(data) + self.offset);
    if (!is_in_wait_of_libgomp) return;
    std::unique_lock lock(events().mutex);
    events().fulfilled.wait(lock, [&] { return !events().open.count(self.event); });
  }
};

void make_detached(const HostTask &task) {
  ++unstarted_tasks;
  // libgomp would not discard a cancelled task that has a copier. This one never counts as started.
  if (omp_get_cancellation() || !intercepts_libgomp()) return task.make();
  HostTask wrapped = task;
  wrapped.alignment = std::max<long>(task.alignment, alignof(Wrapper));
  const long units = (long(sizeof(Wrapper)) + wrapped.alignment - 1) / wrapped.alignment;
  Wrapper wrapper{0, task, units * wrapped.alignment};
  wrapped.code = Wrapper::run, wrapped.copier = Wrapper::copy;
  wrapped.data = &wrapper, wrapped.bytes += wrapper.offset;
  wrapped.make();
}

}  // namespace

bool may_have_unstarted_task() { return !intercepts_libgomp() || (open_events && unstarted_tasks); }

bool may_follow_event(const tasks::Dependences &dependences) {
  if (!intercepts_libgomp()) return true;
  if (!open_events) return false;
  const std::lock_guard lock(events().mutex);
  return names_any(dependences);
}

bool may_have_followers() {
  const std::lock_guard lock(events().mutex);
  return events().has_followers;
}

void make_and_follow(const HostTask &task, bool may_wait) {
  note_dependences(task);
  const bool was_in_wait = std::exchange(is_in_wait_of_libgomp, may_wait);
  if (task.is_detached())
    make_detached(task);
  else
    task.make();
  is_in_wait_of_libgomp = was_in_wait;
}

void note_fulfilled(Event event) {
  Events &all = events();
  const std::lock_guard lock(all.mutex);
  if (const auto found = all.open.find(event); found != all.open.end()) all.open.erase(found);
  all.fulfilled.notify_all();
  if (open_events > 0 && --open_events == 0) all.addresses.clear(), all.has_followers = false;
}

}  // namespace cufc::openmp
