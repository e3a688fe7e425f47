#include "trace.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include "backend.h"

namespace cufc::trace {
namespace {

struct Place {
  std::string file;
  long line;

  explicit Place(const char *where) : file(where ? where : "(no source line)"), line(0) {
    const size_t colon = file.rfind(':');
    if (colon == std::string::npos) return;
    line = std::atol(file.c_str() + colon + 1);
    file.resize(colon);
  }
  bool operator<(const Place &other) const {
    return std::tie(file, line) < std::tie(other.file, other.line);
  }
  std::string text() const { return line ? file + ":" + std::to_string(line) : file; }
};

struct Totals {
  size_t calls = 0, bytes = 0;
  double seconds = 0;
};

struct Log {
  std::mutex mutex;
  std::map<std::pair<Place, std::string>, Totals> rows;
  std::map<Place, size_t> held;
  size_t in_use = 0, peak = 0;
};

void report() {
  Log &log = immortal<Log>();
  std::lock_guard lock(log.mutex);
  int width = 4;
  for (const auto &[key, totals] : log.rows) width = std::max<int>(width, key.first.text().size());
  std::fprintf(stderr, "cufc trace\n%-*s  %-17s %9s %15s %11s\n", width, "line", "operation",
               "count", "bytes", "ms");
  for (const auto &[key, totals] : log.rows) {
    std::fprintf(stderr, "%-*s  %-17s %9zu", width, key.first.text().c_str(), key.second.c_str(),
                 totals.calls);
    if (totals.bytes || totals.seconds) std::fprintf(stderr, " %15zu", totals.bytes);
    if (totals.seconds) std::fprintf(stderr, " %11.3f", 1000 * totals.seconds);
    std::fputc('\n', stderr);
  }
  const size_t leaked = log.in_use - std::exchange(log.held[Place(kStaticData)], 0);
  std::fprintf(stderr, "peak: %zu bytes\nnever freed: %zu bytes\n", log.peak, leaked);
  for (const auto &[place, bytes] : log.held)
    if (bytes) std::fprintf(stderr, "  %zu bytes from %s\n", bytes, place.text().c_str());
}

}  // namespace

bool enabled() {
  static const bool on = setting("CUFC_TRACE", false) && std::atexit(report) == 0;
  return on;
}

double seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void count(const char *where, const char *what, size_t bytes, double seconds) {
  if (!enabled()) return;
  Log &log = immortal<Log>();
  std::lock_guard lock(log.mutex);
  Totals &totals = log.rows[{Place(where), what}];
  totals.calls += 1, totals.bytes += bytes, totals.seconds += seconds;
}

void allocated(const char *where, int slot, size_t bytes) {
  if (!enabled()) return;
  static const char *const names[CUFC_SLOTS] = {
      "allocate host",    "allocate pinned", "allocate device", "allocate managed",
      "allocate unified", "allocate slot 5", "allocate slot 6"};
  count(where, names[slot], bytes);
  Log &log = immortal<Log>();
  std::lock_guard lock(log.mutex);
  log.held[Place(where)] += bytes;
  log.peak = std::max(log.peak, log.in_use += bytes);
}

void released(const char *where, size_t bytes) {
  if (!enabled()) return;
  Log &log = immortal<Log>();
  std::lock_guard lock(log.mutex);
  log.held[Place(where)] -= bytes;
  log.in_use -= bytes;
}

}  // namespace cufc::trace
