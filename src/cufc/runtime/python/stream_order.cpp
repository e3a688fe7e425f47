#include "stream_order.h"

#include "arrays.h"
#include "captures.h"
#include "commands.h"
#include "cpu_streams.h"
#include "errors.h"

extern "C" {

int cufc_event_create_with_flags(long *event, int flags);
int cufc_event_destroy(const long *event);

int cufc_python_follow(cufc::Stream later, cufc::Stream earlier) {
  using namespace cufc;
  long event;
  if (const int status = cufc_event_create_with_flags(&event, cudaEventDisableTiming))
    return status;
  const int status = status_of([&] {
    if (!on_gpu()) cpu::flags_of_stream(earlier), cpu::flags_of_stream(later);  // they must exist
    submit(EventRecord{event, cudaEventRecordDefault}, earlier);
    submit(EventWait{event, cudaEventWaitDefault}, later);
  });
  return status ? (cufc_event_destroy(&event), status) : cufc_event_destroy(&event);
}
}

namespace cufc::python {
namespace {

// A capture runs nothing, and allows no tie with the legacy stream.
void order_defaults(Stream later, Stream earlier) {
  if (later == earlier || any_capture()) return;
  if (const int status = cufc_python_follow(later, earlier))
    fail(cudaError_t(status), last_message());
}

}  // namespace

void order_fortran_after_python() { order_defaults(default_stream(), 0); }
void order_python_after_fortran() { order_defaults(0, default_stream()); }

}  // namespace cufc::python
