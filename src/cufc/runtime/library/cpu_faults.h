// A fault in a kernel on the CPU becomes a CUDA error, as it does on a GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace cufc::cpu {

void watch_for_faults();

// Runs device code. If it faults or stops, this returns false and the device is spoiled.
bool run_contained(const std::function<void()> &code);

cudaError_t fault();

}  // namespace cufc::cpu
