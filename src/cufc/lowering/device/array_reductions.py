"""Reductions into arrays within a region: into each worker's own copy, or by atomic updates."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from cufc.analysis import array_syntax, paths
from cufc.analysis.array_reductions import ReducedArray, atomic_instruction
from cufc.ir import device as ir
from cufc.ir.types import INDEX, Scalar
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.array_intrinsics import identity
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder
from cufc.lowering.device.last_values import Nest
from cufc.semantics import typed
from cufc.semantics.resolved import Operator


class Sharing(NamedTuple):
    """Numbers of the host's. In each turn, a worker runs iteration `worker*apart + turn*step`."""

    workers: typed.Expr
    turns: typed.Expr
    apart: typed.Expr
    step: typed.Expr


class Copies(NamedTuple):
    memory: typed.Designator  # holds one after another
    lowers: list[typed.Expr]
    extents: list[typed.Expr]


@dataclass
class ReducedArrays:
    """How one kernel of a region reaches them."""

    sharing: Sharing | None = None
    # By axis: all trips of a loop that runs in order, which one turn takes. Otherwise 1.
    own_trips: dict[int, typed.Expr] = field(default_factory=dict)
    copies: dict[ReducedArray, Copies] = field(default_factory=dict)
    # The right sides of atomic updates, and where these name their targets.
    new_values: dict[typed.Expr, Operator] = field(default_factory=dict)
    old_values: dict[typed.Expr, Operator] = field(default_factory=dict)

    def make_atomic(self, array: ReducedArray) -> None:
        for update in array.updates:
            assert isinstance(update.target, typed.Designator)
            self.new_values[update.value], target = array.operator, paths.path_of(update.target)
            pending = [update.value]
            for term in pending:
                if array_syntax.is_elemental(term):
                    pending += term.children()
                elif isinstance(term, typed.Designator) and paths.path_of(term) == target:
                    self.old_values[term] = array.operator


@contextmanager
def turns_of_worker(
    builder: Builder,
    loop: ir.ParallelLoop,
    nest: Nest,
    reduced: ReducedArrays,
    number: Callable[[str, typed.Expr], ir.Variable],
) -> Iterator[ir.Target]:
    """Makes `loop` one over the workers, and sets the counters of `nest` in each turn."""
    assert reduced.sharing
    names = "Workers", "Turns", "Apart", "Step"
    workers, turns, apart, step = map(number, names, reduced.sharing)
    own = {axis: number(f"Own{axis}", trips) for axis, trips in reduced.own_trips.items()}
    shared = [
        (counter, ir.Operation("/", (count, own[axis]), INDEX) if axis in own else count)
        for axis, (counter, count) in enumerate(nest)
    ]
    worker, turn = builder.variable("Worker", INDEX), builder.local("Turn", INDEX)
    loop.counters, loop.counts = [worker], [workers]
    loop.indices = [ir.LoopIndex("worker", a.ONE, a.ONE)]
    builder.function.locals += [counter for counter, _ in nest]
    with builder.loop(turn, a.ZERO, a.subtract(turns, a.ONE), a.ONE) as target:
        left: ir.Expr = builder.copy(
            a.add(a.multiply(worker, apart), a.multiply(turn, step)), "Iteration"
        )
        with builder.when(a.compare("<", left, a.product([count for _, count in shared]))):
            for counter, count in shared[:-1]:
                builder.assign(counter, ir.Operation("%", (left, count), INDEX))
                left = builder.copy(ir.Operation("/", (left, count), INDEX), "Outer")
            builder.assign(nest[-1][0], left)
            firsts = {axis: builder.copy(nest[axis][0], "First") for axis in own}
            with ExitStack() as ordered:
                for axis, first in sorted(firsts.items(), reverse=True):
                    last = a.add(first, a.subtract(own[axis], a.ONE))
                    target = ordered.enter_context(builder.loop(nest[axis][0], first, last, a.ONE))
                yield target


def neutral(
    builder: Builder, old: typed.Expr, operator: Operator, bind: Callable[[typed.Expr], Binding]
) -> Value:
    """In place of the old value, so that the right side gives just what is to be added."""
    value = identity(operator.value, builder.type(old))
    if not old.rank:
        return value
    found = bind(old)
    found = found.target if isinstance(found, Holder) else found
    assert isinstance(found, Array)
    return Array(found.type, found.extents, lambda _: value)


def update_atomically(builder: Builder, operator: Operator, place: Value, value: Value) -> None:
    if isinstance(place, Array):
        builder.conform(place, value)
        with builder.over(place.extents) as at:
            update_atomically(builder, operator, place.at(at), arrays.element_at(value, at))
        return
    assert not isinstance(value, Array)
    type, given = a.type_of(place), a.type_of(value)
    assert isinstance(type, Scalar)
    if instruction := atomic_instruction(operator, type):
        call = ir.Intrinsic(instruction, (a.address_of(place), a.convert(value, type)), type)
    else:
        # A product with a wider factor is rounded once, as in the serial loop.
        is_wider = type == Scalar("real", 4) and given == Scalar("real", 8)
        operands = a.address_of(place), value if is_wider else a.convert(value, type)
        call = ir.Intrinsic(f"atomically::{operator.value}", operands, None)
    builder.emit(ir.Evaluate(call))
