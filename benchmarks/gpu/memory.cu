// The peers of memory.cuf. Where a name is timed several times, the best time counts.
#include <string>

#include "timing.h"

constexpr size_t mebibyte = 1 << 20, large = 512 * mebibyte, strided = 1 << 20, n = 256;
constexpr cudaMemcpyKind in = cudaMemcpyHostToDevice, out = cudaMemcpyDeviceToHost;

// A box within an n by n by n array, with cudaMemcpy3D and, if one call can do it, cudaMemcpy2D.
void time_box(const std::string &name, double *host, double *device, size_t start,
              cudaExtent size) {
  for (const cudaMemcpyKind kind : {in, out}) {
    const std::string title = name + (kind == in ? "_to_device" : "_to_host");
    double *to = (kind == in ? device : host) + start, *from = (kind == in ? host : device) + start;
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = {to, 8 * n, n, n}, copy.srcPtr = {from, 8 * n, n, n};
    copy.extent = {8 * size.width, size.height, size.depth}, copy.kind = kind;
    timing(title.c_str(), 2, [&] { cudaMemcpy3D(&copy); });
    if (size.height != 1 && size.height != n) continue;
    const size_t pitch = size.height == 1 ? 8 * n * n : 8 * n;
    timing(title.c_str(), 2, [&] {
      cudaMemcpy2D(to, pitch, from, pitch, 8 * size.width, size.height * size.depth, kind);
    });
  }
}

int main() {
  void *block;
  timing("allocate_device", 50, [&] { cudaMalloc(&block, mebibyte), cudaFree(block); });
  timing("allocate_pinned", 10, [&] { cudaMallocHost(&block, mebibyte), cudaFreeHost(block); });

  double *device = patterned<double>(large / 8), *locked;
  std::vector<double> storage(large / 8);
  double *plain = storage.data();
  cudaMallocHost(&locked, large);
  cudaMemcpy(plain, device, large, out), cudaMemcpy(locked, device, large, out);
  timing("pinned_to_device", 1, [&] { cudaMemcpy(device, locked, large, in); });
  timing("plain_to_device", 1, [&] { cudaMemcpy(device, plain, large, in); });
  timing("plain_to_host", 1, [&] { cudaMemcpy(plain, device, large, out); });
  checksum("plain_to_host", device, large / 8);

  timing("strided_to_device", 1, [&] { cudaMemcpy2D(device, 16, plain + 1, 16, 8, strided, in); });
  timing("strided_to_host", 1, [&] { cudaMemcpy2D(plain, 16, device, 16, 8, strided, out); });
  checksum("strided_to_host", device, 2 * strided);

  time_box("x_face", plain, device, 0, {1, n, n});
  time_box("y_face", plain, device, 0, {n, 1, n});
  time_box("z_face", plain, device, 0, {n, n, 1});
  time_box("interior", plain, device, 1 + n + n * n, {n - 2, n - 2, n - 2});

  cudaMalloc(&block, 1024 * mebibyte);
  timing("fill", 5, [&] { cudaMemset(block, 1, 1024 * mebibyte); });
  float one = 1;
  timing("four_bytes_to_device", 200, [&] { cudaMemcpy(block, &one, 4, in); });
  timing("four_bytes_to_host", 200, [&] { cudaMemcpy(&one, block, 4, out); });
}
