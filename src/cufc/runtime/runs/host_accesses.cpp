// Tells the host's own memory from that which kernels may use in place.
#include "host_accesses.h"

#include <unistd.h>

#include <atomic>

#include "library_calls.h"
#include "registry.h"
#include "runs.h"

extern "C" __attribute__((weak)) const char _end;

namespace cufc::runs {

namespace {

std::atomic<bool> may_register_memory;

// No allocator of CUDA's takes memory from there. In a shared library the range is empty.
bool is_in_main_heap(const void *address) { return &_end && address >= &_end && address < sbrk(0); }

bool is_hosts_own(const void *address) {
  if (libraries::is_static_or_local(address)) return true;
  if (owner_of(address)) return false;
  // Where malloc has put an array must not decide where a run ends.
  if (!on_gpu() || is_in_main_heap(address)) return true;
  cudaPointerAttributes foreign;
  return cudaPointerGetAttributes(&foreign, address) == cudaSuccess &&
         foreign.type == cudaMemoryTypeUnregistered;
}

}  // namespace

void expect_registered_memory() { may_register_memory = true; }
bool expects_registered_memory() { return may_register_memory; }

extern "C" void cufc_before_access_to(const void *address) {
  if (!status.is_unsettled || !hides_shared_memory()) return;
  if (may_register_memory.load(std::memory_order_relaxed)) return guard_any_access();
  if (!is_hosts_own(address)) settle_now();
}

}  // namespace cufc::runs
