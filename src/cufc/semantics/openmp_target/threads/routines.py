"""The routines of omp_lib in device code. Each is a constant, or an intrinsic of no model's own."""

from cufc.diagnostics import SourceError
from cufc.ir.intrinsics import USUAL_TEAMS
from cufc.ir.types import INTEGER, LOGICAL
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.intrinsic_calls import Actual, check_intrinsic
from cufc.semantics.intrinsics import Form, signature_of_row
from cufc.semantics.symbols import Generic, Opaque, Procedure, Scope, ScopeKind, Symbol, Variable
from cufc.syntax import tree

_INTRINSICS = {
    "omp_is_initial_device": "device::is_host() -> logical4",
    "omp_get_device_num": "device::number() -> integer4",
    "omp_get_num_devices": "device::count() -> integer4",
    "omp_get_initial_device": "device::count() -> integer4",
    "omp_get_wtime": "device::seconds() -> real8",
    "omp_get_wtick": "device::tick() -> real8",
    "omp_get_team_num": "threads::team() -> integer4",
    "omp_get_num_teams": "threads::teams() -> integer4",
    "omp_get_thread_num": "threads::thread() -> integer4",
    "omp_get_num_threads": "threads::threads() -> integer4",
    "omp_get_thread_limit": "threads::limit() -> integer4",
    "omp_get_teams_thread_limit": "threads::limit() -> integer4",
    "omp_get_max_threads": "threads::default() -> integer4",
    "omp_get_num_procs": "threads::limit() -> integer4",
    "omp_get_level": "threads::level() -> integer4",
    "omp_get_active_level": "threads::active_level() -> integer4",
    "omp_in_parallel": "threads::is_active() -> logical4",
    "omp_get_ancestor_thread_num": "threads::thread_at(level:i) -> integer4",
    "omp_get_team_size": "threads::threads_at(level:i) -> integer4",
    "omp_set_num_threads": "threads::set_default(num_threads:i)",
    "omp_set_dynamic": "threads::ignore(dynamic_threads:l)",
    "omp_set_nested": "threads::ignore(nested:l)",
    "omp_set_max_active_levels": "threads::ignore(max_levels:i)",
    **{f"omp_{f}_lock": "threads::reset_lock(svar:i4+&inout)" for f in ("init", "destroy")},
    "omp_unset_lock": "threads::unlock(svar:i4+&inout)",
    "omp_set_lock": "threads::lock(svar:i4+&inout)",
    "omp_test_lock": "threads::try_lock(svar:i4+&inout) -> logical4",
}
# Threads have no places, tasks run at once, and only the outermost parallel region is active.
_CONSTANTS = {
    "omp_get_max_teams": USUAL_TEAMS,
    "omp_get_dynamic": False,
    "omp_get_nested": False,
    "omp_get_cancellation": False,
    "omp_get_max_active_levels": 1,
    "omp_get_supported_active_levels": 1,
    "omp_get_max_task_priority": 0,
    "omp_get_proc_bind": 0,
    "omp_get_num_places": 0,
    "omp_get_partition_num_places": 0,
    "omp_get_place_num": -1,
}


def call(
    syntax: tree.Expr, name: str, symbol: Symbol | None, actuals: list[Actual], scope: Scope
) -> typed.Expr | None:
    """`name` is the routine's own. None if the program has something else of that name."""
    if not (_is_the_librarys(symbol) and _serves_openmp(scope)):
        return None
    if name in _CONSTANTS and not actuals:
        value = _CONSTANTS[name]
        return typed.Constant(
            syntax, LOGICAL if isinstance(value, bool) else INTEGER, 0, value=value
        )
    if name in _INTRINSICS:
        signature = signature_of_row(_INTRINSICS[name], Form.DEVICE)
        return check_intrinsic(syntax, name, [signature], actuals, scope, bounds_of)
    if isinstance(symbol, Procedure) and not symbol.is_from_gfortran and symbol.routine:
        return None
    message = f"device code does not support this call of '{name}'"
    raise SourceError(syntax.location, message, "call it in host code, and pass the result")


def _is_the_librarys(symbol: Symbol | None) -> bool:
    """A program may declare it by USE, INCLUDE, an interface, a type, or not at all."""
    if isinstance(symbol, Generic):
        return all(_is_the_librarys(each) for *_, each in symbol.specifics)
    if isinstance(symbol, Procedure):
        return symbol.is_interface or symbol.parent.origin == "runtime"
    if isinstance(symbol, Variable):
        return not (symbol.rank or symbol.has(Attribute.DUMMY, Attribute.RESULT))
    return isinstance(symbol, Opaque | None)


def _serves_openmp(scope: Scope) -> bool:
    """In another model's region, a program would mean the thread of the host."""
    kinds = (ScopeKind.KERNEL_LOOP, ScopeKind.COMPUTE)  # the second is what lies between launches
    regions = (each for each in scope.enclosing() if each.kind in kinds)
    return scope.is_in_routine or any(each.name == "target" for each in regions)
