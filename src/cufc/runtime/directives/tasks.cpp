#include "tasks.h"

#include <atomic>
#include <climits>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "devices.h"
#include "errors.h"
#include "sanitizer.h"

namespace cufc::tasks {
namespace {

constexpr int kLanesOfSanitizer = 16;
constexpr size_t kMostAddresses = 1024;

// A queue, and what is known of the tasks in it that the host has not waited for.
struct Lane {
  const int device;
  const queues::Queue queue;
  bool is_pending = false;
  bool is_shared = false;  // with the program, so it may always hold work
  long submissions = 0;
  int deepest_level = 0;
  const char *where = nullptr;  // of the latest task
  std::unordered_map<const void *, bool> is_written = {};

  bool holds_up(const Dependences &dependences) const {
    if (is_written.size() > kMostAddresses) return true;
    return std::any_of(dependences.begin(), dependences.end(), [&](const Dependence &each) {
      const auto found = is_written.find(each.address);
      return found != is_written.end() && (found->second || each.writes);
    });
  }
};

struct Lanes {
  std::mutex mutex;
  std::deque<Lane> all;
  int last_taken = 0;
  // Host threads take turns to give a device a task. Else one could find the part of an array that
  // another has mapped for the moment.
  std::recursive_mutex turn_of[kMostDevices];
};
Lanes &lanes() { return immortal<Lanes>(); }

std::atomic<int> pending_lanes;

struct Running {
  Task task;
  devices::Place before;
  Lane *lane = nullptr;  // if it is deferred
  Stream stream = 0;
  std::unique_lock<std::recursive_mutex> turn = {};

  queues::Queue queue() const { return lane ? lane->queue : queues::kSynchronous; }
};
// A function that a clause calls may have tasks of its own.
thread_local std::vector<Running> running;

// The next three need the mutex.
Lane &lane_of(int device, int index) {
  const queues::Queue queue = queues::kFirstOfTasks + index;
  for (Lane &lane : lanes().all)
    if (lane.device == device && lane.queue == queue) return lane;
  return lanes().all.emplace_back(Lane{device, queue});
}

Lane &lane_for(const Task &task) {
  Lane &first = lane_of(task.device, 0);
  if (!sanitizer() || first.is_shared) return first;
  for (Lane &lane : lanes().all)
    if (lane.holds_up(task.dependences)) return lane;
  for (Lane &lane : lanes().all)
    if (!lane.is_pending) return lane;
  return lane_of(task.device, ++lanes().last_taken % kLanesOfSanitizer);
}

void note_work(Lane &lane, const char *where) {
  pending_lanes += !std::exchange(lane.is_pending, true);
  ++lane.submissions, lane.where = where;
}

template <class F>
void wait_for_lanes(F is_awaited) {
  std::unique_lock lock(lanes().mutex);
  for (size_t at = 0; at < lanes().all.size(); ++at) {
    Lane &lane = lanes().all[at];
    if (!lane.is_pending || !is_awaited(lane)) continue;
    const long awaited = lane.submissions;
    const char *const where = lane.where;
    lock.unlock();
    as_statement(where, [&] { queues::drain(lane.queue, lane.device); });
    lock.lock();
    if (lane.submissions != awaited) continue;
    lane.is_written.clear();
    if (lane.is_shared) continue;
    pending_lanes -= std::exchange(lane.is_pending, false);
    lane.deepest_level = 0;
  }
}

Lane &defer(const Task &task) {
  if (devices::offload_count() > 1)
    wait_for_lanes([&](const Lane &lane) {
      return lane.device != task.device && lane.holds_up(task.dependences);
    });
  const std::lock_guard lock(lanes().mutex);
  Lane &own = lane_for(task);
  for (const Lane &lane : lanes().all)
    if (&lane != &own && lane.device == own.device && lane.holds_up(task.dependences))
      queues::wait(&lane.queue, lane.device, own.queue);
  return own;
}

void note_submitted(Lane &lane, const Task &task) {
  const std::lock_guard lock(lanes().mutex);
  note_work(lane, task.where);
  lane.deepest_level = std::max(lane.deepest_level, task.level);
  if (lane.is_written.size() > kMostAddresses) return;
  for (const Dependence &each : task.dependences) lane.is_written[each.address] |= each.writes;
}

void leave() {
  const devices::Place before = running.back().before;
  running.pop_back();
  devices::go_back(before);
}

}  // namespace

present::Order begin(Task task) {
  const devices::Place before = devices::visit(task.device);
  Running &now = running.emplace_back(Running{std::move(task), before});
  const bool is_on_host = devices::is_host_current();
  const bool is_deferred = now.task.is_deferred && !is_on_host;
  if (!is_deferred && !now.task.dependences.empty()) wait_for(now.task.dependences);
  if (!is_on_host) now.turn = std::unique_lock(lanes().turn_of[now.task.device]);
  if (is_deferred) now.lane = &defer(now.task);
  now.stream = queues::stream_of(now.queue());
  return {now.task.where, now.stream, is_deferred};
}

void end() {
  Running &now = running.back();
  if (now.lane) note_submitted(*now.lane, now.task);
  now.turn = {};
  queues::finish_directive(now.queue(), now.stream, now.task.where);
  leave();
}

void abandon() {
  while (!running.empty()) leave();
}

bool is_any_pending() { return pending_lanes > 0; }

void wait_from_level(int level) {
  if (is_any_pending()) wait_for_lanes([&](Lane &lane) { return lane.deepest_level >= level; });
}

void wait_for(const Dependences &dependences) {
  if (is_any_pending())
    wait_for_lanes([&](Lane &lane) { return lane.is_shared || lane.holds_up(dependences); });
}

Stream shared_stream(const char *where) {
  const int device = device_facts().current_device();
  const std::lock_guard lock(lanes().mutex);
  Lane &first = lane_of(device, 0);
  for (const Lane &lane : lanes().all)
    if (lane.device == device) queues::wait(&lane.queue, device, first.queue);
  note_work(first, where);
  first.is_shared = true, first.deepest_level = INT_MAX;
  return queues::shared_stream_of(first.queue);
}

}  // namespace cufc::tasks
