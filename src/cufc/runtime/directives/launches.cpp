// Gives a launch the device's addresses for the host data that it has captured.
#include <cstring>
#include <limits>

#include "captures.h"
#include "data_scope.h"
#include "errors.h"
#include "launch.h"
#include "mapped_memory.h"

namespace cufc::present {
namespace {

// As in ir/lookups.py.
enum Use : long {
  kMaps = 1,
  kRequired = 2,
  kMayLackCopy = 4,
  kIfPresent = 8,
  kResult = 16,
  kSnapshot = 32,
  kWrites = 64,
  kWritesBeyond = 128,
  kIsNamed = 256,
  kHasNoEnd = 512,
  kMapsAll = 1024,
  kHasParts = 2048,
  kMayBeInUse = 4096,
  kMapsComponents = 8192,
  kWritesComponents = 16384,
};
constexpr long kScalar = kIfPresent | kResult;
constexpr long kEffects = kWrites | kWritesBeyond | kWritesComponents;
constexpr long kNoBound = std::numeric_limits<long>::max();

void move_to_copy(Array &captured, const Mapping &mapping) {
  captured.base = static_cast<char *>(captured.base) + mapping.shift;
  captured.allocator = CUFC_DEVICE;
}

// `mapping` is null if the data has no copy.
void translate(Array &captured, long use, Mapping *mapping, const Layout &touched) {
  if (use & kWritesBeyond) integers_may_be_written_unmarked = true;
  if (use & kWritesComponents) ++writes_through_components;
  if (mapping) {
    if (use & kWrites) mapping->note_written(touched);
    move_to_copy(captured, *mapping);
  } else if ((use & kMayBeInUse) && is_shared(captured.base)) {
    captured.allocator = CUFC_MANAGED;
  } else if (use & kIfPresent) {
    captured.base = nullptr;
  }
}

// `value` is the capture through which the kernel would get the host's.
bool pass_known_value(Array &value, const Mapping *mapping, const Layout &data) {
  const bool is_alone = mapping && !mapping->is_attached_to() && mapping->memory.use_count() == 1;
  const char *known = is_alone && !any_capture() ? mapping->known.of(mapping->host, data) : nullptr;
  if (!known || size_t(data.span()) > sizeof value.dimensions) return false;
  value.base = std::memcpy(value.dimensions, known, data.span());  // a scalar has none
  return true;
}

void translate_scalar(const Table &table, Array &captured, long use) {
  const Layout data(captured.base, captured.element_bytes);
  Mapping *mapping = table.covering(data);
  if (!(use & kIfPresent) || (use & kHasParts) || !pass_known_value((&captured)[-1], mapping, data))
    return translate(captured, use, mapping, data);
  captured.base = nullptr;
}

inline bool lacks_parts(const Table &table, const Array &captured, long use) {
  return (use & kHasParts) && table.find(Layout(captured)).presence == Presence::partial;
}

// Takes the first of the texts that each end with a semicolon.
std::string_view take_text(const char *&texts) {
  const std::string_view first(texts, std::strchr(texts, ';') - texts);
  texts += first.size() + 1;
  return first;
}

struct Capture {
  Array *array;
  long use;
  std::string_view spelling;
  Layout all, touched;
  bool is_sure = false;  // that the region reaches the bounds of `touched`
  bool has_end = true;
  std::string_view fields = {};  // as in Pointers

  const char *name() const { return lasting_text(spelling); }
};

// `section` is as backends/host/lookups.py writes it.
Capture capture_of(Array &array, long use, std::string_view spelling, const long *section) {
  Capture capture{&array, use, spelling, {}, {}};
  Array part;
  std::memcpy(&part, &array, offsetof(Array, dimensions) + array.rank * sizeof(cufc_dimension));
  const long *bounds = section[0] ? section + 2 : nullptr;
  for (int axis = 0; axis < array.rank; ++axis) {
    cufc_dimension &dimension = part.dimensions[axis];
    long low = dimension.lower, high = low + dimension.extent - 1;
    if ((use & kHasNoEnd) && axis == array.rank - 1) high = kNoBound;
    if (bounds) low = std::max(low, bounds[2 * axis]), high = std::min(high, bounds[2 * axis + 1]);
    if (high == kNoBound) high = low, capture.has_end = false;
    dimension.extent = high < low ? 0 : high - low + 1;
    if (dimension.extent)
      part.base = static_cast<char *>(part.base) + (low - dimension.lower) * dimension.stride;
  }
  capture.touched = Layout(part);
  capture.all = use & kHasNoEnd ? capture.touched : Layout(array);
  capture.is_sure = section[1] || array.rank == 0;
  return capture;
}

[[noreturn]] void fail_without_end(const Capture &capture) {
  fail(cudaErrorInvalidValue, std::string("cannot tell how much of the assumed-size array '") +
                                  capture.name() + "' this region uses\n  " +
                                  help(wording().name_section));
}

// Whether a region may work with a copy that lacks some of what it might touch.
bool is_enough(const Capture &capture, const Found &found) {
  const Layout &touched = capture.touched;
  const bool is_named = capture.use & kIsNamed;
  if (!is_named && (capture.is_sure || found.is_split)) return false;
  // The bounds of an assumed-size array may reach into its neighbour.
  const Layout middle(touched.first + touched.span() / 2, 1);
  return is_named || !(capture.use & kHasNoEnd) || !capture.has_end ||
         Layout(found.mapping->host.first, found.mapping->host.span()).covers(middle);
}

// Makes copies of all that is absent. Captures that overlap share one.
void map_absent(DataScope &scope, const std::vector<Capture> &captures) {
  Table &table = scope.table();
  std::vector<Clause> wanted;
  // Through an object, a kernel may reach other parts of a component that it also names.
  const bool maps_objects = std::any_of(captures.begin(), captures.end(), [](const Capture &each) {
    return each.use & kMapsComponents;
  });
  for (const Capture &capture : captures) {
    if (!(capture.use & kMaps) || capture.touched.is_empty()) continue;
    if (table.find(capture.touched).is_usable()) continue;
    const bool wants_all =
        (maps_objects || (capture.use & kMapsAll)) && table.meeting(capture.all).empty();
    Layout data = wants_all ? capture.all : capture.touched;
    // An earlier launch of this construct may have mapped less.
    for (Mapping *mapping : table.meeting(data))
      if (const Layout earlier = mapping->host; scope.unmap_implicit(*mapping))
        data = data.united_with(earlier);
    const bool is_of_objects = capture.all.covers(data);
    if (!table.meeting(data).empty()) continue;
    if (!capture.has_end) fail_without_end(capture);
    wanted.push_back({data, kImplicitCopy, capture.name(), capture.array->element_bytes});
    if (is_of_objects && !capture.fields.empty())
      wanted.back().fields = lasting_text(capture.fields);
    if (capture.use & kMapsComponents) wanted.back().flags |= kWithComponents;
  }
  for (const Clause &clause : wanted) scope.add(clause);
  scope.enter();
}

// From the first to the last of the sections that the kernel reaches through this mapping.
cufc_dimension part_of(const Table &table, const Capture &capture, const Mapping &mapping) {
  const char *first = mapping.host.first, *end = mapping.host.end;
  for (const Mapping *other : table.meeting(capture.touched))
    if (other->shift == mapping.shift)
      first = std::min<const char *>(first, other->host.first),
      end = std::max<const char *>(end, other->host.end);
  const long size = std::max<long>(capture.array->element_bytes, 1);
  const char *const base = static_cast<const char *>(capture.array->base);
  return {(first - base) / size, (end - first + size - 1) / size, 0};
}

void translate_array(const Table &table, const Capture &capture) {
  Layout touched = capture.touched;
  const Found found = table.find(touched);
  const bool is_missing = found.presence == Presence::absent && !(capture.use & kMayLackCopy);
  if (is_missing || (found.presence == Presence::partial && !is_enough(capture, found)))
    fail_not_present(table, touched, capture.name());
  if (!capture.has_end && found.mapping) {
    if (found.mapping->flags & kIsImplicit) fail_without_end(capture);
    touched = found.mapping->host;
  }
  if (found.presence == Presence::partial && (capture.use & kWrites))
    for (Mapping *section : table.meeting(touched)) section->note_written(touched);
  Array &array = *capture.array;
  const bool is_partial = found.mapping && (found.presence == Presence::partial ||
                                            !found.mapping->host.covers(capture.all));
  const bool has_part = is_partial && capture.has_end && array.rank < CUFC_MAX_RANK;
  if (has_part) array.dimensions[array.rank] = part_of(table, capture, *found.mapping);
  translate(array, capture.use, found.mapping, touched);
  if (has_part) array.allocator = Part::kIsGiven;
}

void take_snapshot(DataScope &scope, const Capture &capture) {
  const Layout &data = capture.touched;
  if (!capture.has_end) fail_without_end(capture);
  if (data.is_empty() || is_shared(data.first)) return;
  const long shift = static_cast<char *>(scope.borrow(data.span())) - data.first;
  move_bytes(data.plan(shift, 0), {scope.order().where, scope.order().stream, false});
  capture.array->base = static_cast<char *>(capture.array->base) + shift;
}

}  // namespace

extern "C" bool cufc_find_copies(Array *captured, long count, const long *uses, DataScope *scope) {
  constexpr long kMost = 512;  // a launch has room for no more addresses
  Mapping *mappings[kMost];
  if (count > kMost) return false;
  Table &table = scope->table();
  const std::lock_guard lock(table);
  if (scope->must_take_turn()) return false;
  for (long at = 0; at < count; ++at) {
    const long use = uses[at];
    if (!use || !captured[at].base) continue;
    if (lacks_parts(table, captured[at], use)) return false;
    if (use & kScalar) continue;
    if (use & (kSnapshot | kHasNoEnd)) return false;
    const Found found = table.find(Layout(captured[at]));
    if (!found.is_usable()) return false;
    mappings[at] = found.mapping;
  }
  for (long at = 0; at < count; ++at) {
    const long use = uses[at];
    if (!use || !captured[at].base) continue;
    if (use & kScalar)
      translate_scalar(table, captured[at], use);
    else if (use & kEffects || !mappings[at])
      translate(captured[at], use, mappings[at], Layout(captured[at]));
    else
      move_to_copy(captured[at], *mappings[at]);
  }
  return true;
}

extern "C" void cufc_map_captures(Array *captured, long count, const long *uses,
                                  const long *sections, const char *texts, DataScope *scope,
                                  const char *where) {
  std::vector<Capture> captures;
  captures.reserve(count);
  for (long at = 0; at < count; ++at) {
    if (!uses[at]) continue;
    const std::string_view spelling = take_text(texts), fields = take_text(texts);
    if (captured[at].base)
      captures.emplace_back(capture_of(captured[at], uses[at], spelling, sections)).fields = fields;
    sections += 2 + sections[0];
  }
  as_statement(where, [&] {
    Table &table = scope->table();
    std::unique_lock lock(table);
    const auto needs_copy = [&](const Capture &capture) {
      return capture.use & kMaps && !table.find(capture.touched).is_usable();
    };
    if (scope->must_take_turn() || std::any_of(captures.begin(), captures.end(), needs_copy))
      scope->take_turn(lock);
    map_absent(*scope, captures);
    for (const Capture &capture : captures) {
      if (lacks_parts(table, *capture.array, capture.use))
        fail_not_present(table, capture.all, capture.name());
      if (capture.use & kScalar)
        translate_scalar(table, *capture.array, capture.use);
      else if (capture.use & kSnapshot)
        take_snapshot(*scope, capture);
      else
        translate_array(table, capture);
    }
  });
}

extern "C" Stream cufc_default_stream() { return default_stream(); }

}  // namespace cufc::present
