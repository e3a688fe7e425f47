"""Makes one kernel of a chain of kernel loops, and all that their launches must fulfil."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL, Pointer
from cufc.transforms.effort import SLOW_FUNCTIONS
from cufc.transforms.fusion import alignment, dependences, forwarding, parameters, polynomials
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.alignment import Nest, Placed
from cufc.transforms.fusion.dependences import Demands
from cufc.transforms.fusion.forwarding import Forwarding
from cufc.transforms.fusion.members import Member, Refusal, Source
from cufc.transforms.fusion.parameters import Parameters
from cufc.transforms.fusion.polynomials import ONE, ZERO, IndexPolynomial

_MOST_WORDS = 400  # of parameters. A launch carries 4 KiB
_MOST_POINTS_IN_ONE_WAVE = 1 << 22  # beyond which a heavy loop loses more than a launch costs


@dataclass
class Chain:
    """Loops that may be fused."""

    members: list[Member]
    parameters: Parameters
    nest: Nest
    demands: Demands


@dataclass
class Fusion:
    chain: Chain
    numbers: dict[ir.Variable, ir.Expr]  # the parameters that no member has. The counts are first
    conditions: list[ir.Expr]
    absent: list[Source]  # addresses that must be null
    unstored: list[str]


@dataclass(eq=False, repr=False, kw_only=True)
class FusedKernel(ir.Kernel):
    fusion: Fusion


def chain_of(first: ir.Kernel, links: Sequence[ir.Follower]) -> Chain:
    """Raises a Refusal if they cannot be fused."""
    kernels = [first, *(link.kernel for link in links)]
    members = [Member(kernel, number) for number, kernel in enumerate(kernels)]
    shared = parameters.share(members, links)
    if sum(map(parameters.words_of, shared.sources)) > _MOST_WORDS:
        raise Refusal("together their arguments are too large")
    nest = alignment.align(members, shared)
    return Chain(members, shared, nest, dependences.demands_of(nest))


def fuse(chain: Chain, name: str) -> FusedKernel:
    return _Joiner(chain).kernel(name)


def _needs_own_grid(member: Member) -> bool:
    """A reduction's grid is one wave of long loops, in which arithmetic takes more registers."""
    calls = (each for each in trees.all_parts(member.loop.body) if isinstance(each, ir.Intrinsic))
    is_heavy = any(each.name in SLOW_FUNCTIONS and each.name != "sqrt" for each in calls)
    return is_heavy and not member.loop.reductions


def _compare(operator: str, x: IndexPolynomial | ir.Expr, y: IndexPolynomial) -> ir.Expr:
    return ir.Operation(
        operator, (x.expr() if isinstance(x, IndexPolynomial) else x, y.expr()), LOGICAL
    )


def _product(factors: Sequence[IndexPolynomial]) -> IndexPolynomial:
    return reduce(IndexPolynomial.__mul__, factors, ONE)


class _Joiner:
    def __init__(self, chain: Chain) -> None:
        self._chain, self._nest = chain, chain.nest
        self._numbers: dict[ir.Variable, ir.Expr] = {}
        self._conditions: list[ir.Expr] = []
        self._counts = {
            p.member: [*map(p.count_of, p.counters)] for p in chain.nest.members
        }  # along each axis
        self._expect_one_shape()
        self._lows, self._highs = [], []
        for axis in range(len(chain.nest.points)):
            self._lows.append(polynomials.least(p.offsets[axis] for p in chain.nest.members))
            self._highs.append(polynomials.greatest(self._end(p, axis) for p in chain.nest.members))
            self._numbers[ir.Variable(f"Points{axis + 1}", INDEX)] = self._extent(axis).expr()
        self._places = {each.member: self._place(each) for each in chain.nest.members}

    def _expect_one_shape(self) -> None:
        """Of array statements that meet in an array. Their launches have no bounds to compare."""
        first: Placed | None = None
        for placed in self._nest.members:
            if parameters.is_array_statement(placed.member) and not placed.inner_trips:
                if first and placed.offsets == first.offsets and _span_one_array(first, placed):
                    pairs = zip(
                        self._counts[placed.member], self._counts[first.member], strict=True
                    )
                    self._conditions += [_compare("==", x, y) for x, y in pairs if x != y]
                    self._counts[placed.member] = self._counts[first.member]
                first = placed

    def _end(self, placed: Placed, axis: int) -> IndexPolynomial:
        return placed.offsets[axis] + self._counts[placed.member][axis]

    def _extent(self, axis: int) -> IndexPolynomial:
        return self._highs[axis] - self._lows[axis]

    def kernel(self, name: str) -> FusedKernel:
        chain, nest, first = self._chain, self._nest, self._chain.members[0]
        guarded = [each for each in nest.members if self._places[each.member][1]]
        whole = {p.member.number for p in nest.members if not (p in guarded or p.inner_trips)}
        passed = forwarding.plan(nest, chain.demands, chain.parameters.doubtful, whole)
        counts = [*self._numbers][: len(nest.points)]
        loop = ir.ParallelLoop(ir.Target("Point"), nest.points, counts, passed.variables, [], [])
        loop.body, loop.indices = self._point(passed), self._indices()
        loop.has_levels, loop.noun = first.loop.has_levels, first.loop.noun
        function = ir.Function(name, first.kernel.function.location)
        for member in chain.members:
            loop.private += map(member.variable, [*member.loop.counters, *member.loop.private])
            loop.reductions += member.reductions
            function.locals += map(member.variable, member.kernel.function.locals)
            function.body += member.prologue()
        function.body.append(loop)
        if guarded:
            self._limit_idle_points(counts)
        if loop.reductions and any(map(_needs_own_grid, chain.members)):
            points, most = _product([*map(polynomials.of, counts)]), _MOST_POINTS_IN_ONE_WAVE
            self._conditions.append(_compare("<=", points, polynomials.number(most)))
        self._conditions += [_compare("==", each, ZERO) for each in chain.demands.zeros]
        self._conditions += [_compare("!=", each, ZERO) for each in chain.demands.nonzeros]
        absent = [Source(m.number, a) for m in chain.members for a in describe(m.kernel).absent]
        fusion = Fusion(chain, self._numbers, self._conditions, absent, passed.unstored)
        kernels = [each.kernel for each in chain.members]
        kernel = FusedKernel(function, "", [], origin=_origin_of(kernels), fusion=fusion)
        kernel.members = kernels
        if guarded:  # masks are slow on a CPU, so there the guards become the bounds of rows
            kernel.body_for_cpu = self._point(Forwarding())
        self._give_parameters(kernel, loop)
        return kernel

    def _point(self, passed: Forwarding) -> Body:
        body = [*passed.start]
        for placed in self._nest.members:
            counting, guards = self._places[placed.member]
            own = _in_inner_loops(placed, passed.iteration_of(placed))
            body += [ir.Position(placed.member.kernel.function.location), *trees.copied(counting)]
            body += [ir.If(reduce(trees.both, guards), own)] if guards else own
        return body

    def _place(self, placed: Placed) -> tuple[Body, list[ir.Expr]]:
        """What sets the member's counters, and the tests of whether it has an iteration there."""
        counting: Body = []
        guards = []
        for axis, point in enumerate(self._nest.points):
            counter = placed.member.variable(placed.counters[axis])
            shift = placed.offsets[axis] - self._lows[axis]
            if shift.constant is None:
                self._numbers[number := ir.Variable(f"{counter.name}_Shift", INDEX)] = shift.expr()
                shift = polynomials.of(number)
            counting.append(ir.Assign(counter, (polynomials.of(point) - shift).expr()))
            if shift != ZERO:
                guards.append(_compare(">=", counter, ZERO))
            if self._end(placed, axis) != self._highs[axis]:
                guards.append(_compare("<", counter, self._counts[placed.member][axis]))
        return counting, guards

    def _limit_idle_points(self, counts: list[ir.Variable]) -> None:
        points = _product([*map(polynomials.of, counts)])
        iterations = sum(map(_product, self._counts.values()), ZERO)
        self._conditions.append(_compare("<=", points, iterations))

    def _indices(self) -> list[ir.LoopIndex]:
        """Where the rows start, by which a GPU aligns its warps."""
        first = self._nest.members[0]
        loop = first.member.loop
        if not loop.indices or first.counters[0] is not loop.counters[0]:
            return []
        index, shift = loop.indices[0], first.offsets[0] - self._lows[0]
        start = polynomials.of(index.start) - shift
        return [] if start.constant is None else [index._replace(start=start.expr())]

    def _give_parameters(self, kernel: ir.Kernel, loop: ir.ParallelLoop) -> None:
        function, members, shared = kernel.function, self._chain.members, self._chain.parameters
        hidden = dict.fromkeys(used for member in members for used in member.hidden)
        function.module_variables = [*hidden]
        used = trees.mentioned([*function.body, *kernel.body_for_cpu])
        used |= {each.result for each in loop.reductions}
        arguments = [ir.Argument(each.name, ir.Passing.COPY, each) for each in self._numbers]
        arguments += [each for member in members for each in _arguments_of(member)]
        used |= {each.value for each in arguments if each.passing is ir.Passing.RESULT}
        used -= {each for variable in hidden for each in variable.argument.parameters}
        function.parameters = [*self._numbers, *(each for each in shared.sources if each in used)]
        # Offsets fit in 32 bits only if every member's launch has seen to that.
        unchecked = {each.value for each in arguments if not each.extents}
        kernel.arguments = [
            replace(a, extents=[]) if a.value in unchecked else a for a in arguments
        ]
        addresses = [each for each in shared.sources if isinstance(each.type, Pointer)]
        kernel.separation = ir.Separation([], [a for a in addresses if a not in shared.doubtful])
        kernel.has_aliases = any(not each.aliased for each in shared.doubtful) or any(
            member.kernel.has_aliases for member in members
        )


def _in_inner_loops(placed: Placed, body: Body) -> Body:
    for own, trips in placed.inner_trips.items():
        counter, last = placed.member.variable(own), ir.Literal(trips - 1, INDEX)
        target = ir.Target(f"{counter.name}_Loop")
        body = [ir.For(target, counter, ZERO.expr(), last, ONE.expr(), body)]
    return body


def _span_one_array(one: Placed, other: Placed) -> bool:
    def spanned(placed: Placed) -> set[ir.Variable]:
        counts = [placed.count_of(each) - ONE for each in placed.member.loop.counters]
        ends = [(ZERO, count) for count in counts]
        return {a.box.base for a in placed.accesses if [s.ends for s in a.box.spans] == ends}

    return bool(spanned(one) & spanned(other))


def _arguments_of(member: Member) -> list[ir.Argument]:
    """As far as the back ends need them. Strides that are 1 are constants already."""

    def variables(own: list[ir.Variable]) -> list[ir.Variable]:
        return [value for each in own if isinstance(value := member.values[each], ir.Variable)]

    return [
        ir.Argument(value.name, a.passing, value, variables(a.lowers), variables(a.extents), [None])
        for a in member.kernel.arguments
        for value in variables([a.value])
    ]


def _origin_of(members: Sequence[ir.Kernel]) -> ir.Origin:
    first, *others = members
    home = first.function.location.file
    places = [each.function.location for each in others]
    lines = [str(at.line) if at.file == home else f"{at.file}:{at.line}" for at in places]
    listed = f"line{'s' * (len(lines) > 1)} {', '.join(lines)}"
    return first.origin._replace(name=f"{first.origin.name} (fused with {listed})")
