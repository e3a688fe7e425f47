#include "statics.h"

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

#include "registry.h"
#include "sanitizer.h"
#include "trace.h"

namespace cufc {
namespace {

struct Constant {
  size_t bytes;
  long version;
};

struct Statics {
  std::mutex mutex;
  // By shadow, size and device. OpenMP's private shadows take turns at one address on the stack.
  std::map<std::tuple<const void *, size_t, int>, void *> addresses;
  std::map<const char *, Constant> constants;
};

std::atomic<long> version{0};

// With zeros, if there is no value.
void fill(void *address, const void *value, size_t bytes) {
  const char zero = 0;
  Plan plan = plan_bytes(address, value ? value : &zero, value ? bytes : 1);
  if (!value) {
    plan.rank = 1, plan.extents[0] = bytes;
    plan.to.strides[0] = 1, plan.from.strides[0] = 0;
  }
  if (bytes) backend().copy(plan, 0);
  backend().wait(0);
}

}  // namespace

void *static_address(const void *shadow, size_t bytes, bool is_constant, bool is_initialized) {
  Statics &statics = immortal<Statics>();
  std::lock_guard lock(statics.mutex);
  void *&known = statics.addresses[{shadow, bytes, backend().current_device()}];
  if (known) return known;
  void *address = allocate(CUFC_DEVICE, bytes, nullptr, trace::kStaticData);
  const void *value = is_initialized && bytes ? shadow : nullptr;
  if (sanitizer())  // a program cannot count on the zeros, or on the wait
    sanitizer()->make_static(address, value);
  else
    fill(address, value, bytes);
  if (is_constant) statics.constants[static_cast<char *>(address)] = {bytes, ++version};
  return known = address;
}

void note_write(const void *address) {
  if (version == 0) return;
  Statics &statics = immortal<Statics>();
  std::lock_guard lock(statics.mutex);
  auto after = statics.constants.upper_bound(static_cast<const char *>(address));
  if (after == statics.constants.begin()) return;
  auto &[base, constant] = *--after;
  if (address < base + constant.bytes) constant.version = ++version;
}

long constants_version() { return version; }

long version_of_constant(const void *address) {
  std::lock_guard lock(immortal<Statics>().mutex);
  return immortal<Statics>().constants.at(static_cast<const char *>(address)).version;
}

}  // namespace cufc
