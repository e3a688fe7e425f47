#include "cpu_crew.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "cpu_faults.h"
#include "cpu_observer.h"
#include "embedder.h"
#include "launch.h"
#include "workers.h"

namespace cufc::cpu {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kBeforeMoreThreads{1}, kBeforeGivingUp{1000};
constexpr int kRoundsBeforeYielding = 16;

// Counts the workers that have had a whole round since the last event of some kind.
struct Lull {
  std::atomic<long> events{0};
  long counted_at = -1;
  int workers = 0;
  Clock::time_point since;

  struct Witness {
    long seen = -1, counted_at = -1;
  };

  // The caller holds the crew's mutex.
  bool has_lasted(Clock::duration length, int running, Witness &mine) {
    const long now = events;
    if (counted_at != now) counted_at = now, workers = 0, since = Clock::now();
    if (mine.seen == now && mine.counted_at != now) mine.counted_at = now, ++workers;
    mine.seen = now;
    return workers == running && Clock::now() - since > length;
  }
};

struct Crew {
  const long blocks;
  const std::function<void(long)> &run_block;
  std::atomic<long> next{0}, arrivals{0};
  Lull advances{}, work{};  // a block ends or a wait begins; and anything but polling
  std::mutex mutex{};
  std::vector<std::thread> extras{};
  int running = 0;
  bool is_full = false;

  void serve();
  void add_threads(long count);
  void change_running(int change) {
    std::lock_guard lock(mutex);
    running += change, ++advances.events, ++work.events;
  }
};

struct Member {
  Crew *crew = nullptr;
  Lull::Witness advances, work;
  long rounds = 0;
};
thread_local Member member;

void Crew::serve() {
  member = {this, {}, {}, 0};
  for (long number; fault() == cudaSuccess && (number = next++) < blocks;) {
    run_block(number);
    ++advances.events, ++work.events;
  }
  member.crew = nullptr;
  change_running(-1);
}

// The caller holds the mutex.
void Crew::add_threads(long count) {
  try {
    for (; count > 0 && long(extras.size()) < kMostBlocksAtOnce; --count) {
      extras.emplace_back([this] { serve(); });
      ++running;
    }
  } catch (const std::system_error &) {
  }
  is_full = count > 0;
  ++advances.events, ++work.events;
}

}  // namespace

void run_with_crew(long blocks, long at_once, const std::function<void(long)> &run_block) {
  Crew crew{blocks, run_block};
  const long workers = std::min<long>(blocks, worker_count());
  if (at_once > workers) {
    std::lock_guard lock(crew.mutex);
    crew.add_threads(at_once - workers);
  }
  parallel_for(workers, [&](long) { crew.change_running(1), crew.serve(); });
  for (size_t joined = 0;; ++joined) {  // those still running may add more
    std::unique_lock lock(crew.mutex);
    if (joined == crew.extras.size()) return;
    std::thread thread = std::move(crew.extras[joined]);
    lock.unlock();
    thread.join();
  }
}

void note_new_wait() {
  member.rounds = 0;
  if (member.crew) ++member.crew->advances.events, ++member.crew->work.events;
}

void note_round_of_polling(const char *where, bool has_worked) {
  if (observer) return observer->note_round_of_polling(where, has_worked);
  Crew *const crew = member.crew;
  if (!crew) return;
  if (has_worked) ++crew->work.events;
  if (++member.rounds % kRoundsBeforeYielding) return;
  if (fault() != cudaSuccess) trap();
  std::unique_lock lock(crew->mutex);
  const long unstarted = crew->is_full ? 0 : crew->blocks - crew->next;
  if (unstarted > 0) {
    if (crew->advances.has_lasted(kBeforeMoreThreads, crew->running, member.advances))
      crew->add_threads(std::min<long>(unstarted, crew->running));
  } else if (crew->work.has_lasted(kBeforeGivingUp, crew->running, member.work)) {
    ++crew->work.events;
    lock.unlock();
    report_deadlock(where, "every thread that is left waits for another");
  }
  lock.unlock();
  std::this_thread::yield();
}

void wait_for_all_blocks() {
  if (observer) return observer->wait_for_all_blocks();
  Crew &crew = *member.crew;
  const long opening = (crew.arrivals++ / crew.blocks + 1) * crew.blocks;
  start_polling();
  while (crew.arrivals < opening) poll(nullptr, true);
}

void report_deadlock(const char *where, const char *cause) {
  if (observer) observer->report_deadlock(where, cause);
  if (embedder) trap_for(("it can never finish: " + std::string(cause)).c_str());
  std::fprintf(stderr, "%s: error: this kernel can never finish: %s\n",
               where ? where : place_of_launch(), cause);
  trap_for("it can never finish");
}

}  // namespace cufc::cpu
