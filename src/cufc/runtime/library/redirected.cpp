// What stands in for the functions that gfortran's own code would use on CUDA memory.
//
// cufc renames these symbols in each object that it compiles, and wraps free when it links. That
// covers scope exit, intent(out), move_alloc, components and finalizers without rewriting them.
#include "redirected.h"

#include <malloc.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu_faults.h"
#include "embedder.h"
#include "errors.h"
#include "gfortran.h"
#include "held.h"
#include "registry.h"
#include "staged_arrays.h"

using namespace cufc;

namespace {

// The slot of CUDA memory that the host's loads and stores must not copy, or else 0.
int slot_of(const void *address) {
  const auto owner = owner_of(address);
  return owner && owner->slot != CUFC_PINNED ? owner->slot : CUFC_HOST;
}

Array packed_at(const Array &section, void *base) {
  Array packed = shaped_like(section, CUFC_HOST);
  packed.base = base;
  return packed;
}

thread_local const void *last_packed[2];

struct WithinFree {
  const bool is_outermost = embedder && !std::exchange(is_within_free, true);
  ~WithinFree() {
    if (is_outermost) is_within_free = false;
  }
};

}  // namespace

bool cufc::was_packed(const void *address) {
  return address == last_packed[0] || address == last_packed[1];
}

void cufc::forget_packed() { last_packed[0] = last_packed[1] = nullptr; }

extern "C" {

void *_gfortran_internal_pack(Native *section);
void _gfortran_internal_unpack(Native *section, const void *packed);

void cufc_free(void *address) {
  const WithinFree within;
  try {
    deallocate(address);
  } catch (const Failure &failure) {
    stop_for(nullptr, failure);
  }
}

// A kernel frees only its own local arrays. It must take no lock, since its launcher may hold any.
void __wrap_free(void *address) { cpu::is_in_kernel() ? system_free(address) : cufc_free(address); }

void *cufc_realloc(void *address, size_t bytes) {
  const WithinFree within;
  if (embedder) embedder->before_free(address);
  const auto owner = owner_of(address);
  const auto loan = loan_of(address);
  if (!owner && !loan && !is_held(address)) {
    announce_release(address);
    return std::realloc(address, bytes);
  }
  void *moved = nullptr;
  as_statement(nullptr, [&] {
    moved = allocate(owner ? owner->slot : CUFC_HOST, bytes, nullptr, "(reallocation)");
    const size_t had = loan ? loan->bytes : owner ? owner->bytes : malloc_usable_size(address);
    if (!owner)
      std::memcpy(moved, address, std::min(bytes, had));
    else if (bytes && had)
      backend().copy(plan_bytes(moved, address, std::min(bytes, had)), 0);
    deallocate(address);
  });
  return moved;
}

// A section passed to an explicit-shape dummy is copied within the memory that it lies in.
void *cufc_internal_pack(Native *native) {
  if (!native->base) return nullptr;
  const Array section = array_of(*native);
  if (is_contiguous(section)) return section.base;
  int slot = slot_of(section.base);
  if (slot == CUFC_HOST && staged_arrays::are_in_use) slot = CUFC_MANAGED;  // it is for a kernel
  if (slot == CUFC_HOST) {
    void *const copy = _gfortran_internal_pack(native);
    if (embedder && copy != section.base) embedder->own(copy);
    return copy;
  }
  Array packed = shaped_like(section, slot);
  as_statement(nullptr, [&] {
    check(backend().wait_for_device(device_facts().current_device()));  // the callee has any stream
    allocate_array(packed, nullptr, "(packed argument)");
    transfer(packed, section, "(packed argument)");
    backend().wait(default_stream());
  });
  if (embedder) tie_to_call(packed.base, embedder->current_call());
  last_packed[1] = last_packed[0], last_packed[0] = packed.base;
  return packed.base;
}

void cufc_internal_unpack(Native *native, void *packed) {
  if (slot_of(packed) == CUFC_HOST) return _gfortran_internal_unpack(native, packed);
  const Array section = array_of(*native);
  as_statement(nullptr, [&] {
    check(backend().wait_for_device(device_facts().current_device()));
    transfer(section, packed_at(section, packed), "(packed argument)");
  });
}

}  // extern "C"
