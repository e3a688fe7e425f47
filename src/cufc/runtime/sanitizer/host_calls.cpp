// What host code calls when it is built with --sanitize.
//
// gfortran's -fsanitize=thread makes it announce each load and store, and these functions stand in
// for ThreadSanitizer's library. Calls that move data elsewhere are renamed in the object.
#include <cstring>

#include "gfortran.h"
#include "host.h"
#include "mirrors.h"
#include "transfers.h"

using namespace cufc;
using sanitize::check_host_access;
using sanitize::kOnlyCopies;

#define CUFC_CALLER __builtin_return_address(0)

namespace {

void check_array(const Native &array, bool writes, bool only_copies) {
  if (!array.base) return;
  const Array described = array_of(array);
  const Plan plan = plan_copy(described, described);
  each_row(plan,
           [&](char *row, char *) { check_host_access(row, plan.width, writes, only_copies); });
}

// `unit` starts with libgfortran's flags for the statement.
bool is_unformatted(const void *unit) {
  constexpr int kListDirected = 1 << 7, kHasFormat = 1 << 12;
  return !(*static_cast<const int *>(unit) & (kListDirected | kHasFormat));
}

sanitize::Naming naming_of(const Native &given, const long *lower, const char *name) {
  const Array array = array_of(given);
  if (!array.base || !is_contiguous(array)) return {};
  sanitize::Naming naming{name, static_cast<char *>(array.base), array.element_bytes, {}};
  for (int axis = 0; axis < array.rank; ++axis)
    naming.axes.push_back({0, lower[axis], array.dimensions[axis].extent});
  return naming;
}

}  // namespace

extern "C" {

void cufc_checked_start() {}
void __tsan_read_range(void *address, long bytes) {
  check_host_access(address, bytes, false, kOnlyCopies, CUFC_CALLER);
}
void __tsan_write_range(void *address, long bytes) {
  check_host_access(address, bytes, true, kOnlyCopies, CUFC_CALLER);
}

#define CUFC_ACCESSES(bytes)                                      \
  void __tsan_read##bytes(void *address) {                        \
    check_host_access(address, bytes, false, false, CUFC_CALLER); \
  }                                                               \
  void __tsan_write##bytes(void *address) {                       \
    check_host_access(address, bytes, true, false, CUFC_CALLER);  \
  }
// clang-format off
CUFC_ACCESSES(1) CUFC_ACCESSES(2) CUFC_ACCESSES(4) CUFC_ACCESSES(8) CUFC_ACCESSES(16)

// OpenMP's atomics and reductions.
#define CUFC_ATOMIC(bits, T, name, builtin) \
  T __tsan_atomic##bits##_##name(T *at, T value, int) { return __atomic_##builtin(at, value, __ATOMIC_SEQ_CST); }
#define CUFC_FETCH(bits, T, operation) CUFC_ATOMIC(bits, T, fetch_##operation, fetch_##operation)
#define CUFC_EXCHANGE(bits, T, strength) \
  bool __tsan_atomic##bits##_compare_exchange_##strength(T *at, T *expected, T value, int, int) { \
    return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); }
#define CUFC_ATOMICS(bits, T) \
  T __tsan_atomic##bits##_load(T *at, int) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); } \
  void __tsan_atomic##bits##_store(T *at, T value, int) { __atomic_store_n(at, value, __ATOMIC_SEQ_CST); } \
  CUFC_ATOMIC(bits, T, exchange, exchange_n) CUFC_EXCHANGE(bits, T, strong) CUFC_EXCHANGE(bits, T, weak) \
  CUFC_FETCH(bits, T, add) CUFC_FETCH(bits, T, sub) CUFC_FETCH(bits, T, and) CUFC_FETCH(bits, T, or) \
  CUFC_FETCH(bits, T, xor) CUFC_FETCH(bits, T, nand)
CUFC_ATOMICS(8, unsigned char) CUFC_ATOMICS(16, unsigned short) CUFC_ATOMICS(32, unsigned) CUFC_ATOMICS(64, unsigned long)
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

// Input writes its items, and output, which libgfortran calls `write`, reads them.
#define CUFC_ITEM(name, Size, bytes, writes) \
  void _gfortran_transfer_##name(void *, void *, Size); \
  void cufc_checked_transfer_##name(void *unit, void *item, Size size) { \
    check_host_access(item, bytes, writes, is_unformatted(unit), CUFC_CALLER); \
    _gfortran_transfer_##name(unit, item, size); }
#define CUFC_ITEMS(type, Size, bytes) CUFC_ITEM(type, Size, bytes, true) CUFC_ITEM(type##_write, Size, bytes, false)
CUFC_ITEMS(integer, int, size) CUFC_ITEMS(real, int, size) CUFC_ITEMS(logical, int, size)
CUFC_ITEMS(complex, int, 2 * size) CUFC_ITEMS(character, size_t, size)
#define CUFC_ARRAY(name, writes) \
  void _gfortran_transfer_##name(void *, Native *, int, size_t); \
  void cufc_checked_transfer_##name(void *unit, Native *array, int kind, size_t length) { \
    check_array(*array, writes, is_unformatted(unit)), _gfortran_transfer_##name(unit, array, kind, length); }
CUFC_ARRAY(array, true) CUFC_ARRAY(array_write, false)
    // clang-format on

    void *cufc_checked_memmove(void *to, const void *from, size_t bytes) {
  check_host_access(from, bytes, false, kOnlyCopies);
  check_host_access(to, bytes, true, kOnlyCopies);
  return std::memmove(to, from, bytes);
}

void *cufc_checked_memcpy(void *to, const void *from, size_t bytes) {
  return cufc_checked_memmove(to, from, bytes);
}

void *cufc_checked_memset(void *to, int byte, size_t bytes) {
  check_host_access(to, bytes, true, kOnlyCopies, CUFC_CALLER);
  return std::memset(to, byte, bytes);
}

// Before a statement hands an array to one of libgfortran's intrinsics.
void cufc_checked_operand_(const Native *array, bool writes) { check_array(*array, writes, false); }

// `bounds` holds the lower bound, the extent and an unused number for each dimension.
void cufc_name_memory(char *address, long element_bytes, int rank, const long (*bounds)[3],
                      const char *name) {
  std::lock_guard lock(sanitize::mutex());
  sanitize::Region *region = sanitize::regions().find(address);
  if (!region || region->begin != address || region->naming.is_known()) return;
  region->naming = {name, address, element_bytes, {}};
  for (int axis = 0; axis < rank; ++axis)
    region->naming.axes.push_back({0, bounds[axis][0], bounds[axis][1]});
}

// A side of the next copy starts at `start`, in the variable that lies from `first` on.
long cufc_bound_copy(const char *start, const char *first, long bytes, bool is_contiguous,
                     const char *name) {
  if (first && is_contiguous) sanitize::host_variables().push_back({start, first, bytes, name});
  return 0;
}

void cufc_watch_status(const char *status) {
  std::lock_guard lock(sanitize::mutex());
  sanitize::watch_status(status);
}

// The whole of the host array that the next copy writes to.
void cufc_name_destination_(const Native *given, const long *lower, const char *name) {
  if (const auto naming = naming_of(*given, lower, name); naming.begin)
    sanitize::operands().array = naming;
}

// The whole of a host array of which the device may be about to get a copy.
void cufc_name_mapped_(const Native *given, const long *lower, const char *name) {
  std::lock_guard lock(sanitize::mutex());
  if (const auto naming = naming_of(*given, lower, name); naming.is_known())
    sanitize::mirrors().name(naming);
}

}  // extern "C"
