#include "libgomp.h"

#include <dlfcn.h>

#include <cstdint>

#include "errors.h"

namespace cufc::openmp {
namespace {

// The next definition of a replaced routine could be that of another library from cufc.
void *open_libgomp() {
  Dl_info home;
  void *const routine = dlsym(RTLD_DEFAULT, "GOMP_critical_start");
  if (!routine || !dladdr(routine, &home))
    stop(nullptr, "with -mp=gpu, libgomp must be a shared library");
  return dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

uintptr_t number_in(const void *word) { return reinterpret_cast<uintptr_t>(word); }

}  // namespace

void *address_in_libgomp(const char *name) {
  static void *const library = open_libgomp();
  void *const found = dlsym(library, name);
  if (!found) stop(nullptr, std::string("the OpenMP library of this program lacks ") + name);
  return found;
}

bool intercepts_libgomp() {
  static const bool does =
      dlsym(RTLD_DEFAULT, "GOMP_taskwait") != address_in_libgomp("GOMP_taskwait");
  return does;
}

void HostTask::make() const {
  const auto own = CUFC_LIBGOMP(GOMP_task);
  own(code, data, copier, bytes, alignment, may_defer, flags, depend, priority, event);
}

// It holds the address, and then its kind.
tasks::Dependence dependence_in(const void *object) {
  constexpr uintptr_t kIn = 1;
  const auto words = static_cast<void *const *>(object);
  return {words[0], number_in(words[1]) != kIn};
}

// The short form is: total, written, addresses.
// The long one is: 0, total, written, exclusive, read, addresses, objects.
tasks::Dependences dependences_in(void *const *depend) {
  const bool is_long = !depend[0];
  const size_t total = number_in(depend[is_long]);
  const size_t written = number_in(depend[1 + is_long]) + (is_long ? number_in(depend[3]) : 0);
  const size_t addresses = is_long ? written + number_in(depend[4]) : total;
  void *const *const items = depend + (is_long ? 5 : 2);
  tasks::Dependences found;
  for (size_t at = 0; at < total; ++at)
    found.push_back(at < addresses ? tasks::Dependence{items[at], at < written}
                                   : dependence_in(items[at]));
  return found;
}

std::vector<void *> depend_clause_of(const tasks::Dependences &dependences) {
  std::vector<void *> depend(2);
  for (const auto &each : dependences)
    if (each.writes) depend.push_back(const_cast<void *>(each.address));
  depend[0] = reinterpret_cast<void *>(dependences.size());
  depend[1] = reinterpret_cast<void *>(depend.size() - 2);
  for (const auto &each : dependences)
    if (!each.writes) depend.push_back(const_cast<void *>(each.address));
  return depend;
}

}  // namespace cufc::openmp
