// Reads the marks after a fault. That halts all kernels, so the one that started last comes first.
#include <algorithm>

#include "gpu_stops.h"
#include "gpu_tracks.h"

namespace cufc::gpu {
namespace {

struct Candidate {
  const Site *site;
  const Track *track;
  long number;
  unsigned long time;  // of its start on the GPU, or of the track's last start before it

  bool is_graph() const { return site->kind == Site::Kind::graph; }
};
using Candidates = std::vector<Candidate>;

long started_in(const Track &track) { return number_in(track.slot->started); }

// The default stream and a blocking one each start work only after the other's earlier work.
bool take_turns(const Track &one, const Track &other) {
  return one.device == other.device && one.is_blocking && other.is_blocking &&
         (one.stream == 0) != (other.stream == 0);
}

bool is_kernel_before(const Candidate &one, const Candidate &other) {
  return one.site->kind == Site::Kind::kernel && one.number < other.number &&
         (one.track == other.track || take_turns(*one.track, *other.track));
}

long finished_in(const Tracks &tracks, const Track &track) {
  long finished = std::max({track.finished, long(track.slot->ended), started_in(track) - 1});
  for (const auto &[key, other] : tracks.all)
    if (take_turns(track, other))
      finished = std::max({finished, started_in(other), long(other.slot->ended)});
  return finished;
}

Candidate last_started(const Tracks &tracks, const Track &track) {
  return {&tracks.sites[site_in(track.slot->started)], &track, started_in(track), track.slot->time};
}

Candidates in_streams(const Tracks &tracks) {
  Candidates found;
  for (const auto &[key, track] : tracks.all) {
    if (track.is_captured) continue;
    const long finished = finished_in(tracks, track), started = started_in(track);
    if (started > finished) found.push_back(last_started(tracks, track));
    for (const Unmarked &work : track.unmarked)
      if (work.number > finished && work.follows <= std::max(started, finished) &&
          work.follows_end <= finished)
        found.push_back({&tracks.sites[work.site], &track, work.number, track.slot->time});
  }
  return found;
}

template <class F>
Candidates those_of(const Candidates &all, F test) {
  Candidates kept;
  std::copy_if(all.begin(), all.end(), std::back_inserter(kept), test);
  return kept;
}

void sort_latest_first(Candidates &all) {
  const auto is_later = [](auto &one, auto &other) { return one.time > other.time; };
  std::stable_sort(all.begin(), all.end(), is_later);
}

// Puts the kernels that graphs last started in the place of those graphs.
Candidates looking_into_graphs(const Tracks &tracks, const Candidates &found) {
  Candidates inner;
  for (const auto &[key, track] : tracks.all)
    if (track.is_captured && track.slot->started) inner.push_back(last_started(tracks, track));
  sort_latest_first(inner);
  if (inner.empty()) return found;
  const Candidate newest = inner[0];
  const Candidates graphs = those_of(found, [&](const Candidate &graph) {
    const auto holds_it_up = [&](const Candidate &kernel) {
      return is_kernel_before(kernel, graph) && kernel.time > newest.time;
    };
    return graph.is_graph() && those_of(found, holds_it_up).empty();
  });
  Candidates rest = those_of(found, [](const Candidate &each) { return !each.is_graph(); });
  if (graphs.empty()) return rest;
  bool are_in_one_stream = true;
  unsigned long earliest = graphs[0].time;
  for (const Candidate &graph : graphs)
    are_in_one_stream &= graph.track == graphs[0].track, earliest = std::min(earliest, graph.time);
  if (newest.time <= earliest) return found;  // they hold no kernel of cufc's
  if (are_in_one_stream)
    rest = those_of(rest, [&](auto &each) { return !is_kernel_before(each, graphs[0]); });
  for (const Candidate &kernel : inner)  // whose number is that of its capture
    if (kernel.time > earliest && (!are_in_one_stream || kernel.number == newest.number))
      rest.push_back(kernel);
  return rest;
}

void point_to(Tracks &tracks, const Slot *from, Slot *to) {
  for (auto &[key, track] : tracks.all) track.slot = to + (track.slot - from);
}

}  // namespace

Suspects suspects(const Library *stopped) {
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  // A stop without a trap halts nothing, so the marks have moved on.
  Slot *const at_stop = static_cast<Slot *>(marks_at_stop());
  if (at_stop) point_to(tracks, tracks.slots, at_stop);
  Candidates found = looking_into_graphs(tracks, in_streams(tracks));
  if (at_stop) point_to(tracks, at_stop, tracks.slots);
  sort_latest_first(found);
  Suspects all;
  for (const Candidate &each : found)
    if ((!stopped || each.site->stops_in == stopped) &&
        !std::count(all.begin(), all.end(), each.site->launched))
      all.push_back(each.site->launched);
  return all;
}

}  // namespace cufc::gpu
