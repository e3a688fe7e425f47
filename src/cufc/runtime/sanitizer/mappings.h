// Follows the present table, and keeps a mirror for each of its mappings.
#pragma once

#include <cstddef>

namespace cufc::sanitize {

void follow_mappings();
// Whether this thread's copies belong to a transfer between the two sides of a mirror.
bool is_transferring();
// The host's memory ends.
void forget_mirrors(const char *address, size_t bytes);

}  // namespace cufc::sanitize
