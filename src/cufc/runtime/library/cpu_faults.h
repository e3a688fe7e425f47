// A fault in a kernel on the CPU becomes a CUDA error, as it does on a GPU.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <optional>
#include <string>

#include "launch.h"

namespace cufc::cpu {

void watch_for_faults();

// Runs blocks of a kernel. If it faults or stops, the device is spoiled.
void run_contained(const Kernel &kernel, const std::function<void()> &code);
// Whether this thread is within that call.
bool is_in_kernel();

cudaError_t fault();

// On the thread that launches.
struct RunningLaunch {
  RunningLaunch();
  RunningLaunch(const RunningLaunch &) = delete;
  ~RunningLaunch();
};
// Makes the device sound again, once no launch runs.
void recover();

// Ends the kernel for a mistake that the runtime found.
[[noreturn]] void trap_for(const char *cause);

struct RunningFiber {
  Thread thread;
  const char *limit_of_stack;
};
std::optional<RunningFiber> running_fiber();
// This thread's fibers were left in the middle of a kernel.
void abandon_fibers();

}  // namespace cufc::cpu
