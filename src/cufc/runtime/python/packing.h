// Puts the arguments of a launch into their slots, if api/arguments.py would surely take them and
// no stream need wait for another. Python does all else, and words every refusal.
#pragma once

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
  const Name needs_notice{"needs_notice"}, settled_in{"settled_in"};
};

// For one launch.
class Packer {
 public:
  Packer(const ArrayFields &fields, char *slots, Stream stream, bool has_bounds)
      : fields_(fields), slots_(slots), stream_(stream), has_bounds_(has_bounds) {}

  // The slot may come to point at `descriptor`.
  bool pack(const Parameter &parameter, void *value, Taken &taken, Native &descriptor);

 private:
  bool pack_scalar(const Parameter &parameter, void *value, Taken &taken);
  bool pack_own(const Parameter &parameter, void *array, Taken &taken);
  bool pack_foreign(const Parameter &parameter, void *array, Taken &taken, Native &descriptor);
  bool is_settled(void *storage) const;
  bool works_in_this_stream(const Producer &producer, long device);

  const ArrayFields &fields_;
  char *const slots_;  // zeroed, which makes each argument absent
  const Stream stream_;
  const bool has_bounds_;
  const Producer *agreeing_ = nullptr;  // whose current stream is known to be this one
  int device_ = -1;
};

}  // namespace cufc::python
