#include "mirrors.h"

#include <strings.h>
#include <unwind.h>

#include <algorithm>

namespace cufc::sanitize {
namespace {

constexpr size_t kMostEnded = 256;

size_t host_cell_count(const Mirror &mirror) { return mirror.host.bytes / kCellBytes + 2; }

void detach_from_device(Mirror &mirror) {
  if (!mirror.device) return;
  auto &all = mirror.device->mirrors;
  all.erase(std::find(all.begin(), all.end(), &mirror));
  mirror.device = nullptr;
}

}  // namespace

// The unwinder gives each frame with its stack pointer, which is the top of the frame before.
Frame Frame::holding(const void *address) {
  struct Search {
    unsigned long address;
    Frame found;
  } search{reinterpret_cast<unsigned long>(address), {}};
  if (address < &search) return {};
  const auto visit = [](_Unwind_Context *context, void *given) {
    Search &search = *static_cast<Search *>(given);
    if (_Unwind_GetCFA(context) <= search.address) {
      search.found.function = _Unwind_GetRegionStart(context);
      return _URC_NO_REASON;
    }
    search.found.top = _Unwind_GetCFA(context);
    search.found.return_address = _Unwind_GetIP(context);
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  return search.found.top ? search.found : Frame{};
}

// Another thread's stack cannot be looked at.
bool Mirror::is_in_scope() const {
  if (!frame.top) return true;
  return thread == std::this_thread::get_id() ? Frame::holding(host.begin) == frame : !!device;
}

std::string Mirror::element_at(const char *address) const {
  if (host.naming.is_known()) return host.naming.element_at(address);
  if (name == kNoName) return "byte " + std::to_string(address - host.begin) + " of mapped data";
  if (long(host.bytes) <= element_bytes) return "'" + name + "'";
  return (element_bytes > 1 ? "element " : "byte ") +
         std::to_string((address - host.begin) / element_bytes + 1) + " of '" + name + "'";
}

std::string Mirror::describe_part() const {
  if (name == kNoName) return "these " + std::to_string(host.bytes) + " bytes";
  const Naming &naming = host.naming;
  std::string part = "'" + name + "'";
  if (naming.is_known() && naming.begin == host.begin && naming.bytes() == long(host.bytes))
    part = has_gaps ? part : naming.with_bounds();
  else if (naming.is_known())
    part += ", from " + element_at(host.begin) + " to " + element_at(host.begin + host.bytes - 1);
  return part;
}

std::string Mirror::describe() const {
  if (!device) return describe_ended();
  return "since " + start.place() + ", the device has a copy of " + describe_part();
}

std::string Mirror::describe_ended() const {
  const std::string from = lost_from.place(), until = lost_until.place();
  return (from == until ? "for the construct at " : "from " + from + " until ") + until +
         ", the device had a copy of " + describe_part();
}

// A name that was given for other data at this address does not count.
Naming Mirrors::naming_of(const Mirror &mirror) const {
  const auto after = namings_.upper_bound(mirror.host.begin);
  if (after == namings_.begin()) return {};
  const Naming &array = std::prev(after)->second;
  const size_t letters = array.name.size();
  const bool is_same = !strncasecmp(array.name.c_str(), mirror.name.c_str(), letters) &&
                       (mirror.name.size() == letters || mirror.name[letters] == '(');
  const bool holds_it = mirror.host.begin + mirror.host.bytes <= array.begin + array.bytes();
  return is_same && holds_it ? array : Naming{};
}

Mirror &Mirrors::add(Mirror given) {
  given.host.naming = naming_of(given);
  each_meeting(given.host.begin, given.host.bytes, [&](Mirror &old) {
    const bool interleaves = old.has_gaps || given.has_gaps;
    if (old.device && interleaves) return;
    const bool is_same = old.host.begin == given.host.begin && old.host.bytes == given.host.bytes;
    if (is_same && !interleaves && old.is_in_scope()) {
      std::swap(old.host.cells, given.host.cells);
      std::swap(old.host.byte_cells, given.host.byte_cells);
      std::swap(old.seen, given.seen);
      given.last_fetch = old.last_fetch, given.last_loss = old.last_loss;
      given.lost_from = old.lost_from, given.lost_until = old.lost_until;
    }
    remove(old);
  });
  if (!given.host.cells) given.host.cells = new_cells(host_cell_count(given));
  const char *const end = given.host.begin + given.host.bytes;
  Mirror &mirror = given.has_gaps ? gapped_.emplace_back(std::move(given))
                                  : dense_.emplace(end, std::move(given)).first->second;
  mirror.device->mirrors.push_back(&mirror);
  return mirror;
}

Mirror *Mirrors::find(const char *begin, long shift) {
  Mirror *found = nullptr;
  each_meeting(begin, 1, [&](Mirror &each) {
    if (each.device && each.host.begin == begin && each.shift == shift) found = &each;
  });
  return found;
}

void Mirrors::end(Mirror &mirror, bool is_kept) {
  if (!is_kept) return remove(mirror);
  detach_from_device(mirror);
  mirror.lost_from = mirror.start, mirror.lost_until = Trace::here();
  ended_.push_back(&mirror);
  if (ended_.size() > kMostEnded) remove(*ended_.front());
}

void Mirrors::clear() {
  while (!dense_.empty()) remove(dense_.begin()->second);
  while (!gapped_.empty()) remove(gapped_.front());
}

void Mirrors::remove(Mirror &mirror) {
  if (!mirror.device) ended_.remove(&mirror);
  detach_from_device(mirror);
  delete_cells(mirror.host.cells, host_cell_count(mirror));
  delete_cells(mirror.host.byte_cells, mirror.host.bytes + kCellBytes);
  if (mirror.has_gaps)
    gapped_.remove_if([&](const Mirror &each) { return &each == &mirror; });
  else
    dense_.erase(mirror.host.begin + mirror.host.bytes);
}

}  // namespace cufc::sanitize
