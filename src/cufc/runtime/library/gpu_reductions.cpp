#include "gpu_reductions.h"

#include <cstring>

#include "errors.h"
#include "gpu_replies.h"
#include "gpu_service_tables.h"
#include "numbers_by_type.h"
#include "runs.h"
#include "sizes.h"

namespace cufc::gpu {
namespace {

// A kernel must run where its data is. Gives the stream to use there.
template <class F>
auto where_data_is(const void *address, Stream stream, F use) {
  const int owner = uses_several_devices() ? owner_of(address) : kNoDevice;
  if (owner == kNoDevice || owner == current_device()) return use(stream);
  check(cudaStreamSynchronize(handle(stream)));
  const OnDevice there(owner);
  return use(0);
}

std::string service_name(const char *job, Number type) { return job + std::to_string(int(type)); }

long bytes_of(Number type) {
  long bytes = 0;
  with_type(type, [&](auto zero) { bytes = sizeof zero; });
  return bytes;
}

long reducing_blocks(Numbers numbers) {
  const long filling = 4l * attribute(cudaDevAttrMultiProcessorCount);
  return std::clamp(numbers.count * bytes_of(numbers.type) / (64 * kServiceThreads), 1l,
                    std::min<long>(filling, kMostReducingBlocks));
}

// `given` are the kernel's parameters between the numbers and the scratch memory.
template <class... Given>
void run_reducer(const char *job, Numbers numbers, void *result, long bytes, Stream wanted,
                 Given *...given) {
  where_data_is(numbers.base, wanted, [&](Stream stream) {
    Results results(bytes);
    void *scratch = scratch_for(stream, 1), *total = results.add(result, bytes);
    Reply reply = results.reply();
    void *arguments[] = {&numbers.base, &numbers.count, given..., &scratch,
                         &total,        nullptr,        &reply};
    start_service(service_name(job, numbers.type).c_str(), reducing_blocks(numbers), arguments,
                  std::size(arguments) - 2, stream);
    results.await_reply(stream);
    std::memcpy(result, total, bytes);
  });
}

}  // namespace

void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) {
  run_reducer("reduce", numbers, result, bytes_of(numbers.type), stream, &reducer);
}

long find(Numbers numbers, const void *value, bool from_back, Stream stream) {
  long position = numbers.count;
  run_reducer("find", numbers, &position, sizeof position, stream, const_cast<void *>(value),
              &from_back);
  return position;
}

void reduce_in_run(Numbers numbers, Reducer reducer, void *result, Stream stream,
                   const char *where) {
  Kernel &kernel = service_table<void *, long, Reducer, void *, void *>(
      service_name("reduce", numbers.type), "reduction of device data",
      {4, bytes_of(numbers.type)});
  void *arguments[] = {&numbers.base, &numbers.count, &reducer, nullptr, &result, nullptr, nullptr};
  const Configuration shape{
      {reducing_blocks(numbers), 1, 1}, {kServiceThreads, 1, 1}, 0, stream, where};
  runs::launch({&kernel, false, shape, arguments});
}

}  // namespace cufc::gpu
