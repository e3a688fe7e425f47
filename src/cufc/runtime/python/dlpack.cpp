// Makes DLPack capsules. Their deleters are in C++, since they may run on any thread, at any time.
#include "dlpack.h"

#include <algorithm>
#include <cstdint>

#include "cufc.h"
#include "stable_abi.h"

namespace {

using cufc::dlpack::Tensor;

struct Unversioned {
  static constexpr const char *kName = "dltensor";
  Tensor tensor;
  void *owner;
  void (*deleter)(Unversioned *);
};

struct Versioned {
  static constexpr const char *kName = "dltensor_versioned";
  uint32_t major = 1, minor = 0;
  void *owner;
  void (*deleter)(Versioned *);
  uint64_t flags;
  Tensor tensor;
};

template <class Managed>
struct Exported : Managed {
  int64_t extents[CUFC_MAX_RANK], steps[CUFC_MAX_RANK];

  Exported(const Tensor &given, void *owner) : Managed() {
    std::copy_n(given.shape, given.rank, extents);
    std::copy_n(given.strides, given.rank, steps);
    this->tensor = given, this->tensor.shape = extents, this->tensor.strides = steps;
    this->owner = owner, this->deleter = release;
    Py_IncRef(owner);
  }

  static void release(Managed *managed) {
    if (Py_IsInitialized()) {
      const int state = PyGILState_Ensure();
      Py_DecRef(managed->owner);
      PyGILState_Release(state);
    }
    delete static_cast<Exported *>(managed);
  }

  // A consumer renames the capsule, and then calls the deleter itself.
  void *capsule() {
    return PyCapsule_New(static_cast<Managed *>(this), Managed::kName, [](void *capsule) {
      if (PyCapsule_IsValid(capsule, Managed::kName))
        release(static_cast<Managed *>(PyCapsule_GetPointer(capsule, Managed::kName)));
    });
  }
};

}  // namespace

extern "C" void *cufc_python_capsule(const Tensor *tensor, void *owner, int is_versioned,
                                     int is_read_only) {
  if (!is_versioned) return (new Exported<Unversioned>(*tensor, owner))->capsule();
  auto *exported = new Exported<Versioned>(*tensor, owner);
  exported->flags = is_read_only;
  return exported->capsule();
}
