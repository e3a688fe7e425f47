// Launches of kernels that nvcc compiled. Their host stubs ask for the configuration and launch.
#pragma once

#include <optional>

#include "backend.h"

namespace cufc {

// Whether this thread has given chevrons that no kernel has taken.
bool has_configuration();
// Takes it. Gives nothing if the stub must not launch; cufc_check_launched then says why.
std::optional<Configuration> begin_foreign_launch();

}  // namespace cufc
