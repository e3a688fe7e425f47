// Python's objects for C++ that holds the GIL.
#pragma once

#include <utility>

#include "stable_abi.h"

namespace cufc::python {

// Python has the exception.
struct Raised {};

inline void *checked(void *result) { return result ? result : throw Raised(); }
inline long checked(long result) {
  return result == -1 && PyErr_Occurred() ? throw Raised() : result;
}
inline double checked(double result) {
  return result == -1 && PyErr_Occurred() ? throw Raised() : result;
}
inline int checked(int result) { return result == -1 ? throw Raised() : result; }

inline void *type_of(void *object) { return static_cast<ObjectHead *>(object)->type; }
inline void *shared(void *object) { return Py_IncRef(object), object; }
inline long integer_in(void *number) { return checked(PyLong_AsLong(number)); }
inline void *item_of(void *tuple, long index) { return checked(PyTuple_GetItem(tuple, index)); }

inline bool are_equal(void *one, void *other) {
  return one == other || checked(PyObject_RichCompareBool(one, other, kEqual));
}

// Owns the new reference that a call gave.
class Reference {
 public:
  explicit Reference(void *result) : object_(checked(result)) {}
  Reference(Reference &&other) : object_(std::exchange(other.object_, nullptr)) {}
  Reference &operator=(Reference &&other) { return std::swap(object_, other.object_), *this; }
  ~Reference() { Py_DecRef(object_); }
  operator void *() const { return object_; }

 private:
  void *object_;
};

inline Reference call(void *function, void *argument) {
  return Reference(PyObject_CallFunctionObjArgs(function, argument, nullptr));
}

// An attribute of any object.
class Name {
 public:
  explicit Name(const char *text) : text_(PyUnicode_InternFromString(text)) {}
  Reference of(void *object) const { return Reference(PyObject_GetAttr(object, text_)); }

 private:
  const Reference text_;
};

// A slot or property of one type, which is read with no search for it.
class Field {
 public:
  Field(void *type, const char *name)
      : descriptor_(PyObject_GetAttrString(type, name)),
        get_(reinterpret_cast<Get *>(
            checked(PyType_GetSlot(type_of(descriptor_), kDescriptorGetSlot)))) {}
  Reference of(void *object) const { return Reference(get_(descriptor_, object, type_of(object))); }

 private:
  using Get = void *(void *descriptor, void *object, void *type);
  const Reference descriptor_;
  Get *const get_;
};

// For what ctypes calls with the GIL. It raises the exception on return.
template <class F>
void raising_in_python(F work) try {
  work();
} catch (const Raised &) {
}

}  // namespace cufc::python
