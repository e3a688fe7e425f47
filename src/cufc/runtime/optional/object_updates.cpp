// Linked only into programs that update an object with its components. The others hash no data.
#include "named_components.h"

namespace cufc::present {

__attribute__((constructor(101))) static void announce_updates() { are_objects_updated = true; }

extern "C" {
void cufc_update_data(DataScope *scope);
void cufc_update_objects(DataScope *scope) { cufc_update_data(scope); }
}

}  // namespace cufc::present
