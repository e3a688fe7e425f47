// Handles, and what every routine does with one: its stream, its scalars and its buffer.
#pragma once

#include <cstring>
#include <tuple>

#include "typed_arrays.h"

struct cufc_cusparseHandle_t {
  cufc::Stream stream = 0;
  cusparsePointerMode_t mode = CUSPARSE_POINTER_MODE_HOST;
};

struct cufc_cusparseMatDescr_t {
  std::tuple<cusparseMatrixType_t, cusparseFillMode_t, cusparseDiagType_t, cusparseIndexBase_t> all;
};

namespace cufc::cusparse {

// What a pointer from the program points to.
template <class T>
T &at(T *pointer) {
  require_valid(pointer);
  return *pointer;
}

template <class T>
void create(T **object) {
  at(object) = new T();
}

template <class T>
void destroy(T *object) {
  delete object;
}

// That of the library whose interface the table has.
inline void get_version(cusparseHandle_t handle, int *version) { at(handle), at(version) = 12603; }

inline void set_stream(cusparseHandle_t handle, cudaStream_t stream) {
  at(handle).stream = reinterpret_cast<Stream>(stream);
}

inline void get_stream(cusparseHandle_t handle, cudaStream_t *stream) {
  at(stream) = reinterpret_cast<cudaStream_t>(at(handle).stream);
}

inline void set_pointer_mode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  require_valid(mode == CUSPARSE_POINTER_MODE_HOST || mode == CUSPARSE_POINTER_MODE_DEVICE);
  at(handle).mode = mode;
}

inline void get_pointer_mode(cusparseHandle_t handle, cusparsePointerMode_t *mode) {
  at(mode) = at(handle).mode;
}

template <class Trait>
void set_trait(cusparseMatDescr_t traits, Trait value) {
  const int most =
      std::is_same_v<Trait, cusparseMatrixType_t> ? CUSPARSE_MATRIX_TYPE_TRIANGULAR : 1;
  require_valid(value >= 0 && value <= most);
  std::get<Trait>(at(traits).all) = value;
}

template <class Trait>
Trait trait(cusparseMatDescr_t traits) {
  return std::get<Trait>(at(traits).all);
}

// Alpha or beta: read at the call from the host, or in the stream's order from the device.
class Factor {
 public:
  Factor(cusparseHandle_t handle, const char *name, const void *address, cudaDataType type)
      : name_(name) {
    require_valid(address);
    if (at(handle).mode == CUSPARSE_POINTER_MODE_DEVICE)
      on_device_ = address;
    else
      std::memcpy(copy_, address, bytes_of(type));
  }

  template <class T>
  T value() const {
    if (on_device_) announce(Use::read, name_, on_device_, sizeof(T), 1);
    T value;
    std::memcpy(&value, on_device_ ? on_device_ : copy_, sizeof value);
    return value;
  }

 private:
  const char *name_;
  const void *on_device_ = nullptr;
  char copy_[sizeof(cuDoubleComplex)] = {};
};

// The calls of one operation share their arguments and checks. The last argument is the buffer, or
// for the first step takes its size.
enum class Step { size, prepare, compute };

// The twin needs no buffer. It asks for one so that the sanitizer sees it shared or freed too soon.
constexpr long kBufferBytes = 16;

inline void give_size(void *size) { at(static_cast<size_t *>(size)) = kBufferBytes; }

template <class Work>
void run_with_buffer(cusparseHandle_t handle, void *buffer, Work work) {
  libraries::run(at(handle).stream, [=] {
    if (buffer) announce(Use::written, "buffer", buffer, 1, kBufferBytes);
    work();
  });
}

inline void require_operation(cusparseOperation_t operation) {
  require_valid(operation >= 0 && operation <= CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
}

// Real data has no conjugate.
inline void require_operation(cusparseOperation_t operation, cudaDataType type) {
  require_operation(operation);
  require_valid(operation != CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE ||
                (type != CUDA_R_32F && type != CUDA_R_64F));
}

inline void require_base(cusparseIndexBase_t base) {
  require_valid(base == CUSPARSE_INDEX_BASE_ZERO || base == CUSPARSE_INDEX_BASE_ONE);
}

}  // namespace cufc::cusparse
