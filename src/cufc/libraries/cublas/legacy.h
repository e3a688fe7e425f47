// The calls that take no handle, on both devices. They go through one that each thread has.
#pragma once

#include "scalars.h"

namespace cufc::cublas {

// A handle for each device, created when it is first needed.
class Handles {
 public:
  CUFC_ONE_COPY cublasHandle_t current() {
    cublasHandle_t &handle = all_[backend().current_device()];
    if (handle) return handle;
    const OutsideCaptures outside;
    const cublasStatus_t status = cublasCreate_v2(&handle);
    if (status) handle = nullptr, throw Refusal{status};
    return handle;
  }

  cublasHandle_t release() { return std::exchange(all_[backend().current_device()], nullptr); }

  void forget(cublasHandle_t handle) {
    std::replace(std::begin(all_), std::end(all_), handle, cublasHandle_t());
  }

 private:
  cublasHandle_t all_[kMostDevices] = {};
};

inline thread_local Handles legacy_handles;
inline thread_local cublasStatus_t legacy_status = CUBLAS_STATUS_SUCCESS;

inline cublasHandle_t legacy_handle() { return legacy_handles.current(); }
inline void start_legacy() { legacy_handle(); }

inline cublasStatus_t end_legacy() {
  const cublasHandle_t handle = legacy_handles.release();
  return handle ? cublasDestroy_v2(handle) : CUBLAS_STATUS_SUCCESS;
}

inline cublasStatus_t take_legacy_status() {
  return std::exchange(legacy_status, CUBLAS_STATUS_SUCCESS);
}

inline cublasStatus_t set_legacy_stream(cudaStream_t stream) {
  return cublasSetStream_v2(legacy_handle(), stream);
}

// A program may destroy the handle that cublasGetHandle gave it.
inline cublasStatus_t forgetting(cublasStatus_t (*destroy)(cublasHandle_t), cublasHandle_t handle) {
  legacy_handles.forget(handle);
  return destroy(handle);
}

// An invalid argument has been reported already, by the library or its twin.
CUFC_ONE_COPY void keep_status(cublasStatus_t status) {
  legacy_status = status;
  if (status && status != CUBLAS_STATUS_INVALID_VALUE)
    std::fprintf(stderr, "cufc: %s failed with %s\n", Calling::routine(), status_name(status));
}

template <class T>
bool is_managed_result(T *array) {
  if (std::is_const_v<T>) return false;
  const auto owner = owner_of(array);
  return owner && (owner->slot == CUFC_MANAGED || owner->slot == CUFC_UNIFIED);
}

template <class Other>
bool is_managed_result(const Other &) {
  return false;
}

// The caller of `dgemm` may not know that its arrays are managed, and reads the result at once.
CUFC_ONE_COPY void wait_unless_stream_was_chosen() {
  cudaStream_t stream = nullptr;
  cublasGetStream_v2(legacy_handle(), &stream);
  if (!stream) backend().wait(0);
}

template <class Result, auto &routine, class... Values>
CUFC_ONE_COPY Result legacy(Values... values) {
  if constexpr (std::is_void_v<Result>) {
    keep_status(placed(routine, legacy_handle(), values...));
    if ((is_managed_result(values) || ...)) wait_unless_stream_was_chosen();
  } else {
    Result result{};
    keep_status(placed(routine, legacy_handle(), values..., Scalar(&result)));
    return result;
  }
}

// BLAS's trmm overwrites B, where cuBLAS's has a third matrix.
template <auto &trmm>
constexpr auto in_place = [](cublasHandle_t handle, Letter side, Letter uplo, Letter trans,
                             Letter diag, int m, int n, Scalar alpha, auto a, int lda, auto b,
                             int ldb) {
  return trmm(handle, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb, b, ldb);
};

template <class T>
auto from_c(T &value) {
  if constexpr (std::is_same_v<T, char>)
    return Letter{value};
  else if constexpr (std::is_pointer_v<T> || std::is_same_v<T, int>)
    return value;
  else
    return Scalar(&value);
}

template <class Result, auto &routine, class... Values>
Result legacy_from_c(Values... values) {
  return legacy<Result, routine>(from_c(values)...);
}

}  // namespace cufc::cublas
