// Checks a kernel's access against those of other threads and streams, and records it.
#pragma once

#include "regions.h"

namespace cufc::sanitize {

void check_read(const Access &access, Region &region);
void check_write(const Access &access, Region &region);

}  // namespace cufc::sanitize
