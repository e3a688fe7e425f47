#include "services.h"

#include "captures.h"
#include "causes.h"
#include "gpu_backend.h"
#include "gpu_movers.h"
#include "gpu_reductions.h"
#include "registry.h"
#include "runs.h"
#include "statics.h"

namespace cufc::runs {
namespace {

constexpr long kMostHeldBytes = 8 << 20;
// Beyond these, CUDA's own copies from and to ordinary memory are as fast.
constexpr long kMostFetchedBytes = 32 << 10, kMostSentBytes = 64 << 10;

bool takes_jobs(Stream stream) {
  if (!status.is_holding || !on_gpu() || is_capturing(stream)) return false;
  return gpu::use_current_device(), true;
}

bool is_on_other_device(const void *address) {
  if (!gpu::uses_several_devices()) return false;
  const int owner = gpu::owner_of(address);
  return owner != gpu::kNoDevice && owner != gpu::current_device();
}

// CUDA refuses a copy that overruns its memory, and a kernel would not.
bool is_on_device(const Plan &plan, const Side &side) {
  const std::optional<Owner> owner = owner_of(side.base);
  if (!owner || owner->slot != CUFC_DEVICE || is_on_other_device(side.base)) return false;
  return lies_within(plan, side, owner->base, owner->bytes);
}

// The profiler times each job apart. One for the host gains only as the end of a graph.
// Another thread may take up a device or a stream at any time, so that must not cut a run either.
bool is_done_apart(Stream stream, bool is_awaited) {
  if (profile::is_on() || gpu::uses_several_devices()) return true;
  return is_awaited ? !holds_launches_for(stream) : !gpu::orders_all_work(stream);
}

bool copies_apart(const Plan &plan, Stream stream, bool is_awaited) {
  if (!is_done_apart(stream, is_awaited)) return false;
  return do_apart(stream, is_awaited, [&] { backend().copy(plan, stream); }), true;
}

bool hold_within_device(const Plan &plan, gpu::Route route) {
  if (is_constant_data(plan.to.base)) return false;
  const bool fills = !is_on_device(plan, plan.from);
  if (fills && !(is_fill(plan) && gpu::fills_with_word(plan) && gpu::is_ordinary(plan.from.base)))
    return false;
  if (copies_apart(plan, route.stream, false)) return true;
  if (fills) return gpu::fill_with_word(plan, route), true;
  return gpu::copy_by_kernel(plan, 0, plan.bytes(), route), true;
}

}  // namespace

bool copy_in_run(const Plan &plan, Stream stream, const char *where) {
  if (!where || !plan.width || plan.bytes() > kMostHeldBytes || !takes_jobs(stream)) return false;
  if (is_on_device(plan, plan.to)) return hold_within_device(plan, {stream, where});
  if (plan.rank || plan.width > kMostFetchedBytes) return false;
  if (!is_on_device(plan, plan.from) || !gpu::is_ordinary(plan.to.base)) return false;
  if (copies_apart(plan, stream, true)) return true;
  return gpu::fetch_in_run(plan.to.base, plan.from.base, plan.width, stream, where), true;
}

// It is not held, since another thread may find the data present at once. CUDA has read ordinary
// memory by the time that its call returns.
bool send_in_run(const Plan &plan, Stream stream) {
  if (plan.rank || plan.width > kMostSentBytes || !takes_jobs(stream)) return false;
  if (!is_on_device(plan, plan.to)) return false;
  if (!gpu::is_ordinary(plan.from.base) || is_constant_data(plan.to.base)) return false;
  if (copies_apart(plan, stream, false)) return true;
  send_before_other_work(stream);
  return gpu::queue_copy(plan, stream), true;
}

bool reduce_in_run(Numbers numbers, Reducer reducer, void *result, Stream stream,
                   const char *where) {
  if (!where || !takes_jobs(stream) || is_on_other_device(numbers.base)) return false;
  if (is_done_apart(stream, true))
    do_apart(stream, true, [&] { backend().reduce(numbers, reducer, result, stream); });
  else
    gpu::reduce_in_run(numbers, reducer, result, stream, where);
  return true;
}

}  // namespace cufc::runs
