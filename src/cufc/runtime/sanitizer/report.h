// The text of a finding, and the end of the program, or of Python's call.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "shadow.h"

namespace cufc::sanitize {

// Held while the sanitizer works for a host thread, a whole launch included.
std::recursive_mutex &mutex();

// The host's calls at one moment. They are looked up only for a finding.
class Trace {
 public:
  static Trace here();
  static Trace returning_to(unsigned long address);
  bool operator<(const Trace &other) const;
  // File and line of each call in Fortran, innermost first.
  std::vector<std::string> places() const;
  std::string place() const;

 private:
  static constexpr int kMostFrames = 20;
  unsigned long addresses_[kMostFrames];
  int count_ = 0;
};

std::string place_of(const Site &site);
// The site's text with a subscript, or a pair of bounds, for each #.
std::string with_subscripts(const Site &site, const Axis *axes, int rank);
std::string with_bounds(const Site &site, const Axis *axes, int rank);
std::string without_subscripts(const Site &site);
// Counted from 1 within its own brackets, for the subscript with this number among all.
int dimension_of(const Site &site, int number);
std::string bounds_text(const Axis &axis);

using Notes = std::vector<std::string>;  // empty ones are left out
[[noreturn]] void report(const std::string &place, const std::string &message, const Notes &notes);
[[noreturn]] void report_at(const Trace &trace, const std::string &message, Notes notes);
// At the host's present statement.
[[noreturn]] void report_on_host(const std::string &message, Notes notes);

// The first since the last time, under Python.
std::string take_finding();

// Exit handlers may run after a finding, and need no checks.
bool has_reported();

}  // namespace cufc::sanitize
