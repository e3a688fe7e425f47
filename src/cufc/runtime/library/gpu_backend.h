// The parts of the GPU backend.
#pragma once

#include <string>

#include "backend.h"

namespace cufc::gpu {

inline cudaStream_t handle(Stream stream) { return reinterpret_cast<cudaStream_t>(stream); }

// Null if the driver has no such routine.
template <class F>
F *from_driver(const char *name) {
  void *address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, 13000, cudaEnableLegacyStream, nullptr);
  return reinterpret_cast<F *>(address);
}

// Devices. Their numbers are CUDA's, so that other libraries agree with them.
constexpr int kOldestArchitecture = 75, kNoDevice = -1;
int architecture_of(int device);
std::string why_too_old(int device);
std::string find_usable_device();  // gives the reason if there is none
void leave_unusable_device();      // once in each thread
bool &thread_chose_device();       // so directives leave it there

bool has_one_device();
int current_device();
cudaError_t set_device(int device);   // once the held launches have gone to the last one
int attribute(cudaDeviceAttr which);  // of the current device
int use_current_device();             // which is about to get work or memory
bool uses_several_devices();
int owner_of(const void *address);      // kNoDevice for host and managed memory
bool is_ordinary(const void *address);  // host memory that is neither pinned nor managed

// Makes a device current for a scope.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice &) = delete;
  ~OnDevice();

 private:
  const int before_, device_;
};

cudaError_t wait_for_stream(Stream stream);
cudaError_t wait_for_device(int device);
cudaError_t wait_for_all_devices();
cudaError_t drain_all_devices();  // the same, but a stop without a trap is no failure
// Once such a stream exists, work on the default stream is no longer ordered with all other work.
void note_non_blocking_stream();
bool orders_all_work(Stream stream);
// Does the waiting that could be needed during a capture. No other may be open.
void prepare_for_capture();

// Code: a kernel of a library, loaded for the current device on first use.
const void *function_in(Library &library, const char *name);
const void *function_of(Kernel &kernel, bool general);
void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments);
void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape, bool &general);

// The runtime's own kernels, from service.cu.
extern "C" const Image cufc_service_images[];
Library &service_library();
void start_service(const char *name, long blocks, void **arguments, int count, Stream stream);
template <int Count>
void launch_service(const char *name, long blocks, void *(&arguments)[Count], Stream stream) {
  void *with_room_for_mark[Count + 1];
  std::copy_n(arguments, Count, with_room_for_mark);
  start_service(name, blocks, with_room_for_mark, Count, stream);
}
constexpr int kServiceThreads = 256;

// Zeroed device memory for the reductions of one stream.
void *scratch_for(Stream stream, int reductions);

// While streams are captured: device memory that lasts as long as the graph of one,
void *memory_for_graph(Stream stream, size_t bytes);
void *scratch_in_graph(Stream stream, int reductions);
// and a copy that is done on return and waits for no stream. Without a value it gives zeros.
void set_beside_captures(void *address, const void *value, size_t bytes);

// CUDA's default pool for a device, once it has been told to keep memory.
cudaMemPool_t stream_pool(int device);

// Constant data, and its copies in the constant bank.
void add_constant(void *address, size_t bytes);
void add_copy_of_constant(void *address, void *copy, Stream stream);
// Queues the same change for the copies, behind a write in `stream`. False if there are none.
bool write_through(const Plan &written, Stream stream, bool is_queued);
// Before a launch that reads it. Most copies are always up to date.
void update_lagging_copies(const void *address, Stream stream);
// After a graph, for the graphs that were captured before its kernels were known to write.
void follow_writes_of_graph(Stream stream);
// Waits for the writes that may be under way.
void settle_constants();
void refresh_constant_at(const void *address);
// Kernels that were launched may write it. Later ones will see that.
void follow_writes_to_constant(const void *address);

void copy(const Plan &plan, Stream stream);
// These do not wait. A queued copy to or from the host is a line, has pitches, or is a fill.
void queue_copy(const Plan &plan, Stream stream);
void copy_within_device(const Plan &plan, Stream stream);

// cudaMemcpy does not wait for a copy within the device, which the host can see in managed memory.
void note_managed_memory();

}  // namespace cufc::gpu
