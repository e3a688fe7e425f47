"""What must hold of the launches for one point to run all the members, while others do too.

What one member writes and another reaches must be apart, or be one element at one point.
"""

from dataclasses import dataclass, field
from itertools import combinations, product

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.fusion import parameters
from cufc.transforms.fusion.alignment import Nest, differ, distinct, may_miss
from cufc.transforms.fusion.boxes import Access, Box, hulls
from cufc.transforms.fusion.members import Refusal
from cufc.transforms.fusion.polynomials import ZERO, Polynomial

Guarded = tuple[Box, ir.Expr]  # which is empty unless the condition holds
_MOST_PAIRS_IN_ONE_ARRAY = 48


@dataclass
class Demands:
    """The dictionaries are sets that keep their order."""

    zeros: dict[Polynomial, None] = field(default_factory=dict)
    nonzeros: dict[Polynomial, None] = field(default_factory=dict)
    apart: dict[tuple[Guarded, Guarded], None] = field(default_factory=dict)
    unfolded: dict[Box, None] = field(default_factory=dict)  # no two positions are one element

    def are_equal(self, x: Polynomial, y: Polynomial) -> bool:
        return x == y or x - y in self.zeros or y - x in self.zeros


def demands_of(nest: Nest) -> Demands:
    demands = Demands()
    arrays: dict[ir.Variable, dict[int, list[Access]]] = {}
    for placed in nest.members:
        for access in distinct(placed.accesses):
            arrays.setdefault(access.box.base, {}).setdefault(placed.member.number, []).append(
                access
            )
    wholes = {
        base: hulls(each.box for accesses in users.values() for each in accesses)
        for base, users in arrays.items()
    }
    written = {a.box.base for placed in nest.members for a in placed.accesses if a.writes}
    for base, users in arrays.items():
        if base in written and len(users) > 1:
            _within_array(demands, nest, [*users.values()])
            demands.unfolded |= dict.fromkeys(box for box in wholes[base] if box.spans)
    # Each address is restricted, so that it does not matter which members write.
    for one, other in combinations(arrays, 2):
        if written & {one, other} and len(arrays[one].keys() | arrays[other].keys()) > 1:
            for x, y in product(wholes[one], wholes[other]):
                if not (_is_bounded(x) and _is_bounded(y)):
                    name = parameters.array_name(other if _is_bounded(x) else one)
                    raise Refusal(f"neither the subscripts nor the size of '{name}' are known")
                demands.apart[(x, trees.TRUE), (y, trees.TRUE)] = None
    return demands


def _is_bounded(box: Box) -> bool:
    return all(span.ends or span.extent for span in box.spans)


def _within_array(demands: Demands, nest: Nest, users: list[list[Access]]) -> None:
    before = len(demands.apart)
    for earlier, later in combinations(users, 2):
        for one, other in product(earlier, later):
            if not (one.writes or other.writes):
                continue
            is_like = one.box.layout == other.box.layout
            if is_like and (differ(one, other) or _coincide(demands, nest, one, other)):
                continue
            demands.apart[(one.box, one.condition), (other.box, other.condition)] = None
            is_doubtful = is_like and may_miss(nest, one, other)
            if not is_doubtful or len(demands.apart) > before + _MOST_PAIRS_IN_ONE_ARRAY:
                raise Refusal(_conflict(one, other))


def _coincide(demands: Demands, nest: Nest, one: Access, other: Access) -> bool:
    """Whether they can reach one element only from one point, given what this demands."""
    pinned: dict[ir.Variable, tuple[Polynomial, Polynomial]] = {}
    for positions in zip(one.positions, other.positions, strict=True):
        x, y = map(nest.along, positions)
        if x and y and x[:2] == y[:2] and nest.as_usual(x[2] - y[2]) == ZERO:
            pinned.setdefault(x[0], (x[1], x[2] - y[2]))
    if not all(point in pinned for point in nest.points):
        return False
    for factor, distance in (pinned[point] for point in nest.points):
        demands.zeros |= {} if demands.are_equal(distance, ZERO) else {distance: None}
        demands.nonzeros |= {} if factor.constant else {factor: None}
    return True


def _conflict(earlier: Access, later: Access) -> str:
    name = parameters.array_name(later.box.base)
    own, others = ("writes" if each.writes else "reads" for each in (later, earlier))
    if not later.box.spans:
        name = name.removesuffix("_Result").removesuffix("_Device")
        return f"it {own} '{name}', which the earlier loop {others}"
    return f"it {own} elements of '{name}' that the earlier loop {others} in other iterations"
