#include "commands.h"

#include <atomic>
#include <cstdio>

#include "activity.h"
#include "captures.h"
#include "cpu_captures.h"
#include "cpu_faults.h"
#include "cpu_memory.h"
#include "cpu_streams.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_marks.h"
#include "runs.h"
#include "sanitizer.h"

extern "C" void _gfortran_flush_i4(const int *unit);

namespace cufc {
namespace {

std::atomic<bool> any_kernel_prints;

// Fortran and C buffer their output apart. This keeps a kernel's lines in order with the host's.
void prepare_to_print() {
  if (!any_kernel_prints.exchange(true)) std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const int unit = 6;
  _gfortran_flush_i4(&unit);
}

void start(const KernelLaunch &launch) {
  if (launch.kernel->prints) prepare_to_print();
  backend().launch(*launch.kernel, launch.general, launch.shape, launch.arguments);
  if (on_gpu()) gpu::mark_end(launch.shape.stream);
}

void start(KernelLaunch launch, Stream stream) {
  launch.shape.stream = stream;
  start(launch);
}

void start(const Copy &copy, Stream stream) { backend().queue_copy(copy.plan, stream); }

void start(const HostCall &call, Stream stream) { backend().call_on_host(call, stream); }

void start(const LibraryCall &call, Stream stream) {
  check(cpu::fault());
  cpu::require_live(stream);
  if (sanitizer()) return sanitizer()->call_library(call.routine, call.work, stream);
  const cpu::DeviceAccess access;
  call.work();
}

void start(const EventRecord &record, Stream stream) {
  if (!on_gpu()) return cpu::record_event(record.event, stream);
  check(cudaEventRecordWithFlags(cudaEvent_t(record.event), gpu::handle(stream), record.flags));
}

void start(const EventWait &wait, Stream stream) {
  if (!on_gpu()) return cpu::wait_for_event(wait.event, &stream);
  profile::note_other_work(stream);
  check(cudaStreamWaitEvent(gpu::handle(stream), cudaEvent_t(wait.event), wait.flags));
}

}  // namespace

void submit(const Command &command, Stream stream) {
  runs::settle();
  if (on_gpu() || !cpu::capture(command, stream)) execute(command, stream);
}

void submit(const KernelLaunch &launch) {
  if (on_gpu()) return start(launch);  // nothing needs the copy that a command would be
  submit(launch, launch.shape.stream);
}

size_t submit_together(LaunchList launches) {
  // A graph of one kernel surely gains only where the host waits for its results.
  const KernelLaunch &first = launches[0];
  if (launches.count == 1 && !(first.shape.returns_any(*first.kernel) && on_gpu())) return 0;
  try {
    if (is_capturing(first.shape.stream)) return 0;
  } catch (const Failure &) {  // there is no such stream, as each launch will say
    return 0;
  }
  return backend().launch_together(launches);
}

void execute(const Command &command, Stream stream) {
  runs::settle();
  std::visit([&](const auto &work) { start(work, stream); }, command);
}

void prepare_for_graph() {
  if (any_kernel_prints) prepare_to_print();
}

}  // namespace cufc
