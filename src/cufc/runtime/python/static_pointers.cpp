#include "static_pointers.h"

#include <link.h>
#include <malloc.h>

#include <algorithm>
#include <map>

#include "frames.h"
#include "held.h"
#include "registry.h"

namespace cufc::python {
namespace {

struct Segment {
  const uintptr_t *first, *end;
};

int add_writable_segments(dl_phdr_info *library, size_t, void *segments) {
  constexpr uintptr_t kWord = sizeof(uintptr_t);
  for (const auto *each = library->dlpi_phdr; each != library->dlpi_phdr + library->dlpi_phnum;
       ++each) {
    if (each->p_type != PT_LOAD || !(each->p_flags & PF_W)) continue;
    const uintptr_t start = library->dlpi_addr + each->p_vaddr, end = start + each->p_memsz;
    static_cast<std::vector<Segment> *>(segments)->push_back(
        {reinterpret_cast<const uintptr_t *>((start + kWord - 1) / kWord * kWord),
         reinterpret_cast<const uintptr_t *>(end / kWord * kWord)});
  }
  return 0;
}

size_t bytes_of_block(void *base, bool may_be_from_malloc) {
  if (const auto owner = owner_of(base)) return std::max<size_t>(owner->bytes, 1);
  return may_be_from_malloc && !loan_of(base) ? malloc_usable_size(base) : 1;
}

}  // namespace

void spare_what_static_data_points_to(OwnedMemory &memory) {
  std::map<uintptr_t, size_t, std::greater<>> unreached;
  for (auto *blocks : {&memory.of_host, &memory.of_cuda})
    for (void *base : *blocks)
      unreached[reinterpret_cast<uintptr_t>(base)] =
          bytes_of_block(base, blocks == &memory.of_host);
  if (unreached.empty()) return;
  const uintptr_t lowest = unreached.rbegin()->first;
  std::vector<Segment> segments;
  dl_iterate_phdr(add_writable_segments, &segments);
  for (const auto &[first, end] : segments) {
    if (first >= end || !is_users_code(first)) continue;
    for (const uintptr_t *word = first; word != end; ++word) {
      const auto block = *word < lowest ? unreached.end() : unreached.lower_bound(*word);
      if (block != unreached.end() && *word - block->first < block->second) unreached.erase(block);
    }
  }
  // Each is kept once, even if two variables claim it.
  const auto is_spared = [&](void *base) {
    return !unreached.erase(reinterpret_cast<uintptr_t>(base));
  };
  for (auto *blocks : {&memory.of_host, &memory.of_cuda})
    blocks->erase(std::remove_if(blocks->begin(), blocks->end(), is_spared), blocks->end());
}

}  // namespace cufc::python
