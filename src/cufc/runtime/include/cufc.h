/* The C interface of cufc's runtime: allocators, descriptors and transfers.
 *
 * Every function is safe to call from several threads. Those that return int give 0 or one of
 * CUDA's error codes, and cufc_last_message() then says what went wrong. */
#ifndef CUFC_H
#define CUFC_H

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long cufc_size; /* cufc runs only on 64-bit Linux, and NVRTC has no <stddef.h> */
typedef long cufc_int64;
typedef cufc_int64 cufc_stream; /* a cudaStream_t, as integer(cuda_stream_kind) holds it */

/* The slots of the allocator registry. A variable's attribute picks its slot. */
enum {
  CUFC_HOST = 0,
  CUFC_PINNED = 1,
  CUFC_DEVICE = 2,
  CUFC_MANAGED = 3,
  CUFC_UNIFIED = 4,
  CUFC_USER_1 = 5,
  CUFC_USER_2 = 6,
  CUFC_SLOTS = 7
};

enum { CUFC_MAX_RANK = 15 };

/* `stream` is null unless the allocation is ordered in a stream. `allocate` returns null when it
 * fails. Memory is released by the allocator that gave it, even after its slot was replaced. */
typedef struct cufc_allocator {
  void *(*allocate)(cufc_size bytes, const cufc_stream *stream, void *context);
  void (*release)(void *address, const cufc_stream *stream, void *context);
  void *context;
} cufc_allocator;

typedef struct cufc_dimension {
  cufc_int64 lower;
  cufc_int64 extent;
  cufc_int64 stride; /* in bytes; it may be negative */
} cufc_dimension;

/* A scalar or an array in any memory. The first dimension varies fastest. */
typedef struct cufc_descriptor {
  void *base; /* the first element, or null when not allocated */
  cufc_int64 element_bytes;
  int rank;
  int allocator;
  cufc_dimension dimensions[CUFC_MAX_RANK];
} cufc_descriptor;

/* Fills a slot from 1 to 6, or replaces its allocator. Slot 0 is always malloc: gfortran uses it.
 */
int cufc_register_allocator(int slot, const cufc_allocator *allocator);
/* The allocator now in a slot, so that a replacement can wrap it. */
int cufc_get_allocator(int slot, cufc_allocator *allocator);
/* The slot that gave the memory at `address`, or 0 if the registry did not give it. */
int cufc_allocator_of(const void *address);

/* Allocates from the descriptor's slot for its extents, and sets its base and strides. */
int cufc_allocate(cufc_descriptor *array, const cufc_stream *stream);
/* Releases the array, in the order of the stream that it was allocated in if there was one. */
int cufc_deallocate(cufc_descriptor *array);

/* Copies between arrays of one shape, or fills an array with a scalar. They may overlap. */
int cufc_copy(const cufc_descriptor *destination, const cufc_descriptor *source);
/* Fortran's assignment to an allocatable: allocates or reshapes `destination` as needed. */
int cufc_assign(cufc_descriptor *destination, const cufc_descriptor *source);

/* 1 if kernels run on a GPU, and 0 if they run on the CPU. */
int cufc_on_gpu(void);
/* The cause of this thread's last failure. */
const char *cufc_last_message(void);

#ifdef __cplusplus
}
#endif
#endif
