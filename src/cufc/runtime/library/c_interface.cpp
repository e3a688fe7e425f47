// The functions of cufc.h.
#include "arrays.h"
#include "errors.h"
#include "registry.h"

using namespace cufc;

namespace {

constexpr char kWhere[] = "(C interface)";

template <class F>
int attempt(F call) {
  try {
    call();
    return 0;
  } catch (const Failure &failure) {
    return remember(failure);
  }
}

template <class T>
T &given(T *argument) {
  if (!argument) fail(cudaErrorInvalidValue, "an argument is null");
  return *argument;
}

const Array &valid(const Array *argument) {
  const Array &array = given(argument);
  bool is_valid = array.rank >= 0 && array.rank <= CUFC_MAX_RANK && array.element_bytes >= 0;
  for (int axis = 0; is_valid && axis < array.rank; ++axis)
    is_valid = array.dimensions[axis].extent >= 0;
  if (!is_valid) fail(cudaErrorInvalidValue, "a descriptor has a bad rank, extent or element size");
  return array;
}

void release_from_slot(const Array &array) {
  if (array.allocator == CUFC_HOST) return deallocate(array.base);
  if (!release(array.base))
    fail(cudaErrorInvalidValue, "this memory is not from the registry, or is freed a second time");
}

}  // namespace

int cufc_register_allocator(int slot, const cufc_allocator *allocator) {
  return attempt([&] { register_allocator(slot, given(allocator)); });
}

int cufc_get_allocator(int slot, cufc_allocator *allocator) {
  return attempt([&] { given(allocator) = allocator_in(slot); });
}

int cufc_allocator_of(const void *address) {
  const auto owner = owner_of(address);
  return owner ? owner->slot : CUFC_HOST;
}

int cufc_allocate(cufc_descriptor *array, const cufc_stream *stream) {
  return attempt([&] {
    if (valid(array).base) fail(cudaErrorInvalidValue, "this array is already allocated");
    allocate_array(*array, stream, kWhere);
  });
}

int cufc_deallocate(cufc_descriptor *array) {
  return attempt([&] {
    if (!given(array).base) fail(cudaErrorInvalidValue, "this array is not allocated");
    release_from_slot(*array);
    array->base = nullptr;
  });
}

int cufc_copy(const cufc_descriptor *destination, const cufc_descriptor *source) {
  return attempt([&] { transfer(valid(destination), valid(source), kWhere); });
}

int cufc_assign(cufc_descriptor *destination, const cufc_descriptor *source) {
  return attempt([&] {
    const Array old = given(destination).base ? valid(destination) : *destination;
    if (const auto fresh = assign(old, valid(source), kWhere)) {
      *destination = *fresh;
      if (old.base) release_from_slot(old);
    }
  });
}

int cufc_on_gpu() { return on_gpu(); }

const char *cufc_last_message() { return last_message().c_str(); }
