#include "gpu_refitting.h"

#include <map>
#include <mutex>
#include <tuple>

#include "errors.h"
#include "gpu_launch.h"

namespace cufc::gpu {
namespace {

// A processor gives each quarter of its registers to every fourth warp.
constexpr long kThreadsOfOneStep = 128;

struct Refitted {
  Refitted(const Kernel &original, const Library &home, const Image &ptx, long threads)
      : images{ptx}, library(home), kernel(original), limit(reinterpret_cast<void *>(threads)) {
    library.images = images, library.loaded = kernel.loaded = nullptr;
    kernel.library = kernel.variants[0].library = kernel.variants[1].library = &library;
    load(library, {&option, &limit, 1});
  }

  Image images[2];
  Library library;
  Kernel kernel;
  cudaJitOption option = cudaJitMaxThreadsPerBlock;
  void *limit;
};

struct AllRefitted {
  std::mutex mutex;
  std::map<std::tuple<void *, bool, long, int>, Refitted> by_launch;
};

const Image *ptx_in(const Library &library, int device) {
  for (const Image *image = library.images; image->bytes; ++image)
    if (image->is_ptx && image->architecture <= architecture_of(device)) return image;
  return nullptr;
}

}  // namespace

Kernel &refitted(Kernel &kernel, bool general, long threads) {
  const Library *apart = kernel.variants[general].library;
  const Library &home = *(apart ? apart : kernel.library);
  const int device = current_device();
  const Image *ptx = ptx_in(home, device);
  if (!ptx) return kernel;
  threads += -threads & (kThreadsOfOneStep - 1);
  auto &[mutex, by_launch] = immortal<AllRefitted>();
  const std::lock_guard lock(mutex);
  const auto key = std::tuple(kernel.loaded, general, threads, device);
  Kernel &found = by_launch.try_emplace(key, kernel, home, *ptx, threads).first->second.kernel;
  if (kernel.most_dynamic_bytes)
    check(cudaFuncSetAttribute(function_of(found, general),
                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                               kernel.most_dynamic_bytes));
  return found;
}

}  // namespace cufc::gpu
