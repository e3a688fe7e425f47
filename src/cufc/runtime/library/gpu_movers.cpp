#include "gpu_movers.h"

#include <cstdint>
#include <cstring>
#include <string>

#include "gpu_launch.h"
#include "gpu_service_tables.h"
#include "runs.h"

namespace cufc::gpu {
namespace {

constexpr char kTitleOfCopy[] = "copy of device data";

long blocks_for(long words) {
  return std::clamp(words / (4 * kServiceThreads), std::min(words / kServiceThreads + 1, 1024l),
                    1l << 20);
}

template <class... Values>
void start_mover(const std::string &name, long words, Route route, Values... values) {
  if (!route.held_at) {
    void *arguments[] = {&values...};
    return launch_service(name.c_str(), blocks_for(words), arguments, route.stream);
  }
  void *arguments[] = {&values..., nullptr};
  const Configuration shape{
      {blocks_for(words), 1, 1}, {kServiceThreads, 1, 1}, 0, route.stream, route.held_at};
  runs::launch({&service_table<Values...>(name, kTitleOfCopy), false, shape, arguments});
}

// Its width counts words. A graph compares all its bytes, so those of unused axes are zero.
struct PlanInWords {
  PlanInWords(const Plan &given, long word) {
    std::memset(&plan, 0, sizeof plan);
    plan.to.base = given.to.base, plan.from.base = given.from.base;
    plan.width = given.width / word, plan.rank = given.rank;
    std::copy_n(given.extents, given.rank, plan.extents);
    std::copy_n(given.to.strides, given.rank, plan.to.strides);
    std::copy_n(given.from.strides, given.rank, plan.from.strides);
  }
  PlanInWords(const PlanInWords &other) { std::memcpy(&plan, &other.plan, sizeof plan); }

  Plan plan;
};

struct alignas(16) Pattern {
  char bytes[16];
};

}  // namespace

long word_of(const Plan &plan) {
  uintptr_t bits = 16 | plan.width | uintptr_t(plan.to.base) | uintptr_t(plan.from.base);
  for (int axis = 0; axis < plan.rank; ++axis)
    bits |= plan.to.strides[axis] | plan.from.strides[axis];
  return bits & -bits;
}

void copy_by_kernel(const Plan &plan, long first, long end, Route route) {
  const long word = word_of(plan);
  start_mover("copy" + std::to_string(word), (end - first) / word, route, PlanInWords(plan, word),
              first / word, end / word);
}

bool fills_with_word(Plan plan) {
  plan.from.base = nullptr;
  return word_of(plan) == plan.width;
}

void fill_with_word(Plan plan, Route route) {
  Pattern pattern;
  const long element = plan.width;
  for (long at = 0; at < 16; at += element)
    std::memcpy(pattern.bytes + at, plan.from.base, element);
  plan.from.base = nullptr;
  if (plan.to.strides[0] == element) {  // whole rows take wider words
    plan.width *= plan.extents[0], plan.rank -= 1;
    std::copy_n(plan.extents + 1, plan.rank, plan.extents);
    std::copy_n(plan.to.strides + 1, plan.rank, plan.to.strides);
  }
  const long word = word_of(plan), words = plan.bytes() / word;
  start_mover("fill" + std::to_string(word), words, route, PlanInWords(plan, word), words, pattern);
}

void fetch_in_run(void *to, const void *from, long bytes, Stream stream, const char *where) {
  static Kernel &fetch =
      service_table<void *, void *, long, void *>("fetch", kTitleOfCopy, {1, kSizeFollows});
  void *arguments[] = {nullptr, &to, &bytes, &from, nullptr, nullptr};
  const long threads = bytes <= 4 * kServiceThreads ? kServiceThreads : 1024;
  runs::launch({&fetch, false, {{1, 1, 1}, {threads, 1, 1}, 0, stream, where}, arguments});
}

}  // namespace cufc::gpu
