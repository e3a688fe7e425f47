#include "locals.h"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "arrays.h"
#include "captures.h"
#include "containment.h"
#include "frames.h"
#include "host_accesses.h"
#include "redirected.h"
#include "registry.h"
#include "static_pointers.h"

namespace cufc::python {
namespace {

using Sort = Locals::Sort;

// Nothing tells which buffers its nonblocking calls still use.
bool is_mpi_loaded() {
  const auto has_mpi = [](dl_phdr_info *library, size_t, void *) -> int {
    return std::strstr(library->dlpi_name, "/libmpi") != nullptr;
  };
  return dl_iterate_phdr(has_mpi, nullptr);
}

bool may_host_memory_stay_in_use() {
  // A capture allows no wait for queued work, and the driver would keep a registered address.
  return any_capture() || runs::expects_registered_memory() || is_mpi_loaded();
}

void watch_local(const Locals::Watched &local) {
  if (Containment *const call = Containment::innermost()) call->locals.watch(local);
}

}  // namespace

void Locals::collect() {
  // gfortran may find the bounds of an automatic array constant, where cufc could not.
  for (void *base : owned_.take_all())
    if (!is_static(base)) taken_.of_host.push_back(base);
  const auto watched = std::exchange(watched_, {});
  if (is_within_free) distrust_descriptors();  // GCC may leave out the stores around free
  const auto is_copy = [](const Watched &each) { return each.sort == Sort::copy_under_way; };
  if (std::any_of(watched.begin(), watched.end(), is_copy)) distrust_components();
  if (doubts_of_descriptors != earlier_of_descriptors_) return;
  const bool with_components = doubts_of_components == earlier_of_components_;
  for (const auto &[sort, address, count, bytes, plan] : watched) {
    if (sort == Sort::allocatable)
      take_from_allocatable(taken_, address, bytes, plan, with_components);
    else if (sort == Sort::objects && with_components)
      take_from_objects(taken_, address, count, bytes, plan);
  }
}

void Locals::release(const void *call) {
  OwnedMemory taken = std::exchange(taken_, {});
  spare_what_static_data_points_to(taken);
  for (void *address : taken.of_cuda) tie_to_call(address, call);
  if (!taken.of_host.empty() && !may_host_memory_stay_in_use()) {
    backend().wait_for_all_devices();
    for (void *address : taken.of_host) deallocate(address);
  }
  release_tied_to(call);
}

extern "C" {

void cufc_note_owned_(void *base) {
  Containment *const call = Containment::innermost();
  // Some options put automatic arrays there.
  const bool is_on_stack = __builtin_frame_address(0) <= base && base <= static_cast<void *>(call);
  if (call && !is_on_stack) call->locals.own(base);
}

void cufc_watch_allocatable_(char *descriptor, long bytes, const char *plan) {
  watch_local({Sort::allocatable, descriptor, 0, bytes, plan});
}

void cufc_watch_objects_(char *first, long count, long bytes, const char *plan) {
  watch_local({Sort::objects, first, count, bytes, plan});
}

void cufc_watch_copy() { watch_local({Sort::copy_under_way, nullptr, 0, 0, nullptr}); }

void cufc_unwatch(long count) {
  if (Containment *const call = Containment::innermost()) call->locals.unwatch(count);
}

}  // extern "C"
}  // namespace cufc::python
