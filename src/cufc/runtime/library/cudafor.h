// What the routines of cudafor share: their arguments, and the choice between the two devices.
//
// fortran/cudafor.table declares them. Counts are in elements for typed data, and in bytes for a
// c_ptr or c_devptr.
#pragma once

#include <cstring>
#include <string>

#include "errors.h"
#include "gfortran.h"
#include "gpu_backend.h"

namespace cufc::cudafor {

using Argument = const Interoperable *;

inline bool is_present(Argument given) { return given && given->base; }

struct Start {
  char *address;
  long unit;  // 0 for a bare address

  long bytes_of(long count) const { return count * (unit ? unit : 1); }
};

inline Start start_of(Argument data) {
  if (!data->base) fail(cudaErrorInvalidValue, "the data is not allocated or not associated");
  if (data->is_address()) return {*static_cast<char **>(data->base), 0};
  return {static_cast<char *>(data->base), data->element_bytes};
}

inline long count_in(Argument count) {
  if (integer_of(count) < 0) fail(cudaErrorInvalidValue, "a count is negative");
  return integer_of(count);
}

inline Stream stream_in(Argument stream) { return integer_of(stream, default_stream()); }

inline void **holder_of(Argument pointer) {
  if (!pointer->is_address())
    fail(cudaErrorInvalidValue, "the argument must be a c_devptr or a c_ptr");
  return static_cast<void **>(pointer->base);
}

// Into an integer of any kind, if it is present.
inline void store(Argument result, long value) {
  const __int128 wide = value;
  if (is_present(result)) std::memcpy(result->base, &wide, result->element_bytes);
}

// Without its trailing blanks, and up to any null.
inline std::string text_in(Argument given) {
  std::string text(static_cast<char *>(given->base), given->element_bytes);
  return text.erase(text.find_last_not_of(' ') + 1).c_str();
}

// For optional/host_register.cpp.
int register_memory(Argument data, Argument count, int flags);

inline void set_text(char *field, size_t length, const std::string &text) {
  std::memset(field, ' ', length);
  text.copy(field, length);
}

// `gpu` gives CUDA's status.
template <class Gpu, class Cpu>
int on_either(Gpu gpu, Cpu cpu) {
  return status_of([&] {
    if (on_gpu()) return check(gpu());
    check(cpu_backend().last_error(false));
    cpu();
  });
}

// A call that only a GPU gives a meaning.
template <class F>
int on_gpu_only(F call, cudaError_t on_cpu = cudaSuccess) {
  return status_of([&] { check(on_gpu() ? call() : on_cpu); });
}

// Asks for one number. `gpu` takes its address, and `cpu` gives it.
template <class T, class Gpu, class Cpu>
int query(Argument result, Gpu gpu, Cpu cpu) {
  return status_of([&] {
    T value{};
    on_gpu() ? check(gpu(&value)) : void(value = T(cpu()));
    store(result, value);
  });
}

inline void require_cpu_device(int device) {
  if (device != 0) fail(cudaErrorInvalidDevice);
}

// CUDA's view of a handle that a Fortran type holds.
template <class T>
T *as(Handle *handle) {
  return reinterpret_cast<T *>(handle);
}

}  // namespace cufc::cudafor
