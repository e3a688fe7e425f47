// Follows the present table and its transfers, and keeps a mirror for each of its mappings.
#pragma once

#include "mirrors.h"

namespace cufc::sanitize {

void follow_mappings();

// It lasts as long as the running copy. It does nothing unless that goes from one side of a mirror
// to the other.
class Transfer {
 public:
  explicit Transfer(const Plan &plan);
  Transfer(const Transfer &) = delete;
  ~Transfer();

  static inline bool is_running = false;

 private:
  template <class F>
  void each_host_row(F visit) const;
  template <class F>
  void each_piece(F visit) const;
  bool carries_news() const;

  const Plan &plan_;
  Mirror *mirror_ = nullptr;
  bool fetches_ = false;
};

}  // namespace cufc::sanitize
