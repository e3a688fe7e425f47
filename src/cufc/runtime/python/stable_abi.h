// What the runtime uses of CPython's stable ABI, as of 3.11. So it needs no Python.h, and one build
// serves every later version. The interpreter that loads the runtime has these symbols.
#pragma once

namespace cufc::python {

struct ObjectHead {
  long references;
  void *type;
};

struct MethodDefinition {
  const char *name;
  void *(*function)(void *self, void *const *arguments, long count, void *keywords);
  int flags;
  const char *documentation;
};

constexpr int kFastCallWithKeywords = 0x82;  // METH_FASTCALL | METH_KEYWORDS
constexpr int kDescriptorGetSlot = 54;       // Py_tp_descr_get
constexpr int kEqual = 2;                    // Py_EQ

}  // namespace cufc::python

extern "C" {
extern cufc::python::ObjectHead PyComplex_Type, PyFloat_Type, PyLong_Type;
extern cufc::python::ObjectHead _Py_FalseStruct, _Py_NoneStruct, _Py_TrueStruct;
extern void *PyExc_Exception;

char *PyBytes_AsString(void *bytes);
void *PyCFunction_NewEx(void *definition, void *self, void *module);
void *PyCapsule_GetPointer(void *capsule, const char *name);
int PyCapsule_IsValid(void *capsule, const char *name);
void *PyCapsule_New(void *pointer, const char *name, void (*destructor)(void *capsule));
double PyComplex_ImagAsDouble(void *number);
double PyComplex_RealAsDouble(void *number);
void *PyDict_GetItemWithError(void *dictionary, void *key);
void *PyDict_New();
int PyDict_SetItem(void *dictionary, void *key, void *value);
int PyErr_CheckSignals();
void PyErr_Clear();
int PyErr_ExceptionMatches(void *type);
void PyErr_Fetch(void **type, void **value, void **traceback);
void *PyErr_Occurred();
void PyErr_Restore(void *type, void *value, void *traceback);
void *PyEval_GetFrame();
void PyEval_RestoreThread(void *state);
void *PyEval_SaveThread();
double PyFloat_AsDouble(void *number);
void *PyFrame_GetCode(void *frame);
int PyGILState_Ensure();
void PyGILState_Release(int state);
long PyLong_AsLong(void *number);
void *PyObject_Call(void *callable, void *arguments, void *keywords);
void *PyObject_CallFunction(void *callable, const char *format, ...);
void *PyObject_CallFunctionObjArgs(void *callable, ...);
void *PyObject_GetAttr(void *object, void *name);
void *PyObject_GetAttrString(void *object, const char *name);
int PyObject_RichCompareBool(void *one, void *other, int comparison);
int PySet_Add(void *set, void *item);
void *PyTuple_GetItem(void *tuple, long index);
void *PyTuple_New(long size);
int PyTuple_SetItem(void *tuple, long index, void *item);
long PyTuple_Size(void *tuple);
void *PyType_GetSlot(void *type, int slot);
void *PyUnicode_InternFromString(const char *text);
void Py_DecRef(void *object);
void Py_IncRef(void *object);
int Py_IsInitialized();
}
