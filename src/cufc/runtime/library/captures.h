// Stream capture on either device: which captures are open, and what they forbid.
#pragma once

#include <string>

#include "backend.h"

namespace cufc {

void begin_capture(Stream stream, cudaStreamCaptureMode mode);
Handle end_capture(Stream stream);  // gives the graph
// Before a stream is destroyed: drops any capture that began in it.
void abandon_capture(Stream stream);
// After an exception: drops those that this thread has begun since it took the count.
long captures_so_far();
void abandon_captures_since(long count);

struct CaptureState {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
};
CaptureState capture_state(Stream stream);
// On a GPU, another library may have begun the capture.
bool is_capturing(Stream stream);
// Of those that cudafor began.
bool any_capture();

// These invalidate the capture that they fail for, as CUDA does.
void require_no_capture(Stream stream, const char *what);
void require_free_to_allocate();
// Whatever the mode, since the graph may have the address.
void require_free_to_release();

void exchange_capture_mode(cudaStreamCaptureMode &mode);

// For a scope in which the runtime prepares something of its own, which is no part of any graph.
class OutsideCaptures {
 public:
  OutsideCaptures() { exchange_capture_mode(mode_); }
  OutsideCaptures(const OutsideCaptures &) = delete;
  ~OutsideCaptures() { exchange_capture_mode(mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace cufc
