#include "statuses.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "backend.h"
#include "errors.h"

namespace cufc::sanitize {
namespace {

constexpr char kUnchecked[] = "this copy failed, and nothing checks its status: ";

struct FailedCopy {
  const char *status;  // null once it is overwritten
  std::string cause;
  Trace trace;
};

// In the order of their calls. The program may still ask for the last error, until it ends.
std::vector<FailedCopy> &unchecked() { return immortal<std::vector<FailedCopy>>(); }
std::atomic<bool> is_status_watched;

void review_statuses() {
  auto &all = unchecked();
  const auto is_lost = [](const FailedCopy &each) { return !each.status; };
  // Only the first is reported, and nothing but a fetched error can clear one that is lost.
  if (const auto lost = std::find_if(all.begin(), all.end(), is_lost); lost != all.end())
    all.erase(lost + 1, all.end());
  is_status_watched = !std::all_of(all.begin(), all.end(), is_lost);
}

void report_unchecked_copy() {
  if (has_reported() || unchecked().empty()) return;
  const FailedCopy first = unchecked().front();
  note_error_was_fetched();
  report_at(first.trace, kUnchecked + first.cause, {});
}

}  // namespace

void note_failed_copy(const char *status) {
  [[maybe_unused]] static const int once = std::atexit(report_unchecked_copy);
  note_status_access(status, 1, true);
  unchecked().push_back({status, last_message(), Trace::here()});
  review_statuses();
}

void note_status_access(const char *address, size_t bytes, bool writes) {
  std::lock_guard lock(mutex());
  auto &all = unchecked();
  for (auto each = all.begin(); each != all.end();) {
    const bool is_met = each->status >= address && each->status < address + bytes;
    if (is_met) each->status = nullptr;
    each = is_met && !writes ? all.erase(each) : each + 1;
  }
  review_statuses();
}

void note_error_was_fetched() {
  std::lock_guard lock(mutex());
  unchecked().clear(), review_statuses();
}

std::string take_unchecked_copy() {
  if (unchecked().empty()) return "";
  const FailedCopy first = unchecked().front();
  note_error_was_fetched();
  return first.trace.place() + ": " + kUnchecked + first.cause;
}

bool has_watched_status() { return is_status_watched; }

std::string describe_unchecked_copy() {
  if (unchecked().empty()) return "";
  const FailedCopy &first = unchecked().front();
  return "earlier, the copy at " + first.trace.place() + " failed unchecked: " + first.cause;
}

}  // namespace cufc::sanitize
