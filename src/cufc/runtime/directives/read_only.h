// A dummy argument may be a constant, which a `copy` clause must not write back.
#pragma once

#include <link.h>

#include <algorithm>
#include <vector>

#include "layout.h"

namespace cufc::present {

// Of the program and its libraries.
class ReadOnlySegments {
 public:
  bool covers(const Layout &data) {
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes != changes_) changes_ = changes, all_.clear(), dl_iterate_phdr(collect, this);
    return std::any_of(all_.begin(), all_.end(), [&](const Segment &segment) {
      return segment.first <= data.first && data.end <= segment.end;
    });
  }

 private:
  static int count_changes(dl_phdr_info *first, size_t, void *changes) {
    *static_cast<unsigned long long *>(changes) = first->dlpi_adds + first->dlpi_subs;
    return 1;
  }

  static int collect(dl_phdr_info *file, size_t, void *self) {
    for (auto *at = file->dlpi_phdr; at < file->dlpi_phdr + file->dlpi_phnum; ++at) {
      const char *const first = reinterpret_cast<char *>(file->dlpi_addr + at->p_vaddr);
      if (at->p_type == PT_GNU_RELRO || (at->p_type == PT_LOAD && !(at->p_flags & PF_W)))
        static_cast<ReadOnlySegments *>(self)->all_.push_back({first, first + at->p_memsz});
    }
    return 0;
  }

  struct Segment {
    const char *first, *end;
  };
  std::vector<Segment> all_;
  unsigned long long changes_ = 0;  // how often a library was loaded or unloaded
};

inline bool is_read_only(const Layout &data) {
  thread_local ReadOnlySegments segments;
  return segments.covers(data);
}

}  // namespace cufc::present
