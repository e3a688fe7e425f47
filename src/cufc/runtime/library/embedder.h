// What the runtime asks of an interpreter that calls Fortran, and goes on after its failures.
#pragma once

#include <signal.h>

namespace cufc {

// The first three throw if the call is to end there.
struct Embedder {
  void (*before_launch)();
  void (*before_wait)();
  void (*on_host_signal)(int number, const siginfo_t &info);
  bool (*is_users_code)(const void *address);
  const void *(*current_call)();  // of this thread, or null
  void (*own)(void *base);        // host memory that this thread frees, unless its call fails
  void (*before_free)(void *base);
};
extern const Embedder *embedder;  // null in a program

// For the start of a routine that only the program calls, where nothing is locked or half done.
inline void allow_interruption() {
  if (embedder) embedder->before_wait();
}

}  // namespace cufc
