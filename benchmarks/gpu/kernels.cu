// The kernels of kernels.cuf, as a careful CUDA C++ programmer writes them.
#include <mma.h>

#include "timing.h"

constexpr int tile = 32, rows = 8, bins = 256, group = 256;

__global__ void triad(double *__restrict__ a, const double *__restrict__ b,
                      const double *__restrict__ c, double s, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + s * c[i];
}

__global__ void stencil(float *__restrict__ v, const float *__restrict__ u, int nx, int ny,
                        int nz) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  const int k = blockIdx.z, at = i + nx * (j + ny * k);
  if (i > 0 && i < nx - 1 && j > 0 && j < ny - 1 && k > 0 && k < nz - 1)
    v[at] = 0.4f * u[at] + 0.1f * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx] +
                                   u[at - nx * ny] + u[at + nx * ny]);
}

__global__ void transposed(float *__restrict__ b, const float *__restrict__ a, int n) {
  __shared__ float held[tile][tile + 1];
  int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
  for (int j = 0; j < tile; j += rows) held[threadIdx.y + j][threadIdx.x] = a[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * tile + threadIdx.x, y = blockIdx.x * tile + threadIdx.y;
  for (int j = 0; j < tile; j += rows) b[(y + j) * n + x] = held[threadIdx.x][threadIdx.y + j];
}

__global__ void multiply(float *__restrict__ c, const float *__restrict__ a,
                         const float *__restrict__ b, int n) {
  __shared__ float a_tile[tile][tile], b_tile[tile][tile];
  const int tx = threadIdx.x, ty = threadIdx.y, i = blockIdx.x * tile + tx,
            j = blockIdx.y * tile + ty;
  float total = 0;
  for (int offset = 0; offset < n; offset += tile) {
    a_tile[ty][tx] = a[(offset + ty) * n + i];
    b_tile[ty][tx] = b[j * n + offset + tx];
    __syncthreads();
    for (int k = 0; k < tile; ++k) total += a_tile[k][tx] * b_tile[ty][k];
    __syncthreads();
  }
  c[j * n + i] = total;
}

__global__ void reduce(float *__restrict__ totals, const float *__restrict__ a, int n) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
  float total = 0;
  for (int i = first; i < n; i += step) total += a[i];
  for (int distance = 16; distance; distance /= 2) total += __shfl_down_sync(~0u, total, distance);
  if (threadIdx.x % 32 == 0) totals[first / 32] = total;
}

__global__ void histogram(int *__restrict__ counts, const int *__restrict__ keys, int n) {
  __shared__ int own[bins];
  const int step = gridDim.x * blockDim.x;
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step)
    atomicAdd(&own[keys[i] - 1], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void nbody(float *__restrict__ force, const float *__restrict__ body, int n) {
  __shared__ float near[group][4];
  const int i = blockIdx.x * group + threadIdx.x;
  float mine[3], pull[3] = {};
  for (int c = 0; c < 3; ++c) mine[c] = body[4 * i + c];
  for (int offset = 0; offset < n; offset += group) {
    for (int c = 0; c < 4; ++c) near[threadIdx.x][c] = body[4 * (offset + threadIdx.x) + c];
    __syncthreads();
    for (int j = 0; j < group; ++j) {
      float apart[3];
      for (int c = 0; c < 3; ++c) apart[c] = near[j][c] - mine[c];
      const float inverse =
          rsqrtf(apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] + 0.01f);
      for (int c = 0; c < 3; ++c)
        pull[c] += apart[c] * (near[j][3] * (inverse * (inverse * inverse)));
    }
    __syncthreads();
  }
  for (int c = 0; c < 3; ++c) force[3 * i + c] = fabsf(pull[c]);
}

__device__ double squared(double x) { return x * x; }

__device__ double weno(double a, double b, double c, double d, double e) {
  const double w1 =
      0.1 / squared(1e-6 + 13.0 / 12 * squared(a - 2 * b + c) + 0.25 * squared(a - 4 * b + 3 * c));
  const double w2 =
      0.6 / squared(1e-6 + 13.0 / 12 * squared(b - 2 * c + d) + 0.25 * squared(b - d));
  const double w3 =
      0.3 / squared(1e-6 + 13.0 / 12 * squared(c - 2 * d + e) + 0.25 * squared(3 * c - 4 * d + e));
  return (w1 * (2 * a - 7 * b + 11 * c) + w2 * (5 * c - b + 2 * d) + w3 * (2 * c + 5 * d - e)) /
         (6 * (w1 + w2 + w3));
}

__global__ void flux(double *__restrict__ f, const double *__restrict__ q, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double up[5][6], down[5][6];
  for (int s = 0; s < 6; ++s) {
    double state[5], physical[5];
    for (int m = 0; m < 5; ++m) state[m] = q[m * (n + 5) + i + s];
    const double u = state[1] / state[0];
    const double p =
        0.4 * fabs(state[4] -
                   0.5 * (squared(state[1]) + squared(state[2]) + squared(state[3])) / state[0]);
    const double speed = fabs(u) + sqrt(1.4 * p / state[0]);
    for (int m = 0; m < 5; ++m) physical[m] = u * state[m];
    physical[1] += p, physical[4] += u * p;
    for (int m = 0; m < 5; ++m) {
      up[m][s] = 0.5 * (physical[m] + speed * state[m]);
      down[m][s] = 0.5 * (physical[m] - speed * state[m]);
    }
  }
  for (int m = 0; m < 5; ++m)
    f[m * n + i] = weno(up[m][0], up[m][1], up[m][2], up[m][3], up[m][4]) +
                   weno(down[m][5], down[m][4], down[m][3], down[m][2], down[m][1]);
}

__device__ float filtered(const float *v, int step) {
  return 0.375f * v[0] + 0.25f * (v[-step] + v[step]) + 0.0625f * (v[-2 * step] + v[2 * step]);
}

__global__ void smooth(float *__restrict__ v, const float *__restrict__ u, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < n && j > 1 && j < n - 2) v[i + n * j] = filtered(&u[i + n * j], n);
}

__global__ void __launch_bounds__(256, 2)
    multiply_halves(float *__restrict__ c, const half *__restrict__ a, const half *__restrict__ b,
                    int n) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half left[32][136], right[128][40];
  fragment<matrix_a, 16, 16, 16, half, col_major> sa[4];
  fragment<matrix_b, 16, 16, 16, half, col_major> sb;
  fragment<accumulator, 16, 16, 16, float> sc[2][4];
  const int lane = threadIdx.x, warp = threadIdx.y;
  const int top = 128 * blockIdx.x, first = 128 * blockIdx.y;
  const int row = 64 * (warp & 1), column = 32 * (warp >> 1);
  for (int j = 0; j < 2; ++j)
    for (int i = 0; i < 4; ++i) fill_fragment(sc[j][i], 0);
  for (int start = 0; start < n; start += 32) {
    for (int j = 0; j < 4; ++j)
      for (int i = 0; i < 4; ++i)
        left[4 * warp + j][lane + 32 * i] = a[(start + 4 * warp + j) * n + top + lane + 32 * i];
    for (int j = 0; j < 16; ++j)
      right[16 * warp + j][lane] = b[(first + 16 * warp + j) * n + start + lane];
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      for (int i = 0; i < 4; ++i) load_matrix_sync(sa[i], &left[k][row + 16 * i], 136);
      for (int j = 0; j < 2; ++j) {
        load_matrix_sync(sb, &right[column + 16 * j][k], 40);
        for (int i = 0; i < 4; ++i) mma_sync(sc[j][i], sa[i], sb, sc[j][i]);
      }
    }
    __syncthreads();
  }
  for (int j = 0; j < 2; ++j)
    for (int i = 0; i < 4; ++i)
      store_matrix_sync(&c[(first + column + 16 * j) * n + top + row + 16 * i], sc[j][i], n,
                        mem_col_major);
}

int main() {
  constexpr int length = 1 << 26, cube = 512, square = 8192, matrix = 4096, bodies = 1 << 17;
  constexpr int faces = 1 << 23, blocks = 1024;
  double *a = patterned<double>(length), *b = patterned<double>(length),
         *c = patterned<double>(length);
  timing("triad", 10, [&] { triad<<<length / 256, 256>>>(a, b, c, 0.5, length); });
  checksum("triad", a, length);
  timing("flux", 5, [&] { flux<<<faces / 128, 128>>>(a, b, faces); });
  checksum("flux", a, 5 * faces);

  float *u = patterned<float>(cube * cube * cube), *v = patterned<float>(cube * cube * cube);
  timing("stencil", 10, [&] {
    stencil<<<dim3(cube / 64, cube / 4, cube), dim3(64, 4)>>>(v, u, cube, cube, cube);
  });
  checksum("stencil", v, cube * cube * cube);

  float *x = patterned<float>(length), *y = patterned<float>(length);
  timing("transpose", 10, [&] {
    transposed<<<dim3(square / tile, square / tile), dim3(tile, rows)>>>(y, x, square);
  });
  checksum("transpose", y, square);
  timing("section", 10,
         [&] { smooth<<<dim3(square / 64, square / 4), dim3(64, 4)>>>(y, x, square); });
  checksum("section", y, square * square);
  timing("matmul", 1, [&] {
    multiply<<<dim3(matrix / tile, matrix / tile), dim3(tile, tile)>>>(y, x, x + 1, matrix);
  });
  checksum("matmul", y, matrix * matrix);
  half *halves = patterned<half>(2 * matrix * matrix);
  timing("matmul_wmma", 5, [&] {
    multiply_halves<<<dim3(matrix / 128, matrix / 128), dim3(32, 8)>>>(
        y, halves, halves + matrix * matrix, matrix);
  });
  checksum("matmul_wmma", y, matrix * matrix);
  timing("reduction", 20, [&] { reduce<<<blocks, 256>>>(y, x, length); });
  checksum("reduction", y, blocks * 8);
  timing("nbody", 1, [&] { nbody<<<bodies / group, group>>>(y, x, bodies); });
  checksum("nbody", y, 3 * bodies);

  int *keys = patterned<int>(length), *counts = patterned<int>(bins);
  timing("histogram", 20, [&] { histogram<<<blocks, bins>>>(counts, keys, length); });
  checksum("histogram", counts, bins);
}
