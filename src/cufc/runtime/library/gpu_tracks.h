// What the host remembers of the work in each stream of a GPU, for gpu_marks.h.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "gpu_marks.h"

namespace cufc::gpu {

// A kernel, and a line that launches it.
struct Site {
  enum class Kind { kernel, graph, foreign };
  Launched launched;  // copies, since Python's names do not last
  Kind kind;
  const Library *stops_in;  // if it has a STOP
};

// A mark's value has its site in these bits. The rest numbers the launch, or in a graph the
// capture.
constexpr int kSiteBits = 20;
inline long number_in(unsigned long value) { return value >> kSiteBits; }
inline long site_in(unsigned long value) { return value & ((1 << kSiteBits) - 1); }

struct alignas(32) Slot {
  volatile unsigned long started, time;  // the last mark of a kernel
  volatile unsigned long ended;          // the number of the last launch that the stream marked
};

constexpr size_t kMostTracks = 1024;
Slot *all_slots();

// Work that leaves no mark.
struct Unmarked {
  long number, site;
  long follows;      // the number of the last launch before it that leaves one
  long follows_end;  // and of the last that the stream marks
};

// The launches that a stream runs are one track, and those that it gives to graphs another.
struct Track {
  using Key = std::tuple<int, Stream, std::thread::id, bool>;

  int device;
  Stream stream;
  bool is_captured;
  Slot *slot;
  bool is_blocking = false;
  long last = 0, last_marked = 0, marked_before = 0, last_ended = 0, finished = 0;
  std::deque<Unmarked> unmarked{};
};

struct Tracks {
  std::mutex mutex;
  std::atomic<long> count{0};
  std::vector<Site> sites;
  std::map<std::pair<const char *, const void *>, long> site_numbers;  // by line and work
  std::map<Track::Key, Track> all;
  Track *latest = nullptr;  // of the program's last launch
  Slot *slots = nullptr;
  std::atomic<bool> has_several{false};
  bool has_captured = false;
};

}  // namespace cufc::gpu
