"""What must hold of the launches for one point to run all the members, while others do too.

What one member writes and another reaches must be apart, or be one element at one point.
"""

from dataclasses import dataclass, field
from itertools import combinations, product

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.transforms.fusion import parameters
from cufc.transforms.fusion.alignment import Nest, Placed, differ, distinct, may_miss
from cufc.transforms.fusion.boxes import Access, Box, hulls
from cufc.transforms.fusion.members import Refusal, named
from cufc.transforms.fusion.polynomials import ZERO, IndexPolynomial

Guarded = tuple[Box, ir.Expr]  # which is empty unless the condition holds
_Users = dict[Placed, list[Access]]  # of one array
_MOST_PAIRS_IN_ONE_ARRAY = 48
_MOST_RIVAL_ENDS = 32  # the expression of a hull grows with their square


@dataclass
class Demands:
    """The dictionaries are sets that keep their order."""

    zeros: dict[IndexPolynomial, None] = field(default_factory=dict)
    nonzeros: dict[IndexPolynomial, None] = field(default_factory=dict)
    apart: dict[tuple[Guarded, Guarded], None] = field(default_factory=dict)
    unfolded: dict[Box, None] = field(default_factory=dict)  # no two positions are one element

    def are_equal(self, x: IndexPolynomial, y: IndexPolynomial) -> bool:
        return x == y or x - y in self.zeros or y - x in self.zeros


def demands_of(nest: Nest) -> Demands:
    demands = Demands()
    arrays: dict[ir.Variable, _Users] = {}
    for placed in nest.members:
        for access in distinct(placed.accesses):
            arrays.setdefault(access.box.base, {}).setdefault(placed, []).append(access)
    wholes = {base: _hulls_of(base, users) for base, users in arrays.items()}
    written = {a.box.base for placed in nest.members for a in placed.accesses if a.writes}
    # A value that passes between iterations comes first, as the cause that users would give.
    for base, users in sorted(arrays.items(), key=lambda item: not _is_written_first(item[1])):
        if base in written and len(users) > 1:
            _within_array(demands, nest, users)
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


def _hulls_of(base: ir.Variable, users: _Users) -> list[Box]:
    boxes = [each.box for accesses in users.values() for each in accesses]
    for spans in zip(*(box.spans for box in boxes), strict=False):
        rivals = {(span.ends[0].varying, span.ends[1].varying) for span in spans if span.ends}
        if len(rivals) > _MOST_RIVAL_ENDS:
            raise Refusal(f"too many variables shift '{parameters.array_name(base)}'")
    return hulls(boxes)


def _is_written_first(users: _Users) -> bool:
    return any(each.writes for each in next(iter(users.values())))


def _is_bounded(box: Box) -> bool:
    return all(span.ends or span.extent for span in box.spans)


def _within_array(demands: Demands, nest: Nest, users: _Users) -> None:
    before = len(demands.apart)
    for earlier, later in combinations(users, 2):
        for one, other in product(users[earlier], users[later]):
            if not (one.writes or other.writes):
                continue
            is_like = one.box.layout == other.box.layout
            if is_like and (differ(one, other) or _coincide(demands, nest, one, other)):
                continue
            demands.apart[(one.box, one.condition), (other.box, other.condition)] = None
            is_doubtful = is_like and may_miss(nest, one, other)
            if not is_doubtful or len(demands.apart) > before + _MOST_PAIRS_IN_ONE_ARRAY:
                raise Refusal(
                    _misalignment(nest, users, later) or _conflict(earlier, one, later, other)
                )


def _coincide(demands: Demands, nest: Nest, one: Access, other: Access) -> bool:
    """Whether they can reach one element only from one point, given what this demands."""
    pinned: dict[ir.Variable, tuple[IndexPolynomial, IndexPolynomial]] = {}
    for positions in zip(one.positions, other.positions, strict=True):
        x, y = map(nest.along, positions)
        if x and y and (x.variable, x.factor) == (y.variable, y.factor):
            if nest.as_usual(x.rest - y.rest) == ZERO:
                pinned.setdefault(x.variable, (x.factor, x.rest - y.rest))
    if not all(point in pinned for point in nest.points):
        return False
    for factor, distance in (pinned[point] for point in nest.points):
        demands.zeros |= {} if demands.are_equal(distance, ZERO) else {distance: None}
        demands.nonzeros |= {} if factor.constant else {factor: None}
    return True


def _misalignment(nest: Nest, users: _Users, later: Placed) -> str:
    """If each member has one element of the array at a point, another array is to blame too."""
    base = users[later][0].box.base
    others = [each for each in later.aligned_by if each is not base]
    for accesses in users.values():
        positions, *more = {each.positions for each in accesses}
        moving = {line.variable for line in map(nest.along, positions) if line}
        if more or not others or moving != {*nest.points}:
            return ""
    one, other = map(parameters.array_name, (others[0], base))
    return f"its iterations cannot be lined up for both '{one}' and '{other}'"


def _conflict(earlier: Placed, one: Access, later: Placed, other: Access) -> str:
    name, loop = parameters.array_name(other.box.base), "earlier loop"
    if earlier.member.number + 1 < later.member.number:
        loop = named(earlier.member.kernel, later.member.kernel)
    own, others = ("writes" if each.writes else "reads" for each in (other, one))
    if not other.box.spans:
        name = name.removesuffix("_Result").removesuffix("_Device")
        return f"it {own} '{name}', which the {loop} {others}"
    return f"it {own} elements of '{name}' that the {loop} {others} in other iterations"
