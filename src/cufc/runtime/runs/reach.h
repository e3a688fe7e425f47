// The memory that one held launch may read and write.
#pragma once

#include <vector>

#include "batch.h"
#include "boxes.h"

namespace cufc {

class Reach {
 public:
  void set(const Box *boxes, int written, int count);
  // Whether one writes what the other reaches, so that their order counts.
  bool conflicts_with(const Reach &other) const;
  bool may_stray(bool is_of_directive) const;
  bool has_box_beyond(long elements) const;

 private:
  bool writes_to(const Reach &other, int first) const;

  std::vector<Box> boxes_;  // the written ones first
  std::vector<Span> spans_;
  int written_ = 0;
};

}  // namespace cufc
