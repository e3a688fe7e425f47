// `kernel[grid, block]` as a built-in function. What it is not sure of, it passes on to Python.
#include <alloca.h>

#include <cstring>

#include "callers.h"
#include "packing.h"
#include "stream_order.h"

extern "C" int cufc_python_runtime(int (*function)(long, long, long), long a, long b, long c);

namespace cufc::python {
namespace {

// api/launchers.py fills these two, and keeps alive what they point to.
struct KernelPlan {
  int (*start)(void *launch);
  const Parameter *parameters;
  long count, slot_bytes;
  const long *bounds;
  long is_withdrawn;  // so Python takes every launch
};

// The head of what `start` takes follows it. Then come the caller's line, and the slots.
struct Launcher {
  const KernelPlan *plan;
  void *in_python;
  void *stream, *used_streams;  // the second is a set, if it must be told of the first
  Stream handle;
  long head_bytes;
};

struct Interface {
  ArrayFields array_fields;
  Callers callers;
  Reference fail;
} *interface;

void *pass_on(void *function, void *const *arguments, long count, void *names) try {
  const Reference positional(PyTuple_New(count));
  for (long at = 0; at < count; ++at) PyTuple_SetItem(positional, at, shared(arguments[at]));
  if (!names) return PyObject_Call(function, positional, nullptr);
  const Reference keywords(PyDict_New());
  for (long at = 0; at < PyTuple_Size(names); ++at)
    checked(PyDict_SetItem(keywords, item_of(names, at), arguments[count + at]));
  return PyObject_Call(function, positional, keywords);
} catch (const Raised &) {
  return nullptr;
}

// False may come with an exception.
bool pack_all(Packer &packer, const KernelPlan &plan, void *const *arguments, long count,
              Native *descriptors, const char *&line) try {
  auto *const taken = static_cast<Taken *>(alloca(plan.count * sizeof(Taken)));
  for (long at = 0; at < plan.count; ++at) {
    void *const value = at < count ? arguments[at] : &_Py_NoneStruct;
    if (!packer.pack(plan.parameters[at], value, taken[at], descriptors[at])) return false;
  }
  return DeclaredBounds(plan.bounds, taken).surely_hold() && (line = interface->callers.line());
} catch (const Raised &) {
  return false;
}

int follow(Stream later, Stream earlier) {
  const auto call = [](long later, long earlier, long) {
    return cufc_python_follow(later, earlier);
  };
  return cufc_python_runtime(call, later, earlier, 0);
}

// The launch follows the work in the other streams, and those then wait for it.
int start_in_order(const Launcher &launcher, char *launch, const std::vector<Stream> &others) {
  int status = 0;
  for (const Stream other : others)
    if ((status = follow(launcher.handle, other))) return status;
  if ((status = launcher.plan->start(launch))) return status;
  for (const Stream other : others)
    if ((status = follow(other, launcher.handle))) break;
  return status;
}

void *launch_from_python(void *self, void *const *arguments, long count, void *names) {
  const auto &launcher =
      *reinterpret_cast<const Launcher *>(PyBytes_AsString(PyTuple_GetItem(self, 0)));
  const KernelPlan &plan = *launcher.plan;
  const long slots_offset = launcher.head_bytes + sizeof(char *);
  auto *const launch = static_cast<char *>(alloca(slots_offset + plan.slot_bytes));
  auto *const descriptors = static_cast<Native *>(alloca(plan.count * sizeof(Native)));
  std::memset(launch + slots_offset, 0, plan.slot_bytes);
  Packer packer(interface->array_fields, launch + slots_offset, launcher.stream, launcher.handle,
                *plan.bounds >= 0);
  const char *line;
  if (names || count > plan.count || plan.is_withdrawn ||
      !pack_all(packer, plan, arguments, count, descriptors, line)) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return nullptr;  // Ctrl-C
    PyErr_Clear();
    return pass_on(launcher.in_python, arguments, count, names);
  }
  std::memcpy(launch, &launcher + 1, launcher.head_bytes);
  std::memcpy(launch + launcher.head_bytes, &line, sizeof line);
  void *const thread = PyEval_SaveThread();
  const int status = start_in_order(launcher, launch, packer.other_streams);
  PyEval_RestoreThread(thread);
  if (status) return PyObject_CallFunction(interface->fail, "i", status);
  if (launcher.used_streams && PySet_Add(launcher.used_streams, launcher.stream)) return nullptr;
  return shared(&_Py_NoneStruct);
}

}  // namespace

extern "C" void cufc_python_prepare_launchers(void *array_type, void *frame_type, void *text_for,
                                              void *fail) {
  raising_in_python([&] {
    interface = new Interface{ArrayFields(array_type), Callers(frame_type, text_for),
                              Reference(shared(fail))};
  });
}

// `held` is a tuple, whose first item is the bytes of a Launcher.
extern "C" void *cufc_python_launcher(void *held) {
  static MethodDefinition definition{"launch", launch_from_python, kFastCallWithKeywords,
                                     "Launches the kernel with these arguments."};
  return PyCFunction_NewEx(&definition, held, nullptr);
}

}  // namespace cufc::python
