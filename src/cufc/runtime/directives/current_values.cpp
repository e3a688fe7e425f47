// Gives the host the device's value of a scalar that steers a compute construct.
#include <cstring>

#include "devices.h"
#include "errors.h"
#include "mapped_memory.h"

namespace cufc::present {
namespace {

// As in ir/lookups.py.
enum Doubt : long { kIfWrittenBeyond = 1, kAlways = 2, kIfManaged = 4, kIfAttached = 8 };

// Gives the shift of the copy if only that has the value. Otherwise it stores the value.
long find_value(void *value, const Layout &data, long doubts, Stream stream) {
  const char *source = data.first;
  Table &table = table_of(backend().current_device());  // the construct has updated it
  std::unique_lock lock(table);
  if (const Mapping *mapping = table.covering(data)) {
    const bool may_be_reached =
        (doubts & kIfAttached) || ((doubts & kIfWrittenBeyond) && integers_may_be_written_unmarked);
    // A graph that is being captured cannot wait for a value.
    const bool is_open = (mapping->may_change_unseen || !mapping->memory) && !is_capturing(stream);
    const bool is_unmarked =
        is_open || (doubts & kAlways) || (may_be_reached && mapping->is_attached_to());
    if (mapping->shift && (is_unmarked || mapping->may_be_written(data))) return mapping->shift;
    const char *known = mapping->known.after_last_transfer(mapping->host, data);
    if (known && mapping->shift && std::memcmp(known, source, data.span())) {
      if (observer) observer->steers(*mapping, data);
      source = known;
    }
  } else if (doubts & kIfManaged) {  // a launch may still be changing it
    lock.unlock();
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
  as_statement(where, [&] {
    if (devices::is_host_current())
      std::memcpy(&answer, data, bytes);
    else if (const long shift = find_value(&answer, {data, bytes}, doubts, stream))
      move_bytes(plan_bytes(&answer, data + shift, bytes), {where, stream, false},
                 "device to host");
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
