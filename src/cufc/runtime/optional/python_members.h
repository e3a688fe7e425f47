// Lets a failure leave OpenMP in a library for Python, whose link brings libgomp's calls here.
//
// libgomp knows no exceptions. So each thread and each task catches its own, and all threads leave
// at their next barrier. The end of a region has one more for that. Then the thread that began the
// region throws.
#pragma once

#include <atomic>
#include <exception>

#include "../python/containment.h"

namespace cufc::python {

using Body = void (*)(void *);

class Member;

// Also stands for a construct that one thread runs.
struct Team {
  Team();
  bool has_failed() const { return last_barrier != 0; }

  const Team *const outer;
  const void *const request;
  std::atomic<long> last_barrier{0};
  std::exception_ptr failure{};  // the first
  void *broadcast = nullptr;     // of COPYPRIVATE
};

// A thread of a team, or a task.
class Member final : public Participant {
 public:
  enum class Sort { thread, task };
  // A task starts with the count of barriers that its maker had.
  Member(Team &team, Sort sort, long barriers = 0);

  // Null outside the constructs that come here.
  static Member *current();

  // Does nothing if it is a task whose team has failed.
  void run(Body body, void *data);
  // `wait` is a barrier of libgomp's. Both say whether the region was cancelled.
  static bool meet(bool (*wait)());
  // After a wait for tasks, which may not have done their work.
  static void stop_if_team_has_failed();

  bool has_team_failed() const override { return team.has_failed(); }
  void before_throw(const std::exception_ptr &failure) override;

  Team &team;
  const Sort sort;
  long barriers;           // that it has come to
  bool has_tasks = false;  // since the last of them
  int open_taskgroups = 0;
  bool (*next_ordered_chunk)(long *first, long *end) = nullptr;  // within such a loop

 private:
  void end_constructs();
  void join_last_barrier();

  const int level_;
  bool is_past_last_barrier_ = false;
  // Then it comes to no more barriers, or libgomp would count it twice and let others pass.
  bool has_seen_cancellation_ = false;
};

}  // namespace cufc::python
