// What the runtime needs from a device. One backend is chosen when the program first needs it.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "launch.h"
#include "plan.h"

namespace cufc {

using Stream = cufc_stream;
using Handle = cufc_int64;  // of an event, a graph or a pool
constexpr Stream kPerThreadStream = 2;
inline bool is_legacy(Stream stream) { return stream == 0 || stream == 1; }
constexpr int kMostDevices = 64;

// An extent of a launch that the program left to cufc.
constexpr long kChosen = -__LONG_MAX__;

struct Configuration {
  long grid[3], block[3], shared_bytes;
  Stream stream;
  const char *where;
  long cluster[3] = {1, 1, 1};
  long iterations = 0;  // of a kernel loop, once its shape is settled
  bool is_of_directive = false;
  int idle_threads = 0;
  std::vector<int> results_on_device = {};  // which of the kernel's, by argument
  bool is_in_order = false;  // the program gave a loop one thread, and may count on that

  bool returns(const Special &result) const {
    return !std::count(results_on_device.begin(), results_on_device.end(), result.argument);
  }
  // Then the host waits for the kernel.
  bool returns_any(const Kernel &kernel) const {
    return kernel.results[results_on_device.size()].bytes;
  }
  long blocks_in_cluster() const { return cluster[0] * cluster[1] * cluster[2]; }
};

struct KernelLaunch {
  Kernel *kernel;
  bool general;
  Configuration shape;
  void **arguments;
};

// Launches that follow each other in one stream.
struct LaunchList {
  const KernelLaunch *const *launches;
  size_t count;

  const KernelLaunch &operator[](size_t at) const { return *launches[at]; }
  const KernelLaunch &back() const { return *launches[count - 1]; }
  LaunchList after(size_t skipped) const { return {launches + skipped, count - skipped}; }
};

// The one that this thread's next launch will take.
Configuration &next_configuration();
// An exception may leave some that no launch has taken.
size_t count_configurations();
void drop_configurations(size_t kept);
// Settles the extents of a kernel loop's launch. False if it has no iterations.
bool shape_loop(Kernel &kernel, const long *trips, Configuration &shape, bool &general);

enum class Reducer { sum, max, min };
enum class Number { int8, int16, int32, int64, real32, real64, complex32, complex64 };

struct Numbers {
  const void *base;
  long count;
  Number type;
};

struct HostCall {
  cudaHostFn_t function;
  void *data;
};

// What needs no order with the work on the device.
class DeviceFacts {
 public:
  virtual ~DeviceFacts() = default;
  virtual int current_device() = 0;
  // Settles the extents that were left open. `counts` are a loop's trips along x, y and z.
  virtual void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape,
                          bool &general) = 0;
  virtual int resident_blocks(Kernel &kernel, int threads, long shared_bytes) = 0;
  virtual int processors() = 0;
  // Gives null when it is out of memory. It is here so that no pool decides where a run ends.
  virtual void *allocate(int slot, size_t bytes, const Stream *stream) = 0;
};

class Backend : public DeviceFacts {
 public:
  virtual void memory_info(size_t &free, size_t &total) = 0;
  virtual cudaError_t last_error(bool clear) = 0;

  virtual void release(int slot, void *address, size_t bytes, const Stream *stream) = 0;
  // Gives back memory that stream-ordered allocation keeps for reuse.
  virtual void trim() = 0;

  virtual void wait(Stream stream) = 0;
  // Waits, unless all later work on the device follows this stream's anyway.
  virtual void put_before_later_work(Stream stream) { wait(stream); }
  virtual cudaError_t wait_for_device(int device) = 0;
  // For those that this process has given work or memory.
  virtual cudaError_t wait_for_all_devices() { return wait_for_device(0); }

  // On return the host may use its own side of the copy. The two sides do not overlap.
  virtual void copy(const Plan &plan, Stream stream) = 0;
  // These two do not wait. They are for commands.h.
  virtual void queue_copy(const Plan &plan, Stream stream) = 0;
  virtual void call_on_host(HostCall call, Stream stream) = 0;

  virtual void launch(Kernel &kernel, bool general, const Configuration &shape,
                      void **arguments) = 0;
  // May start the first few as one, and gives how many. A Failure is that of the last.
  virtual size_t launch_together(LaunchList) { return 0; }

  // Combines `numbers` with the value in `result`.
  virtual void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) = 0;
  // How many numbers a search from the front or the back passes before one equals `value`.
  virtual long find(Numbers numbers, const void *value, bool from_back, Stream stream) = 0;
};

// This sends out the launches that are held, and pays the waits that are owed (runs.h).
Backend &backend();
// This does not.
DeviceFacts &device_facts();
bool on_gpu();
bool has_chosen_device();

// For the length of a directive whose device is the host, this thread's backend is the CPU's.
void work_on_host(bool is_on);
bool works_on_host();
bool has_only_worked_on_host();

Backend &gpu_backend();
Backend &cpu_backend();

// Whether an environment variable that is 0 or 1 is on.
bool setting(const char *name, bool otherwise);

// An object that outlives exit handlers and other threads, which may still free memory.
template <class T>
T &immortal() {
  static T *const instance = new T;
  return *instance;
}

}  // namespace cufc
