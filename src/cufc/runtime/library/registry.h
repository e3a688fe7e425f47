// The allocator registry, and the record of every block that it gave.
//
// gfortran's descriptors have no room for an allocator index, so a block is found by its address.
#pragma once

#include <optional>

#include "backend.h"
#include "captures.h"

namespace cufc {

void register_allocator(int slot, const cufc_allocator &allocator);
cufc_allocator allocator_in(int slot);

void *allocate(int slot, size_t bytes, const Stream *stream, const char *where);
// False if the registry did not give `address`. Fails if it was released already.
bool release(void *address);
// The same, in the order of a stream that is being captured, if that is given.
bool release_in(void *address, const Stream *captured);
// For a block that keeps some state of CUDA's, which its next user would not expect.
void keep_out_of_pool(const void *address);
// For local data that cannot outlive its procedure, in case an exception leaves that.
void tie_to_call(const void *address, const void *call);
void release_tied_to(const void *call);
// Gives back the memory that the pool keeps for reuse.
void trim_pool();

struct Owner {
  char *base;
  size_t bytes;
  int slot;
};
// The block that `address` lies in.
std::optional<Owner> owner_of(const void *address);
// The first that has any of these bytes.
std::optional<Owner> first_block_in(const void *start, size_t bytes);
std::vector<Owner> all_blocks();

// Blocks allocated in this stream will be released after a wait for the whole device.
void stream_was_destroyed(Stream stream);

// The stream that assignments to or from an array use, if the program gave it one.
void set_stream_of(const void *address, Stream stream);
std::optional<Stream> stream_of(const void *address);

// The C library's own, whatever the linker has redirected.
void system_free(void *address);

// Device memory for the length of one operation.
class Temporary {
 public:
  Temporary(size_t bytes, const char *where)
      : address((require_free_to_release(), allocate(CUFC_DEVICE, bytes, nullptr, where))) {}
  Temporary(const Temporary &) = delete;
  ~Temporary() { release(address); }

  void *const address;
};

}  // namespace cufc
