// Ends the copies of locals whose procedure does not tell of its return.
//
// It may come from C, from gfortran, or from a file that had no flag for directives. The next call
// has the same addresses and the same backtrace, so nothing but the return itself tells the two
// apart. Hence such a frame returns through a stub, which notes that, and goes on to the caller.
#pragma once

namespace cufc::present {

// Both need the tables unlocked.

// Does nothing unless both `data` and the caller lie in this thread's own stack.
void watch_frame_of(const char *data);
void forget_returned_frames();

}  // namespace cufc::present
