// Calls a routine in the pointer mode that suits its scalars. On both devices.
#pragma once

#include "cufc.h"
#include "matrices.h"
#include "scalar_places.h"
// It needs the types above.
#include "cusparse_symbols.h"

namespace cufc::cusparse {

using libraries::Scalar;
using Placement =
    libraries::Placement<cusparseHandle_t, cusparsePointerMode_t, cusparseGetPointerMode,
                         cusparseSetPointerMode, cusparseGetStream>;

// Narrower data has scalars of four bytes.
inline Scalar scalar_of(const void *address, long type) {
  return Scalar(static_cast<const char *>(address), std::max(bytes_of(cudaDataType(type)), 4L));
}

inline Scalar scalar_of(const void *address, cusparseDnVecDescr_t like) {
  int64_t size;
  void *values;
  cudaDataType type = CUDA_R_32F;
  cusparseDnVecGet(like, &size, &values, &type);
  return scalar_of(address, type);
}

inline Scalar written(Scalar scalar) {
  scalar.is_written = true;
  return scalar;
}

template <class Function, class... Values>
cusparseStatus_t in_mode_of_scalars(Function function, cusparseHandle_t handle, Values... values) {
  Placement placement(handle, {libraries::if_scalar(values)...});
  return placement.finish(function(handle, values...));
}

}  // namespace cufc::cusparse
