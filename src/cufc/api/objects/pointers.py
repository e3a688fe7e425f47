"""Keeps alive what Python points a pointer component at, also after Fortran copies the pointer."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cufc.api.arrays import Array
from cufc.api.exchange import strides_of
from cufc.api.fortran_data import read_descriptor
from cufc.api.objects.places import (
    ObjectPlace,
    addresses_in,
    declared_type,
    span_of,
    word_at,
)
from cufc.api.objects.roots import Keeper, Path, Root
from cufc.api.objects.types import Type, table_at, table_in, type_with
from cufc.api.storage import Held, Storage


def keeper_for(array: Array, root: Root | None, value: Any = None) -> Keeper:
    """For a pointer in `root`. It holds no NumPy view, which would hide a cycle from Python."""
    storage = _origin_of(array)
    if not isinstance(storage, Held):
        return Keeper(span_of(array), storage, is_fortrans=False, value=value).watch_over(storage)
    owner, keeper = storage.owner if isinstance(storage.owner, Path) else (storage.owner, None)
    if keeper and array.address in keeper.span:
        return keeper
    owner = None if owner is root else owner
    return Keeper(span_of(array), owner, is_fortrans=True).watch_over(storage)


def _origin_of(array: Array) -> Storage:
    base = array._storage.owner
    while isinstance(base, np.ndarray):
        base = base.base
    found = getattr(base, "storage", None)
    return found if isinstance(found, Held) else array._storage


def adopt(place: ObjectPlace, keepers: Iterable[Keeper]) -> list[Keeper]:
    """Its root keeps those that its pointers now lead to. Gives the others."""
    candidates = list(dict.fromkeys(keepers))
    if not (candidates and place.type.described["has_pointers"]) or place.has_ended:
        return []
    used = set()
    for address in place.addresses():
        for at in _pointers_in(place.type, address):
            target = word_at(at)
            if keeper := next((each for each in candidates if target in each.span), None):
                used.add(keeper)
                if keeper.owner is not place.root:
                    place.root.kept[at] = keeper
    return [each for each in candidates if each not in used]


def adopt_copy(copy: ObjectPlace, sources: Iterable[Root]) -> None:
    """It has the pointers of objects in `sources`."""
    roots = list(dict.fromkeys(sources))
    adopt(copy, (keeper for root in roots for keeper in root.keepers))
    share_targets(copy, roots)


def share_targets(place: ObjectPlace, sources: Iterable[Root]) -> None:
    """Its pointers may lead where those of `sources` do."""
    others = [root for root in sources if root is not place.root]
    if others and points_anywhere(place):
        for root in others:
            place.root.share_targets_with(root)


def points_anywhere(place: ObjectPlace) -> bool:
    if not place.type.described["has_pointers"] or place.has_ended:
        return False
    return any(word_at(at) for each in place.addresses() for at in _pointers_in(place.type, each))


def follow_exchanges(place: ObjectPlace) -> None:
    """Fortran may have pointed one pointer of this object at the target of another."""
    kept, fields = place.root.kept, place.type.fields.values()
    all_at = [place.address + each["offset"] for each in fields if each["holder"] == "pointer"]
    keepers = [kept[key] for at in all_at for key in (at, -at) if key in kept]
    for at in all_at:
        if not (at in kept and word_at(at) in kept[at].span):
            if found := next((each for each in keepers if word_at(at) in each.span), None):
                kept |= {-at: kept[at]} if at in kept else {}  # another pointer may lead to it
                kept[at] = found


def _pointers_in(type: Type, address: int) -> Iterator[int]:
    """The addresses of the pointers in an object and in all that it owns. None is followed."""
    pending = [(type, address)]
    while pending:
        type, address = pending.pop()
        for field in type.fields.values() if type.described["has_pointers"] else ():
            at = address + field["offset"]
            if field["holder"] == "pointer":
                yield at
            elif field["class"] and field["memory"] == "host":
                pending += _owned_in(field, at)


def _owned_in(field: dict[str, Any], at: int) -> list[tuple[Type, int]]:
    type, shape = declared_type(field), tuple(field["shape"])
    size = type.size
    if field["holder"] and not word_at(at):
        return []
    if field["is_polymorphic"]:
        table = table_in(field, at)
        type, size = type_with(table) or type, table_at(table).size
    if not type.described["has_pointers"]:
        return []
    found = at, shape, strides_of(shape, size, "F")
    if field["holder"]:
        found = read_descriptor(at, field["rank"], size, False)[:3]
    return [(type, each) for each in addresses_in(*found)]
