"""The role of each variable in a region, so that it leaves what the serial loop would leave.

A host scalar that the region changes is private to each iteration. If it is needed afterwards, the
value comes from the last iteration that set it. Where such a value depends on what another
iteration left, no order but the serial one gives it, and the region runs on one thread.
"""

from dataclasses import dataclass, field
from enum import Flag, auto

from cufc.analysis import dependence, paths, reductions
from cufc.analysis.accesses import Access, Mode, constant_among
from cufc.analysis.captures import Captures, is_copyable
from cufc.analysis.liveness import Liveness
from cufc.analysis.paths import Path, Subscripts
from cufc.analysis.reductions import Updated
from cufc.analysis.summaries import Summaries
from cufc.diagnostics import Diagnostics, SourceError
from cufc.ir.types import Memory, Scalar, size_of
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.constants import count_of
from cufc.semantics.resolved import Level, Operator
from cufc.semantics.symbols import DerivedType, Type, Variable

_MOST_CHOSEN_BYTES = 128  # of a value that threads hand to each other


class Role(Flag):
    PRIVATE = 0
    FIRST_PRIVATE = auto()  # it starts from the host's value
    LAST_PRIVATE = auto()  # the host gets the value that the serial loop would leave
    REDUCED = auto()
    MAPPED = auto()  # the device reaches it where it is


@dataclass(eq=False)
class Kept:
    """A scalar, or a part of one, whose last value the host needs."""

    path: Path
    members: list[str]  # that lead to it from its datum
    setters: set[resolved.Statement]
    is_left_by_last: bool = False  # every iteration sets it, and none needs it first
    constant: typed.Expr | None = None  # all that is ever stored, so that the value shows a store
    extreme: Updated | None = None  # that chooses the iteration, if it is not the last


@dataclass(eq=False)
class Datum:
    place: typed.Designator  # as the host names it
    role: Role
    operator: Operator | None = None
    kept: list[Kept] = field(default_factory=list)
    is_repointed: bool = False  # each iteration has its own association


@dataclass
class Roles:
    captures: Captures
    is_serial: bool
    changed: dict[Path, Datum] = field(default_factory=dict)  # reductions come last
    others: dict[Path, Datum] = field(default_factory=dict)
    kept_indices: list[resolved.OffloadedLoop] = field(default_factory=list)
    runs_empty_loops: bool = False  # the host needs what is set between two of them

    def datum_of(self, place: typed.Designator) -> tuple[Datum, list[typed.Designator]] | None:
        """With the parts that are left to select. None if the launch hands nothing over."""
        path, root = paths.path_of(place), place.root.variable
        is_inside, own = self.captures.is_inside(root), len(place.parts())
        for count in reversed(range(1, len(path) + 1)):
            datum = self.changed.get(path[:count])
            is_reachable = not any(map(_is_holder, path[count:]))
            if datum and is_reachable and (not is_inside or len(path) - count < own):
                return datum, paths.chain_of(place)[count:]
        is_modules = root.scope.is_module and root.memory.device_reaches
        if is_inside or root.has(Attribute.PARAMETER) or root.scope.name == "cufc_builtins":
            return None
        if is_modules and (root,) not in self.captures.repointed:
            return None
        start = self.captures.captured(place)
        key = paths.path_of(start)
        if key not in self.others:
            role = Role.FIRST_PRIVATE if start.memory is Memory.HOST else Role.MAPPED
            self.others[key] = Datum(start, role, is_repointed=key in self.captures.repointed)
            _check_datum(self.others[key])
        return self.others[key], place.parts()[len(start.parts()) :]


def find_roles(
    region: resolved.Offload, summaries: Summaries, liveness: Liveness, diagnostics: Diagnostics
) -> Roles:
    finder = _Finder(region, summaries, liveness, diagnostics)
    roles = finder.roles()
    for statement in finder.code.graph.numbers:
        with diagnostics.recovering():
            for expr in statement.expressions():
                for place in roles.captures.evaluated_on_device(expr):
                    roles.datum_of(place)
    return roles


class _Finder:
    def __init__(
        self,
        region: resolved.Offload,
        summaries: Summaries,
        liveness: Liveness,
        diagnostics: Diagnostics,
    ) -> None:
        self.code = summaries.iteration_of(region)
        self._region = region
        self._accesses = summaries.accesses
        self._liveness = liveness
        self._diagnostics = diagnostics
        self._captures = Captures(region, self.code)
        self._is_one_thread = all(loop.level is Level.SEQUENTIAL for loop in region.loops)
        self._obstacles: list[str] = []  # to running its iterations at once

    def roles(self) -> Roles:
        region, captures = self._region, self._captures
        dependence.check_bounds(region, self.code, self._accesses, captures)
        updated = self._reductions()
        reduced = {path: each for path, each in updated.items() if not each.companions}
        writes = [
            each for each in self._host_accesses() if each.changes and each.path not in reduced
        ]
        data = self._private_data(writes)
        for path, datum in data.items():
            self._keep(
                path, datum, [each for each in writes if paths.is_within(each.path, path)], updated
            )
        kept = [each for datum in data.values() for each in datum.kept]
        if not self._is_one_thread:
            dependence.check_openings(region, self._accesses, reduced)
            self._check_carried(data, writes, updated, {*reduced, *(each.path for each in kept)})
        if self._obstacles and not self._is_one_thread:
            self._diagnostics.warn(
                region.location,
                f"this kernel loop runs on one thread, because {self._obstacles[0]}",
            )
        roles = Roles(captures, self._is_one_thread or bool(self._obstacles), data)
        for path, each in reduced.items():
            self._add_reduction(roles, path, each)
        for datum in data.values() if roles.is_serial else ():
            datum.role |= Role.FIRST_PRIVATE if Role.LAST_PRIVATE in datum.role else Role.PRIVATE
        between = {*resolved.statements_in(n for loop in region.loops for n in loop.opening)}
        roles.runs_empty_loops = any(each.setters & between for each in kept)
        roles.kept_indices = [loop for loop in region.loops if self._is_index_needed(loop)]
        return roles

    def _is_index_needed(self, loop: resolved.OffloadedLoop) -> bool:
        if not isinstance(loop.variable, typed.Designator) or not loop.variable.memory.host_reaches:
            return False
        return self._liveness.is_needed_after(self._region, paths.path_of(loop.variable), False)

    def _host_accesses(self) -> list[Access]:
        return [
            access
            for _, access in self.code.all()
            if not access.is_hidden
            and access.mode is not Mode.NAME
            and self._captures.is_host_data(access.place)
            and not any(
                step.memory is not Memory.HOST for step in access.path if isinstance(step, Variable)
            )
        ]

    def _reductions(self) -> dict[Path, Updated]:
        declared = {
            paths.path_of(place): Updated(place, operator)
            for operator, place in self._region.reductions
        }
        found = reductions.find_updated(self.code, self._captures.is_fixed) | declared
        for path, each in found.items():
            text = each.place.syntax.text
            if each.operator and each.place.category not in reductions.CATEGORIES[each.operator]:
                message = f"a kernel loop cannot reduce '{text}', which is {each.place.type}"
                raise SourceError(
                    each.place.location, message, "reduce numbers and logicals one by one"
                )
            is_named = not paths.has_subscripts(path)
            if not each.operator and is_named and not self._is_one_thread:
                raise SourceError(
                    each.place.location,
                    f"'{text}' carries a value from one iteration of the kernel loop to the next",
                    "set it before it is updated, use it only in a reduction with one operator, "
                    "or run the loop in order with <<<1, 1>>>",
                )
            self._obstacles += [each.obstacle] if each.operator and each.obstacle else []
        return {path: each for path, each in found.items() if each.operator}

    def _add_reduction(self, roles: Roles, path: Path, updated: Updated) -> None:
        place = self._captures.for_host(updated.place)
        if not roles.is_serial:
            roles.changed[path] = Datum(place, Role.REDUCED, updated.operator)
        elif self._captures.is_host_data(place):
            wholes = (
                datum for whole, datum in roles.changed.items() if paths.is_within(path, whole)
            )
            datum = next(wholes, None) or roles.changed.setdefault(path, Datum(place, Role.PRIVATE))
            datum.role = Role.FIRST_PRIVATE | Role.LAST_PRIVATE

    def _private_data(self, writes: list[Access]) -> dict[Path, Datum]:
        """One copy for each host scalar that is changed, or for an object used around it."""
        wholes = {paths.path_of(each): each for each in map(self._changed_scalar, writes)}
        for access in self._host_accesses():
            place = self._captures.for_host(access.place)
            if access.mode is Mode.READ and access.path[0] in {whole[0] for whole in wholes}:
                start = self._captures.captured(place)
                path = paths.path_of(start)
                if any(_is_copied_with(inner, path) for inner in wholes):
                    wholes.setdefault(path, start)
        return {
            path: Datum(place, Role.PRIVATE)
            for path, place in wholes.items()
            if not any(other != path and _is_copied_with(path, other) for other in wholes)
        }

    def _changed_scalar(self, write: Access) -> typed.Designator:
        """The scalar that holds what is written, short of any array."""
        place = self._captures.for_host(write.place)
        parts = place.parts()
        named = next(
            (
                at
                for at, part in enumerate(parts)
                if part.rank or not isinstance(part, typed.VariableRef | typed.ComponentRef)
            ),
            len(parts),
        )
        for count in reversed(range(1, named + 1)):
            if is_copyable(parts, count):
                return parts[count - 1]
        raise self._captures.refusal(place)

    def _keep(
        self, whole: Path, datum: Datum, writes: list[Access], updated: dict[Path, Updated]
    ) -> None:
        """Finds the parts of a datum that the host needs, and whether it needs the host's value."""
        cells = _cells(
            whole, datum.place.type, [_short_of_arrays(each.path, whole) for each in writes]
        )
        if cells != [whole] or self.code.may_start_unset(whole):
            datum.role |= Role.FIRST_PRIVATE
        for path in cells:
            is_always_set = self.code.is_always_set(path)
            if not self._liveness.is_needed_after(self._region, path, is_always_set):
                continue
            touching = [(node, each) for node, each in self.code.touching(path) if each.changes]
            setters = {
                self.code.graph.statements[node] for node, each in touching if each.sets(path)
            }
            members = [getattr(step, "name", str(step)) for step in path[len(whole) :]]
            kept = Kept(path, members, {each for each in setters if each})
            datum.kept.append(kept)
            datum.role |= Role.LAST_PRIVATE
            kept.is_left_by_last = is_always_set and Role.FIRST_PRIVATE not in datum.role
            kept.extreme = next(
                (u for key, u in updated.items() if u.companions and path in (key, *u.companions)),
                None,
            )
            self._check_kept(kept, datum, [each for _, each in touching], is_always_set)

    def _check_kept(
        self, kept: Kept, datum: Datum, writes: list[Access], is_always_set: bool
    ) -> None:
        last = kept.path[-1] if kept.members else None
        text = "%".join([datum.place.syntax.text, *kept.members])
        is_array = isinstance(last, Variable) and last.rank > 0
        uncertain = [each for each in writes if not each.sets(kept.path)]
        type = last.type if isinstance(last, Variable) else datum.place.type
        if is_array and uncertain and not self._is_one_thread:
            raise SourceError(
                uncertain[0].place.location,
                f"a kernel loop cannot change '{text}', which is an array in host memory",
                "make it device data, or declare work space in a BLOCK inside the loop",
            )
        if is_array or (not kept.is_left_by_last and _bytes_of(type) > _MOST_CHOSEN_BYTES):
            self._obstacles.append(
                f"'{text}' is needed afterwards, and is too large to choose among threads"
            )
        elif uncertain and not is_always_set:
            is_whole = all(each.path == kept.path for each in writes) and isinstance(type, Scalar)
            kept.constant = (
                constant_among(writes)
                if is_whole and getattr(type, "category", "") in ("logical", "integer")
                else None
            )
            datum.role |= Role.FIRST_PRIVATE
            if kept.constant is None:
                self._obstacles.append(
                    f"'{text}' is needed afterwards, and a call may or may not set it"
                )

    def _check_carried(
        self,
        data: dict[Path, Datum],
        writes: list[Access],
        updated: dict[Path, Updated],
        needed: set[Path],
    ) -> None:
        def is_steady(access: Access) -> bool:
            return self._captures.is_steady(access.path)

        scalars = {
            each.path: each.place
            for whole in data
            for each in writes
            if paths.is_within(each.path, whole)
            and each.path not in updated
            and not any(map(_is_array_step, each.path[len(whole) :]))
        }
        for path, place in scalars.items():
            if not self.code.carries(path, is_steady):
                continue
            text = place.syntax.text
            if dependence.reaches(self.code, path, needed):
                self._obstacles.append(
                    f"a result depends on the value that an earlier iteration left in '{text}'"
                )
            elif self.code.is_read_before_any_write(path):
                self._diagnostics.warn(
                    place.location,
                    f"each iteration of this kernel loop reads the host's value of '{text}', "
                    "not what "
                    "the one before set; with <<<1, 1>>> they run in order",
                )


def _check_datum(datum: Datum) -> None:
    place, whole = datum.place, datum.place.whole
    if whole and whole.rank and whole.has(Attribute.POLYMORPHIC):
        message = f"a kernel loop cannot use the polymorphic array '{place.syntax.text}'"
        raise SourceError(place.location, message, "put the loop within SELECT TYPE")
    if datum.is_repointed and place.memory is Memory.HOST:
        message = f"a kernel loop cannot change the host pointer '{place.syntax.text}'"
        raise SourceError(place.location, message, "declare it in a BLOCK inside the loop")


def _is_holder(step: paths.Step) -> bool:
    return isinstance(step, Variable) and step.holder is not None


def _is_array_step(step: paths.Step) -> bool:
    return isinstance(step, Subscripts) or (isinstance(step, Variable) and step.rank > 0)


def _is_copied_with(path: Path, whole: Path) -> bool:
    return paths.is_within(path, whole) and not any(map(_is_holder, path[len(whole) :]))


def _short_of_arrays(path: Path, whole: Path) -> Path:
    """Up to the first array within `whole`, which counts as one part."""
    for at in range(len(whole), len(path)):
        step = path[at]
        if isinstance(step, Subscripts):
            return path[:at]
        if isinstance(step, Variable) and step.rank:
            return path[: at + 1]
    return path


def _cells(path: Path, type: Type | None, written: list[Path]) -> list[Path]:
    """The changed parts of `path`, so small that each write covers one or misses it."""
    if not any(paths.is_within(path, each) or paths.is_within(each, path) for each in written):
        return []
    if not any(len(each) > len(path) and paths.is_within(each, path) for each in written):
        return [path]
    if not isinstance(type, DerivedType):
        return [cell for part in ("re", "im") for cell in _cells((*path, part), None, written)]
    parts = type.components.values()
    return [cell for part in parts for cell in _cells((*path, part), part.type, written)]


def _bytes_of(type: Type | None) -> int:
    """Roughly, as it leaves out padding."""
    if not isinstance(type, DerivedType):
        return size_of(type) if type else 0
    return sum(
        _MOST_CHOSEN_BYTES
        if part.holder
        else _bytes_of(part.type) * count_of(bounds_of(part) or [])
        for part in type.components.values()
    )
