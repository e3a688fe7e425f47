// Gives the host the newest value of a scalar that steers a compute construct.
#include <cstring>

#include "devices.h"
#include "errors.h"
#include "mapped_memory.h"

namespace cufc::present {
namespace {

// As in ir/host.py.
enum Doubt : long { kIfWrittenBeyond = 1, kAlways = 2, kIfManaged = 4, kIfAttached = 8 };

// Waits for managed data that a launch may still be changing.
long shift_of_newest(const Layout &data, long doubts, Stream stream) {
  if (devices::is_host_current()) return 0;
  Table &table = table_of(backend().current_device());  // the construct has updated it
  std::unique_lock lock(table);
  if (const Mapping *mapping = table.covering(data)) {
    const bool may_be_reached =
        (doubts & kIfAttached) || ((doubts & kIfWrittenBeyond) && integers_may_be_written_unmarked);
    const bool is_unmarked = (doubts & kAlways) || (may_be_reached && mapping->is_attached_to());
    return is_unmarked || mapping->may_be_written(data) ? mapping->shift : 0;
  }
  lock.unlock();
  if ((doubts & kIfManaged) && is_shared(data.first)) backend().wait(stream);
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
    if (const long shift = shift_of_newest({data, bytes}, doubts, stream))
      move_bytes(plan_bytes(&answer, data + shift, bytes), {where, stream, false},
                 "device to host");
    else
      std::memcpy(&answer, data, bytes);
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
