// Compares the runtime's declarations, each renamed own_NAME in renamed.h, with Python's.
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <cstddef>
#include <type_traits>

template <class T>
using Word =
    std::conditional_t<std::is_pointer_v<T>, void *, std::conditional_t<std::is_enum_v<T>, int, T>>;

// Declared only: each gives the type by which its argument is passed or called.
template <class Result, class... Arguments>
auto in_words(Result (*)(Arguments...)) -> Word<Result> (*)(Word<Arguments>...);
template <class Result, class... Arguments>
auto in_words(Result (*)(Arguments..., ...)) -> Word<Result> (*)(Word<Arguments>..., ...);
template <class Data>
std::bool_constant<std::is_pointer_v<Data>> in_words(Data *);

#define AGREES(name) \
  static_assert(std::is_same_v<decltype(in_words(&name)), decltype(in_words(&own_##name))>, #name);
#include "renamed.h"

using namespace cufc::python;
static_assert(offsetof(ObjectHead, type) == offsetof(PyObject, ob_type));
static_assert(offsetof(MethodDefinition, flags) == offsetof(PyMethodDef, ml_flags));
static_assert(sizeof(MethodDefinition) == sizeof(PyMethodDef));
static_assert(kFastCallWithKeywords == (METH_FASTCALL | METH_KEYWORDS));
static_assert(kDescriptorGetSlot == Py_tp_descr_get && kEqual == Py_EQ);
