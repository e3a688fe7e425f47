// Runs blocks that may wait for each other, so that every run does the same.
//
// A block that waits needs a thread to keep its place, but only one of these runs at a time. They
// take turns by the number of times that they have polled, never by the clock.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cufc::sanitize {

class Relay {
 public:
  // `serve` runs on each thread, and takes blocks for as long as there are any.
  Relay(long blocks, std::function<void()> serve) : blocks_(blocks), serve_(std::move(serve)) {}
  void run();

  // Gives -1 at the end.
  long take_block();
  void note_finished_thread() { rounds_ = fruitless_turns_ = idle_turns_ = 0; }
  // Whether this thread's turn is over.
  bool note_round_of_polling(bool has_worked);
  // False if no block can ever go on.
  bool pass_turn();

 private:
  struct Runner {
    std::condition_variable wakes;
    std::thread thread;
  };

  void start_runner();
  void retire();
  void wait_for_turn(Runner &runner, std::unique_lock<std::mutex> &lock);

  const long blocks_;
  const std::function<void()> serve_;
  long next_ = 0, rounds_ = 0, fruitless_turns_ = 0, idle_turns_ = 0;
  std::deque<Runner> runners_;
  std::deque<Runner *> queue_;  // the first has the turn
  std::mutex mutex_;
};

}  // namespace cufc::sanitize
