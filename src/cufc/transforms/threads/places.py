"""Where code stands among teams and threads, and what it is told when it asks."""

from collections.abc import Iterable
from functools import partial, reduce
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL, Type
from cufc.transforms.names import Names

ZERO, ONE = ir.Literal(0, INDEX), ir.Literal(1, INDEX)


class Numbers(NamedTuple):
    """Those of threads concern the outermost parallel region. Any within it has one thread."""

    team: ir.Expr = ZERO
    teams: ir.Expr = ONE
    thread: ir.Expr = ZERO
    threads: ir.Expr = ONE
    limit: ir.Expr = ONE
    default: ir.Expr = ONE  # threads, for a region that names no count
    level: ir.Expr = ZERO  # how many parallel regions enclose the code


class Setting(NamedTuple):
    """What the compiler knows. A procedure gets a copy for each."""

    is_numbered: bool = False  # otherwise nothing can tell, and one thread runs all the code
    has_teams: bool = False  # and the marks of loops say which they divide
    asks_team: bool = False  # somewhere in the kernel
    asks_thread: bool = False
    depth: int = 0  # as the level, but 2 at most
    has_threads: bool = False  # the code is one iteration of a loop over them


class Place(NamedTuple):
    setting: Setting = Setting()
    numbers: Numbers = Numbers()

    @property
    def own(self) -> tuple[ir.Expr, ir.Expr]:
        """The thread's number in the innermost team, and the size of that."""
        numbers = self.numbers
        return (numbers.thread, numbers.threads) if self.setting.has_threads else (ZERO, ONE)

    def answer(self, question: str, operands: tuple[ir.Expr, ...]) -> ir.Expr | None:
        numbers, (thread, threads) = self.numbers, self.own
        match question, [wide(each) for each in operands[:1]]:
            case "team", _:
                return numbers.team
            case "teams", _:
                return numbers.teams
            case "thread", _:
                return thread
            case "threads", _:
                return threads
            case "limit", _:
                return numbers.limit
            case "default", _:
                return numbers.default
            case "level", _:
                return numbers.level
            case "active_level" | "is_active", _:
                return test(">", numbers.threads, ONE)
            case "thread_at" | "threads_at", [level]:
                outer, other = (
                    (numbers.thread, ZERO) if question == "thread_at" else (numbers.threads, ONE)
                )
                exists = trees.both(test(">=", level, ZERO), test("<=", level, numbers.level))
                known = choice(test("==", level, ONE), outer, other)
                return choice(exists, known, ir.Literal(-1, INDEX))
            case "is_chosen", [turn]:
                return test("==", thread, compute("%", turn, threads))
            case "is_in_first_team", _:
                return test("==", numbers.team, ZERO)
        return None


class Locals(Names):
    """Declares what it makes."""

    def __init__(self, declared: list[ir.Variable]) -> None:
        self.declared = declared

    def unique(self, name: str) -> str:
        """Later passes count from 1 again."""
        return super().unique(name.partition("_T")[0]).replace("_V", "_T")

    def variable(self, name: str, type: Type) -> ir.Variable:
        self.declared.append(super().variable(name, type))
        return self.declared[-1]

    def twin(self, variable: ir.Variable) -> ir.Variable:
        self.declared.append(super().twin(variable))
        return self.declared[-1]

    def held(self, name: str, value: ir.Expr, before: Body) -> ir.Expr:
        """The value that it has there."""
        if isinstance(value, ir.Literal):
            return value
        assert value.type
        before.append(ir.Assign(variable := self.variable(name, value.type), value))
        return variable


def wide(value: ir.Expr) -> ir.Expr:
    return narrowed(value, INDEX)


def narrowed(value: ir.Expr, type: Type | None) -> ir.Expr:
    assert type
    if value.type == type:
        return value
    if isinstance(value, ir.Literal) and isinstance(value.value, int):
        is_logical = getattr(type, "category", "") == "logical"
        return ir.Literal(bool(value.value) if is_logical else int(value.value), type)
    return ir.Convert(value, type)


def compute(operator: str, x: ir.Expr, y: ir.Expr) -> ir.Expr:
    if y == (ZERO if operator in "+-" else ONE):
        return ZERO if operator == "%" else x
    if x == ZERO and operator != "-":
        return y if operator == "+" else ZERO
    return y if x == ONE and operator == "*" else ir.Operation(operator, (x, y), INDEX)


def product(factors: Iterable[ir.Expr]) -> ir.Expr:
    return reduce(partial(compute, "*"), factors)


def trips(start: ir.Expr, stop: ir.Expr, step: ir.Expr) -> ir.Expr:
    """The header's result has no sign."""
    return ir.Convert(ir.Intrinsic("trips", (start, stop, step), INDEX, names_result=True), INDEX)


def least(x: ir.Expr, y: ir.Expr) -> ir.Expr:
    return ir.Intrinsic("min", (x, y), INDEX)


def greatest(x: ir.Expr, y: ir.Expr) -> ir.Expr:
    return ir.Intrinsic("max", (x, y), INDEX)


def test(operator: str, x: ir.Expr, y: ir.Expr) -> ir.Expr:
    if operator == "==" and isinstance(x, ir.Literal) and isinstance(y, ir.Literal):
        return ir.Literal(x.value == y.value, LOGICAL)
    return ir.Operation(operator, (x, y), LOGICAL)


def choice(condition: ir.Expr, chosen: ir.Expr, other: ir.Expr) -> ir.Expr:
    if isinstance(condition, ir.Literal):
        return chosen if condition.value else other
    return ir.Operation("?:", (condition, chosen, other), INDEX)


def marking(name: str) -> ir.Statement:
    return ir.Evaluate(ir.Intrinsic(f"threads::{name}", (), None))


def mark_of(node: ir.Expr | ir.Statement) -> str:
    """The name of an intrinsic that this pass replaces, or of the one that a statement calls."""
    call = node.call if isinstance(node, ir.Evaluate) else node
    if isinstance(call, ir.Intrinsic) and call.name.startswith("threads::"):
        return call.name.removeprefix("threads::")
    return ""


def operands_of(node: ir.Expr | ir.Statement) -> tuple[ir.Expr, ...]:
    """Of a mark."""
    call = node.call if isinstance(node, ir.Evaluate) else node
    assert isinstance(call, ir.Intrinsic)
    return call.arguments


def marks_in(body: Body) -> set[str]:
    """With those of all that it calls."""
    bodies = [body, *(each.body for each in trees.reachable(*trees.callees(body)))]
    return {mark_of(e) for each in bodies for e in trees.all_parts(each)} - {""}


def apart_from_opening(body: Body) -> tuple[Body, Body]:
    """What starts its private variables, with the mark after that, and the rest."""
    start = next((at + 1 for at, s in enumerate(body) if mark_of(s) == "ready"), 0)
    for_rest = [s for s in body[:start] if mark_of(s) == "unsplit"]
    return [s for s in body[:start] if mark_of(s) != "unsplit"], for_rest + body[start:]


def opening_of(body: Body) -> Body:
    """The statements that start its private variables."""
    return next((body[:at] for at, s in enumerate(body) if mark_of(s) == "ready"), [])
