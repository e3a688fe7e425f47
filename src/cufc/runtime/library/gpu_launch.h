// A launch in the form that CUDA takes, for a stream or for a node of a graph.
#pragma once

#include <optional>
#include <string_view>

#include "gpu_backend.h"
#include "gpu_replies.h"
#include "mark.h"

namespace cufc::gpu {

// In place of the bytes of a result that has no first value, if the next argument tells them.
constexpr long kSizeFollows = -1;

// For the driver's compiler of PTX.
struct JitOptions {
  cudaJitOption *names = nullptr;
  void **values = nullptr;
  unsigned count = 0;
};

// On the current device. Otherwise a library is loaded at its first use, with no options.
void load(Library &library, JitOptions jit);

// It points `arguments` into itself, and the kernel's results into pinned memory.
class ReadyLaunch {
 public:
  ReadyLaunch(Kernel &kernel, bool general, const Configuration &shape, void **arguments);
  ReadyLaunch(const ReadyLaunch &) = delete;
  ~ReadyLaunch();  // points the results back, so that the launch can be made again

  // The values that it has added to the arguments, but for the mark.
  std::string_view added() const {
    return {reinterpret_cast<const char *>(&added_), sizeof added_};
  }
  // Once the kernel is in its stream. If it changes host data, this waits and stores that.
  void take_results();

  const void *function;
  dim3 grid, block;
  void **const arguments;
  Mark mark = {};  // for the caller to set

 private:
  void redirect_results();
  long bytes_of(const Special &result) const {
    return result.bytes == kSizeFollows ? *static_cast<long *>(arguments[result.argument + 1])
                                        : result.bytes;
  }
  void *&address_of(const Special &result) const {
    return *static_cast<void **>(arguments[result.argument]);
  }

  const Kernel &kernel_;
  const Configuration &shape_;
  struct {
    Reply reply;
    void *scratch;
    unsigned long blocks;  // of a merged form, whose parameter is the low half
  } added_ = {};
  std::optional<Results> results_;
  std::vector<void *> homes_;  // of each result, or null
};

}  // namespace cufc::gpu
