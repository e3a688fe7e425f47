// The ends of a DataScope that give data up, or only copy it.
#include <algorithm>
#include <exception>
#include <utility>

#include "components.h"
#include "errors.h"
#include "mapped_memory.h"
#include "named_components.h"
#include "repointing.h"
#include "shared_mappings.h"

namespace cufc::present {
namespace {

// Python goes on after a failure, so the end of a scope must give its data up all the same.
class FirstFailure {
 public:
  template <class F>
  void attempt(F step) try {
    step();
  } catch (...) {
    if (!first_) first_ = std::current_exception();
  }
  bool has_happened() const { return bool(first_); }
  void pass_on() const {
    if (first_) std::rethrow_exception(first_);
  }

 private:
  std::exception_ptr first_;
};

// By the standard, an exit copies nothing while a `present` clause holds the data, and nor does the
// end of that clause. Programs count on getting their results all the same. So the exit that gives
// up the data copies it, unless no kernel can have written it and the host's is the newest.
bool is_result_given_up(const Clause &clause) {
  const Mapping &mapping = *clause.mapping;
  if (!mapping.is_only_required() || mapping.is_given_up) return false;
  return mapping.may_be_written(clause.data) || mapping.is_attached_to();
}

// After the counts have changed.
bool must_copy_out(const Clause &clause) {
  const Mapping &mapping = *clause.mapping;
  if (!clause.has(kCopiesOut) || !mapping.is_listed) return false;
  const bool is_implied = clause.has(kIsImplied);
  if (!is_implied && (mapping.is_unused() || clause.has(kAlways))) return true;
  const bool is_unnamed = !mapping.named_count();
  const bool is_due = is_implied ? mapping.is_unused() || (clause.has(kAlways) && is_unnamed)
                                 : clause.has(kHasOneCount) && is_unnamed;
  return (is_due || clause.acts_as_absent) &&
         may_be_newer_on_device(mapping, clause.data, mapping.seen_writes);
}

void end_hold(const Clause &clause) {
  Mapping &mapping = *clause.mapping;
  if (clause.acts_as_absent && clause.has(kCopiesIn))
    mapping.excused_writes = writes_through_components;
  if (!clause.is_counted) return;
  --mapping.structured;
  mapping.only_required -= clause.only_requires();
  mapping.releasable -= clause.has(kHasOneCount);
  mapping.implied -= clause.has(kIsImplied) && mapping.implied;
  mapping.dynamic = std::max(mapping.dynamic, mapping.least_dynamic());
  note_holds(mapping, -1);
}

void transfer_for_update(const Clause &clause, const Order &order) {
  const auto copy = clause.has(kCopiesIn) ? copy_to_device : copy_to_host;
  copy(*clause.mapping, clause.data, clause.pointers(), order);
}

// Of a standalone directive.
void count_down(Clause &clause, long stamp) {
  Mapping &mapping = *clause.mapping;
  const bool is_implied = clause.has(kIsImplied), ends_all = clause.has(kFinalizes);
  if (clause.has(kHasOneCount) && std::exchange(mapping.last_named, stamp) == stamp && !ends_all)
    return;
  const bool is_named = mapping.named_count() > 0;
  const bool is_part =
      clause.data.first > mapping.named_first || clause.data.end < mapping.named_end;
  clause.acts_as_absent |= !is_implied && mapping.implied && (!is_named || is_part);
  const long all = is_implied ? mapping.implied : mapping.structured + mapping.dynamic;
  const long ended = ends_all ? all : 1;
  if (is_implied || !is_named || ends_all) mapping.implied = std::max(mapping.implied - ended, 0l);
  const long least = mapping.least_dynamic();
  const long floor = clause.has(kHasOneCount) ? least : std::max(least, 0l);
  mapping.dynamic = std::max(mapping.dynamic - ended, std::min(floor, mapping.dynamic));
  note_holds(mapping, -ended);
}

}  // namespace

void copy_out(const Clause &clause, const Order &order) {
  Mapping &mapping = *clause.mapping;
  Layout part = clause.data;
  if (clause.has(kIsImplicit) && !clause.has(kIsImplied) &&
      !mapping.may_be_written_through_component(mapping.seen_writes)) {
    if (!mapping.may_be_written(part)) return;
    char *const first = std::max(part.first, mapping.written_first);
    if (!part.has_gaps() && !clause.fields)
      part = {first, std::min(part.end, mapping.written_end) - first};
  }
  copy_to_host(mapping, part, clause.pointers(), order);
}

void DataScope::close() {
  const Ending ending(*this);
  FirstFailure failure;
  // Any thread may finish a postponed release.
  if (!borrowed_.empty()) failure.attempt(runs::settle);
  for (; !borrowed_.empty(); borrowed_.pop_back()) release_copy(borrowed_.back(), order_);
  if (is_memory_shared)
    for (const Clause &clause : clauses_)
      if (clause.has(kIsImplicit))
        failure.attempt([&] { take_new_targets(*table_, clause, order_); });
  bool is_any_due = false;
  for (size_t at = 0, count = clauses_.size(); at < count; ++at) {
    const Clause &clause = clauses_[at];
    if (clause.has_attached)
      failure.attempt([&] { detach(*table_, clause.holder, false, order_); });
    if (!clause.mapping) continue;
    end_hold(clause);
    const Mapping &mapping = *clause.mapping;
    is_any_due |= clause.has(kCopiesOut) || mapping.is_unused() || !mapping.is_listed;
    if (!mapping.is_listed && mapping.is_given_up) release_successor(clause);
  }
  failure.attempt([&] { is_any_due ? end_unused_mappings() : settle_unless_kept(clauses_); });
  failure.pass_on();
}

// With one count, a construct's end concerns whatever copy its data has by then.
void DataScope::release_successor(Clause clause) {
  if (!clause.has(kHasOneCount)) return;
  clause.mapping = table_->covering(clause.data);
  if (!clause.mapping) return;
  if (clause.is_counted) count_down(clause, table_->next_stamp());
  clauses_.push_back(clause);
}

void DataScope::exit_dynamically() {
  const Ending ending(*this);
  const long stamp = clauses_.empty() ? 0 : table_->next_stamp();
  for (size_t at = 0; at < clauses_.size(); ++at) find_exited(at);
  for (Clause &clause : clauses_)
    if (clause.mapping) count_down(clause, stamp);
  Components components;
  for (size_t at = 0; at < clauses_.size(); ++at) {
    const Mapping *const parent = clauses_[at].mapping;
    const bool is_parent_gone = !parent || parent->is_unused();
    for (const Clause &component : components.of(clauses_[at]))
      exit_component(component, is_parent_gone, stamp);
  }
  for (const Clause &clause : clauses_)
    if (clause.mapping && clause.has(kCopiesOut) && is_result_given_up(clause))
      copy_out(clause, order_);
  for (const Clause &clause : clauses_)
    if (Mapping *mapping = clause.mapping)
      mapping->is_given_up |= mapping->is_only_required() || mapping->is_unused();
  end_unused_mappings();
}

void DataScope::find_exited(size_t at) {
  Clause &clause = clauses_[at];
  const Found found =
      clause.has(kOnlyAttaches) ? Found{Presence::shared} : table_->find(clause.data);
  if (found.presence == Presence::partial && clause.has(kHasOneCount)) return split_exited(at);
  if (found.presence == Presence::partial || (!found.is_usable() && clause.has(kIsRequired)))
    fail_not_present(*table_, clause.data, clause.name);
  const bool is_entered = found.mapping && (found.mapping->dynamic > 0 || clause.has(kHasOneCount));
  if (is_entered) clause.mapping = found.mapping;
  if (clause.holder.address && (is_entered || found.presence == Presence::shared))
    detach(*table_, clause.holder, clause.has(kFinalizes), order_);
}

// It names all of an array or an object, of which parts were entered.
void DataScope::split_exited(size_t at) {
  const Clause whole = clauses_[at];
  clauses_[at].flags &= ~kWithComponents;
  for (const Mapping *mapping : table_->meeting(whole.data)) {
    if (!whole.data.covers(mapping->host)) fail_not_present(*table_, whole.data, whole.name);
    Clause &part = clauses_.emplace_back(whole);
    part.data = mapping->host;
    if (mapping->element_bytes != whole.element_bytes) part.fields = nullptr;
  }
}

void DataScope::exit_component(Clause clause, bool is_parent_gone, long stamp) {
  Mapping *const mapping = table_->covering(clause.data);
  if (!mapping || mapping->last_named == stamp) return;
  clause.mapping = mapping;
  const bool is_only_named = !mapping->implied;
  if (mapping->implied) {
    detach(*table_, clause.holder, clause.has(kFinalizes) && !mapping->named_count(), order_);
    count_down(clause, stamp);
  }
  if (is_parent_gone && mapping->dynamic > 0 && (is_only_named || mapping->came_with_object)) {
    // The program entered it by name. It may exit it by name next, or count on this directive.
    clause.acts_as_absent = true;
    mapping->implied = mapping->dynamic;
    mapping->named_first = mapping->host.first, mapping->named_end = mapping->host.end;
  }
  clauses_.push_back(clause);
}

void DataScope::end_unused_mappings() {
  std::vector<Mapping *> unused;
  FirstFailure failure;
  for (const Clause &clause : clauses_) {
    if (!clause.mapping) continue;
    const bool copies = must_copy_out(clause);
    if (!copies && !clause.mapping->is_unused()) continue;
    work_on_host(false);  // a region may have chosen the host since its data was mapped
    if (copies && !failure.has_happened()) failure.attempt([&] { copy_out(clause, order_); });
    if (clause.mapping->is_unused()) unused.push_back(clause.mapping);
  }
  failure.attempt([&] { settle_unless_kept(clauses_); });  // the copies may end a graph
  std::unordered_set<const Mapping *> removed;
  for (Mapping *mapping : unused)
    if (unused.size() == 1 || removed.insert(mapping).second) table_->remove(*mapping, order_);
  failure.pass_on();
}

void DataScope::update() {
  const Ending ending(*this);
  const size_t named = clauses_.size();
  Components components;
  for (size_t at = 0; at < clauses_.size(); ++at) {
    const Clause clause = clauses_[at];
    if (clause.has(kCreates)) {
      if (table_->find(clause.data).presence == Presence::absent) enter_provisionally(clause);
      continue;
    }
    at < named ? update_named(clauses_[at]) : update_component(clause, named);
    // Even those of an absent object may be present.
    if (!clause.fields || table_->find(clause.data).presence == Presence::shared) continue;
    for (const Clause &component : components.of(clause)) clauses_.push_back(component);
  }
}

void DataScope::update_named(Clause &clause) {
  const Found found = table_->find(clause.data);
  if (found.presence == Presence::absent && clause.has(kMayBeAbsent)) return;
  if (!found.is_usable()) fail_not_present(*table_, clause.data, clause.name);
  if ((clause.mapping = found.mapping)) transfer_for_update(clause, order_);
}

// The first `named` clauses are the directive's own.
void DataScope::update_component(const Clause &clause, size_t named) {
  if (clause.data.is_empty()) return;
  for (Mapping *mapping : table_->meeting(clause.data)) {
    Clause part = clause;
    part.mapping = mapping;
    if (!mapping->host.covers(clause.data)) part.data = mapping->host;
    if (!clause.data.covers(part.data)) fail_not_present(*table_, clause.data, clause.name);
    if (mapping->element_bytes != clause.element_bytes) part.fields = nullptr;
    const auto has_it = [&](const Clause &each) { return each.mapping == mapping; };
    if (std::any_of(clauses_.begin(), clauses_.begin() + named, has_it)) continue;
    if (mapping->named_count() && part.data.covers(mapping->host))
      update_named_component(*mapping, part, order_);
    else
      transfer_for_update(part, order_);
  }
}

void DataScope::enter_provisionally(const Clause &clause) {
  DataScope &entering = open(order_);
  entering.add(clause), entering.enter_dynamically();
}

}  // namespace cufc::present
