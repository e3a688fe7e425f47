// Checks the registry, the pool and transfers from several threads at once.
#include <cstdlib>
#include <thread>
#include <vector>

#include "cufc.h"

static void work(int seed) {
  for (int round = 0; round < 30; ++round) {
    const long count = 100000 * (1 + (seed + round) % 4);
    std::vector<int> given(2 * count, seed), back(count);
    const cufc_descriptor strided{given.data(), 4, 1, CUFC_HOST, {{1, count, 8}}};
    const cufc_descriptor result{back.data(), 4, 1, CUFC_HOST, {{1, count, 4}}};
    cufc_descriptor array{nullptr, 4, 1, round % 2 ? CUFC_DEVICE : CUFC_PINNED, {}};
    if (cufc_assign(&array, &strided) || cufc_copy(&result, &array) || cufc_deallocate(&array) ||
        back != std::vector<int>(count, seed))
      std::abort();
  }
}

// Each thread also runs Fortran that launches kernels.
extern "C" void in_threads(void (*launch)(int)) {
  std::vector<std::thread> threads;
  for (int seed = 1; seed <= 4; ++seed) threads.emplace_back([=] { work(seed), launch(seed); });
  for (std::thread &thread : threads) thread.join();
}
