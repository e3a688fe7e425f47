// DLPack's description of an array, and its table of functions for exchange in C.
#pragma once

#include <cstdint>

namespace cufc::dlpack {

constexpr int32_t kCpu = 1, kCuda = 2;
constexpr uint8_t kComplex = 5;

struct Tensor {
  void *data;
  int32_t device_type, device, rank;
  uint8_t type_code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t offset;
};

struct ExchangeTable {
  static constexpr const char *kName = "dlpack_exchange_api";
  uint32_t major, minor;
  void *earlier_table, *allocate, *export_owned, *import_owned;
  int (*describe)(void *array, Tensor *tensor);  // may be null
  int (*current_stream)(int32_t device_type, int32_t device, void **stream);
};

}  // namespace cufc::dlpack
