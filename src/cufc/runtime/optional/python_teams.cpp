// Starts the OpenMP regions of a library for Python, as python_members.h describes.
#include <utility>

#include "python_members.h"

using namespace cufc::python;

namespace {

struct Region {
  Body body;
  void *data;
  Team team{};
};

template <Member::Sort sort>
void run_member(void *given) {
  Region &region = *static_cast<Region *>(given);
  Member(region.team, sort).run(region.body, region.data);
}

// libgomp itself makes the only argument of a target region.
thread_local Region *target_region;

void run_target(void *addresses) {
  Member(target_region->team, Member::Sort::task).run(target_region->body, addresses);
}

}  // namespace

// clang-format off
// Each takes the body, its data and at most six more words.
#define CUFC_REGION(name, sort) \
  void __real_GOMP_##name(Body, void *, long, long, long, long, long, long); \
  void __wrap_GOMP_##name(Body body, void *data, long a, long b, long c, long d, long e, long f) { \
    Region region{body, data}; \
    __real_GOMP_##name(run_member<Member::Sort::sort>, &region, a, b, c, d, e, f); \
    pass_on(region.team.failure); }
extern "C" {
CUFC_REGION(parallel, thread) CUFC_REGION(parallel_sections, thread)
CUFC_REGION(parallel_loop_dynamic, thread) CUFC_REGION(parallel_loop_nonmonotonic_dynamic, thread)
CUFC_REGION(parallel_loop_guided, thread) CUFC_REGION(parallel_loop_nonmonotonic_guided, thread)
CUFC_REGION(parallel_loop_runtime, thread) CUFC_REGION(parallel_loop_nonmonotonic_runtime, thread)
CUFC_REGION(parallel_loop_maybe_nonmonotonic_runtime, thread)
CUFC_REGION(teams_reg, task)  // this thread runs one team after the other
}
// clang-format on

extern "C" {

int omp_get_num_devices();
void __real_GOMP_target_ext(int, Body, size_t, void **, size_t *, unsigned short *, unsigned,
                            void **, void **);

// Without -mp=gpu, libgomp runs it on this thread, unless GCC has a device of its own.
void __wrap_GOMP_target_ext(int device, Body body, size_t count, void **addresses, size_t *sizes,
                            unsigned short *kinds, unsigned flags, void **depend, void **limits) {
  constexpr unsigned kMayBeDeferred = 1;
  const auto start = [&](Body code, unsigned how) {
    __real_GOMP_target_ext(device, code, count, addresses, sizes, kinds, how, depend, limits);
  };
  if (omp_get_num_devices()) return start(body, flags);
  Region region{body, nullptr};
  Region *const outer = std::exchange(target_region, &region);
  start(run_target, flags & ~kMayBeDeferred);
  target_region = outer;
  pass_on(region.team.failure);
}

}  // extern "C"
