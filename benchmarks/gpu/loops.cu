// The peers of loops.cuf. Where a name is timed several times, the best time counts.
#include <cub/device/device_reduce.cuh>

#include "timing.h"

__global__ void triad(float *__restrict__ a, const float *__restrict__ b,
                      const float *__restrict__ c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + 0.5f * c[i];
}

__global__ void stencil(float *__restrict__ v, const float *__restrict__ u, int nx, int ny,
                        int nz) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
  const int k = blockIdx.z * blockDim.z + threadIdx.z, at = i + nx * (j + ny * k);
  if (i > 0 && i < nx - 1 && j > 0 && j < ny - 1 && k > 0 && k < nz - 1)
    v[at] = 0.4f * u[at] + 0.1f * (u[at - 1] + u[at + 1] + u[at - nx] + u[at + nx] +
                                   u[at - nx * ny] + u[at + nx * ny]);
}

int main() {
  constexpr int length = 1 << 27, cube = 512;
  float *a = patterned<float>(length), *b = patterned<float>(length), *c = patterned<float>(length);
  timing("loop_triad", 10, [&] { triad<<<length / 256, 256>>>(a, b, c, length); });
  checksum("loop_triad", a, length);

  for (const dim3 block : {dim3(32, 4, 1), dim3(32, 8, 1), dim3(32, 4, 2), dim3(32, 4, 4),
                           dim3(64, 2, 2), dim3(64, 4, 1), dim3(64, 4, 2), dim3(128, 1, 1),
                           dim3(128, 2, 1), dim3(128, 2, 2), dim3(256, 1, 1), dim3(512, 1, 1)}) {
    const dim3 grid(cube / block.x, cube / block.y, cube / block.z);
    timing("loop_stencil", 10, [&] { stencil<<<grid, block>>>(b, c, cube, cube, cube); });
  }
  checksum("loop_stencil", b, length);

  // As in Fortran, the host gets the total.
  double *wide = patterned<double>(length), *total;
  cudaMallocHost(&total, sizeof *total);
  size_t bytes = 0;
  cub::DeviceReduce::Sum(nullptr, bytes, wide, total, length);
  void *scratch = patterned<char>(bytes);
  for (const char *name : {"loop_reduction", "sum"}) {
    timing(name, 10, [&] {
      cub::DeviceReduce::Sum(scratch, bytes, wide, total, length);
      cudaStreamSynchronize(nullptr);
    });
    checksum(name, total, 1);
  }
}
