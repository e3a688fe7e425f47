#include "fusion.h"

#include <algorithm>

#include "captures.h"
#include "errors.h"
#include "fusions.h"

namespace cufc {

bool are_apart(Box *boxes, int count, int unfolded, const Pair *pairs, bool is_of_directive) {
  measure(boxes, count);
  for (int at = 0; at < count; ++at)
    if (may_stray(boxes[at], is_of_directive)) return false;
  for (const Pair *pair = pairs; pair->one >= 0; ++pair)
    if (overlap(boxes[pair->one], boxes[pair->other])) return false;
  return std::all_of(boxes, boxes + unfolded, has_distinct_elements);
}

namespace runs {
namespace chains {

// A fused kernel has only the plain variant, and chooses its own shape.
bool is_plain(const KernelLaunch &launch) { return !launch.general && !launch.shape.is_in_order; }

int members_at(const HeldLaunches &held, size_t first, const Fusion &fusion) {
  int found = 0;
  while (found < fusion.count && first + found < held.size() &&
         held[first + found].kernel == fusion.members[found] && is_plain(held[first + found]))
    ++found;
  return found;
}

// The kernel's table lists the results of each member in turn.
void place_results(const HeldLaunches &held, size_t first, KernelLaunch &joined) {
  for (const Special *own = joined.kernel->results; own->bytes; ++first)
    for (const Special *result = held[first].kernel->results; result->bytes; ++result, ++own)
      if (!held[first].shape.returns(*result))
        joined.shape.results_on_device.push_back(own->argument);
}

// False if the launch needs a variant that the kernel lacks.
bool settle_shape(KernelLaunch &joined, const long *trips) {
  try {
    shape_loop(*joined.kernel, trips, joined.shape, joined.general);
  } catch (const Failure &) {  // the members will meet it too, and report it
    return false;
  }
  return !(joined.general && on_gpu());
}

bool replace(HeldLaunches &held, size_t first, const Fusion &fusion) {
  void **given[Fusion::kMostMembers], *arguments[Fusion::kMostArguments];
  long numbers[Fusion::kMostArguments];
  for (int at = 0; at < fusion.count; ++at) given[at] = held[first + at].arguments;
  if (!fusion.accepts(given, arguments, numbers)) return false;
  const Configuration &start = held[first].shape;
  // A graph may run between other work that reads what was dead here.
  if (fusion.drops_stores && is_capturing(start.stream)) return false;
  KernelLaunch joined{
      fusion.kernel,
      false,
      {{kChosen, kChosen, kChosen}, {kChosen, kChosen, kChosen}, 0, start.stream, start.where},
      arguments};
  joined.shape.is_of_directive = start.is_of_directive;
  joined.shape.idle_threads = fusion.idle_threads;
  place_results(held, first, joined);
  if (!settle_shape(joined, numbers)) return false;
  held.replace(first, fusion.count, joined);
  return true;
}

}  // namespace chains

size_t fuse(HeldLaunches &held, size_t first, bool is_over) {
  for (; first < held.size(); ++first)
    for (const Fusion *fusion = held[first].kernel->fusions; fusion && fusion->count; ++fusion) {
      const int found = chains::members_at(held, first, *fusion);
      if (found == fusion->count) {
        if (chains::replace(held, first, *fusion)) break;
      } else if (first + found == held.size() && !is_over) {
        return first;
      }
    }
  return first;
}

}  // namespace runs
}  // namespace cufc
