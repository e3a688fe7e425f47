// Reads the arrays of CuPy and PyTorch. Nothing is remembered, since they can change in place.
#pragma once

#include "backend.h"

namespace cufc::python {

struct Shape {
  long rank;
  long extents[CUFC_MAX_RANK];
};

// Both as NumPy and as DLPack say it.
struct Element {
  void *dtype;
  long bytes, alignment, dlpack_code;
};

struct ForeignArray {
  char *address;
  long device;
  long strides[CUFC_MAX_RANK];  // in bytes
};

class Producer {
 public:
  // False unless it has such elements, and lies where kernels run.
  virtual bool read(void *array, const Element &element, Shape &shape,
                    ForeignArray &found) const = 0;
  virtual Stream current_stream(long device) const = 0;
};

// Null for any other object, even of a subclass.
const Producer *producer_of(void *array);

// Of a tuple.
bool read_shape(void *extents, Shape &shape);

}  // namespace cufc::python
