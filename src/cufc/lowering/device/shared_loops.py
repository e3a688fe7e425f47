"""A loop that a directive describes. It stays a plain loop, with what the threads may do to it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import product

from cufc.analysis import paths
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import Storage, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, privates
from cufc.lowering.device.arrays import Array
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.semantics import resolved, typed
from cufc.semantics.resolved import Level


class SharedLoop:
    def __init__(self, builder: ExpressionBuilder, construct: resolved.Construct) -> None:
        assert construct.sharing
        self._builder, self._construct, self._written = builder, construct, construct.sharing
        self._reductions: list[tuple[str, ir.Variable]] = []
        self._reduces_arrays = False
        self._first_own = 0  # among the function's locals
        self._target: ir.Target | None = None

    @contextmanager
    def around(self) -> Iterator[None]:
        """The loop reduces into variables, also where the program names data in memory."""
        builder, outer = self._builder, self._builder.stand_ins
        builder.stand_ins = dict(outer)
        afterwards: list[ir.Statement] = []
        for operator, place in self._written.reductions:
            if total := self._total(place, afterwards):
                self._reductions.append((operator.value, total))
            else:
                self._reduces_arrays = True
        try:
            with builder.into([]) as loop:
                yield
        finally:
            builder.stand_ins = outer
        self._describe(loop)
        builder.emit(*loop, *afterwards)

    def _total(self, place: typed.Designator, afterwards: list[ir.Statement]) -> ir.Variable | None:
        """None for an array of which each thread cannot have a copy."""
        builder, path = self._builder, paths.path_of(place)
        if paths.has_subscripts(path) or (place.rank and builder.is_outside(place.root.variable)):
            return None
        found, name = builder.value(place), place.root.variable.name
        if isinstance(found, ir.Variable):
            return found
        if isinstance(found, Array):
            size = a.constant(found.size)
            if size is None or size * size_of(found.type) > ir.MOST_BYTES_IN_EACH_LANE:
                return None
            total = builder.local(name, Storage(found.type, size))
            copy = arrays.packed(total, found.extents, [each.lower for each in found.dimensions])
            builder.stand_ins[path], exists = copy, found.exists()
            positions = [
                [*map(a.index, at)]
                for at in product(*(range(a.constant(n) or 0) for n in found.extents))
            ]
            pairs = [(found.at(at), copy.at(at)) for at in positions]
        else:
            total = builder.stand_ins[path] = builder.local(name, a.type_of(found))
            exists = a.is_set(found.address) if isinstance(found, ir.Dereference) else a.TRUE
            pairs = [(found, total)]
        with builder.when(exists):  # it may be an absent argument
            builder.emit(*(ir.Assign(copied, kept) for kept, copied in pairs))
        with builder.into(afterwards), builder.when(exists):
            builder.emit(*(ir.Assign(kept, copied) for kept, copied in pairs))
        return total

    @contextmanager
    def iteration(self, target: ir.Target) -> Iterator[None]:
        builder, construct = self._builder, self._construct
        self._target, self._first_own = target, len(builder.function.locals)
        with privates.declared(builder, self._written.privates, construct.body):
            yield

    def _describe(self, statements: list[ir.Statement]) -> None:
        """DO CONCURRENT has a loop for each index. The last to start is the `target`."""
        written, own = self._written, self._builder.function.locals[self._first_own :]
        loops = [s for s in trees.statements(statements) if isinstance(s, ir.For)]
        around = [s for s in loops if any(e.target is self._target for e in _loops_from(s))]
        is_declared = written.is_declared and not self._reduces_arrays
        has_level = bool(written.level & ~Level.GANG)
        for loop in around:
            loop.sharing = ir.Sharing(
                is_declared, written.is_ordered, has_level, self._reductions, own
            )
            if loop is around[0] and Level.GANG in written.level:
                loop.sharing.gang_dimension = written.gang_dimension


def describe(
    region: resolved.Offload, nest: ir.ParallelLoop, copies: Collection[ir.Expr | None]
) -> None:
    """Withdraws the promises that need a thread to an iteration, as its `copies` of arrays do."""
    nest.has_levels = region.within is not None
    nest.is_vector = any(Level.VECTOR in loop.level for loop in region.loops)
    for loop in trees.statements(nest.body):
        if isinstance(loop, ir.For) and loop.sharing:
            reduces = bool(copies) and not trees.mentioned(loop.body).isdisjoint(copies)
            if reduces or not nest.has_levels or (nest.is_vector and not loop.sharing.has_level):
                loop.sharing.is_declared = False


def _loops_from(loop: ir.For) -> list[ir.For]:
    return [s for s in trees.statements([loop]) if isinstance(s, ir.For)]
