"""The parts of a private scalar whose last values the host needs, and how each is found."""

from collections.abc import Iterator
from dataclasses import dataclass

from cufc.analysis import paths
from cufc.analysis.accesses import Access, constant_among
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path, Subscripts
from cufc.analysis.reductions import Updated
from cufc.ir.types import Scalar, size_of
from cufc.semantics import resolved, typed
from cufc.semantics.checker import bounds_of
from cufc.semantics.constants import count_of
from cufc.semantics.symbols import DerivedType, Type, Variable

_MOST_CHOSEN_BYTES = 128  # of a value that threads hand to each other


@dataclass(eq=False)
class Kept:
    """A scalar, or a part of one, whose last value the host needs."""

    path: Path
    members: list[str]  # that lead to it from its datum
    text: str
    setters: set[resolved.Statement]
    is_left_by_last: bool = False  # every iteration sets it, and none needs it first
    constant: typed.Expr | None = None  # all that is ever stored, so that the value shows a store
    extreme: Updated | None = None  # that chooses the iteration, if it is not the last
    element_store: Access | None = None  # if it is an array that is not set as a whole
    obstacle: str = ""  # why only one thread can find it


def changed_parts(place: typed.Designator, writes: list[Access]) -> list[Path]:
    """They are so small that each write covers one or misses it."""
    whole = paths.path_of(place)
    return [*_parts(whole, place.type, {_short_of_arrays(each.path, whole) for each in writes})]


def kept_part(code: Definitions, place: typed.Designator, path: Path, starts_set: bool) -> Kept:
    """`path` is a changed part of `place`, which may start each iteration from the host's value."""
    steps = path[len(paths.path_of(place)) :]
    members = [getattr(step, "name", str(step)) for step in steps]
    writes = [(node, each) for node, each in code.touching(path) if each.changes]
    setters = (code.graph.statements[node] for node, each in writes if each.sets(path))
    kept = Kept(path, members, "%".join([place.syntax.text, *members]), {*filter(None, setters)})
    is_always_set = code.is_always_set(path)
    kept.is_left_by_last = is_always_set and not starts_set
    uncertain = [each for _, each in writes if not each.sets(path)]
    component = steps[-1] if steps and isinstance(steps[-1], Variable) else None
    type = component.type if component else place.type
    is_array = component is not None and component.rank > 0
    if is_array or (not kept.is_left_by_last and rough_size_of(type) > _MOST_CHOSEN_BYTES):
        kept.element_store = uncertain[0] if is_array and uncertain else None
        kept.obstacle = (
            f"'{kept.text}' is needed afterwards, and is too large to choose among threads"
        )
    elif uncertain and not is_always_set:
        is_exact = isinstance(type, Scalar) and type.category in ("logical", "integer")
        if is_exact and all(each.path == path for _, each in writes):
            kept.constant = constant_among(each for _, each in writes)
        if kept.constant is None:
            kept.obstacle = f"'{kept.text}' is needed afterwards, and a call may or may not set it"
    return kept


def kept_element(code: Definitions, place: typed.Designator) -> Kept:
    """Of device data that the region only assigns, under this one name."""
    path = paths.path_of(place)
    setters = (code.graph.statements[node] for node, _ in code.touching(path))
    return Kept(path, [], place.syntax.text, {*filter(None, setters)}, code.is_always_set(path))


def _short_of_arrays(path: Path, whole: Path) -> Path:
    """Up to the first array within `whole`, which counts as one part."""
    for at in range(len(whole), len(path)):
        step = path[at]
        if isinstance(step, Subscripts):
            return path[:at]
        if isinstance(step, Variable) and step.rank:
            return path[: at + 1]
    return path


def _parts(path: Path, type: Type | None, written: set[Path]) -> Iterator[Path]:
    if not any(each != path and paths.is_within(each, path) for each in written):
        if any(paths.is_within(path, each) for each in written):
            yield path
    elif isinstance(type, DerivedType):
        for component in type.components.values():
            yield from _parts((*path, component), component.type, written)
    else:
        for part in ("re", "im"):
            yield from _parts((*path, part), None, written)


def rough_size_of(type: Type | None) -> int:
    """It leaves out padding."""
    if not isinstance(type, DerivedType):
        return size_of(type) if type else 0
    return sum(
        _MOST_CHOSEN_BYTES
        if part.holder
        else rough_size_of(part.type) * count_of(bounds_of(part) or [])
        for part in type.components.values()
    )
