#include "held.h"

#include <atomic>
#include <map>
#include <mutex>

#include "backend.h"

namespace cufc {
namespace {

struct Holds {
  struct Hold {
    long views = 0;
    bool is_released = false;
  };
  std::mutex mutex;
  std::map<void *, Hold> by_address;
};

std::atomic<long> all_views;  // lets every other program free without the mutex

}  // namespace

void hold(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  ++holds.by_address[address].views, ++all_views;
}

bool let_go(void *address) {
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  --all_views;
  if (--holds.by_address[address].views) return false;
  return holds.by_address.extract(address).mapped().is_released;
}

bool is_held(void *address) {
  if (!all_views) return false;
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  return holds.by_address.count(address);
}

bool postpones_release(void *address) {
  if (!all_views) return false;
  Holds &holds = immortal<Holds>();
  std::lock_guard lock(holds.mutex);
  const auto found = holds.by_address.find(address);
  return found != holds.by_address.end() && (found->second.is_released = true);
}

}  // namespace cufc
