// What the generated Fortran of data clauses calls. fortran/interfaces/ declares these.
#include <utility>

#include "data_scope.h"
#include "errors.h"
#include "gfortran.h"
#include "tasks.h"

namespace cufc::present {
namespace {

thread_local const Wording *next_wording = &kOpenAccWording;

void run_step(DataScope *scope, void (DataScope::*step)()) {
  as_statement(scope->order().where, [&] { (scope->*step)(); });
}

}  // namespace

extern "C" {

// For the next scope that this thread opens.
void cufc_choose_wording(long model) {
  next_wording = kWordings[model], are_targets_managed = model == kManagedMemoryModel;
  if (next_wording == &kSharedMemoryWording) is_memory_shared = true;
}

void cufc_open_scope(DataScope **scope, Stream stream, bool is_async, const char *where) {
  const Wording *const chosen = std::exchange(next_wording, &kOpenAccWording);
  if (chosen != &wording()) wording_in_use = chosen;
  as_statement(where, [&] { *scope = &DataScope::open_for_statement({where, stream, is_async}); });
}

void cufc_open_scope_in_pure(DataScope **scope, Stream stream, bool is_async, const char *where) {
  cufc_open_scope(scope, stream, is_async, where);
}

void cufc_directives_abandon_statements() { DataScope::abandon_statements(), tasks::abandon(); }

void cufc_add_clause(DataScope *scope, const Array *data, int flags, const char *name,
                     const char *fields, char *const *parent, const long *offset_and_bytes) {
  Clause clause;  // braces would clear all of its layout first
  clause.data = Layout(*data), clause.flags = flags, clause.name = name, clause.fields = fields;
  if (data->base) clause.element_bytes = data->element_bytes;
  if (parent) clause.holder = {*parent + offset_and_bytes[0], offset_and_bytes[1]};
  scope->add(clause);
}

void cufc_note_type_(const Object *mold, const char *fields) { note_type(mold->type, fields); }

void cufc_use_dynamic_type_(DataScope *scope, const Object *element, long declared_bytes) {
  Clause &clause = scope->last_added();
  if (const char *fields = fields_of_type(element->type))
    clause.fields = *fields ? fields : nullptr;
  else if (declared_bytes >= 0)
    clause.unknown_bytes = element->type->size - declared_bytes;
}

void cufc_forget_local(const void *start, long bytes) {
  as_statement(nullptr, [&] { forget_host_memory(start, bytes); });
}

void cufc_enter_scope(DataScope *scope) { run_step(scope, &DataScope::enter); }
void cufc_close_scope(DataScope *scope) { run_step(scope, &DataScope::close); }
void cufc_enter_data(DataScope *scope) { run_step(scope, &DataScope::enter_dynamically); }
void cufc_exit_data(DataScope *scope) { run_step(scope, &DataScope::exit_dynamically); }
void cufc_update_data(DataScope *scope) { run_step(scope, &DataScope::update); }

}  // extern "C"
}  // namespace cufc::present
