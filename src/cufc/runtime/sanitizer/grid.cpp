#include "grid.h"

#include <algorithm>
#include <cstring>

#include "cpu_clusters.h"
#include "cpu_faults.h"
#include "devices.h"

namespace cufc::sanitize {

Now now;

namespace {

constexpr Stamp kTick = kMostThreads * kActor;
constexpr long kMostSharedBytes = 256 * 1024;
Shared<kMostSharedBytes> dynamic_area;

}  // namespace

Grid::Grid(const Checks &checks, const Kernel &kernel, const Configuration &shape, void **arguments)
    : checks(checks),
      uses_host_memory(kernel.loop_rank && devices::is_host_current()),
      loop(kernel.loop_rank),
      shape_(shape),
      threads_(shape.block[0] * shape.block[1] * shape.block[2]),
      cluster_size_(shape.blocks_in_cluster()),
      first_iteration_(shape.iterations ? order().take_actors(shape.iterations) : 0) {
  const size_t dynamic_bytes = std::min(shape.shared_bytes, kMostSharedBytes);
  now = {};
  now.dynamic = {dynamic_area.data, dynamic_bytes, dynamic_area.cells, &now.shared};
  shared_.push_back({dynamic_area.data, dynamic_bytes, dynamic_area.cells});
  for (const Area *area = checks.areas; area->data; ++area)
    shared_.push_back({area->data, size_t(area->bytes), area->cells});
  for (const int *at = checks.written; at && *at >= 0; ++at)
    written_.push_back(regions().find(*static_cast<void **>(arguments[*at])));
  running = this, cpu::observer = this;
}

Grid::~Grid() {
  for (Region &region : shared_) {
    if (!region.byte_cells) continue;
    std::fill_n(region.cells, region.bytes / kCellBytes + 1, Cell{});
    delete_cells(region.byte_cells, region.bytes + kCellBytes);
  }
  running = nullptr, cpu::observer = nullptr;
}

void Grid::run_blocks(long blocks, const std::function<void(long)> &run_block) {
  blocks_ = blocks;
  Relay relay(blocks, [&] {
    Block block;
    cpu::observer = this;
    for (long number; cpu::fault() == cudaSuccess && (number = relay_->take_block()) >= 0;) {
      block_ = &block;
      begin_block(number), run_block(number);
    }
  });
  relay_ = &relay;
  relay.run();
}

void Grid::begin_block(long number) {
  block_->number = number;
  new_tick();
  if (checks.is_directives) now.actor = first;
  block_->begin(number, threads_, now.tick);
  for (const Region &region : shared_) std::memset(region.begin, kPoison, region.bytes);
  if (cluster_size_ > 1) {
    clustered_[number] = block_;
    for (Region &region : shared_) std::fill_n(region.cells, SetAside::cells_of(region), Cell{});
  }
  set_limits();
}

Block &Grid::cluster_member(int rank) {
  return *clustered_.at(block_->number / cluster_size_ * cluster_size_ + rank);
}

// The running thread stays the same, but what it does next can be told from what it did.
void Grid::new_tick() {
  if (first_iteration_) {
    now.tick = first_iteration_, now.actor = std::max(now.actor, now.tick);
    return;
  }
  const Stamp thread = now.actor - now.tick;
  now.tick = order().take_actors(kMostThreads), now.actor = now.tick + thread;
  if (runs_.empty() || runs_.back().second != block_->number)
    runs_.emplace_back(now.tick, block_->number);
}

void Grid::set_limits() {
  const Stamp mark = checks.meets ? 0 : kFlag, safe = order().safe(), epoch = block_->epoch;
  // Where another stream's reader may have been displaced, no write can trust its own read.
  const Stamp own_mark = safe < first ? kFlag >> 1 : mark;
  const Stamp settled = std::max(checks.meets ? epoch : first, nest().first());
  now.global = {safe, kFlag | settled, mark, own_mark};
  const Stamp shared_safe = cluster_size_ > 1 ? block_->cluster_epoch : epoch;
  now.shared = {shared_safe, kFlag | epoch, mark, mark};
}

Stamp Grid::outermost(Stamp given) const {
  const Stamp stamp = time_of(given);
  if (owners_.empty() || stamp < owners_[0].first) return stamp;
  if (stamp >= owners_.back().first) return owners_.back().second;
  return std::prev(std::upper_bound(owners_.begin(), owners_.end(), std::pair(stamp, ~0ul)))
      ->second;
}

Grid::Actor Grid::actor_of(Stamp given) const {
  const Stamp stamp = outermost(given);
  if (first_iteration_) return {long((stamp - first_iteration_) / kActor), 0, stamp};
  const int thread = (stamp - runs_[0].first) % kTick / kActor;
  auto run = runs_.end();
  if (stamp < runs_.back().first)
    run = std::upper_bound(runs_.begin(), run, std::pair(stamp, __LONG_MAX__));
  return {std::prev(run)->second, thread, stamp - thread * kActor};
}

ThreadState &Grid::thread() {
  if (!first_iteration_) return block_->thread((now.actor - now.tick) / kActor);
  const Stamp iteration = outermost(now.actor);
  if (state_owner_ != iteration) block_->begin(block_->number, 1, now.tick);
  state_owner_ = iteration;
  return block_->thread(0);
}

const ThreadState *Grid::known_thread() const {
  if (!first_iteration_) return block_->known_thread((now.actor - now.tick) / kActor);
  return state_owner_ == outermost(now.actor) ? block_->known_thread(0) : nullptr;
}

Stamp Grid::fenced_until(Stamp stamp, bool is_for_block) const {
  if (fences_.empty()) return 0;
  const Actor actor = actor_of(stamp);
  const auto found = fences_.find(actor.block);
  if (found == fences_.end()) return 0;
  const auto &of_thread = found->second.of_thread[!is_for_block];
  return std::max(found->second.of_block[!is_for_block],
                  of_thread.empty() ? 0 : of_thread[actor.thread]);
}

bool Grid::is_ordered(Stamp earlier) const {
  // What a region does before its iterations is the compiler's code, and not the program's.
  if (checks.is_directives && (now.actor == first || time_of(earlier) == first)) return true;
  const bool is_carried = nest().carrier(earlier) && outermost(earlier) == outermost(now.actor);
  if ((earlier & ~kFlag) < last_grid_barrier_ || (checks.is_serial && !is_carried)) return true;
  const ThreadState *state = known_thread();
  const bool has_acquired = state && state->acquired;
  if (!has_acquired && !first_iteration_ && (earlier & ~kFlag) < block_->first) return false;
  const Actor they = actor_of(earlier), me = actor_of(now.actor);
  if (cluster_size_ > 1 && they.time < block_->cluster_epoch && is_in_same_cluster(earlier))
    return true;
  if (they.block == me.block && !is_carried) {
    if (they.thread == me.thread || they.time < block_->epoch) return true;
    if (they.thread / kWarp == me.thread / kWarp && !block_->seen.empty() &&
        they.time < block_->seen[me.thread][they.thread % kWarp])
      return true;
  }
  if (!has_acquired || state->acquired < they.time) return false;
  const int traits = site_of(earlier).traits;
  if (traits & (kAtomic | kVolatile)) return true;
  // A store can linger unseen behind a later signal, unless a fence comes between them.
  if (traits & kWrites) return they.time < fenced_until(earlier, they.block == me.block);
  return has_fenced(earlier) || has_fenced(now.actor);
}

bool Grid::is_of_rival_iteration(Stamp stamp) const {
  if (!nest().depth() || stamp < first_iteration_ || checks.spins || known_thread()) return false;
  return stamp < owners_.back().first && time_of(stamp) != owners_.back().second;
}

bool Grid::breaks_promise(Stamp stamp) const {
  long theirs = actor_of(stamp).block, mine = actor_of(now.actor).block;
  for (size_t at = 0; at < loop.size(); ++at) {
    const long count = loop[at].count;
    if (theirs % count != mine % count && checks.promised_axes >> at & 1) return true;
    theirs /= count, mine /= count;
  }
  return false;
}

bool Grid::is_in_same_cluster(Stamp earlier) const {
  return actor_of(earlier).block / cluster_size_ == actor_of(now.actor).block / cluster_size_;
}

bool Grid::is_in_same_warp(Stamp earlier) const {
  const Actor they = actor_of(earlier), me = actor_of(now.actor);
  return they.block == me.block && they.thread / kWarp == me.thread / kWarp;
}

void Grid::fence(bool is_for_block) {
  new_tick();
  const Actor me = actor_of(now.actor);
  Fences &fences = fences_[me.block];
  for (int scope = 0; scope < 2 - is_for_block; ++scope) {
    auto &of_thread = fences.of_thread[scope];
    of_thread.resize((threads_ + kWarp - 1) / kWarp * (first_iteration_ ? 1 : kWarp));
    if (block_->epoch > block_->first) fences.of_block[scope] = block_->epoch;
    for (int lane = 0; lane < kWarp && !block_->seen.empty(); ++lane) {
      Stamp &theirs = of_thread[me.thread / kWarp * kWarp + lane];
      const Stamp seen = block_->seen[me.thread][lane];
      if (seen > block_->first) theirs = std::max(theirs, seen);
    }
    of_thread[me.thread] = me.time + (first_iteration_ != 0);
  }
}

// Within a thread of a kernel, such a loop is an ordinary one.
void Grid::enter_loop(int site) {
  if (first_iteration_) nest().enter(site), set_limits();
}

void Grid::begin_iteration(long index) {
  if (!first_iteration_) return;
  const Stamp owner = outermost(now.actor);
  nest().begin_iteration(index);
  if (owners_.empty() || owners_.back().second != owner) owners_.emplace_back(now.actor, owner);
}

void Grid::leave_loop() {
  if (first_iteration_) nest().leave(), set_limits();
}

void Grid::pass_barrier() {
  new_tick();
  block_->pass_barrier(now.tick);
  set_limits();
}

void Grid::finish(int index) {
  block_->thread(index).is_finished = true;
  relay_->note_finished_thread();
}

void Grid::open_barrier() {
  if (const auto parting = block_->parting()) {
    const ThreadState &mine = block_->thread(parting->waiting);
    const ThreadState &other = block_->thread(parting->other);
    const Site &site = checks.sites[mine.barrier.site];
    const auto route_of = [&](const ThreadState &thread) {
      std::string text = place_of(checks.sites[thread.barrier.site]);
      for (auto call = thread.calls.rbegin(); call != thread.calls.rend(); ++call)
        text += ", called from " + place_of(checks.sites[call->site]);
      return text;
    };
    const std::string fate =
        other.is_finished ? " has gone past it" : " waits at " + route_of(other) + " instead";
    resume(parting->waiting);
    Notes notes = describe_context(site);
    notes.push_back(mine.calls.empty() ? "" : "it waits at " + route_of(mine));
    notes.push_back(describe_actor(now.tick + parting->other * kActor) + fate);
    report(place_of(site),
           std::string("only some of a block's live threads reach this ") + site.text, notes);
  }
  pass_barrier();
}

void Grid::open_exchange(int first_lane, unsigned lanes, bool is_sync) {
  if (is_sync) new_tick();
  block_->meet_in_warp(first_lane, lanes, is_sync ? now.tick : 0);
}

void Grid::open_cluster_barrier() {
  new_tick();
  for (int rank = 0; rank < cluster_size_; ++rank) cluster_member(rank).cluster_epoch = now.tick;
  set_limits();
}

// On a GPU, shared memory ends with its block.
void Grid::leave_cluster() {
  for (const Region &region : shared_)
    for (const Cell *cell = region.cells; cell < region.cells + region.bytes / kCellBytes; ++cell)
      for (const Stamp stamp : {cell->write & ~kFlag, cell->read & ~kFlag})
        if (cell->write != kSplit && stamp >= block_->cluster_epoch &&
            actor_of(stamp).block != block_->number)
          report(place_of(site_of(stamp)),
                 "'" + without_subscripts(site_of(stamp)) + "'" + passive(site_of(stamp).traits) +
                     " in the shared memory of a block that may have finished",
                 {"in " + describe_actor(stamp) + " of " + order().describe(order().running()),
                  "help: end the kernel with a barrier of the cluster"});
  clustered_.erase(block_->number);
}

// The other block is waiting for its turn, so its memory is set aside.
void *Grid::in_cluster_block(char *address, int rank) {
  for (size_t at = 0; at < shared_.size(); ++at)
    if (shared_[at].holds(address, 0))
      return cluster_member(rank).aside->regions[at].begin + (address - shared_[at].begin);
  report(shape_.where, "this kernel asks another block for data that is not its own shared memory",
         describe_context({}));
}

void Grid::note_round_of_polling(const char *where, bool has_worked) {
  if (!relay_->note_round_of_polling(has_worked)) return;
  Block *const mine = block_;
  const Stamp tick = now.tick, actor = now.actor, owner = state_owner_;
  if (!mine->aside) mine->aside = &asides_.emplace_back(shared_);
  mine->aside->take_from(shared_);
  if (!relay_->pass_turn()) report_deadlock(where, "every thread that is left waits for another");
  mine->aside->give_to(shared_);
  block_ = mine, now.tick = tick, now.actor = actor, state_owner_ = owner;
  new_tick(), set_limits();
  if (cpu::fault() != cudaSuccess) cpu::trap();
}

void Grid::wait_for_all_blocks() {
  const long opening = (arrivals_++ / blocks_ + 1) * blocks_;
  if (arrivals_ == opening) new_tick(), last_grid_barrier_ = now.tick;
  while (arrivals_ < opening) cpu::poll(nullptr, true);
}

void Grid::report_deadlock(const char *where, const char *cause) {
  std::string place = where ? where : shape_.where;
  for (int index = 0; index < threads_ && !first_iteration_; ++index) {
    const ThreadState &state = block_->thread(index);
    if (state.is_finished || !(where || state.barrier.site)) continue;
    if (!where) place = place_of(checks.sites[state.barrier.site]);
    resume(index);
    break;
  }
  report(place, std::string("this kernel can never finish: ") + cause, describe_context({}));
}

bool Grid::is_at_rest(const Region &region) const {
  const bool is_alone = order().running().stream == 0 && !order().has_non_blocking_stream();
  return is_alone && checks.written && region.mirrors.empty() && !region.host_reaches() &&
         !region.is_adopted &&
         std::find(written_.begin(), written_.end(), &region) == written_.end();
}

Region *Grid::shared_region(const void *address) {
  for (Region &region : shared_)
    if (region.holds(static_cast<const char *>(address), 0)) return &region;
  if (cluster_size_ == 1) return nullptr;
  for (SetAside &aside : asides_)
    for (Region &region : aside.regions)
      if (region.holds(static_cast<const char *>(address), 0)) return &region;
  return nullptr;
}

void describe_loop(int axis, const char *index, int letters, long start, long step, long count) {
  grid().loop.at(axis) = {std::string(index, letters), start, step, count};
}

void enter_loop(int site) { grid().enter_loop(site); }
void begin_iteration(long index) { grid().begin_iteration(index); }
void leave_loop() { grid().leave_loop(); }

// Any other memory has its cells already.
void lend(const void *address, Loaned kind) {
  const View view = find_view(address);
  if (!grid().loop.empty() && (!view.limits || view.limits == &kLimitsOfLoans))
    grid().nest().lend(view.begin, view.bytes, kind);
}

void pass_barrier() { grid().pass_barrier(); }
void fence(bool is_for_block) { grid().fence(is_for_block); }
void arrive(int site, int point) { grid().thread().barrier = {site, point}; }
void enter_call(int site, int point) { grid().thread().calls.push_back({site, point}); }
void leave_call() { grid().thread().calls.pop_back(); }
void go_past(int first, int last) { ++grid().thread().passage(first, last).count; }

}  // namespace cufc::sanitize
