"""Makes a thread load for several trips at once, as in a sweep along a column.

The compiler moves no load above a store that may be to the same array, nor above a division. So
each trip would wait for memory by itself, and a GPU has too few threads to hide that.

    do k = 1, n                     do k = 1, n - 4, 4
      x(k) = x(k)/f(k)         →      x1 = x(k); x2 = x(k + 1); ...
    end do                            x(k) = x1/f(k); x(k + 1) = x2/f(k + 1); ...
"""

from collections.abc import Collection
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, Scalar, Storage, size_of
from cufc.transforms.teams.memory import ELSEWHERE, Memory

_MOST_TRIPS, _MOST_BYTES = 4, 96  # at once
_FEWEST_TRIPS = 32  # a shorter loop is unrolled anyway
_MOST_NODES = 600


class Batches(NamedTuple):
    locals: list[ir.Variable]
    before: Body
    loops: list[ir.For]  # over the batches, and over the trips that are left


class Reader:
    def __init__(
        self, body: Body, given: Collection[ir.Variable], unshared: Collection[ir.Variable]
    ) -> None:
        """Of the `given` addresses, those that are `unshared` reach nothing that another does."""
        self._memory = Memory(body, {p: p if p in unshared else ELSEWHERE for p in given})

    def batches(self, loop: ir.For) -> Batches | None:
        elements = self._elements(loop) if self._is_sweep(loop) else []
        size = sum(size_of(each.type) for each in elements)
        count = min(_MOST_TRIPS, _MOST_BYTES // size) if size else 0
        return _in_batches(loop, elements, count) if count > 1 else None

    def _is_sweep(self, loop: ir.For) -> bool:
        if not (isinstance(loop.variable, ir.Variable) and loop.variable.type == INTEGER):
            return False
        start, stop, step = (getattr(e, "value", None) for e in (loop.start, loop.stop, loop.step))
        if not isinstance(loop.step, ir.Literal) or step not in (1, -1) or self._memory.loses_track:
            return False
        if isinstance(start, int) and isinstance(stop, int) and abs(stop - start) < _FEWEST_TRIPS:
            return False
        statements = trees.statements(loop.body)
        if not all(isinstance(s, ir.Assign | ir.If | ir.Position) for s in statements):
            return False
        is_plain = not any(map(effects.acts, trees.all_parts([loop])))
        return is_plain and effects.stores(loop.body) and trees.size(loop.body) <= _MOST_NODES

    def _elements(self, loop: ir.For) -> list[ir.Element]:
        """Those that every trip reads, and that no earlier trip has written."""
        memory = self._memory
        stores = [each for each in memory.within(loop.body) if each.writes]
        written = {each.object for each in stores}
        found: list[ir.Element] = []
        seen: set[ir.Variable] = set()
        for s in loop.body:
            for e in _surely_read(s.value) if isinstance(s, ir.Assign) else ():
                objects, operands = memory.objects_at(e), trees.operands(e)
                is_foreseen = memory.read_by(*operands).isdisjoint(written)
                is_fresh = all(each.place == e for each in stores if each.object in objects)
                if is_foreseen and is_fresh and objects.isdisjoint(seen) and self._strides(e, loop):
                    found.append(e)
                    seen |= objects
            seen |= memory.written([s])
        return found

    def _strides(self, element: ir.Element, loop: ir.For) -> bool:
        """Whether each trip has its own element, in another line of the cache."""
        if not isinstance(element.type, Scalar) or not isinstance(element.base, ir.Variable):
            return False
        base, (first, *others) = element.base, element.subscripts
        if base.volatile or base.initial is not None:
            return False
        if isinstance(base.type, Storage):
            is_interleaved = size_of(base.type) > 2 * ir.MOST_BYTES_IN_EACH_LANE
        else:
            stride = element.dimensions[0].stride
            is_interleaved = isinstance(stride, ir.Literal) and stride.value != 1
        if is_interleaved:
            return any(_follows(each, loop.variable) for each in element.subscripts)
        has_neighbours = bool(trees.variables_in(first) - {loop.variable})
        return has_neighbours and any(_follows(each, loop.variable) for each in others)


def _surely_read(e: ir.Expr) -> list[ir.Element]:
    if isinstance(e, ir.Address):
        return []
    operands = trees.operands(e)
    if isinstance(e, ir.Operation) and e.operator in ("?:", "&&", "||"):
        operands = operands[:1]
    inner = [found for operand in operands for found in _surely_read(operand)]
    return [e, *inner] if isinstance(e, ir.Element) else inner


def _follows(subscript: ir.Expr, index: ir.Expr) -> bool:
    match subscript:
        case ir.Convert(value):
            return _follows(value, index)
        case ir.Operation("+" | "-", (left, right)):
            pairs = (left, right), (right, left)
            return any(_follows(x, index) and index not in trees.parts(y) for x, y in pairs)
    return subscript is index


def _in_batches(loop: ir.For, elements: list[ir.Element], count: int) -> Batches:
    index, name, step = loop.variable, loop.target.name, getattr(loop.step, "value", 1)
    assert isinstance(index, ir.Variable)
    batch = ir.Variable(f"{name}_Batch", INTEGER)
    onward = ir.Assign(index, _plus(index, step))
    loads: Body = []
    trips: Body = []
    held: list[ir.Variable] = []
    for trip in range(count):
        later = trees.substituting({index: _plus(index, trip * step)})
        values = [ir.Variable(f"{name}_Read{trip}_{at}", e.type) for at, e in enumerate(elements)]
        loads += [ir.Assign(value, later(e)) for value, e in zip(values, elements, strict=True)]
        trips += [*_reading(loop.body, elements, values), onward]
        held += values
    whole, left = (ir.Variable(f"{name}_{each}", INTEGER) for each in ("Batches", "Left"))
    counted = ir.Intrinsic("trips", (index, loop.stop, loop.step), INDEX)
    before: Body = [ir.Assign(index, loop.start)]
    for variable, operator in ((whole, "/"), (left, "%")):
        share = ir.Operation(operator, (counted, ir.Literal(count, INDEX)), INDEX)
        before.append(ir.Assign(variable, ir.Convert(share, INTEGER)))

    def times(number: ir.Variable, body: Body) -> ir.For:
        limits = ir.Literal(0, INTEGER), _plus(number, -1), ir.Literal(1, INTEGER)
        return ir.For(ir.Target(number.name), batch, *limits, body)

    loops = [times(whole, loads + trips), times(left, [*loop.body, onward])]
    return Batches([batch, whole, left, *held], before, loops)


def _reading(body: Body, elements: list[ir.Element], values: list[ir.Variable]) -> Body:
    """A copy that takes each element from its variable, until it stores to that element."""

    def change(e: ir.Expr) -> ir.Expr:
        if isinstance(e, ir.Element) and e in elements:
            return values[elements.index(e)]
        return e if isinstance(e, ir.Address) else trees.with_operands(e, change)

    copy: Body = []
    for s in trees.copied(body):
        if isinstance(s, ir.Assign):
            s.value = change(s.value)
        copy.append(s)
        stored = [e.place for e in trees.statements([s]) if isinstance(e, ir.Assign)]
        kept = [at for at, e in enumerate(elements) if e not in stored]
        elements, values = [elements[at] for at in kept], [values[at] for at in kept]
    return copy


def _plus(e: ir.Expr, more: int) -> ir.Expr:
    return (
        ir.Operation("+" if more > 0 else "-", (e, ir.Literal(abs(more), INTEGER)), INTEGER)
        if more
        else e
    )
