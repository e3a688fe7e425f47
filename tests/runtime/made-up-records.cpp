// Gives the reports a GPU's records with known times, and prints their table.
#include <fcntl.h>
#include <sys/resource.h>

#include <cstdio>

#include "table.h"
#include "timeline.h"

using namespace cufc::profile;
using namespace cufc::reports;

Record work(Kind kind, const char *name, const char *where, Time start, Time end, int stream = 0) {
  Record record{};
  record.kind = kind, record.name = name, record.where = where, record.stream = stream;
  record.host_start = start, record.host_end = start + 1;
  record.device_start = start, record.device_end = end, record.on_gpu = true;
  record.launch = {
      Form::subroutine, {1000, 1, 1}, {128, 1, 1}, 0, false, "", false, 32, 0, 0, 1, 132};
  return record;
}

long peak_kilobytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

int main() {
  constexpr Time kStart = 1, kStep = 200 * kMicrosecond, kSteps = 500000, kEnd = kSteps * kStep;
  const long memory_before = peak_kilobytes();
  Summary summary(kStart, true);
  Timeline timeline(open("made-up.json", O_WRONLY | O_CREAT, 0666), 1000000, kStart, {});
  const auto take = [&](const Record &record) { summary.take(record), timeline.take(record); };

  for (const auto &[name, start, end] : {std::tuple{"first", 10, 30}, {"cuts it", 20, 40}}) {
    Record range{};
    range.kind = Kind::range, range.name = name, range.host_start = start, range.host_end = end;
    take(range);
  }
  // It is busy for the first half of each step, and for all of the first half of the run.
  for (Time step = kStart; step < kEnd; step += kStep) {
    Record kernel = work(Kind::kernel, "heavy", "one/a.cuf:1", step, step + kStep / 2);
    kernel.launch.registers = 255, kernel.launch.local_bytes = 400, kernel.launch.occupancy = 0.125;
    take(kernel);
  }
  Record copy = work(Kind::transfer, "host to device", "two/a.cuf:2", kStart, kEnd / 2, 1);
  copy.direction = Direction::host_to_device, copy.bytes = 1000000000000;
  take(copy);
  Record narrow = work(Kind::kernel, "few", "two/b.cuf:3", kStart, kEnd / 4);
  narrow.launch.grid[0] = 4;
  take(narrow);
  for (int line = 0; line < 20; ++line)
    take(work(Kind::library_call, "gemm", intern("c.cuf:" + std::to_string(line)), 1, 2));

  summary.close(kStart + kEnd), timeline.finish();
  for (const std::string &line : lines_of(table_of(summary, "made up", false)))
    std::puts(line.c_str());
  std::puts(timeline.shortfall().c_str());
  return peak_kilobytes() - memory_before > 8000;
}
