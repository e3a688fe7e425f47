// What the generated bindings of every library call. A table may have many hundreds of rows, so all
// that they can share is out of line.
#pragma once

#include <atomic>
#include <limits>
#include <mutex>
#include <optional>
#include <type_traits>

#include "library_activities.h"
#include "library_calls.h"
#include "library_loading.h"
#include "registry.h"

namespace cufc::libraries {

struct NvidiaLibrary {
  const char *name, *file;
  std::once_flag once{};
  const SharedLibrary *loaded = nullptr;

  // Null on the CPU device.
  [[gnu::noipa]] void *on_a_gpu(const char *symbol, std::atomic<void *> &found) {
    if (void *const address = found.load(std::memory_order_acquire)) return address;
    if (!on_gpu()) return nullptr;
    std::call_once(once, [&] {
      loaded = new SharedLibrary({file}, name + std::string(" on a GPU"),
                                 "pip install 'cufc[" + std::string(name) + "]'");
    });
    return found = loaded->address_of(symbol);
  }
};

// The library allocates for itself, so it cannot use what the pool keeps. False if that must stay.
[[gnu::noipa]] inline bool gave_pool_back() { return !any_capture() && (trim_pool(), true); }

// These two are for the exception that is being handled.
[[gnu::noipa]] inline int status_for_exception(int failed) {
  try {
    throw;
  } catch (const Refusal &refusal) {
    return refusal.status;
  } catch (const Failure &failure) {
    remember(failure);
    return failed;
  }
}

[[noreturn, gnu::noipa]] inline void stop_for_exception(const char *routine) {
  try {
    throw;
  } catch (const Refusal &refusal) {
    stop(nullptr, routine + (" failed with status " + std::to_string(refusal.status)));
  } catch (const Failure &failure) {
    if (is_fault(failure.code)) stop_for(nullptr, failure);
    stop(nullptr, routine + (" failed: " + failure.message));
  }
}

// `(call, Succeeded())` is the status that the call gives, or success if it gives nothing.
struct Succeeded {
  template <class Status>
  operator Status() const {
    return Status();
  }
};

template <class Status>
Status operator,(Status status, Succeeded) {
  return status;
}

}  // namespace cufc::libraries
