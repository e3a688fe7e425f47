// The data clauses of one directive. They take effect together, so their order does not matter.
#pragma once

#include "attachments.h"
#include "pointers.h"
#include "present_table.h"

namespace cufc::present {

struct Clause {
  Layout data;
  int flags;
  const char *name;
  long element_bytes = 1;
  Holder holder = {};
  const char *fields = nullptr;  // as in Pointers
  long unknown_bytes = 0;        // likewise

  // What its entry did.
  Mapping *mapping = nullptr;
  bool is_settled = false, has_attached = false;
  bool is_counted = false;      // with kHasOneCount, only the first clause of a mapping is
  bool acts_as_absent = false;  // since its data has only implied holds: see components.h

  bool has(int flag) const { return flags & flag; }
  bool only_requires() const { return !has(kCreates | kHasOneCount); }
  Pointers pointers() const { return {fields, element_bytes, unknown_bytes}; }
};

// Of an implicit clause, only what launches may have written.
void copy_out(const Clause &clause, const Order &order);

class DataScope {
 public:
  // Scopes are recycled, so that one costs no allocation.
  static DataScope &open(const Order &order);
  // For generated code. If a STOP or a failure returns to Python, these end without copies.
  static DataScope &open_for_statement(const Order &order);
  static void abandon_statements();

  void add(const Clause &clause) {
    clause.has(kExtendsPrevious) ? extend_last(clause) : clauses_.push_back(clause);
  }
  Clause &last_added() { return clauses_.back(); }
  // Enters the clauses that were added since the last call, until close().
  void enter();
  // Adds one and enters it. Gives the shift of its data.
  long map(const Clause &clause);
  // Ends a mapping ahead of the scope. False unless only an implicit clause of this scope holds it.
  bool unmap_implicit(Mapping &mapping);

  // The table's, until close(). `lock` is released meanwhile.
  void take_turn(std::unique_lock<Table> &lock);
  bool must_take_turn() const { return !has_turn_ && table_->is_turn_taken(); }

  // Device memory that is no mapping's, until close().
  void *borrow(long bytes);

  // Each of these ends the scope. The last three are for one that was never entered.
  void close();
  void enter_dynamically();
  void exit_dynamically();
  void update();

  Table &table() const { return *table_; }
  const Order &order() const { return order_; }

 private:
  // Locks the table for the last step of a scope, and recycles the scope even after a failure.
  class Ending {
   public:
    explicit Ending(DataScope &scope) : scope_(scope), is_locked_(!scope.clauses_.empty()) {
      if (is_locked_) scope.table_->lock();
    }
    Ending(const Ending &) = delete;
    ~Ending();

   private:
    DataScope &scope_;
    const bool is_locked_;
  };

  using Count = long Mapping::*;
  void extend_last(const Clause &clause);
  void enter_clauses(Count count);
  void enter_component(Clause clause, Count count, long stamp);
  void enter_together(Count count, long stamp);
  void create_absent(Count count, long stamp);
  void enter_provisionally(const Clause &clause);
  void update_named(Clause &clause);
  void update_component(const Clause &clause, size_t named);
  void release_successor(Clause clause);
  void find_exited(size_t at);
  void split_exited(size_t at);
  void exit_component(Clause clause, bool is_parent_gone, long stamp);
  void end_unused_mappings();

  Table *table_;
  Order order_;
  std::vector<Clause> clauses_;
  std::vector<void *> borrowed_;
  size_t entered_;
  bool has_turn_ = false;
};

}  // namespace cufc::present
