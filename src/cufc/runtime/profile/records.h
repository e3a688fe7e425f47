// What the profiler records of a run, and how its reports receive that.
#pragma once

#include <cstddef>
#include <string_view>

#include "cufc.h"
#include "origin.h"

namespace cufc::profile {

// In nanoseconds of the host's steady clock. A GPU's times are converted to it.
using Time = long;
Time now();

// Every text of a record comes from here: it lasts, and equal texts have equal addresses.
const char *intern(std::string_view text);

// A startup is work that CUDA does once: for a device, or to load a kernel.
enum class Kind {
  kernel,
  transfer,
  fill,
  allocation,
  release,
  wait,
  library_call,
  startup,
  range,
  mark
};
enum class Direction { none, host_to_device, device_to_host, device_to_device, host_to_host };

// An NVTX range. Ranges with the same names all the way out are one object, which lasts.
struct Range {
  const char *name;
  const Range *outer;
};

// What is not known is 0, as the last five are on the CPU.
struct Launch {
  Form form = Form::none;
  long grid[3] = {}, block[3] = {};  // for a loop on the CPU, how the workers share it
  long iterations = 0;               // of a loop
  bool is_serial = false;            // a loop, array statement or region that one thread runs
  const char *parts = "";            // as in Origin
  bool is_batch = false;
  int registers = 0;      // of a thread
  long local_bytes = 0;   // of a thread: spills, local arrays and the stack
  long shared_bytes = 0;  // of a block, fixed and dynamic
  float occupancy = 0;    // the share of a processor's warps that this shape can fill
  int processors = 0;     // of the device
};

// Records come in the order of their ends on the host, unless the device is thousands behind.
// Ranges and marks do not wait for the others.
// Those of one thread do not overlap on the host, but for ranges and what takes no time there.
struct Record {
  Kind kind;
  const char *name = "";   // of a kernel, routine or range, or else what was done
  const char *where = "";  // "file:line", a note in parentheses, or empty
  Model model = Model::cuda_fortran;
  int thread = 0;                // host threads count from 0, in the order of their first records
  const Range *range = nullptr;  // the innermost around it
  Time host_start = 0, host_end = 0;

  // Both are 0 if the device had no part in it, or never finished it.
  Time device_start = 0, device_end = 0;
  bool on_gpu = false;
  int device = 0;
  int stream = 0;  // 0 is the default stream. The others count from 1, in the order of first use

  size_t bytes = 0;
  // Of a transfer or fill:
  Direction direction = Direction::none;
  const void *to = nullptr, *from = nullptr;  // an allocation or release has `to`
  const char *variable = "";                  // where a directive knows it
  bool is_implicit = false;                   // no clause or assignment asks for it
  bool is_pinned = false;                     // its side on the host
  bool is_queued = false;                     // the host did not wait for it
  // Of an allocation or release:
  int slot = CUFC_HOST;
  const char *allocated_at = "";  // of a release

  Launch launch;

  bool has_device_time() const { return device_end; }
};

// Calls to sinks take turns, on any thread. They must not use the device or the recording.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void take(const Record &record) = 0;
  // If the program ends first, by any way through exit: after the last record.
  virtual void finish() {}
};

// Recording is on while there is a sink. One gets the work that starts after it was added.
void add_sink(Sink &sink);
// Flushes first. False in a child of fork, which has none of its parent's sinks.
bool remove_sink(Sink &sink);
// Waits for the work that has been recorded, and delivers it.
void flush();

}  // namespace cufc::profile
