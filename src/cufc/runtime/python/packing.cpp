#include "packing.h"

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstring>

extern "C" int cufc_get_device(int *device);

namespace cufc::python {
namespace {

template <class T>
bool put(char *slot, T value) {
  return std::memcpy(slot, &value, sizeof value), true;
}

bool put_integer(char *slot, long bytes, long value) {
  const auto as = [&](auto narrow) { return narrow == value && put(slot, narrow); };
  return bytes == 4   ? as(int(value))
         : bytes == 8 ? as(value)
         : bytes == 2 ? as(short(value))
                      : bytes == 1 && as(int8_t(value));
}

bool put_real(char *slot, long bytes, double value) {
  if (bytes == 8) return put(slot, value);
  return bytes == 4 && !(std::isfinite(value) && std::abs(value) > FLT_MAX) &&
         put(slot, float(value));
}

bool suits(const Parameter &parameter, const Shape &shape, const ForeignArray &array) {
  const Element &element = parameter.element;
  if (!array.address || reinterpret_cast<long>(array.address) & (element.alignment - 1))
    return false;
  if (parameter.rank && shape.rank != parameter.rank) return false;
  for (long axis = 0, dense = element.bytes; axis < shape.rank; dense *= shape.extents[axis++]) {
    const long extent = shape.extents[axis], stride = array.strides[axis];
    if (extent == 1) continue;
    if (extent < 1 || !parameter.rank) return false;
    if (stride != dense && (parameter.is_contiguous || !stride || stride % element.bytes))
      return false;
  }
  return true;
}

void describe(Native &descriptor, const Native &model, const Shape &shape,
              const ForeignArray &array) {
  std::memcpy(&descriptor, &model, offsetof(Native, dimensions));
  descriptor.base = array.address, descriptor.offset = 0;
  for (long axis = 0; axis < shape.rank; ++axis) {
    const long extent = shape.extents[axis], stride = array.strides[axis];
    const long step = extent == 1 || stride == model.span ? 1 : stride / model.span;
    descriptor.dimensions[axis] = {step, 1, extent};
    descriptor.offset -= step;
  }
}

}  // namespace

bool Packer::pack(const Parameter &parameter, void *value, Taken &taken, Native &descriptor) {
  if (value == &_Py_NoneStruct)
    return taken.integer = 0, taken.shape.rank = -1, parameter.is_optional;
  if (parameter.kind != Parameter::kArray) return pack_scalar(parameter, value, taken);
  if (type_of(value) == fields_.type) return pack_own(parameter, value, taken);
  return parameter.takes_foreign && pack_foreign(parameter, value, taken, descriptor);
}

bool Packer::pack_scalar(const Parameter &parameter, void *value, Taken &taken) {
  char *slot = slots_ + parameter.offset;
  if (parameter.follows_flag) put(slot, 1l), slot += sizeof(long);
  void *const type = type_of(value);
  const long bytes = parameter.element.bytes;
  const bool is_numpys = type == parameter.numpy_type;
  switch (parameter.kind) {
    case Parameter::kInteger:
      return (type == &PyLong_Type || is_numpys) &&
             put_integer(slot, bytes, taken.integer = integer_in(value));
    case Parameter::kReal:
      return (type == &PyFloat_Type || type == &PyLong_Type || is_numpys) &&
             put_real(slot, bytes, checked(PyFloat_AsDouble(value)));
    case Parameter::kComplex:
      return type == &PyComplex_Type && put_real(slot, bytes / 2, PyComplex_RealAsDouble(value)) &&
             put_real(slot + bytes / 2, bytes / 2, PyComplex_ImagAsDouble(value));
    default:
      return value == &_Py_FalseStruct || (value == &_Py_TrueStruct && put_integer(slot, bytes, 1));
  }
}

// An Array never changes, and keeps the slot for each dummy that has taken it.
bool Packer::pack_own(const Parameter &parameter, void *array, Taken &taken) {
  void *const passed = PyDict_GetItemWithError(fields_.passed.of(array), parameter.dummy);
  if (!passed) return PyErr_Occurred() ? throw Raised() : false;
  put(slots_ + parameter.offset, integer_in(item_of(passed, 0)));
  return note_use(fields_.storage.of(array)) &&
         (!has_bounds_ || read_shape(item_of(fields_.layout.of(array), 1), taken.shape));
}

// False if api/storage.py has more to do than this.
bool Packer::note_use(void *storage) const {
  if (!handle_ && fields_.needs_notice.of(storage) == &_Py_FalseStruct) return true;
  const Reference settled = fields_.settled_in.of(storage);
  if (settled == &_Py_NoneStruct || integer_in(settled) != handle_) return false;
  if (handle_) checked(PySet_Add(fields_.streams.of(storage), stream_));
  return true;
}

bool Packer::pack_foreign(const Parameter &parameter, void *array, Taken &taken,
                          Native &descriptor) {
  const Producer *const producer = producer_of(array);
  ForeignArray found;
  if (!producer || !producer->read(array, parameter.element, taken.shape, found) ||
      !suits(parameter, taken.shape, found) || !is_current(found.device))
    return false;
  note_stream_of(*producer);
  if (!parameter.model) return put(slots_ + parameter.offset, found.address);
  describe(descriptor, *parameter.model, taken.shape, found);
  return put(slots_ + parameter.offset, &descriptor);
}

bool Packer::is_current(long device) {
  return (device_ >= 0 || !cufc_get_device(&device_)) && device == device_;
}

void Packer::note_stream_of(const Producer &producer) {
  if (std::exchange(last_noted_, &producer) == &producer) return;
  const Stream given = producer.current_stream(device_), current = is_legacy(given) ? 0 : given;
  if (current != handle_ && on_gpu() &&
      !std::count(other_streams.begin(), other_streams.end(), current))
    other_streams.push_back(current);
}

}  // namespace cufc::python
