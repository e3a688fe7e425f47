// Notes the CRITICAL constructs that a call from Python is in, so that a failure can end them.
#include "../python/containment.h"

using cufc::python::Containment;

extern "C" {
void __real_GOMP_critical_start(), __real_GOMP_critical_end();
void __real_GOMP_atomic_start(), __real_GOMP_atomic_end();
void __real_GOMP_critical_name_start(void **), __real_GOMP_critical_name_end(void **);
}

namespace {

// The one with no name has null.
void unlock(void **name) {
  name ? __real_GOMP_critical_name_end(name) : __real_GOMP_critical_end();
}

void enter(void **name) {
  name ? __real_GOMP_critical_name_start(name) : __real_GOMP_critical_start();
  Containment::note_hold({unlock, name});
}

void leave(void **name) {
  Containment::forget_hold(name);
  unlock(name);
}

// libgomp's one lock for reductions, under which a user's combiner runs.
void unlock_atomic(void **) { __real_GOMP_atomic_end(); }
void *name_of_atomic;

}  // namespace

extern "C" {
void __wrap_GOMP_critical_start() { enter(nullptr); }
void __wrap_GOMP_critical_name_start(void **name) { enter(name); }
void __wrap_GOMP_critical_end() { leave(nullptr); }
void __wrap_GOMP_critical_name_end(void **name) { leave(name); }

void __wrap_GOMP_atomic_start() {
  __real_GOMP_atomic_start();
  Containment::note_hold({unlock_atomic, &name_of_atomic});
}

void __wrap_GOMP_atomic_end() {
  Containment::forget_hold(&name_of_atomic);
  __real_GOMP_atomic_end();
}
}
