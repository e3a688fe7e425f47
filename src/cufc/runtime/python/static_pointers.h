// Local data that a pointer in a module, in COMMON or with SAVE still leads to.
#pragma once

#include "owned_parts.h"

namespace cufc::python {

// Drops each block into which some word of the static data of a user's library points.
void spare_what_static_data_points_to(OwnedMemory &memory);

}  // namespace cufc::python
