// The running launch: it runs the blocks in order, and knows which accesses are ordered.
//
// Within a launch, a barrier orders a block, a syncwarp its lanes, and a grid's barrier everything.
// A cluster's barrier orders its blocks.
// So does a fence, for a thread that has since seen a newer atomic or volatile write. That last
// rule does not ask who signalled whom: it can miss a race, but never invents one.
#pragma once

#include <unordered_map>

#include "block.h"
#include "cpu_observer.h"
#include "regions.h"
#include "relay.h"
#include "set_aside.h"

namespace cufc::sanitize {

class Grid final : public cpu::Observer {
 public:
  Grid(const Checks &checks, const Kernel &kernel, const Configuration &shape, void **arguments);
  ~Grid();

  static inline Grid *running = nullptr;
  const Checks &checks;
  const Stamp first = order().running().first;
  const bool uses_host_memory;  // as a region does where the host is the device

  const Site &site_of(Stamp stamp) const { return checks.sites[stamp % kActor]; }
  const Block &block() const { return *block_; }
  Nest &nest() const { return block_->nest; }
  ThreadState &thread();
  const ThreadState *known_thread() const;

  // Of a stamp that this launch made, and the running thread.
  bool is_ordered(Stamp earlier) const;
  bool is_in_same_cluster(Stamp earlier) const;
  bool is_in_same_warp(Stamp earlier) const;
  // Whether nothing can order this launch's stamp before what the running block does next.
  bool is_of_rival_block(Stamp stamp) const {
    return stamp > first && stamp < block_->first && !last_grid_barrier_ && !known_thread();
  }
  // The same for another iteration of a region. It may say no where it would take long to tell.
  bool is_of_rival_iteration(Stamp stamp) const;
  // Whether it is of an iteration that differs from the running one in a loop declared independent.
  bool breaks_promise(Stamp stamp) const;
  bool has_fenced(Stamp actor) const { return fenced_until(actor, true) != 0; }

  // Whether the launch only reads it, and neither the host nor another stream could interfere.
  bool is_at_rest(const Region &region) const;

  // The shared variable that an address lies in, or null.
  Region *shared_region(const void *address);
  bool is_dynamic(const Region &region) const { return region.begin == now.dynamic.begin; }
  std::map<const char *, View> own_memory;

  // Such as "block (1, 1, 1), thread (2, 1, 1)".
  std::string describe_actor(Stamp stamp) const;
  // Such as "iteration i = 2, j = 1". It is empty in a region without loops.
  std::string describe_iteration(Stamp stamp) const;
  // Where a finding at this site happened.
  Notes describe_context(const Site &site) const;

  struct LoopAxis {
    std::string index;
    long start, step, count;
  };
  std::vector<LoopAxis> loop;

  void pass_barrier();
  void fence(bool is_for_block);
  void enter_loop(int site);
  void begin_iteration(long index);
  void leave_loop();

  void run_blocks(long blocks, const std::function<void(long)> &run_block) override;
  void resume(int thread) override { now.actor = now.tick + thread * kActor; }
  void finish(int thread) override;
  void open_barrier() override;
  void open_exchange(int first_lane, unsigned lanes, bool is_sync) override;
  void open_cluster_barrier() override;
  void leave_cluster() override;
  void *in_cluster_block(char *address, int rank) override;
  void note_round_of_polling(const char *where, bool has_worked) override;
  void wait_for_all_blocks() override;
  void report_deadlock(const char *where, const char *cause) override;

 private:
  // An iteration of a kernel loop counts as a block with one thread.
  struct Actor {
    long block;
    int thread;
    Stamp time;
  };
  // Accesses before these times were followed by a fence: of any kind, and for the whole device.
  struct Fences {
    Stamp of_block[2] = {};
    std::vector<Stamp> of_thread[2];
  };

  Actor actor_of(Stamp stamp) const;
  // The actor of the region's iteration within which a stamp was made.
  Stamp outermost(Stamp stamp) const;
  Stamp fenced_until(Stamp stamp, bool is_for_block) const;
  void begin_block(long number);
  Block &cluster_member(int rank);
  void new_tick();
  void set_limits();

  const Configuration &shape_;
  const int threads_, cluster_size_;
  const Stamp first_iteration_;
  Stamp last_grid_barrier_ = 0, state_owner_ = 0;
  long arrivals_ = 0, blocks_ = 0;
  Block *block_ = nullptr;
  Relay *relay_ = nullptr;
  std::vector<std::pair<Stamp, long>> runs_;     // from this tick on, that block ran
  std::vector<std::pair<Stamp, Stamp>> owners_;  // from this inner actor on, that iteration ran
  std::unordered_map<long, Fences> fences_;
  std::vector<Region> shared_;
  std::deque<SetAside> asides_;
  std::unordered_map<long, Block *> clustered_;  // the running blocks, by number
  std::vector<const Region *> written_;
};

inline Grid &grid() { return *Grid::running; }

// Such as "a(3, 4)", and " is read".
std::string element_of(const Access &access);
std::string passive(int traits);
[[noreturn]] void report_access(const Access &access, const std::string &message, Notes notes);

}  // namespace cufc::sanitize
