// How a finding names the threads and the iterations of the running launch.
#include "cpu_clusters.h"
#include "grid.h"

namespace cufc::sanitize {
namespace {

std::string coordinates(long x, long y, long z) {
  return "(" + std::to_string(x + 1) + ", " + std::to_string(y + 1) + ", " + std::to_string(z + 1) +
         ")";
}

std::string coordinates(long number, const long *shape) {
  return coordinates(number % shape[0], number / shape[0] % shape[1], number / shape[0] / shape[1]);
}

}  // namespace

std::string Grid::describe_actor(Stamp stamp) const {
  const Actor actor = actor_of(stamp);
  if (!first_iteration_) {
    const auto [x, y, z] = cpu::index_of_block(shape_, actor.block);
    return "block " + coordinates(x, y, z) + ", thread " + coordinates(actor.thread, shape_.block);
  }
  return (checks.is_directives ? "" : "the thread of ") + describe_iteration(stamp);
}

// The indices of inner loops are known only while those loops last.
std::string Grid::describe_iteration(Stamp stamp) const {
  std::string text;
  const auto add = [&](const std::string &index, long value) {
    text += (text.empty() ? "iteration " : ", ") + index + " = " + std::to_string(value);
  };
  const int carrier = nest().carrier(stamp);
  const int known = time_of(stamp) == now.actor ? nest().depth() : carrier;
  for (int depth = known; depth > 0; --depth)
    add(checks.sites[nest().site_at(depth)].text, nest().index_at(depth, stamp));
  if (checks.is_directives && (checks.is_serial || time_of(stamp) == first)) return text;
  long rest = actor_of(stamp).block;
  for (const LoopAxis &axis : loop) {
    add(axis.index, axis.start + rest % axis.count * axis.step);
    rest /= axis.count;
  }
  return text;
}

Notes Grid::describe_context(const Site &site) const {
  const bool is_continued = site.statement_line != site.line;
  const std::string actor = describe_actor(now.actor);
  return {"in " + (actor.empty() ? "" : actor + " of ") + order().describe(order().running()),
          is_continued ? "the statement starts at " + std::string(site.file) + ":" +
                             std::to_string(site.statement_line)
                       : ""};
}

std::string element_of(const Access &access) {
  return with_subscripts(grid().checks.sites[access.site], access.axes, access.rank);
}

std::string passive(int traits) {
  return traits & kWrites ? traits & kReads ? " is updated" : " is written" : " is read";
}

void report_access(const Access &access, const std::string &message, Notes notes) {
  const Site &site = grid().checks.sites[access.site];
  Notes all = grid().describe_context(site);
  if (access.rank && access.base)
    all.push_back("its bounds are " + with_bounds(site, access.axes, access.rank));
  all.insert(all.end(), notes.begin(), notes.end());
  report(place_of(site), message, all);
}

}  // namespace cufc::sanitize
