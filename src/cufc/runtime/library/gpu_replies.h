// Brings a kernel's results to the host, which polls a pinned word instead of waiting for CUDA.
#pragma once

#include "backend.h"
#include "reply.h"

namespace cufc::gpu {

// The results of one launch, in this thread's pinned memory. A thread has one at a time.
class Results {
 public:
  static constexpr long kMostPadding = 15;  // before each

  explicit Results(long most_bytes);
  // Gives the place at which the kernel finds the next value, if any, and leaves its result.
  void *add(const void *value, long bytes);
  const Reply &reply() const { return reply_; }
  // For a kernel that sends the reply, and is this thread's last work in the stream.
  void await_reply(Stream stream) const;

 private:
  Reply reply_ = {};
  long used_ = 0;
};

// Whether the last work that this thread gave the GPU has replied, and was in this stream. A wait
// would then add nothing. Other libraries give work unseen, so ask only where none can have run.
bool is_answered(Stream stream);
void forget_answer();
// As cudaStreamQuery, but a kernel that has replied gets the moment that it needs to end.
cudaError_t query_stream(Stream stream);

// CUDA passes on what kernels have printed only in its own waits.
void note_printing();

}  // namespace cufc::gpu
