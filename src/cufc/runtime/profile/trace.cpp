// CUFC_TRACE=1: what each source line allocated, transferred and launched, printed at exit.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>

#include "causes.h"
#include "recording.h"

namespace cufc::profile {
namespace {

struct Place {
  std::string file;
  long line;

  explicit Place(const char *where) : file(*where ? where : "(no source line)"), line(0) {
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

constexpr char kLaunch[] = "launch", kReduction[] = "reduction";
constexpr char kFused[] = "fused launch", kBatched[] = "batched launch";

// Null for what the table leaves out.
const char *operation_of(const Record &record) {
  if (record.kind == Kind::kernel)
    return record.launch.form == Form::service ? kReduction
           : record.launch.form == Form::graph ? record.name
                                               : kLaunch;
  const bool is_listed =
      record.kind == Kind::transfer || record.kind == Kind::fill || record.kind == Kind::allocation;
  return is_listed ? record.name : nullptr;
}

class Trace : public Sink {
 public:
  void take(const Record &record) override {
    if (record.kind == Kind::allocation) {
      held_[Place(record.where)] += record.bytes;
      peak_ = std::max(peak_, in_use_ += record.bytes);
    } else if (record.kind == Kind::release) {
      held_[Place(record.allocated_at)] -= record.bytes, in_use_ -= record.bytes;
    }
    if (*record.launch.parts) return count_parts(record.launch);
    const char *const operation = operation_of(record);
    if (!operation) return;
    Totals &totals = totals_[{record.where, operation}];
    totals.calls += 1, totals.bytes += record.bytes;
    if (record.kind != Kind::kernel)
      totals.seconds += (record.device_end - record.device_start) / 1e9;
  }

  void finish() override {
    std::map<std::pair<Place, std::string>, Totals> rows;
    for (const auto &[key, totals] : totals_) rows[{Place(key.first), key.second}] = totals;
    int width = 4;
    for (const auto &[key, totals] : rows) width = std::max<int>(width, key.first.text().size());
    std::fprintf(stderr, "cufc trace\n%-*s  %-17s %9s %15s %11s\n", width, "line", "operation",
                 "count", "bytes", "ms");
    for (const auto &[key, totals] : rows) {
      std::fprintf(stderr, "%-*s  %-17s %9zu", width, key.first.text().c_str(), key.second.c_str(),
                   totals.calls);
      if (totals.bytes || totals.seconds) std::fprintf(stderr, " %15zu", totals.bytes);
      if (totals.seconds) std::fprintf(stderr, " %11.3f", 1000 * totals.seconds);
      std::fputc('\n', stderr);
    }
    const size_t leaked = in_use_ - std::exchange(held_[Place(kStaticData)], 0);
    std::fprintf(stderr, "peak: %zu bytes\nnever freed: %zu bytes\n", peak_, leaked);
    for (const auto &[place, bytes] : held_)
      if (bytes) std::fprintf(stderr, "  %zu bytes from %s\n", bytes, place.text().c_str());
  }

 private:
  void count_parts(const Launch &joined) {
    std::istringstream parts(joined.parts);
    for (std::string where; std::getline(parts, where);)
      ++totals_[{intern(where), joined.is_batch ? kBatched : kFused}].calls;
  }

  std::map<std::pair<const char *, const char *>, Totals> totals_;
  std::map<Place, size_t> held_;
  size_t in_use_ = 0, peak_ = 0;
};

}  // namespace

void start_trace() { add_sink(immortal<Trace>()); }

}  // namespace cufc::profile
