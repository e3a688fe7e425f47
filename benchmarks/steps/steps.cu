// The steps of steps.F90 as plain launches, and its sweeps as one kernel that was fused by hand.
#include <cub/cub.cuh>

#include "../gpu/timing.h"

constexpr int kWidth = 32, kHeight = 8;

__global__ void sweeps(double *__restrict__ x, double *__restrict__ v, const double *__restrict__ f,
                       double *__restrict__ energy, int n, double dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double speed = v[i] + dt * f[i], place = x[i] + dt * speed;
  v[i] = speed, x[i] = place, energy[i] = 0.5 * speed * speed - f[i] * place;
}

__global__ void start(double *x, double *v, double *f, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = v[i] = 1 + (i + 1) * 7919L % 251, f[i] = -x[i];
}

// `along` and `across` are the strides of the edge, and of the way to the opposite one.
__global__ void wrap(double *u, int n, int along, int across) {
  const int at = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (at > n) return;
  u[at * along] = u[at * along + n * across];
  u[at * along + (n + 1) * across] = u[at * along + across];
}

// The grid fits the interior exactly.
__device__ int point(int n) {
  return 1 + blockIdx.x * kWidth + threadIdx.x + (1 + blockIdx.y * kHeight + threadIdx.y) * (n + 2);
}

__global__ void diffuse(const double *__restrict__ u, double *__restrict__ next, int n,
                        double rate) {
  const int at = point(n), row = n + 2;
  next[at] = u[at] + rate * (u[at - 1] + u[at + 1] + u[at - row] + u[at + row] - 4 * u[at]);
}

__global__ void copy(double *__restrict__ u, const double *__restrict__ next, int n) {
  u[point(n)] = next[point(n)];
}

__global__ void copy_with_norm(double *__restrict__ u, const double *__restrict__ next, int n,
                               double *norm) {
  using Sum = cub::BlockReduce<double, kWidth, cub::BLOCK_REDUCE_WARP_REDUCTIONS, kHeight>;
  __shared__ Sum::TempStorage room;
  const double change = next[point(n)] - u[point(n)];
  u[point(n)] = next[point(n)];
  const double total = Sum(room).Sum(change * change);
  if (threadIdx.x == 0 && threadIdx.y == 0) atomicAdd(norm, total);
}

void time_sweeps(int n) {
  double *x, *v, *f, *energy;
  for (double **array : {&x, &v, &f, &energy}) cudaMalloc(array, n * sizeof(double));
  start<<<n / 256, 256>>>(x, v, f, n);
  timing("sweeps", 2, [&] { sweeps<<<n / 256, 256>>>(x, v, f, energy, n, 1e-3); });
  checksum("sweeps", energy, n);
}

void time_small_steps(int n) {
  const int count = (n + 2) * (n + 2);
  double *u = patterned<double>(count), *next = patterned<double>(count);
  double *sum = patterned<double>(1), norm = 0, rate = 1e-4;
  const dim3 grid(n / kWidth, n / kHeight), block(kWidth, kHeight);
  const auto advance = [&](double rate) {
    wrap<<<1, n>>>(u, n, 1, n + 2);
    wrap<<<1, n>>>(u, n, n + 2, 1);
    diffuse<<<grid, block>>>(u, next, n, rate);
  };
  const auto step = [&](double rate) { advance(rate), copy<<<grid, block>>>(u, next, n); };
  timing("small_step", 200, [&] { step(1e-4); });
  timing("twenty_small_steps", 10, [&] {
    for (int at = 0; at < 20; ++at) step(1e-4);
  });
  timing("step_with_new_rate", 200, [&] { step(rate *= 1.0001); });
  timing("step_with_norm", 200, [&] {
    advance(1e-4);
    cudaMemsetAsync(sum, 0, sizeof norm);
    copy_with_norm<<<grid, block>>>(u, next, n, sum);
    cudaMemcpy(&norm, sum, sizeof norm, cudaMemcpyDeviceToHost);
  });
  std::vector<double> values(count);
  cudaMemcpy(values.data(), u, count * sizeof(double), cudaMemcpyDeviceToHost);
  print_checksum("small_step",
                 std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  print_checksum("step_with_norm", norm);
}

int main() {
  time_small_steps(128);
  time_sweeps(1 << 26);
}
