#include "producers.h"

#include <vector>

#include "dlpack.h"
#include "references.h"

namespace cufc::python {
namespace {

std::vector<std::pair<void *, const Producer *>> producers;  // by the type of their arrays

class CuPy : public Producer {
 public:
  CuPy(void *type, void *pointer_type, void *current_stream)
      : dtype_(type, "dtype"),
        shape_(type, "shape"),
        strides_(type, "strides"),
        data_(type, "data"),
        address_(pointer_type, "ptr"),
        device_(pointer_type, "device_id"),
        current_stream_(shared(current_stream)) {}

  bool read(void *array, const Element &element, Shape &shape, ForeignArray &found) const override {
    if (!are_equal(dtype_.of(array), element.dtype) || !read_shape(shape_.of(array), shape))
      return false;
    const Reference strides = strides_.of(array), data = data_.of(array);
    for (long axis = 0; axis < shape.rank; ++axis)
      found.strides[axis] = integer_in(item_of(strides, axis));
    found.address = reinterpret_cast<char *>(integer_in(address_.of(data)));
    found.device = integer_in(device_.of(data));
    return true;
  }

  Stream current_stream(long device) const override {
    return integer_in(handle_.of(Reference(PyObject_CallFunction(current_stream_, "l", device))));
  }

 private:
  const Field dtype_, shape_, strides_, data_, address_, device_;
  const Name handle_{"ptr"};
  const Reference current_stream_;
};

class PyTorch : public Producer {
 public:
  PyTorch(void *type, const dlpack::ExchangeTable &table)
      : table_(table),
        requires_grad_(type, "requires_grad"),
        is_neg_(PyObject_GetAttrString(type, "is_neg")),
        is_conj_(PyObject_GetAttrString(type, "is_conj")) {}

  bool read(void *array, const Element &element, Shape &shape, ForeignArray &found) const override {
    dlpack::Tensor tensor;
    if (!is_plain(array, element)) return false;
    checked(table_.describe(array, &tensor));
    if (tensor.device_type != (on_gpu() ? dlpack::kCuda : dlpack::kCpu) ||
        tensor.type_code != element.dlpack_code || tensor.bits != 8 * element.bytes ||
        tensor.lanes != 1 || tensor.rank > CUFC_MAX_RANK || !tensor.data ||
        (tensor.rank && !tensor.strides))
      return false;
    shape.rank = tensor.rank;
    for (long axis = 0; axis < shape.rank; ++axis)
      shape.extents[axis] = tensor.shape[axis],
      found.strides[axis] = tensor.strides[axis] * element.bytes;
    found.address = static_cast<char *>(tensor.data) + tensor.offset;
    found.device = on_gpu() ? tensor.device : 0;
    return true;
  }

  Stream current_stream(long device) const override {
    void *stream = nullptr;
    if (on_gpu()) checked(table_.current_stream(dlpack::kCuda, device, &stream));
    return reinterpret_cast<Stream>(stream);
  }

 private:
  // DLPack's table says nothing of these.
  bool is_plain(void *array, const Element &element) const {
    void *const no = &_Py_FalseStruct;
    return requires_grad_.of(array) == no && call(is_neg_, array) == no &&
           (element.dlpack_code != dlpack::kComplex || call(is_conj_, array) == no);
  }

  const dlpack::ExchangeTable &table_;
  const Field requires_grad_;
  const Reference is_neg_, is_conj_;
};

}  // namespace

const Producer *producer_of(void *array) {
  for (const auto &[type, producer] : producers)
    if (type == type_of(array)) return producer;
  return nullptr;
}

bool read_shape(void *extents, Shape &shape) {
  shape.rank = checked(PyTuple_Size(extents));
  if (shape.rank > CUFC_MAX_RANK) return false;
  for (long axis = 0; axis < shape.rank; ++axis)
    shape.extents[axis] = integer_in(item_of(extents, axis));
  return true;
}

extern "C" void cufc_python_add_cupy(void *type, void *pointer_type, void *current_stream) {
  raising_in_python(
      [&] { producers.emplace_back(shared(type), new CuPy(type, pointer_type, current_stream)); });
}

extern "C" void cufc_python_add_pytorch(void *type, void *capsule) {
  using dlpack::ExchangeTable;
  if (!PyCapsule_IsValid(capsule, ExchangeTable::kName)) return;
  const auto &table =
      *static_cast<ExchangeTable *>(PyCapsule_GetPointer(capsule, ExchangeTable::kName));
  if (table.major != 1 || !table.describe) return;
  raising_in_python([&] { producers.emplace_back(shared(type), new PyTorch(type, table)); });
}

}  // namespace cufc::python
