"""The host scalars of a region that may be one and the same, which only a run can tell.

The kernel has a copy of each, so a store through one name would not show through the other.
"""

from itertools import combinations, product

from cufc.analysis import aliasing, paths
from cufc.analysis.roles import Roles
from cufc.ir.types import Memory, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import same_type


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
