#include "statics.h"

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "activity.h"
#include "captures.h"
#include "debugger.h"
#include "gpu_backend.h"
#include "registry.h"
#include "runs.h"
#include "sanitizer.h"

namespace cufc {
namespace {

struct Statics {
  std::mutex mutex;
  // By shadow, size and device. OpenMP's private shadows take turns at one address on the stack.
  using Key = std::tuple<const void *, size_t, int>;
  std::map<Key, void *> addresses;
  std::set<const void *> constants;
};

// With zeros, if there is no value. The first use may be in a graph, which must not repeat this.
void fill(void *address, const void *value, size_t bytes) {
  if (!bytes) return;
  if (on_gpu() && any_capture()) return gpu::set_beside_captures(address, value, bytes);
  const char zero = 0;
  Plan plan = plan_bytes(address, value ? value : &zero, value ? bytes : 1);
  if (!value) {
    plan.rank = 1, plan.extents[0] = bytes;
    plan.to.strides[0] = 1, plan.from.strides[0] = 0;
  }
  if (!on_gpu()) return backend().queue_copy(plan, 0);
  backend().copy(plan, 0), backend().wait(0);
}

void *find_or_make(const Statics::Key &key, bool is_constant, bool is_initialized) {
  const auto [shadow, bytes, device] = key;
  Statics &statics = immortal<Statics>();
  std::lock_guard lock(statics.mutex);
  void *&known = statics.addresses[key];
  if (known) return known;
  const OutsideCaptures outside;
  void *address = allocate(CUFC_DEVICE, bytes, nullptr, profile::kStaticData);
  const profile::Because because({profile::kStaticData});
  const void *value = is_initialized && bytes ? shadow : nullptr;
  if (sanitizer())  // a program cannot count on the zeros, or on the wait
    sanitizer()->make_static(address, value);
  else
    runs::do_in_passing({}, [=] { fill(address, value, bytes); });
  if (is_constant) statics.constants.insert(address);
  if (is_constant && on_gpu()) gpu::add_constant(address, bytes);
  debugger::note_copy(shadow, address);
  return known = address;
}

}  // namespace

// Each launch asks for each variable that it uses.
void *static_address(const void *shadow, size_t bytes, bool is_constant, bool is_initialized) {
  constexpr size_t kRecent = 127;
  thread_local std::pair<Statics::Key, void *> recent[kRecent];
  auto &[known, address] = recent[reinterpret_cast<uintptr_t>(shadow) % kRecent];
  const Statics::Key key{shadow, bytes, device_facts().current_device()};
  if (!address || known != key)
    address = find_or_make(key, is_constant, is_initialized), known = key;
  return address;
}

bool is_constant_data(const void *address) {
  const auto owner = owner_of(address);
  std::lock_guard lock(immortal<Statics>().mutex);
  return owner && immortal<Statics>().constants.count(owner->base);
}

void note_write(const void *address) { gpu::refresh_constant_at(address); }

}  // namespace cufc
