// The work that a stream takes without a wait, on either device. A graph is made of the same.
#pragma once

#include <functional>
#include <variant>

#include "backend.h"

namespace cufc {

struct Copy {
  Plan plan;
  bool is_of_value;  // its source is one element on the host, which is read at once
};

struct EventRecord {
  Handle event;
  unsigned flags;
};

struct EventWait {
  Handle event;
  unsigned flags;
};

// By a library's twin, so only on the CPU.
struct LibraryCall {
  const char *routine;
  std::function<void()> work;
};

using Command = std::variant<KernelLaunch, Copy, HostCall, LibraryCall, EventRecord, EventWait>;

// If the stream is being captured, the command goes into its graph instead.
void submit(const Command &command, Stream stream);
void submit(const KernelLaunch &launch);  // to its own stream
// As Backend::launch_together. It takes none from a stream that is being captured.
size_t submit_together(LaunchList launches);
// Past the CPU's captures. A GPU's are CUDA's own, so that they take other libraries' work too.
void execute(const Command &command, Stream stream);

// Keeps what the graph's kernels may print in order with the host's output.
void prepare_for_graph();

}  // namespace cufc
