// What an update of an object does to a component that the program has mapped by name.
//
// OpenMP 5 moves it. Compilers that map no components leave it alone, and their programs update an
// object for its scalars while the two sides of its arrays differ. So it moves unless that would
// only replace newer values with older ones.
#pragma once

#include "data_scope.h"

namespace cufc::present {

extern bool are_objects_updated;  // anywhere in the program

// Until its next transfer, so that a change on the host shows.
void remember_host_values(Mapping &mapping);

// `component` came from the update's object, and has all of `mapping`.
void update_named_component(Mapping &mapping, const Clause &component, const Order &order);

}  // namespace cufc::present
