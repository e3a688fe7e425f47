// What went wrong in kernels. A failure that the program never learnt of fails it when it ends.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <string>

#include "stop_report.h"

namespace cufc {

// A launch is a suspect for a fault until a wait for its whole device succeeds.
long note_launch(const char *where, int device);  // gives its number
long launches_so_far();
void note_finished(int device, long launches);

// A kernel fills this in before it stops.
void watch(const StopReport &report);

// A fault in a kernel spoils the device for the rest of the run.
bool is_fault(cudaError_t code);
// Directives set this once the device has an address that it must not follow.
inline std::atomic<const char *> advice_for_bad_address{""};
// Gives the cause and its line, which stay those of the first fault.
std::string note_fault(cudaError_t code);

// A status is easily ignored, so it excuses nothing. cudaGetLastError excuses all but ERROR STOP.
enum class Told { by_status, by_last_error, by_message };
void note_program_was_told(Told how);
bool program_knows_of_fault();
void print_stop_once();

// A launch of this thread did not start. `take` gives the first such message, and forgets it.
void note_skipped_launch(const char *where, const std::string &cause);
std::string take_skipped_launch();
// A statement could not run after a fault, and has said so.
void note_skipped_statement();

}  // namespace cufc
