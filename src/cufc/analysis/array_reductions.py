"""Finds the arrays into which a region reduces, and how its iterations can be kept apart.

    h(bin(i)) = h(bin(i)) + w(i)          total(j) = total(j) + a(i, j)

Copies of the array, combined in a fixed order, give the same bits on every run. But their cost
grows with the array, which atomic updates do not. Those give the same bits only for integers.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from cufc.analysis import aliasing, array_syntax, paths, races, reductions
from cufc.analysis.accesses import Accesses, Mode
from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path
from cufc.analysis.races import Collision
from cufc.analysis.reductions import Updated
from cufc.diagnostics import SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.checker import declared_bounds
from cufc.semantics.equality import key_of
from cufc.semantics.host_queries import is_parenthesized, unbracketed
from cufc.semantics.resolved import Operator
from cufc.syntax.kinds import Kind

_INSTRUCTIONS = {
    Operator.ADD: "atomicadd", Operator.MAX: "atomicmax", Operator.MIN: "atomicmin",
    Operator.IAND: "atomicand", Operator.IOR: "atomicor", Operator.IEOR: "atomicxor",
}  # fmt: skip
_Stores = list[tuple[int, resolved.Assignment]]


@dataclass(eq=False)
class ReducedArray:
    """Where both ways are open, the size of the array chooses at each launch."""

    place: typed.Designator
    operator: Operator
    updates: list[resolved.Assignment]
    keeps_nan: bool = False
    is_scatter: bool = False  # data chooses the elements, which may well all differ
    may_be_copied: bool = True
    may_be_atomic: bool = False


def atomic_instruction(operator: Operator, type: Scalar) -> str | None:
    """Any other atomic update is composed of compare-and-swap."""
    return _INSTRUCTIONS.get(operator) if type.category != "logical" and type.kind >= 4 else None


def find_reduced_arrays(
    region: resolved.Offload,
    code: Definitions,
    accesses: Accesses,
    captures: Captures,
    scalars: Collection[Path],
) -> dict[Path, ReducedArray]:
    """`scalars` are reduced already. Some may be elements."""
    finder = _Finder(region, code, accesses, captures)
    declared = (
        finder.declared(operator, place)
        for operator, place in region.reductions
        if place.rank and not (region.within and _is_bypassed(code, place))
    )
    found = {paths.path_of(each.place): each for each in declared}
    # The numbers of its threads would look like data that scatters the updates.
    for path in () if region.is_numbered else finder.stores:
        if path not in found and (array := finder.inferred(path, scalars)):
            found[path] = array
    return found


def _is_bypassed(code: Definitions, place: typed.Designator) -> bool:
    whole = typed.unindexed(place)
    return reductions.is_bypassed(code, paths.path_of(whole))


class _Finder:
    def __init__(
        self, region: resolved.Offload, code: Definitions, accesses: Accesses, captures: Captures
    ) -> None:
        self._code, self._captures = code, captures
        self._search = races.Search(region, code, accesses, captures)
        self.stores: dict[Path, _Stores] = defaultdict(list)
        for statement, node in code.graph.numbers.items():
            if isinstance(statement, resolved.Assignment) and (array := _array_of(statement)):
                if not captures.is_inside(array.root.variable) and captures.is_fixed(array):
                    self.stores[paths.path_of(array)].append((node, statement))

    def declared(self, operator: Operator, place: typed.Designator) -> ReducedArray:
        place = self._around(operator, place) if isinstance(place, typed.Indexed) else place
        path = paths.path_of(place)
        if problem := self._why_not_reduced(operator, place):
            noun = self._captures.region.noun
            message = f"a {noun} cannot reduce '{place.syntax.text}', {problem[0]}"
            raise SourceError(place.location, message, problem[1])
        array = ReducedArray(self._as_launched(place), operator, [])
        if (seen := self._updated(path)) and seen.operator is operator:
            array.updates, array.keeps_nan = [each for _, each in self.stores[path]], seen.keeps_nan
            array.may_be_atomic = place.category == "integer" and self._can_be_atomic(array)
        return array

    def _around(self, operator: Operator, section: typed.Indexed) -> typed.Designator:
        """The whole array, whose other elements only meet the identity."""
        path = paths.path_of(section.base)
        seen = self._updated(path)
        if not ((seen and seen.operator is operator) or _is_all_of(section)):
            if any(access.mode is not Mode.NAME for _, access in self._code.touching(path)):
                message = (
                    f"a loop that reduces the section '{section.syntax.text}' "
                    "may only update the array's elements, with that operator"
                )
                raise SourceError(section.location, message, "reduce an array of its own")
        return section.base

    def _why_not_reduced(
        self, operator: Operator, place: typed.Designator
    ) -> tuple[str, str] | None:
        if place.category not in resolved.CATEGORIES[operator]:
            return f"which is {place.type}", "reduce numbers and logicals one by one"
        if not array_syntax.is_number(place):
            return f"which is {place.type}", "give it kind 4 or 8"
        if _lacks_size(place):
            return "which is assumed-size", "declare its last extent"
        if any(each.is_hidden for _, each in self._code.touching(paths.path_of(place))):
            return "which a procedure uses by its own name", "pass the array to that procedure"
        return None

    def inferred(self, path: Path, scalars: Collection[Path]) -> ReducedArray | None:
        stores, seen = self.stores[path], self._updated(path)
        if not (seen and seen.operator):
            return None
        collisions = {
            self._search.collision(node, access)
            for node, access in self._code.touching(path)
            if access.changes and access.path not in scalars
        } - {None}
        place = _array_of(stores[0][1])
        assert place
        if not collisions or place.category not in resolved.CATEGORIES[seen.operator]:
            return None
        updates = [each for _, each in stores]
        array = ReducedArray(self._as_launched(place), seen.operator, updates, seen.keeps_nan)
        array.may_be_copied = not _lacks_size(place) and self._has_one_name(path)
        array.is_scatter = collisions == {Collision.POSSIBLE} and array.place.memory.device_reaches
        if array.is_scatter and any(map(_prescribes_rounding, updates)):
            return None
        array.may_be_atomic = self._can_be_atomic(array)
        array.may_be_atomic &= array.is_scatter or place.category == "integer"
        # Copies alone would be ruinous for a scatter into a large array.
        is_worth_copies = array.may_be_copied and not array.is_scatter
        return array if array.may_be_atomic or is_worth_copies else None

    def _updated(self, path: Path) -> Updated | None:
        """If the region does nothing to the array but update its elements."""
        code, stores = self._code, self.stores.get(path, [])
        if len({key_of(_array_of(each)) for _, each in stores}) != 1:
            return None
        for node, each in stores:
            effects = code.at[node]
            has_effects = effects.calls or sum(access.changes for access in effects.accesses) > 1
            if has_effects and typed.makes_calls(each.target):  # it may name two elements
                return None
        if any(access.mode is Mode.POINT for _, access in code.touching(path)):
            return None
        seen = reductions.updated_elements(code, self._captures, path, stores)
        return None if not seen or seen.obstacle or seen.companions else seen

    def _as_launched(self, place: typed.Designator) -> typed.Designator:
        place = self._captures.as_launched(place)
        is_trusted = place.memory is Memory.HOST and not self._captures.is_host_data(place)
        return replace(place, memory=Memory.MANAGED) if is_trusted else place

    def _has_one_name(self, path: Path) -> bool:
        root = paths.root_of(path)
        has_unseen_callees = any(each.calls for each in self._code.at.values())
        if has_unseen_callees and (root.scope.is_module or aliasing.is_indirect(path)):
            return False
        others = (each for _, each in self._code.all() if not paths.is_within(each.path, path))
        return not any(e.mode is not Mode.NAME and aliasing.may_alias(path, e.path) for e in others)

    def _can_be_atomic(self, array: ReducedArray) -> bool:
        place = array.place
        assert isinstance(place.type, Scalar)
        is_worthwhile = array.is_scatter or atomic_instruction(array.operator, place.type)
        if not (is_worthwhile and place.memory.device_reaches):
            return False
        return not any(map(self._is_in_forall, array.updates))

    def _is_in_forall(self, update: resolved.Assignment) -> bool:
        graph = self._code.graph
        headers = (
            graph.statements[each] for each in self._search.variation.guards(graph.numbers[update])
        )
        return any(isinstance(h, resolved.Concurrent) and h.kind is not Kind.DO for h in headers)


def _array_of(assignment: resolved.Assignment) -> typed.Designator | None:
    """The array of numbers to which, or to whose elements, it assigns."""
    target = assignment.target
    array = typed.unindexed(target)
    if assignment.defined or not (isinstance(array, typed.Designator) and array.whole):
        return None
    return array if array.rank and array_syntax.is_number(array) else None


def _prescribes_rounding(update: resolved.Assignment) -> bool:
    """Whether brackets put the old value into a partial sum, as in `(h(k) + x) - y`."""
    if update.target.category not in ("real", "complex"):
        return False
    value, old = unbracketed(update.value), key_of(update.target)
    brackets = (unbracketed(each) for each in value.walk() if is_parenthesized(each))
    sums = (each for each in brackets if isinstance(each, typed.Operation))
    return any(key_of(term) == old for each in sums for term in each.walk())


def _is_all_of(section: typed.Indexed) -> bool:
    whole = section.base.whole
    if not whole or whole.holder or len(whole.shape) != len(section.subscripts):
        return False
    for subscript, (lower, upper) in zip(
        section.subscripts, declared_bounds(whole, False), strict=True
    ):
        if not isinstance(subscript, typed.Triplet) or subscript.stride:
            return False
        if subscript.lower and not (
            key_of(subscript.lower) == key_of(lower) if lower else subscript.lower.value == 1
        ):
            return False
        if subscript.upper and key_of(subscript.upper) != key_of(upper):
            return False
    return True


def _lacks_size(array: typed.Designator) -> bool:
    return bool(array.whole and array.whole.is_assumed_size)
