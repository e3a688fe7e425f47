// Explains a wait for host tasks that may never end.
//
// The host waits at a deferred directive, where OpenMP lets it go on and fulfil a task's event.
// Any thread or callback may fulfil that too, so no wait is sure to be endless.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>

namespace cufc::openmp {

class LongWaitWarning {
 public:
  explicit LongWaitWarning(const char *where) {
    if (!is_given_) watcher_ = std::async(std::launch::async, watch, where, end_.get_future());
  }
  ~LongWaitWarning() { end_.set_value(); }

 private:
  static void watch(const char *where, std::future<void> end) {
    if (end.wait_for(std::chrono::seconds(3)) == std::future_status::ready) return;
    if (is_given_.exchange(true)) return;
    std::fprintf(stderr,
                 "%s: warning: this directive still waits for the host tasks that it depends on, "
                 "and never goes on if this thread is to fulfil a 'detach' event of theirs later\n"
                 "  help: put it in a host task that has its 'depend' clauses, without 'nowait'\n",
                 where ? where : "cufc");
  }

  static inline std::atomic<bool> is_given_;
  std::promise<void> end_;
  std::future<void> watcher_;
};

}  // namespace cufc::openmp
