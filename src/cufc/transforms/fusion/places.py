"""Which element of which argument a designator or an address stands for."""

from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir.types import Pointer, Scratch, Storage
from cufc.transforms.fusion import polynomials
from cufc.transforms.fusion.polynomials import IndexPolynomial
from cufc.transforms.fusion.values import Values


class Unknown(Exception):
    """Why a loop cannot be described, as what it does."""


class _Step(NamedTuple):
    stride: IndexPolynomial
    position: IndexPolynomial | None
    extent: IndexPolynomial | None


class Place(NamedTuple):
    base: ir.Variable | None  # None if it is the thread's own, or constant
    steps: tuple[_Step, ...] = ()
    is_part: bool = False  # of an element
    is_array: bool = False  # that part is a whole one, so its subscripts stay within the element


OWN = Place(None)
UNTRACED = "follows a pointer or handles strings"


class Places:
    def __init__(self, values: Values, counters: list[ir.Variable]) -> None:
        self.addresses: dict[ir.Variable, Place] = {}
        self._values, self._counters = values, counters

    def target(self, address: ir.Expr) -> Place:
        if (found := self.pointed_to(address)) is None:
            raise Unknown(UNTRACED)
        return found

    def pointed_to(self, e: ir.Expr) -> Place | None:
        """What it points to, if that is known."""
        if isinstance(e.type, Storage | Scratch):
            return self.of(e)
        if isinstance(e, ir.Address):
            return self.of(e.place)
        if isinstance(e, ir.Convert) and isinstance(e.type, Pointer):
            found = self.pointed_to(e.value)
            return found if found == OWN or e.type == e.value.type else None
        return self.addresses.get(e) if isinstance(e, ir.Variable) else None

    def of(self, e: ir.Expr) -> Place | None:
        if isinstance(e, ir.Dereference):
            return self.pointed_to(e.address)
        if not isinstance(e, ir.Member | ir.Element):
            return OWN
        outer = self.of(e.base) if isinstance(e, ir.Member) else self.pointed_to(e.base)
        if outer is None or outer.base is None:
            return outer
        if isinstance(e, ir.Member) or isinstance(e.base.type, Storage):
            return outer._replace(is_part=True, is_array=isinstance(e.type, Storage))
        if outer.is_part:
            return outer._replace(is_array=False) if outer.is_array else None
        # Where an element stands for an array, its subscripts need not stay within their extents.
        steps = [step._replace(extent=None) for step in outer.steps]
        for subscript, dimension in zip(e.subscripts, e.dimensions, strict=True):
            at, lower = map(self._values.polynomial, (subscript, dimension.lower))
            if (stride := self._values.steady(dimension.stride)) is None:
                return None
            position = at - lower if at and lower else None
            steps += self._unfolded(_Step(stride, position, self._values.steady(dimension.extent)))
        return Place(outer.base, tuple(steps))

    def _unfolded(self, step: _Step) -> list[_Step]:
        """`a(i + n*j)` as two dimensions."""
        rest, found = step.position, []
        if rest is None or self._values.ends(rest) is None:
            return [step]
        for counter in [each for each in self._counters if each in rest.variables][1:]:
            factor, others = rest.split(counter)
            if factor.constant not in (1, -1):
                found.append(_Step(step.stride * factor, polynomials.of(counter), None))
                rest = others
        return [_Step(step.stride, rest, None), *found] if found else [step]
