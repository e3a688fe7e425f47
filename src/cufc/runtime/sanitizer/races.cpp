#include "races.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "dependences.h"
#include "grid.h"
#include "host.h"

namespace cufc::sanitize {
namespace {

constexpr int kSignals = kAtomic | kVolatile;
// In place of a reader: every thread up to the last writer has stored the same value.
constexpr Stamp kUnanimous = 2;

// A cell holds one reader, which may be the very thread that writes next. So a second one is
// kept here, until another cell needs its place.
struct SecondReader {
  const Cell *cell;
  Stamp stamp;
};
constexpr size_t kSecondReaders = 1 << 14;
SecondReader second_readers[2][kSecondReaders];

SecondReader &second_reader(const Cell &cell, const Limits &limits) {
  const size_t number = reinterpret_cast<uintptr_t>(&cell) / sizeof(Cell);
  return second_readers[&limits == &now.shared][number % kSecondReaders];
}

// The checks of one access to global or shared memory.
class Judge {
 public:
  Judge(const Access &access, Region &region)
      : access_(access),
        region_(region),
        limits_(*access.view.limits),
        traits_(grid().checks.sites[access.site].traits),
        stamp_(now.actor | access.site) {}

  void read(Cell &cell, const char *address, size_t bytes) {
    if (cell.read == kUnanimous && is_in_this_tick(cell.write) && cell.write >= now.actor) return;
    const bool write_is_safe = cell.write < limits_.safe;
    if (!write_is_safe && conflicts(cell.write)) report_conflict(cell.write, true, address);
    if (traits_ & kAcquires && !only_keeps_step(traits_) && (cell.write & ~kFlag) > grid().first) {
      Stamp &acquired = grid().thread().acquired;
      acquired = std::max(acquired, cell.write & ~kFlag);
    }
    if (traits_ & kWrites) return;
    const bool may_settle = write_is_safe && !(traits_ & kSignals) && bytes == kCellBytes;
    const Stamp reader = cell.read & ~kFlag;
    if (!(traits_ & kSignals)) check_earlier_writers(cell, address);
    if (!is_ordered(reader)) {
      if (reader < grid().first) {
        region_.displace(cell, address, bytes);
      } else {
        second_reader(cell, limits_) = {&cell, stamp_};
        if (may_settle) cell.read |= kFlag;
        return;
      }
    }
    cell.read = stamp_ | (may_settle ? limits_.mark : 0);
  }

  void write(Cell &cell, const char *address, size_t bytes) {
    const Stamp writer = cell.write & ~kFlag;
    const bool is_rivalled = !is_ordered(writer);
    // Threads that all store one value agree on the outcome, in whatever order they come.
    const bool repeats = is_rivalled && writer > grid().first && access_.stored &&
                         !std::memcmp(access_.stored, access_.address, access_.bytes);
    if (is_rivalled && !repeats && conflicts(writer)) report_conflict(writer, true, address);
    if (!repeats) check_readers(cell, address);
    const Stamp reader = cell.read & ~kFlag;
    if (traits_ & kSignals)
      keep_for_others(cell, writer, reader);
    else if (repeats && follows_all_before_it(cell))
      cell.read = kUnanimous;
    else
      cell.read = repeats && !is_ordered(reader) ? reader : 0;
    cell.write = stamp_ | (stores_undefined(address, bytes) ? kFlag : 0);
  }

 private:
  bool is_ordered(Stamp stamp) const {
    if (stamp < limits_.safe) return true;
    if (stamp < grid().first) return !order().rival(stamp);
    return (region_.is_shared() && !grid().is_in_same_cluster(stamp)) || grid().is_ordered(stamp);
  }

  bool is_in_this_tick(Stamp stamp) const { return stamp >= now.tick && !(stamp & kFlag); }

  bool follows_all_before_it(const Cell &cell) const {
    const Stamp writer = cell.write / kActor * kActor;
    return writer + kActor == now.actor && (writer == now.tick || cell.read == kUnanimous);
  }

  // Volatile shared memory keeps a warp in step. Between warps it signals only if one waits.
  bool only_keeps_step(int traits) const {
    return region_.is_shared() && !(traits & kAtomic) && !grid().checks.spins;
  }

  bool conflicts(Stamp given) const {
    const Stamp stamp = given & ~kFlag;
    if (is_ordered(stamp)) return false;
    if (stamp < grid().first) return !(traits_ & kSignals && is_signal(stamp));
    const int theirs = grid().site_of(stamp).traits, both = theirs | traits_;
    if (is_allowed_update(theirs, traits_)) return false;
    if (both & kVolatile && grid().is_in_same_warp(stamp)) return false;
    const bool loses_update =
        theirs & traits_ & kWrites && !(both & kAtomic) && !grid().checks.spins;
    if (theirs & kSignals && traits_ & kSignals) return loses_update || only_keeps_step(both);
    // A lock is often opened by a plain store after a fence.
    if (theirs & kSignals && traits_ & kWrites) return !grid().has_fenced(now.actor);
    return !(traits_ & kSignals && theirs & kWrites && grid().has_fenced(stamp));
  }

  // Of a stamp that is not ordered.
  bool is_signal(Stamp stamp) const {
    const Checks *checks = stamp < grid().first ? order().rival(stamp)->checks : &grid().checks;
    return checks && checks->sites[stamp % kActor].traits & kSignals;
  }

  // An atomic orders nothing, so what it replaces may still race with a later thread. Those
  // stamps take the place of readers, a plain access before any other.
  void keep_for_others(Cell &cell, Stamp writer, Stamp reader) {
    const auto is_recent = [&](Stamp stamp) {
      return stamp >= limits_.safe && stamp > grid().first;
    };
    const auto is_plain = [&](Stamp stamp) { return !(grid().site_of(stamp).traits & kSignals); };
    cell.read = std::max(reader, 1ul);  // or the thread's own next read would go unrecorded
    if (!is_recent(writer) || (is_plain(writer) ? grid().has_fenced(writer) : is_ordered(writer)))
      return;
    if (is_recent(reader) && is_plain(reader) && !is_plain(writer))
      second_reader(cell, limits_) = {&cell, writer};
    else if (is_recent(reader) || is_ordered(reader))
      cell.read = writer;
  }

  void check_earlier_writers(const Cell &cell, const char *address) const {
    if ((cell.write & ~kFlag) < grid().first || !cell.read) return;
    const SecondReader &second = second_reader(cell, limits_);
    for (const Stamp stamp : {cell.read & ~kFlag, second.cell == &cell ? second.stamp : 0})
      if (stamp > grid().first && grid().site_of(stamp).traits & kWrites && conflicts(stamp))
        report_conflict(stamp, true, address);
  }

  void check_readers(const Cell &cell, const char *address) {
    if ((cell.read & ~kFlag) < limits_.safe) return;
    const SecondReader &second = second_reader(cell, limits_);
    const auto counts = [&](Stamp stamp) { return conflicts(stamp); };
    for (const Stamp reader : {cell.read, second.cell == &cell ? second.stamp : 0,
                               region_.displaced_reader(address, counts)})
      if (conflicts(reader)) report_conflict(reader, false, address);
  }

  bool stores_undefined(const char *address, size_t bytes) const {
    const ThreadState *thread = grid().known_thread();
    return access_.stored && thread && !thread->copies.empty() &&
           (access_.bytes >= kCellBytes || thread->last_poison_was_undefined) &&
           is_poison(static_cast<const char *>(access_.stored) + (address - access_.address),
                     bytes);
  }

  [[noreturn]] void report_conflict(Stamp given, bool wrote, const char *address) const {
    const Stamp stamp = given & ~kFlag;
    const std::string done = element_of(access_) + passive(traits_);
    const std::string known = region_.naming.is_known() ? region_.element_at(address) : "";
    const bool is_news = !known.empty() && known != element_of(access_);
    const std::string memory = is_news ? "the host calls it " + known : "";
    if (const Operation *rival = stamp < grid().first ? order().rival(stamp) : nullptr)
      report_access(access_, done + order().describe_missing_wait(*rival),
                    {describe_rival(*rival, stamp, wrote), memory, help_for_wait(*rival)});
    if (grid().checks.is_directives) report_dependence(access_, stamp, memory);
    const Site &other = grid().site_of(stamp);
    report_access(access_,
                  std::string("a race on ") + (region_.is_shared() ? "shared" : "global") +
                      " memory: " + done + " here, in no order with another thread",
                  {"as '" + without_subscripts(other) + "', it" + passive(other.traits) + " at " +
                       place_of(other) + " by " + grid().describe_actor(stamp),
                   memory});
  }

  const Access &access_;
  Region &region_;
  const Limits &limits_;
  const int traits_;
  const Stamp stamp_;
};

}  // namespace

bool read_again(Cell &cell, const Limits &limits, int site) {
  const Stamp reader = cell.read & ~kFlag;
  if (&limits == &kLimitsOfLoans) return false;
  if (cell.read & kFlag && grid().is_of_rival_iteration(reader)) return true;
  if (!grid().checks.meets || (reader < now.tick && !grid().is_of_rival_block(reader)))
    return false;
  if (reader / kActor == now.actor / kActor) return true;
  if (reader >= now.tick) second_reader(cell, limits) = {&cell, now.actor | site};
  cell.read |= kFlag;
  return true;
}

void check_read(const Access &access, Region &region) {
  Judge judge(access, region);
  region.each_cell(access.address, access.bytes,
                   [&](Cell &cell, const char *at, size_t size) { judge.read(cell, at, size); });
}

void check_write(const Access &access, Region &region) {
  Judge judge(access, region);
  region.each_cell(access.address, access.bytes,
                   [&](Cell &cell, const char *at, size_t size) { judge.write(cell, at, size); });
}

}  // namespace cufc::sanitize
