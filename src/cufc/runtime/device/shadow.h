// What kernels built with --sanitize share with the sanitizer's library.
#pragma once

#include "launch.h"

namespace cufc::sanitize {

// Who made an access, and where. From the top: a flag, the actor, and the number of its site.
// Actors count up through the whole run, so an older access has a smaller stamp. An actor is one
// thread between two synchronisations, one iteration of a kernel loop, or one copy.
using Stamp = unsigned long;
constexpr int kSiteBits = 18;
constexpr Stamp kFlag = 1ul << 63;

// The shadow of four bytes. A flagged write left them undefined. A flagged read says that further
// reads need no check for now.
struct Cell {
  Stamp write, read;
};
constexpr int kCellBytes = 4;
// In place of a reader: the writer has read its own value.
constexpr Stamp kReadByWriter = 3;

// New memory is filled with this, so only a value that still has it needs a closer look.
constexpr unsigned char kPoison = 0xFB;

// What lets most accesses pass without a call, for global or for shared memory.
struct Limits {
  Stamp safe;      // every smaller stamp is ordered before the running thread
  Stamp settled;   // a read stamp as large as this is flagged, and recent enough
  Stamp mark;      // the flag, if one reader is enough to remember
  Stamp own_mark;  // what marks a read that only the running thread can have made
};

// The memory that an address came from. A thread's own has neither cells nor limits.
struct View {
  char *begin;
  unsigned long bytes;  // 0 if the device cannot use it
  Cell *cells;          // none either if no read of it can race
  const Limits *limits;
};

// One subscript, with its bounds.
struct Axis {
  long at, lower, extent;
};
constexpr long kAssumedSize = __LONG_MAX__;

enum Trait {
  kReads = 1,
  kWrites = 2,
  kAtomic = 4,
  kVolatile = 8,
  kCopies = 16,    // the value is only stored elsewhere
  kAcquires = 32,  // the thread may act on what another signalled here
  kIsReal = 64,
  kUpdates = 128,  // the stored value is computed from the one that it replaces
};

// A reference or a barrier in the source.
struct Site {
  const char *file;
  int line, statement_line;
  const char *text;    // with # for each subscript
  const char *holder;  // the thread's own variable that takes or holds a copied value
  int traits;
  int part_bytes;  // of each value that must be defined
};

// A shared variable. Blocks take turns in it.
struct Area {
  char *data;
  Cell *cells;
  long bytes;
};

template <long Bytes>
struct Shared {
  alignas(64) char data[Bytes + 1];
  Cell cells[Bytes / kCellBytes + 2];
};

struct Checks {
  const char *kernel;  // its name, or null for a kernel loop
  const Site *sites;
  const Area *areas;   // ended by an empty row
  const int *written;  // the arguments that it may store through, ended by -1; null for any memory
  bool meets;          // its threads do not simply run one after another
  bool is_serial;      // one thread runs all its iterations
  bool spins;          // a thread may wait for what another stores
  bool is_directives;  // it is a part of a compute construct
  unsigned short promised_axes;  // a bit for each of its loops that is declared independent
};

struct KnownView {
  const void *address;
  View view;
};
constexpr int kKnownViews = 64;

// Launches are checked one at a time, and their threads one at a time.
struct Now {
  Stamp actor, tick;  // the tick is the actor of the block's first thread
  Limits global, shared;
  View dynamic;
  KnownView known[kKnownViews];
};
extern Now now;

struct Access {
  int site;
  View view;
  const void *base;
  char *address;
  long bytes;
  const void *stored;  // the new value, if it is known
  const Axis *axes;
  int rank;
};

void launch(const Checks &checks, Kernel &kernel, bool general, void **arguments,
            const long *counts);
void describe_loop(int axis, const char *index, int letters, long start, long step, long count);

// A loop within an iteration that is declared independent. The text of its site is its index.
void enter_loop(int site);
void begin_iteration(long index);
void leave_loop();
// The iterations of the innermost such loop, or else of the region, share this variable.
enum class Loaned { array, scalar, sum };  // as in ir/loans.py
void lend(const void *address, Loaned kind);

View find_view(const void *address);
void remember_own(View view);
// Of a cell whose write is safe, and whose reader is not. False if it needs the full check.
bool read_again(Cell &cell, const Limits &limits, int site);
[[gnu::cold]] void check(const Access &access);
[[noreturn, gnu::cold]] void refuse(const Access &access);  // it is outside its bounds or its view
void check_use(int site, const void *value, long bytes);
// `extents` holds those of one array, and then those of the other.
[[noreturn, gnu::cold]] void refuse_shapes(int site, const long *extents, int rank);
[[noreturn, gnu::cold]] void refuse_size(int site, long has, long needs);
[[noreturn, gnu::cold]] void refuse_operand(int site, const char *message);

void pass_barrier();
void fence(bool is_for_block);
// A point is a barrier, or a call that leads to one.
void arrive(int site, int point);
void enter_call(int site, int point);
void leave_call();
void go_past(int first_point, int last_point);

}  // namespace cufc::sanitize
