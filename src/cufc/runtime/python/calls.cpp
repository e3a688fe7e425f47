// What the Python interface calls.
#include <utility>

#include "arrays.h"
#include "containment.h"
#include "gpu_backend.h"
#include "held.h"
#include "sanitizer.h"
#include "stream_order.h"
#include "workers.h"

using namespace cufc;
using python::contained, python::Work;

extern "C" {
void *cufc_realloc(void *address, size_t bytes);
void cufc_configure(const long *grid, const long *block, long shared_bytes, Stream stream,
                    const char *where);
}

namespace {

// A trampoline reads a procedure's arguments from `slots`, calls it, and leaves its result there.
using Trampoline = void (*)(void *procedure, char *slots);

struct Call {
  Trampoline trampoline;
  void *procedure;
};

struct Launch {
  Call call;
  long grid[3], block[3], shared_bytes;
  Stream stream;
  const char *where;
};

void run(const Call &call, void *slots) {
  python::order_fortran_after_python();
  call.trampoline(call.procedure, static_cast<char *>(slots));
  report_failed_launch();
  python::order_python_after_fortran();
}

}  // namespace

extern "C" {

// Reads the settings, chooses the device, and says whether it is a GPU and whether it is guarded.
int cufc_python_start(int *is_gpu, int *is_guarded) {
  gpu::note_non_blocking_stream();  // other libraries' streams may be
  worker_count();
  *is_gpu = on_gpu();
  *is_guarded = !on_gpu() && (sanitizer() || setting("CUFC_GUARD", false));
  return 0;
}

int cufc_python_access(void (*accessor)(void **), void **address) { return accessor(address), 0; }

int cufc_python_hold(void *address) { return hold(address), 0; }

int cufc_python_let_go(void *address) {
  if (void *released = let_go(address)) deallocate(released);
  return 0;
}

int cufc_python_copy(const Array *to, const Array *from, Stream stream) {
  const Stream before = std::exchange(default_stream(), stream);
  const int status = contained(Work::of_runtime, [&] { return cufc_copy(to, from); });
  default_stream() = before;
  return status;
}

// Calls any function of the runtime that takes at most three words and gives a status.
int cufc_python_runtime(int (*function)(long, long, long), long a, long b, long c) {
  const int status = contained(Work::of_runtime, [&] { return function(a, b, c); });
  if (status) contained(Work::of_runtime, [] { return clear_last_error(), 0; });
  return status;
}

int cufc_python_call(Call *call) {
  const int status = contained(Work::procedure, [&] {
    python::Containment::innermost()->request = call;
    return run(*call, call + 1), 0;
  });
  python::flush_output();
  return status;
}

int cufc_python_launch(Launch *launch) {
  return contained(Work::launch, [&] {
    cufc_configure(launch->grid, launch->block, launch->shared_bytes, launch->stream,
                   launch->where);
    return run(launch->call, launch + 1), 0;
  });
}

// A library for Python is linked so that this comes here.
void *__wrap_realloc(void *address, size_t bytes) { return cufc_realloc(address, bytes); }
}
