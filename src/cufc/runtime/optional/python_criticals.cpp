// Notes the CRITICAL constructs that a call from Python is in, so that a failure can end them.
#include "../python/containment.h"

using cufc::python::Containment;

extern "C" {
void __real_GOMP_critical_start(), __real_GOMP_critical_end();
void __real_GOMP_critical_name_start(void **), __real_GOMP_critical_name_end(void **);
}

namespace {

// The one with no name has null.
void unlock(void **name) {
  name ? __real_GOMP_critical_name_end(name) : __real_GOMP_critical_end();
}

void enter(void **name) {
  name ? __real_GOMP_critical_name_start(name) : __real_GOMP_critical_start();
  if (Containment *const call = Containment::innermost()) call->holds.push_back({unlock, name});
}

void leave(void **name) {
  Containment::forget_hold(name);
  unlock(name);
}

}  // namespace

extern "C" {
void __wrap_GOMP_critical_start() { enter(nullptr); }
void __wrap_GOMP_critical_name_start(void **name) { enter(name); }
void __wrap_GOMP_critical_end() { leave(nullptr); }
void __wrap_GOMP_critical_name_end(void **name) { leave(name); }
}
