// The peers of launches.cuf.
#include "timing.h"

__global__ void first_of_three(float *a, const float *b, const float *c) { *a = *b + *c; }

int main() {
  float *a = patterned<float>(32), *b = patterned<float>(32), *c = patterned<float>(32);
  void *arguments[] = {&a, &b, &c};
  const auto launch = [&] {
    cudaLaunchKernel((void *)first_of_three, 1, 1, arguments, 0, nullptr);
  };
  timing("launch", 500, launch);
  timing("hundred_launches", 5, [&] {
    for (int step = 0; step < 100; ++step) launch();
  });
  checksum("launch", a, 32);
}
