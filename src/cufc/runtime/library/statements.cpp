// What generated Fortran calls. fortran/interfaces/ declares these.
#include <cstring>

#include "activity.h"
#include "errors.h"
#include "gfortran.h"
#include "gpu_backend.h"
#include "registry.h"
#include "staged_arrays.h"
#include "statics.h"

using namespace cufc;

namespace {

Array with_lower_bounds(Array array, const long *lower) {
  for (int axis = 0; axis < array.rank; ++axis)
    array.dimensions[axis].lower = lower ? lower[axis] : 1;
  return array;
}

// What an operand's strides count. One that lies in parts arrives as its captured descriptor.
enum class Spacing : int { elements, spans, parts };

Spacing of_objects(Spacing given) { return given == Spacing::parts ? given : Spacing::elements; }

Array operand(const Native &given, Spacing spacing) {
  if (spacing == Spacing::parts) return *static_cast<const Array *>(given.base);
  const bool has_span = spacing == Spacing::spans && given.rank;
  return array_of(given, given.rank, given.element_bytes,
                  has_span ? given.span : given.element_bytes);
}

// An allocatable has no gaps, whatever gfortran made of a span that it never set.
Array as_allocatable(Array array) {
  long stride = array.element_bytes;
  for (int axis = 0; array.base && axis < array.rank; stride *= array.dimensions[axis++].extent)
    array.dimensions[axis].stride = stride;
  return array;
}

// `array` comes in as the left side, and goes out as its new memory or with a null base.
void assign_to(Array *array, const Array &from, int allocator, int rank, const char *where) {
  Array to = *array;
  to.rank = rank, to.allocator = allocator;
  array->base = nullptr;
  as_statement(where, [&] {
    if (const auto kept = assign_shrinking(to, from, where)) {
      *array = *kept;
    } else if (const auto fresh = assign(as_allocatable(to), from, where)) {
      *array = *fresh;
      deallocate(to.base);
    }
  });
}

// Room for any number, or for the subscripts of any array.
struct alignas(8) Answer {
  long subscripts[16];
};

Number number_of(const Interoperable &array) {
  const int size = __builtin_ctz(array.kind);
  return Number(array.type == kInteger ? size : array.type == kReal ? size + 2 : size + 4);
}

Stream stream_or_default(const Stream *given, const void *address) {
  return given ? *given : reduction_stream().value_or(stream_for(address, nullptr));
}

}  // namespace

void cufc::adopt(Native *variable, const Array *array, int type) {
  if (!array->base) return;
  variable->base = array->base;
  variable->element_bytes = variable->span = array->element_bytes;
  variable->offset = variable->version = variable->attribute = 0;
  variable->rank = array->rank, variable->type = type;
  long stride = 1;
  for (int axis = 0; axis < array->rank; stride *= array->dimensions[axis++].extent) {
    const long lower = array->dimensions[axis].lower;
    variable->dimensions[axis] = {stride, lower, lower + array->dimensions[axis].extent - 1};
    variable->offset -= lower * stride;
  }
}

long cufc::integer_of(const Interoperable *given, long otherwise) {
  if (!given || !given->base) return otherwise;
  if (given->type != kInteger || !given->is_one_value())
    fail(cudaErrorInvalidValue, "a count, stream or flag must be a scalar integer");
  long value = 0;
  const int unused_bits = 64 - 8 * std::min<int>(given->kind, 8);
  std::memcpy(&value, given->base, 8 - unused_bits / 8);
  return static_cast<long>(static_cast<unsigned long>(value) << unused_bits) >> unused_bits;
}

extern "C" {

void cufc_allocate_statement(Array *array, bool is_allocated, int allocator, long element_bytes,
                             int rank, const long *lower, const long *upper, const char *where,
                             const Stream *stream, int *status) {
  array->base = nullptr, array->element_bytes = element_bytes;
  array->rank = rank, array->allocator = allocator;
  if (status && *status) return;
  for (int axis = 0; axis < rank; ++axis)
    array->dimensions[axis] = {lower[axis], std::max(upper[axis] - lower[axis] + 1, 0l), 0};
  try {
    if (is_allocated) fail(cudaErrorInvalidValue, "this variable is already allocated");
    allocate_array(*array, stream, where);
  } catch (const Failure &failure) {
    if (!status) stop_for(where, failure);
    *status = remember(failure);
  }
}

void cufc_note_local(const Array *array) {
  if (embedder) tie_to_call(array->base, embedder->current_call());
}

// Each is declared where it is used, with the type and rank of the variable.
// clang-format off
void cufc_adopt_integer_(Native *variable, const Array *array) { adopt(variable, array, kInteger); }
void cufc_adopt_logical_(Native *variable, const Array *array) { adopt(variable, array, kLogical); }
void cufc_adopt_real_(Native *variable, const Array *array) { adopt(variable, array, kReal); }
void cufc_adopt_complex_(Native *variable, const Array *array) { adopt(variable, array, kComplex); }
void cufc_adopt_type_(Native *variable, const Array *array) { adopt(variable, array, kNativeDerived); }
void cufc_adopt_character_(Native *variable, const Array *array) { adopt(variable, array, kNativeCharacter); }
void cufc_adopt_scalar_(void **variable, const Array *array) { if (array->base) *variable = array->base; }
void cufc_expose_(void *variable, void **address) { *address = variable; }
// clang-format on

void cufc_lend_(Native *variable, const Native *pointer) {
  std::memcpy(variable, pointer, offsetof(Native, dimensions));
  std::copy_n(pointer->dimensions, pointer->rank, variable->dimensions);
}

void cufc_start_at_(void **pointer, void *address) { *pointer = address; }

void cufc_forget_(void **variable) { *variable = nullptr; }

void cufc_release_(void **variable) {
  as_statement(nullptr, [&] { deallocate(*variable); });
  *variable = nullptr;
}

void cufc_explain_(char *message, size_t length) {
  std::memset(message, ' ', length);
  last_message().copy(message, length);
}

void cufc_transfer_(const Native *to, Spacing to_spacing, const Native *from, Spacing from_spacing,
                    const char *where) {
  allow_interruption();
  as_statement(where,
               [&] { transfer(operand(*to, to_spacing), operand(*from, from_spacing), where); });
}

void cufc_assign_(Array *array, const Native *from, Spacing spacing, int allocator, int rank,
                  const char *where, const long *lower) {
  assign_to(array, with_lower_bounds(operand(*from, spacing), lower), allocator, rank, where);
}

// These take class(*), since gfortran cannot pass a type with procedures as type(*).
void cufc_transfer_objects_(const Native *to, Spacing to_spacing, const Native *from,
                            Spacing from_spacing, const char *where) {
  cufc_transfer_(to, of_objects(to_spacing), from, of_objects(from_spacing), where);
}

void cufc_assign_objects_(Array *array, const Native *from, Spacing spacing, int allocator,
                          int rank, const char *where, const long *lower) {
  cufc_assign_(array, from, of_objects(spacing), allocator, rank, where, lower);
}

// Each launch calls it for each argument, so it copies no whole descriptor.
void cufc_capture(Array *array, const Interoperable *data, const long *lower) {
  describe(*array, *data, lower);
  if (staged_arrays::are_in_use) array->base = staged_arrays::address_of(array->base);
}

void cufc_capture_objects_(Array *array, const Native *data, const long *lower) {
  *array = with_lower_bounds(array_of(*data), lower);
  if (staged_arrays::are_in_use) array->base = staged_arrays::address_of(array->base);
}

void cufc_rehome(Array *array, int allocator, const char *where) {
  const Array old = *array;
  array->base = nullptr;
  const auto owner = owner_of(old.base);
  if (!old.base || (owner && owner->slot == allocator)) return;
  as_statement(where, [&] {
    array->allocator = allocator;
    allocate_array(*array, nullptr, where);
    if (!owner && allocator != CUFC_DEVICE) {
      std::memcpy(array->base, old.base, count_of(old) * old.element_bytes);
    } else {
      transfer(*array, old, where);
      backend().wait(default_stream());
    }
    deallocate(old.base);
  });
}

void cufc_copy_bytes_(const Object *to, const Object *from) {
  std::memmove(to->bytes, from->bytes, to->type->size);
}

void cufc_swap_bytes_(const Object *one, const Object *other) {
  std::swap_ranges(one->bytes, one->bytes + one->type->size, other->bytes);
}

void cufc_allocate_bytes_(void **pointer, size_t bytes) {
  as_statement(nullptr, [&] { *pointer = allocate(CUFC_HOST, bytes, nullptr, nullptr); });
}

void cufc_set_defaults_(const Object *object) {
  std::memcpy(object->bytes, object->type->defaults, object->type->size);
}

void cufc_free_bytes_(const Object *object) { system_free(object->bytes); }

void *cufc_address_of(const Interoperable *data) { return data->base; }

void *cufc_static_address(const void *shadow, size_t bytes, bool is_constant, bool is_initialized) {
  void *address = nullptr;
  as_statement(nullptr,
               [&] { address = static_address(shadow, bytes, is_constant, is_initialized); });
  return address;
}

void cufc_refresh_constant(const void *address) {
  runs::settle();
  as_statement(nullptr, [&] { gpu::follow_writes_to_constant(address); });
}

void cufc_wait_for(Stream stream) {
  allow_interruption();
  as_statement(nullptr, [&] { backend().wait(stream); });
  cufc_at_line("");
}

void cufc_wait() { cufc_wait_for(default_stream()); }

void cufc_wait_for_device() {
  allow_interruption();
  as_statement(nullptr, [] { check(backend().wait_for_device(device_facts().current_device())); });
  cufc_at_line("");
}

Answer cufc_reduce(const Interoperable *array, Reducer reducer, const char *where,
                   const Stream *stream) {
  Answer answer = {};
  as_statement(where, [&] {
    reduce(array_of(*array), number_of(*array), reducer, &answer,
           stream_or_default(stream, array->base), where);
  });
  return answer;
}

// `back` is a logical of any kind, whose first byte holds its value.
Answer cufc_locate_from(const Interoperable *array, Reducer reducer, const char *where,
                        const Stream *stream, const char *back) {
  Answer answer = {};
  as_statement(where, [&] {
    long position = locate(array_of(*array), number_of(*array), reducer, back && *back,
                           stream_or_default(stream, array->base), where);
    for (int axis = 0; axis < array->rank && position >= 0; ++axis) {
      answer.subscripts[axis] = position % array->dimensions[axis].extent + 1;
      position /= array->dimensions[axis].extent;
    }
  });
  return answer;
}

}  // extern "C"
