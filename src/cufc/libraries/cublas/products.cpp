// MATMUL of device arrays, for the module cutensorEx. On both devices.
#include <climits>
#include <list>

#include "gfortran.h"
#include "legacy.h"

namespace cufc::cublas {
namespace {

enum Option { kTransposed = 1, kConjugated = 2 };

Array transposed(Array matrix) {
  std::swap(matrix.dimensions[0], matrix.dimensions[1]);
  return matrix;
}

// A vector becomes a row or a column.
Array matrix_of(const Interoperable &given, bool is_transposed, bool is_row) {
  Array matrix = array_of(given);
  if (matrix.rank == 2) return is_transposed ? transposed(matrix) : matrix;
  matrix.rank = 2, matrix.dimensions[1] = {1, 1, 0};
  return is_row ? transposed(matrix) : matrix;
}

// Its leading dimension, or zero unless cuBLAS can take it as it lies.
int leading_of(const Array &matrix) {
  const cufc_dimension &down = matrix.dimensions[0], &across = matrix.dimensions[1];
  const long bytes = matrix.element_bytes, least = std::max(down.extent, 1l);
  if (!count_of(matrix)) return narrow<int>(least);
  if (reinterpret_cast<uintptr_t>(matrix.base) % bytes) return 0;
  if (down.extent > 1 && down.stride != bytes) return 0;
  if (across.extent == 1) return narrow<int>(least);
  const long leading = across.stride / bytes;
  return across.stride % bytes == 0 && leading >= least && leading <= INT_MAX ? leading : 0;
}

int extent_of(const Array &matrix, int axis) { return narrow<int>(matrix.dimensions[axis].extent); }

class Product {
 public:
  Product(const Interoperable &result, const char *where) : where_(where) {
    const bool is_double = result.element_bytes == (result.type == kComplex ? 16 : 8);
    if (result.type == kComplex)
      type_ = is_double ? CUDA_C_64F : CUDA_C_32F;
    else
      type_ = is_double ? CUDA_R_64F : CUDA_R_32F;
    // Its own, so that no setting of the program's changes the result.
    thread_local Handles handles;
    handle_ = handles.current();
    cudaStream_t before;
    cublasGetStream_v2(handle_, &before);
    if (Stream(before) != stream_) check(cublasSetStream_v2(handle_, cudaStream_t(stream_)));
  }

  struct Factor {
    const void *start;
    int leading;
    cublasOperation_t operation;
  };

  Factor factor(Array matrix, bool is_conjugated) {
    if (is_conjugated && count_of(matrix)) {
      if (!leading_of(transposed(matrix))) matrix = transposed(packed_copy(transposed(matrix)));
      return {matrix.base, leading_of(transposed(matrix)), CUBLAS_OP_C};
    }
    if (!leading_of(matrix) && leading_of(transposed(matrix)))
      return {matrix.base, leading_of(transposed(matrix)), CUBLAS_OP_T};
    if (!leading_of(matrix)) matrix = packed_copy(matrix);
    return {matrix.base, leading_of(matrix), CUBLAS_OP_N};
  }

  void store(const Array &result, const void *alpha, Factor a, Factor b, int k, const void *beta) {
    const bool is_in_place = leading_of(result);
    const Array c = is_in_place ? result : packed_copy(result, !is_zero(beta, type_));
    // A Scalar converts to a pointer of whichever type the routine takes.
    const auto any = [](const void *address) { return Scalar(static_cast<const char *>(address)); };
    const auto multiply = [&](auto gemm) {
      check(gemm(handle_, a.operation, b.operation, extent_of(c, 0), extent_of(c, 1), k, any(alpha),
                 any(a.start), a.leading, any(b.start), b.leading, any(beta), any(c.base),
                 leading_of(c)));
    };
    if (type_ == CUDA_R_32F) multiply(cublasSgemm_v2);
    if (type_ == CUDA_R_64F) multiply(cublasDgemm_v2);
    if (type_ == CUDA_C_32F) multiply(cublasCgemm_v2);
    if (type_ == CUDA_C_64F) multiply(cublasZgemm_v2);
    if (!is_in_place) backend().copy(plan_copy(result, c), stream_);
    if (!temporaries_.empty()) backend().wait(stream_);
  }

 private:
  static void check(cublasStatus_t status) { require(!status, status); }

  Array packed_copy(const Array &matrix, bool needs_values = true) {
    Array copy = matrix;
    copy.base = temporaries_.emplace_back(count_of(matrix) * matrix.element_bytes, where_).address;
    copy.dimensions[0].stride = matrix.element_bytes;
    copy.dimensions[1].stride = matrix.element_bytes * matrix.dimensions[0].extent;
    if (needs_values) backend().copy(plan_copy(copy, matrix), stream_);
    return copy;
  }

  const char *const where_;
  const Stream stream_ = default_stream();
  cudaDataType type_;
  cublasHandle_t handle_;
  std::list<Temporary> temporaries_;
};

}  // namespace

extern "C" void cufc_cublas_multiply(const Interoperable *c, const void *alpha,
                                     const Interoperable *a, int a_options, const Interoperable *b,
                                     int b_options, const void *beta, const char *where) {
  const Calling calling("matmul");
  const Array result = matrix_of(*c, false, a->rank == 1);
  const Array left = matrix_of(*a, a_options & kTransposed, true);
  const Array right = matrix_of(*b, b_options & kTransposed, false);
  if (!count_of(result)) return;
  alignas(16) char scales[2][16];  // as cuBLAS's complex numbers are
  std::memcpy(scales[0], alpha, c->element_bytes), std::memcpy(scales[1], beta, c->element_bytes);
  as_statement(where, [&] {
    try {
      Product product(*c, where);
      product.store(result, scales[0], product.factor(left, a_options & kConjugated),
                    product.factor(right, b_options & kConjugated), extent_of(left, 1), scales[1]);
    } catch (const Refusal &refusal) {
      stop(where, std::string("matmul failed with ") + status_name(cublasStatus_t(refusal.status)));
    }
  });
}

}  // namespace cufc::cublas
