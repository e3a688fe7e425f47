"""The `data` construct, `enter data`, `exit data` and `update`: each is a scope of the runtime."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.lowering.host.directives import queues
from cufc.lowering.host.directives.clauses import add_clauses
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import DataDirective
from cufc.semantics.symbols import Scope

# It is given what must also run before each jump out of the body.
LowerBody = Callable[[list[host.Operation]], list[host.Operation]]

STANDALONE = {
    "enter data": runtime.ENTER_DATA,
    "exit data": runtime.EXIT_DATA,
    "update": runtime.UPDATE_DATA,
}


def open_scope(rewrite: Rewrite, directive: DataDirective, stream: str) -> str:
    """Enters the clauses, whatever the condition. Gives the variable that holds the scope."""
    scope = _new_scope(rewrite)
    _enter(rewrite, directive, stream, scope)
    return scope


def close_scope(rewrite: Rewrite, scope: str) -> None:
    rewrite.call(runtime.CLOSE_SCOPE, scope)


def lower_standalone(rewrite: Rewrite, directive: DataDirective) -> None:
    with _if_enabled(rewrite, directive):
        queue = queues.begin(rewrite, directive.queueing)
        scope = _new_scope(rewrite)
        _open(rewrite, directive, queue.stream, scope)
        add_clauses(rewrite, directive, scope)
        rewrite.call(STANDALONE[directive.name], scope)
        queues.end(rewrite, queue)


def lower_region(
    rewrite: Rewrite,
    directive: DataDirective,
    lower_body: LowerBody,
) -> None:
    scope = _new_scope(rewrite)
    rewrite.assign(scope, "0")
    with _if_enabled(rewrite, directive):
        queue = queues.begin(rewrite, directive.queueing)
        _enter(rewrite, directive, queue.stream, scope)
        queues.end(rewrite, queue)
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


def _new_scope(rewrite: Rewrite) -> str:
    name = rewrite.unit.new_name("scope")
    rewrite.block.declarations.append(f"integer(8) :: {name}")
    return name


def _if_enabled(rewrite: Rewrite, directive: DataDirective) -> AbstractContextManager[None]:
    condition = directive.condition
    return rewrite.when(*[queues.value_of(rewrite, condition)] if condition else [])


def _open(rewrite: Rewrite, directive: DataDirective, stream: str, scope: str) -> None:
    is_async, where = directive.queueing.is_async, host.where(rewrite.location)
    routine = runtime.OPEN_SCOPE_IN_PURE if rewrite.is_pure else runtime.OPEN_SCOPE
    rewrite.call(routine, scope, stream, is_async, where)


def _enter(rewrite: Rewrite, directive: DataDirective, stream: str, scope: str) -> None:
    _open(rewrite, directive, stream, scope)
    if add_clauses(rewrite, directive, scope):
        rewrite.call(runtime.ENTER_SCOPE, scope)
