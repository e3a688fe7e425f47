#include "target_tasks.h"

#include <optional>

#include "detached_tasks.h"
#include "device_numbers.h"
#include "devices.h"
#include "errors.h"
#include "host_tasks.h"
#include "libgomp.h"
#include "long_waits.h"

namespace cufc::openmp {
namespace {

// As in semantics/directives/nodes.py.
enum Use : long { kReads, kWrites, kAsObjectSays, kWritesAll };

struct Listed {
  Use use;
  const void *address;
};

// Later tasks need not follow one that depends on all memory, if that is not deferred.
void add_dependences(tasks::Task &task, const Listed *listed, long count) {
  for (const Listed *each = listed; each != listed + count; ++each)
    if (each->use == kWritesAll)
      GOMP_taskwait(), task.is_deferred = false;
    else if (each->use != kAsObjectSays)
      task.dependences.push_back({each->address, each->use == kWrites});
    else if (each->address)
      task.dependences.push_back(dependence_in(each->address));
}

}  // namespace

present::Order begin_task(tasks::Task task) {
  task.level = omp_get_level();
  task.is_deferred = task.is_deferred && !omp_in_final() && intercepts_libgomp();
  // Outside all teams, libgomp defers nothing.
  if (task.level && !task.dependences.empty()) {
    std::optional<LongWaitWarning> warning;
    if (task.is_deferred && may_follow_event(task.dependences)) warning.emplace(task.where);
    wait_for_host_tasks(task.dependences);
  }
  return tasks::begin(std::move(task));
}

// What generated code calls.
extern "C" {

void cufc_begin_task(long *device, Stream *stream, bool holds, bool is_deferred,
                     const Listed *listed, long count, const char *where, const long *number) {
  as_statement(where, [&] {
    tasks::Task task{where, devices::offload_count(), is_deferred};
    if (holds) task.device = required_device(number ? *number : default_device());
    add_dependences(task, listed, count);
    *device = task.device, *stream = begin_task(std::move(task)).stream;
  });
}

void cufc_resume_task(long device, Stream *stream, const char *where) {
  as_statement(where, [&] { *stream = tasks::begin({where, int(device)}).stream; });
}

void cufc_end_task(const char *where) { as_statement(where, tasks::end); }

void cufc_await_tasks(const Listed *listed, long count, const char *where) {
  tasks::Task task{where, 0};
  add_dependences(task, listed, count);
  if (task.dependences.empty()) return;
  wait_for_host_tasks(task.dependences), tasks::wait_for(task.dependences);
}

}  // extern "C"
}  // namespace cufc::openmp
