// What generated launchers and CPU kernels share with the runtime library.
#pragma once

#include "cufc.h"
#include "origin.h"
#include "stop_report.h"

// Kernels are built for one processor, but what launches them on a GPU must run on any.
#ifdef __x86_64__
#define CUFC_ANY_CPU __attribute__((target("arch=x86-64")))
#else
#define CUFC_ANY_CPU
#endif

extern "C" void *cufc_static_address(const void *shadow, __SIZE_TYPE__ bytes, bool is_constant,
                                     bool is_initialized);

namespace cufc {

struct Dim3 {
  int x, y, z;
};

// A thread's place in a launch on the CPU. Indices count from 0.
struct Thread {
  Dim3 threadIdx, blockIdx, blockDim, gridDim;
};

struct Image {
  int architecture;
  bool is_ptx;
  const char *bytes;
};

// Shared variables on the CPU are thread-local, so each worker has them equally far from this.
[[gnu::visibility("hidden")]] inline char *anchor_of_this_thread() {
  static thread_local char anchor;
  return &anchor;
}

// A run of the CPU's instructions that come from one line. A table of them ends with an empty row.
struct LineOfCode {
  int start, file;  // each counts bytes from its own address
  int bytes, line;
};

// The GPU code of one source file. Its table of images ends with an empty row.
struct Library {
  const Image *images;
  const char *(*missing_instructions)() = nullptr;
  const LineOfCode *lines = nullptr;
  void *loaded = nullptr;
  char *(*thread_anchor)() = anchor_of_this_thread;
};

// An argument that the runtime must handle itself. A table of them ends with an empty row.
struct Special {
  int argument;
  long bytes;
  const char *symbol = nullptr;
};

struct Variant {
  const char *name;
  void (*run_blocks)(void **arguments, const Thread &first, long count);
  Library *library = nullptr;  // of its GPU code, if that is not the kernel's
};

// The tag changes with the layout, so that an older object file fails to link.
struct [[gnu::abi_tag("v4")]] Kernel {
  Library *library;
  Variant variants[2];       // the plain one and the general one, which may be the same
  const char *merged;        // a form of the plain one that runs kMergedBlocks blocks in each
  int added_arguments;       // where a GPU's kernel takes that one's true width and its Mark, or -1
  const Special *results;    // host data that the kernel changes
  const Special *constants;  // data that the GPU reads from a copy in constant memory
  long shared_bytes;
  int most_threads;
  int loop_rank;  // 0 unless it is a kernel loop
  int iterations_at_once;
  int reductions;
  int scratch_argument;
  bool covers_loop;  // the plain variant needs a grid that covers the loop
  bool cooperative;
  bool prints;
  bool needs_width;               // on the CPU, the plain variant is slow on narrow blocks
  bool takes_ranges;              // on the CPU, one call can run many blocks
  bool polls;                     // a block may wait for another
  bool merges_rounds = false;     // on the CPU, the blocks of one call walk memory side by side
  bool may_carry_values = false;  // an iteration may read what another has stored
  int picoseconds = 0;   // that a thread or an iteration takes on the CPU, if its code tells
  float pace = 1e6;      // or else the nanoseconds that a block or an iteration took last time
  int most_at_once = 0;  // if set, a GPU thread runs so many iterations, or one if there are few
  bool stops = false;    // it may fill in a StopReport
  const int *argument_bytes = nullptr;  // of each parameter, ended by -1
  Dim3 cluster = {1, 1, 1};             // in blocks
  profile::Origin origin = {};
  bool recurses = false;
  long most_dynamic_bytes = 0;  // if the program raised the limit
  bool allows_large_clusters = false;
  unsigned stores = 0;           // as pending_stores.h has them
  const void *checks = nullptr;  // the sanitizer's tables
  const struct Fusion *fusions = nullptr;
  const struct BatchMember *in_batch = nullptr;  // if it may share a launch
  void *loaded = nullptr;
};

// An array argument as a kernel takes it. Strides count elements.
struct Bounds {
  Bounds(const void *native_descriptor, int rank, long element_bytes, bool is_pointer);
  Bounds(const cufc_descriptor &captured, int rank, long element_bytes);

  void *base;
  bool is_plain;  // its first stride is 1, and its bounds and offsets fit in 32 bits
  long lower[CUFC_MAX_RANK], extent[CUFC_MAX_RANK], stride[CUFC_MAX_RANK];
};

// The host's module and COMMON data among the hidden arguments of the next launch.
class HostGlobals {
 public:
  struct Use {
    const char *name;
    bool may_change;
  };
  void *copy_of(void *data, long bytes, long element_bytes, const Use &use);
  void translate(Bounds &bounds, int rank, long element_bytes, const Use &use);
  // For objects whose components' targets go with them. `fields` is as in pointers.h.
  void *copy_of(void *data, long bytes, long element_bytes, const Use &use, const char *fields);
  void translate(Bounds &bounds, int rank, long element_bytes, const Use &use, const char *fields);
  void release();  // after the launch

 private:
  void *scope_ = nullptr;
};

// The addresses between which all the elements of an array lie, as far as the device has them.
struct Extent {
  explicit Extent(const cufc_descriptor &captured);
  CUFC_ANY_CPU bool misses(const Extent &other) const {
    return end <= other.first || other.end <= first;
  }

  const char *first, *end;
};

// What the device has of a captured array, in elements from its base. -Mbounds tests it too.
struct Part {
  // In place of the capture's allocator, if the dimension after its last has the part.
  static constexpr int kIsGiven = -1;

  CUFC_ANY_CPU explicit Part(const cufc_descriptor &captured) {
    if (captured.allocator != kIsGiven) return;
    first = captured.dimensions[captured.rank].lower;
    count = captured.dimensions[captured.rank].extent;
  }

  long first = -(1l << 61), count = 1l << 62;
};

// Tells the next launch whether this one of its kernel's results is in device memory.
void place_result(const cufc_descriptor &captured, int argument);

// Comes before a launch that may give a pointer component another target.
void note_repointing();

// Tells the next launch that it is a directive's, and how many threads idle at the start of a row.
void describe_nest(int idle_threads);

// Uses the configuration that this thread gave last. `counts` are the trips of a kernel loop.
void launch(Kernel &kernel, bool general, void **arguments, const long *counts);

CUFC_ANY_CPU inline void *address_from(void (*accessor)(void **)) {
  void *address;
  accessor(&address);
  return address;
}

CUFC_ANY_CPU inline void *held_address(void *holder) {
  return holder ? *static_cast<void **>(holder) : nullptr;
}

// A kernel loop may name an absent scalar in a branch that it does not take.
template <class T>
CUFC_ANY_CPU void *or_zero(void *value) {
  static T zero;
  return value ? value : &zero;
}

// The services of the CPU device to a running kernel.
namespace cpu {

struct Exchange {
  const unsigned long *values;  // of each lane
  unsigned lanes;               // that took part
  int lane;
};

enum class Rounding { rn, rz, ru, rd };

// The blocks along x that a worker is running as one, for the message of a fault.
struct Progress {
  int x, y, z, count;
};

const Thread &block();
// Counts this block of a kernel loop as ended. True if all the others are, with their stores seen.
bool ends_last(int *ended_blocks);
volatile Progress &progress();
char *dynamic_shared();
void run_fibers(const Thread &first, void (*run)(const void *body, const Thread &),
                const void *body);
int barrier(bool vote);  // gives the number of votes
void grid_barrier();
void cluster_barrier();  // only in a fiber
Dim3 cluster_shape();
int rank_in_cluster();  // from 0, and fastest along x
// The place in another block's shared memory that `address` has in this one's.
void *in_cluster_block(const void *address, int rank);
Exchange exchange(unsigned mask, unsigned long value);
void sync_warp(unsigned mask);
unsigned thread_in_block();  // only in a fiber
void take_turns();           // lets the block's other threads run, if this one is a fiber
void start_polling();
void poll(const char *where, bool is_idle);  // `is_idle` if a trip of this loop changes nothing
void set_rounding(Rounding mode);
long nanoseconds();
[[noreturn]] void trap_with(const StopReport &report);
[[noreturn]] void trap();

}  // namespace cpu
}  // namespace cufc
