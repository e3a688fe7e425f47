"""Warns where host code expects a value that a kernel loop gave only to its private copies."""

from collections.abc import Iterable, Iterator

from cufc.diagnostics import Diagnostics
from cufc.ir.types import Memory
from cufc.lowering.device.reductions import Scalars
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax import actions
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, statements_in

_READING = ("assignment", "if", "else if", "if one", "print", "write", "select case")


def warn_of_lost_values(
    scope: Scope, nest: Construct, scalars: Scalars, diagnostics: Diagnostics
) -> None:
    inside = list(statements_in(nest))
    around = next((outer for outer in scope.enclosing() if outer.execution), scope)
    everything = [statement for node in around.execution for statement in statements_in(node)]
    later = everything[everything.index(inside[-1]) + 1 :] if inside[-1] in everything else []
    for name in sorted(path[0] for path in scalars.stored if len(path) == 1):
        variable = scope.lookup(name)
        if not isinstance(variable, Variable) or variable.memory is not Memory.HOST:
            continue
        uses = list(_naming(name, inside))
        is_plain = not any(use.kind in ("do", "declaration") for use in uses)
        if (name,) in scalars.reductions or not is_plain:
            continue
        if following := next(_naming(name, later), None):
            between = later[: later.index(following)]  # another kernel loop has its own copies
            is_expected = _reads(name, following) and all(each.kind != "cuf" for each in between)
        else:
            outlives = variable.has("dummy", "result") or variable.scope is not scope.unit
            is_expected = outlives and not any(_reads(name, u) or u.kind == "call" for u in uses)
        if is_expected:
            diagnostics.warn(
                nest.header.location,
                f"each iteration of this kernel loop sets its own copy of '{name}', so the host's "
                "keeps its old value; use a reduction, or give it the device or managed attribute",
            )


def _naming(name: str, statements: Iterable[Statement]) -> Iterator[Statement]:
    return (each for each in statements if each.kind != "directive" and _count(name, each))


def _count(name: str, statement: Statement) -> int:
    words = statement.words
    return sum(word == name and words[at - 1 : at] != ["%"] for at, word in enumerate(words))


def _reads(name: str, statement: Statement) -> bool:
    action = actions.parse_action(statement) if statement.kind == "if one" else statement
    is_set = action.kind == "assignment" and action.words[action.first] == name
    return statement.kind in _READING and _count(name, statement) > is_set
