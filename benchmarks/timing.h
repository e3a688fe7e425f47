// Times a piece of work, as timing.cuf does for Fortran.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

inline double now_when_idle() {
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) std::abort();
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Waits for the device after each batch, and prints the median. The first batch only warms up.
template <class F>
void timing(const char *name, int batch, F work) {
  std::vector<double> samples;
  for (double start = now_when_idle(); samples.size() < 16;) {
    for (int call = 0; call < batch; ++call) work();
    const double end = now_when_idle();
    samples.push_back(end - start);
    start = end;
  }
  std::sort(samples.begin() + 1, samples.end());
  std::printf("seconds %s %e\n", name, samples[8] / batch);
}

template <class T>
void checksum(const char *name, const T *device, size_t count) {
  std::vector<T> host(count);
  cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
  std::printf("checksum %s %.12e\n", name, std::accumulate(host.begin(), host.end(), 0.0));
}

// Device data with the values that pattern() gives in Fortran.
template <class T>
T *patterned(size_t count) {
  std::vector<T> host(count);
  for (size_t at = 0; at < count; ++at) host[at] = T(1 + (at + 1) * 7919 % 251);
  T *device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}
