// SUM, MAXVAL and their kin on whole arrays, by the runtime's own kernels. See backend.h.
#pragma once

#include "backend.h"

namespace cufc::gpu {

void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream);
long find(Numbers numbers, const void *value, bool from_back, Stream stream);

// As the last launch of this thread's run, on the current device.
void reduce_in_run(Numbers numbers, Reducer reducer, void *result, Stream stream,
                   const char *where);

}  // namespace cufc::gpu
