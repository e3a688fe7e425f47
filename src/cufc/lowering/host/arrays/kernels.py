"""Builds the region for one element of an array statement, and launches it.

    b(2:n) = s*a(:, j)    →    do i = 1, extent
                                 b'(i) = s'*a'(i)

The region names only operands, variables of its own that each stand for data of the host's.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.facts import Facts
from cufc.analysis.roles import Datum, Role, Roles
from cufc.ir import host, runtime
from cufc.ir.types import INDEX, LOGICAL, Memory
from cufc.lowering.device.array_reductions import ReducedArrays
from cufc.lowering.device.region_arguments import Outlined, Trips
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.semantics.checker import Checker
from cufc.semantics.resolved import Level, Operator
from cufc.semantics.symbols import Assumed, Scope, ScopeKind, Type, Variable
from cufc.syntax import tree
from cufc.syntax.kinds import Kind


@dataclass(eq=False, kw_only=True, repr=False)
class Operand(Variable):
    """An array's subscripts start at 1, unless its data has `bounds_of`."""

    data: host.Data
    is_users: bool = False  # and no temporary
    place: typed.Designator | None = None  # the user's that it stands for
    # Once only one more kernel of the statement reads it: all that those have read of the user's.
    read_with: list[typed.Designator] | None = None


def is_spent(named: typed.Designator, facts: Facts) -> bool:
    """Whether nothing reads an operand after the kernel that is being outlined."""
    operand = variable_of(named)
    if operand.read_with is None:
        return False
    return not operand.place or facts.last_uses.are_last(operand.place, operand.read_with)


def can_launch(rewrite: Rewrite) -> bool:
    """A launch is a statement, and is not pure."""
    return rewrite.runs_once and not rewrite.scope.must_be_pure


def operand(rewrite: Rewrite, data: host.Data, type: Type | None, name: str) -> typed.VariableRef:
    variable = Operand(
        name, rewrite.scope, rewrite.location, type, data.memory, rank=data.rank, data=data
    )
    variable.assumes = Assumed.SHAPE if data.rank else None
    syntax = tree.generated(data.spelling or name, rewrite.location)
    return typed.VariableRef(syntax, type, data.rank, data.memory, variable)


def variable_of(named: typed.Expr) -> Operand:
    assert isinstance(named, typed.VariableRef) and isinstance(named.variable, Operand)
    return named.variable


def data_of(named: typed.Expr) -> host.Data:
    return variable_of(named).data


def scalar(rewrite: Rewrite, type: Type | None, text: str, name: str = "value") -> typed.Expr:
    """The value that host code gives `text` now."""
    data = rewrite.temporary(type, 0)
    rewrite.assign(data.text, text)
    return operand(rewrite, data, type, name)


def pinned(rewrite: Rewrite, extents: list[str]) -> list[str]:
    return [data_of(scalar(rewrite, INDEX, each)).text for each in extents]


def new_array(rewrite: Rewrite, type: Type | None, extents: list[str]) -> typed.VariableRef:
    """In device memory, until the statement ends."""
    data = replace(rewrite.temporary(type, len(extents)), memory=Memory.DEVICE)
    rewrite.emit(host.Allocate(rewrite.location, data, [("1", each) for each in extents]))
    return operand(rewrite, data, type, "temporary")


def transfer(rewrite: Rewrite, to: host.Data, source: host.Data, reallocates: bool) -> None:
    direction = host.direction_of(source.memory, to.memory)
    rewrite.emit(host.DataTransfer(rewrite.location, to, source, direction, reallocates))


def require(rewrite: Rewrite, failure: str, problem: str) -> None:
    with rewrite.when(failure):
        where = rewrite.location
        rewrite.emit(host.ErrorStop(where, f"{host.where(where)}: {problem}"))


@contextmanager
def in_turn(rewrite: Rewrite, operands: list[Operand]) -> Iterator[None]:
    """Orders work in the thread's stream with all else that uses these operands."""
    users = [each.data for each in operands if each.is_users]
    for data in users:
        rewrite.call(runtime.JOIN_STREAMS, data, False)
    yield
    for data in users:
        rewrite.call(runtime.JOIN_STREAMS, data, True)
    if any(data.memory.host_reaches for data in users):  # the next statement may use it
        rewrite.call(runtime.WAIT)


class ArrayKernel:
    """One iteration for each element of an array with these extents."""

    def __init__(
        self, rewrite: Rewrite, extents: list[str], note: str = "array syntax runs as a kernel"
    ) -> None:
        """`note` is for -Minfo."""
        self._rewrite, self._note = rewrite, note
        self._syntax = tree.generated("element", rewrite.location)
        scope, source = rewrite.scope, self._syntax.statement
        inner = Scope(ScopeKind.KERNEL_LOOP, "", scope, scope.procedure)
        chevrons = resolved.Chevrons([], [], None, None)
        self._region = resolved.Offload(
            source, scope, inner, source, chevrons, is_array_statement=True
        )
        self._reduced: list[Datum] = []
        self._outlined: Outlined | None = None
        self.has_aliases = False  # two operands may be the same data, which it changes
        self.indices: list[typed.Expr] = []
        for axis, extent in enumerate(extents, 1):
            index = Variable(f"i{axis}", inner, rewrite.location, INDEX)
            last = typed.Constant(tree.generated(extent, rewrite.location), INDEX, 0)
            limits = resolved.Limits(self.number(1), last, None)
            loop = resolved.OffloadedLoop(index, limits, Level.GANG | Level.VECTOR, None)
            loop.is_over_elements = True
            self._region.loops.insert(0, loop)
            self.indices.append(typed.VariableRef(self._syntax, INDEX, 0, Memory.HOST, index))

    def number(self, value: int) -> typed.Expr:
        return typed.Constant(self._syntax, INDEX, 0, value=value)

    def operation(self, type: Type | None, operator: str, *operands: typed.Expr) -> typed.Expr:
        return typed.Operation(self._syntax, type, 0, operator, list(operands))

    def test(self, operator: str, *operands: typed.Expr) -> typed.Expr:
        return self.operation(LOGICAL, operator, *operands)

    def intrinsic(self, name: str, *arguments: typed.Expr) -> typed.Expr:
        calls = Checker(self._region.inner, on_device=True).calls
        found = calls.intrinsic(self._syntax, name, [("", each) for each in arguments])
        assert found
        return found

    def element(self, array: typed.Expr) -> typed.Expr:
        if not array.rank:
            return array
        return typed.ElementOf(array.syntax, array.type, 0, array, self.indices)

    def place(self, array: typed.Expr) -> typed.Expr:
        """This iteration's element of an operand, or of one that has vector subscripts."""
        if isinstance(array, typed.VariableRef):
            return typed.Indexed(array.syntax, array.type, 0, array.memory, array, self.indices)
        assert isinstance(array, typed.Indexed)
        indices = iter(self.indices)
        subscripts = [self._at(s, next(indices)) if s.rank else s for s in array.subscripts]
        return replace(array, rank=0, subscripts=subscripts)

    def _at(self, subscript: typed.Expr, index: typed.Expr) -> typed.Expr:
        if not isinstance(subscript, typed.Triplet):
            return typed.ElementOf(subscript.syntax, subscript.type, 0, subscript, [index])
        assert subscript.lower and subscript.stride
        steps = self.operation(INDEX, "-", index, self.number(1))
        offset = self.operation(INDEX, "*", steps, subscript.stride)
        return self.operation(INDEX, "+", subscript.lower, offset)

    def assignment(self, place: typed.Expr, value: typed.Expr) -> resolved.Node:
        return resolved.Assignment(self._region.source, self._region.inner, place, value)

    def choice(
        self, branches: list[tuple[typed.Expr | None, list[resolved.Node]]]
    ) -> resolved.Node:
        source, inner = self._region.source, self._region.inner
        parts = [
            resolved.Part(resolved.Test(source, inner, test), inner, body)
            for test, body in branches
        ]
        return resolved.Construct(Kind.IF, "", None, parts=parts)

    def add(self, node: resolved.Node, conditions: Sequence[typed.Expr] = ()) -> None:
        """Each condition is tested only if those before it hold."""
        for condition in reversed(conditions):
            node = self.choice([(condition, [node])])
        self._region.body.append(node)

    def store(self, array: typed.Expr, value: typed.Expr, masks: Sequence[typed.Expr] = ()) -> None:
        statement = self.assignment(self.place(array), self.element(value))
        self.add(statement, [*map(self.element, masks)])

    def allow_overflow(self) -> None:
        self._region.may_overflow = True

    def reduces(self, total: typed.Expr, operator: Operator) -> None:
        assert isinstance(total, typed.Designator)
        self._reduced.append(Datum(total, Role.REDUCED, operator))

    def launch(self, instead: dict[Variable, Variable] | None = None, stream: str = "") -> None:
        """`instead` puts other operands in the place of some, for this launch."""
        rewrite, outlined = self._rewrite, self._outline()
        named = (capture.root.variable for capture in outlined.captures)
        variables = [(instead or {}).get(each, each) for each in named]
        operands = [each for each in variables if isinstance(each, Operand)]
        with in_turn(rewrite, operands):
            rewrite.emit(
                host.KernelLoop(
                    rewrite.location,
                    outlined.kernel,
                    host.Configuration(["*"], ["*"], stream=stream),
                    [_count(each) for each in outlined.numbers],
                    [each.data for each in operands],
                    [[] for _ in operands],
                    rewrite.is_pure,
                )
            )

    def _outline(self) -> Outlined:
        if self._outlined is None:
            unit, region = self._rewrite.unit, self._region
            code = Definitions(region.iteration, unit.facts.accesses)
            roles = Roles(Captures(region, code), is_serial=False, has_aliases=self.has_aliases)
            roles.changed = {(each.place.root.variable,): each for each in self._reduced}
            assert unit.outline
            self._outlined = unit.outline(region, roles, ReducedArrays())
            unit.note(self._rewrite.location, self._note)
        return self._outlined


def _count(number: Trips | typed.Expr) -> str:
    assert isinstance(number, Trips) and number.loop
    return number.loop.limits.stop.syntax.text
