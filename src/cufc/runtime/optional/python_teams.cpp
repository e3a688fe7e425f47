// Lets a failure leave an OpenMP region of a library for Python, whose link brings these calls
// here.
//
// libgomp knows no exceptions. So each thread catches its own, and all leave at their next barrier.
// The end of the region has one more for that. Then the thread that began the region throws.
#include <atomic>
#include <exception>
#include <utility>

#include "../python/containment.h"

using namespace cufc::python;

extern "C" {
void __real_GOMP_barrier(), __real_GOMP_loop_end(), __real_GOMP_sections_end();
}

namespace {

using Body = void (*)(void *);

struct Team {
  Body body;
  void *data;
  const void *request = Containment::innermost() ? Containment::innermost()->request : nullptr;
  std::atomic<long> last_barrier{0};
  std::exception_ptr failure{};
};

struct Member {
  Team &team;
  long barriers = 0;
};
thread_local Member *member;

struct Dismissed {};

void after_barrier() {
  if (member && ++member->barriers == member->team.last_barrier) throw Dismissed();
}

void run_member(void *given) {
  Team &team = *static_cast<Team *>(given);
  Member self{team};
  Member *const outer = std::exchange(member, &self);
  Containment here(Work::procedure);
  here.team_failure = &team.last_barrier, here.request = team.request;
  try {
    team.body(team.data);
    __real_GOMP_barrier();
  } catch (const Dismissed &) {
    here.abandon();
  } catch (...) {
    if (!team.last_barrier.exchange(self.barriers + 1)) team.failure = std::current_exception();
    here.abandon();
    __real_GOMP_barrier();
  }
  member = outer;
}

}  // namespace

// clang-format off
// Each takes the body, its data and at most six more words.
#define CUFC_REGION(name) \
  void __real_GOMP_##name(Body, void *, long, long, long, long, long, long); \
  void __wrap_GOMP_##name(Body body, void *data, long a, long b, long c, long d, long e, long f) { \
    Team team{body, data}; \
    __real_GOMP_##name(run_member, &team, a, b, c, d, e, f), pass_on(team.failure); }
extern "C" {
CUFC_REGION(parallel) CUFC_REGION(parallel_sections)
CUFC_REGION(parallel_loop_dynamic) CUFC_REGION(parallel_loop_nonmonotonic_dynamic)
CUFC_REGION(parallel_loop_guided) CUFC_REGION(parallel_loop_nonmonotonic_guided)
CUFC_REGION(parallel_loop_runtime) CUFC_REGION(parallel_loop_nonmonotonic_runtime)
CUFC_REGION(parallel_loop_maybe_nonmonotonic_runtime)
void __wrap_GOMP_barrier() { __real_GOMP_barrier(), after_barrier(); }
void __wrap_GOMP_loop_end() { __real_GOMP_loop_end(), after_barrier(); }
void __wrap_GOMP_sections_end() { __real_GOMP_sections_end(), after_barrier(); }
}
// clang-format on
