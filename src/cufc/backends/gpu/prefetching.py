"""Asks early for what a thread's sequential loop will read, as in a sweep along a column.

The compiler moves no load above a store that may be to the same array, nor above a division. So
each trip would wait for memory by itself, and a GPU has too few threads to hide that.
"""

from collections.abc import Collection
from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import INDEX, LOGICAL, Pointer, Storage, size_of

PREFETCHES = ir.Variable("Ahead", INDEX)  # which the printer declares around the loop
_TRIPS_AHEAD, _MOST_ARRAYS = 4, 8


def with_prefetches(loop: ir.For, parameters: Collection[ir.Variable]) -> ir.For:
    index, step = loop.variable, getattr(loop.step, "value", None)
    if not (isinstance(index, ir.Variable) and step in (1, -1) and _is_sweep(loop)):
        return loop
    assert index.type
    later = ir.Operation("+", (index, ir.Literal(_TRIPS_AHEAD * step, index.type)), index.type)
    requests: trees.Body = []
    for element in _elements_read(loop, parameters)[:_MOST_ARRAYS]:
        address = ir.Address(trees.substituting({index: later})(element), Pointer(element.type))
        requests.append(ir.Evaluate(ir.Intrinsic("prefetch", (PREFETCHES, address), None)))
    if not requests:
        return loop
    ends = (loop.stop, index) if step > 0 else (index, loop.stop)
    left = ir.Operation("-", ends, index.type)
    is_inside = ir.Operation(">=", (left, ir.Literal(_TRIPS_AHEAD, index.type)), LOGICAL)
    return replace(loop, body=[ir.If(is_inside, requests), *loop.body])


def _is_sweep(loop: ir.For) -> bool:
    if isinstance(loop.start, ir.Literal) and isinstance(loop.stop, ir.Literal):
        assert isinstance(loop.start.value, int) and isinstance(loop.stop.value, int)
        if abs(loop.stop.value - loop.start.value) < 32:  # it will be unrolled
            return False
    return effects.stores(loop.body) and not any(map(trees.is_loop, trees.statements(loop.body)))


def _elements_read(loop: ir.For, parameters: Collection[ir.Variable]) -> list[ir.Element]:
    """One of each array that every trip reads, at a place that no earlier trip has written."""
    assignments = [s for s in trees.statements(loop.body) if isinstance(s, ir.Assign)]
    stored = [s.place for s in assignments if isinstance(s.place, ir.Element)]
    changed = effects.assigned(loop.body)
    found: dict[ir.Variable, ir.Element] = {}
    for s in loop.body:
        if any(isinstance(each, ir.Jump) for each in trees.statements([s])):
            break
        for e in trees.parts(s.value) if isinstance(s, ir.Assign) else ():
            if not (isinstance(e, ir.Element) and isinstance(e.base, ir.Variable)):
                continue
            operands = trees.operands(e)[1:]
            is_foreseen = all(map(effects.is_pure, operands)) and not any(
                map(effects.may_trap, operands)
            )
            if not is_foreseen or changed & trees.variables_in(*trees.operands(e)):
                continue
            is_fresh = e in stored or not any(each.base is e.base for each in stored)
            if is_fresh and _leaves_its_line(e, loop.variable, e.base in parameters):
                found.setdefault(e.base, e)
    return [*found.values()]


def _leaves_its_line(element: ir.Element, index: ir.Expr, is_mapped: bool) -> bool:
    """Whether each trip reaches another line of the cache. The threads' own arrays interleave."""
    base, (first, *others) = element.base, element.subscripts
    assert isinstance(base, ir.Variable)
    if is_mapped:
        return index in trees.variables_in(*others) and bool(trees.variables_in(first) - {index})
    if isinstance(base.type, Storage):
        is_in_memory = size_of(base.type) > 2 * ir.MOST_BYTES_IN_EACH_LANE and base.initial is None
    else:
        is_in_memory = element.dimensions[0].stride != ir.Literal(1, INDEX)
    return is_in_memory and index in trees.variables_in(first, *others)
