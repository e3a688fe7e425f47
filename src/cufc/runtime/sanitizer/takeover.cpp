// Python loads the sanitizer with the first library that needs it, perhaps after other work.
#include "errors.h"
#include "regions.h"
#include "registry.h"
#include "sanitizer.h"

extern "C" int cufc_python_sanitize() {
  using namespace cufc;
  if (sanitizer()) return 0;
  if (has_chosen_device() && on_gpu())
    fail(cudaErrorNotSupported,
         "--sanitize needs the CPU device, but this process already uses a GPU\n"
         "  help: load the sanitized library before any other use of cufc, or set CUFC_DEVICE=cpu");
  if (has_chosen_device()) trim_pool();
  for (const Owner &block : all_blocks()) {
    sanitize::regions().adopt(block.base, std::max<size_t>(block.bytes, 1), block.slot);
    const sanitize::Region &region = *sanitize::regions().find(block.base);
    std::fill_n(region.cells, region.bytes / sanitize::kCellBytes + 1, sanitize::Cell{1, 0});
  }
  take_over(*cufc_sanitizer());
  return 0;
}
