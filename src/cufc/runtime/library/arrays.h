// Allocation, assignment and reduction of whole arrays, described by the runtime's descriptor.
#pragma once

#include <atomic>
#include <optional>

#include "backend.h"

namespace cufc {

using Array = cufc_descriptor;

long count_of(const Array &array);
bool is_contiguous(const Array &array);
// An array of the same shape and element size, with lower bounds of 1 and no memory yet.
Array shaped_like(const Array &model, int allocator);

// Sets the base and strides. Pinned data falls back to ordinary memory, as `allocator` then says.
void allocate_array(Array &array, const Stream *stream, const char *where);
// For memory from any slot, malloc's included.
void deallocate(void *base);
// Directives set this once they map data. It is told of memory that is about to be freed or moved.
inline std::atomic<void (*)(const void *start, size_t bytes)> before_host_release;
void announce_release(void *base);

void transfer(const Array &to, const Array &from, const char *where);
// Gives the array's new memory if it needed some. The caller then releases the old.
std::optional<Array> assign(const Array &to, const Array &from, const char *where);

// Instead of that, for device data that becomes a little smaller: gives it in its old memory.
std::optional<Array> assign_shrinking(const Array &to, const Array &from, const char *where);

// The stream of this thread's assignments, reductions and launches that name none.
Stream &default_stream();
// The one that takes its place for reductions, if the program gave one.
std::optional<Stream> &reduction_stream();
Stream stream_for(const void *one, const void *other);

void reduce(const Array &array, Number type, Reducer reducer, void *result, Stream stream,
            const char *where);
// The position of the first or last extreme in array element order, or -1 in an empty array.
long locate(const Array &array, Number type, Reducer reducer, bool from_back, Stream stream,
            const char *where);

}  // namespace cufc
