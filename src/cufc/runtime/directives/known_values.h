// What transfers have stored in a small copy that nothing else has changed.
//
// A launch passes such a scalar by value. To load it would stall each warp before its first access.
#pragma once

#include <string>

#include "layout.h"

namespace cufc::present {

class KnownValues {
 public:
  // `part` of the copy of `all` has got the host's present values.
  void note_sent(const Layout &all, const Layout &part) {
    constexpr long kMostBytes = 8192;
    if (part.has_gaps() || all.span() > kMostBytes)
      forget(part);
    else if (part.covers(all))
      bytes_.assign(all.first, all.span());
    else if (!bytes_.empty())
      bytes_.replace(part.first - all.first, part.span(), part.first, part.span());
  }

  // For good, since whatever changes it may keep its address.
  void forget(const Layout &part) {
    lost_first_ = lost_end_ ? std::min(lost_first_, part.first) : part.first;
    lost_end_ = std::max(lost_end_, part.end);
  }

  // Null if they are not known.
  const char *of(const Layout &all, const Layout &part) const {
    const bool is_lost = part.first < lost_end_ && lost_first_ < part.end;
    return bytes_.empty() || is_lost ? nullptr : bytes_.data() + (part.first - all.first);
  }

 private:
  std::string bytes_;
  char *lost_first_ = nullptr, *lost_end_ = nullptr;
};

}  // namespace cufc::present
