// ORDERED and COPYPRIVATE in a library for Python, where the others must not wait for a thread that
// has failed. See python_members.h.
#include "python_members.h"

using cufc::python::Member;

extern "C" {
void __wrap_GOMP_barrier();
bool __wrap_GOMP_barrier_cancel(), GOMP_single_start();
void *__real_GOMP_single_copy_start();
void __real_GOMP_single_copy_end(void *data);
}

namespace {

Member *thread_of_team() {
  Member *const self = Member::current();
  return self && self->sort == Member::Sort::thread ? self : nullptr;
}

// A static schedule gives turns to every thread, so all must start the loop or none.
void start_together() {
  if (thread_of_team()) __wrap_GOMP_barrier_cancel();
}

bool note_chunk(bool has_chunk, bool (*next)(long *, long *)) {
  if (Member *const self = thread_of_team()) self->next_ordered_chunk = has_chunk ? next : nullptr;
  return has_chunk;
}

}  // namespace

// clang-format off
// A start takes at most six words.
#define CUFC_ORDERED(schedule, may_be_static) \
  bool __real_GOMP_loop_ordered_##schedule##_start(long, long, long, long, long, long); \
  bool __real_GOMP_loop_ordered_##schedule##_next(long *, long *); \
  bool __wrap_GOMP_loop_ordered_##schedule##_start(long a, long b, long c, long d, long e, long f) { \
    if (may_be_static) start_together(); \
    return note_chunk(__real_GOMP_loop_ordered_##schedule##_start(a, b, c, d, e, f), \
                      __real_GOMP_loop_ordered_##schedule##_next); } \
  bool __wrap_GOMP_loop_ordered_##schedule##_next(long *first, long *end) { \
    return note_chunk(__real_GOMP_loop_ordered_##schedule##_next(first, end), \
                      __real_GOMP_loop_ordered_##schedule##_next); }
extern "C" {
CUFC_ORDERED(static, true) CUFC_ORDERED(runtime, true)
CUFC_ORDERED(dynamic, false) CUFC_ORDERED(guided, false)
}
// clang-format on

extern "C" {

// libgomp's own has a barrier within, after which it uses whatever the chosen thread has left.
void *__wrap_GOMP_single_copy_start() {
  Member *const self = thread_of_team();
  if (!self) return __real_GOMP_single_copy_start();
  if (GOMP_single_start()) return nullptr;
  __wrap_GOMP_barrier();
  return self->team.broadcast;
}

void __wrap_GOMP_single_copy_end(void *data) {
  Member *const self = thread_of_team();
  if (!self) return __real_GOMP_single_copy_end(data);
  self->team.broadcast = data;
  __wrap_GOMP_barrier();
}

}  // extern "C"
