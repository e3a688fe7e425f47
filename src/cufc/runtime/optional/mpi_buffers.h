// A buffer in CUDA memory, and the host copy that MPI gets in its place.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <optional>
#include <utility>

#include "gfortran.h"
#include "mpi_copies.h"
#include "mpi_datatypes.h"
#include "sanitizer.h"
#include "statics.h"

namespace cufc::mpi {

// The memory that a buffer argument names. MPI counts the elements of a section as if it were
// packed.
class Buffer {
 public:
  Buffer(void *argument, Binding binding) : base_(static_cast<char *>(argument)) {
    if (binding >= Binding::descriptors) read_descriptor(*static_cast<Native *>(argument));
    owner_ = owner_of(base_);
  }

  char *base() const { return base_; }
  const std::optional<Owner> &owner() const { return owner_; }
  int gpu() const { return on_gpu() && base_ ? gpu::owner_of(base_) : gpu::kNoDevice; }

  bool holds(Run span) const {
    if (section_)
      return span.first >= 0 && span.end <= count_of(*section_) * section_->element_bytes;
    return !owner_ ||
           (span.first >= owner_->base - base_ && span.end <= owner_->base + owner_->bytes - base_);
  }

  // Calls `visit(address, offset, bytes)` for each contiguous piece.
  template <class F>
  void each_piece(const Runs &runs, F visit) const {
    for (const auto &[first, end] : runs) {
      if (!section_) {
        visit(base_ + first, first, end - first);
        continue;
      }
      for (long offset = first, bytes; offset < end; offset += bytes) {
        bytes = std::min(end - offset, rows_.width - offset % rows_.width);
        visit(address_in_section(offset), offset, bytes);
      }
    }
  }

 private:
  void read_descriptor(const Native &native) {
    base_ = static_cast<char *>(native.base);
    if (native.rank == 0) return;
    const Array array = array_of(native, native.rank, native.element_bytes,
                                 std::max(native.span, native.element_bytes));
    if (is_contiguous(array)) return;
    section_ = array;
    rows_ = plan_copy(shaped_like(array, CUFC_HOST), array);
  }

  char *address_in_section(long offset) const {
    char *address = rows_.from.base + offset % rows_.width;
    long row = offset / rows_.width;
    for (int axis = 0; axis < rows_.rank; row /= rows_.extents[axis++])
      address += row % rows_.extents[axis] * rows_.from.strides[axis];
    return address;
  }

  char *base_;
  std::optional<Owner> owner_;
  std::optional<Array> section_;
  Plan rows_ = {};
};

// What a routine does with one buffer.
struct Access {
  Parts read, written;
  bool may_end_early = false;  // then the status tells how much was written
  bool may_skip = false;       // it may count bytes that it leaves as they are
};

inline Run span_of(const Message &read, const Message &written) {
  Run span = {LONG_MAX, LONG_MIN};
  read.cover(span), written.cover(span);
  return span;
}

// The sanitizer does not see what MPI does with pinned and managed memory.
inline void show_to_sanitizer(const Buffer &buffer, const Access &access) {
  Message read(access.read), written(access.written);
  if (!buffer.holds(span_of(read, written))) return;
  for (Message *message : {&read, &written}) {
    message->learn_layouts();
    buffer.each_piece(message->runs(), [&](char *address, long, long bytes) {
      sanitizer()->host_touches(address, bytes, message == &written);
    });
  }
}

// It has the layout of the buffer, but only the bytes of the message ever move.
class HostCopy {
 public:
  HostCopy(const Buffer &buffer, const Access &access, bool outlives_call)
      : buffer_(buffer),
        read_(access.read),
        written_(access.written),
        may_end_early_(access.may_end_early),
        may_skip_(access.may_skip),
        span_(span_of(read_, written_)) {
    if (read_.is_empty() && written_.is_empty()) span_ = {0, 0};
    const bool fits = span_.first == span_.end || buffer.holds(span_);
    if (!fits && !may_end_early_) fail_for_overrun();
    read_.learn_layouts(), written_.learn_layouts();
    if (may_end_early_ && outlives_call) written_.keep_datatype();
    span_.first &= -long(alignof(std::max_align_t));
    if (fits) {
      memory_ = pinned_.emplace(length()).get();
      return;
    }
    // A receive may allow for far more than will come.
    memory_ = mmap(nullptr, length(), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory_ == MAP_FAILED) fail_for_overrun();
  }
  ~HostCopy() {
    if (!pinned_) munmap(memory_, length());
  }

  char *base() const { return static_cast<char *>(memory_) - span_.first; }

  void fetch() { move(may_skip_ && pinned_ ? written_.runs() : read_.runs(), false, false); }

  void write_back(const Outcome &outcome, bool is_last_use) {
    if (written_.is_empty()) return;
    move(written_.runs(may_end_early_  ? outcome.bytes()
                       : outcome.error ? 0
                                       : LONG_MAX),
         true, is_last_use);
  }

 private:
  [[noreturn]] static void fail_for_overrun() {
    fail(cudaErrorInvalidValue, "the count of this MPI call runs past the end of the data");
  }

  long length() const { return span_.end - span_.first; }

  void move(const Runs &runs, bool to_device, bool is_last_use) {
    if (runs.empty()) return;
    for (const Run &run : runs)
      if (!buffer_.holds(run)) fail_for_overrun();
    Pieces pieces;
    buffer_.each_piece(runs, [&](char *device, long offset, long bytes) {
      char *host = base() + offset;
      pieces.push_back(to_device ? Piece{device, host, bytes} : Piece{host, device, bytes});
    });
    // A request may be completed by a thread that has chosen another GPU, or none.
    std::optional<gpu::OnDevice> chosen;
    if (const int owner = buffer_.gpu(); owner != gpu::kNoDevice) chosen.emplace(owner);
    const bool may_queue =
        is_last_use && pinned_ && pieces.size() == 1 && !is_constant_data(buffer_.base());
    may_queue && pinned_->leave_to_device() ? queue_copy(pieces[0]) : copy(pieces, bool(pinned_));
  }

  const Buffer buffer_;
  Message read_, written_;
  const bool may_end_early_, may_skip_;
  Run span_;
  std::optional<Pinned> pinned_;
  void *memory_;
};

// The device buffers of one operation, from its call until it is complete or its request is freed.
struct Operation {
  const char *where = nullptr;
  std::optional<HostCopy> sent, received;
  const void *destination = nullptr;  // the device data that it may write, with a copy or without
  bool is_persistent = false, is_active = false;

  bool owes_write_back() const { return is_active && received && destination; }

  void begin() {
    as_statement(where, [&] {
      if (sent) sent->fetch();
      if (received) received->fetch();
    });
    is_active = true;
  }

  void end(const Outcome &outcome) {
    if (!std::exchange(is_active, false)) return;
    if (received) as_statement(where, [&] { received->write_back(outcome, !is_persistent); });
    if (destination) note_write(destination);
  }
};

}  // namespace cufc::mpi
