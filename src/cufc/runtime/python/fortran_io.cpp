// I/O statements of a library for Python. One with no IOSTAT= gets it here, so that libgfortran
// unlocks its unit and returns, where it would have ended the process.
#include <atomic>
#include <deque>
#include <exception>
#include <map>
#include <string>
#include <utility>

#include "containment.h"

namespace cufc::python {
namespace {

// The start of what gfortran passes for any statement: st_parameter_common.
struct IoStatement {
  enum Flags {
    kOutcome = 3,      // 1 for an error, 2 for the end of the file, 3 for that of the record
    kHasErr = 1 << 2,  // those of END= and EOR= follow
    kHasIostat = 1 << 5,
    kHasIomsg = 1 << 6,
  };

  int flags, unit;
  const char *file;
  int line;
  size_t message_length;
  char *message;
  int *status;
};
using IoRoutine = void (*)(IoStatement *);

struct WatchedIo {
  IoStatement *statement;
  IoRoutine end;  // of a transfer
  bool is_handled, is_print;
  int status;
  char message[512];
  std::exception_ptr failure;  // of a procedure for defined input or output
};

// The entries stay, since an asynchronous transfer keeps their addresses.
struct OpenIo {
  std::deque<WatchedIo> entries;
  size_t count = 0;
};
thread_local OpenIo open_io;

constexpr int kOutputUnit = 6;
std::atomic<int> open_prints;  // of all threads

WatchedIo &begin_io(IoStatement *statement, IoRoutine end) {
  OpenIo &open = open_io;
  if (open.count == open.entries.size()) open.entries.emplace_back();
  WatchedIo &io = open.entries[open.count++];
  io.statement = statement, io.end = end, io.status = 0, io.failure = nullptr;
  if ((io.is_print = end && statement->unit == kOutputUnit)) ++open_prints;
  io.is_handled = statement->flags & IoStatement::kHasIostat;
  if (io.is_handled) return io;
  if (!(statement->flags & IoStatement::kHasIomsg))
    statement->message = io.message, statement->message_length = sizeof io.message;
  statement->status = &io.status;
  statement->flags |= IoStatement::kHasIostat | IoStatement::kHasIomsg;
  return io;
}

bool is_fatal(const WatchedIo &io) {
  const int flags = io.statement->flags, outcome = flags & IoStatement::kOutcome;
  return !io.is_handled && outcome && !(flags & IoStatement::kHasErr << (outcome - 1));
}

WatchedIo &innermost_io() { return open_io.entries[open_io.count - 1]; }

const WatchedIo &end_io() {
  WatchedIo &io = innermost_io();
  if (const IoRoutine end = std::exchange(io.end, nullptr)) end(io.statement);
  --open_io.count;
  if (io.is_print) --open_prints;
  return io;
}

void end_io_or_stop() {
  const WatchedIo &io = end_io();
  pass_on(io.failure);
  if (!is_fatal(io)) return;
  const IoStatement &statement = *io.statement;
  std::string message(statement.message, statement.message_length);
  message.erase(message.find_last_not_of(' ') + 1);
  if (statement.unit > 0) message += "\n  on unit " + std::to_string(statement.unit);
  stop_call(kInFortran, statement.file + (":" + std::to_string(statement.line)), message);
}

void begin_transfer(IoStatement *statement, IoRoutine begin, IoRoutine end) {
  const WatchedIo &io = begin_io(statement, end);
  begin(statement);
  if (is_fatal(io)) end_io_or_stop();
}

// A procedure for defined input or output takes the item, and at most seven more words.
using DefinedIo = void (*)(void *item, long, long, long, long, long, long, long);
thread_local DefinedIo procedure_of_item;
thread_local std::map<void *, DefinedIo> procedures_in_namelists;  // by the table of a type

// libgfortran counts such calls in the unit, so an exception must not pass through it.
template <class... Words>
void run_defined_io(DefinedIo procedure, Words... words) {
  WatchedIo &io = innermost_io();
  if (io.failure) return;
  Containment here(Work::procedure);
  try {
    procedure(words...);
  } catch (...) {
    io.failure = std::current_exception();
    here.abandon();
  }
}

void run_for_item(void *item, long a, long b, long c, long d, long e, long f, long g) {
  run_defined_io(procedure_of_item, item, a, b, c, d, e, f, g);
}

void run_in_namelist(void *item, long a, long b, long c, long d, long e, long f, long g) {
  void *const table = static_cast<void **>(item)[1];
  run_defined_io(procedures_in_namelists[table], item, a, b, c, d, e, f, g);
}

struct TypeOfItem {
  long words[2];
};

}  // namespace

size_t count_open_transfers() { return open_io.count; }

void end_transfers(size_t kept) {
  while (open_io.count > kept) end_io();
}

extern "C" void _gfortran_flush_i4(const int *unit);

// A PRINT that has called Python holds the unit's lock. Its own call will flush.
void flush_output() {
  if (!open_prints) _gfortran_flush_i4(&kOutputUnit);
}

extern "C" {
void _gfortran_transfer_derived(void *statement, void *item, DefinedIo procedure);
void _gfortran_st_set_nml_dtio_var(void *, void *, char *, int, size_t, TypeOfItem, DefinedIo,
                                   void *);
void _gfortran_generate_error(void *statement, int code, const char *message);

void __wrap__gfortran_transfer_derived(void *statement, void *item, DefinedIo procedure) {
  const DefinedIo outer = std::exchange(procedure_of_item, procedure);
  _gfortran_transfer_derived(statement, item, run_for_item);
  procedure_of_item = outer;
  pass_on(innermost_io().failure);
}

// A type that cannot be extended has no table.
void __wrap__gfortran_st_set_nml_dtio_var(void *statement, void *item, char *name, int kind,
                                          size_t length, TypeOfItem type, DefinedIo procedure,
                                          void *table) {
  if (table && procedure)
    procedures_in_namelists[table] = std::exchange(procedure, run_in_namelist);
  _gfortran_st_set_nml_dtio_var(statement, item, name, kind, length, type, procedure, table);
}

// For a unit's number that is too large, before the statement begins.
void __wrap__gfortran_generate_error(void *statement, int code, const char *message) {
  begin_io(static_cast<IoStatement *>(statement), nullptr);
  _gfortran_generate_error(statement, code, message), end_io_or_stop();
}
}

// clang-format off
#define CUFC_IO(name) \
  void _gfortran_st_##name(IoStatement *); \
  void __wrap__gfortran_st_##name(void *given) { \
    IoStatement *const statement = static_cast<IoStatement *>(given); \
    begin_io(statement, nullptr), _gfortran_st_##name(statement), end_io_or_stop(); }
#define CUFC_TRANSFER(name) \
  void _gfortran_st_##name(IoStatement *), _gfortran_st_##name##_done(IoStatement *); \
  void __wrap__gfortran_st_##name(void *statement) { \
    begin_transfer(static_cast<IoStatement *>(statement), _gfortran_st_##name, _gfortran_st_##name##_done); } \
  void __wrap__gfortran_st_##name##_done(void *) { end_io_or_stop(); }
extern "C" {
CUFC_IO(open) CUFC_IO(close) CUFC_IO(inquire) CUFC_IO(rewind) CUFC_IO(backspace) CUFC_IO(endfile)
CUFC_IO(flush) CUFC_IO(wait_async) CUFC_TRANSFER(read) CUFC_TRANSFER(write)
}
// clang-format on

}  // namespace cufc::python
