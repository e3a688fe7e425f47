// The parts of the GPU backend.
#pragma once

#include "backend.h"

namespace cufc::gpu {

inline cudaStream_t handle(Stream stream) { return reinterpret_cast<cudaStream_t>(stream); }

int current_device();
int attribute(cudaDeviceAttr which);  // of the current device

// Code: a kernel of a library, loaded for the current device on first use.
const void *function_in(Library &library, const char *name);
const void *function_of(Kernel &kernel, bool general);
void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments);
void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape, bool &general);

// The runtime's own kernels, from service.cu.
extern "C" const Image cufc_service_images[];
void launch_service(const char *name, long blocks, void **arguments, Stream stream);
constexpr int kServiceThreads = 256;

// Zeroed device memory for the reductions of one stream.
void *scratch_for(Stream stream, int reductions);
// Pinned memory of this thread, which kernels can read and write.
char *mailbox(size_t bytes);

void copy(const Plan &plan, Stream stream);
void fill(Plan plan, Stream stream);  // does not wait

// Once such a stream exists, work on the default stream is no longer ordered with all other work.
bool note_non_blocking_stream();  // true for the first
// cudaMemcpy does not wait for a copy within the device, which the host can see in managed memory.
void note_managed_memory();

}  // namespace cufc::gpu
