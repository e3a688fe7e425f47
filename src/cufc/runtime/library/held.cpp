#include "held.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "backend.h"

namespace cufc {
namespace {

struct Holds {
  std::mutex mutex;
  std::multiset<char *> views;
  std::map<void *, Loan> lent;
  std::map<char *, size_t, std::greater<>> released;

  bool has_view_in(void *base, size_t bytes) const {
    const auto first = views.lower_bound(static_cast<char *>(base));
    return first != views.end() && *first < static_cast<char *>(base) + std::max<size_t>(bytes, 1);
  }
};

std::atomic<long> all_views;  // lets every other program free without the mutex

}  // namespace

void lend(void *address, size_t bytes) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  Loan &loan = holds.lent[address];
  loan = {std::max(loan.bytes, bytes), loan.count + 1, false}, ++all_views;
}

std::optional<Loan> loan_of(void *address) {
  if (!all_views) return {};
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  const auto found = holds.lent.find(address);
  if (found == holds.lent.end()) return {};
  return found->second;
}

bool releases_loan(void *address) {
  if (!all_views) return false;
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  const auto found = holds.lent.find(address);
  if (found != holds.lent.end()) found->second.was_released = true;
  return found != holds.lent.end();
}

void take_back(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  if (--holds.lent[address].count <= 0) holds.lent.erase(address);
  --all_views;
}

void hold(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  holds.views.insert(static_cast<char *>(address)), ++all_views;
}

void *let_go(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  holds.views.extract(static_cast<char *>(address)), --all_views;
  const auto found = holds.released.lower_bound(static_cast<char *>(address));
  if (found == holds.released.end() || holds.has_view_in(found->first, found->second))
    return nullptr;
  return holds.released.extract(found).key();
}

bool postpones_release(void *base, size_t bytes) {
  if (!all_views) return false;
  if (releases_loan(base)) return true;
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  if (!holds.has_view_in(base, bytes)) return false;
  holds.released[static_cast<char *>(base)] = bytes;
  return true;
}

bool postpones_free(void *base) {
  return all_views && postpones_release(base, malloc_usable_size(base));
}

bool was_released(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  char *const at = static_cast<char *>(address);
  const auto found = holds.released.lower_bound(at);
  return found != holds.released.end() && at < found->first + std::max<size_t>(found->second, 1);
}

bool is_held(void *base) {
  if (!all_views) return false;
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  return holds.has_view_in(base, malloc_usable_size(base));
}

}  // namespace cufc
