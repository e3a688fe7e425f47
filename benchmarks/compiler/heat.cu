// The twin of examples/heat.cuf, for the time that nvcc takes to compile it.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int n = 2048, side = n + 2, steps = 200, waves = 16;

__global__ void step(double *next, const double *old, double rate) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  const int j = blockIdx.y * blockDim.y + threadIdx.y + 1;
  const int at = i + side * j;
  if (i <= n && j <= n)
    next[at] = old[at] +
               rate * (old[at - 1] + old[at + 1] + old[at - side] + old[at + side] - 4 * old[at]);
}

__global__ void largest_error(const double *u, const double *exact, unsigned long long *error) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x + 1 +
                 side * (blockIdx.y * blockDim.y + threadIdx.y + 1);
  atomicMax(error, __double_as_longlong(fabs(u[at] - exact[at])));
}

void check(cudaError_t status) {
  if (status != cudaSuccess) std::puts(cudaGetErrorString(status)), std::exit(1);
}

double *on_device(const std::vector<double> &values) {
  double *copy;
  check(cudaMalloc(&copy, 8 * values.size()));
  check(cudaMemcpy(copy, values.data(), 8 * values.size(), cudaMemcpyDefault));
  return copy;
}

int main() {
  const double rate = 0.2, angle = waves * std::acos(-1.0) / (n + 1);
  const dim3 threads(64, 4), blocks(n / 64, n / 4);
  std::vector<double> start(side * side);
  for (int at = 0; at < side * side; ++at)
    start[at] = std::sin(angle * (at % side)) * std::sin(angle * (at / side));
  double *u = on_device(start), *v = on_device(start);
  for (double &value : start)
    value *= std::pow(1 - 8 * rate * std::pow(std::sin(angle / 2), 2), steps);
  double *exact = on_device(start), *error_d = on_device({0}), error;

  cudaEvent_t before, after;
  float milliseconds;
  check(cudaEventCreate(&before)), check(cudaEventCreate(&after));
  check(cudaEventRecord(before));
  for (int i = 0; i < steps / 2; ++i) {
    step<<<blocks, threads>>>(v, u, rate);
    step<<<blocks, threads>>>(u, v, rate);
  }
  check(cudaEventRecord(after)), check(cudaEventSynchronize(after));
  check(cudaEventElapsedTime(&milliseconds, before, after));
  largest_error<<<blocks, threads>>>(u, exact, reinterpret_cast<unsigned long long *>(error_d));
  check(cudaMemcpy(&error, error_d, 8, cudaMemcpyDefault));
  std::printf("bandwidth: %.1f GB/s\nerror: %.2e\n", 16.0 * n * n * steps / (1e6 * milliseconds),
              error);
  return !(error < 1e-10);
}
