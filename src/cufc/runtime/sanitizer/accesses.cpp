// Judges the accesses of a kernel that its own checks could not pass.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "grid.h"
#include "host.h"
#include "transfers.h"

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

Grid &grid() { return *Grid::running; }

std::string element_of(const Access &access) {
  return with_subscripts(grid().checks.sites[access.site], access.axes, access.rank);
}

std::string passive(int traits) {
  return traits & kWrites ? traits & kReads ? " is updated" : " is written" : " is read";
}

[[noreturn]] void report_access(const Access &access, const std::string &message, Notes notes) {
  const Site &site = grid().checks.sites[access.site];
  Notes all = grid().describe_context(site);
  if (access.rank && access.base)
    all.push_back("its bounds are " + with_bounds(site, access.axes, access.rank));
  all.insert(all.end(), notes.begin(), notes.end());
  report(place_of(site), message, all);
}

std::string describe_arguments() {
  return operands().source.empty() ? "" : "the launch's arguments are " + operands().source;
}

Region *region_of(const View &view) {
  if (!view.limits) return nullptr;
  if (view.limits == &now.shared) return grid().shared_region(view.begin);
  static Region *last = nullptr;
  static Stamp launch = 0;
  if (launch != grid().first || !last || last->begin != view.begin)
    last = regions().find(view.begin), launch = grid().first;
  return last;
}

[[noreturn]] void report_outside(const Access &access, const Region *region) {
  const Site &site = grid().checks.sites[access.site];
  const std::string element = element_of(access), done = element + passive(site.traits);
  if (access.view.limits && !region)
    report_access(access, done + " by a kernel, but is in host memory", {describe_arguments()});
  if (region && region->is_freed)
    report_access(access, done + ", but its memory is freed", {region->describe()});
  const std::string memory = !region                      ? "the thread's own variable"
                             : grid().is_dynamic(*region) ? "the dynamic shared memory"
                             : region->is_shared()        ? "the shared variable"
                                                          : "the allocation";
  const long offset = access.address - access.view.begin;
  report_access(access, element + " is out of bounds: it lies outside " + memory + " behind it",
                {"it takes bytes " + std::to_string(offset) + " to " +
                     std::to_string(offset + access.bytes - 1) + ", but there are " +
                     std::to_string(access.view.bytes),
                 region ? region->describe() : ""});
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
    return stamp < grid().first ? !order().rival(stamp) : grid().is_ordered(stamp);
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
    if (stamp < grid().first)
      report_access(access_, done + " with no wait for another stream",
                    {describe_rival(*order().rival(stamp), stamp, wrote), memory});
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

// The host's stores to managed memory are not recorded. A small integer may equal the poison by
// chance, but hardly beside another.
bool can_tell_undefined(const Access &access, const Region &region, const Site &site) {
  if (region.is_adopted) return false;
  if (!region.host_reaches() || site.traits & kIsReal || site.part_bytes >= 8) return true;
  if (site.part_bytes < kCellBytes) return false;
  const char *before = access.address - kCellBytes, *after = access.address + access.bytes;
  const bool has_before = region.holds(before, kCellBytes),
             has_after = region.holds(after, kCellBytes);
  return (has_before && is_poison(before, kCellBytes)) ||
         (has_after && is_poison(after, kCellBytes)) || !(has_before || has_after);
}

bool has_undefined_part(const Access &access, Region &region, const Site &site) {
  const Stamp born = region.is_shared() ? grid().block().first : 1;
  bool found = false;
  for (long at = 0; at < access.bytes && !found; at += site.part_bytes) {
    const long bytes = std::min<long>(site.part_bytes, access.bytes - at);
    if (!is_poison(access.address + at, bytes)) continue;
    found = true;
    region.each_cell(access.address + at, bytes, [&](Cell &cell, const char *part, size_t size) {
      found &= is_undefined(cell, part, size, born);
    });
  }
  return found && can_tell_undefined(access, region, site);
}

void note_undefined_read(const Access &access, const Region &region, const Site &site) {
  if (!(site.traits & kCopies))
    report_access(access, element_of(access) + " is read, but nothing has written it",
                  {region.describe()});
  auto &copies = grid().thread().copies;
  const auto is_same = [&](const UndefinedCopy &each) { return each.site == access.site; };
  copies.erase(std::remove_if(copies.begin(), copies.end(), is_same), copies.end());
  copies.push_back({access.site, {access.axes, access.axes + access.rank}, &region});
}

}  // namespace

bool read_again(Cell &cell, const Limits &limits, int site) {
  const Stamp reader = cell.read & ~kFlag;
  if (!grid().checks.meets || (reader < now.tick && !grid().is_of_rival_block(reader)))
    return false;
  if (reader / kActor == now.actor / kActor) return true;
  if (reader >= now.tick) second_reader(cell, limits) = {&cell, now.actor | site};
  cell.read |= kFlag;
  return true;
}

View find_view(const void *address) {
  if (const Region *region = grid().shared_region(address))
    return {region->begin, region->bytes, region->cells, &now.shared};
  if (Region *region = regions().find(address)) {
    regions().open(*region), watch(*region);
    Cell *cells = grid().is_at_rest(*region) ? nullptr : region->cells;
    return {region->begin, region->is_freed ? 0 : region->bytes, cells, &now.global};
  }
  const char *given = static_cast<const char *>(address);
  if (auto after = grid().own_memory.upper_bound(given); after != grid().own_memory.begin())
    if (const View &view = (--after)->second; given <= view.begin + view.bytes) return view;
  return {const_cast<char *>(given), 0, nullptr, &now.global};
}

// A stack is used again and again, so a view replaces those that it overlaps.
void remember_own(View view) {
  auto &known = grid().own_memory;
  auto first = known.lower_bound(view.begin);
  if (first != known.end() && first->first == view.begin && first->second.bytes == view.bytes)
    return;
  if (first != known.begin() &&
      std::prev(first)->first + std::prev(first)->second.bytes > view.begin)
    --first;
  known.erase(first, known.lower_bound(view.begin + view.bytes));
  known[view.begin] = view;
  std::fill_n(now.known, kKnownViews, KnownView{});
}

void refuse(const Access &access) {
  const Site &site = grid().checks.sites[access.site];
  if (!access.base)
    report_access(access,
                  element_of(access) + " is used, but '" + without_subscripts(site) +
                      "' is not allocated, not associated or not present",
                  {describe_arguments()});
  for (int number = 0; number < access.rank; ++number) {
    const Axis &axis = access.axes[number];
    if (0ul + axis.at - axis.lower < 0ul + axis.extent) continue;
    const Region *region = regions().find(access.base);
    report_access(access,
                  element_of(access) + " is out of bounds: subscript " +
                      std::to_string(dimension_of(site, number)) + " is not in " +
                      bounds_text(axis),
                  {region ? region->describe() : ""});
  }
  report_outside(access, region_of(access.view));
}

void check(const Access &access) {
  Region *region = region_of(access.view);
  const Site &site = grid().checks.sites[access.site];
  if (!region) {
    if (site.traits & kReads && !(site.traits & kCopies))
      check_use(access.site, access.address, access.bytes);
    return;
  }
  Judge judge(access, *region);
  if (site.traits & kReads) {
    region->each_cell(access.address, access.bytes,
                      [&](Cell &cell, const char *at, size_t size) { judge.read(cell, at, size); });
    const bool is_undefined = has_undefined_part(access, *region, site);
    if (is_undefined) note_undefined_read(access, *region, site);
    if (grid().known_thread() && access.bytes < kCellBytes &&
        is_poison(access.address, access.bytes))
      grid().thread().last_poison_was_undefined = is_undefined;
  }
  if (site.traits & kWrites)
    region->each_cell(access.address, access.bytes, [&](Cell &cell, const char *at, size_t size) {
      judge.write(cell, at, size);
    });
}

void check_use(int number, const void *value, long bytes) {
  const ThreadState *thread = grid().known_thread();
  if (!thread || thread->copies.empty()) return;
  const Site *sites = grid().checks.sites, &site = sites[number];
  bool is_undefined = false;
  for (long at = 0; at < bytes; at += site.part_bytes)
    is_undefined |= is_poison(static_cast<const char *>(value) + at, site.part_bytes);
  if (!is_undefined || (bytes < kCellBytes && !thread->last_poison_was_undefined)) return;
  const UndefinedCopy *origin = &thread->copies.back();
  for (const UndefinedCopy &each : thread->copies)
    if (!std::strcmp(sites[each.site].holder, site.holder)) origin = &each;
  const Site &read = sites[origin->site];
  const Axis *axes = origin->axes.data();
  const int rank = origin->axes.size();
  Notes notes = grid().describe_context(site);
  notes.insert(
      notes.end(),
      {"it was copied at " + place_of(read) +
           (*site.holder ? ", and is now in '" + (site.holder + std::string("'")) : ""),
       rank ? "its bounds are " + with_bounds(read, axes, rank) : "", origin->region->describe()});
  report(place_of(site), with_subscripts(read, axes, rank) + " is used, but nothing has written it",
         notes);
}

}  // namespace cufc::sanitize
