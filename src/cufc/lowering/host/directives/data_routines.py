"""Calls of the routines that map data. As directives they know names, lines and components."""

from cufc.lowering.host.directives import data, descriptors
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.semantics.directives.data_rules import as_variable, check_clause
from cufc.semantics.directives.nodes import Action, DataClause, DataDirective, Purpose, Queueing

_MOST_RANK = 15
_PURPOSES = {
    **dict.fromkeys((Action.COPY_IN, Action.CREATE, Action.ATTACH), Purpose.ENTER),
    **dict.fromkeys((Action.COPY_OUT, Action.DELETE, Action.DETACH), Purpose.EXIT),
    **dict.fromkeys((Action.UPDATE_DEVICE, Action.UPDATE_HOST), Purpose.UPDATE),
}


def lower_as_directive(rewrite: Rewrite, statement: resolved.Statement, call: typed.Call) -> None:
    roles, (place, *queue) = call.procedure.roles, call.children()
    clause = DataClause(Action(roles["acts_as"]), as_variable(place))
    check_clause(clause)
    directive = DataDirective(
        statement.source,
        statement.scope,
        _PURPOSES[clause.action],
        [clause],
        queueing=Queueing(bool(queue), queue[0] if queue else None),
        finalizes="finalizes" in roles,
    )
    data.lower_standalone(rewrite, directive)


def describe_argument(rewrite: Rewrite, actual: typed.Expr) -> None:
    """gfortran could not pass every type or section. No real data has the rank of this stand-in."""
    if not (isinstance(actual, typed.Designator) and rewrite.runs_once):
        return
    name, ones = rewrite.unit.new_name("data"), ",".join("1" * _MOST_RANK)
    rewrite.block.declarations.append(f"type(cufc_descriptor) :: {name}({ones})")
    rewrite.assign(f"{name}%base", "0")
    with rewrite.when(*guards_of(rewrite, actual)):
        descriptors.describe(rewrite, f"{name}({ones})", actual)
    rewrite.replace(actual.syntax, name)
