// Runs the threads of one block as fibers on one worker, so that they can wait for each other.
//
// Each warp runs until all its lanes are at a barrier or done. Then the barrier opens. A thread
// that polls memory, or relies on its warp moving in step, takes turns with the others.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "cpu_crew.h"
#include "cpu_faults.h"
#include "cpu_observer.h"
#include "launch.h"

namespace cufc::cpu {
namespace {

constexpr int kMostThreads = 1024, kWarp = 32;
// As much as a GPU thread may have, and a little more so that the stacks do not share cache sets.
constexpr size_t kStackBytes = 512 * 1024 + 4096 + 320;
// Below each stack, from the first multiple of its size.
constexpr size_t kGuardBytes = 64 * 1024, kRoomBytes = kStackBytes + 2 * kGuardBytes;

// Before Linux 6.13 each guard takes two of the mappings of which a process has 65530.
constexpr int kInstallGuard = 102, kMostProtectedGuards = 8192;
std::atomic<int> protected_guards{0};

// Whether it counts among those.
bool guard(char *end) {
  if (madvise(end - kGuardBytes, kGuardBytes, kInstallGuard) == 0) return false;
  if (++protected_guards > kMostProtectedGuards) return --protected_guards, false;
  mprotect(end - kGuardBytes, kGuardBytes, PROT_NONE);
  return true;
}

enum class State { ready, between_turns, at_barrier, in_exchange, in_sync_warp, done };

// Unlike swapcontext, these builtins make no system call.
using Context = void *[5];

[[gnu::noipa]] void jump(Context &to) { __builtin_longjmp(to, 1); }

[[gnu::noipa]] void switch_context(Context &from, Context &to) {
  if (!__builtin_setjmp(from)) jump(to);
}

struct Fiber {
  Context context;
  Thread thread;
  State state;
  unsigned mask;        // of the exchange that it is in
  unsigned long value;  // that it offers, or its vote
};

class Scheduler {
 public:
  ~Scheduler() {
    if (stacks_) munmap(stacks_, kMostThreads * kRoomBytes);
    protected_guards -= guards_;
  }

  void run(const Thread &first, void (*run)(const void *, const Thread &), const void *body) {
    const Dim3 shape = first.blockDim;
    const int count = shape.x * shape.y * shape.z;
    run_ = run, body_ = body, observer_ = observer;
    while (started_ < count) start_fiber();
    Fiber *fiber = fibers_;
    for (int z = 0; z < shape.z; ++z)
      for (int y = 0; y < shape.y; ++y)
        for (int x = 0; x < shape.x; ++x, ++fiber) {
          fiber->thread = {{x, y, z}, first.blockIdx, shape, first.gridDim};
          fiber->state = State::ready;
        }
    is_running_ = true;
    do {
      for (int lane = 0; lane < count; lane += kWarp) run_warp(lane, std::min(count - lane, kWarp));
    } while (start_turn(count) || open_barrier(count));
    is_running_ = false;
  }

  void take_turns() {
    if (!is_running_) return;
    has_turns_ = true;
    suspend(State::between_turns, 0, 0);
  }

  void poll(const char *where, bool is_idle) {
    if (!is_running_) return note_round_of_polling(where, !is_idle);
    has_turns_ = is_polling_ = true, polled_at_ = where;
    suspend(State::between_turns, 0, 0, is_idle);
  }

  void sync_warp(unsigned mask) { suspend(State::in_sync_warp, mask, 0); }

  int barrier(bool vote) {
    suspend(State::at_barrier, 0, vote);
    return votes_;
  }

  Exchange exchange(unsigned mask, unsigned long value) {
    suspend(State::in_exchange, mask, value);
    return {offered_, fibers_[current_].mask, current_ % kWarp};
  }

  void abandon() {
    started_ = 0;
    is_in_fiber_ = is_running_ = has_turns_ = is_polling_ = has_worked_ = false;
  }

  int current() const { return current_; }

  std::optional<RunningFiber> running() const {
    if (!is_in_fiber_) return {};
    return RunningFiber{fibers_[current_].thread, limit_of_stack()};
  }

  static Scheduler &mine() {
    thread_local const std::unique_ptr<Scheduler> scheduler(new Scheduler);
    return *scheduler;
  }

 private:
  // A fiber lives as long as its worker, and runs one thread of each block.
  static void live() {
    Scheduler &scheduler = mine();
    for (;;) {
      scheduler.suspend(State::done, 0, 0);
      scheduler.run_(scheduler.body_, scheduler.fibers_[scheduler.current_].thread);
      if (scheduler.observer_) scheduler.observer_->finish(scheduler.current_);
    }
  }

  void start_fiber() {
    if (!stacks_) {
      void *area = mmap(nullptr, kMostThreads * kRoomBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
      if (area == MAP_FAILED) trap_for("no address space is left for the stacks of its threads");
      madvise(area, kMostThreads * kRoomBytes, MADV_NOHUGEPAGE);
      stacks_ = static_cast<char *>(area);
    }
    current_ = started_++;
    if (started_ > guarded_) guarded_ = started_, guards_ += guard(limit_of_stack());
    enter(stacks_ + (current_ + 1) * kRoomBytes - kStackBytes);
  }

  char *limit_of_stack() const {
    const auto room = reinterpret_cast<uintptr_t>(stacks_ + current_ * kRoomBytes);
    return reinterpret_cast<char *>((room + 2 * kGuardBytes) / kGuardBytes * kGuardBytes);
  }

  [[gnu::noipa]] void enter(char *stack) {
    ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_sp = stack, start.uc_stack.ss_size = kStackBytes;
    makecontext(&start, live, 0);
    if (!__builtin_setjmp(home_)) setcontext(&start);
  }

  void suspend(State state, unsigned mask, unsigned long value, bool is_idle = false) {
    has_worked_ |= !is_idle;
    Fiber &fiber = fibers_[current_];
    fiber.state = state, fiber.mask = mask, fiber.value = value;
    switch_context(fiber.context, home_);
  }

  void run_warp(int first, int lanes) {
    do {
      is_in_fiber_ = true;
      for (current_ = first; current_ < first + lanes; ++current_)
        if (fibers_[current_].state == State::ready) {
          if (observer_) observer_->resume(current_);
          switch_context(home_, fibers_[current_].context);
        }
      is_in_fiber_ = false;
    } while (open_exchanges(fibers_ + first, lanes));
  }

  // An exchange opens when every live lane of its mask is in it. If none is complete, the lanes
  // that are missing have gone on to a barrier, and a shuffle goes ahead without them.
  bool open_exchanges(Fiber *warp, int lanes) {
    unsigned live = 0, waiting = 0, syncing = 0, at_barrier = 0;
    bool may_arrive = false;
    for (int lane = 0; lane < lanes; ++lane) {
      live |= unsigned(warp[lane].state != State::done) << lane;
      syncing |= unsigned(warp[lane].state == State::in_sync_warp) << lane;
      waiting |= syncing | unsigned(warp[lane].state == State::in_exchange) << lane;
      at_barrier |= unsigned(warp[lane].state == State::at_barrier) << lane;
      may_arrive |= warp[lane].state == State::between_turns;
      offered_[lane] = warp[lane].value;
    }
    if (!waiting) return false;
    for (const bool must_be_complete : {true, false}) {
      bool opened = false;
      for (unsigned left = waiting; left;) {
        const unsigned mask = warp[__builtin_ctz(left)].mask;
        unsigned group = 0;
        for (int lane = 0; lane < lanes; ++lane)
          group |= unsigned((left >> lane & 1) && warp[lane].mask == mask) << lane;
        left &= ~group;
        if (must_be_complete && (mask & live & ~group)) continue;
        if ((group & syncing) && (mask & at_barrier))
          report_deadlock(nullptr,
                          "some lanes of a warp are in syncwarp, and others in syncthreads");
        for (int lane = 0; lane < lanes; ++lane)
          if (group >> lane & 1) warp[lane].state = State::ready, warp[lane].mask = group;
        if (observer_) observer_->open_exchange(warp - fibers_, group, group & syncing);
        opened = true;
      }
      if (opened || may_arrive) return opened;
    }
    return true;
  }

  bool start_turn(int count) {
    if (!std::exchange(has_turns_, false)) return false;
    if (std::exchange(is_polling_, false))
      note_round_of_polling(polled_at_, std::exchange(has_worked_, false));
    for (Fiber *fiber = fibers_; fiber < fibers_ + count; ++fiber)
      if (fiber->state == State::between_turns) fiber->state = State::ready;
    return true;
  }

  bool open_barrier(int count) {
    bool any = false;
    votes_ = 0;
    for (Fiber *fiber = fibers_; fiber < fibers_ + count; ++fiber)
      if (fiber->state == State::at_barrier)
        fiber->state = State::ready, votes_ += fiber->value, any = true;
    if (any && observer_) observer_->open_barrier();
    return any;
  }

  Fiber fibers_[kMostThreads];
  Context home_;
  char *stacks_ = nullptr;
  int started_ = 0, guarded_ = 0, current_ = 0, votes_ = 0, guards_ = 0;
  bool is_in_fiber_ = false;
  bool is_running_ = false, has_turns_ = false, is_polling_ = false, has_worked_ = false;
  const char *polled_at_ = nullptr;
  unsigned long offered_[kWarp] = {};
  void (*run_)(const void *, const Thread &) = nullptr;
  const void *body_ = nullptr;
  Observer *observer_ = nullptr;
};

}  // namespace

void run_fibers(const Thread &first, void (*run)(const void *, const Thread &), const void *body) {
  Scheduler::mine().run(first, run, body);
}

int barrier(bool vote) { return Scheduler::mine().barrier(vote); }

Exchange exchange(unsigned mask, unsigned long value) {
  return Scheduler::mine().exchange(mask, value);
}

void sync_warp(unsigned mask) { Scheduler::mine().sync_warp(mask); }

void grid_barrier() {
  barrier(false);
  if (thread_in_block() == 0) wait_for_all_blocks();
  barrier(false);
}

void take_turns() { Scheduler::mine().take_turns(); }

void start_polling() { note_new_wait(); }

void poll(const char *where, bool is_idle) { Scheduler::mine().poll(where, is_idle); }

std::optional<RunningFiber> running_fiber() { return Scheduler::mine().running(); }

void abandon_fibers() { Scheduler::mine().abandon(); }

unsigned thread_in_block() { return Scheduler::mine().current(); }

}  // namespace cufc::cpu
