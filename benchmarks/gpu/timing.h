// clock.h for work and data on the GPU.
#pragma once

#include <cstdlib>
#include <numeric>

#include "../clock.h"

template <class F>
void timing(const char *name, int batch, F work) {
  time_batches(name, batch, work, [] {
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) std::abort();
  });
}

template <class T>
void checksum(const char *name, const T *device, size_t count) {
  std::vector<T> host(count);
  cudaMemcpy(host.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost);
  print_checksum(name, std::accumulate(host.begin(), host.end(), 0.0));
}

template <class T>
T *patterned(size_t count) {
  T *device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, pattern<T>(count).data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}
