// Times a piece of work, as timing.cuf does for Fortran.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

// Calls `wait` after each batch, and prints the median. The first batch only warms up.
template <class Work, class Wait>
void time_batches(const char *name, int batch, Work work, Wait wait) {
  const auto now_when_idle = [&] { return wait(), std::chrono::steady_clock::now(); };
  std::vector<double> samples;
  for (auto start = now_when_idle(); samples.size() < 16;) {
    for (int call = 0; call < batch; ++call) work();
    const auto end = now_when_idle();
    samples.push_back(std::chrono::duration<double>(end - start).count());
    start = end;
  }
  std::sort(samples.begin() + 1, samples.end());
  std::printf("seconds %s %e\n", name, samples[8] / batch);
}

inline void print_checksum(const char *name, double value) {
  std::printf("checksum %s %.12e\n", name, value);
}

// The values that pattern() gives in Fortran.
template <class T>
std::vector<T> pattern(size_t count) {
  std::vector<T> values(count);
  for (size_t at = 0; at < count; ++at) values[at] = T(1 + (at + 1) * 7919 % 251);
  return values;
}
