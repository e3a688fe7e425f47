"""Places each member's iterations in one nest, so that those which share an element coincide.

    do i = 1, n: t(i) = ...             counter = point
    do i = 0, n: ... = t(i + 1)         counter = point, and it has one point more
    do i = 2, n: ... = t(i)             counter = point - 1

The nest is as deep as the shallowest member. A deeper one runs its other loops within each point,
if they are known to be short.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX
from cufc.transforms.fusion import polynomials
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.boxes import Access
from cufc.transforms.fusion.members import Member, Refusal
from cufc.transforms.fusion.parameters import ONE, Parameters
from cufc.transforms.fusion.polynomials import ZERO, IndexPolynomial

_Pair = tuple[Access, Access]
_MOST_INNER_TRIPS = 8  # of a member's loops that threads no longer share


@dataclass(eq=False)
class Placed:
    member: Member
    counters: list[ir.Variable]  # its own, along each axis of the nest
    offsets: list[IndexPolynomial]  # the point at which each is 0
    accesses: list[Access]  # whose positions are in terms of the points
    inner_trips: dict[ir.Variable, int]  # of its other counters
    aligned_by: list[ir.Variable]  # the arrays whose dependences have set its offsets

    def count_of(self, counter: ir.Variable) -> IndexPolynomial:
        loop = self.member.loop
        return polynomials.of(self.member.renamed(loop.counts[loop.counters.index(counter)]))


class Line(NamedTuple):
    """The position `factor*variable + rest`."""

    variable: ir.Variable
    factor: IndexPolynomial
    rest: IndexPolynomial


@dataclass
class Nest:
    points: list[ir.Variable]
    members: list[Placed]
    steady: set[ir.Variable]  # the parameters
    limits: set[ir.Variable]  # those that bound the members' loops
    _usual: trees.Change

    def as_usual(self, value: IndexPolynomial) -> IndexPolynomial:
        """If all arrays have the same lower bounds."""
        return value.changed(self._usual)

    def along(self, position: IndexPolynomial | None) -> Line | None:
        """If only one variable moves it."""
        if not position or len(varying := position.variables - self.steady) != 1:
            return None
        (variable,) = varying
        factor, rest = position.split(variable)
        is_linear = variable not in factor.variables | rest.variables
        return Line(variable, factor, rest) if is_linear else None


def align(members: list[Member], shared: Parameters) -> Nest:
    anchor = min(members, key=lambda each: len(each.loop.counters))
    rank = len(anchor.loop.counters)
    points = [ir.Variable(f"Point{axis + 1}", INDEX) for axis in range(rank)]
    limits = trees.variables_in(
        *(m.renamed(a.value) for m in members for a in m.kernel.arguments[: m.kernel.numbers])
    )
    usual = trees.substituting(dict.fromkeys(shared.lowers, ONE))
    nest = Nest(points, [], {*shared.sources}, limits, usual)
    for member in members[anchor.number :] + members[: anchor.number][::-1]:
        nest.members.append(_placed(member, nest))
    nest.members.sort(key=lambda each: each.member.number)
    return nest


def _placed(member: Member, nest: Nest) -> Placed:
    accesses = [each.changed(member.renamed) for each in describe(member.kernel).accesses]
    own = {member.variable(each): each for each in member.loop.counters}
    counters: dict[ir.Variable, ir.Variable] = {}  # by point
    offsets = dict.fromkeys(nest.points, ZERO)
    walks_memory, aligned_by = False, []
    for dimension, point, counter, offset, array in _meetings(accesses, nest):
        if counter in own and point not in counters and own[counter] not in counters.values():
            counters[point], offsets[point] = own[counter], offset
            walks_memory |= dimension == 0 and point is nest.points[0]
            aligned_by += [array] if array else []
            if len(counters) == len(nest.points):
                break
    left = [each for each in member.loop.counters if each not in counters.values()]
    chosen = [counters.get(point) or left.pop(0) for point in nest.points]
    pairs = zip(member.loop.counters, member.loop.indices, strict=False)
    trips = {counter: index.trips for counter, index in pairs}
    inner = {each: trips.get(each) or _MOST_INNER_TRIPS + 1 for each in left}
    if prod(inner.values()) > _MOST_INNER_TRIPS:
        raise Refusal("one has more parallel loops, which may be long")
    if chosen[0] is not member.loop.counters[0] and not walks_memory:
        raise Refusal("their loops are nested in different orders")
    values = {
        member.variable(counter): (polynomials.of(point) - offsets[point]).expr()
        for point, counter in zip(nest.points, chosen, strict=True)
    }
    to_points = trees.substituting(values)
    moved = [each.moved(to_points) for each in accesses]
    return Placed(member, chosen, [*offsets.values()], moved, inner, aligned_by)


class _Meeting(NamedTuple):
    """At which two accesses have one position along a dimension."""

    dimension: int
    point: ir.Variable
    counter: ir.Variable
    offset: IndexPolynomial = ZERO
    array: ir.Variable | None = None  # if a dependence in it asks for that offset


def _meetings(accesses: list[Access], nest: Nest) -> Iterator[_Meeting]:
    """Dependences come first. Loads need only the same axes, since the cache lets them be apart."""
    placed = distinct([each for other in nest.members for each in other.accesses])
    pairs = [
        (one, other)
        for one, other in product(distinct(accesses), placed)
        if one.box.base is other.box.base
    ]
    for one, other in _by_weight(pairs, nest):
        for dimension, positions in enumerate(zip(one.positions, other.positions, strict=True)):
            x, y = map(nest.along, positions)
            if x and y and y.variable in nest.points and x.factor == y.factor:
                meeting = _Meeting(dimension, y.variable, x.variable)
                if _depend(one, other) and x.factor.constant in (1, -1):
                    offset = (x.rest - y.rest) * x.factor
                    meeting = meeting._replace(offset=offset, array=one.box.base)
                yield meeting


def _by_weight(pairs: list[_Pair], nest: Nest) -> Iterator[_Pair]:
    """The first few mostly settle all axes, so the rest are judged only if they are asked for."""
    for depends in (True, False):
        doubtful = []
        for pair in (each for each in pairs if _depend(*each) is depends):
            if pair[0].box.layout != pair[1].box.layout or differ(*pair):
                continue
            if may_miss(nest, *pair):
                doubtful.append(pair)
            else:
                yield pair
        yield from doubtful


def _depend(one: Access, other: Access) -> bool:
    return one.writes or other.writes


def differ(one: Access, other: Access) -> bool:
    """Whether a constant subscript keeps all their elements apart, as in a(i, 1) and a(i, 2)."""
    for x, y in zip(one.box.spans, other.box.spans, strict=True):
        if x.ends and y.ends:
            gaps = (x.ends[0] - y.ends[1]).constant, (y.ends[0] - x.ends[1]).constant
            if any(gap and gap > 0 for gap in gaps):
                return True
    return False


def may_miss(nest: Nest, one: Access, other: Access) -> bool:
    """Whether a launch may well find that they never meet."""
    is_conditional = one.condition is not trees.TRUE or other.condition is not trees.TRUE
    return is_conditional or not seem_to_meet(nest, one, other)


def seem_to_meet(nest: Nest, one: Access, other: Access) -> bool:
    """Not if other numbers than the loops' own bounds place them, as in a(i, old) and a(i, new)."""
    for x, y in zip(one.box.spans, other.box.spans, strict=True):
        if x.ends and y.ends:
            pairs = zip(x.ends, y.ends, strict=True)
            distances = (nest.as_usual(p) - nest.as_usual(q) for p, q in pairs)
            if not any(each.variables <= nest.limits for each in distances):
                return False
    return not differ(one, other)


def distinct(accesses: list[Access]) -> list[Access]:
    return [*{(a.box, a.positions, a.writes, a.condition): a for a in accesses}.values()]
