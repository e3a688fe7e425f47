#include "transfers.h"

#include <algorithm>

#include "host.h"
#include "mappings.h"
#include "staleness.h"

namespace cufc::sanitize {
namespace {

std::string doing(bool writes) {
  const std::string what = order().running().what;
  return "this " + what + (what == "release" ? " frees " : writes ? " writes " : " reads ");
}

[[noreturn]] void report_rival(const Region &region, const char *address, bool writes, Stamp stamp,
                               bool rival_writes) {
  const Operation &rival = *order().rival(stamp);
  report_on_host(
      doing(writes) + region.element_at(address) + order().describe_missing_wait(rival),
      {describe_rival(rival, stamp, rival_writes), region.describe(), help_for_wait(rival)});
}

// A transfer between the two sides of a mirror has checks of its own.
void check_mirrors_in(Region &region, const char *address, size_t bytes, bool writes) {
  if (region.mirrors.empty()) return;
  order().remember_running();
  if (Transfer::is_running) return;
  for (Mirror *mirror : region.mirrors) catch_up(*mirror, address - mirror->shift, bytes);
  if (writes) return;
  region.each_cell(address, bytes, [&](const Cell &cell, const char *at, size_t size) {
    if (!(cell.write & kFlag) || is_undefined(cell, at, size)) return;
    if (const auto verdict = judge_on_device(region, at, size, true))
      report_on_host(doing(false) + region.element_at(at) + ", but " + verdict->problem,
                     verdict->notes);
  });
}

void check_host_side(const char *row, size_t bytes, bool writes) {
  check_against_destinations(row, bytes, writes);
  if (Transfer::is_running) return;
  mirrors().each_meeting(row, bytes, [&](Mirror &mirror) {
    check_on_host(mirror, {row, bytes, writes, kOnlyCopies, nullptr, true});
  });
}

bool is_rival(Stamp stamp) { return (stamp & ~kFlag) >= order().safe() && order().rival(stamp); }

void read(Region &region, const char *address, size_t bytes) {
  check_mirrors_in(region, address, bytes, false);
  const Stamp stamp = order().running().first, safe = order().safe();
  region.each_cell(address, bytes, [&](Cell &cell, const char *at, size_t size) {
    if (cell.write >= safe && is_rival(cell.write))
      report_rival(region, at, false, cell.write, true);
    if ((cell.read & ~kFlag) >= safe && is_rival(cell.read)) region.displace(cell, at, size);
    cell.read = stamp;
  });
}

// `is_defined(address, size)` tells what the bytes will be.
template <class F>
void write(Region &region, const char *address, size_t bytes, F is_defined) {
  check_mirrors_in(region, address, bytes, true);
  const Stamp stamp = order().running().first, safe = order().safe();
  region.each_cell(address, bytes, [&](Cell &cell, const char *at, size_t size) {
    if (cell.write >= safe && is_rival(cell.write))
      report_rival(region, at, true, cell.write, true);
    if ((cell.read & ~kFlag) >= safe) {
      const Stamp reader = is_rival(cell.read) ? cell.read : region.displaced_reader(at, is_rival);
      if (reader) report_rival(region, at, true, reader, false);
    }
    cell = {is_defined(at, size) ? stamp : stamp | kFlag, 0};
  });
}

// Null for ordinary memory.
Region *opened(const char *base, bool writes) {
  Region *region = regions().find(base);
  if (!region) return nullptr;
  const std::string &name = writes ? operands().destination : operands().source;
  if (region->is_freed)
    report_on_host(
        doing(writes) + (name.empty() ? "memory" : "'" + name + "'") + ", which is freed",
        {region->describe()});
  regions().open(*region), watch(*region);
  return region;
}

void require_room(const Region &region, const char *row, size_t bytes, bool writes) {
  if (region.holds(row, bytes)) return;
  const std::string &name = writes ? operands().destination : operands().source;
  report_on_host(doing(writes) + (name.empty() ? "" : "'" + name + "' ") + "outside its allocation",
                 {region.describe()});
}

void require_written(Region &region, const char *start, long bytes, long element_bytes,
                     const std::string &note) {
  if (region.host_reaches()) return;
  for (const char *at = start; at < start + bytes; at += element_bytes)
    if (is_poison(at, element_bytes))
      region.each_cell(at, element_bytes, [&](const Cell &cell, const char *part, size_t size) {
        if (is_undefined(cell, part, size))
          report_on_host(doing(false) + region.element_at(at) + ", which nothing has written",
                         {note, region.describe()});
      });
}

}  // namespace

Operands &operands() {
  thread_local Operands own;
  return own;
}

std::vector<HostVariable> &host_variables() {
  thread_local std::vector<HostVariable> own;
  return own;
}

void check_host_room(const char *start, long bytes, bool writes) {
  auto &all = host_variables();
  const auto found = std::find_if(all.rbegin(), all.rend(),
                                  [&](const HostVariable &each) { return each.start == start; });
  if (found == all.rend()) return;
  const long offset = start - found->first;
  if (bytes && (offset < 0 || offset + bytes > found->bytes))
    report_on_host(
        std::string("this copy ") + (writes ? "writes" : "reads") + " '" + found->name +
            "' out of bounds",
        {"it takes bytes " + std::to_string(offset) + " to " + std::to_string(offset + bytes - 1) +
         ", but there are " + std::to_string(found->bytes)});
  all.erase(std::next(found).base());
}

void check_copy(const Plan &plan, bool is_queued) {
  Region *from = opened(plan.from.base, false), *to = opened(plan.to.base, true);
  const bool is_from_device = from && !from->host_reaches(),
             is_to_device = to && !to->host_reaches();
  // The host's memory has no record of what is defined. Poison there counts once it may be ours.
  static bool host_has_poison = false;
  each_row(plan, [&](const char *to_row, const char *from_row) {
    if (from)
      require_room(*from, from_row, plan.width, false), read(*from, from_row, plan.width);
    else
      check_host_side(from_row, plan.width, false);
    if (is_from_device && !is_to_device && !host_has_poison)
      from->each_cell(from_row, plan.width, [&](const Cell &cell, const char *at, size_t size) {
        host_has_poison |= is_undefined(cell, at, size);
      });
    if (!to) return check_host_side(to_row, plan.width, true);
    require_room(*to, to_row, plan.width, true);
    write(*to, to_row, plan.width, [&](const char *at, size_t size) {
      const char *source = from_row + (at - to_row);
      if (!is_poison(source, size)) return true;
      if (!is_from_device) return !host_has_poison || size < kCellBytes;
      bool is_defined = false;
      from->each_cell(source, size, [&](const Cell &cell, const char *part, size_t bytes) {
        is_defined |= !is_undefined(cell, part, bytes);
      });
      return is_defined;
    });
  });
  // CUDA has read an ordinary source by the time that its call returns.
  if (!to && is_queued) watch_destination(plan, operands().array);
  if (to && !to->naming.is_known() && operands().array.begin == to->begin)
    to->naming = operands().array;
}

void check_reduction(const char *numbers, long count, long element_bytes) {
  Region *region = opened(numbers, false);
  if (!region) return;
  require_room(*region, numbers, count * element_bytes, false);
  read(*region, numbers, count * element_bytes);
  require_written(*region, numbers, count * element_bytes, element_bytes,
                  operands().source.empty() ? "" : "it reduces '" + operands().source + "'");
}

void check_library_operand(const char *routine, const libraries::Operand &operand) {
  const char *const start = static_cast<const char *>(operand.start);
  const auto which = [&] {
    return std::string("it is the argument '") + operand.name + "' of " + routine;
  };
  Region *region = opened(start, operand.is_written);
  if (!region)
    report_on_host(doing(operand.is_written) + "memory that the device cannot reach", {which()});
  const long bytes = (operand.count - 1) * operand.pitch + operand.width;
  if (!region->holds(start, bytes))
    report_on_host(doing(operand.is_written) + "'" + operand.name + "' outside its allocation",
                   {which() + ", whose sizes span " + std::to_string(bytes) + " bytes from byte " +
                        std::to_string(start - region->begin),
                    region->describe()});
  for (long column = 0; column < operand.count; ++column) {
    const char *const at = start + column * operand.pitch;
    if (operand.is_written) {
      write(*region, at, operand.width, [](const char *, size_t) { return true; });
    } else {
      read(*region, at, operand.width);
      require_written(*region, at, operand.width, operand.element_bytes, which());
    }
  }
}

void report_library_overlap(const char *routine, const char *written, const char *read,
                            const char *address) {
  const Region &region = *regions().find(address);
  report_on_host(
      doing(true) + region.element_at(address) + ", which it also reads",
      {std::string("the arguments '") + written + "' and '" + read + "' of " + routine + " overlap",
       region.describe(), "help: copy '" + std::string(read) + "' first, and pass the copy"});
}

void check_lifetime(Region &region) {
  write(region, region.begin, region.bytes, [](const char *, size_t) { return false; });
}

}  // namespace cufc::sanitize

extern "C" void cufc_name_operands(const char *destination, const char *source) {
  cufc::sanitize::operands() = {destination, source, {}};
}
