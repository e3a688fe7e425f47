#include "held_launches.h"

namespace cufc::runs {
namespace {

constexpr size_t kAddedArguments = 3;  // as a launcher leaves room for
constexpr size_t kUnit = sizeof(std::max_align_t), kSlot = alignof(std::max_align_t);

}  // namespace

KernelLaunch *HeldLaunches::copy_of(const KernelLaunch &launch) {
  if (spare_.empty()) spare_.push_back(owned_.emplace_back(new Copy).get());
  Copy &copy = static_cast<Copy &>(*spare_.back());
  spare_.pop_back();
  const int *const sizes = launch.kernel->argument_bytes;
  size_t count = 0, room = 0;
  while (sizes[count] >= 0) room += sizes[count++];
  room += count * kSlot;
  if (copy.addresses.size() < count + kAddedArguments)
    copy.addresses.resize(count + kAddedArguments);
  if (copy.values.size() <= room / kUnit) copy.values.resize(room / kUnit + 1);
  void **const addresses = copy.addresses.data();
  char *next = reinterpret_cast<char *>(copy.values.data());
  void *const *const given = launch.arguments;
  for (size_t at = 0; at < count; ++at) {
    addresses[at] = given[at];
    if (!given[at]) continue;
    const size_t bytes = sizes[at];
    addresses[at] = next, copy_argument(next, given[at], bytes);
    next += (bytes + kSlot - 1) & -kSlot;
  }
  static_cast<KernelLaunch &>(copy) = launch;
  copy.arguments = addresses;
  return &copy;
}

void HeldLaunches::replace(size_t first, size_t count, const KernelLaunch &joined) {
  KernelLaunch *const copy = copy_of(joined);
  remove(first, count);
  launches_.insert(launches_.begin() + first, copy);
}

void HeldLaunches::remove(size_t first, size_t count) {
  const auto begin = launches_.begin() + first, end = begin + count;
  spare_.insert(spare_.end(), begin, end);
  launches_.erase(begin, end);
}

}  // namespace cufc::runs
