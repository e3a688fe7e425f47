"""Collects one function's variables and statements, and offers loops and temporaries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import product, takewhile

from cufc.analysis.facts import Facts
from cufc.analysis.paths import Path
from cufc.analysis.roles import Datum
from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir import checks, trees
from cufc.ir import device as ir
from cufc.ir.types import INDEX, Pointer, Scratch, Storage, Type, as_value
from cufc.limits import COPIED_TOKENS, Budget
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array, Binding, Value
from cufc.lowering.device.layout import Layouts
from cufc.semantics import dispatch, resolved, typed
from cufc.semantics.dispatch import Choice, Choices
from cufc.semantics.symbols import Procedure, Scope, Variable

_LEAST_TOKENS_OF_A_COPY = 100  # even a short one needs variables and a scope


@dataclass(eq=False)
class Evaluated(typed.Expr):
    """An operand that is already translated. As an argument, it is passed as it is."""

    result: Value


@dataclass
class File:
    """What the device functions of one source file share."""

    diagnostics: Diagnostics
    facts: Facts
    # The last argument has the positions of the dummies that are given strides.
    function_of: Callable[
        [Procedure, tuple[Choice | None, ...], Location, tuple[int, ...]], ir.Function
    ]
    inline: Callable[["Builder", Procedure, dict[Variable, list[ir.Expr]]], ir.Expr | None]
    sanitizes: bool
    checks: ir.Checks
    layouts: Layouts = field(default_factory=Layouts)
    module_variables: dict[Variable, ir.ModuleVariable] = field(default_factory=dict)
    of_device: dict[str, ir.ModuleVariable] = field(default_factory=dict)  # that runs a launch
    is_steppable: bool = False  # so a debugger is told the user's names
    optimizes: bool = False

    @property
    def keeps_notes(self) -> bool:
        """Whether references keep their names and places, and sections their ends."""
        return self.sanitizes or bool(self.checks)

    @property
    def checks_bounds(self) -> bool:
        return ir.Checks.BOUNDS in self.checks


class NoNames:
    """Where `SourceNames` would take notes for a debugger."""

    def stop_at(self, location: Location) -> None:
        """A line that has no code, but may have a breakpoint."""

    def continuations(self, statement: resolved.Statement) -> None:
        """Before its mark."""

    def action_of(self, statement: resolved.OneLine) -> None:
        """Where the condition of an IF holds."""

    def of_procedure(self, procedure: Procedure, scope: Scope) -> AbstractContextManager[None]:
        return nullcontext()

    def of_region(
        self, region: resolved.Offload, data: Mapping[Datum, Binding]
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def of_body(self, nodes: list[resolved.Node]) -> AbstractContextManager[None]:
        return nullcontext()


class Builder(ABC):
    def __init__(self, file: File, function: ir.Function) -> None:
        self.file = file
        self.function = function
        self.location = function.location  # of the last mark
        self.bindings: dict[Variable, Binding] = {}
        self.own_scopes: set[Scope] = set()  # whose variables live in this function
        self.rooms: dict[Variable, ir.Variable] = {}  # of local allocatables
        self.stand_ins: dict[Path, Binding] = {}  # for what a directive hides, within its loop
        self.is_numbered = False  # a region whose code can tell its teams and threads apart
        self.inlining: list[Procedure] = []
        self.choices: Choices = {}  # of its callers, for which it is being translated
        self._copied = Budget(COPIED_TOKENS)
        self._statements = function.body
        self._taken: dict[str, int] = {}
        self.names = NoNames()
        if file.is_steppable:
            from cufc.lowering.device.source_names import SourceNames

            self.names = SourceNames(self)

    @abstractmethod
    def binding(self, expr: typed.Expr) -> Binding:
        """Like `value`, but a whole allocatable or pointer is not followed to its target."""

    @abstractmethod
    def variable_letters(self, place: typed.Designator) -> Array:
        """Of a string or a substring whose length is not constant."""

    @abstractmethod
    def result_letters(self, call: typed.Call) -> Array:
        """Of a function whose length is not constant."""

    def begin(self, statement: resolved.Statement) -> None:
        """Called as the code of each statement starts."""
        return

    def is_outside(self, variable: Variable) -> bool:
        """Whether it is declared around the region being translated."""
        return False

    def is_reduced(self, place: typed.Designator) -> bool:
        """Whether it is part of an array that the region reduces."""
        return False

    def value(self, expr: typed.Expr) -> Value:
        found = self.binding(expr)
        return found.target if isinstance(found, arrays.Holder) else found

    def scalar(self, expr: typed.Expr, category: str = "") -> ir.Expr:
        found = self.value(expr)
        if isinstance(found, Array):
            raise SourceError(
                expr.location,
                f"'{expr.syntax.text}' must be a scalar here",
                "name one element of it",
            )
        if category and expr.category != category:
            raise SourceError(
                expr.location,
                f"'{expr.syntax.text}' must be {category}, not {expr.type}",
                f"write an expression of type {category}",
            )
        return found

    def array(self, expr: typed.Expr) -> Array:
        found = self.value(expr)
        if not isinstance(found, Array):
            raise SourceError(
                expr.location,
                f"'{expr.syntax.text}' must be an array here",
                "name an array, or write a constructor",
            )
        return found

    def index(self, expr: typed.Expr) -> ir.Expr:
        return a.to_index(self.scalar(expr, "" if expr.category == "real" else "integer"))

    def limits(self, limits: resolved.Limits) -> tuple[ir.Expr, ir.Expr, ir.Expr]:
        start, stop = self.scalar(limits.start), self.scalar(limits.stop)
        return start, stop, self.scalar(limits.step) if limits.step else a.ONE

    def type(self, expr: typed.Expr) -> Type:
        return self.file.layouts.type(expr.type, expr.location)

    def stop(self, location: Location, reason: str) -> None:
        """An ERROR STOP for what a program must not do."""
        self.emit(a.stop(location, "ERROR STOP", a.text(reason)))

    def count_copy(self, tokens: int, location: Location) -> None:
        """For code that is translated anew at each use, which can grow exponentially."""
        self._copied.spend(max(tokens, _LEAST_TOKENS_OF_A_COPY), location)

    def unique(self, name: str) -> str:
        while name in self._taken:
            self._taken[name] += 1
            name = f"{name}_{self._taken[name]}"
        self._taken[name] = 1
        return name

    def variable(self, name: str, type: Type) -> ir.Variable:
        return ir.Variable(self.unique(name), type)

    def local(self, name: str, type: Type) -> ir.Variable:
        self.function.locals.append(self.variable(name, type))
        return self.function.locals[-1]

    def emit(self, *statements: ir.Statement) -> None:
        self._statements.extend(statements)

    def assign(self, place: ir.Expr, value: ir.Expr) -> None:
        self.emit(ir.Assign(place, a.convert(value, a.type_of(place))))

    def copy(self, value: ir.Expr, name: str = "t") -> ir.Variable:
        type = a.type_of(value)
        variable = self.local(name, as_value(type))
        self.emit(ir.Assign(variable, value))
        return variable

    def stable(self, value: ir.Expr, name: str = "t") -> ir.Expr:
        """The present value of `value`, whatever is assigned later."""
        return value if isinstance(value, ir.Literal) else self.copy(value, name)

    @contextmanager
    def into(self, statements: list[ir.Statement]) -> Iterator[list[ir.Statement]]:
        outer, self._statements = self._statements, statements
        try:
            yield statements
        finally:
            self._statements = outer

    @contextmanager
    def choosing(self, callee: Procedure, made: tuple[Choice | None, ...]) -> Iterator[None]:
        """For the parts of a callee that are translated at its call."""
        outer, self.choices = self.choices, dispatch.within(callee, made, self.choices)
        try:
            yield
        finally:
            self.choices = outer

    @contextmanager
    def when(self, condition: ir.Expr) -> Iterator[None]:
        with self.into([]) as body:
            yield
        if condition != a.FALSE:
            self.emit(*(body if condition == a.TRUE else [ir.If(condition, body)]))

    @contextmanager
    def loop(
        self, variable: ir.Expr, start: ir.Expr, stop: ir.Expr, step: ir.Expr
    ) -> Iterator[ir.Target]:
        type = a.type_of(variable)
        stop, step = (
            self.stable(a.convert(e, type), n) for e, n in ((stop, "stop"), (step, "step"))
        )
        loop = ir.For(
            ir.Target(self.unique("loop")), variable, a.convert(start, type), stop, step, []
        )
        self.emit(loop)
        with self.into(loop.body):
            yield loop.target

    @contextmanager
    def over(self, extents: Sequence[ir.Expr]) -> Iterator[list[ir.Expr]]:
        """Loops over every position of an array, in array element order."""
        positions: list[ir.Expr] = [self.local("p", INDEX) for _ in extents]
        with ExitStack() as loops:
            for position, extent in reversed(list(zip(positions, extents, strict=True))):
                loops.enter_context(self.loop(position, a.ZERO, a.subtract(extent, a.ONE), a.ONE))
            yield positions

    def over_terms(
        self, extents: Sequence[ir.Expr], operator: str, total: ir.Variable
    ) -> AbstractContextManager[list[ir.Expr]]:
        """As `over`, for a body that only combines a term with `total`, in any order."""
        return self.over(extents)

    def room(self, name: str, type: Type, count: ir.Expr) -> ir.Expr:
        """The address of `count` new elements."""
        size = trees.integer_in(count)
        if size is not None:
            return self.local(name, Storage(type, size))
        return self.reserved(name, type, count)

    def reserved(self, name: str, type: Type, count: ir.Expr) -> ir.Expr:
        """As `room`, but never as a variable of that size."""
        scratch = self.local(f"{name}_room", Scratch(type))
        return self.copy(ir.Intrinsic("reserve", (scratch, count), Pointer(type)), name)

    def new_array(self, type: Type, extents: Sequence[ir.Expr]) -> Array:
        extents = [self.stable(extent, "extent") for extent in extents]
        return arrays.packed(self.room("t", type, a.product(extents)), extents)

    def mark(self, location: Location) -> None:
        """The code that follows is from this line."""
        self.location = location
        self.emit(ir.Position(location))

    def conform(self, *values: Value | None) -> None:
        """Under --sanitize and -Mbounds, checks that the arrays among them have one shape."""
        is_checked = self.file.sanitizes or self.file.checks_bounds
        shaped = [value for value in values if isinstance(value, Array) and is_checked]
        for one, other in product(shaped[:1], shaped[1:]):
            if one.extents != other.extents and len(one.extents) == len(other.extents):
                check = ir.Intrinsic("checked::conform", (*one.extents, *other.extents), None)
                with self.when(a.both(one.exists(), other.exists())):
                    if self.file.sanitizes:
                        self.emit(ir.Evaluate(check))
                    else:
                        self.check(checks.shapes(self.location, one.extents, other.extents))

    def check(self, found: list[ir.Check]) -> None:
        self.emit(*map(ir.Evaluate, found))

    def has_just_checked(self, s: ir.Statement) -> bool:
        """Whether it is a check that needs no repeating."""
        return trees.is_check(s) and s in takewhile(trees.is_check, reversed(self._statements))

    def require_data(self, *values: Value) -> None:
        """Under -Mchkptr, for what may be used without a reference to any element."""
        for value in values if ir.Checks.POINTERS in self.file.checks else ():
            if isinstance(value, Array) and value.base:
                self.check(checks.presence(value.base, value.mention, self.location))
            elif isinstance(value, ir.Dereference):
                self.check(checks.presence(value.address, value.mention, self.location))

    def require_substring(
        self, part: typed.Substring, start: ir.Expr, count: ir.Expr, length: ir.Expr
    ) -> None:
        if self.file.checks_bounds:
            name = "".join(part.base.syntax.text.split())
            self.check(checks.substring(name, part.location, start, count, length))

    def require_size(self, has: ir.Expr, needs: ir.Expr) -> None:
        if self.file.sanitizes:
            self.emit(ir.Evaluate(ir.Intrinsic("checked::suffice", (has, needs), None)))
        elif self.file.checks_bounds:
            self.check(checks.size(self.location, has, needs))

    def fill(self, destination: Array, source: Value) -> None:
        self.require_data(source, destination)
        self.conform(destination, source)
        with self.over(arrays.best_extents([destination, source])) as positions:
            self.assign(destination.at(positions), arrays.element_at(source, positions))

    def evaluated(self, value: Value) -> Value:
        """A copy of `value` that later assignments do not change."""
        if not isinstance(value, Array):
            return self.stable(value)
        copy = self.new_array(value.type, value.extents)
        self.fill(copy, value)
        return copy

    def fixed(self, expr: typed.Expr) -> typed.Expr:
        """Translates it now, so that later uses call no function in it again."""
        value = self.value(expr)
        value = value if isinstance(value, Array) else self.stable(value)
        return Evaluated(
            expr.syntax, expr.type, expr.rank, value, value=None if expr.rank else expr.value
        )

    def stored(self, array: Array) -> Array:
        """`array` itself if it lies in memory, or else a copy that does."""
        found = array if array.base else self.evaluated(array)
        assert isinstance(found, Array)
        return found

    def anchored(self, array: Array, name: str = "t") -> Array:
        """The elements that `array` names now, wherever a pointer to them points later."""
        if not array.base:
            return array
        dimensions = [
            ir.Dimension(
                self.stable(d.lower), d.extent and self.stable(d.extent), self.stable(d.stride)
            )
            for d in array.dimensions
        ]
        base = array.base if isinstance(array.base, ir.Variable) else self.copy(array.base, name)
        found = arrays.in_memory(base, dimensions, array.contiguous)
        found.mention = array.mention
        return found

    def elementwise(
        self, type: Type, operands: Sequence[Value], apply: Callable[..., ir.Expr]
    ) -> Value:
        if not any(isinstance(operand, Array) for operand in operands):
            return apply(*operands)
        self.require_data(*operands)
        self.conform(*operands)
        fixed = [o if isinstance(o, Array) else self.stable(o) for o in operands]

        def at(positions: arrays.Positions) -> ir.Expr:
            return apply(*[arrays.element_at(operand, positions) for operand in fixed])

        return Array(type, arrays.best_extents(fixed), at)
