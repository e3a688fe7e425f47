#include "relay.h"

#include <algorithm>

#include "cpu_crew.h"

namespace cufc::sanitize {
namespace {

constexpr long kRoundsInTurn = 8;
// In turns of each running block.
constexpr long kBusyTurnsBeforeMore = 64, kIdleTurnsBeforeGivingUp = 256;

}  // namespace

void Relay::run() {
  queue_.push_back(&runners_.emplace_back());
  serve_(), retire();
  for (size_t joined = 1;; ++joined) {  // those still running may start more
    std::unique_lock lock(mutex_);
    if (joined == runners_.size()) return;
    std::thread thread = std::move(runners_[joined].thread);
    lock.unlock();
    thread.join();
  }
}

long Relay::take_block() {
  if (next_ == blocks_) return -1;
  rounds_ = 0;
  return next_++;
}

bool Relay::note_round_of_polling(bool has_worked) {
  if (has_worked) idle_turns_ = 0;
  return ++rounds_ >= kRoundsInTurn;
}

bool Relay::pass_turn() {
  std::unique_lock lock(mutex_);
  const long running = queue_.size();
  const long room = std::min(blocks_ - next_, cpu::kMostBlocksAtOnce - running);
  rounds_ = 0, ++fruitless_turns_, ++idle_turns_;
  if (room > 0 && (idle_turns_ > running || fruitless_turns_ > kBusyTurnsBeforeMore * running)) {
    for (long more = std::min(room, running); more > 0; --more) start_runner();
    fruitless_turns_ = idle_turns_ = 0;
  }
  if (idle_turns_ > kIdleTurnsBeforeGivingUp * running) return false;
  Runner &mine = *queue_.front();
  queue_.pop_front(), queue_.push_back(&mine);
  queue_.front()->wakes.notify_one();
  wait_for_turn(mine, lock);
  return true;
}

// The caller holds the mutex.
void Relay::start_runner() {
  Runner &runner = runners_.emplace_back();
  queue_.push_back(&runner);
  runner.thread = std::thread([this, &runner] {
    std::unique_lock lock(mutex_);
    wait_for_turn(runner, lock);
    lock.unlock();
    serve_(), retire();
  });
}

void Relay::retire() {
  std::lock_guard lock(mutex_);
  queue_.pop_front();
  if (!queue_.empty()) queue_.front()->wakes.notify_one();
}

void Relay::wait_for_turn(Runner &runner, std::unique_lock<std::mutex> &lock) {
  runner.wakes.wait(lock, [&] { return queue_.front() == &runner; });
}

}  // namespace cufc::sanitize
