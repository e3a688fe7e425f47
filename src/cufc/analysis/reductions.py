"""Finds the scalars that a loop only updates, with an operator whose order does not matter.

s = s + a(i)            if (a(i) > best) then
                          best = a(i); place = i        `place` is a companion of `best`
                        end if
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from cufc.analysis import paths
from cufc.analysis.accesses import Access, Mode
from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path
from cufc.ir.types import Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import unbracketed
from cufc.semantics.resolved import REDUCING, Operator
from cufc.semantics.symbols import Variable


@dataclass
class Updated:
    """A scalar whose every assignment uses its old value."""

    place: typed.Designator
    operator: Operator | None  # None if it is no reduction
    obstacle: str = ""  # why a reduction by its form needs the order of the iterations after all
    companions: list[Path] = field(default_factory=list)
    prefers_first: bool = False  # among equal extremes
    keeps_nan: bool = False  # it changes only under a comparison, which a NaN never passes
    is_only_declared: bool = False  # its statements do not have the form of a reduction


@dataclass
class _Update:
    node: int
    operator: Operator | None
    reading: int  # the node that reads the old value
    is_strict: bool = False  # of a test that reads it


def find_updated(
    code: Definitions, captures: Captures, arrays: set[Variable] | None = None
) -> dict[Path, Updated]:
    """If `arrays` are given, it looks at the elements of no others."""
    assigned: dict[Path, list[tuple[int, resolved.Assignment]]] = defaultdict(list)
    for statement, node in code.graph.numbers.items():
        if isinstance(statement, resolved.Assignment) and not statement.defined:
            target = statement.target
            if (
                isinstance(target, typed.Designator)
                and not target.rank
                and captures.is_fixed(target)
            ):
                assigned[paths.path_of(target)].append((node, statement))
    found, apart = {}, {}
    for path, assignments in assigned.items():
        if arrays is not None and paths.has_subscripts(path) and path[0] not in arrays:
            continue
        updates = [u for node, each in assignments if (u := _update(code, path, node, each))]
        if len(updates) < len(assignments):
            continue
        statements, uses = [each for _, each in assignments], code.touching(path)
        if all(access.is_atomic for _, access in uses if access.changes):  # under a lock
            continue
        if len(updates) == sum(access.changes for _, access in uses):
            found[path] = _judge(code, captures, uses, updates, statements)
        elif not any(_picks_one_iteration(code, captures, each.node) for each in updates):
            own = [(node, access) for node, access in uses if access.path == path]
            if len(updates) == sum(access.changes for _, access in own):
                apart[path] = _judge(code, captures, own, updates, statements)
    # Of `d(k)` and `d(m)`, it does not matter whether they are one, if one operator updates both.
    for path, each in apart.items():
        others = (apart.get(access.path) for access in _uses(code, path))
        if each.operator and all(
            o and o.operator is each.operator and not o.companions for o in others
        ):
            found[path] = each
    return found


def updated_elements(
    code: Definitions,
    captures: Captures,
    array: Path,
    assignments: list[tuple[int, resolved.Assignment]],
) -> Updated | None:
    """As for a scalar, if these change an array alone and each uses the old value of its target."""
    uses, updates = code.touching(array), []
    for node, each in assignments:
        assert isinstance(each.target, typed.Designator)
        if not (update := _update(code, paths.path_of(each.target), node, each)):
            return None
        updates.append(update)
    if len(updates) != sum(access.changes for _, access in uses):
        return None
    return _judge(code, captures, uses, updates, [each for _, each in assignments])


def _picks_one_iteration(code: Definitions, captures: Captures, node: int) -> bool:
    """Whether it stands under a test such as `i == n`, and so needs no reduction."""
    guard = code.graph.guards[node]
    test = code.graph.statements[guard] if guard is not None else None
    match test:
        case resolved.Test(value=typed.Operation(operator="==", operands=sides)):
            return any(map(captures.is_index, sides))
    return False


def _judge(
    code: Definitions,
    captures: Captures,
    uses: list[tuple[int, Access]],
    updates: list[_Update],
    assignments: list[resolved.Assignment],
) -> Updated:
    place = assignments[0].target
    assert isinstance(place, typed.Designator)
    operators = {update.operator for update in updates}
    reads = sorted(node for node, access in uses if access.mode is Mode.READ)
    if len(operators) > 1 or reads != sorted(update.reading for update in updates):
        return Updated(place, None)
    updated = Updated(place, operators.pop())
    if place.category == "integer" and any(
        each.value.category != "integer" for each in assignments
    ):
        updated.obstacle = f"each step cuts '{place.syntax.text}' to an integer"
    tested = [update for update in updates if update.reading != update.node]
    updated.keeps_nan = place.category == "real" and len(tested) == len(updates)
    groups = [_companions(code, captures, update) for update in tested]
    if any(group is None or group for group in groups):
        is_uniform = len(tested) == len(updates) and all(group == groups[0] for group in groups)
        is_uniform &= len({update.is_strict for update in tested}) == 1
        companions = groups[0] or {}
        is_whole = all(len(_uses(code, each)) == len(tested) for each in companions)
        if is_uniform and companions and is_whole and captures.is_host_data(place):
            updated.companions, updated.prefers_first = [*companions], tested[0].is_strict
            if not all(_holds_exactly(place, each.value) for each in assignments):
                updated.obstacle = f"each step rounds the extreme to fit '{place.syntax.text}'"
        else:
            updated.obstacle = f"it branches on the value that '{place.syntax.text}' has so far"
    return updated


def _holds_exactly(place: typed.Designator, value: typed.Expr) -> bool:
    """If not, a test may find a value beyond its own rounded copy."""
    if not (isinstance(place.type, Scalar) and isinstance(value.type, Scalar)):
        return False
    is_alike = place.category == value.category
    return place.type.kind > value.type.kind or (is_alike and place.type.kind == value.type.kind)


def _uses(code: Definitions, path: Path) -> list[Access]:
    return [access for _, access in code.touching(path) if access.mode is not Mode.NAME]


def _companions(code: Definitions, captures: Captures, update: _Update) -> dict[Path, None] | None:
    """The other host scalars that its test sets. None if the test decides more than that."""
    found: dict[Path, None] = {}
    for node in code.graph.guarded[update.reading]:
        statement = code.graph.statements[node]
        if node == update.node or statement is None:
            continue
        target = statement.target if isinstance(statement, resolved.Assignment) else None
        changes = [access for access in code.at[node].accesses if access.changes]
        if not (
            isinstance(target, typed.Designator)
            and len(changes) == 1
            and changes[0].sets(paths.path_of(target))
        ):
            return None
        if not captures.is_host_data(target) or paths.has_subscripts(changes[0].path):
            return None
        found[changes[0].path] = None
    return found


def _update(
    code: Definitions, path: Path, node: int, assignment: resolved.Assignment
) -> _Update | None:
    if any(access.reads(path) and access.path == path for access in code.at[node].accesses):
        return _Update(node, _operator(path, assignment), node)
    guard = code.graph.guards[node]
    test = code.graph.statements[guard] if guard is not None else None
    if guard is None or not (isinstance(test, resolved.Test) and test.value):
        return None
    conditions = [test.value]
    for condition in conditions:
        match condition:
            case typed.Operation(operator=".and." | "()"):
                conditions += condition.operands
            case typed.Operation(operator="<" | "<=" | ">" | ">=", operands=[left, right]):
                sides, value = [_identity(left), _identity(right)], _identity(assignment.value)
                if sides in ([path, value], [value, path]) and _is_repeatable(code, guard):
                    is_max = condition.operator.startswith(">") == (sides[0] == value)
                    operator = Operator.MAX if is_max else Operator.MIN
                    return _Update(node, operator, guard, "=" not in condition.operator)
    return None


def _is_repeatable(code: Definitions, node: int) -> bool:
    return not any(access.changes for access in code.at[node].accesses)


def _identity(expr: typed.Expr) -> Hashable:
    expr = unbracketed(expr)
    return paths.path_of(expr) if isinstance(expr, typed.Designator) else key_of(expr)


def _operator(path: Path, assignment: resolved.Assignment) -> Operator | None:
    """Of `s = s + ...` and its like."""

    def operator_of(expr: typed.Expr) -> Operator | None:
        if isinstance(expr, typed.Operation) and len(expr.operands) == 2:
            truncates = expr.operator == "/" and expr.category == "integer"
            return None if truncates else REDUCING.get(expr.operator)
        return REDUCING.get(expr.signature.name) if isinstance(expr, typed.IntrinsicCall) else None

    operator, pending = operator_of(unbracketed(assignment.value)), [assignment.value]
    while operator and pending:
        term = unbracketed(pending.pop())
        if operator_of(term) is operator:
            is_inverse = isinstance(term, typed.Operation) and term.operator in ("-", "/")
            pending += term.children()[:1] if is_inverse else term.children()
        elif isinstance(term, typed.Designator) and paths.path_of(term) == path:
            return operator
    return None


def is_bypassed(code: Definitions, path: Path) -> bool:
    """Whether a callee or a whole object's assignment updates it, which a clause cannot mend."""
    return any(each.bypasses(path) for _, each in code.touching(path))
