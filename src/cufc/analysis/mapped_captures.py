"""What a launch hands over where directives give host data a copy on the device.

The host finds an array, and the present table turns its address into the copy's. For
`mesh%blocks(k)%u(i)` that is `u` if all iterations have the same `k`. Otherwise it is `blocks`,
and the kernel follows the descriptors that are attached in the copy.

Scalars and small objects still go by value, with the address of their copy if they have one.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from cufc.analysis import aliasing, overlaps, paths
from cufc.analysis.accesses import Access, Mode
from cufc.analysis.captures import Captures, is_copyable
from cufc.analysis.data_attributes import DataAttributes
from cufc.analysis.definitions import Definitions
from cufc.analysis.kept import rough_size_of
from cufc.analysis.paths import Path
from cufc.diagnostics import SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import bounds_of
from cufc.semantics.device_expression_rules import check_component
from cufc.semantics.directives.nodes import Default
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import DerivedType, ScopeKind, Variable

_MOST_BYTES_BY_VALUE = 127
_FRACTIONS = ("real", "complex")


class MappedCaptures(Captures):
    def __init__(
        self, region: resolved.Offload, code: Definitions, attributes: DataAttributes
    ) -> None:
        super().__init__(region, code)
        self.attributes = attributes
        self.code = code
        self.repointed = {each for each in self.repointed if not _is_pointed_on_device(each[-1])}
        self.trusted = set()  # the table tells whether a dummy is managed
        # The variables whose value on the host each iteration starts from.
        self.first_private = {
            paths.path_of(each.model): each
            for each in region.privates
            if each.is_copy and not each.is_nested
        }
        self._launched: set[typed.Designator] = set()

    def is_host_data(self, place: typed.Designator) -> bool:
        return super().is_host_data(place) and not self.is_mapped(place)

    def varies(self, part: typed.Designator) -> bool:
        """Also if a subscript needs a whole array, whose current values only the device has."""
        if isinstance(part, typed.ComponentRef) and part.component.is_pointed_on_device:
            return True
        nodes = (node for subscript in part.children()[1:] for node in subscript.walk())
        calls = (each for each in nodes if isinstance(each, typed.IntrinsicCall))
        return super().varies(part) or any(
            each.value is None and each.signature.form not in (Form.ELEMENTAL, Form.INQUIRY)
            for each in calls
        )

    def is_mapped(self, place: typed.Designator) -> bool:
        return self._mapped_start(self.for_host(place)) is not None

    def captured(self, place: typed.Designator) -> typed.Designator:
        start = self._mapped_start(place)
        for part in place.parts()[len(start.parts()) if start else 0 :]:
            if isinstance(part, typed.ComponentRef):
                check_component(part)
        return super().captured(place) if start is None else self._on_device(start)

    def as_launched(self, place: typed.Designator) -> typed.Designator:
        is_hosts = self._needs_copy(place)
        return self._on_device(place) if is_hosts and self.is_mapped(place) else place

    def is_translated(self, capture: typed.Designator) -> bool:
        """Whether the launch must find its copy."""
        is_mapped = capture in self._launched
        return is_mapped and not self.attributes.is_on_device(paths.path_of(capture))

    def may_have_copy(self, place: typed.Designator) -> bool:
        if not self.is_host_data(place) or self.is_first_private(paths.path_of(place)):
            return False
        return place.memory is not Memory.MANAGED and self.attributes.may_have_copy(place)

    def is_first_private(self, path: Path) -> bool:
        return any(paths.is_part_of(path, each) for each in self.first_private)

    def is_always_needed(self, path: Path) -> bool:
        return self.attributes.is_named(path)

    def _needs_copy(self, place: typed.Designator) -> bool:
        """A data clause copies pinned data too. Only a kernel loop uses it where it is."""
        is_pinned = place.memory is Memory.PINNED and self.region.within is not None
        return place.memory is Memory.HOST or is_pinned or self.is_only_likely_managed(place)

    def is_only_likely_managed(self, place: typed.Designator) -> bool:
        """DO CONCURRENT asks for no attribute, and other code may have allocated its arrays."""
        if not (self.region.rules.starts_on_host and place.category):
            return False
        array = paths.variables_in(paths.path_of(place))[-1]
        return array.is_managed_by_option and array.rank > 0

    def _on_device(self, place: typed.Designator) -> typed.Designator:
        path = paths.path_of(place)
        is_own = self.is_first_private(path) or paths.root_of(path).scope.kind is ScopeKind.COMPUTE
        if self.attributes.default is Default.NONE and (place.rank or not place.category):
            if not (is_own or self.attributes.is_mentioned(path) or self.is_only_named(place)):
                message = f"'{place.syntax.text}' is in no data clause, and the default is none"
                raise SourceError(place.location, message, "name it in one, such as present")
        launched = replace(place, memory=Memory.DEVICE)
        self._launched.add(launched)
        return launched

    def _mapped_start(self, place: typed.Designator) -> typed.Designator | None:
        """The start of `place` that the device reaches where it is, if that is host data."""
        parts, root = place.parts(), place.root.variable
        if self.is_inside(root) or root.is_builtin:
            return None
        count = next((at for at, part in enumerate(parts) if self.varies(part)), len(parts))
        fixed = parts[:count]
        held = max((at for at, part in enumerate(fixed) if typed.holder_of(part)), default=0)
        if root.has(Attribute.PARAMETER) or not all(map(self._needs_copy, fixed[held:])):
            return None
        if not all(part.memory.host_reaches for part in fixed):
            return None
        for at, part in enumerate(fixed):
            path = paths.path_of(part)
            if path in self.repointed:
                return part
            if at >= held and (is_in_place := self._wholes.get(path)) is not None:
                if is_in_place or is_copyable(parts, at + 1):
                    return part if is_in_place else None
        path = paths.path_of(fixed[-1])
        is_on_device = self.attributes.is_on_device(path)
        if arrays := [part for part in fixed[held:] if part.rank and part.whole]:
            if not self.region.within and self._is_work_space(arrays[-1], parts):
                return None
            if not held and root in self._brought_for_callees:
                return parts[0]
            is_one_value = count == len(parts) and self._is_one_value(place, fixed[held:])
            return None if is_one_value and not is_on_device else arrays[-1]
        is_element = paths.has_subscripts(path) and self._may_change(path)
        is_string = fixed[-1].type == Scalar("character", 1)  # whose length is not constant
        return fixed[-1] if is_element or is_on_device or is_string else None

    @cached_property
    def _brought_for_callees(self) -> set[Variable]:
        """Module objects. A callee gets all of one, so the region must not map a part."""
        compute = self.attributes.compute
        if not (compute and compute.mapping.maps_components):
            return set()
        roots = {paths.root_of(each.path) for _, each in self.code.all() if each.is_hidden}
        objects = (each for each in roots if isinstance(each.type, DerivedType))
        return {each for each in objects if not self.attributes.is_mentioned((each,))}

    def _is_work_space(self, array: typed.Designator, parts: list[typed.Designator]) -> bool:
        """A kernel loop gives each iteration its own, as it does in a file with no directives."""
        count = len(array.parts()) - 1
        stores = (each.place for each in self._changes_to(paths.path_of(array)))
        is_in_object = any(is_copyable(parts, each + 1) for each in range(count))
        is_named = not paths.has_subscripts(paths.path_of(array))
        if not (is_in_object and is_named) or all(map(self._has_own_elements, stores)):
            return False
        return self._is_set_and_read(paths.path_of(array))

    def _is_set_and_read(self, path: Path) -> bool:
        """What a loop only stores to, or only updates as it does a histogram, is a result."""
        uses = [*self.code.touching(path)]
        readers = {node for node, each in uses if each.mode is Mode.READ}
        setters = (node for node, each in uses if each.changes)
        return bool(readers) and any(
            node not in readers
            or not isinstance(self.code.graph.statements[node], resolved.Assignment)
            for node in setters
        )

    def _is_one_value(self, place: typed.Designator, parts: list[typed.Designator]) -> bool:
        """Such as `spacing(1)`, which surely exists, and costs less as a scalar."""
        if place.rank or not place.category:
            return False
        for part in (each for each in parts if isinstance(each, typed.Indexed)):
            bounds = bounds_of(part.base.whole) if part.base.whole else None
            values = [each.value for each in part.subscripts]
            if not bounds or not all(
                isinstance(value, int) and lower <= value <= upper
                for value, (lower, upper) in zip(values, bounds, strict=True)
            ):
                return False
        return not self._may_change(paths.path_of(place)[:-1])

    def _may_change(self, path: Path) -> bool:
        """Under any name."""
        is_aliased = any(aliasing.may_alias(path, each) for each in self._changed)
        return is_aliased or self._is_open_to_unseen_callee(path)

    def is_left_alone(self, path: Path) -> bool:
        """Else each call with a scalar and no intent would keep its loop on one thread."""
        is_shared = self.region.rules.shares_scalars or self.attributes.is_named(path)
        return bool(self.region.within) and not is_shared and self._is_only_passed(path)

    def _is_only_passed(self, path: Path) -> bool:
        """In loops that the program declares independent."""
        loops, changes = self.region.loops, [*self._changes_to(path)]
        is_promised = bool(loops) and all(each.is_declared_independent for each in loops)
        return is_promised and bool(changes) and all(each.is_presumed for each in changes)

    def _is_open_to_unseen_callee(self, path: Path) -> bool:
        if self.attributes.is_named(path) and self._is_only_passed(path):
            return True
        root = paths.root_of(path)
        is_reached = root.has_device_copy and root.is_global
        return is_reached and any(each.calls for each in self.code.at.values())

    @cached_property
    def _changed(self) -> set[Path]:
        changes = (paths.generalized(each.path) for _, each in self.code.all() if each.changes)
        return {each for each in changes if not self.is_inside(paths.root_of(each))}

    @cached_property
    def _wholes(self) -> dict[Path, bool]:
        """Whether each stays in place, for the scalars whose every use must agree on that."""
        found: dict[Path, bool] = {}
        reduced = {paths.path_of(place) for _, place in self.region.reductions}
        for _, access in self.code.all():
            place, path = access.place, paths.path_of(access.place)
            for at in (at for at, step in enumerate(path) if _is_pointed_on_device(step)):
                found |= {} if paths.has_subscripts(path[:at]) else {path[:at]: True}
            if access.is_hidden or place.rank or paths.has_subscripts(path) or path in reduced:
                continue
            if self.is_inside(paths.root_of(path)) or found.get(path):
                continue
            if self._is_met_at(path) or overlaps.has_second_name(access, self.region, self.code):
                found[path] = True
            elif isinstance(place.type, DerivedType) and path not in found:
                found[path] = not self._goes_by_value(path, place.type)
        return found

    def _is_met_at(self, path: Path) -> bool:
        """Whether threads, or the region and its callees, must see each other's stores there."""
        uses = [each for _, each in self.code.touching(path) if paths.is_part_of(each.path, path)]
        root = paths.root_of(path)
        if root.has(Attribute.COMMON):  # each procedure has its own symbols for the block
            hidden = (each for _, each in self.code.all() if each.is_hidden)
            uses += [each for each in hidden if aliasing.may_alias(path, each.path)]
        is_shared_with_callee = any(each.is_hidden for each in uses)
        if is_shared_with_callee and any(each.changes for each in uses):
            return True
        # One that each iteration sets first is a temporary, whatever updates it then.
        is_atomic = any(each.is_atomic for each in uses) and (
            self.code.reads_earlier_value(path) or all(e.is_atomic for e in uses if e.changes)
        )
        return is_atomic or self._is_open_to_unseen_callee(path)

    def _goes_by_value(self, path: Path, type: DerivedType) -> bool:
        changes = [*self._changes_to(path)]
        is_set = any(each.mode is Mode.WRITE and each.path == path for each in changes)
        if is_set and not self.code.reads_earlier_value(path):  # a temporary
            return True
        if self.attributes.is_named(path) and not self.attributes.is_covered(path):
            return False
        if any(map(self.goes_with_object, _held_by(type))):
            return False
        fills_array = any(paths.has_subscripts(each.path) or each.place.rank for each in changes)
        return not fills_array and rough_size_of(type) <= _MOST_BYTES_BY_VALUE

    def _changes_to(self, path: Path) -> Iterator[Access]:
        """To its own bytes, and not to what its components point to."""
        for _, access in self.code.touching(path):
            if access.changes or (access.mode is Mode.POINT and len(access.path) > len(path)):
                changed = access.path if access.changes else access.path[:-1]
                if not any(map(_is_holder, changed[len(path) :])):
                    yield access

    def is_covered(self, path: Path) -> bool:
        """Whether directives name each component of this data that the region uses."""
        uses = (each.path for _, each in self.code.touching(path) if each.mode is not Mode.NAME)
        return self.attributes.is_covered(path) or all(map(self.attributes.is_covered, uses))

    def may_write(self, path: Path) -> bool:
        root = paths.root_of(path)
        if root.intent is Intent.IN and not paths.follows_pointer(path):
            return False
        is_lent = paths.follows_pointer(path) and path in map(paths.path_of, self._copied_places())
        return is_lent or any(True for _ in self._changes_to(path))

    def _copied_places(self) -> list[typed.Designator]:
        return [each for each in self.region.copied if isinstance(each, typed.Designator)]

    def goes_with_object(self, component: Variable) -> bool:
        """Whether an implicit copy of an object brings the target of this component."""
        compute = self.attributes.compute
        if compute is None or component.memory.device_reaches:
            return False
        if component.has(Attribute.ALLOCATABLE):
            return compute.mapping.maps_components
        return compute.mapping.maps_targets and component in self.pointer_components

    @cached_property
    def pointer_components(self) -> set[Variable]:
        """Those that the region and its callees name."""
        named = (v for _, each in self.code.all() for v in paths.variables_in(each.path)[1:])
        return {each for each in named if each.has(Attribute.POINTER)}

    def may_write_beyond(self, capture: typed.Designator, fractions_too: bool = False) -> bool:
        """Whether integers or logicals may change in data that is attached to its components."""
        path, type = paths.path_of(capture), capture.type
        if not (isinstance(type, DerivedType) and (held := _held_by(type))):
            return False
        counts = {each for each in held if getattr(each.type, "category", "") not in _FRACTIONS}
        counts = held if fractions_too else counts
        for node, access in self.code.touching(path):
            if access.changes and not counts.isdisjoint(access.path[len(path) :]):
                return True
            is_unseen = self.code.at[node].calls and not access.place.category
            if counts and is_unseen and access.mode is not Mode.NAME:
                return True
        return False

    def may_write_components(self, capture: typed.Designator) -> bool:
        """Whether anything may change there, as it also does when a whole object is assigned."""
        if not (isinstance(capture.type, DerivedType) and _held_by(capture.type)):
            return False
        path = paths.path_of(capture)
        uses = [each for _, each in self.code.touching(path) if each.mode is not Mode.NAME]
        is_assigned = any(each.changes and not each.place.category for each in uses)
        is_lent = any(each.escapes for each in uses)
        return is_assigned or is_lent or self.may_write_beyond(capture, fractions_too=True)

    def is_only_named(self, place: typed.Designator) -> bool:
        """Whether the region asks only for its shape or its status."""
        if isinstance(place.type, DerivedType) and _held_by(place.type):  # those lie within it
            return False
        return all(each.mode is Mode.NAME for _, each in self.code.touching(paths.path_of(place)))

    def hides_aliases(self, handed: list[typed.Designator]) -> bool:
        types = (each.type for each in handed if isinstance(each.type, DerivedType))
        reached = {component for type in types for component in _held_by(type)}
        changed = {step for path in self._changed for step in path}
        for path in map(paths.path_of, handed):
            owner = next(filter(_is_holder, reversed(path[1:])), None)
            if owner in reached and owner in changed:
                return True
        # Each procedure has its own symbols for a COMMON block.
        in_common = [e for _, e in self.code.all() if paths.root_of(e.path).has(Attribute.COMMON)]
        return any(e.is_hidden for e in in_common) and any(e.changes for e in in_common)


def _is_pointed_on_device(step: paths.Step) -> bool:
    return isinstance(step, Variable) and step.is_pointed_on_device


def _is_holder(step: paths.Step) -> bool:
    return isinstance(step, Variable) and step.holder is not None


def _held_by(type: DerivedType) -> set[Variable]:
    """The allocatable and pointer components to which an object leads."""
    return {each for each in type.reachable_components() if each.holder}
