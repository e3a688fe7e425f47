#include "stack_frames.h"

#include <pthread.h>
#include <unwind.h>

#include <cstdint>

#include "present_table.h"

#ifndef __x86_64__
void cufc::present::watch_frame_of(const char *) {}
void cufc::present::forget_returned_frames() {}
#else

namespace cufc::present {

constexpr uintptr_t kStubs = 1024, kStubBytes = 32;  // as in the assembly below

#pragma GCC visibility push(hidden)
extern "C" {
extern const char cufc_return_stubs[];
std::atomic<uintptr_t> cufc_return_addresses[kStubs];  // a stub clears its own
std::atomic<long> cufc_frames_returned;
}
#pragma GCC visibility pop

// A stub leaves all results as they are. The escape lets exceptions and debuggers pass it: it finds
// the caller's address by the displacement in the stub's first instruction. A stub has no stack of
// its own, so only the mark of a signal's frame tells it from that caller.
asm(R"(
  .pushsection .text
  .balign 32
  .cfi_startproc
  .cfi_signal_frame
  .cfi_def_cfa_offset 0
  .cfi_escape 0x16, 16, 22  # val_expression rip
  .cfi_escape 0x80, 0, 0x09, 0xe0, 0x1a, 0x12  # stub = rip & -32
  .cfi_escape 0x23, 3, 0x94, 4, 0x08, 32, 0x24, 0x08, 32, 0x26  # *(int *)(stub + 3)
  .cfi_escape 0x22, 0x23, 7, 0x06, 0x31, 0x1c  # *(stub + that + 7) - 1, which lies in the call
  .skip 32, 0xcc
cufc_return_stubs:
  .set .Lcufc_stub, 0
  .rept 1024
  movq cufc_return_addresses + 8*.Lcufc_stub(%rip), %r11
  movq $0, cufc_return_addresses + 8*.Lcufc_stub(%rip)
  lock incq cufc_frames_returned(%rip)
  jmp *%r11
  .balign 32, 0xcc
  .set .Lcufc_stub, .Lcufc_stub + 1
  .endr
  .cfi_endproc
  .popsection
)");

namespace {

struct WatchedFrame {
  const char *first = nullptr, *end = nullptr;  // from its lowest data that was entered
};
WatchedFrame watched_frames[kStubs];  // by stub
std::mutex frames_mutex;
std::atomic<long> frames_forgotten;

// The processor would refuse the stub.
bool has_shadow_stack() {
  uintptr_t pointer = 0;
  asm volatile("rdsspq %0" : "+r"(pointer));  // without one, it does nothing
  return pointer;
}

struct Stack {
  const char *first = nullptr, *end = nullptr;
};

Stack stack_of_thread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes)) return {};
  void *first = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &first, &bytes), pthread_attr_destroy(&attributes);
  return {static_cast<char *>(first), static_cast<char *>(first) + bytes};
}

// Unwinding may lead from a coroutine's or a signal's stack to another. All the memory between the
// two would then pass for one frame.
bool lies_in_caller(const char *data) {
  thread_local const Stack stack = stack_of_thread();
  const void *const own = __builtin_frame_address(0);
  return stack.first <= own && own < data && data < stack.end;
}

// Where the frame that holds `data` has its return address, or null.
uintptr_t *return_slot_above(const char *data) {
  struct Search {
    uintptr_t data, *slot;
  } search{reinterpret_cast<uintptr_t>(data), nullptr};
  const auto visit = [](_Unwind_Context *caller, void *given) {
    Search &search = *static_cast<Search *>(given);
    if (_Unwind_GetCFA(caller) <= search.data) return _URC_NO_REASON;
    uintptr_t *const slot = reinterpret_cast<uintptr_t *>(_Unwind_GetCFA(caller)) - 1;
    if (_Unwind_GetIP(caller) && *slot == _Unwind_GetIP(caller)) search.slot = slot;
    return _URC_END_OF_STACK;
  };
  if (lies_in_caller(data)) _Unwind_Backtrace(visit, &search);
  return search.slot;
}

}  // namespace

void watch_frame_of(const char *data) {
  uintptr_t *const slot = return_slot_above(data);
  if (!slot || has_shadow_stack()) return;
  const std::lock_guard lock(frames_mutex);
  const auto stubs = reinterpret_cast<uintptr_t>(cufc_return_stubs);
  if (const uintptr_t known = (*slot - stubs) / kStubBytes; known < kStubs)
    return void(watched_frames[known].first = std::min(watched_frames[known].first, data));
  for (uintptr_t at = 0; at < kStubs; ++at) {
    if (watched_frames[at].end) continue;
    watched_frames[at] = {data, reinterpret_cast<char *>(slot)};
    cufc_return_addresses[at] = *slot;
    *slot = stubs + at * kStubBytes;
    return;
  }
}

void forget_returned_frames() {
  if (frames_forgotten == cufc_frames_returned) return;
  const std::lock_guard lock(frames_mutex);
  const long returned = cufc_frames_returned;
  for (uintptr_t at = 0; at < kStubs; ++at) {
    WatchedFrame &frame = watched_frames[at];
    if (!frame.end || cufc_return_addresses[at]) continue;
    forget_host_memory(frame.first, frame.end - frame.first);
    frame = {};
  }
  frames_forgotten = returned;
}

}  // namespace cufc::present
#endif
