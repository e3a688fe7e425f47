// Puts the arguments of a launch into their slots, if api/arguments.py would surely take them.
// Python does all else, and words every refusal.
#pragma once

#include <vector>

#include "declared_bounds.h"
#include "gfortran.h"
#include "references.h"

namespace cufc::python {

// A kernel's dummy. api/launchers.py fills it.
struct Parameter {
  enum Kind : long { kArray, kInteger, kReal, kComplex, kLogical } kind;
  long offset, is_optional;
  Element element;
  // Of a scalar.
  void *numpy_type;
  long follows_flag;  // which says that it is present
  // Of an array.
  void *dummy;
  long rank, is_contiguous, takes_foreign;
  const Native *model;  // of its descriptor, if it has one
};

// How a cufc.Array tells what Python knows of it.
struct ArrayFields {
  explicit ArrayFields(void *array_type)
      : type(shared(array_type)),
        layout(type, "_layout"),
        passed(type, "_passed"),
        storage(type, "_storage") {}

  const Reference type;
  const Field layout, passed, storage;
  const Name needs_notice{"needs_notice"}, settled_in{"settled_in"}, streams{"streams"};
};

// For one launch. It holds no references, so it may end without the GIL.
class Packer {
 public:
  Packer(const ArrayFields &fields, char *slots, void *stream, Stream handle, bool has_bounds)
      : fields_(fields), slots_(slots), stream_(stream), handle_(handle), has_bounds_(has_bounds) {}

  // The slot may come to point at `descriptor`.
  bool pack(const Parameter &parameter, void *value, Taken &taken, Native &descriptor);

  // Those of the arrays' libraries that are not the launch's own.
  std::vector<Stream> other_streams;

 private:
  bool pack_scalar(const Parameter &parameter, void *value, Taken &taken);
  bool pack_own(const Parameter &parameter, void *array, Taken &taken);
  bool pack_foreign(const Parameter &parameter, void *array, Taken &taken, Native &descriptor);
  bool note_use(void *storage) const;
  bool is_current(long device);
  void note_stream_of(const Producer &producer);

  const ArrayFields &fields_;
  char *const slots_;  // zeroed, which makes each argument absent
  void *const stream_;
  const Stream handle_;
  const bool has_bounds_;
  const Producer *last_noted_ = nullptr;
  int device_ = -1;
};

}  // namespace cufc::python
