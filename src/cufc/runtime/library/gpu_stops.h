// Where kernels say why they stopped. Those for Python end without a trap, and raise an alarm.
#pragma once

#include <cuda_runtime_api.h>

#include "launch.h"

namespace cufc::gpu {

// `variable` is the library's pointer to its report, on the current device.
void connect_stop_report(void *variable, const Library *library);

// The code of a trap if the alarm is raised, or else success.
cudaError_t pending_stop();
inline cudaError_t or_pending_stop(cudaError_t code) {
  return code == cudaSuccess ? pending_stop() : code;
}
// A copy of the streams' marks from when it was raised, or null.
void *marks_at_stop();

// The memory of reductions, in which a stop may leave a count unfinished.
void note_scratch(void *address);
void forget_scratch(void *address);

// Waits for all kernels, and undoes what the stop left behind. False if one has really faulted.
bool recover_from_stop();

}  // namespace cufc::gpu
