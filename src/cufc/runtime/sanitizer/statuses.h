// Failed copies, and whether the program ever looks at their status.
#pragma once

#include <string>

#include "report.h"

namespace cufc::sanitize {

// A statement has stored the status of a failed copy in this variable.
void note_failed_copy(const char *status);
// The host reads the status, or else overwrites it.
void note_status_access(const char *address, size_t bytes, bool writes);
// cudaGetLastError or cudaPeekAtLastError tells the program as well.
void note_error_was_fetched();
bool has_watched_status();

// For another finding, which the failure may have caused. Empty if there is none.
std::string describe_unchecked_copy();

// The finding for such a copy when Python's call ends, or empty.
std::string take_unchecked_copy();

}  // namespace cufc::sanitize
