// The OpenMP locks of a library for Python. A failure ends the waits for them, and unsets those
// that the call has set. See python_members.h.
#include <sched.h>
#include <unistd.h>

#include "../python/frames.h"
#include "python_members.h"

using namespace cufc::python;

namespace {

using Operation = void (*)(void **lock);
using Attempt = int (*)(void **lock);

constexpr int kAttemptsWithoutSleep = 1000, kMicrosecondsOfSleep = 50;

bool has_any_failed(const Team *team) {
  return team && (team->has_failed() || has_any_failed(team->outer));
}

void set(void **lock, Operation wait_and_set, Attempt attempt) {
  const Member *const self = Member::current();
  if (!self) return wait_and_set(lock);
  for (long attempts = 0; !attempt(lock); ++attempts) {
    if (has_any_failed(&self->team)) stop_for_peer();
    attempts < kAttemptsWithoutSleep ? sched_yield() : usleep(kMicrosecondsOfSleep);
  }
}

// Any other may have been freed while it was set.
template <Operation unset>
void unset_if_static(void **lock) {
  if (is_static(lock)) unset(lock);
}

}  // namespace

// clang-format off
#define CUFC_LOCK(lock) \
  void __real_omp_set_##lock(void **), __real_omp_unset_##lock(void **); \
  int __real_omp_test_##lock(void **); \
  void __wrap_omp_set_##lock(void **name) { \
    set(name, __real_omp_set_##lock, __real_omp_test_##lock); \
    Containment::note_hold({unset_if_static<__real_omp_unset_##lock>, name}); } \
  int __wrap_omp_test_##lock(void **name) { \
    const int depth = __real_omp_test_##lock(name); \
    if (depth) Containment::note_hold({unset_if_static<__real_omp_unset_##lock>, name}); \
    return depth; } \
  void __wrap_omp_unset_##lock(void **name) { \
    Containment::forget_hold(name), __real_omp_unset_##lock(name); }
extern "C" {
CUFC_LOCK(lock_) CUFC_LOCK(nest_lock_)
}
// clang-format on
