#include "workers.h"

#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "backend.h"
#include "errors.h"

namespace cufc {
namespace {

constexpr int kMostWorkers = 4096;

// Launches often follow each other closely, and waking a sleeping thread costs more than this.
constexpr std::chrono::microseconds kPatience{100};

template <class Condition>
bool becomes_true_soon(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

class Pool {
 public:
  Pool() {
    for (int worker = 1; worker < worker_count(); ++worker)
      std::thread([this] { serve(); }).detach();
  }

  // False if another thread has the pool: then that thread's peers are already using the cores.
  bool run(long count, const std::function<void(long)> &task) {
    std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn) return false;
    Job job{task, count};
    {
      std::lock_guard lock(mutex_);
      job_ = &job;
      ++generation_;
    }
    posted_.notify_all();
    job.work();
    std::unique_lock lock(mutex_);
    job_ = nullptr;
    lock.unlock();
    if (becomes_true_soon([&] { return helpers_ == 0; })) return true;
    lock.lock();
    finished_.wait(lock, [&] { return helpers_ == 0; });
    return true;
  }

 private:
  struct Job {
    const std::function<void(long)> &task;
    const long count;
    std::atomic<long> next{0};

    void work() {
      for (long number; (number = next++) < count;) task(number);
    }
  };

  void serve() {
    for (long seen = 0;;) {
      becomes_true_soon([&] { return generation_ != seen; });
      std::unique_lock lock(mutex_);
      posted_.wait(lock, [&] { return generation_ != seen; });
      seen = generation_;
      if (Job *job = job_) {
        ++helpers_;
        lock.unlock();
        job->work();
        lock.lock();
        if (--helpers_ == 0) finished_.notify_one();
      }
    }
  }

  std::mutex turn_, mutex_;
  std::condition_variable posted_, finished_;
  std::atomic<long> generation_{0};
  std::atomic<int> helpers_{0};
  Job *job_ = nullptr;
};

int count_workers() {
  if (const char *given = std::getenv("CUFC_NUM_THREADS"); given && *given) {
    char *end;
    const long count = std::strtol(given, &end, 10);
    if (*end || count < 1 || count > kMostWorkers)
      stop(nullptr, "CUFC_NUM_THREADS is '" + std::string(given) +
                        "', but must be a number from 1 to " + std::to_string(kMostWorkers));
    return count;
  }
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace

int worker_count() {
  static const int count = count_workers();
  return count;
}

void parallel_for(long count, const std::function<void(long)> &task) {
  if (count > 1 && worker_count() > 1 && immortal<Pool>().run(count, task)) return;
  for (long number = 0; number < count; ++number) task(number);
}

}  // namespace cufc
