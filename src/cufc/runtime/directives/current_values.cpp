// Gives the host the device's value of a scalar that steers a compute construct.
#include <cstring>

#include "devices.h"
#include "errors.h"
#include "gpu_backend.h"
#include "mapped_memory.h"
#include "runs.h"

namespace cufc::present {
namespace {

// As in ir/lookups.py.
enum Doubt : long { kIfWrittenBeyond = 1, kInAnyCase = 2, kIfManaged = 4, kIfAttached = 8 };

// With the values around it, since a loop on the host often takes its bounds from one after
// another.
Layout worth_fetching(const Mapping &mapping, const Layout &data) {
  constexpr long kBytes = FetchedValues::kMostBytes;
  char *const page = data.first - reinterpret_cast<uintptr_t>(data.first) % kBytes;
  char *const first = std::max(page, mapping.host.first);
  const Layout block(first, std::min(page + kBytes, mapping.host.end) - first);
  const bool is_usable = block.covers(data) && mapping.host.covers(block);
  return is_usable && mapping.known.is_settled(block) ? block : data;
}

// What transfers have left in the copy. Null if it never got a value there, and so the program can
// only mean the host's.
const char *transferred_value(Mapping &mapping, const Layout &data, const Order &order) {
  KnownValues &known = mapping.known;
  if (!known.given.cover(data)) return nullptr;
  if (const char *found = known.after_last_transfer(mapping.host, data)) return found;
  const bool can_wait = !is_capturing(order.stream);
  if (!can_wait && (!known.is_settled(data) || !mapping.memory)) return nullptr;
  const Layout block = worth_fetching(mapping, data);
  const char *const copy = block.first + mapping.shift;
  std::string bytes(block.span(), '\0');
  const Plan plan = plan_bytes(bytes.data(), copy, bytes.size());
  if (observer)
    observer->peek(mapping, block, bytes.data());
  else if (can_wait)
    runs::do_in_passing(order.stream, [&] { move_bytes(plan, order); });
  else if (on_gpu())
    gpu::set_beside_captures(bytes.data(), copy, bytes.size());
  else
    backend().queue_copy(plan, 0);
  known.fetched.keep(block.first, std::move(bytes));
  return known.fetched.of(data);
}

// Gives the shift of the copy if only that has the value. Otherwise it stores the value.
long find_value(void *value, const Layout &data, long doubts, const Order &order) {
  const Stream stream = order.stream;
  const char *source = data.first;
  Table &table = table_of(device_facts().current_device());  // the construct has updated it
  std::unique_lock lock(table, std::defer_lock);
  if (!table.is_known_absent(data.first)) lock.lock();
  if (Mapping *mapping = lock ? table.covering(data) : nullptr) {
    const bool may_be_reached =
        (doubts & kIfAttached) || ((doubts & kIfWrittenBeyond) && integers_may_be_written_unmarked);
    // A graph that is being captured cannot wait for a value.
    const bool is_open = (mapping->may_change_unseen || !mapping->memory) && !is_capturing(stream);
    const bool is_unmarked =
        is_open || (doubts & kInAnyCase) || (may_be_reached && mapping->is_attached_to());
    if (mapping->shift && (is_unmarked || mapping->may_be_written(data))) return mapping->shift;
    const char *known = mapping->shift ? transferred_value(*mapping, data, order) : nullptr;
    if (known && std::memcmp(known, source, data.span())) {
      if (observer) observer->steers(*mapping, data);
      source = known;
    }
  } else if (doubts & kIfManaged) {  // a launch may still be changing it
    lock = {};
    if (is_shared(data.first)) backend().wait(stream);
  }
  std::memcpy(value, source, data.span());
  return 0;
}

// As large as cufc_answer.
struct Answer {
  long words[16];
};

}  // namespace

extern "C" Answer cufc_current_value(const char *data, long bytes, long doubts, Stream stream,
                                     const char *where) {
  Answer answer;
  const Order order{where, stream, false};
  as_statement(where, [&] {
    if (devices::is_host_current())
      std::memcpy(&answer, data, bytes);
    else if (const long shift = find_value(&answer, {data, bytes}, doubts, order))
      move_bytes(plan_bytes(&answer, data + shift, bytes), order);
  });
  return answer;
}

// Memory that is shared counts, since a launch may be using it.
extern "C" long cufc_is_mapped(const char *data) {
  if (devices::is_host_current()) return true;
  Table &table = current_table();
  const std::lock_guard lock(table);
  return table.find({data, 1}).presence != Presence::absent;
}

}  // namespace cufc::present
