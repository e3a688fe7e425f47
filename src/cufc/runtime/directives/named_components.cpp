#include "named_components.h"

#include <cstdio>
#include <set>

#include "components.h"
#include "mapped_memory.h"

namespace cufc::present {
namespace {

size_t digest_of(const Layout &data) {
  size_t digest = 0;
  each_row(data.plan(0, 0), [&](char *row, char *) {
    digest = 31 * digest + std::hash<std::string_view>()({row, size_t(data.width)});
  });
  return digest;
}

// Here the two kinds of program have the same text, and want different results.
void warn_of_leaving_out(const Clause &component, const Order &order) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!immortal<std::set<std::pair<const char *, const char *>>>()
           .emplace(order.where, component.name)
           .second)
    return;
  std::fprintf(
      stderr,
      "%s: warning: this update leaves out '%s', which was mapped by name and may be "
      "newer on the %s\n"
      "  help: name it too if it is to move, or else name only the components that should\n",
      order.where, component.name, component.has(kCopiesIn) ? "device" : "host");
}

}  // namespace

bool are_objects_updated;

void remember_host_values(Mapping &mapping) {
  if (are_objects_updated) mapping.host_digest = digest_of(mapping.host);
}

void update_named_component(Mapping &mapping, const Clause &component, const Order &order) {
  const Layout &data = mapping.host;
  const bool is_written = may_be_newer_on_device(mapping, data, mapping.seen_writes);
  const std::optional<size_t> before = mapping.host_digest;
  if (component.has(kCopiesIn)) {
    const size_t now = digest_of(data);
    if (is_written && (!before || now == before)) return warn_of_leaving_out(component, order);
    copy_to_device(mapping, data, component.pointers(), order);
    mapping.host_digest = now;
  } else if (is_written) {
    copy_to_host(mapping, data, component.pointers(), order);
    if (!order.is_async) remember_host_values(mapping);
  } else if (!before || digest_of(data) != before) {
    warn_of_leaving_out(component, order);
  }
}

}  // namespace cufc::present
