// Chooses whether the host runs a loop in the device's place, and gives it the device's data.
#include <set>
#include <string>

#include "borrowed_values.h"
#include "captures.h"
#include "components.h"
#include "devices.h"
#include "directive_hooks.h"
#include "errors.h"
#include "mapped_memory.h"
#include "queues.h"
#include "registry.h"

namespace cufc::present {
namespace {

// As in lowering/host/directives/host_loops.py.
enum Reason : long { kHasOnlyData, kIsShort, kHasFewIterations, kMust };
enum Trait : long { kIsChanged = 1, kIsOpenEnded = 2, kNeedsEnd = 4 };

constexpr int kLaunchesBeforeStaying = 8, kLaunchesWithoutLooking = 63;
constexpr long kMostBytesOfFewIterations = 32 << 10;

struct Used {
  Layout data;
  long traits;
  Pointers pointers;
};

struct Copied {
  Mapping *mapping;
  Used part;
};

struct Stay {
  std::vector<Used> used;  // if it must reach their copies
  std::vector<BorrowedValues> borrowed;
  std::optional<devices::Place> before;
};

// How often a small loop has been launched, and since when no large one has.
struct Streak {
  int count;
  long large_launches;
  int blind_launches;  // still to come, since its data was on the device
};

struct OwnLoops {
  std::vector<Used> named;  // for the next choice
  bool uses_unnamed_data = false;
  std::vector<Stay> stays;
  Streak streaks[64] = {};  // by line
  long small_launches = 0;
};
thread_local OwnLoops own_loops;

Streak &streak_of(long line) { return own_loops.streaks[line % std::size(own_loops.streaks)]; }

struct UnlinkedLoops : std::set<std::string, std::less<>> {};

// The bytes of `data` that one mapping has. With gaps, one of the two must hold the other.
Layout overlap_of(const Layout &data, const Mapping &mapping) {
  const Layout &host = mapping.host;
  if (host.covers(data)) return data;
  if (host.has_gaps() || data.has_gaps()) return host;
  char *const first = std::max(data.first, host.first);
  return {first, std::min(data.end, host.end) - first};
}

// With those to which their components lead.
std::vector<Copied> copies_of(const Table &table, const std::vector<Used> &all) {
  std::vector<Copied> found;
  std::set<std::pair<Mapping *, long>> reached;
  const auto reach = [&](const char *address, long traits) {
    Mapping *mapping = address ? table.covering({address, 1}) : nullptr;
    if (mapping && reached.emplace(mapping, traits).second)
      found.push_back({mapping, {mapping->host, traits, {}}});
  };
  for (const Used &used : all) {
    if (used.traits & kIsOpenEnded) {
      reach(used.data.first, used.traits);
      continue;
    }
    for (Mapping *mapping : table.meeting(used.data))
      found.push_back({mapping, {overlap_of(used.data, *mapping), used.traits, used.pointers}});
    each_pointer(used.data, used.pointers, [&](char *component, long, Role role) {
      if (role != Role::other) reach(target_of(component), used.traits);
    });
  }
  for (size_t at = 0; at < found.size(); ++at) {
    const Copied parent = found[at];
    for (const auto &[component, attachment] : parent.mapping->attachments)
      if (attachment.count && parent.part.data.covers({component, 1}))
        reach(target_of(component), parent.part.traits);
  }
  return found;
}

template <class F>
void each_copy(const std::vector<Used> &used, const char *where, F visit) {
  const Order order{where, queues::stream_of(queues::kSynchronous), false};
  if (Table &table = current_table(); !devices::is_host_current()) {
    const std::lock_guard lock(table);
    for (const Copied &each : copies_of(table, used))
      if (each.mapping->shift) visit(*each.mapping, each.part, order);
  }
  queues::finish(queues::kSynchronous, order.stream);
}

void borrow_newer(const std::vector<Used> &used, const char *where, Stay &stay) {
  each_copy(used, where, [&](Mapping &mapping, const Used &part, const Order &order) {
    if (may_be_newer_on_device(mapping, part.data, mapping.seen_writes))
      stay.borrowed.emplace_back(mapping, part.data, part.pointers, order);
  });
}

// The loop may have deallocated some.
void give_back(const std::vector<BorrowedValues> &all) {
  if (all.empty()) return;
  Table &table = current_table();
  const std::lock_guard lock(table);
  for (auto each = all.rbegin(); each != all.rend(); ++each)
    if (Mapping *mapping = table.covering(each->part())) each->give_back(*mapping);
}

std::vector<Used> all_that_is_present() {
  if (devices::is_host_current()) return {};
  Table &table = current_table();
  const std::lock_guard lock(table);
  std::vector<Used> found;
  for (const Mapping *mapping : table.all()) found.push_back({mapping->host, 0, {}});
  return found;
}

void send_if_changed(Mapping &mapping, const Used &part, const Order &order) {
  if (part.traits & kIsChanged) copy_to_device(mapping, part.data, part.pointers, order);
}

// Whether a launch could not tell how much of an array to copy.
bool lacks_an_end(const std::vector<Used> &all) {
  Table &table = current_table();
  const std::lock_guard lock(table);
  return std::any_of(all.begin(), all.end(), [&](const Used &used) {
    return used.traits & kNeedsEnd && table.find(used.data).presence == Presence::absent;
  });
}

enum class Home { host, managed, device };

Home home_of(const std::vector<Used> &all) {
  if (devices::is_host_current()) return Home::host;
  Table &table = current_table();
  const std::lock_guard lock(table);
  Home home = Home::host;
  for (const Used &used : all) {
    if (!is_shared(used.data.first)) continue;
    const auto owner = owner_of(used.data.first);
    if (!owner || owner->slot != CUFC_MANAGED) return Home::device;
    home = Home::managed;
  }
  return copies_of(table, all).empty() ? home : Home::device;
}

// Each of its iterations may be long, and may call procedures that use other data.
bool are_few_iterations_small(const std::vector<Used> &all) {
  long bytes = 0;
  for (const Used &used : all) {
    if (used.pointers.fields || used.traits & kIsOpenEnded) return false;
    bytes += used.data.bytes();
  }
  if (bytes > kMostBytesOfFewIterations || devices::is_host_current() || !on_gpu()) return false;
  Table &table = current_table();
  const std::lock_guard lock(table);
  return table.all().empty();
}

// Managed pages would move to and fro if the host took a loop between two large launches.
bool is_better_on_host(Reason reason, long line, const std::vector<Used> &used) {
  if (any_capture() || (reason == kHasFewIterations && !are_few_iterations_small(used)))
    return false;
  const Home home = home_of(used);
  Streak &streak = streak_of(line);
  if (home == Home::device) streak.blind_launches = kLaunchesWithoutLooking;
  const long large_launches = launch_count - own_loops.small_launches;
  if (home == Home::managed && large_launches > streak.large_launches) streak.count = 0;
  streak.large_launches = large_launches;
  if (home == Home::device || streak.count < kLaunchesBeforeStaying) {
    streak.count += home != Home::device, ++own_loops.small_launches;
    return false;
  }
  if (home == Home::managed) backend().wait(default_stream());
  return true;
}

}  // namespace

extern "C" {

// Finding where a loop's data lies costs a tenth of a launch, and the answer seldom changes.
void cufc_may_stay(long line, bool *may_stay) {
  int &left = streak_of(line).blind_launches;
  *may_stay = !left;
  if (left) --left, ++own_loops.small_launches;
}

void cufc_name_loop_data(const Array *data, long traits, const char *fields) {
  const Layout layout(*data);
  if (!layout.is_empty())
    own_loops.named.push_back({layout, traits, {fields, data->element_bytes}});
}

// Such as a callee's private or COMMON data.
void cufc_use_unnamed_data() { own_loops.uses_unnamed_data = true; }

void cufc_choose_host(long reason, long line, const char *where, bool *stays) {
  as_statement(where, [&] {
    std::vector<Used> &named = own_loops.named;
    if (reason == kMust || lacks_an_end(named)) {
      Stay stay{named, {}, {}};
      borrow_newer(named, where, stay);
      if (own_loops.uses_unnamed_data) borrow_newer(all_that_is_present(), where, stay);
      // The loops of its callees must use the host's data too.
      stay.before = devices::visit(devices::offload_count());
      own_loops.stays.push_back(std::move(stay));
      *stays = true;
    } else if ((*stays =
                    reason != kHasOnlyData && is_better_on_host(Reason(reason), line, named))) {
      own_loops.stays.emplace_back();
    }
    if (*stays) runs::settle();
    named.clear(), own_loops.uses_unnamed_data = false;
  });
}

void cufc_end_on_host(const char *where) {
  const Stay stay = std::move(own_loops.stays.back());
  own_loops.stays.pop_back();
  if (!stay.before) return;
  devices::go_back(*stay.before);
  as_statement(where, [&] {
    each_copy(stay.used, where, send_if_changed);
    give_back(stay.borrowed);
  });
}

// The device link calls this as the program starts, if it has found no device form of a callee.
void cufc_leave_unlinked(const char *where) { immortal<UnlinkedLoops>().emplace(where); }

bool cufc_is_unlinked(const char *where) { return immortal<UnlinkedLoops>().count(where); }

}  // extern "C"
}  // namespace cufc::present
