// Calls Python functions for Fortran, and elemental procedures for Python.
#include <pthread.h>

#include <utility>

#include "containment.h"
#include "frames.h"
#include "held.h"
#include "stream_order.h"

namespace {

// If the function raises, this keeps the exception, and leaves the flag unset.
void (*python_dispatcher)(void **entry, char *slots, const void *request, bool *has_returned);

std::pair<char *, char *> stack_of_this_thread() {
  pthread_attr_t attributes;
  void *lowest = nullptr;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return {static_cast<char *>(lowest), static_cast<char *>(lowest) + bytes};
}

struct ElementalCall {
  void (*trampoline)(void *procedure, char *slots);
  char *slots;
  long count, stride;
};

}  // namespace

extern "C" {

void cufc_python_set_dispatcher(decltype(python_dispatcher) dispatcher) {
  python_dispatcher = dispatcher;
}

// A thunk calls this. Python finds the function by the thunk's entry in its table.
void cufc_python_call_back(void **entry, char *slots) {
  bool has_returned = false;
  const auto *const call = cufc::python::Containment::innermost();
  cufc::runs::settle();
  cufc::as_statement(nullptr, cufc::python::order_python_after_fortran);
  {
    const cufc::TrapsHeld held;
    python_dispatcher(entry, slots, call ? call->request : nullptr, &has_returned);
  }
  if (has_returned) return cufc::as_statement(nullptr, cufc::python::order_fortran_after_python);
  // Where no exception can leave the thread, Fortran goes on with zeros.
  if (call && !cufc::python::is_within_openmp(call))
    cufc::python::stop_call(cufc::python::kInFortran, "Python", "a function has failed");
}

void cufc_python_stack(char **span) {
  thread_local const auto stack = stack_of_this_thread();
  span[0] = stack.first, span[1] = stack.second;
}

int cufc_python_lend_bytes(void *address, size_t bytes) { return cufc::lend(address, bytes), 0; }

int cufc_python_loan_was_released(void *address, bool *was_released) {
  return *was_released = cufc::loan_of(address)->was_released, 0;
}

int cufc_python_take_back(void *address) { return cufc::take_back(address), 0; }

// A trampoline that runs another once for each element.
void cufc_python_for_each(void *procedure, const ElementalCall *call) {
  for (long at = 0; at < call->count; ++at)
    call->trampoline(procedure, call->slots + at * call->stride);
}
}
