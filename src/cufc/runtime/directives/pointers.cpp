#include "pointers.h"

#include <cstdint>
#include <cstdlib>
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

// Reads as far as the end or a closing bracket.
std::vector<Field> take_fields(char *&text) {
  std::vector<Field> fields;
  const auto next = [&] { return std::strtol(text, &text, 10); };
  while (*text && *text != ')') {
    const long offset = next(), bytes = next(), role_or_count = next();
    if (std::strncmp(text, " (", 2)) {
      fields.push_back({offset, bytes, Role(role_or_count)});
      continue;
    }
    const std::vector<Field> within = take_fields(text += 2);
    ++text;
    for (long at = 0; at < role_or_count; ++at)
      for (const Field &field : within)
        fields.push_back({offset + at * bytes + field.offset, field.bytes, field.role});
  }
  return fields;
}

}  // namespace

std::vector<Field> fields_of(Pointers pointers) {
  char *text = const_cast<char *>(pointers.fields);
  std::vector<Field> fields = take_fields(text);
  while (!fields.empty() && fields.back().offset + fields.back().bytes > pointers.element_bytes)
    fields.pop_back();
  return fields;
}

char *target_of(const char *descriptor) {
  char *target;
  std::memcpy(&target, descriptor, sizeof target);
  return target;
}

bool may_be_address(const char *descriptor) {
  constexpr uintptr_t kLowest = 1 << 16;
  return first_word(descriptor) >= kLowest && !(first_word(descriptor) & kDisguise);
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
