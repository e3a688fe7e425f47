// The host's OpenMP runtime, some of whose routines this folder defines in its place.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tasks.h"

extern "C" {
int omp_get_level();
int omp_get_num_threads();
int omp_get_cancellation();
int omp_in_final();
void GOMP_taskgroup_start();
void GOMP_target_ext(int device, void (*code)(void *), size_t count, void **addresses,
                     size_t *bytes, unsigned short *kinds, unsigned flags, void **depend,
                     void **arguments);
}

namespace cufc::openmp {

// Flags of GOMP_task.
constexpr unsigned kHasDependences = 8, kIsDetached = 1 << 13;

using Event = uintptr_t;

// The arguments of GOMP_task.
struct HostTask {
  void (*code)(void *);
  void *data;
  void (*copier)(void *to, void *from);
  long bytes, alignment;
  bool may_defer;
  unsigned flags;
  void **depend;
  int priority;
  void *event;

  void **dependences() const { return flags & kHasDependences ? depend : nullptr; }
  bool is_detached() const { return flags & kIsDetached; }
  void make() const;  // with libgomp's own routine
};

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
CUFC_REPLACEMENT void GOMP_task(void (*code)(void *), void *data, void (*copier)(void *, void *),
                                long bytes, long alignment, bool may_defer, unsigned flags,
                                void **depend, int priority, void *event);
