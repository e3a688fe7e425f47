// The device of a program built with --sanitize: the CPU, with checks. sanitizer/ implements it.
#pragma once

#include <string>

#include "backend.h"
#include "library_calls.h"

namespace cufc {

// All of its memory starts on a page, which tells it from nearly all of malloc's.
constexpr size_t kLeastPageBytes = 4096;

class Sanitizer : public Backend {
 public:
  // A new allocation holds fixed-size data. Any value counts as there from the program's start.
  virtual void make_static(void *address, const void *value) = 0;

  virtual void create_stream(Stream stream, bool is_non_blocking) = 0;
  // A negative number stands for the directives that are not asynchronous.
  virtual void name_queue(Stream stream, long number) = 0;
  virtual void record_event(long event, Stream stream) = 0;
  // Without a stream, it is the host that waits.
  virtual void wait_for_event(long event, const Stream *stream) = 0;

  // Memory from elsewhere that the device may use from now on, and then no longer.
  virtual void adopt(void *address, size_t bytes, int slot) = 0;
  virtual void forget(void *address) = 0;
  virtual void refuse_second_free(const void *address) = 0;

  // For a library that was not built with --sanitize.
  virtual void host_touches(const void *address, size_t bytes, bool writes) = 0;

  // Runs a twin's work, which announces each of its arrays.
  virtual void call_library(const char *routine, const std::function<void()> &work,
                            Stream stream) = 0;
  virtual void library_uses(const libraries::Operand &operand) = 0;
  virtual void library_overlaps(const char *written, const char *read, const char *address) = 0;

  // For each side of a cudafor copy. The compiler has told it the size of a host variable.
  virtual void require_host_room(const void *start, long bytes, bool writes) = 0;
  // Forgets what it was told of a copy that failed, or of work that went into a graph.
  virtual void abandon_copy() = 0;

  // As the running statement spells it, or empty.
  virtual const char *operand(bool is_source) = 0;

  // For Python: what ended the call, if anything. One that `has_returned` may still have a finding.
  virtual std::string take_finding(bool has_returned) = 0;
  // After an exception, all work counts as waited for.
  virtual void start_afresh() = 0;
};

// Null unless the program was linked with it, or Python has let it take over.
Sanitizer *sanitizer();
void take_over(Sanitizer &sanitizer);

}  // namespace cufc

extern "C" __attribute__((weak)) cufc::Sanitizer *cufc_sanitizer();
