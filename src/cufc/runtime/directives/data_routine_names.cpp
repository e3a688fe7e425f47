// The names of the data routines: Fortran's, as in cufc_openacc_data.f90, and C's.
#include <utility>

#include "data_routines.h"
#include "errors.h"
#include "gfortran.h"

namespace cufc::data_routines {
namespace {

using Given = const Interoperable *;
constexpr queues::Queue kNow = queues::kSynchronous;

long number(const char *routine, Given given) {
  long value = 0;
  as_statement(routine, [&] { value = integer_of(given); });
  return value;
}

long number(const char *routine, const Native *given) {
  if (!given) stop(routine, "the queue is missing");
  Interoperable scalar{given->base, given->element_bytes, 0, given->rank, 0, given->type, 0, {}};
  scalar.kind = given->element_bytes;
  return number(routine, &scalar);
}

void *address_in(Given given) {
  return given->is_address() ? *static_cast<void **>(given->base) : given->base;
}

Layout data_in(const char *routine, const Native *data, const Native *bytes) {
  const bool is_described = data->rank == CUFC_MAX_RANK && data->type == kNativeDerived;
  const Array array = is_described ? *static_cast<Array *>(data->base) : array_of(*data);
  return bytes ? Layout(array.base, number(routine, bytes)) : Layout(array);
}

void apply_async(const Verb &verb, const Native *data, const Native *bytes, const Native *queue) {
  if (!queue) std::swap(bytes, queue);
  apply(verb, data_in(verb.routine, data, bytes), number(verb.routine, queue));
}

void refuse_plain_call(const char *routine) {
  stop(routine, "only a file that is compiled with -acc can call this routine");
}

void *apply_now(const Verb &verb, void *data, size_t bytes) {
  apply(verb, {data, long(bytes)}, kNow);
  return verb.flags & present::kCreates ? device_address({data, long(bytes)}) : nullptr;
}

void apply_to_pointer(const Verb &verb, void **pointer, queues::Queue queue) {
  if (!pointer) return;
  apply(verb, {*pointer, *pointer ? 1 : 0}, queue, {reinterpret_cast<char *>(pointer), 8});
}

}  // namespace

// A program may have procedures of these names in C.
#define CUFC_WEAK __attribute__((weak))

extern "C" {

// clang-format off
#define CUFC_NAME_DATA_VERB(name, step, flags)                                                   \
  void cufc_##name##_(const Native *data, const Native *bytes) {                                 \
    apply(name##_verb, data_in(#name, data, bytes), kNow);                                       \
  }                                                                                              \
  void cufc_##name##_async_(const Native *data, const Native *bytes, const Native *queue) {      \
    apply_async(name##_verb, data, bytes, queue);                                                \
  }                                                                                              \
  CUFC_WEAK void *name(void *data, size_t bytes) { return apply_now(name##_verb, data, bytes); }     \
  CUFC_WEAK void name##_async(void *data, size_t bytes, int queue) {                             \
    apply(name##_verb, {data, long(bytes)}, queue);                                              \
  }
CUFC_DATA_VERBS(CUFC_NAME_DATA_VERB)

#define CUFC_NAME_POINTER_VERB(name, step, flags)                                                \
  void cufc_##name##_() { refuse_plain_call(#name); }                                            \
  void cufc_##name##_async_() { refuse_plain_call(#name); }                                      \
  CUFC_WEAK void name(void **pointer) { apply_to_pointer(name##_verb, pointer, kNow); }          \
  CUFC_WEAK void name##_async(void **pointer, int queue) {                                       \
    apply_to_pointer(name##_verb, pointer, queue);                                               \
  }
CUFC_POINTER_VERBS(CUFC_NAME_POINTER_VERB)

#define CUFC_NAME_COPY(name)                                                                     \
  void cufc_##name(Given to, Given from, Given bytes) {                                          \
    copy_bytes(#name, address_in(to), address_in(from), number(#name, bytes), kNow);             \
  }                                                                                              \
  void cufc_##name##_async(Given to, Given from, Given bytes, Given queue) {                     \
    copy_bytes(#name, address_in(to), address_in(from), number(#name, bytes),                    \
               number(#name, queue));                                                            \
  }                                                                                              \
  CUFC_WEAK void name(void *to, void *from, size_t bytes) {                                      \
    copy_bytes(#name, to, from, bytes, kNow);                                                    \
  }                                                                                              \
  CUFC_WEAK void name##_async(void *to, void *from, size_t bytes, int queue) {                   \
    copy_bytes(#name, to, from, bytes, queue);                                                   \
  }
CUFC_NAME_COPY(acc_memcpy_to_device)
CUFC_NAME_COPY(acc_memcpy_from_device)
CUFC_NAME_COPY(acc_memcpy_device)
// clang-format on

CUFC_WEAK int acc_is_present(void *data, size_t bytes) {
  return is_present({data, bytes ? long(bytes) : 1});
}

int cufc_acc_is_present_(const Native *data, const Native *bytes) {
  const Layout layout = data_in("acc_is_present", data, bytes);
  return is_present(bytes && layout.width <= 0 ? Layout(layout.first, 1) : layout);
}

void *cufc_acc_deviceptr_(const Native *data) {
  return device_address(data_in("acc_deviceptr", data, nullptr));
}

void *cufc_acc_hostptr(Given device) { return host_address(address_in(device)); }
void *cufc_acc_malloc(Given bytes) { return allocate_on_device(number("acc_malloc", bytes)); }
void cufc_acc_free(Given device) { free_on_device(address_in(device)); }
void cufc_acc_unmap_data(Given data) { unmap_data(address_in(data)); }

void cufc_acc_map_data(Given data, Given device, Given bytes) {
  map_data(address_in(data), address_in(device), number("acc_map_data", bytes));
}

void cufc_acc_memcpy_d2d_async(Given to, Given from, Given bytes, Given to_device,
                               Given from_device, Given queue) {
  const auto value = [](Given given) { return number("acc_memcpy_d2d", given); };
  copy_between_devices(address_in(to), address_in(from), value(bytes), value(to_device),
                       value(from_device), queue ? value(queue) : kNow);
}

void cufc_acc_memcpy_d2d(Given to, Given from, Given bytes, Given to_device, Given from_device) {
  cufc_acc_memcpy_d2d_async(to, from, bytes, to_device, from_device, nullptr);
}

CUFC_WEAK void *acc_pcopyin(void *data, size_t bytes) {
  return apply_now(acc_copyin_verb, data, bytes);
}
CUFC_WEAK void *acc_pcreate(void *data, size_t bytes) {
  return apply_now(acc_create_verb, data, bytes);
}
CUFC_WEAK void *acc_present_or_copyin(void *data, size_t bytes) { return acc_pcopyin(data, bytes); }
CUFC_WEAK void *acc_present_or_create(void *data, size_t bytes) { return acc_pcreate(data, bytes); }
CUFC_WEAK void *acc_deviceptr(void *data) { return device_address({data, 1}); }
CUFC_WEAK void *acc_hostptr(void *device) { return host_address(device); }
CUFC_WEAK void *acc_malloc(size_t bytes) { return allocate_on_device(bytes); }
CUFC_WEAK void acc_free(void *device) { free_on_device(device); }
CUFC_WEAK void acc_map_data(void *data, void *device, size_t bytes) {
  map_data(data, device, bytes);
}
CUFC_WEAK void acc_unmap_data(void *data) { unmap_data(data); }

CUFC_WEAK void acc_memcpy_d2d(void *to, void *from, size_t bytes, int to_device, int from_device) {
  copy_between_devices(to, from, bytes, to_device, from_device, kNow);
}

CUFC_WEAK void acc_memcpy_d2d_async(void *to, void *from, size_t bytes, int to_device,
                                    int from_device, int queue) {
  copy_between_devices(to, from, bytes, to_device, from_device, queue);
}

}  // extern "C"
}  // namespace cufc::data_routines
