#include "arrays.h"

#include <malloc.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "captures.h"
#include "commands.h"
#include "embedder.h"
#include "errors.h"
#include "held.h"
#include "numbers_by_type.h"
#include "registry.h"
#include "sanitizer.h"
#include "services.h"

namespace cufc {
namespace {

bool same_shape(const Array &a, const Array &b) {
  for (int axis = 0; axis < a.rank && a.rank == b.rank; ++axis)
    if (a.dimensions[axis].extent != b.dimensions[axis].extent) return false;
  return a.rank == b.rank;
}

std::string shape_of(const Array &array) {
  std::string text = "(";
  for (int axis = 0; axis < array.rank; ++axis)
    text += (axis ? ", " : "") + std::to_string(array.dimensions[axis].extent);
  return text + ")";
}

void require_memory(const Array &array, const char *role, bool is_source = true) {
  if (array.base) return;
  const std::string name = sanitizer() ? sanitizer()->operand(is_source) : "";
  fail(cudaErrorInvalidValue,
       role + (name.empty() ? "" : ", '" + name + "',") + " is not allocated or not associated");
}

void copy_through_temporary(const Plan &plan, Stream stream, const char *where) {
  Plan out = plan, back = plan;
  if (is_fill(plan)) out.rank = 0;
  const Temporary temporary(out.bytes(), where);
  out.to = packed_side(out, temporary.address);
  back.from = is_fill(plan) ? plan.from : out.to;
  back.from.base = out.to.base;
  backend().copy(out, stream);
  backend().copy(back, stream);
}

// Programs for nvfortran get away with a last extent that differs.
void transfer_common_part(Array to, Array from, const char *where) {
  const std::string fault =
      "cannot assign an array of shape " + shape_of(from) + " to one of shape " + shape_of(to);
  if (to.rank != from.rank) fail(cudaErrorInvalidValue, fault);
  auto &room = to.dimensions[to.rank - 1].extent, &given = from.dimensions[to.rank - 1].extent;
  room = given = std::min(room, given);
  if (!same_shape(to, from)) fail(cudaErrorInvalidValue, fault);
  if (!setting("CUFC_LAX_SHAPES", false))
    fail(cudaErrorInvalidValue, fault + "; CUFC_LAX_SHAPES=1 copies the part that both have");
  transfer(to, from, where);
}

// A graph can hold an assignment whose end the host cannot see. It keeps the value of a host
// scalar.
void capture_transfer(Plan plan, bool is_of_scalar, Stream stream) {
  const auto to = owner_of(plan.to.base), from = owner_of(plan.from.base);
  const bool is_of_value = is_of_scalar && !from;
  if (!to || to->slot != CUFC_DEVICE || !(is_of_value || (from && from->slot == CUFC_DEVICE)))
    require_no_capture(stream, "an assignment that the host waits for; use cudaMemcpyAsync");
  if (overlaps(plan)) require_no_capture(stream, "an assignment whose two sides overlap");
  if (is_of_value && plan.rank == 0)
    plan.rank = plan.extents[0] = 1, plan.to.strides[0] = plan.width, plan.from.strides[0] = 0;
  submit(Copy{plan, is_of_value}, stream);
}

// Reductions read contiguous numbers, so a section is packed first.
template <class F>
void with_numbers(const Array &array, Number type, Stream stream, const char *where, F use) {
  require_memory(array, "the array");
  if (is_contiguous(array)) return use(Numbers{array.base, count_of(array), type});
  Plan plan = plan_copy(array, array);
  const Temporary packed(plan.bytes(), where);
  Array copy = shaped_like(array, CUFC_DEVICE);
  copy.base = packed.address;
  backend().copy(plan_copy(copy, array), stream);
  use(Numbers{copy.base, count_of(array), type});
}

}  // namespace

long count_of(const Array &array) {
  long count = 1;
  for (int axis = 0; axis < array.rank; ++axis) count *= array.dimensions[axis].extent;
  return count;
}

bool is_contiguous(const Array &array) {
  long stride = array.element_bytes;
  for (int axis = 0; axis < array.rank; stride *= array.dimensions[axis++].extent)
    if (array.dimensions[axis].extent > 1 && array.dimensions[axis].stride != stride)
      return count_of(array) == 0;
  return true;
}

Array shaped_like(const Array &model, int allocator) {
  Array array;
  array.base = nullptr, array.element_bytes = model.element_bytes;
  array.rank = model.rank, array.allocator = allocator;
  long stride = model.element_bytes;
  for (int axis = 0; axis < model.rank; stride *= model.dimensions[axis++].extent)
    array.dimensions[axis] = {1, model.dimensions[axis].extent, stride};
  return array;
}

void allocate_array(Array &array, const Stream *stream, const char *where) {
  long bytes = array.element_bytes;
  for (int axis = 0; axis < array.rank; ++axis) {
    array.dimensions[axis].stride = bytes;
    if (__builtin_mul_overflow(bytes, array.dimensions[axis].extent, &bytes))
      fail(cudaErrorMemoryAllocation, "out of memory: the size of this array overflows 64 bits");
  }
  try {
    array.base = allocate(array.allocator, bytes, stream, where);
  } catch (const Failure &failure) {
    if (array.allocator != CUFC_PINNED || failure.code != cudaErrorMemoryAllocation) throw;
    array.base = allocate(CUFC_HOST, bytes, nullptr, where);
    array.allocator = CUFC_HOST;
  }
}

void announce_release(void *base) {
  const auto tell = before_host_release.load(std::memory_order_relaxed);
  if (tell && base) tell(base, malloc_usable_size(base));
}

void deallocate(void *base) {
  if (embedder) embedder->before_free(base);
  // Lent memory may be on the device, or in the middle of an allocation.
  if (release(base) || releases_loan(base)) return;
  if (base && reinterpret_cast<uintptr_t>(base) % kLeastPageBytes == 0 && sanitizer())
    sanitizer()->refuse_second_free(base);
  announce_release(base);
  if (!postpones_free(base)) system_free(base);
}

void transfer(const Array &to, const Array &from, const char *where) {
  require_memory(to, "the left side of this assignment", false);
  require_memory(from, "the right side of this assignment");
  if (from.rank && !same_shape(to, from)) return transfer_common_part(to, from, where);
  if (to.element_bytes != from.element_bytes)
    fail(cudaErrorInvalidValue, "the two sides of this assignment differ in type");
  const Plan plan = plan_copy(to, from);
  if (plan.bytes() == 0) return;
  const Stream stream = stream_for(to.base, from.base);
  if (is_capturing(stream)) return capture_transfer(plan, from.rank == 0, stream);
  const profile::Because because({where});
  if (overlaps(plan))
    copy_through_temporary(plan, stream, where);
  else if (!runs::copy_in_run(plan, stream, where))
    backend().copy(plan, stream);
}

std::optional<Array> assign(const Array &to, const Array &from, const char *where) {
  if (from.rank != to.rank || (to.base && same_shape(to, from))) {
    transfer(to, from, where);
    return {};
  }
  require_memory(from, "the right side of this assignment");
  Array fresh = from;
  fresh.allocator = to.allocator;
  allocate_array(fresh, nullptr, where);
  transfer(fresh, from, where);
  return fresh;
}

// Programs for nvfortran go on to use the room that they allocated, as for the padding of a
// transform in place. The sanitizer should report that.
std::optional<Array> assign_shrinking(const Array &to, const Array &from, const char *where) {
  if (!to.base || !from.base || from.rank != to.rank || count_of(from) >= count_of(to)) return {};
  const auto owner = owner_of(to.base);
  if (!owner || owner->slot != CUFC_DEVICE || to.allocator != CUFC_DEVICE) return {};
  const size_t bytes = count_of(from) * from.element_bytes;
  if (bytes < owner->bytes - owner->bytes / 4 || sanitizer() || is_held(to.base)) return {};
  require_free_to_release();
  check(backend().wait_for_all_devices());
  Array kept = from;
  kept.base = to.base, kept.allocator = to.allocator;
  long stride = kept.element_bytes;
  for (int axis = 0; axis < kept.rank; stride *= kept.dimensions[axis++].extent)
    kept.dimensions[axis].stride = stride;
  transfer(kept, from, where);
  return kept;
}

Stream &default_stream() {
  thread_local Stream stream = 0;
  return stream;
}

std::optional<Stream> &reduction_stream() {
  thread_local std::optional<Stream> stream;
  return stream;
}

Stream stream_for(const void *one, const void *other) {
  return stream_of(one).value_or(stream_of(other).value_or(default_stream()));
}

void reduce(const Array &array, Number type, Reducer reducer, void *result, Stream stream,
            const char *where) {
  require_no_capture(stream, "a reduction whose result goes to the host");
  with_numbers(array, type, stream, where, [&](Numbers numbers) {
    with_type(type, [&](auto zero) {
      const auto start = starting_value<decltype(zero)>(reducer, numbers.count == 0);
      std::memcpy(result, &start, sizeof start);
    });
    if (numbers.count && !runs::reduce_in_run(numbers, reducer, result, stream, where))
      backend().reduce(numbers, reducer, result, stream);
  });
}

long locate(const Array &array, Number type, Reducer reducer, bool from_back, Stream stream,
            const char *where) {
  long position = -1;
  double extreme[2];
  reduce(array, type, reducer, extreme, stream, where);
  with_numbers(array, type, stream, where, [&](Numbers numbers) {
    if (!numbers.count) return;
    const long passed = backend().find(numbers, extreme, from_back, stream);
    position = from_back ? numbers.count - 1 - passed : passed;
    // Where every value is NaN, nothing equals the extreme and the first position stands.
    if (passed == numbers.count) position = 0;
  });
  return position;
}

}  // namespace cufc
