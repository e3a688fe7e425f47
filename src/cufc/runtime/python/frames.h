// Whose code is on this thread's stack.
#pragma once

#include <string>
#include <vector>

namespace cufc::python {

// Whether it lies in a library that cufc built for Python.
bool is_users_code(const void *address);
bool is_in_library(const void *address, const char *start_of_name);
// Whether it lies in any library's own data.
bool is_static(const void *address);

struct Frame {
  const void *address;  // within the instruction that it has reached
  bool is_interrupted;  // by a signal
};
// The innermost first. Of a deep stack, only some.
std::vector<Frame> frames_within(const void *local_of_caller);
// Those of the user's code in the innermost call from Python.
std::vector<const void *> trace_of_user();
// An exception that left libgomp's frames would leave its team waiting.
bool is_within_openmp(const void *local_of_caller);

// An offset in hexadecimal, a blank and the library.
std::string place_in_file(const void *address);

}  // namespace cufc::python
