// What the generated Fortran of data clauses calls. cufc_runtime.f90 declares these.
#include <utility>

#include "data_scope.h"
#include "errors.h"
#include "gfortran.h"

namespace cufc::present {
namespace {

void run_step(DataScope *scope, void (DataScope::*step)()) {
  as_statement(scope->order().where, [&] { (scope->*step)(); });
}

}  // namespace

extern "C" {

void cufc_open_scope(DataScope **scope, Stream stream, bool is_async, const char *where) {
  as_statement(where, [&] { *scope = &DataScope::open({where, stream, is_async}); });
}

// `is_pointer` says whether gfortran has kept the span up to date.
void cufc_describe_(Array *array, const Native *data, bool is_pointer) {
  const long span = is_pointer && data->rank ? data->span : data->element_bytes;
  *array = array_of(*data, data->rank, data->element_bytes, span);
}

void cufc_set_element_bytes(Array *array, long bytes) {
  const long declared = std::exchange(array->element_bytes, bytes);
  for (int axis = 0; axis < array->rank && declared; ++axis)
    array->dimensions[axis].stride = array->dimensions[axis].stride / declared * bytes;
}

void cufc_add_clause(DataScope *scope, const Array *data, int flags, const char *name,
                     const char *pointers, char *const *parent, const long *offset_and_bytes) {
  Clause clause{Layout(*data), flags, name, data->base ? data->element_bytes : 1};
  if (parent) clause.holder = {*parent + offset_and_bytes[0], offset_and_bytes[1]};
  clause.pointers = pointers;
  scope->add(clause);
}

void cufc_forget_local(const Array *data) {
  const Layout layout(*data);
  as_statement(nullptr, [&] { forget_host_memory(layout.first, layout.span()); });
}

void cufc_enter_scope(DataScope *scope) { run_step(scope, &DataScope::enter); }
void cufc_close_scope(DataScope *scope) { run_step(scope, &DataScope::close); }
void cufc_enter_data(DataScope *scope) { run_step(scope, &DataScope::enter_dynamically); }
void cufc_exit_data(DataScope *scope) { run_step(scope, &DataScope::exit_dynamically); }
void cufc_update_data(DataScope *scope) { run_step(scope, &DataScope::update); }

}  // extern "C"
}  // namespace cufc::present
