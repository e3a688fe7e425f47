// Where libgomp waits for its own tasks, the host also waits for those on the device.
//
// The wait for the device comes second, since the host's tasks may start more.
#include <algorithm>
#include <exception>

#include "host_tasks.h"
#include "libgomp.h"

namespace cufc::openmp {
namespace {

using Word = long;  // in place of any integer or address that is only passed on

// `depth` is 1 for a call that has its own team of threads.
struct WaitAfterwards {
  const int depth;
  // A failure is thrown to Python, if that is the caller.
  ~WaitAfterwards() noexcept(false) {
    if (tasks::is_any_pending() && !std::uncaught_exceptions())
      tasks::wait_from_level(omp_get_level() + depth);
  }
};

void wait_for_device_tasks(void *const *depend) {
  if (!tasks::is_any_pending()) return;
  const tasks::Dependences dependences = dependences_in(depend);
  const auto is_all_memory = [](const tasks::Dependence &each) { return !each.address; };
  if (std::any_of(dependences.begin(), dependences.end(), is_all_memory))
    tasks::wait_from_level(0);
  else
    tasks::wait_for(dependences);
}

}  // namespace
}  // namespace cufc::openmp

// clang-format off
#define CUFC_WORDS_0(T)
#define CUFC_WORDS_4(T) T a, T b, T c, T d
#define CUFC_WORDS_5(T) CUFC_WORDS_4(T), T e
#define CUFC_WORDS_7(T) CUFC_WORDS_5(T), T f, T g
#define CUFC_WORDS_8(T) CUFC_WORDS_7(T), T h
#define CUFC_WORDS_11(T) CUFC_WORDS_8(T), T i, T j, T k
#define CUFC_COMPLETES_TASKS(Result, name, words, depth)                 \
  CUFC_REPLACEMENT Result name(CUFC_WORDS_##words(cufc::openmp::Word)) { \
    const cufc::openmp::WaitAfterwards wait{depth};                      \
    return CUFC_LIBGOMP(name)(CUFC_WORDS_##words());                     \
  }

CUFC_COMPLETES_TASKS(void, GOMP_taskwait, 0, 0)
CUFC_COMPLETES_TASKS(void, GOMP_taskgroup_end, 0, 0)
CUFC_COMPLETES_TASKS(void, GOMP_taskloop, 11, 0)
CUFC_COMPLETES_TASKS(void, GOMP_taskloop_ull, 11, 0)
CUFC_COMPLETES_TASKS(void, GOMP_barrier, 0, 0)
CUFC_COMPLETES_TASKS(bool, GOMP_barrier_cancel, 0, 0)
CUFC_COMPLETES_TASKS(void, GOMP_loop_end, 0, 0)
CUFC_COMPLETES_TASKS(bool, GOMP_loop_end_cancel, 0, 0)
CUFC_COMPLETES_TASKS(void, GOMP_sections_end, 0, 0)
CUFC_COMPLETES_TASKS(bool, GOMP_sections_end_cancel, 0, 0)
CUFC_COMPLETES_TASKS(void, GOMP_teams_reg, 5, 0)
CUFC_COMPLETES_TASKS(void, GOMP_parallel, 4, 1)
CUFC_COMPLETES_TASKS(unsigned, GOMP_parallel_reductions, 4, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_sections, 5, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_static, 8, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_dynamic, 8, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_guided, 8, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_runtime, 7, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_nonmonotonic_dynamic, 8, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_nonmonotonic_guided, 8, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_nonmonotonic_runtime, 7, 1)
CUFC_COMPLETES_TASKS(void, GOMP_parallel_loop_maybe_nonmonotonic_runtime, 7, 1)
// clang-format on

CUFC_REPLACEMENT void GOMP_taskwait_depend(void **depend) {
  cufc::openmp::wait_for_host_tasks(depend);
  cufc::openmp::wait_for_device_tasks(depend);
}

// libgomp knows nothing of the device's tasks, so a task that depends on one is made only after it.
CUFC_REPLACEMENT void GOMP_taskwait_depend_nowait(void **depend) {
  cufc::openmp::wait_for_device_tasks(depend);
  CUFC_LIBGOMP(GOMP_taskwait_depend_nowait)(depend);
}

CUFC_REPLACEMENT void GOMP_task(void (*code)(void *), void *data, void (*copier)(void *, void *),
                                long bytes, long alignment, bool may_defer, unsigned flags,
                                void **depend, int priority, void *event) {
  using namespace cufc::openmp;
  const HostTask task{code,      data,  copier, bytes,    alignment,
                      may_defer, flags, depend, priority, event};
  if (void **const listed = task.dependences()) {
    if (!may_defer) wait_for_host_tasks(listed);
    wait_for_device_tasks(listed);
  }
  make_host_task(task);
}
