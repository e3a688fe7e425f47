"""Statements whose names are bound to symbols. Analysis and lowering see only these.

A construct has one or more parts, each a header and a body. A host statement that involves no CUDA
is `Plain`: it stays text, and gets a meaning only if analysis asks for one.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from cufc.diagnostics import Location
from cufc.ir.types import NUMERIC
from cufc.semantics import typed
from cufc.semantics.region_rules import KERNEL_LOOP, RegionRules
from cufc.semantics.symbols import Scope, Type, Variable
from cufc.semantics.typed import Expr
from cufc.syntax import openmp, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement as Source

if TYPE_CHECKING:
    from cufc.semantics.directives.iterations import Private, Sharing
    from cufc.semantics.directives.nodes import Compute
    from cufc.semantics.locality import Local


@dataclass(eq=False, slots=True, repr=False)
class Statement:
    """As it stands, one that does nothing, such as CONTINUE."""

    source: Source
    scope: Scope

    @property
    def kind(self) -> Kind:
        return self.source.kind

    @property
    def location(self) -> Location:
        return self.source.location

    @property
    def meaning(self) -> "Statement":
        return self

    def expressions(self) -> list[Expr]:
        """The outermost ones, without those of the statements within it."""
        return []

    def walk(self) -> Iterator[Expr]:
        """Those, and all their parts."""
        for expr in self.expressions():
            yield from expr.walk()


@dataclass(eq=False, slots=True, repr=False)
class Plain(Statement):
    resolve: Callable[[Source], Statement]
    starts_scope: bool = False  # it means more than it says: the bounds of the declarations
    _meaning: Statement | None = None

    @property
    def meaning(self) -> Statement:
        self._meaning = self._meaning or self.resolve(self.source)
        return self._meaning


@dataclass(eq=False, slots=True, repr=False)
class Part:
    header: Statement
    scope: Scope  # of the body
    body: list["Node"] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Construct:
    kind: Kind
    name: str
    outer: "Construct | None"
    end: Source | None = None  # None after one line, or for a DO that ends at a labelled statement
    parts: list[Part] = field(default_factory=list)
    is_offloaded: bool = False  # one of the loops of a region
    ends_iteration: bool = False  # the innermost of those
    is_for_some: bool = False  # of a region's teams. The others skip it
    sharing: "Sharing | None" = None  # of a loop in device code that has a directive

    @property
    def header(self) -> Statement:
        return self.parts[0].header

    @property
    def body(self) -> list["Node"]:
        return self.parts[0].body

    def enclosing(self) -> Iterator["Construct"]:
        construct: Construct | None = self
        while construct:
            yield construct
            construct = construct.outer


Node = Statement | Construct


@dataclass(eq=False, repr=False)
class Assignment(Statement):
    target: Expr
    value: Expr
    defined: typed.Call | None = None
    # In device code: the components, at any depth, that have a defined assignment of their own.
    defined_components: dict[Variable, typed.Call] = field(default_factory=dict)

    @property
    def is_intrinsic(self) -> bool:
        return not (self.defined or self.defined_components)

    def expressions(self) -> list[Expr]:
        return [self.defined] if self.defined else [self.target, self.value]


@dataclass(eq=False, repr=False)
class PointerAssignment(Statement):
    pointer: Expr  # with any new bounds as its subscripts
    target: Expr

    def expressions(self) -> list[Expr]:
        return [self.pointer, self.target]


@dataclass(repr=False)
class Chevrons:
    """An extent is None where `*` leaves it to the compiler."""

    grid: list[Expr | None]
    block: list[Expr | None]
    shared_bytes: Expr | None
    stream: Expr | None

    def expressions(self) -> list[Expr]:
        return [*filter(None, (*self.grid, *self.block, self.shared_bytes, self.stream))]

    def may_give_one_thread(self, axis: int) -> bool:
        """To a kernel loop's loop, counted from the innermost. Those beyond the second share z."""

        def may_be_one(extents: list[Expr | None]) -> bool:
            if min(axis, 2) >= len(extents):
                return any(extents)
            extent = extents[min(axis, 2)]
            return extent is not None and extent.value in (None, 1)

        return may_be_one(self.grid) and may_be_one(self.block)


@dataclass(eq=False, repr=False)
class Call(Statement):
    callee: tree.Expr
    call: Expr
    chevrons: Chevrons | None = None
    declares_kernel: bool = False  # the user gave it no interface
    labels: list[str] = field(default_factory=list)  # of alternate returns

    def expressions(self) -> list[Expr]:
        return [self.call, *(self.chevrons.expressions() if self.chevrons else ())]


@dataclass(eq=False, repr=False)
class Allocation(Statement):
    """ALLOCATE or DEALLOCATE."""

    objects: list[Expr]  # with any bounds as their subscripts
    options: dict[str, Expr]
    type_spec: tree.TypeSpec | None = None
    type: Type | None = None

    def expressions(self) -> list[Expr]:
        return [*self.objects, *self.options.values()]


@dataclass(eq=False, repr=False)
class Nullify(Statement):
    pointers: list[Expr]

    def expressions(self) -> list[Expr]:
        return self.pointers


@dataclass(eq=False, repr=False)
class Test(Statement):
    """IF, ELSE IF, WHERE, ELSE WHERE or SELECT CASE. ELSE has no value."""

    value: Expr | None

    def expressions(self) -> list[Expr]:
        return [self.value] if self.value else []


@dataclass(eq=False, repr=False)
class Case(Statement):
    values: list[Expr]  # none for CASE DEFAULT; a range is a Triplet

    def expressions(self) -> list[Expr]:
        return self.values


@dataclass(repr=False)
class Limits:
    start: Expr
    stop: Expr
    step: Expr | None

    def expressions(self) -> list[Expr]:
        return [self.start, self.stop, *([self.step] if self.step else [])]


@dataclass(eq=False, repr=False)
class CountedDo(Statement):
    variable: Expr
    limits: Limits

    def expressions(self) -> list[Expr]:
        return [self.variable, *self.limits.expressions()]


@dataclass(eq=False, repr=False)
class DoWhile(Statement):
    condition: Expr | None  # None in an endless loop

    def expressions(self) -> list[Expr]:
        return [self.condition] if self.condition else []


@dataclass(eq=False, repr=False)
class Concurrent(Statement):
    """DO CONCURRENT or FORALL."""

    inner: Scope
    indices: list[tuple[Variable, Limits]]
    mask: Expr | None
    locals: "list[Local]" = field(default_factory=list)
    reductions: "list[tuple[Operator, typed.Designator]]" = field(default_factory=list)

    def expressions(self) -> list[Expr]:
        limits = [limit for _, limits in self.indices for limit in limits.expressions()]
        return [*limits, *filter(None, [self.mask]), *_models_of(self.locals)]


def _models_of(locals: "list[Local]") -> list[Expr]:
    return [each.model for each in locals if each.needs_model]


@dataclass(eq=False, repr=False)
class Associations(Statement):
    """ASSOCIATE, SELECT TYPE or SELECT RANK."""

    pairs: list[tuple[tree.Name | None, Expr]]

    def expressions(self) -> list[Expr]:
        return [selector for _, selector in self.pairs]


@dataclass(eq=False, repr=False)
class Entry(Statement):
    """The start of a BLOCK or of a procedure, which evaluates the bounds that it declares."""

    bounds: list[Expr]

    def expressions(self) -> list[Expr]:
        return self.bounds


@dataclass(eq=False, repr=False)
class OneLine(Statement):
    """IF, WHERE or FORALL with its action, which means what the construct does."""

    construct: Construct

    @property
    def action(self) -> Statement:
        (action,) = self.construct.body
        assert isinstance(action, Statement)
        return action


@dataclass(eq=False, repr=False)
class Leave(Statement):
    """EXIT or CYCLE."""

    target: Construct | None


@dataclass(eq=False, repr=False)
class GoTo(Statement):
    """GO TO, computed GO TO, or arithmetic IF."""

    labels: list[str]
    selector: Expr | None

    def expressions(self) -> list[Expr]:
        return [self.selector] if self.selector else []


@dataclass(eq=False, repr=False)
class Return(Statement):
    alternate: list[Expr]

    def expressions(self) -> list[Expr]:
        return self.alternate


@dataclass(eq=False, repr=False)
class Stop(Statement):
    code: Expr | None
    quiet: Expr | None

    def expressions(self) -> list[Expr]:
        return [*filter(None, (self.code, self.quiet))]


@dataclass(eq=False, repr=False)
class InputOutput(Statement):
    specifiers: dict[str, Expr | None]  # None for `*`
    items: list[Expr]
    labels: list[str]  # where it goes on an error, or at an end

    def expressions(self) -> list[Expr]:
        return [*filter(None, self.specifiers.values()), *self.items]


@dataclass(eq=False, repr=False)
class Other(Statement):
    """One whose meaning only gfortran knows. It may read or write all that it names."""

    named: list[Expr]

    def expressions(self) -> list[Expr]:
        return self.named


@dataclass(eq=False, repr=False)
class OpenMp(Statement):
    directive: openmp.Directive
    copied: list[tuple[str, typed.VariableRef]]  # what each thread has its own of, and the clause


class Barrier(Statement):
    """For the threads of a team. One thread does nothing there."""


class Directive(Statement):
    """One of those in `directives/nodes.py` and `directives/control.py`."""


class Level(Flag):
    """The kinds of parallelism that share a loop's iterations."""

    SEQUENTIAL = 0
    GANG = auto()
    WORKER = auto()
    VECTOR = auto()


class Operator(StrEnum):
    """Of a reduction."""

    ADD = "add"
    MULTIPLY = "multiply"
    MAX = "max"
    MIN = "min"
    IAND = "iand"
    IOR = "ior"
    IEOR = "ieor"  # of logicals too
    ALL = "all"
    ANY = "any"
    SAME = "same"


REDUCING = {
    "+": Operator.ADD, "-": Operator.ADD, "*": Operator.MULTIPLY, "/": Operator.MULTIPLY,
    "max": Operator.MAX, "min": Operator.MIN, "iand": Operator.IAND, "ior": Operator.IOR,
    "ieor": Operator.IEOR, ".and.": Operator.ALL, ".or.": Operator.ANY, ".eqv.": Operator.SAME,
    ".neqv.": Operator.IEOR,
}  # fmt: skip
CATEGORIES = {
    Operator.ADD: NUMERIC, Operator.MULTIPLY: NUMERIC,
    Operator.MAX: ("integer", "real"), Operator.MIN: ("integer", "real"),
    Operator.IAND: ("integer",), Operator.IOR: ("integer",), Operator.IEOR: ("integer", "logical"),
    Operator.ALL: ("logical",), Operator.ANY: ("logical",), Operator.SAME: ("logical",),
}  # fmt: skip


@dataclass(repr=False)
class OffloadedLoop:
    index: Variable  # the region's own
    limits: Limits  # which the host evaluates
    level: Level
    variable: Expr | None  # the host's DO variable; DO CONCURRENT has none
    opening: list[Node] = field(default_factory=list)  # what stands before the next loop
    locals: "list[Local]" = field(default_factory=list)  # those that start before its opening
    is_declared_independent: bool = False  # the program promises so, and nothing has proven it
    lines: tuple[Location, ...] = ()  # of its DO and its END DO, for a debugger
    is_over_elements: bool = False  # of array syntax, so the source has no such index


@dataclass(eq=False, repr=False)
class Offload(Statement):
    """A nest of loops that runs on the device. `source` is its directive."""

    inner: Scope
    nest: Source  # the first DO statement
    chevrons: Chevrons
    loops: list[OffloadedLoop] = field(default_factory=list)  # from the outside in
    mask: Expr | None = None
    locals: "list[Local]" = field(default_factory=list)  # those that start after all openings
    body: list[Node] = field(default_factory=list)
    reductions: list[tuple[Operator, typed.Designator]] = field(default_factory=list)  # declared
    within: "Compute | None" = None  # the header of its compute construct
    privates: "list[Private]" = field(default_factory=list)
    last: list[typed.Designator] = field(default_factory=list)  # declared to keep the last value
    is_over_gangs: bool = False  # its loops count gangs, which share out its inner gang loops
    is_numbered: bool = False  # its code can tell its teams and threads apart
    thread_limit: Expr | None = None  # of each of those teams
    is_array_statement: bool = False
    may_overflow: bool = False  # the host then tries another way, so -Ktrap must let it

    def expressions(self) -> list[Expr]:
        limits = [limit for loop in self.loops for limit in loop.limits.expressions()]
        return [*limits, *self.chevrons.expressions()]

    @property
    def rules(self) -> RegionRules:
        return self.within.rules if self.within else KERNEL_LOOP

    @property
    def noun(self) -> str:
        """What messages call it."""
        return self.rules.noun

    @property
    def copied(self) -> list[Expr]:
        """The data of which each iteration starts with a copy."""
        models = [each.model for each in self.privates if each.is_copy]
        return [*models, *_models_of(self.all_locals)]

    @property
    def all_locals(self) -> "list[Local]":
        return [*(each for loop in self.loops for each in loop.locals), *self.locals]

    @cached_property
    def iteration(self) -> list[Node]:
        """All that one iteration runs."""

        def start(models: list[Expr]) -> list[Node]:
            return [Entry(self.source, self.inner, models)] if models else []

        nodes = [n for each in self.loops for n in start(_models_of(each.locals)) + each.opening]
        nodes += start([each.model for each in self.privates if each.is_copy])
        nodes += start(_models_of(self.locals))
        if self.mask is None:
            return nodes + self.body
        test = Part(Test(self.source, self.inner, self.mask), self.inner, self.body)
        return [*nodes, Construct(Kind.IF, "", None, parts=[test])]


@dataclass(eq=False, repr=False)
class Body:
    """The executable part of a program or a procedure."""

    scope: Scope
    entry: Statement
    nodes: list[Node]
    end: Statement

    @property
    def whole(self) -> list[Node]:
        return [self.entry, *self.nodes, self.end]


def unwrapped(node: Node) -> Node:
    """The construct for which a one-line IF, WHERE or FORALL stands. Anything else is itself."""
    return node.construct if isinstance(node, OneLine) else node


def statements_in(nodes: Iterable[Node]) -> Iterator[Statement]:
    """Headers too, and the parts of a one-line construct. It stays out of regions."""
    pending = [*nodes][::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, OneLine):
            pending.append(node.construct)
        elif isinstance(node, Statement):
            yield node
        else:
            for part in reversed(node.parts):
                pending += [*reversed(part.body), part.header]


def constructs_in(nodes: Iterable[Node]) -> Iterator[Construct]:
    """At any depth, outside regions."""
    pending = [*nodes]
    for node in pending:
        if isinstance(node, Construct):
            pending += [inner for part in node.parts for inner in part.body]
            yield node


def blocks_in(nodes: Iterable[Node]) -> Iterator[Scope]:
    """The scope of each BLOCK, outside regions."""
    return (each.parts[0].scope for each in constructs_in(nodes) if each.kind is Kind.BLOCK)


def labels_in(nodes: Iterable[Node]) -> list[str]:
    labels, pending = [], [*nodes]
    for node in pending:
        if isinstance(node, Statement):
            labels.append((node.nest if isinstance(node, Offload) else node.source).label)
            continue
        labels.append(node.end.label if node.end else "")
        for part in node.parts:
            pending += [part.header, *part.body]
    return [*filter(None, labels)]
