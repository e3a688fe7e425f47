// Checks the host's own loads and stores against the work that it has not waited for.
#pragma once

#include <atomic>

#include "regions.h"

namespace cufc::sanitize {

// The running operation uses this region,
void watch(const Region &region);
// or copies into memory that has no shadow.
void watch_destination(const Plan &plan, const Naming &array);
// The device has a copy of these bytes.
void watch(const char *address, size_t bytes);
// The variable holds the status of a copy that failed.
void watch_status(const char *status);
// Drops what the host has waited for.
void review_watches();

// Around all that is watched. Most of the host's accesses pass on these alone.
[[gnu::visibility("hidden")]] inline std::atomic<const char *> watched_low, watched_high;

inline bool may_be_watched(const char *address, size_t bytes) {
  return address < watched_high.load(std::memory_order_relaxed) && bytes &&
         address + bytes > watched_low.load(std::memory_order_relaxed);
}

struct HostAccess {
  const char *address;
  size_t bytes;
  bool writes;
  bool only_copies;        // so the value need not be defined
  const void *caller;      // where the check returns to, if that is the program's own code
  bool is_queued = false;  // the running copy makes it, and is ordered by its stream
};
constexpr bool kOnlyCopies = true;

[[gnu::noinline]] void check_watched(const char *address, size_t bytes, bool writes,
                                     bool only_copies, const void *caller);

inline void check_host_access(const void *given, size_t bytes, bool writes, bool only_copies,
                              const void *caller = nullptr) {
  const char *address = static_cast<const char *>(given);
  if (may_be_watched(address, bytes)) check_watched(address, bytes, writes, only_copies, caller);
}

// For one row of a copy by the running operation, in memory that has no shadow.
void check_against_destinations(const char *address, size_t bytes, bool writes);

// A fault on device memory or on freed memory becomes a finding, as does a division by zero.
void catch_host_faults();

// The other side of a missing wait.
std::string describe_rival(const Operation &rival, Stamp stamp, bool rival_writes);
// Empty unless it is for directives.
std::string help_for_wait(const Operation &rival);
[[noreturn]] void report_early(const std::string &element, bool writes, const Operation &rival,
                               Stamp stamp, bool rival_writes, const std::string &memory);

}  // namespace cufc::sanitize
