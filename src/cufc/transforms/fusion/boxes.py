"""The memory that a launch may reach, in terms that the host can compute from its arguments."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.fusion import polynomials
from cufc.transforms.fusion.polynomials import IndexPolynomial


class Span(NamedTuple):
    """The positions along one dimension, which count from 0."""

    stride: IndexPolynomial  # in elements
    ends: tuple[IndexPolynomial, IndexPolynomial] | None  # the least and greatest, if known
    is_loose: bool = False  # the ends may overstate the positions
    extent: IndexPolynomial | None = None  # below which those then lie, if it is known

    def changed(self, change: trees.Change) -> "Span":
        ends = self.ends and (self.ends[0].changed(change), self.ends[1].changed(change))
        extent = self.extent and self.extent.changed(change)
        return Span(self.stride.changed(change), ends, self.is_loose, extent)


class Box(NamedTuple):
    base: ir.Variable  # a parameter of the kernel, which may be a hidden one
    spans: tuple[Span, ...]  # none for a scalar

    @property
    def layout(self) -> tuple[ir.Variable, tuple[IndexPolynomial, ...]]:
        return self.base, tuple(span.stride for span in self.spans)

    @property
    def variables(self) -> set[ir.Variable]:
        numbers = (n for span in self.spans for n in (span.stride, span.extent, *(span.ends or ())))
        return {self.base}.union(*(each.variables for each in numbers if each))


@dataclass(eq=False)
class Access:
    box: Box
    # Along each dimension, from parameters, counters and the indices of inner loops, or unknown.
    positions: tuple[IndexPolynomial | None, ...]
    writes: bool
    condition: ir.Expr = trees.TRUE  # of the parameters. Unless it holds, no iteration makes it
    is_certain: bool = False  # each iteration makes it once
    # Its statement in the kernel itself, and the whole element that it loads or stores there.
    site: tuple[ir.Statement, ir.Element] | None = None

    def changed(self, change: trees.Change) -> "Access":
        base = change(self.box.base)
        assert isinstance(base, ir.Variable)
        box = Box(base, tuple(span.changed(change) for span in self.box.spans))
        condition = self.condition if self.condition is trees.TRUE else change(self.condition)
        return replace(self.moved(change), box=box, condition=condition)

    def moved(self, change: trees.Change) -> "Access":
        """With its positions in terms of other counters."""
        positions = tuple(each and each.changed(change) for each in self.positions)
        return replace(self, positions=positions)


def hulls(boxes: Iterable[Box]) -> list[Box]:
    """One for each layout, which holds all the boxes that have it."""
    groups: dict[object, list[Box]] = {}
    for box in dict.fromkeys(boxes):
        groups.setdefault(box.layout, []).append(box)
    return [
        Box(group[0].base, tuple(map(_hull, zip(*(box.spans for box in group), strict=True))))
        for group in groups.values()
    ]


def _hull(spans: tuple[Span, ...]) -> Span:
    """What cuts one of them down must not cut the others."""
    known = [span.ends for span in spans if span.ends]
    ends = None
    if len(known) == len(spans):
        lows, highs = zip(*known, strict=True)
        ends = polynomials.least(lows), polynomials.greatest(highs)
    if not any(span.extent for span in spans) or not all(s.extent or s.ends for s in spans):
        return Span(spans[0].stride, ends, any(span.is_loose for span in spans))
    limits = [span.extent for span in spans if span.extent]
    limits += [span.ends[1] + polynomials.ONE for span in spans if span.ends and not span.extent]
    return Span(spans[0].stride, ends, True, polynomials.greatest(limits))


def pass_to(kernel: ir.Kernel, needed: set[ir.Variable]) -> None:
    """A region's kernel lacks the extents that it does not use. Gives it those that boxes do."""
    kept = needed.union(kernel.function.parameters)
    parameters = (each for argument in kernel.arguments for each in argument.parameters)
    kernel.function.parameters = [each for each in parameters if each in kept]
