#include "pointers.h"

#include <cstdint>
#include <cstring>
#include <mutex>
#include <unordered_map>

#include "errors.h"
#include "registry.h"

namespace cufc::present {
namespace {

// No program has memory at an address with these bits.
constexpr uintptr_t kDisguise = ~uintptr_t() << 48;

uintptr_t first_word(const char *descriptor) {
  return reinterpret_cast<uintptr_t>(target_of(descriptor));
}

void set_first_word(char *descriptor, uintptr_t word) {
  std::memcpy(descriptor, &word, sizeof word);
}

struct ExtendedTypes {
  std::mutex mutex;
  std::unordered_map<const void *, const char *> fields;
};

}  // namespace

char *target_of(const char *descriptor) {
  char *target;
  std::memcpy(&target, descriptor, sizeof target);
  return target;
}

bool needs_disguise(const char *descriptor) {
  const char *const target = target_of(descriptor);
  if (!target || owner_of(target)) return false;
  if (!on_gpu()) return true;
  cudaPointerAttributes foreign;  // another library may have allocated it
  check(cudaPointerGetAttributes(&foreign, target));
  return foreign.type == cudaMemoryTypeUnregistered;
}

void disguise(char *descriptor) {
  set_first_word(descriptor, first_word(descriptor) | kDisguise);
  advice_for_bad_address =
      "\n  help: if it uses a pointer or allocatable component, that must be attached. Name it "
      "after its parent, as in copyin(grid, grid%u). --sanitize tells which one is missing";
}

bool is_disguised(const char *descriptor) {
  return (first_word(descriptor) & kDisguise) == kDisguise;
}

void reveal(char *descriptor) { set_first_word(descriptor, first_word(descriptor) & ~kDisguise); }

const char *fields_of_type(const void *type) {
  ExtendedTypes &types = immortal<ExtendedTypes>();
  const std::lock_guard lock(types.mutex);
  const auto found = types.fields.find(type);
  return found == types.fields.end() ? nullptr : found->second;
}

void note_type(const void *type, const char *fields) {
  ExtendedTypes &types = immortal<ExtendedTypes>();
  const std::lock_guard lock(types.mutex);
  types.fields[type] = fields;
}

}  // namespace cufc::present
