"""Chooses the loops that a team shares, and whether a team is better than one thread."""

from collections.abc import Iterator
from dataclasses import dataclass

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.transforms.teams import flow
from cufc.transforms.teams.independence import Dependent, Plan, plan_of
from cufc.transforms.teams.memory import Memory, Object

_FEWEST_TRIPS = 12  # of a loop that is shared though no directive asks for it
_SHORTEST_SWEEP = 32


@dataclass
class Spread:
    loop: ir.For
    plan: Plan
    inner: list["Spread"]  # which a part of the team shares, in each iteration of this

    def with_inner(self) -> Iterator["Spread"]:
        yield self
        for each in self.inner:
            yield from each.with_inner()


class Chooser:
    def __init__(
        self,
        nest: ir.ParallelLoop,
        memory: Memory,
        liveness: flow.Liveness,
        partials: set[ir.Variable],
    ) -> None:
        self.refusals: dict[ir.Target, str] = {}
        self._nest, self._memory, self._liveness = nest, memory, liveness
        self._partials = partials
        self._values = flow.sole_values(memory, nest.body)

    def chosen(self) -> list[Spread]:
        """None, if one thread is better."""
        found = self._within(self._nest.body, None)
        everything = [each for spread in found for each in spread.with_inner()]
        if any(_is_asked(each.loop) for each in everything):
            return found
        # The other lanes would idle through a loop that is not shared.
        is_whole = not any(map(self._is_long, _left_over(self._nest.body, found)))
        may_pay = self.walks_memory(found) or self.only_splits_totals(found)
        return found if is_whole and not self._nest.is_vector and may_pay else []

    def only_splits_totals(self, found: list[Spread]) -> bool:
        """One loop may have too few iterations to fill a GPU, which only its launch can tell."""
        if not (self._nest.may_split_totals and len(self._nest.counts) == 1):
            return False
        loops = [each.loop for spread in found for each in spread.with_inner()]
        return all(
            loop.sharing and loop.sharing.reductions and not (_is_asked(loop) or self._walks(loop))
            for loop in loops
        )

    def walks_memory(self, found: list[Spread]) -> bool:
        """Whether neighbouring lanes reach neighbouring data, rather than neighbouring teams."""
        loops = [each.loop for spread in found for each in spread.with_inner()]
        return any(map(self._walks, loops))

    def _within(self, body: Body, outer: ir.For | None) -> list[Spread]:
        found = []
        for s in body:
            spread = self._spread(s, outer) if isinstance(s, ir.For) else None
            if spread:
                found.append(spread)
            else:
                found += [each for inner in trees.bodies(s) for each in self._within(inner, outer)]
        return found

    def _spread(self, loop: ir.For, outer: ir.For | None) -> Spread | None:
        if not self._is_wanted(loop, outer):
            return None
        try:
            plan = plan_of(loop, self._memory, self._liveness.after(loop), self._partials)
        except Dependent as reason:
            if _is_asked(loop):
                self.refusals[loop.target] = str(reason)
            return None
        inner = self._within(loop.body, loop)
        # The parts of a team have no memory of their own, so the whole team takes each iteration.
        shared = {o for spread in inner for each in spread.with_inner() for o in each.plan.shared}
        fits = shared <= plan.shared and not (inner and plan.last_values)
        return Spread(loop, plan, inner) if fits else None

    def _is_wanted(self, loop: ir.For, outer: ir.For | None) -> bool:
        if loop.sharing and loop.sharing.is_ordered:
            return False
        if _is_asked(loop):
            return outer is None or self._walks(loop) or not self._walks(outer)
        if outer and outer.sharing and outer.sharing.is_of_threads:  # the program has split it
            return False
        inner = (s for s in trees.statements(loop.body) if isinstance(s, ir.For))
        if not self._is_long(loop) or (not loop.sharing and any(map(_is_asked, inner))):
            return False
        return outer is None or self._walks(loop)

    def _is_long(self, loop: ir.For | ir.Block) -> bool:
        if not isinstance(loop, ir.For):
            return True
        stop = self._values.get(loop.stop) if isinstance(loop.stop, ir.Variable) else None
        trips = _trips(loop, stop or loop.stop)
        return trips is None or trips >= _FEWEST_TRIPS

    def _walks(self, loop: ir.For) -> bool:
        """Whether its index, more often than the nest's first, picks along the first dimension."""
        memory, lead = self._memory, 0
        assert isinstance(loop.variable, ir.Variable)
        own = flow.dependents(memory, loop.body, {loop.variable}, by_tests=False)
        others = {s.variable for s in trees.statements(loop.body) if isinstance(s, ir.For)}
        for e in trees.all_parts(loop.body):
            if isinstance(e, ir.Element) and not any(map(memory.is_own, memory.objects_at(e))):
                first, rest = memory.read_by(e.subscripts[0]), memory.read_by(*e.subscripts[1:])
                if first & own and not first & others and not _is_strided(e.subscripts[0], own):
                    lead += len(e.subscripts)
                elif (first | rest) & own:
                    lead -= len(e.subscripts)
        return lead > 0


def sweeps_columns(kernel: ir.Kernel) -> bool:
    """Then its threads do better as one row, whose warps are full and aligned, than as tiles.

    But a tile's threads share the loads of a stencil.
    """
    assert kernel.loop
    body = kernel.loop.body
    loops = [s for s in trees.statements(body) if isinstance(s, ir.For)]
    sweeps = (
        each for each in loops if (_trips(each, each.stop) or _SHORTEST_SWEEP) >= _SHORTEST_SWEEP
    )
    if len(kernel.loop.counts) == 1 or not any(effects.stores(each.body) for each in sweeps):
        return False
    indices = {each.variable for each in loops}
    elements = (e for e in trees.all_parts(body) if isinstance(e, ir.Element))
    splits = (_split(subscript) for each in elements for subscript in each.subscripts[1:])
    return not any(
        rest and more and indices.isdisjoint(trees.variables_in(rest)) for rest, more in splits
    )


def _trips(loop: ir.For, stop: ir.Expr) -> int | None:
    """If they are always the same."""
    (first, low), (last, high), (varying, step) = map(_split, (loop.start, stop, loop.step))
    return (high - low + step) // step if first == last and step and not varying else None


def _is_strided(subscript: ir.Expr, own: set[Object]) -> bool:
    """As in `i + (k - 1)*n`, for the loop over k."""
    products = (e for e in trees.parts(subscript) if getattr(e, "operator", "") == "*")
    return any(
        trees.variables_in(e) & own
        and not any(isinstance(o, ir.Literal) for o in trees.operands(e))
        for e in products
    )


def _is_asked(loop: ir.For) -> bool:
    return bool(loop.sharing and loop.sharing.has_level)


def _split(e: ir.Expr) -> tuple[ir.Expr | None, int]:
    """As something, and a constant more."""
    match e:
        case ir.Literal(int(value)):
            return None, value
        case ir.Operation("+" | "-" as sign, (first, ir.Literal(int(value)))):
            rest, more = _split(first)
            return rest, more + (value if sign == "+" else -value)
    return e, 0


def _left_over(body: Body, found: list[Spread]) -> Iterator[ir.For | ir.Block]:
    """The loops that neither are shared nor hold one that is."""
    targets = {each.loop.target for each in found}
    for s in body:
        if getattr(s, "target", None) in targets:
            continue
        if isinstance(s, ir.For | ir.Block) and trees.is_loop(s):
            if targets.isdisjoint(trees.targets_in([s])):
                yield s
        for inner in trees.bodies(s):
            yield from _left_over(inner, found)
