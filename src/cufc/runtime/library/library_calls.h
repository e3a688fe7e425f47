// What the twin of an NVIDIA library needs from the runtime, to do its work on the CPU device.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backend.h"
#include "errors.h"

// These are passed as the library's own are.
using cuComplex = std::complex<float>;
using cuDoubleComplex = std::complex<double>;

namespace cufc::libraries {

// A twin throws this, and the binding gives the status.
struct Refusal {
  int status;
};

inline void require(bool condition, int status) {
  if (!condition) throw Refusal{status};
}

// Names the routine that the program called, for as long as it runs.
class Calling {
 public:
  explicit Calling(const char *routine) : outer_(routine_) {
    runs::settle();
    if (!outer_) routine_ = routine;
  }
  Calling(const Calling &) = delete;
  ~Calling() { routine_ = outer_; }

  static const char *routine() { return routine_; }

 private:
  static inline thread_local const char *routine_ = nullptr;
  const char *const outer_;
  const TrapsHeld held_;
};

[[noreturn]] void refuse_number(int64_t number);

template <class T>
T narrow(int64_t number) {
  if (int64_t(T(number)) != number) refuse_number(number);
  return T(number);
}

// Most scalars are, and then need no search and no lock.
bool is_static_or_local(const void *address);
// Whether the host cannot read it. On either device, and for memory from any allocator.
bool is_device_memory(const void *address);

// Does the work in the stream's order. A graph may keep it, so it must hold copies of what the
// library would read at the call. It may throw Failure, but no Refusal.
void run(Stream stream, std::function<void()> work);
// For work that gives the host a result, which no graph can hold.
void run_and_wait(Stream stream, const std::function<void()> &work);

// Device data that the work uses: `count` runs of `width` bytes, which lie `pitch` bytes apart.
struct Operand {
  const char *name;
  const void *start;
  long element_bytes, width, count, pitch;
  bool is_written;
};
// Whether the sanitizer listens. Its work can reach only the arrays that it has announced.
bool is_checked();
void announce(const Operand &operand);

// The bytes of an argument that the work uses, in rising order.
struct Footprint {
  const char *name;
  std::vector<std::pair<const char *, const char *>> runs;

  void add(const char *start, long bytes) {
    if (bytes > 0) runs.emplace_back(start, start + bytes);
  }
};
// Only for when the sanitizer listens. On a GPU, the threads of the call would race.
void require_apart(const Footprint &written, const Footprint &read);

// A vector with a step is one row, whose leading dimension is the size of the step.
template <class T>
void reads(const char *name, const T *start, long rows, long columns = 1, long leading = 0) {
  const long size = sizeof(T);
  announce({name, start, size, rows * size, columns, leading * size, false});
}

template <class T>
void writes(const char *name, T *start, long rows, long columns = 1, long leading = 0) {
  const long size = sizeof(T);
  announce({name, start, size, rows * size, columns, leading * size, true});
}

template <class T>
void updates(const char *name, T *start, long rows, long columns = 1, long leading = 0) {
  reads(name, start, rows, columns, leading), writes(name, start, rows, columns, leading);
}

}  // namespace cufc::libraries
