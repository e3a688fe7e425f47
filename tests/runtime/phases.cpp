// Gives the pool of workers random jobs. Each element must be done once, after the phase before.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "workers.h"

namespace cufc {

[[noreturn]] void stop(const char *, const std::string &) { std::abort(); }

namespace {

constexpr std::chrono::milliseconds kUntilOthersSleep{2};

struct Job {
  std::vector<Phase> phases;
  mutable std::vector<std::vector<int>> visits;
  int slow_piece;
};

void require_done(const std::vector<int> &visits) {
  if (!std::all_of(visits.begin(), visits.end(), [](int count) { return count == 1; }))
    std::abort();
}

void run_piece(const void *context, int number, int piece) {
  const Job &job = *static_cast<const Job *>(context);
  const Phase &phase = job.phases[number];
  std::vector<int> &visits = job.visits[number];
  if (number) require_done(job.visits[number - 1]);
  if (!number && piece == job.slow_piece) std::this_thread::sleep_for(kUntilOthersSleep);
  const long end = phase.start_of(piece + 1, visits.size());
  for (long at = phase.start_of(piece, visits.size()); at < end; ++at) ++visits[at];
}

void run_jobs(int seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return 1 + int(random() % most); };
  for (int round = 0; round < 300; ++round) {
    Job job{{}, {}, up_to(100) - 1};
    for (int left = up_to(round % 10 ? 6 : kMostPhases); left; --left) {
      const int count = up_to(random() % 2 ? 5 : 300);
      job.phases.push_back(phase_for(count, up_to(kMostPiecesInShare), random() % 2));
      job.visits.emplace_back(count);
    }
    run_phases(job.phases.data(), job.phases.size(), run_piece, &job);
    require_done(job.visits.back());
    if (round % 30 == 0) std::this_thread::sleep_for(kUntilOthersSleep);
  }
}

}  // namespace
}  // namespace cufc

int main() {
  cufc::run_jobs(1);
  std::thread rival(cufc::run_jobs, 2);
  cufc::run_jobs(3);
  rival.join();
  std::puts("PASS");
}
