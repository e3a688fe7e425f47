"""Fortran's assignment of objects. The value that is replaced is finalized."""

import ctypes
from dataclasses import replace
from types import FrameType
from typing import Any

import numpy as np

from cufc.api.arrays import view_of
from cufc.api.objects import pointers, swaps
from cufc.api.objects.copying import copy_into, copy_of, defined_assignment
from cufc.api.objects.places import (
    ObjectPlace,
    before_fortran,
    holder_of,
    made,
    owning,
    span_of,
)
from cufc.api.objects.roots import Owner, Root
from cufc.api.objects.types import Field, Type
from cufc.api.objects.views import Instance, ObjectArray, place_of, view


def _is_list(value: Any, type: Type | None) -> bool:
    """A tuple is one too, unless it may be a record."""
    return isinstance(value, list if type and type.record is not None else list | tuple)


def listed(value: Any, type: Type | None, title: str) -> tuple[list[ObjectPlace], tuple[int, ...]]:
    """The objects in nested lists, in Fortran's order, and their shape."""
    if not _is_list(value, type):
        place = place_of(value, type, title)
        return list(place.elements()) if place.shape else [place], place.shape
    rows = [listed(item, type, title) for item in value]
    if len({shape for _, shape in rows}) > 1:
        raise ValueError(f"{title} cannot take lists of different lengths")
    places = [each for column in zip(*(row for row, _ in rows), strict=True) for each in column]
    return places, (len(rows), *(rows[0][1] if rows else ()))


def _copy_of(
    value: Any, field: Field, type: Type | None, old: ObjectPlace | None, caller: FrameType | None
) -> ObjectPlace:
    """In new memory. `type` is the declared one."""
    title = f"'{field['name']}'"
    if _is_list(value, type):
        items, shape = listed(value, type, title)
        lower_bounds: tuple[int, ...] = ()
    else:
        items = [swaps.as_it_was_read(place_of(value, type, title), caller)]
        shape, lower_bounds = items[0].shape, items[0].lower_bounds
    is_whole = len(items) == 1 and items[0].shape == shape
    if old and not shape:
        shape, lower_bounds = old.shape, old.lower_bounds
    if len(shape) != field["rank"]:
        raise ValueError(f"{title} has rank {field['rank']}, but this value has {len(shape)}")
    if field["is_polymorphic"] and items:
        if len({each.table for each in items}) > 1:
            raise TypeError(f"the elements of {title} must all have one type")
        fresh = made(items[0].type, shape, field["memory"], items[0].table)
    elif type is None:
        raise TypeError(f"an empty list does not tell the type of {title}")
    else:
        fresh = made(type, shape, field["memory"].replace("constant", "device"))
    for to, item in zip([fresh] if is_whole else fresh.elements(), items, strict=True):
        copy_into(to, item)
    pointers.adopt_copy(fresh, (item.root for item in items))
    return replace(fresh, lower_bounds=lower_bounds)


def object_array(objects: list[Any]) -> ObjectArray:
    """A new array with copies of the objects in nested lists, which all have one type."""
    title = "cufc.object_array"
    _, shape = listed(objects, None, title)
    if not shape:
        raise TypeError(f"{title} takes a list of objects, not one alone")
    field = {"name": title, "rank": len(shape), "is_polymorphic": True, "memory": "host"}
    return ObjectArray(_copy_of(objects, field, None, None, None))


def assign(old: ObjectPlace, value: Any, name: str, caller: FrameType | None) -> None:
    """In place. With no caller, it gives a new object its first value."""
    if not old.array._storage.is_writable:
        raise AttributeError(f"'{name}' is protected")
    old.require_alive()
    if old.table != old.type.table:
        raise TypeError(f"'{name}' has a type that Python has no class for")
    if caller and (defined := defined_assignment(old, value)):
        if isinstance(value, Instance):
            source = swaps.as_it_was_read(value._place, caller)
            value = view(copy_of(source) if _may_lie_in(old, source) else source)
        swaps.keep(old, lambda: copy_of(old), caller)
        defined(view(old), value)
        return
    field = {"name": name, "rank": len(old.shape), "is_polymorphic": False, "memory": "host"}
    _replace(old, _copy_of(value, field, old.type, old, caller), name, caller)


def _may_lie_in(old: ObjectPlace, source: ObjectPlace) -> bool:
    """Then a defined assignment could change its right side before it has read that."""
    has_objects = any(each["holder"] and each["class"] for each in old.type.fields.values())
    return source.address in span_of(old.array) or (
        has_objects and source.root.beyond is old.root.beyond
    )


def _replace(old: ObjectPlace, fresh: ObjectPlace, name: str, caller: FrameType | None) -> None:
    """Afterwards `fresh` has the old value, which ends with it."""
    assert isinstance(fresh.root, Owner)
    if fresh.shape != old.shape:
        raise ValueError(f"cannot assign an array of shape {fresh.shape} to '{name}' {old.shape}")
    before_fortran(old)
    if old.type.size:
        bytes_ = np.dtype(f"V{old.array.dtype.itemsize}")
        to, source = (
            each._view(each.address, each.shape, each.strides, bytes_)
            for each in (old.array, fresh.array)
        )
        before = view_of(to.to_host())
        assert before is not None
        to._copy_from(source)
        source._copy_from(before)
    arriving, fresh.root.kept = list(fresh.root.kept.values()), {}
    pointers.adopt(fresh, old.root.kept.values())
    _forget_pointers_in(old)
    pointers.adopt(old, arriving)
    pointers.share_targets(old, [fresh.root])
    fresh.root.needs_finalizing = caller is not None
    if old.array.is_contiguous():
        swaps.keep(old, lambda: fresh, caller)


def _forget_pointers_in(place: ObjectPlace) -> None:
    span = span_of(place.array) if place.array.is_contiguous() else range(0)
    for at in [at for at in place.root.kept if at in span]:
        del place.root.kept[at]


def assign_allocatable(
    field: Field, at: int, old: ObjectPlace | None, root: Root, value: Any, caller: FrameType | None
) -> None:
    """It takes the shape and the dynamic type of the value. None deallocates it."""
    type = field["catalog"][field["class"]] if field["class"] else None
    if old and value is not None and not (old.shape or field["is_polymorphic"]):
        return assign(old, value, field["name"], caller)
    fresh = None if value is None else _copy_of(value, field, type, old, caller)
    if old and fresh and (old.shape, old.table) == (fresh.shape, fresh.table):
        if old.array.memory == fresh.array.memory == "host":
            return _replace(old, fresh, field["name"], caller)
    held = holder_of(field, fresh)
    ctypes.memmove(at, held, len(held))
    if old:
        before_fortran(old)
        dropped = owning(old.address, old.type, old.table, old.shape, old.array.memory)
        pointers.adopt(dropped, root.kept.values())
        _forget_pointers_in(old)
        swaps.keep(old, lambda: dropped, caller)
    if fresh:
        fresh.root.give_up()
        root.kept |= fresh.root.kept
        if pointers.points_anywhere(fresh):
            root.share_targets_with(fresh.root)
    return None
