// Which host data has a copy on a device. There is a table for each device.
//
// A copy has the host's layout, gaps included, so one shift turns each address into the device's.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "captures.h"
#include "devices.h"
#include "known_values.h"
#include "layout.h"
#include "recent_lookups.h"
#include "wording.h"

namespace cufc::present {

// The directive or routine that asks for something, and the stream that its work goes to.
struct Order {
  const char *where;
  Stream stream;
  bool is_async;
};

// A pointer or allocatable component whose device copy has the device address of its target.
// With a count of 0 it has the host's address instead, which pointers.h may have disguised.
struct Attachment {
  long count;
  std::string descriptor;  // as the device has it
};

// What a clause asks for, as in lowering/host/directives/clauses.py.
enum Flags : int {
  kCreates = 1,    // absent data gets a copy
  kCopiesIn = 2,   // when it does, or for an update at once
  kCopiesOut = 4,  // when that copy ends, or for an update at once
  kZeroes = 8,
  kMayBeAbsent = 16,
  kOnlyAttaches = 32,
  kFinalizes = 64,
  kJoinsPrevious = 128,    // another section of the same array
  kIsImplicit = 256,       // only what launches may have written is copied out
  kExtendsPrevious = 512,  // the next member of a COMMON block
  kAlways = 1024,          // it copies even if the data stays present
  kIsRequired = 2048,      // an exit fails for absent data
  // A directive changes a count by 1 at most, and an exit may release what a construct holds.
  kHasOneCount = 4096,
  kWithComponents = 8192,  // see components.h, as for the next
  kIsImplied = 16384,
  kMayBePartial = 32768,   // the program may have mapped a section of this component
  kMayBeCallers = 65536,   // local, whose procedure may not tell of its end: see stack_frames.h
  kMayBeUpdated = 131072,  // with its object: see named_components.h
};
// For data that a launch uses and no clause has mapped.
constexpr int kImplicitCopy = kCreates | kCopiesIn | kCopiesOut | kIsImplicit;

struct DeviceMemory {
  void *address;
  bool is_attached_to = false;  // so a kernel may write it, and no launch say so
};

// In place of a name, for what a routine is given.
inline constexpr char kUnnamed[] = "its argument";

// Counts the launches that may have written what is attached to a component.
inline std::atomic<long> writes_through_components;

// The program counts on one memory, which the copies of each construct must pass for.
inline std::atomic<bool> is_memory_shared;
// This thread's region also has managed objects, whose pointers would lead past any copy.
inline thread_local bool are_targets_managed;

struct Mapping {
  Layout host;
  long shift;
  long element_bytes;
  const char *name, *where;  // of the clause that made it
  int flags;
  // Sections that one directive takes from an array share theirs. Null if it is the program's own.
  std::shared_ptr<DeviceMemory> memory;

  long structured = 0, dynamic = 0;
  long side_holds = 0;  // how much of both is not the main thread's, as in shared_mappings.h
  long releasable = 0;  // how much of `structured` has kHasOneCount, and so `dynamic` may cancel
  long implied = 0;     // how much of both has kIsImplied
  char *named_first = nullptr, *named_end = nullptr;  // beside those, the hull of the other holds
  long only_required = 0;         // how much of `structured` is from clauses such as `present`
  bool came_with_object = false;  // one directive named both this component and its object
  bool is_given_up = false;       // an exit once left it to such clauses alone
  long last_named = 0;            // grows with each directive that names some data
  // The hull of what launches may have written, until a transfer covers it.
  char *written_first = nullptr, *written_end = nullptr;
  bool is_fetched = false;  // a transfer covers that hull, but may not be over
  // What `writes_through_components` was at the last transfer of it all. The second may be later:
  // what a construct writes after it has only copied in is not meant to last.
  long seen_writes = writes_through_components, excused_writes = seen_writes;
  const Wording *words = &wording();  // of the directive that made it
  bool may_change_unseen = false;     // the program has the copy's address, or a graph stores there
  bool has_set_pointers = false;      // the copy's pointer components hold no leftovers of the pool
  bool is_listed = true;  // else its host memory is gone, and only scopes still refer to it
  std::map<char *, Attachment> attachments = {};  // by the host's address of the component
  KnownValues known = {};
  bool was_written = false;                         // by any launch so far
  std::map<char *, long> pointers_checked_at = {};  // see repointing.cpp
  std::vector<char> as_sent = {};  // if is_memory_shared, so that only what changes goes back
  std::optional<size_t> host_digest = {};  // see named_components.h

  char *device() const { return host.first + shift; }
  bool is_unused() const { return structured + dynamic <= 0; }
  long named_count() const { return std::max(structured + dynamic - implied, 0l); }
  // The program itself ends what it mapped.
  long least_dynamic() const { return memory ? -releasable : is_listed; }
  bool is_only_required() const { return !dynamic && structured && structured == only_required; }

  bool is_attached_to() const { return !memory || memory->is_attached_to; }

  void note_written(const Layout &part) {
    char *const first = std::max(part.first, host.first), *const end = std::min(part.end, host.end);
    known.forget(part);
    is_fetched = false, was_written = true;
    may_change_unseen |= any_capture();
    written_first = written_end ? std::min(written_first, first) : first;
    written_end = std::max(written_end, end);
  }
  void note_handed_out() { note_written(host), may_change_unseen = true; }
  bool may_be_written_through_component(long writes_before) const {
    return is_attached_to() && writes_before != writes_through_components;
  }
  bool may_be_written(const Layout &part) const {
    return part.first < written_end && written_first < part.end;
  }
};

enum class Presence {
  absent,
  partial,
  whole,
  shared,  // the device uses the host's address: see is_shared. So is empty data
};

struct Found {
  Presence presence;
  Mapping *mapping = nullptr;  // if `partial`, the one that a directive named last
  bool is_split = false;       // other parts are mapped with other shifts

  bool is_usable() const { return presence >= Presence::whole; }
  long shift() const { return mapping ? mapping->shift : 0; }
};

// Lock it around each use, and for as long as you keep a Mapping that no scope holds.
class Table {
 public:
  void lock();
  void unlock();

  Found find(const Layout &data) const {
    Mapping *const mapping = covering(data);
    return mapping ? Found{Presence::whole, mapping} : find_uncovered(data);
  }
  // Null unless one has all of `data`.
  Mapping *covering(const Layout &data) const {
    if (data.is_empty() || devices::is_host_current()) return nullptr;
    Mapping *const recent = recent_.covering(data);
    return recent ? recent : search(data);
  }
  // It needs no lock, and may be false for data that is absent.
  bool is_known_absent(const char *address) const { return recent_.is_absent(address); }
  // Whether a mapping starts in these bytes. It needs no lock, and waits for no work of the device.
  bool has_start_in(const Layout &bytes) const;
  // Those that have a byte of `data`.
  std::vector<Mapping *> meeting(const Layout &data) const;
  Mapping *at_device_address(const void *address) const;
  std::vector<Mapping *> all() const;

  // No part of it may be present yet.
  Mapping &add(Mapping mapping);
  // Takes it off the list and gives up its memory. It is deleted once no scope holds it.
  void remove(Mapping &mapping, const Order &order);

  // No other launch could hold an implicit copy, or extend it. So while a thread has such copies,
  // the launches of the others wait for their turn. Take it before the table's lock.
  void take_turn() { turn_.lock(), ++turns_taken_; }
  void end_turn() { --turns_taken_, turn_.unlock(); }
  bool is_turn_taken() const { return turns_taken_; }

  long next_stamp() { return ++stamp_; }
  // How many mappings were removed while a scope held them.
  long losses() const { return losses_; }

 private:
  Mapping *search(const Layout &data) const;
  Found find_uncovered(const Layout &data) const;
  void unlist(const Mapping &mapping);

  std::recursive_mutex mutex_, turn_;
  std::atomic<int> turns_taken_{0};
  mutable std::mutex listing_;  // held too while `dense_` or `gapped_` changes
  // Those without gaps, by their end on the host and on the device.
  std::map<const char *, Mapping *> dense_;
  std::multimap<const char *, Mapping *> dense_copies_;
  std::vector<Mapping *> gapped_;  // these may interleave with any other
  mutable RecentLookups<Mapping> recent_;
  long stamp_ = 0, losses_ = 0;
};

// No mapping is marked when a kernel follows a component by itself.
inline std::atomic<bool> integers_may_be_written_unmarked;

// A mapping keeps its name, and so may the sanitizer.
const char *lasting_text(std::string_view text);

Table &table_of(int device);
Table &current_table();

// Whether the device uses this very address, as it does those of CUDA memory.
bool is_shared(const void *address);

// Fails for data that is absent or partly present, and tells what is mapped nearby.
[[noreturn]] void fail_not_present(const Table &table, const Layout &data, const char *name);

// Drops the mappings that start in host memory whose life ends, on every device.
void forget_host_memory(const void *start, size_t bytes);
// Drops all of a device's, as it shuts down.
void forget_all(Table &table);

// For the sanitizer. Each call but the last comes with the table locked.
class Observer {
 public:
  virtual ~Observer() = default;
  // Before the first transfer, and after the last.
  virtual void mapped(const Mapping &mapping) = 0;
  virtual void unmapped(const Mapping &mapping) = 0;
  // A part of a new copy has got zeros, or with `is_older` the value that the program began with.
  virtual void initialized(const Mapping &mapping, const Layout &part, bool is_older) = 0;
  // By where the host has the component. It comes before the device's descriptor is written.
  virtual void attached(const void *component, long bytes) = 0;
  // Reads the copy for the runtime's own use, which is no access and no wait of the program's.
  virtual void peek(const Mapping &mapping, const Layout &part, void *bytes) = 0;
  // The host takes the copy's value for a bound or a condition, and its own differs.
  virtual void steers(const Mapping &mapping, const Layout &scalar) = 0;
  // Of a row of the host's, `bytes` gets the device's values wherever those are the newer.
  virtual void peek_newer(const Mapping &mapping, const Layout &row, char *bytes) = 0;
  // The runtime has put the host's own values back.
  virtual void restored(const Mapping &mapping, const Layout &row) = 0;
  // The life of host memory ends, whether it is mapped or not.
  virtual void released(const void *start, size_t bytes) = 0;
};
inline Observer *observer = nullptr;

}  // namespace cufc::present
