#include "pending_stores.h"

#include "captures.h"

extern "C" void cufc_wait_for_device();

namespace cufc::runs {

__thread unsigned pending_stores;

// The kernel may be in any stream. A capture allows no such wait, and keeps the host's values.
extern "C" void cufc_await_stores(long sorts) {
  if (!(pending_stores & sorts) || any_capture()) return;
  pending_stores = 0;
  cufc_wait_for_device();
}

}  // namespace cufc::runs
