// The data that directives among declarations map, on each device that the program uses.
//
// A copy is made at the next directive or routine, not at once. So loading a module starts no
// device, and an allocatable is followed through whatever allocates, moves or frees it.
#pragma once

#include <atomic>

namespace cufc::present {

class Table;

inline std::atomic<bool> has_declarations;

// Brings the current device's table up to date with them.
void map_declared_data(Table &table, int device);
// A STOP or a failure has left this thread's procedures, whose locals are gone.
void abandon_frames();

}  // namespace cufc::present
