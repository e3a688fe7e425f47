// Times the kernels of the file that its argument names on an OpenCL CPU device.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <fstream>
#include <iterator>
#include <numeric>
#include <string>
#include <type_traits>

#include "../clock.h"
#include "sizes.h"

using Real = std::conditional_t<KIND == 4, float, double>;
using Shape = std::array<size_t, 3>;

static void require(cl_int status, const char *what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL could not %s: error %d\n", what, status);
  std::exit(1);
}

int main(int, char **arguments) {
  cl_platform_id platform;
  cl_device_id device;
  require(clGetPlatformIDs(1, &platform, nullptr), "find a platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "find a CPU");
  const cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  std::ifstream file(arguments[1]);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  const char *text = source.c_str(), *options = KIND == 4 ? "-DReal=float" : "-DReal=double";
  const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  require(clBuildProgram(program, 1, &device, options, nullptr, nullptr), "build the kernels");

  std::vector<Real> values = pattern<Real>(LENGTH);
  const size_t bytes = sizeof(Real) * LENGTH;
  cl_mem arrays[3];
  for (cl_mem &array : arrays)
    array = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);

  const auto run = [&](const char *name, int n, Shape grid, Shape block, long results,
                       const char *row = nullptr) {
    const cl_kernel kernel = clCreateKernel(program, name, nullptr);
    for (int at = 0; at < 3; ++at) clSetKernelArg(kernel, at, sizeof(cl_mem), &arrays[at]);
    clSetKernelArg(kernel, 3, sizeof n, &n);
    for (int axis = 0; axis < 3; ++axis) grid[axis] *= block[axis];
    clEnqueueCopyBuffer(queue, arrays[1], arrays[0], 0, 0, bytes, 0, nullptr, nullptr);
    const auto launch = [&] {
      require(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, grid.data(), block.data(), 0,
                                     nullptr, nullptr),
              "launch");
    };
    time_batches(row ? row : name, 1, launch, [&] { clFinish(queue); });
    clEnqueueReadBuffer(queue, arrays[0], true, 0, bytes, values.data(), 0, nullptr, nullptr);
    print_checksum(row ? row : name,
                   std::accumulate(values.begin(), values.begin() + results, 0.0));
  };

  const Shape line = {LENGTH / 256, 1, 1}, group = {256, 1, 1};
  run("triad", LENGTH, line, group, LENGTH);
  run("grid_stride", LENGTH, {1024, 1, 1}, group, LENGTH);
  run("grid_stride", LENGTH, {120, 1, 1}, group, LENGTH, "grid_stride_120_blocks");
  run("stencil_2d", SQUARE, {SQUARE / 32, SQUARE / 8, 1}, {32, 8, 1}, SQUARE * SQUARE);
  run("stencil_3d", CUBE, {(CUBE + 31) / 32, (CUBE + 3) / 4, (CUBE + 1) / 2}, {32, 4, 2},
      CUBE * CUBE * CUBE);
  run("nbody", BODIES, {BODIES / 256, 1, 1}, group, 3 * BODIES);
  run("transpose", SQUARE, {SQUARE / 32, SQUARE / 32, 1}, {32, 8, 1}, 10 * SQUARE);
  run("matmul", MATRIX, {MATRIX / 32, MATRIX / 32, 1}, {32, 32, 1}, MATRIX * MATRIX);
  run("tree_reduction", LENGTH, line, group, LENGTH / 256);
  run("shuffle_reduction", LENGTH, line, group, LENGTH / 256);
}
