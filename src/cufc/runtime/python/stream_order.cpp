#include "stream_order.h"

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
