#include "attachments.h"

#include <cstring>

#include "commands.h"

namespace cufc::present {
namespace {

// Gives the device the host's descriptor with a shifted address, unless it has just that.
void point(const Mapping &parent, Holder holder, Attachment &attachment, long shift,
           const Order &order) {
  char *target;
  std::memcpy(&target, holder.address, sizeof target);
  if (target) target += shift;
  std::string &known = attachment.descriptor;
  const long rest = holder.bytes - sizeof target;
  if (long(known.size()) == holder.bytes && !std::memcmp(&known[0], &target, sizeof target) &&
      !std::memcmp(&known[sizeof target], holder.address + sizeof target, rest))
    return;
  known.assign(holder.address, holder.bytes);
  std::memcpy(&known[0], &target, sizeof target);
  const Plan plan = plan_bytes(holder.address + parent.shift, known.data(), holder.bytes);
  submit(Copy{plan, true}, order.stream);
}

}  // namespace

bool attach(Table &table, Holder holder, long shift, const Order &order) {
  Mapping *parent = table.covering({holder.address, holder.bytes});
  if (!parent) return false;
  Attachment &attachment = parent->attachments[holder.address];
  // A new target keeps the count, so that the detach of an inner region undoes only its own attach.
  if (++attachment.count == 1 && observer) observer->attached(holder.address, holder.bytes);
  point(*parent, holder, attachment, shift, order);
  return true;
}

void detach(Table &table, Holder holder, bool finalizes, const Order &order) {
  Mapping *parent = table.covering({holder.address, holder.bytes});
  if (!parent) return;
  const auto found = parent->attachments.find(holder.address);
  if (found == parent->attachments.end() || found->second.count == 0) return;
  Attachment &attachment = found->second;
  attachment.count = finalizes ? 0 : attachment.count - 1;
  if (attachment.count) return;
  point(*parent, holder, attachment, 0, order);
}

}  // namespace cufc::present
