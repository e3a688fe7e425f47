"""Rewrites one iteration for a team of threads.

All threads compute what stands between the shared loops, each in its own variables. Whatever must
happen once, such as a store, is left to the leader, who then tells the others what they need.

    visits(j) = visits(j) + 1          if (is_leader) visits(j) = visits(j) + 1
    do i = 1, n                   →    do i = 1 + rank, n, size
      total = total + a(i, j)            total = total + a(i, j)
    end do                             end do; total = team_total(total)
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, LOGICAL, Pointer, Scalar, Scratch, Storage, size_of
from cufc.transforms.names import Names
from cufc.transforms.teams import barriers, flow
from cufc.transforms.teams.barriers import Use
from cufc.transforms.teams.choice import Spread
from cufc.transforms.teams.memory import Memory, Object
from cufc.transforms.teams.prefetching import Prefetcher

ONE_THREAD = ir.Literal(0, INTEGER)  # as a team
_MOST_BROADCAST_BYTES = 512
# The other operators give the same whether a value counts once or many times.
_IDENTITIES = {"add": 0, "multiply": 1, "ieor": 0, "same": 1}


class Unfit(Exception):
    """The message says why the iteration needs one thread."""


@dataclass
class Iteration:
    """What holds for all its teams."""

    names: Names
    memory: Memory
    liveness: flow.Liveness
    launch_values: flow.LaunchValues
    shared: set[Object]  # of its own, but one for the team
    partials: set[ir.Variable]  # each thread has its own, and only updates it
    unsteady: set[Object]  # another team may change it, so two threads may see different values

    def is_common(self, found: Object) -> bool:
        return found in self.shared or not self.memory.is_own(found)


class Team:
    def __init__(
        self, iteration: Iteration, team: ir.Expr, spreads: list[Spread], is_whole: bool = True
    ) -> None:
        self._is_whole = is_whole  # and no part of another
        self._iteration, self._memory, self._team = iteration, iteration.memory, team
        self._spreads = {each.loop.target: each for each in spreads}
        self._prefetcher = Prefetcher(iteration.memory, iteration.names, team)
        self._uses: dict[int, set[Use]] = {}  # of the statements that are not entered

    def rewritten(self, body: Body) -> Body:
        found = self._body(body)
        barriers.place(found, self._uses, self._team)
        return found

    def _body(self, body: Body) -> Body:
        found: Body = []
        for s in body:
            if isinstance(s, ir.For) and s.target in self._spreads:
                found += self._shared_loop(self._spreads[s.target])
            elif self._is_entered(s):
                found += self._entered(s)
            elif self._runs_once([s]):
                found += self._by_leader(s)
            else:
                found.append(self._noted(s, [s]))
        return found

    def _is_entered(self, s: ir.Statement) -> bool:
        if not trees.bodies(s):
            return False
        return not trees.targets_in([s]).isdisjoint(self._spreads) or bool(flow.jumps_out_of([s]))

    def _runs_once(self, body: Body) -> bool:
        written, iteration = self._memory.written(body), self._iteration
        changes = any(iteration.is_common(each) or each in iteration.partials for each in written)
        return changes or self._memory.acts(body)

    def _noted(self, s: ir.Statement, original: Body, by_leader: bool = False) -> ir.Statement:
        accesses = (e for e in self._memory.within(original) if self._iteration.is_common(e.object))
        self._uses[id(s)] = {Use(each.object, each.writes, by_leader) for each in accesses}
        return s

    def _by_leader(self, s: ir.Statement, needed: flow.Objects | None = None) -> Body:
        iteration = self._iteration
        needed = iteration.liveness.after(s) if needed is None else needed
        changed = (self._memory.written([s]) & needed) - iteration.partials
        told = sorted((e for e in changed if not iteration.is_common(e)), key=lambda e: e.name)
        guarded = self._noted(ir.If(is_leader(self._team), [s]), [s], by_leader=True)
        return [guarded, *map(self._broadcast, told)]

    def _broadcast(self, variable: ir.Variable) -> ir.Statement:
        is_plain = all(map(self._iteration.is_common, self._memory.held_by(variable)))
        is_small = size_of(variable.type) <= _MOST_BROADCAST_BYTES
        if not (is_plain and is_small) or isinstance(variable.type, Scratch):
            raise Unfit("its threads would have to hand each other private data")
        address = ir.Address(variable, Pointer(variable.type))
        return ir.Evaluate(ir.Intrinsic("team::broadcast", (self._team, address), None))

    def _entered(self, s: ir.Statement) -> Body:
        before: Body = []
        if isinstance(s, ir.For) and not isinstance(s.variable, ir.Variable):
            raise Unfit("the index of a loop is in memory")
        s = self._agreed(s, before)
        for inner in trees.bodies(s):
            inner[:] = self._body(inner)
        return [*before, s]

    def _agreed(self, s: ir.Statement, before: Body, must_agree: bool = True) -> ir.Statement:
        """Has its tests and limits evaluated first, so that all threads take the same way."""
        iteration = self._iteration

        def agreed(e: ir.Expr) -> ir.Expr:
            if isinstance(e, ir.Literal) or (isinstance(s, ir.For) and e is s.variable):
                return e
            read = self._memory.read_by(e)
            is_steady = not must_agree or iteration.unsteady.isdisjoint(read)
            is_start = isinstance(s, ir.For) and e is s.start  # whose operands the body may change
            if (
                is_steady
                and effects.is_pure(e)
                and not (is_start or any(map(iteration.is_common, read)))
            ):
                return e
            assert e.type
            value = iteration.names.variable("agreed", e.type)
            assignment = ir.Assign(value, e)
            if self._runs_once([assignment]) or not is_steady:
                needed = frozenset(self._memory.written([assignment]))
                before.extend(self._by_leader(assignment, needed))
            else:
                before.append(self._noted(assignment, [assignment]))
            return value

        copy = replace(s)
        trees.change_expressions(copy, agreed)
        return copy

    def _shared_loop(self, spread: Spread) -> Body:
        found: Body = []
        names, team, plan = self._iteration.names, self._team, spread.plan
        original = ir.Block(spread.loop.target, trees.copied(spread.loop.body))
        loop = self._agreed(spread.loop, found, must_agree=bool(spread.inner))
        assert isinstance(loop, ir.For)
        part: ir.Expr = ONE_THREAD
        if spread.inner:
            part = names.variable("part", INTEGER)
            trips = trips_of(spread.inner, self._iteration.launch_values) or ir.Literal(-1, INDEX)
            found.append(ir.Assign(part, ir.Intrinsic("team::part_for", (team, trips), INTEGER)))
            loop.body = Team(self._iteration, part, spread.inner, is_whole=False).rewritten(
                loop.body
            )
        elif self._is_whole:
            found += self._prefetcher.before(loop)
        is_first = ir.Intrinsic("team::is_first_part", (team, part), LOGICAL)
        found += forgetting(plan.reductions, is_first)
        last_values = [_LastValue(each, loop, names) for each in plan.last_values]
        found += [each.before() for each in last_values]
        *counting, rounds = _rounds(loop, team, part, names)
        found += [*counting, self._noted(rounds, [original])]
        found += [s for each in last_values for s in each.after(team)]
        found += forgetting(plan.reductions, is_leader(part)) if spread.inner else []
        for total, operator in _numbers_in(plan.reductions):
            found.append(ir.Assign(total, _total(operator, team, total)))
        if plan.keeps_index:
            end = ir.Intrinsic(
                "index_after", (loop.start, loop.stop, loop.step), loop.variable.type
            )
            found.append(ir.Assign(loop.variable, end))
        return found


class _LastValue:
    """Each thread notes the trip of its latest store, and the latest of all gives the value."""

    def __init__(self, variable: ir.Variable, loop: ir.For, names: Names) -> None:
        self._variable = variable
        self._own, self._latest = (names.variable(each, INDEX) for each in ("stored", "latest"))
        limits = tuple(ir.Convert(e, INDEX) for e in (loop.start, loop.variable, loop.step))
        trip = ir.Intrinsic("team::trip_of", limits, INDEX)

        def noting(s: ir.Statement) -> Body:
            stores = isinstance(s, ir.Assign) and s.place is variable
            return [s, ir.Assign(self._own, trip)] if stores else [s]

        trees.replace_statements(loop.body, noting)

    def before(self) -> ir.Statement:
        return ir.Assign(self._own, ir.Literal(0, INDEX))

    def after(self, team: ir.Expr) -> Body:
        """If none has stored, all have the value from before the loop."""
        variable = self._variable
        is_earlier = ir.Operation("<", (self._own, self._latest), LOGICAL)
        return [
            ir.Assign(self._latest, _total("max", team, self._own)),
            ir.If(is_earlier, [ir.Assign(variable, ir.Literal(0, variable.type))]),
            ir.Assign(variable, _total("ior", team, variable)),
        ]


def _total(operator: str, team: ir.Expr, value: ir.Expr) -> ir.Expr:
    return ir.Intrinsic(f"team::total<cufc::op::{operator}>", (team, value), value.type)


def _rounds(loop: ir.For, team: ir.Expr, part: ir.Expr, names: Names) -> Body:
    """A compiler unrolls a loop whose trips it can count, but none whose step it does not know."""
    type = INDEX if loop.variable.type == INDEX else INTEGER
    rounds, first, at = (names.variable(each, type) for each in ("rounds", "first", "round"))
    limits = tuple(
        ir.Convert(e, type) if e.type != type else e for e in (loop.start, loop.stop, loop.step)
    )
    index: ir.Expr = ir.Intrinsic("team::index", (team, part, at, first, limits[-1]), type)
    assert loop.variable.type
    index = index if loop.variable.type == type else ir.Convert(index, loop.variable.type)
    zero, one = ir.Literal(0, type), ir.Literal(1, type)
    last, body = (
        ir.Operation("-", (rounds, one), type),
        [ir.Assign(loop.variable, index), *loop.body],
    )
    return [
        ir.Assign(rounds, ir.Intrinsic("team::rounds", (team, part, *limits), type)),
        ir.Assign(first, ir.Intrinsic("team::first_index", (team, part, *limits), type)),
        ir.For(loop.target, at, zero, last, one, body, loop.sharing),
    ]


def is_leader(team: ir.Expr) -> ir.Expr:
    return ir.Intrinsic("team::is_leader", (team,), LOGICAL)


def forgetting(totals: dict[ir.Variable, str], keeps: ir.Expr) -> Body:
    """So that a value which many threads hold counts once."""
    resets: Body = []
    for total, operator in _numbers_in(totals):
        if operator in _IDENTITIES:
            assert isinstance(total.type, Scalar)
            value = _IDENTITIES[operator]
            is_complex = total.type.category == "complex"
            resets.append(
                ir.Assign(total, ir.Literal(complex(value) if is_complex else value, total.type))
            )
    return [ir.If(trees.negated(keeps), resets)] if resets else []


def _numbers_in(totals: dict[ir.Variable, str]) -> Iterator[tuple[ir.Expr, str]]:
    flat = (ir.Dimension(ir.Literal(0, INDEX), None, ir.Literal(1, INDEX)),)
    for total, operator in totals.items():
        if isinstance(total.type, Storage):
            for at in range(total.type.size):
                yield (
                    ir.Element(total, flat, (ir.Literal(at, INDEX),), total.type.element),
                    operator,
                )
        else:
            yield total, operator


def trips_of(spreads: list[Spread], values: flow.LaunchValues) -> ir.Expr | None:
    """The most threads that one of them can use, if the launch knows that."""
    most: ir.Expr | None = None
    for spread in spreads:
        loop = spread.loop
        limits = [values.of(each) for each in (loop.start, loop.stop, loop.step)]
        inner = trips_of(spread.inner, values) if spread.inner else ir.Literal(1, INDEX)
        if None in limits or inner is None:
            return None
        wide = tuple(ir.Convert(each, INDEX) for each in limits if each)
        trips = ir.Intrinsic("team::trips", (*wide, inner), INDEX)
        most = ir.Intrinsic("max", (most, trips), INDEX) if most else trips
    return most
