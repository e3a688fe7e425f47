// CUFC_TRACE=1: what each source line allocated, transferred and launched, printed at exit.
#pragma once

#include <cstddef>

namespace cufc::trace {

// Stands for the line of data that lives as long as the program, and so cannot leak.
inline constexpr char kStaticData[] = "(fixed-size data)";

bool enabled();
double seconds();

// `what` is a literal, such as "launch" or "host to device".
void count(const char *where, const char *what, size_t bytes = 0, double seconds = 0);
void allocated(const char *where, int slot, size_t bytes);
void released(const char *where, size_t bytes);  // `where` it was allocated

}  // namespace cufc::trace
