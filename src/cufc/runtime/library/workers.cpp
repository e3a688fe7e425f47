#include "workers.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "arithmetic_traps.h"
#include "backend.h"
#include "errors.h"

namespace cufc {
namespace {

constexpr int kMostWorkers = 4096;

// Launches often follow each other closely, and waking the workers can take as long as this.
constexpr std::chrono::microseconds kPatienceBetweenJobs{200};
// It must outlast a wake-up, or those who wait meanwhile would fall asleep in their turn.
constexpr std::chrono::microseconds kPatienceWithinJob{1000};
// It is the waker who pays this.
constexpr double kNanosecondsToWake = 40000;

template <class Condition>
bool becomes_true_at_once(Condition condition) {
  constexpr int kTries = 100;  // a few microseconds
  for (int tries = 0; tries < kTries; ++tries) {
    if (condition()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return false;
}

// Threads wait here for a condition on atomics, first awake and then asleep. With a condition
// variable, the sleepers would wake one after another, to take its mutex.
class Waiters {
 public:
  explicit Waiters(std::chrono::microseconds patience) : patience_(patience) {}

  template <class Condition>
  void wait_until(Condition condition) {
    if (becomes_true_at_once(condition)) return;
    const auto deadline = std::chrono::steady_clock::now() + patience_;
    while (!becomes_true_at_once(condition)) {
      if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
      } else if (const unsigned state = state_ |= 1; !condition()) {
        syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, state, nullptr);
      }
    }
  }

  bool has_sleepers() const { return state_ & 1; }

  void wake() {
    unsigned state = state_;
    if (state & 1 && state_.compare_exchange_strong(state, state + 1))
      syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, kMostWorkers);
  }

 private:
  const std::chrono::microseconds patience_;
  std::atomic<unsigned> state_{0};  // it counts the wake-ups, and is odd while one is needed
};

// A phase with its number among all that the pool has had. It is one word, so a worker that comes
// late reads either all of it or all of a later one.
struct Order {
  unsigned long number : 46, last_share : 12, pieces : 5, is_brief : 1;

  int shares() const { return last_share + 1; }
  // A share's counters hold a number and a count of pieces, so they only grow, and need no reset.
  unsigned long none() const { return 32ul * number; }
  unsigned long all() const { return none() + pieces; }
};
static_assert(kMostWorkers <= 1 << 12 && kMostPiecesInShare < 32);

// Each worker starts on the same share of every phase, whose data its cache may still hold. A phase
// ends when its pieces have, whoever ran them, so nobody waits for a worker that has no core.
// Usually no line of memory has two writers, and a barrier costs one transfer between cores.
class Pool {
 public:
  Pool() : shares_(worker_count()), was_absent_(worker_count()) {
    for (int worker = 1; worker < worker_count(); ++worker)
      std::thread([this, worker] { serve(worker); }).detach();
  }

  // False if another thread has the pool: then that thread's peers are already using the cores.
  bool run(const Phase *phases, int count, PieceRunner run_piece, const void *context) {
    std::unique_lock turn(turn_, std::try_to_lock);
    if (!turn) return false;
    Order orders[kMostPhases];
    for (int at = 0; at < count; ++at)
      orders[at] = {++phases_so_far_, phases[at].shares - 1ul, 1ul * phases[at].pieces_in_share,
                    phases[at].is_brief};
    run_piece_ = run_piece, context_ = context;
    for (int at = count - 1; at > 0; --at) orders_[at].store(orders[at], std::memory_order_release);
    orders_[0] = orders[0];
    idle_.wake();
    for (int at = 0; at < count; ++at) lead(orders[at], at);
    return true;
  }

  bool has_sleepers() const { return idle_.has_sleepers(); }

 private:
  static constexpr int kPairOfLines = 128;  // which processors fetch together

  struct Share {
    alignas(kPairOfLines) std::atomic<unsigned long> begun{0};
    alignas(kPairOfLines) std::atomic<unsigned long> ended{0};
  };

  void lead(Order order, int phase) {
    const auto is_over = [&] { return has_ended(order); };
    work_on_share(0, order, phase);
    if (order.is_brief) {
      for (int share = 1; share < order.shares(); ++share)
        if (was_absent_[share]) was_absent_[share] = work_on_share(share, order, phase);
      if (becomes_true_at_once(is_over)) return;
      for (int share = 1; share < order.shares(); ++share)
        was_absent_[share] |= work_on_share(share, order, phase);
    } else {
      help_others(0, order, phase);
    }
    held_up_.wait_until(is_over);
  }

  void serve(int worker) {
    const cpu::QuietArithmetic quiet;
    for (Order first = {};;) {
      const unsigned long seen = first.number;
      idle_.wait_until([&] { return (first = orders_[0].load()).number != seen; });
      Order previous = {};
      for (int phase = 0; phase < kMostPhases; ++phase) {
        const Order order = orders_[phase];
        if (order.number != first.number + 1ul * phase) break;
        if (worker < order.shares()) {
          if (phase) held_up_.wait_until([&] { return has_ended(previous); });
          work_on_share(worker, order, phase);
          if (!order.is_brief) help_others(worker, order, phase);
        }
        previous = order;
      }
    }
  }

  void help_others(int worker, Order order, int phase) {
    for (int ahead = 1; ahead < order.shares(); ++ahead)
      work_on_share((worker + ahead) % order.shares(), order, phase);
  }

  // False if no piece was left. The caller's data lives only while one has begun and not ended.
  bool work_on_share(int number, Order order, int phase) {
    Share &share = shares_[number];
    unsigned done = 0;
    for (unsigned long begun = share.begun; begun < order.all();) {
      const unsigned long next = std::max(begun, order.none());
      if (!share.begun.compare_exchange_weak(begun, next + 1)) continue;
      run_piece_(context_, phase, number * order.pieces + (next - order.none()));
      begun = next + 1, ++done;
    }
    if (!done) return false;
    if (done == order.pieces) {
      share.ended = order.all();
    } else {
      unsigned long ended = share.ended;
      while (!share.ended.compare_exchange_weak(ended, std::max(ended, order.none()) + done)) {
      }
    }
    if (held_up_.has_sleepers() && has_ended(order)) held_up_.wake();
    return true;
  }

  bool has_ended(Order order) const {
    bool have_all = true;  // with no early exit, the loads overlap
    for (int at = 0; at < order.shares(); ++at) have_all &= shares_[at].ended >= order.all();
    return have_all;
  }

  std::vector<Share> shares_;
  Waiters idle_{kPatienceBetweenJobs}, held_up_{kPatienceWithinJob};
  alignas(kPairOfLines) std::mutex turn_;
  unsigned long phases_so_far_ = 0;
  std::vector<char> was_absent_;  // of each worker, when the caller last looked
  alignas(kPairOfLines) PieceRunner run_piece_ = nullptr;
  const void *context_ = nullptr;
  std::atomic<Order> orders_[kMostPhases] = {};
};

std::atomic<Pool *> started_pool;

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

Phase phase_for(long count, long most_pieces, bool is_brief) {
  const long shares = std::clamp<long>(count, 1, worker_count());
  return {int(shares), int(std::clamp((count + shares - 1) / shares, 1l, most_pieces)), is_brief};
}

void run_phases(const Phase *phases, int count, PieceRunner run_piece, const void *context) {
  if (std::any_of(phases, phases + count, [](const Phase &phase) { return phase.shares > 1; })) {
    static Pool *const pool = started_pool = new Pool;
    if (pool->run(phases, count, run_piece, context)) return;
  }
  for (int phase = 0; phase < count; ++phase)
    for (int piece = 0; piece < phases[phase].pieces(); ++piece) run_piece(context, phase, piece);
}

void parallel_for(long count, const std::function<void(long)> &task) {
  const struct Loop {
    Phase phase;
    long count;
    const std::function<void(long)> &task;
  } loop{phase_for(count, kMostPiecesInShare, false), count, task};
  const auto run_piece = [](const void *context, int, int piece) {
    const auto &[phase, count, task] = *static_cast<const Loop *>(context);
    const long end = phase.start_of(piece + 1, count);
    for (long number = phase.start_of(piece, count); number < end; ++number) task(number);
  };
  if (count > 0) run_phases(&loop.phase, 1, run_piece, &loop);
}

// Sleepers are woken for small work only once it has filled a good part of the recent time.
bool is_worth_waking_workers(double nanoseconds) {
  constexpr double kGoodPart = 0.25;
  const Pool *const pool = started_pool;
  if (nanoseconds > kNanosecondsToWake || (pool && !pool->has_sleepers())) return true;
  thread_local double unshared = 0;
  thread_local std::chrono::steady_clock::time_point asked;
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double, std::nano> since = now - std::exchange(asked, now);
  unshared = std::max(unshared - kGoodPart * since.count(), 0.0) + nanoseconds;
  if (unshared < kNanosecondsToWake) return false;
  unshared = 0;
  return true;
}

}  // namespace cufc
