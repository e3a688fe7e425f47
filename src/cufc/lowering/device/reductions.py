"""Finds what a kernel loop does with its scalars: which it changes, and which it reduces."""

from dataclasses import dataclass, field

from cufc.diagnostics import SourceError
from cufc.semantics import typed
from cufc.semantics.checker import Checker
from cufc.syntax import actions, tree
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Node, statements_in

OPERATORS = {
    "+": "add", "-": "add", "*": "multiply", ".and.": "all", ".or.": "any", ".neqv.": "ieor",
    "max": "max", "min": "min", "iand": "iand", "ior": "ior", "ieor": "ieor",
}  # fmt: skip
_CATEGORIES = {
    "add": "integer real complex", "multiply": "integer real complex", "max": "integer real",
    "min": "integer real", "iand": "integer", "ior": "integer", "ieor": "integer logical",
    "all": "logical", "any": "logical",
}  # fmt: skip

Key = tuple[str, ...]  # the words of a designator


def key_of(syntax: tree.Expr) -> Key:
    return tuple(syntax.statement.words[syntax.first : syntax.end])


def path_of(syntax: tree.Expr) -> Key:
    """The names of a designator, without its subscripts."""
    if isinstance(syntax, tree.Apply):
        return path_of(syntax.base)
    return (
        (*path_of(syntax.base), syntax.name) if isinstance(syntax, tree.Member) else key_of(syntax)
    )


@dataclass
class Scalars:
    stored: set[Key] = field(default_factory=set)  # the paths on the left of assignments
    changed: set[str] = field(default_factory=set)  # names of variables
    reductions: dict[Key, tuple[str, typed.Designator]] = field(default_factory=dict)


def classify_scalars(
    checker: Checker, body: list[Node], declared: list[tuple[str, tree.Name]]
) -> Scalars:
    found = Scalars()
    statements = [statement for node in body for statement in statements_in(node)]
    updates: dict[Key, list[tuple[str, typed.Designator]]] = {}
    for statement in statements:
        guard = statement if statement.kind == "if one" else None
        action = actions.parse_action(statement) if guard else statement
        if action.kind == "do":
            found.changed |= {
                control.variable.name for control in actions.parse_do(action).controls
            }
        elif action.kind == "assignment":
            left, right = actions.parse_assignment(action)
            found.changed.add(action.words[left.first])
            found.stored.add(path_of(left))
            if "(" not in key_of(left) and isinstance(
                place := checker.check(left), typed.Designator
            ):
                operator = _update(key_of(left), right) or (
                    guard and _running_extreme(guard, left, right)
                )
                updates.setdefault(key_of(left), []).append((operator or "", place))
    for key, uses in updates.items():
        operators, place = {operator for operator, _ in uses}, uses[0][1]
        if "" in operators or place.rank or key in {(name.name,) for _, name in declared}:
            continue  # it is set somewhere, so it is private
        mentions = sum(_mentions(statement, key) for statement in statements)
        if len(operators) == 1 and mentions == 2 * len(uses):
            found.reductions[key] = operators.pop(), place
        elif not _is_defined_otherwise(statements, key):
            raise SourceError(
                place.location,
                f"'{place.syntax.text}' carries a value from one iteration of the kernel loop to the next",
                "set it before it is updated, or use it only in a reduction with one operator",
            )
    for operator, name in declared:
        place = checker.check(name)
        if operator not in OPERATORS or not isinstance(place, typed.Designator) or place.rank:
            raise SourceError(
                name.location,
                f"cannot reduce '{name.text}' with '{operator}'",
                "name a scalar variable",
            )
        found.reductions[name.name,] = OPERATORS[operator], place
    for operator, place in found.reductions.values():
        if not place.category or place.category not in _CATEGORIES[operator]:
            raise SourceError(
                place.location,
                f"a kernel loop cannot reduce '{place.syntax.text}', which is {place.type}",
            )
    return found


def _mentions(statement: Statement, key: Key) -> int:
    words = statement.words
    starts = (at for at, word in enumerate(words) if word == key[0] and words[at - 1 : at] != ["%"])
    return sum(tuple(words[at : at + len(key)]) == key for at in starts)


def _is_defined_otherwise(statements: list[Statement], key: Key) -> bool:
    """Whether a call, or an assignment to the whole object, may set it."""
    for statement in statements:
        words = statement.words[statement.first :]
        if "call" in words and _mentions(statement, key[:1]):
            return True
        if len(key) > 1 and words[:2] == [key[0], "="]:
            return True
    return False


def _update(key: Key, value: tree.Expr) -> str:
    """The operator of `s = s + ...` and its like."""

    def operator_of(node: tree.Expr) -> str:
        if isinstance(node, tree.Operation) and len(node.operands) == 2:
            return OPERATORS.get(node.operator, "")
        is_call = isinstance(node, tree.Apply) and isinstance(node.base, tree.Name)
        name = node.statement.words[node.first] if is_call else ""
        return OPERATORS.get(
            {"dmax1": "max", "amax1": "max", "dmin1": "min", "amin1": "min"}.get(name, name), ""
        )

    def terms(node: tree.Expr) -> list[tree.Expr]:
        if isinstance(node, tree.Operation) and node.operator == "()":
            return terms(node.operands[0])
        if operator_of(node) != operator:
            return [node]
        if isinstance(node, tree.Apply):
            return [term for argument in node.arguments for term in terms(argument.value)]
        assert isinstance(node, tree.Operation)
        return [
            term
            for operand in node.operands[: 1 if node.operator == "-" else 2]
            for term in terms(operand)
        ]

    while isinstance(value, tree.Operation) and value.operator == "()":
        value = value.operands[0]
    operator = operator_of(value)
    return operator if operator and [key_of(term) for term in terms(value)].count(key) == 1 else ""


def _running_extreme(guard: Statement, left: tree.Expr, right: tree.Expr) -> str:
    """The operator of `if (x > s) s = x` and its like."""
    condition = actions.parse_condition(guard)
    if not isinstance(condition, tree.Operation) or condition.operator[0] not in "<>":
        return ""
    sides = [key_of(operand) for operand in condition.operands]
    if sorted(sides) != sorted([key_of(left), key_of(right)]):
        return ""
    return "max" if (condition.operator[0] == ">") == (sides[0] == key_of(right)) else "min"
