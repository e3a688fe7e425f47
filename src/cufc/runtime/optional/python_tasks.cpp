// Makes the OpenMP tasks of a library for Python catch their failures. See python_members.h.
#include <algorithm>
#include <cstring>

#include "python_members.h"

using namespace cufc::python;

using Copier = void (*)(void *to, void *from);

extern "C" {
int omp_get_level();
void __real_GOMP_task(Body, void *, Copier, long, long, bool, unsigned, void **, int, void *);
void __real_GOMP_taskloop(Body, void *, Copier, long, long, unsigned, unsigned long, int, long,
                          long, long);
}

namespace {

// What libgomp is given, to copy for each task.
struct TaskData {
  Body body;
  void *data;
  Copier copier;
  long bytes, alignment;
};

// Comes before the task's own data.
struct Header {
  long bounds[2];  // libgomp puts those of a TASKLOOP's task first
  TaskData own;
  long offset;
  bool is_of_loop;
  Team *team;
  long barriers;
};

void run_task(void *given) {
  const Header &header = *static_cast<Header *>(given);
  void *const data = static_cast<char *>(given) + header.offset;
  if (header.is_of_loop) std::memcpy(data, header.bounds, sizeof header.bounds);
  Member(*header.team, Member::Sort::task, header.barriers).run(header.own.body, data);
}

void copy_task(void *to, void *from) {
  const Header &header = *static_cast<Header *>(to) = *static_cast<Header *>(from);
  header.own.copier(static_cast<char *>(to) + header.offset, header.own.data);
}

// `make` calls libgomp, and is told whether the tasks may be deferred.
template <class F>
void make_tasks(const TaskData &own, bool is_of_loop, F make) {
  Member *const maker = Member::current();
  if (!maker && omp_get_level()) return make(own, true);  // other code began the region
  Member::stop_if_team_has_failed();
  Team alone;
  if (maker) maker->has_tasks = true;
  const long alignment = std::max<long>(own.alignment, alignof(Header));
  const long offset = (sizeof(Header) + alignment - 1) / alignment * alignment;
  const long copied = own.copier ? 0 : own.bytes;  // a copier's may be too many for the stack
  char *block = static_cast<char *>(__builtin_alloca(offset + copied + alignment));
  block += -reinterpret_cast<uintptr_t>(block) % alignment;
  new (block) Header{
      {}, own, offset, is_of_loop, maker ? &maker->team : &alone, maker ? maker->barriers : 0};
  // With a copier, libgomp may put the data of all of a loop's tasks on the stack at once.
  if (copied) std::memcpy(block + offset, own.data, copied);
  const Copier copier = own.copier ? copy_task : nullptr;
  make(TaskData{run_task, block, copier, offset + own.bytes, alignment}, maker != nullptr);
  pass_on(alone.failure), Member::stop_if_team_has_failed();
}

}  // namespace

extern "C" {

void __wrap_GOMP_task(Body body, void *data, Copier copier, long bytes, long alignment,
                      bool may_defer, unsigned flags, void **depend, int priority, void *event) {
  const auto make = [&](const TaskData &task, bool can_defer) {
    __real_GOMP_task(task.body, task.data, task.copier, task.bytes, task.alignment,
                     may_defer && can_defer, flags, depend, priority, event);
  };
  const TaskData own = {body, data, copier, bytes, alignment};
  if (event) return make(own, true);  // libgomp writes into the data of a detached task
  make_tasks(own, false, make);
}

void __wrap_GOMP_taskloop(Body body, void *data, Copier copier, long bytes, long alignment,
                          unsigned flags, unsigned long count, int priority, long first, long end,
                          long step) {
  constexpr unsigned kMayDefer = 1 << 10, kReduces = 1 << 12;
  const auto make = [&](const TaskData &task, bool can_defer) {
    __real_GOMP_taskloop(task.body, task.data, task.copier, task.bytes, task.alignment,
                         can_defer ? flags : flags & ~kMayDefer, count, priority, first, end, step);
  };
  const TaskData own = {body, data, copier, bytes, alignment};
  if (flags & kReduces) return make(own, true);  // libgomp reads the reductions from its data
  make_tasks(own, true, make);
}

}  // extern "C"
