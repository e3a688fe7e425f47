"""The directives that hold, enter, exit or update data. Each is a scope of the runtime."""

from collections.abc import Callable

from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.lowering.host.directives import host_data, queues
from cufc.lowering.host.directives.clause_values import only_if
from cufc.lowering.host.directives.clauses import add_clauses, updates_components
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import DataDirective, Purpose
from cufc.semantics.symbols import Scope

# It is given what must also run before each jump out of the body.
LowerBody = Callable[[list[host.Operation]], list[host.Operation]]

_STANDALONE = {
    Purpose.ENTER: runtime.ENTER_DATA,
    Purpose.EXIT: runtime.EXIT_DATA,
    Purpose.UPDATE: runtime.UPDATE_DATA,
}


def open_scope(rewrite: Rewrite, directive: DataDirective, stream: str) -> str:
    """Enters the clauses, whatever the condition. Gives the variable that holds the scope."""
    scope = rewrite.declare("integer(8)", "scope")
    _enter(rewrite, directive, stream, scope)
    return scope


def close_scope(rewrite: Rewrite, scope: str) -> None:
    rewrite.call(runtime.CLOSE_SCOPE, scope)


def lower_standalone(rewrite: Rewrite, directive: DataDirective) -> None:
    with queues.only_if_it_holds(rewrite, directive):
        queue = queues.begin(rewrite, directive.queueing)
        scope = rewrite.declare("integer(8)", "scope")
        _open(rewrite, directive, queue.stream, scope)
        add_clauses(rewrite, directive, scope)
        routine = _STANDALONE[directive.purpose]
        rewrite.call(runtime.UPDATE_OBJECTS if updates_components(directive) else routine, scope)
        queues.end(rewrite, queue)


def lower_region(rewrite: Rewrite, directive: DataDirective, lower_body: LowerBody) -> None:
    scope = rewrite.declare("integer(8)", "scope")
    rewrite.assign(scope, "0")
    with only_if(rewrite, directive.condition):
        queue = queues.begin(rewrite, directive.queueing)
        _enter(rewrite, directive, queue.stream, scope)
        queues.end(rewrite, queue)
    host_data.redirect_names(rewrite, directive, f"{scope} /= 0", queue)
    ending: list[host.Operation] = []
    rewrite.location = directive.end or rewrite.location
    with rewrite.inside(ending), rewrite.when(f"{scope} /= 0"):
        queues.resume(rewrite, queue)
        close_scope(rewrite, scope)
        queues.end(rewrite, queue)
    rewrite.emit(*lower_body(ending), *ending)


def forget_locals(unit: Unit, scope: Scope, location: Location) -> host.Block:
    """For each way out of a procedure or a BLOCK."""
    rewrite = Rewrite(unit, scope, location)
    for variable in scope.entered:
        name = variable.name
        with rewrite.when(*[f"cufc_present({name})"] if variable.has(Attribute.OPTIONAL) else []):
            rewrite.call(runtime.FORGET_LOCAL, f"cufc_loc({name})", f"cufc_sizeof({name})")
    return rewrite.block


def _open(rewrite: Rewrite, directive: DataDirective, stream: str, scope: str) -> None:
    is_async, where = directive.queueing.is_async, host.where(rewrite.location)
    if wording := directive.mapping.wording:
        rewrite.call(runtime.CHOOSE_WORDING, f"{wording:d}")
    routine = runtime.OPEN_SCOPE_IN_PURE if rewrite.is_pure else runtime.OPEN_SCOPE
    rewrite.call(routine, scope, stream, is_async, where)


def _enter(rewrite: Rewrite, directive: DataDirective, stream: str, scope: str) -> None:
    _open(rewrite, directive, stream, scope)
    if add_clauses(rewrite, directive, scope):
        rewrite.call(runtime.ENTER_SCOPE, scope)
