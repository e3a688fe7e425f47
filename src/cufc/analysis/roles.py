"""The role of each variable in a region: how the kernel gets it, and what the host gets back."""

from dataclasses import dataclass, field
from enum import Flag, auto

from cufc.analysis import paths
from cufc.analysis.array_reductions import ReducedArray
from cufc.analysis.captures import Captures
from cufc.analysis.kept import Kept
from cufc.analysis.paths import Path
from cufc.diagnostics import Location, SourceError
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.resolved import Operator


class Role(Flag):
    PRIVATE = 0
    FIRST_PRIVATE = auto()  # it starts from the host's value
    LAST_PRIVATE = auto()  # the host gets the value that the serial loop would leave
    REDUCED = auto()
    MAPPED = auto()  # the device reaches it where it is


@dataclass(eq=False)
class Datum:
    place: typed.Designator  # as the host names it
    role: Role
    operator: Operator | None = None
    keeps_nan: bool = False  # a reduction leaves one that it starts with
    starts_anew: bool = False  # each iteration reduces into a copy, with which it may do anything
    kept: list[Kept] = field(default_factory=list)
    is_repointed: bool = False  # each iteration has its own association
    may_have_copy: bool = False  # on the device, which then takes the place of the host's scalar


@dataclass
class Roles:
    captures: Captures
    is_serial: bool
    changed: dict[Path, Datum] = field(default_factory=dict)  # reductions come last
    others: dict[Path, Datum] = field(default_factory=dict)
    arrays: dict[Path, ReducedArray] = field(default_factory=dict)
    kept_indices: list[resolved.OffloadedLoop] = field(default_factory=list)
    runs_empty_loops: bool = False  # the host needs what is set between two of them
    has_aliases: bool = False  # device data that it changes may be handed over twice
    # Data whose every alias is another of them, and the pairs of those that a launch can compare.
    separable: list[Datum] = field(default_factory=list)
    doubtful_pairs: list[tuple[Datum, Datum]] = field(default_factory=list)
    obstacle: str = ""  # why it runs on one thread, though its loops have levels
    warnings: list[tuple[Location, str]] = field(default_factory=list)

    def array_of(self, place: typed.Designator) -> ReducedArray | None:
        """The reduced array that it names, or is a part of."""
        if not self.arrays or self.captures.is_inside(place.root.variable):
            return None
        path = paths.path_of(place)
        return next((e for key, e in self.arrays.items() if paths.is_within(path, key)), None)

    def datum_of(self, place: typed.Designator) -> tuple[Datum, list[typed.Designator]] | None:
        """With the parts that are left to select. None if the launch hands nothing over."""
        path, root = paths.path_of(place), place.root.variable
        is_inside, own = self.captures.is_inside(root), len(place.parts())
        for count in reversed(range(1, len(path) + 1)):
            datum = self.changed.get(path[:count])
            is_reachable = datum and paths.is_part_of(path, path[:count])
            if datum and is_reachable and (not is_inside or len(path) - count < own):
                return datum, paths.chain_of(place)[count:]
        is_modules = root.scope.is_module and root.memory.device_reaches
        if is_inside or root.has(Attribute.PARAMETER) or root.is_builtin:
            return None
        if is_modules and (root,) not in self.captures.repointed:
            return None
        start = self.captures.captured(place)
        key = paths.path_of(start)
        is_repointed = key in self.captures.repointed
        if paths.follows_pointer(key) and not is_repointed:
            key = (root, *key[1:])  # an associate name stays with the pointer's old target
        if key not in self.others:
            role = Role.FIRST_PRIVATE if start.memory is Memory.HOST else Role.MAPPED
            self.others[key] = Datum(start, role, is_repointed=is_repointed)
            self.others[key].may_have_copy = self.captures.may_have_copy(start)
            _check_datum(
                self.others[key], self.captures.is_mapped(place), self.captures.region.noun
            )
        return self.others[key], place.parts()[len(start.parts()) :]


def _check_datum(datum: Datum, is_mapped: bool, noun: str) -> None:
    place, whole = datum.place, datum.place.whole
    if whole and whole.rank and whole.has(Attribute.POLYMORPHIC) and not is_mapped:
        message = f"a {noun} cannot use the polymorphic array '{place.syntax.text}'"
        raise SourceError(place.location, message, "put the loop within SELECT TYPE")
    if datum.is_repointed and place.memory is Memory.HOST:
        message = f"a {noun} cannot change the host pointer '{place.syntax.text}'"
        raise SourceError(place.location, message, "declare it in a BLOCK inside the loop")
