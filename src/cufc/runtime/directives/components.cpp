#include "components.h"

#include <cstring>

#include "devices.h"
#include "gfortran.h"

namespace cufc::present {
namespace {

// The names along a list would grow without end.
const char *name_of_component(std::string_view object, std::string_view component) {
  constexpr size_t kMostLetters = 60;
  return lasting_text(std::string(object.size() < kMostLetters ? object : "...") + "%" +
                      std::string(component));
}

// Sets all that depends on the component's present target.
void describe_target(Clause &clause, const Field &field) {
  const char *const descriptor = clause.holder.address;
  const Native &native = *reinterpret_cast<const Native *>(descriptor);
  clause.element_bytes = field.element_bytes, clause.fields = field.fields;
  if (field.element_bytes == Field::kDeferredLength) clause.element_bytes = native.element_bytes;
  if (field.element_bytes == Field::kDynamicType) {
    Object object;
    std::memcpy(&object.type, descriptor + field.bytes - sizeof(void *), sizeof(void *));
    clause.element_bytes = object.type->size;
    if (const char *fields = fields_of_type(object.type))
      clause.fields = *fields ? fields : nullptr;
  }
  const long bytes = clause.element_bytes;
  if (!field.rank) return void(clause.data = {target_of(descriptor), bytes});
  const long span = field.role == Role::pointer ? native.span : bytes;
  clause.data = Layout(array_of(native, field.rank, bytes, span));
}

}  // namespace

std::vector<Clause> Components::of(const Clause &objects) {
  std::vector<Clause> found;
  if (!objects.has(kWithComponents) || !objects.fields || objects.data.is_empty()) return found;
  if (devices::is_host_current()) return found;
  const int flags = (objects.flags & ~(kJoinsPrevious | kExtendsPrevious | kIsRequired)) |
                    kIsImplied | kMayBeAbsent;
  for (const Field &field : fields_of(objects.pointers())) {
    if (field.name.empty()) continue;
    const char *const name = name_of_component(objects.name, field.name);
    each_element(objects.data, objects.element_bytes, [&](char *element) {
      char *const descriptor = element + field.offset;
      if (!target_of(descriptor)) return;
      Clause &clause = found.emplace_back(Clause{{}, flags, name, 1, {descriptor, field.bytes}});
      describe_target(clause, field);
      if (field.role == Role::pointer && !targets_.insert(clause.data.first).second)
        clause.flags &= ~kWithComponents;
      if (field.role == Role::pointer && are_targets_managed)
        clause.flags &= ~(kCreates | kMayBeAbsent);
      if (field.role == Role::allocatable) clause.flags |= kMayBePartial;
    });
  }
  return found;
}

bool may_be_newer_on_device(const Mapping &mapping, const Layout &part, long seen_writes) {
  if (mapping.may_change_unseen || (mapping.may_be_written(part) && !mapping.is_fetched))
    return true;
  return mapping.may_be_written_through_component(seen_writes);
}

}  // namespace cufc::present
