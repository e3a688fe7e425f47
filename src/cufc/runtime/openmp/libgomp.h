// The host's OpenMP runtime, some of whose routines this folder defines in its place.
#pragma once

#include "tasks.h"

extern "C" {
int omp_get_level();
int omp_get_num_threads();
int omp_get_cancellation();
int omp_in_final();
void GOMP_taskgroup_start();
}

namespace cufc::openmp {

// Flags of GOMP_task.
constexpr unsigned kHasDependences = 8, kIsDetached = 1 << 13;

void *address_in_libgomp(const char *name);
// Whether the program's calls of libgomp come here first. In a library that is loaded late, not
// all.
bool intercepts_libgomp();

// Of the array with which libgomp is given a `depend` clause.
tasks::Dependences dependences_in(void *const *depend);
// Of an omp_depend_t.
tasks::Dependence dependence_in(const void *object);
std::vector<void *> depend_clause_of(const tasks::Dependences &dependences);

}  // namespace cufc::openmp

// libgomp's own routine of this name.
#define CUFC_LIBGOMP(name)                                              \
  [] {                                                                  \
    static void *const found = cufc::openmp::address_in_libgomp(#name); \
    return reinterpret_cast<decltype(&name)>(found);                    \
  }()

// Others may call it, but its own library never calls libgomp's instead.
#define CUFC_REPLACEMENT extern "C" __attribute__((visibility("protected")))

CUFC_REPLACEMENT void GOMP_taskwait();
CUFC_REPLACEMENT void GOMP_taskwait_depend(void **depend);
CUFC_REPLACEMENT void GOMP_taskgroup_end();
CUFC_REPLACEMENT void GOMP_task(void (*code)(void *), void *data, void *copier, long bytes,
                                long alignment, bool may_defer, unsigned flags, void **depend,
                                int priority, void *event);
