"""The nodes by which a region computes one element of an array expression of host code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX, INTEGER
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.arrays import Array, Positions, element_at
from cufc.lowering.device.builder import Builder
from cufc.semantics import typed

_GREATEST_INTEGER = (1 << 31) - 1


@dataclass(eq=False, repr=False)
class Reshaped(typed.Expr):
    source: typed.Expr
    extents: list[typed.Expr]

    def children(self) -> list[typed.Expr]:
        return [self.source, *self.extents]


@dataclass(eq=False, repr=False)
class Shifted(typed.Expr):
    """By no more than the extent in either direction, so that no division is needed."""

    source: typed.Expr
    axis: int  # from 0
    shift: typed.Expr  # a scalar. Without a boundary it is not negative, and the shift circular
    boundary: typed.Expr | None

    def children(self) -> list[typed.Expr]:
        return [self.source, self.shift, *filter(None, [self.boundary])]


def element(builder: Builder, expr: typed.ElementOf) -> ir.Expr:
    positions = [a.subtract(builder.index(each), a.ONE) for each in expr.subscripts]
    return builder.array(expr.array).at(positions)


def shifted(builder: Builder, expr: Shifted) -> Array:
    source, shift, axis = builder.array(expr.source), builder.index(expr.shift), expr.axis
    boundary, extent = builder.value(expr.boundary) if expr.boundary else None, source.extents[axis]

    def at(positions: Positions) -> ir.Expr:
        before, after = positions[:axis], positions[axis + 1 :]
        moved = builder.copy(a.add(positions[axis], shift), "moved")
        if boundary is None:
            wrapped = a.choose(a.compare("<", moved, extent), moved, a.subtract(moved, extent))
            return source.at([*before, builder.copy(wrapped, "wrapped"), *after])
        found = builder.local("shifted", source.type)
        builder.assign(found, element_at(boundary, [*before, *after]))
        with builder.when(a.both(a.compare(">=", moved, a.ZERO), a.compare("<", moved, extent))):
            builder.assign(found, source.at([*before, moved, *after]))
        return found

    return Array(source.type, source.extents, at)


@contextmanager
def along(builder: Builder, extent: ir.Expr) -> Iterator[ir.Expr]:
    """A loop over positions. It counts in 32 bits if it can, which halves a GPU's work on it."""
    position, count = builder.local("p", INDEX), builder.stable(extent, "extent")
    with builder.into([]) as body:
        yield position
    counter = builder.local("k", INTEGER)
    last = a.subtract(a.convert(count, INTEGER), a.number(1, INTEGER))
    with builder.into([]) as narrow, builder.loop(counter, a.ZERO, last, a.ONE):
        builder.assign(position, counter)
        builder.emit(*body)
    with builder.into([]) as wide, builder.loop(position, a.ZERO, a.subtract(count, a.ONE), a.ONE):
        builder.emit(*trees.copied(body, cache(lambda old: ir.Target(builder.unique(old.name)))))
    builder.emit(ir.If(a.compare("<=", count, a.index(_GREATEST_INTEGER)), narrow, wide))


def let_share(body: trees.Body, operator: str, total: ir.Variable) -> None:
    """Tells that the loops which `along` has made may give their terms to `total` in any order."""
    for choice in (s for s in body if isinstance(s, ir.If)):
        for loop in (s for s in (*choice.then, *choice.otherwise) if isinstance(s, ir.For)):
            loop.sharing = ir.Sharing(True, False, False, [(operator, total)], [])


def reshaped(builder: Builder, expr: Reshaped) -> Array:
    return rearranged(builder, builder.array(expr.source), [*map(builder.index, expr.extents)])


def rearranged(builder: Builder, source: Array, extents: list[ir.Expr]) -> Array:
    """The same elements in the same order, in another shape."""

    def at(positions: Positions) -> ir.Expr:
        flat: ir.Expr = a.ZERO
        for position, extent in zip(positions[::-1], extents[::-1], strict=True):
            flat = a.add(a.multiply(flat, extent), position)
        return source.flattened(builder.stable(flat, "at"))

    return Array(source.type, extents, at)
