"""Warns where host code expects a value that a kernel loop gave only to its private copies."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from cufc.diagnostics import Diagnostics
from cufc.ir.types import Memory
from cufc.lowering.device.reductions import Key, Scalars, path_of
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Scope, Variable
from cufc.syntax import actions
from cufc.syntax.kinds import Kind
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
    reduced = {path_of(place.syntax) for _, place in scalars.reductions.values()}
    for path in sorted(scalars.stored - reduced):
        variable = scope.lookup(path[0])
        if not (isinstance(variable, Variable) and _is_on_host(variable, path[1:])):
            continue
        uses = list(_naming(path[0], inside))
        if any(use.kind in (Kind.DO, Kind.DECLARATION, Kind.ASSOCIATE) for use in uses):
            continue
        if len(path) > 1:
            is_expected = _is_only_set(path, uses)
        elif following := next(_naming(path[0], later), None):
            between = later[: later.index(following)]  # another kernel loop has its own copies
            is_expected = _reads(path[0], following) and all(
                s.kind != Kind.KERNEL_DIRECTIVE for s in between
            )
        else:
            outlives = (
                variable.has(Attribute.DUMMY, Attribute.RESULT) or variable.scope is not scope.unit
            )
            is_expected = outlives and _is_only_set(path, uses)
        if is_expected:
            diagnostics.warn(
                nest.header.location,
                f"each iteration of this kernel loop sets its own copy of '{'%'.join(path)}', so "
                "the host's keeps its old value; use a reduction, or device or managed data",
            )


def _is_on_host(variable: Variable, components: Key) -> bool:
    if variable.memory is not Memory.HOST or not components:
        return variable.memory is Memory.HOST
    found = variable.type.path_to(components[0]) if isinstance(variable.type, DerivedType) else []
    return bool(found) and _is_on_host(found[-1], components[1:])


def _is_only_set(path: Key, uses: list[Statement]) -> bool:
    """Whether the loop never reads it, alone or as a part of its object."""
    for use in uses:
        action = actions.parse_action(use) if use.kind == Kind.ONE_LINE_IF else use
        is_set = (
            action.kind == Kind.ASSIGNMENT and path_of(actions.parse_assignment(action)[0]) == path
        )
        pairs = pairwise([*use.words, ""])
        is_whole = len(path) > 1 and any(a == path[0] and b != "%" for a, b in pairs)
        if is_whole or use.words.count(path[-1]) > is_set:
            return False
    return True


def _naming(name: str, statements: Iterable[Statement]) -> Iterator[Statement]:
    return (each for each in statements if each.kind != Kind.DIRECTIVE and _count(name, each))


def _count(name: str, statement: Statement) -> int:
    words = statement.words
    return sum(word == name and words[at - 1 : at] != ["%"] for at, word in enumerate(words))


def _reads(name: str, statement: Statement) -> bool:
    action = actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
    is_set = action.kind == Kind.ASSIGNMENT and action.words[action.first] == name
    return statement.kind in _READING and _count(name, statement) > is_set
