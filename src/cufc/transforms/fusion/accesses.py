"""Describes each access of a kernel loop to memory that other launches can see.

    do j = 2, m; do i = 1, n; ... a(i + 1, j)    →    positions (i_Counter + 1, j_Counter + 1)
                                                      within [1, i_Count] and [1, j_Count]

Callees are followed. A subscript that is not linear may lie anywhere along its dimension.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, reduce

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import LOGICAL, Memory, Pointer, Storage, size_of
from cufc.transforms.fusion import polynomials
from cufc.transforms.fusion.boxes import Access, Box, Span
from cufc.transforms.fusion.places import OWN, UNTRACED, Place, Places, Unknown
from cufc.transforms.fusion.polynomials import ONE, ZERO
from cufc.transforms.fusion.values import Values

_MOST_STATEMENTS = 2000  # with those of callees, at each call


@dataclass
class Description:
    accesses: list[Access] = field(default_factory=list)  # in order, with the reductions' last
    # The addresses of scalars' device copies. The accesses are right only if these are null.
    absent: list[ir.Variable] = field(default_factory=list)
    variables: set[ir.Variable] = field(default_factory=set)  # in their boxes and positions
    obstacle: str = ""  # why there is none, as what the loop does


@cache
def describe(kernel: ir.Kernel) -> Description:
    try:
        return _Describer(kernel).description()
    except Unknown as reason:
        return Description(obstacle=str(reason))


class _Describer:
    def __init__(self, kernel: ir.Kernel) -> None:
        assert kernel.loop
        self._function, self._loop = kernel.function, kernel.loop
        self._values = Values()
        self._places = Places(self._values, self._loop.counters)
        self._untracked = _changed_by_address(kernel.function.body)
        self._copies: dict[ir.Variable, ir.Variable] = {}  # whose values replace parameters
        self._accesses: list[Access] = []
        self._condition: ir.Expr = trees.TRUE
        self._is_masked = False  # some iterations, or some trips, may not come here
        self._is_certain = False
        self._statement: ir.Statement | None = None
        self._callers: list[ir.Function] = []
        self._statements = 0
        hidden = (used for f in trees.reachable(kernel.function) for used in f.module_variables)
        for argument in kernel.arguments:
            self._bind(argument, is_constant=False)
        for used in hidden:
            self._bind(used.argument, used.memory is Memory.CONSTANT)

    def _bind(self, argument: ir.Argument, is_constant: bool) -> None:
        for each in argument.parameters:
            if isinstance(each.type, Pointer):
                self._places.addresses[each] = OWN if is_constant else Place(each)
            elif each not in self._untracked:
                self._values.set(each, each)

    def description(self) -> Description:
        loop, values = self._loop, self._values
        for s in self._function.body:
            match s:
                case ir.If(_, [ir.Assign(ir.Variable() as value, ir.Dereference(copy))], []) if (
                    isinstance(copy, ir.Variable) and value in values.known
                ):
                    self._note(self._places.target(copy), writes=False)
                    self._copies[value] = copy
                case _ if s is not loop:
                    self._body([s])
        self._forget(loop.body)
        for counter, count in zip(loop.counters, loop.counts, strict=True):
            values.indices[counter] = ZERO, polynomials.of(count) - ONE
            values.set(counter, counter)
        self._is_certain = True
        self._body(loop.body)
        self._is_certain = False
        for each in loop.reductions:
            self._note(self._places.target(each.result), writes=True)
        used = {v for each in self._accesses for v in each.box.variables}
        used |= {v for each in self._accesses for p in each.positions if p for v in p.variables}
        absent = [copy for value, copy in self._copies.items() if value in used]
        return Description(self._accesses, absent, used)

    def _body(self, body: Body) -> None:
        for s in body:
            self._statement, self._statements = s, self._statements + 1
            if self._statements > _MOST_STATEMENTS:
                raise Unknown("is large")
            match s:
                case ir.Assign():
                    self._assign(s)
                case ir.If():
                    self._branch(s)
                case ir.For() | ir.Block():
                    self._construct(s)
                case ir.Label():
                    raise Unknown("has a GO TO")
                case _:
                    for e in trees.expressions(s):
                        self._read(e)
            if any(_leaves([s])):
                self._is_masked, self._is_certain = True, False

    def _assign(self, s: ir.Assign) -> None:
        self._read(s.value)
        self._reach(s.place, writes=True)
        if isinstance(s.place, ir.Variable):
            self._set(s.place, self._values.of(s.value), self._places.pointed_to(s.value))

    def _branch(self, s: ir.If) -> None:
        self._read(s.condition)
        test = self._values.of(s.condition)
        if isinstance(test, ir.Literal):
            self._body(s.then if test.value else s.otherwise)
            return
        for branch, holds in ((s.then, test), (s.otherwise, test and trees.negated(test))):
            known, addresses = {**self._values.known}, {**self._places.addresses}
            with self._under(holds):
                self._body(branch)
            self._values.known, self._places.addresses = known, addresses
        self._forget([s])

    def _set(self, variable: ir.Variable, value: ir.Expr | None, place: Place | None) -> None:
        is_tracked = variable not in self._untracked
        self._values.set(variable, value if is_tracked else None)
        self._values.targets.pop(variable, None)
        self._places.addresses.pop(variable, None)
        if place and is_tracked:
            self._places.addresses[variable] = place

    def _forget(self, body: Body) -> None:
        for variable in effects.assigned(body):
            self._set(variable, None, None)

    def _construct(self, s: ir.For | ir.Block) -> None:
        before = self._is_masked, self._is_certain
        if isinstance(s, ir.For):
            for e in (s.start, s.stop, s.step):
                self._read(e)
            self._reach(s.variable, writes=True, is_whole=False)
            index = self._values.index_of(s)
            self._is_masked |= any(self._values.steady(e) is None for e in (s.start, s.stop))
        if trees.is_loop(s):
            self._forget([s])
            self._is_certain = False
        if isinstance(s, ir.For) and isinstance(s.variable, ir.Variable):
            self._set(s.variable, index, None)
        self._body(s.body)
        self._forget([s])
        self._is_masked, self._is_certain = before

    @contextmanager
    def _under(self, test: ir.Expr | None) -> Iterator[None]:
        before = self._condition, self._is_masked, self._is_certain
        if test and (variables := trees.variables_in(test)).isdisjoint(self._values.indices):
            copies = (copy for value, copy in self._copies.items() if value in variables)
            unsure = (ir.Operation("!=", (c, ir.Literal(None, c.type)), LOGICAL) for c in copies)
            test = reduce(lambda x, y: ir.Operation("||", (y, x), LOGICAL), unsure, test)
            self._condition = trees.both(self._condition, test)
        self._is_masked, self._is_certain = True, False
        yield
        self._condition, self._is_masked, self._is_certain = before

    def _read(self, e: ir.Expr) -> None:
        match e:
            case ir.Variable() | ir.Literal():
                pass
            case ir.Element() | ir.Dereference() | ir.Member() if not isinstance(e.type, Storage):
                self._reach(e, writes=False)
            case ir.Element() | ir.Dereference() | ir.Member():
                self._locate(e)
            case ir.Address():
                self._locate(e.place)
            case ir.Operation("&&" | "||" | "?:", (first, *others)):
                self._read(first)
                with self._under(None):
                    for each in others:
                        self._read(each)
            case _:
                for each in trees.operands(e):
                    self._read(each)
                if isinstance(e, ir.Call):
                    self._call(e)
                elif isinstance(e, ir.Intrinsic) and e.effects & (Effect.READS | Effect.WRITES):
                    self._intrinsic(e)

    def _locate(self, place: ir.Expr) -> None:
        """Reads what it takes to find the place."""
        operands = [*trees.operands(place)]
        if isinstance(place, ir.Member):
            self._locate(operands.pop(0))
        if not isinstance(place, ir.Element | ir.Dereference | ir.Member):
            operands = [place]
        for each in operands:
            self._read(each)

    def _reach(self, place: ir.Expr, writes: bool, is_whole: bool = True) -> None:
        self._locate(place)
        found, site = self._places.of(place), None
        if found is None:
            raise Unknown(UNTRACED)
        if is_whole and isinstance(place, ir.Element) and not (found.is_part or self._callers):
            assert self._statement
            site = self._statement, place
        self._note(found, writes, site)

    def _intrinsic(self, e: ir.Intrinsic) -> None:
        places = [
            self._places.target(a) for a in e.arguments if isinstance(a.type, Pointer | Storage)
        ]
        is_of_element = e.effects & Effect.ATOMIC and not e.name.endswith(("x2", "x4"))
        if isinstance(e, ir.ForeignCall) or not (is_of_element or {*places} <= {OWN}):
            raise Unknown(f"calls {e.name.rpartition('::')[2]}")
        for place in places:
            self._note(place, writes=bool(e.effects & Effect.WRITES))

    def _call(self, call: ir.Call) -> None:
        function, values = call.function, self._values
        if function in self._callers or function.is_external:
            raise Unknown("calls a procedure that cannot be followed")
        self._untracked |= _changed_by_address(function.body)
        loaded = _only_loaded(function)
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            self._set(parameter, values.of(argument), self._places.pointed_to(argument))
            if parameter in loaded and isinstance(argument, ir.Address):
                if target := values.of(argument.place):
                    values.targets[parameter] = target
        for variable in function.locals:
            self._set(variable, None, None)
        before = self._statement, self._is_masked, self._is_certain
        self._callers.append(function)
        self._body(function.body)
        self._callers.pop()
        self._statement, self._is_masked, self._is_certain = before

    def _note(
        self, place: Place, writes: bool, site: tuple[ir.Statement, ir.Element] | None = None
    ) -> None:
        if place.base is None:
            return
        if isinstance(place.base.type, Pointer) and not size_of(place.base.type.target):
            raise Unknown("uses data of no fixed size")
        spans = []
        for stride, position, extent in place.steps:
            ends = self._values.ends(position)
            is_loose = self._is_masked or not ends
            spans.append(Span(stride, ends, is_loose, extent if is_loose else None))
        box, positions = Box(place.base, tuple(spans)), tuple(s.position for s in place.steps)
        self._accesses.append(
            Access(box, positions, writes, self._condition, self._is_certain, site)
        )


def _leaves(body: Body) -> Iterator[bool]:
    """For each jump, whether it goes beyond these statements."""
    for s in trees.statements(body):
        if isinstance(s, ir.Jump | ir.Return):
            yield isinstance(s, ir.Return) or s.target not in trees.targets_in(body)


@cache
def _only_loaded(function: ir.Function) -> set[ir.Variable]:
    addresses = {each for each in function.parameters if isinstance(each.type, Pointer)}
    return effects.only_loaded(function.body, addresses)


def _changed_by_address(body: Body) -> set[ir.Variable]:
    """The variables that more than their own assignments may change."""
    parts = [*trees.all_parts(body)]
    taken = [e for e in parts if isinstance(e, ir.Address)]
    for call in (e for e in parts if isinstance(e, ir.Call)):
        for parameter, argument in zip(call.function.parameters, call.arguments, strict=True):
            if parameter in _only_loaded(call.function) and isinstance(argument, ir.Address):
                taken.remove(argument)
    holders = (effects.container(e.place) for e in taken)
    return {each for each in holders if isinstance(each, ir.Variable)}
