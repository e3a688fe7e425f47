#include "data_scope.h"

#include <utility>

#include "components.h"
#include "declared.h"
#include "errors.h"
#include "mapped_memory.h"
#include "named_components.h"
#include "sanitizer.h"
#include "shared_mappings.h"
#include "stack_frames.h"

namespace cufc::present {
namespace {

struct OwnScopes {
  std::vector<std::unique_ptr<DataScope>> idle;
  std::vector<DataScope *> of_statements;  // those that are open
};
thread_local OwnScopes own_scopes;

// What to map for a clause whose data is absent.
struct Wanted {
  Clause *clause;
  Layout data;
  int array;  // the same for sections of one array
};

// Clauses that overlap, such as copyin(a(0:n)) copyout(a(1:n+1)), each want their union.
void unite_overlapping(std::vector<Wanted> &all) {
  for (bool has_grown = true; std::exchange(has_grown, false);)
    for (Wanted &one : all)
      for (const Wanted &other : all) {
        Layout &data = one.data;
        if (!data.meets(other.data) || data.covers(other.data)) continue;
        data = other.data.united_with(data);
        has_grown = true;
      }
}

Layout hull_of(const std::vector<Wanted> &all, const Wanted &one) {
  char *first = one.data.first, *end = one.data.end;
  for (const Wanted &other : all)
    if (other.array == one.array)
      first = std::min(first, other.data.first), end = std::max(end, other.data.end);
  // Components keep their alignment. The sanitizer wants no padding, and the CPU needs none.
  const bool has_others = first < one.data.first || end > one.data.end;
  if (has_others && !sanitizer()) first -= reinterpret_cast<uintptr_t>(first) % 16;
  return {first, end - first};
}

inline void hold(Clause &clause, Mapping *mapping, long Mapping::*count, long stamp) {
  clause.is_settled = true, clause.mapping = mapping;
  if (!mapping) return;
  if (std::exchange(mapping->last_named, stamp) == stamp && clause.has(kHasOneCount)) return;
  clause.is_counted = true;
  if (!mapping->named_count())
    mapping->named_first = mapping->named_end = nullptr;
  else if (!mapping->implied)
    mapping->named_first = mapping->host.first, mapping->named_end = mapping->host.end;
  ++(mapping->*count), note_holds(*mapping, 1);
  mapping->implied += clause.has(kIsImplied);
  if (count != &Mapping::structured) return;
  mapping->only_required += clause.only_requires();
  mapping->releasable += clause.has(kHasOneCount);
}

// For data that was present before its directive. `lasts` is for a standalone one.
void refresh(Clause &clause, bool lasts, const Order &order) {
  Mapping &mapping = *clause.mapping;
  const Layout &data = clause.data;
  const bool is_implied = clause.has(kIsImplied);
  const bool is_named = mapping.named_first <= data.first && data.end <= mapping.named_end;
  clause.acts_as_absent = mapping.implied && !is_implied && !is_named && clause.has(kCreates);
  bool copies = clause.has(kAlways) && !(is_implied && mapping.named_count());
  if (clause.acts_as_absent)
    copies |= lasts || !may_be_newer_on_device(mapping, data, mapping.excused_writes);
  if (copies && clause.has(kCopiesIn)) copy_to_device(mapping, data, clause.pointers(), order);
}

// A component that an update of its object may find later.
bool is_first_to_name(const Clause &clause) {
  if (!clause.has(kMayBeUpdated) || clause.has(kIsImplied) || !clause.is_counted) return false;
  return clause.mapping->named_count() == 1 && clause.data.covers(clause.mapping->host);
}

void note_named(Mapping &mapping, const Layout &part) {
  mapping.named_first = mapping.named_end ? std::min(mapping.named_first, part.first) : part.first;
  mapping.named_end = std::max(mapping.named_end, part.end);
}

}  // namespace

DataScope::Ending::~Ending() {
  if (is_locked_) scope_.table_->unlock();
  if (std::exchange(scope_.has_turn_, false)) scope_.table_->end_turn();
  auto &[idle, open] = own_scopes;
  const auto found = std::find(open.rbegin(), open.rend(), &scope_);
  if (found != open.rend()) open.erase(found.base() - 1);
  idle.emplace_back(&scope_);
}

DataScope &DataScope::open(const Order &order) {
  auto &scopes = own_scopes.idle;
  Table &table = current_table();
  DataScope *scope = scopes.empty() ? new DataScope : scopes.back().release();
  if (!scopes.empty()) scopes.pop_back();
  scope->table_ = &table, scope->order_ = order;
  scope->clauses_.clear(), scope->entered_ = 0;
  return *scope;
}

DataScope &DataScope::open_for_statement(const Order &order) {
  return *own_scopes.of_statements.emplace_back(&open(order));
}

void DataScope::abandon_statements() {
  abandon_frames();
  while (!own_scopes.of_statements.empty()) {
    DataScope &scope = *own_scopes.of_statements.back();
    for (Clause &clause : scope.clauses_) clause.flags &= ~kCopiesOut;
    try {
      scope.close();
    } catch (const Failure &) {  // the first failure is the one to report
    }
  }
}

void DataScope::extend_last(const Clause &clause) {
  Clause &block = clauses_.back();
  char *const first = block.data.first;
  const Layout united{first, std::max(block.data.end, clause.data.end) - first};
  // Members that other clauses have mapped one by one stay apart.
  const std::lock_guard lock(*table_);
  if (table_->find(united).presence == Presence::partial) return clauses_.push_back(clause);
  block.data = united, block.element_bytes = 1, block.fields = nullptr;
}

void DataScope::enter() {
  if (entered_ == clauses_.size()) return;
  const std::lock_guard lock(*table_);
  enter_clauses(&Mapping::structured);
}

long DataScope::map(const Clause &clause) {
  add(clause), enter();
  return clauses_.back().mapping ? clauses_.back().mapping->shift : 0;
}

bool DataScope::unmap_implicit(Mapping &mapping) {
  const std::lock_guard lock(*table_);
  const auto is_its = [&](const Clause &clause) { return clause.mapping == &mapping; };
  const auto found = std::find_if(clauses_.begin(), clauses_.end(), is_its);
  if (found == clauses_.end() || !found->has(kIsImplicit) || found->has(kIsImplied)) return false;
  if (mapping.structured + mapping.dynamic > 1) return false;
  if (found->has(kCopiesOut)) copy_out(*found, order_);
  clauses_.erase(found), --entered_;
  mapping.structured = 0;
  table_->remove(mapping, order_);
  return true;
}

void DataScope::take_turn(std::unique_lock<Table> &lock) {
  if (std::exchange(has_turn_, true)) return;
  lock.unlock(), table_->take_turn(), lock.lock();
}

void *DataScope::borrow(long bytes) { return borrowed_.emplace_back(allocate_copy(bytes, order_)); }

void DataScope::enter_clauses(Count count) {
  const long stamp = table_->next_stamp();
  size_t at = entered_;
  enter_together(count, stamp);
  const auto has_components = [](const Clause &each) {
    return each.fields && each.has(kWithComponents);
  };
  if (std::none_of(clauses_.begin() + at, clauses_.end(), has_components)) return;
  for (Components components; at < clauses_.size(); ++at)
    if (clauses_[at].mapping)
      for (const Clause &component : components.of(clauses_[at]))
        enter_component(component, count, stamp);
}

// One at a time, since there may be too many to compare each with the others.
void DataScope::enter_component(Clause clause, Count count, long stamp) {
  const Found found = table_->find(clause.data);
  if (found.presence == Presence::shared) {  // the device needs only its present descriptor
    if (attach(*table_, clause.holder, 0, order_)) detach(*table_, clause.holder, false, order_);
    return;
  }
  const bool is_section = found.presence == Presence::partial && clause.has(kMayBePartial) &&
                          !(found.mapping->flags & kIsImplicit);
  const bool is_named = found.mapping && found.mapping->last_named == stamp;
  if (is_section || (is_named && !clause.has(kIsImplicit))) {
    found.mapping->came_with_object |= is_named;
    if (is_attached(*table_, clause.holder)) return;
    clause.flags = kOnlyAttaches;
  }
  clauses_.push_back(clause);
  enter_together(count, stamp);
}

void DataScope::enter_together(Count count, long stamp) {
  const auto first = clauses_.begin() + entered_, end = clauses_.end();
  bool is_any_missing = false, is_all_done = true;
  for (auto clause = first; clause != end; ++clause) {
    is_all_done &= !clause->holder.address && !clause->has(kOnlyAttaches);
    if (clause->has(kOnlyAttaches)) continue;
    const Found found = table_->find(clause->data);
    if (found.is_usable()) hold(*clause, found.mapping, count, stamp);
    if (clause->mapping && clause->has(kHasOneCount))
      refresh(*clause, count == &Mapping::dynamic, order_);
    is_any_missing |= !found.is_usable(), is_all_done &= !clause->acts_as_absent;
  }
  if (is_all_done && !is_any_missing) return void(entered_ = clauses_.size());
  if (is_any_missing) create_absent(count, stamp);
  for (auto clause = first; clause != end; ++clause) {
    Found found{Presence::whole, clause->mapping};
    if (!clause->is_settled) found = table_->find(clause->data);
    if (!clause->is_settled && !clause->has(kOnlyAttaches)) {
      if (!found.is_usable() && !(clause->has(kMayBeAbsent) && found.presence == Presence::absent))
        fail_not_present(*table_, clause->data, clause->name);
      hold(*clause, found.mapping, count, stamp);
    }
    if (clause->acts_as_absent) note_named(*clause->mapping, clause->data);
    if (is_first_to_name(*clause)) remember_host_values(*clause->mapping);
    if (clause->holder.address && found.presence != Presence::absent)
      clause->has_attached = attach(*table_, clause->holder, found.shift(), order_);
    if (clause->has_attached && found.mapping && found.mapping->memory)
      found.mapping->memory->is_attached_to = true;
  }
  entered_ = clauses_.size();
}

void DataScope::create_absent(Count count, long stamp) {
  std::vector<Wanted> all;
  int array = 0;
  for (auto clause = clauses_.begin() + entered_; clause != clauses_.end(); ++clause) {
    array += !clause->has(kJoinsPrevious);
    if (clause->has(kCreates) && !clause->is_settled)
      all.push_back({&*clause, clause->data, array});
  }
  unite_overlapping(all);
  for (const Wanted &wanted : all)
    if (table_->find(wanted.data).presence != Presence::absent)
      fail_not_present(*table_, wanted.data, wanted.clause->name);
  // A kernel reaches all sections of an array from one address, so they lie in one block.
  std::map<int, const Mapping *> siblings;
  for (const Wanted &wanted : all) {
    Clause &clause = *wanted.clause;
    Mapping *mapping = table_->find(wanted.data).mapping;
    if (!mapping) {
      Mapping made{wanted.data,  0, clause.element_bytes, clause.name, order_.where,
                   clause.flags, {}};
      if (const Mapping *sibling = siblings[wanted.array]) {
        made.memory = sibling->memory, made.shift = sibling->shift;
      } else {
        const Layout hull = hull_of(all, wanted);
        made.memory.reset(new DeviceMemory{allocate_copy(hull.span(), order_)});
        made.shift = static_cast<char *>(made.memory->address) - hull.first;
      }
      siblings[wanted.array] = mapping = &table_->add(std::move(made));
    }
    hold(clause, mapping, count, stamp);
    mapping->has_set_pointers |= clause.fields && clause.data.covers(mapping->host);
    const bool has_unset_pointers = clause.fields && !clause.has(kCopiesIn) && !sanitizer();
    if (clause.has(kZeroes) || has_unset_pointers) fill_with_zeros(*mapping, clause.data, order_);
    if (clause.has(kZeroes)) mapping->known.note_zeros(mapping->host, clause.data);
  }
  for (const Wanted &wanted : all)
    if (Clause &clause = *wanted.clause; clause.has(kCopiesIn) && !clause.has(kZeroes))
      copy_to_device(*clause.mapping, clause.data, clause.pointers(), order_);
}

void DataScope::enter_dynamically() {
  for (const Clause &clause : clauses_)
    if (clause.has(kMayBeCallers) || clause.name == kUnnamed) watch_frame_of(clause.data.first);
  const Ending ending(*this);
  try {
    if (!clauses_.empty()) enter_clauses(&Mapping::dynamic);
  } catch (const Failure &) {  // Python goes on, and must not find copies that were never filled
    for (const Clause &clause : clauses_)
      if (clause.is_counted)
        --clause.mapping->dynamic, clause.mapping->implied -= clause.has(kIsImplied);
    end_unused_mappings();
    throw;
  }
}

}  // namespace cufc::present
