// A batch: one launch that runs several small loops. Its only argument is a table of tasks.
//
// The blocks of a row share that row's task. If others are chained to it, the row is one block.
#pragma once

namespace cufc {

// Its loop's arguments follow it, each in whole words.
struct alignas(8) Task {
  short member;     // of the file's loops that can be batched
  short next;       // in its chain, or 0
  bool ends_level;  // the next may need what the chain has done so far
  bool general;
  short unused = 0;  // graphs compare the bytes
};

#ifdef __CUDA_ARCH__

template <int Words, int Count>
struct Tasks {
  struct {
    Task task;
    long words[Words];
  } slots[Count];
};

template <class T>
__forceinline__ T given(const long &word) {
  return *reinterpret_cast<const T *>(&word);
}

template <class Table, class F>
__forceinline__ void for_own_tasks(const Table &table, F run) {
  for (int at = blockIdx.y;;) {
    const Task task = table.slots[at].task;
    run(task.member, table.slots[at].words);
    if (!(at = task.next)) return;
    if (task.ends_level) __syncthreads();
  }
}

template <class F>
__forceinline__ void at_position(F body, unsigned position, unsigned) {
  body(position);
}

template <class F, class... Counts>
__forceinline__ void at_position(F body, unsigned position, unsigned nx, Counts... outer) {
  at_position([&](auto... rest) { body(position % nx, rest...); }, position / nx, outer...);
}

// Threads take the iterations in order, so that a thin nest fills whole warps.
template <class F, class... Counts>
__forceinline__ void for_batched(F body, Counts... counts) {
  const unsigned total = (unsigned(counts) * ...), step = gridDim.x * blockDim.x;
#pragma unroll 1
  for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < total; at += step)
    at_position(body, at, unsigned(counts)...);
}

#else

struct Box;
struct Kernel;
struct Thread;
class Reach;

// Those of one source file.
struct Batches {
  Kernel *kernel;  // that runs them
  Kernel *const *members;
  int slot_bytes, slots;
};

struct BatchMember {
  const Batches *batches;
  short number;
  bool has_loops;      // so an iteration may take long
  unsigned described;  // a bit for each argument that `describe` reads
  // False if the arguments do not tell.
  bool (*describe)(void **arguments, Reach &reach);
};

// What a launch writes comes first, and then what it reads.
void set_boxes(Reach &reach, const Box *boxes, int written, int count);

// A block on the CPU.
void run_own_tasks(const Batches &batches, void **arguments, const Thread &block);

#endif

}  // namespace cufc
