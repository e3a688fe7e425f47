#include "gpu_marks.h"

#include <algorithm>
#include <chrono>

#include "captures.h"
#include "causes.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_tracks.h"

namespace cufc::gpu {
namespace {

constexpr size_t kMostUnmarked = 1024;
// A stream's own write costs as much as a launch, so these keep it under 0.5% of a run.
constexpr std::chrono::microseconds kBetweenEndMarks{500};
constexpr int kEndMarksAtOnce = 128;

Track::Key key_of(Stream stream, bool is_captured) {
  const auto thread = stream == kPerThreadStream ? std::this_thread::get_id() : std::thread::id();
  int device = 0;
  if (!has_one_device()) cudaGetDevice(&device);
  return {device, is_legacy(stream) ? 0 : stream, thread, is_captured};
}

Slot *slots_of(Tracks &tracks) {
  if (!tracks.slots) {
    const OutsideCaptures outside;
    void *memory;
    check(cudaHostAlloc(&memory, kMostTracks * sizeof(Slot), cudaHostAllocPortable));
    tracks.slots = static_cast<Slot *>(memory);
  }
  return tracks.slots;
}

Slot *free_slot(Tracks &tracks) {
  if (tracks.all.size() < kMostTracks) return &slots_of(tracks)[tracks.all.size()];
  const auto is_older = [](auto &one, auto &other) { return one.second.last < other.second.last; };
  const auto oldest = std::min_element(tracks.all.begin(), tracks.all.end(), is_older);
  if (tracks.latest == &oldest->second) tracks.latest = nullptr;
  return tracks.all.extract(oldest).mapped().slot;
}

Track *known_track(Tracks &tracks, Stream stream, bool is_captured) {
  Track *const latest = tracks.latest;
  if (latest && !stream && !latest->stream && !is_captured && has_one_device()) return latest;
  const auto found = tracks.all.find(key_of(stream, is_captured));
  return found == tracks.all.end() ? nullptr : &found->second;
}

Track &track_of(Tracks &tracks, Stream stream, bool is_captured) {
  Track *track = known_track(tracks, stream, is_captured);
  if (!track) {
    const Track::Key key = key_of(stream, is_captured);
    Slot *const slot = new (free_slot(tracks)) Slot();
    if (!is_captured && tracks.latest) tracks.has_several = true;
    tracks.has_captured |= is_captured;
    const Track made{std::get<int>(key), std::get<Stream>(key), is_captured, slot};
    track = &tracks.all.emplace(key, made).first->second;
  }
  if (is_captured) return *track;
  if (track->finished >= track->last) {  // a new stream may have an old one's handle
    unsigned flags = cudaStreamDefault;
    const bool is_known = !track->stream || !cudaStreamGetFlags(handle(stream), &flags);
    track->is_blocking = is_known && !(flags & cudaStreamNonBlocking);
  }
  return *(tracks.latest = track);
}

// `work` tells apart what one line launches.
template <class F>
long site_of(Tracks &tracks, const char *where, const void *work, F describe) {
  const auto [entry, is_new] = tracks.site_numbers.try_emplace({where, work});
  if (!is_new && tracks.sites[entry->second].launched.where == where) return entry->second;
  if (tracks.sites.size() >> kSiteBits) return entry->second;
  tracks.sites.push_back(describe());
  return entry->second = tracks.sites.size() - 1;
}

long site_of(Tracks &tracks, const char *where, const char *title, Site::Kind kind) {
  return site_of(tracks, where, title, [&] { return Site{{where, title}, kind, nullptr}; });
}

void add_unmarked(Tracks &tracks, Track &track, long site) {
  if (track.unmarked.size() == kMostUnmarked) track.unmarked.pop_front();
  track.unmarked.push_back(
      {track.last = ++tracks.count, site, track.last_marked, track.last_ended});
}

// It is 0 for a stream that is not being captured.
unsigned long capture_of(Stream stream) {
  if (!any_capture() || is_legacy(stream)) return 0;
  const CaptureState state = capture_state(stream);
  return state.status == cudaStreamCaptureStatusNone ? 0 : state.id + 1;
}

Mark mark_in(Tracks &tracks, Track &track, long site, unsigned long capture) {
  const bool is_alone = !tracks.has_several && !tracks.has_captured && track.stream == 0 &&
                        track.finished >= track.last;
  if (is_alone)
    return add_unmarked(tracks, track, site), Mark{};  // spares a wait the store's delay
  track.marked_before = std::exchange(track.last_marked, track.last = ++tracks.count);
  return {&track.slot->started, (capture ? capture : track.last) << kSiteBits | site};
}

using Clock = std::chrono::steady_clock;
std::atomic<Clock::time_point> end_marks_paid_until{Clock::time_point::min()};

bool can_afford_end_mark() { return end_marks_paid_until.load() < Clock::now(); }

void pay_for_end_mark() {
  const auto earliest = Clock::now() - kEndMarksAtOnce * kBetweenEndMarks;
  end_marks_paid_until = std::max(end_marks_paid_until.load(), earliest) + kBetweenEndMarks;
}

// The driver's own routines leave the program's last error as it is.
void write_end_mark(Track &track) {
  if (track.last <= std::max(track.last_ended, track.finished) || !can_afford_end_mark()) return;
  pay_for_end_mark();
  static const auto ask = from_driver<int(Stream, int *)>("cuStreamIsCapturing");
  static const auto write =
      from_driver<int(Stream, volatile void *, unsigned long, unsigned)>("cuStreamWriteValue64");
  int is_captured = true;
  if (!ask || !write || ask(track.stream, &is_captured) || is_captured) return;
  write(track.stream, &track.slot->ended, track.last_ended = track.last, 0);
}

bool ends_with_own_kernel(const Tracks &tracks, const Track &track) {
  if (track.unmarked.empty() || track.unmarked.back().number != track.last) return true;
  return tracks.sites[track.unmarked.back().site].kind != Site::Kind::foreign;
}

template <class F>
void note_unmarked(Site::Kind kind, Stream stream, F find_site) {
  check_kernels_at_exit();
  if (capture_of(stream)) return;
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  Track &track = track_of(tracks, stream, false);
  if (kind == Site::Kind::foreign && ends_with_own_kernel(tracks, track)) write_end_mark(track);
  add_unmarked(tracks, track, find_site(tracks));
}

void note_unmarked(const char *where, const char *title, Site::Kind kind, Stream stream) {
  note_unmarked(kind, stream, [&](Tracks &tracks) { return site_of(tracks, where, title, kind); });
}

void finish(Track &track, long count) {
  track.finished = std::max(track.finished, count);
  while (!track.unmarked.empty() && track.unmarked.front().number <= count)
    track.unmarked.pop_front();
}

Mark mark_of_kernel(const Kernel &kernel, const Configuration &shape, unsigned long capture) {
  check_kernels_at_exit();
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  const long site = site_of(tracks, shape.where, &kernel, [&] {
    const Launched launched{shape.where, title_of(kernel.origin), kernel.recurses};
    return Site{launched, Site::Kind::kernel, kernel.stops ? kernel.library : nullptr};
  });
  return mark_in(tracks, track_of(tracks, shape.stream, capture), site, capture);
}

}  // namespace

Slot *all_slots() {
  std::lock_guard lock(immortal<Tracks>().mutex);
  return slots_of(immortal<Tracks>());
}

Mark mark_for(const Kernel &kernel, const Configuration &shape) {
  return mark_of_kernel(kernel, shape, capture_of(shape.stream));
}

// CUDA counts its captures from the other end.
long number_for_graph() {
  static std::atomic<long> last{1l << (63 - kSiteBits)};
  return --last;
}

Mark mark_for_node(const Kernel &kernel, const Configuration &shape, long graph) {
  return mark_of_kernel(kernel, shape, graph);
}

// Only where the program has launched, so that none of its kernels is blamed for this one.
Mark mark_for_service(Stream stream) {
  const unsigned long capture = capture_of(stream);
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  Track *const track = known_track(tracks, stream, capture);
  if (!track) return {};
  const char *const title = "a copy or reduction of device data";
  return mark_in(tracks, *track, site_of(tracks, "", title, Site::Kind::kernel), capture);
}

void note_unmarked_kernel(const Kernel &kernel, const Configuration &shape) {
  note_unmarked(Site::Kind::foreign, shape.stream, [&](Tracks &tracks) {
    return site_of(tracks, shape.where, &kernel, [&] {
      return Site{{shape.where, title_of(kernel.origin)}, Site::Kind::foreign, nullptr};
    });
  });
}

void note_foreign_work(const char *where, const char *title, Stream stream) {
  note_unmarked(where, title, Site::Kind::foreign, stream);
}

void note_graph(Stream stream) {
  note_unmarked(profile::line_of_call, "a graph", Site::Kind::graph, stream);
}

void note_replay(const char *where, Stream stream) {
  note_unmarked(where, "a run of launches", Site::Kind::graph, stream);
}

void withdraw_mark(Stream stream) {
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  Track *const track = known_track(tracks, stream, false);
  if (!track) return;
  if (track->last == track->last_marked)
    track->last_marked = track->marked_before;
  else if (!track->unmarked.empty())
    track->unmarked.pop_back();
}

void mark_end(Stream stream) {
  Tracks &tracks = immortal<Tracks>();
  if (!tracks.has_several || !can_afford_end_mark()) return;
  std::lock_guard lock(tracks.mutex);
  if (Track *const track = known_track(tracks, stream, false)) write_end_mark(*track);
}

long marks_so_far() { return immortal<Tracks>().count; }

void note_device_finished(int device, long count) {
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  for (auto &[key, track] : tracks.all)
    if (track.device == device) finish(track, count);
}

void note_stream_finished(Stream stream, long count) {
  Tracks &tracks = immortal<Tracks>();
  std::lock_guard lock(tracks.mutex);
  if (Track *const track = known_track(tracks, stream, false)) finish(*track, count);
}

}  // namespace cufc::gpu
