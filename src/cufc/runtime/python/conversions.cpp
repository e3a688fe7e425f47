// Array.astype on a GPU.
#include <algorithm>

#include "errors.h"
#include "gpu_backend.h"
#include "runs.h"

namespace cufc {

// Both sides are contiguous. service.cu tells how a type is numbered.
struct Conversion {
  void *to, *from;
  long count;
  int to_type, from_type;
};

extern "C" int cufc_python_convert(Conversion *job, Stream stream) {
  runs::settle();
  gpu::use_current_device();
  void *arguments[] = {&job->to, &job->from, &job->count, &job->to_type, &job->from_type};
  const long blocks = std::min(job->count / gpu::kServiceThreads + 1, 1l << 16);
  return gpu::launch_service("convert", blocks, arguments, stream), 0;
}

}  // namespace cufc
