"""The data of a region that may be one and the same, which only a run can tell.

The kernel has a copy of each host scalar, so a store through one name would not show through the
other. Nor would it for device data, if the C++ compiler were told that the addresses differ.
"""

from itertools import combinations, product

from cufc.analysis import aliasing, paths
from cufc.analysis.accesses import Access, Mode
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path
from cufc.analysis.roles import Datum, Role, Roles
from cufc.ir.types import Memory, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Variable, same_type


def must_lie_apart(
    region: resolved.Offload, roles: Roles
) -> list[tuple[typed.Designator, typed.Designator]]:
    """The region changes the first of each pair."""
    counters = (loop.variable for loop in region.loops)
    changed = {paths.path_of(each): each for each in counters if isinstance(each, typed.Designator)}
    changed |= {path: datum.place for path, datum in roles.changed.items()}
    written = [*filter(_is_exposed, changed.values())]
    read = [datum.place for datum in roles.others.values() if _is_exposed(datum.place)]
    pairs = [*combinations(written, 2), *product(written, read)]
    return [pair for pair in pairs if _may_share(*pair)]


def has_second_name(scalar: Access, region: resolved.Offload, code: Definitions) -> bool:
    """Whether a store must show through a scalar pointer or its like, or the other way round.

    The loops that a compute construct runs in parallel are proven or declared to have none.
    """
    if region.loops or not region.within or not _is_exposed(scalar.place):
        return False
    return any(
        (_is_overlay(scalar.path) or _is_overlay(other.path))
        and (code.is_changed(scalar.path) or other.changes)
        and not other.is_hidden
        and _is_exposed(other.place)
        and _may_share(scalar.place, other.place)
        for _, other in code.all()
    )


def _is_overlay(path: Path) -> bool:
    """Whether it is a scalar that may lie anywhere in other data."""
    last = path[-1]
    if not isinstance(last, Variable) or last.rank:
        return False
    return last.has(Attribute.POINTER, Attribute.EQUIVALENCE) or last.cray_pointer is not None


def find_aliases(region: resolved.Offload, roles: Roles, code: Definitions) -> None:
    """Whether it may reach device data that it changes from two of the addresses that it gets."""
    data = [datum for datum in roles.others.values() if datum.role is Role.MAPPED]
    handed = [paths.path_of(datum.place) for datum in data]
    reached = [*handed, *_found_by_kernel(roles, code, {*handed})]
    pairs = {
        (min(at, other), max(at, other))
        for at, one in enumerate(reached)
        if code.is_changed(one)
        for other in range(len(reached))
        if other != at and _may_be_one(one, reached[other])
    }
    is_hidden = roles.captures.hides_aliases([datum.place for datum in data])
    roles.has_aliases = bool(pairs) or is_hidden
    is_comparable = all(at < len(data) and _has_extent(data[at]) for pair in pairs for at in pair)
    if region.within and is_comparable and not (is_hidden or _makes_aliases(roles, code)):
        roles.separable = [datum for datum in data if not _is_volatile(datum)]
        roles.doubtful_pairs = [(data[one], data[other]) for one, other in sorted(pairs)]


def _has_extent(datum: Datum) -> bool:
    return not (datum.place.whole and datum.place.whole.is_assumed_size)


def _is_volatile(datum: Datum) -> bool:
    return paths.root_of(paths.path_of(datum.place)).has(Attribute.VOLATILE)


def _makes_aliases(roles: Roles, code: Definitions) -> bool:
    """By pointers of its own, or by a result that it stores in place."""
    if any(datum.place.memory is not Memory.HOST for datum in roles.changed.values()):
        return True
    escapes = any(each.escapes and not each.is_atomic for _, each in code.all())
    return escapes or bool(roles.captures.repointed)


def _found_by_kernel(roles: Roles, code: Definitions, named: set[Path]) -> set[Path]:
    found: set[Path] = set()
    for _, access in code.all():
        root = paths.root_of(access.path) if access.is_hidden else access.place.root.variable
        if root.scope.is_module and (root.memory.device_reaches or access.is_hidden):
            found.add((root,))
        if paths.follows_pointer(access.path[1:]) and access.mode is not Mode.NAME:
            is_handed = any(each in named for each in (access.path, *paths.containing(access.path)))
            if not (is_handed or roles.captures.is_host_data(access.place)):
                found.add(access.path)
    return found


def _may_be_one(one: Path, other: Path) -> bool:
    """Whatever leads to two different allocatables, each has memory of its own."""
    mine, theirs = _owner_of(one), _owner_of(other)
    if mine is not theirs and _owns_its_memory(mine) and _owns_its_memory(theirs):
        return False
    return aliasing.may_alias(one, other)


def _owner_of(path: Path) -> Variable:
    holders = (step for step in reversed(path) if isinstance(step, Variable) and step.holder)
    return next(holders, paths.root_of(path))


def _owns_its_memory(variable: Variable) -> bool:
    is_lent = variable.has(Attribute.DUMMY) and variable.has(Attribute.TARGET)
    is_overlaid = variable.has(Attribute.EQUIVALENCE)
    return not (is_lent or is_overlaid or aliasing.is_indirect((variable,)))


def _is_exposed(place: typed.Designator) -> bool:
    """Whether it is host data that another path can reach."""
    path = paths.path_of(place)
    root = paths.root_of(path)
    return place.memory is Memory.HOST and (
        root.has(Attribute.TARGET, Attribute.EQUIVALENCE)
        or root.cray_pointer is not None
        or paths.follows_pointer(path)
        or paths.has_subscripts(path)
    )


def _may_share(one: typed.Designator, other: typed.Designator) -> bool:
    mine, theirs = paths.path_of(one), paths.path_of(other)
    if paths.is_part_of(mine, theirs) or paths.is_part_of(theirs, mine):
        return False  # the roles allow for that
    common = sum(mine[: at + 1] == theirs[: at + 1] for at in range(len(mine)))
    if common and not paths.follows_pointer(mine[common:] + theirs[common:]):
        return paths.overlap(mine, theirs)
    roots = paths.root_of(mine), paths.root_of(theirs)
    ignores_types = any(root.has(Attribute.EQUIVALENCE) or root.cray_pointer for root in roots)
    have_no_parts = all(
        isinstance(x.type, Scalar) and x.category != "complex" for x in (one, other)
    )
    if have_no_parts and not (ignores_types or same_type(one.type, other.type)):
        return False
    return aliasing.may_alias(mine, theirs)
