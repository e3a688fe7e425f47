"""Copies objects as Fortran's assignment does, into new ones that have their default values.

The routine in a type's table ignores defined assignment. It also copies a recursive allocatable
only one level deep, and cuts arrays of a deferred length short. So those parts are hidden from it,
and are copied here.
"""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cufc.api import runtime, storage
from cufc.api.fortran_data import read_descriptor
from cufc.api.objects.places import (
    WORD,
    ObjectPlace,
    before_fortran,
    declared_type,
    holder_of,
    made,
    place_in,
    word_at,
)
from cufc.api.objects.roots import Within
from cufc.api.objects.types import Field, Type, table_in, type_with
from cufc.api.objects.views import view

Pair = tuple[ObjectPlace, ObjectPlace]  # a new object, and its source


def defined_assignment(to: ObjectPlace, value: Any) -> Any:
    """The procedure that `to = value` calls, if there is one."""
    method = getattr(to.type.cls, "_defined_assignment", None)
    if method is None or to.shape or to.array.memory == "device":
        return None
    return method.for_exactly(view(to), value)


def copy_of(source: ObjectPlace) -> ObjectPlace:
    fresh = made(source.type, source.shape, "host", source.table)
    copy_into(fresh, source)
    return replace(fresh, lower_bounds=source.lower_bounds)


def copy_into(fresh: ObjectPlace, source: ObjectPlace) -> None:
    """A scalar goes to each element."""
    source.require_alive()
    if fresh.table == fresh.type.table != source.table:
        source = source.as_type(fresh.type)
    pending = [(fresh, source)]
    while pending:  # a list may be longer than Python's stack
        pending += _copy(*pending.pop())


def _copy(fresh: ObjectPlace, source: ObjectPlace) -> Iterator[Pair]:
    """Gives the parts that are left to copy."""
    type = fresh.type
    is_on_host = "device" not in (fresh.array.memory, source.array.memory)
    is_exact = fresh.table == type.table
    needs_routine = type.described["needs_destroying"] or type.described["is_copied_in_parts"]
    if is_exact and not (needs_routine and is_on_host):
        if type.size:
            fresh.array._copy_from(source.as_type(type).array)
        return
    before_fortran(source)
    fresh.array._storage.wait()
    if is_exact and type.described["is_copied_in_parts"]:
        origins = source.elements() if source.shape else [source] * fresh.size
        for to, origin in zip(fresh.elements(), origins, strict=True):
            if defined := defined_assignment(to, view(origin)):
                defined(view(to), view(origin))
            else:
                yield from _copy_in_parts(to, origin)
    else:
        addresses = source.addresses() if source.shape else [source.address] * fresh.size
        for origin_at, address in zip(addresses, fresh.addresses(), strict=True):
            _copy_by_table(fresh, origin_at, address)


def _copy_by_table(fresh: ObjectPlace, source: int, to: int) -> None:
    if fresh.table:
        runtime.call("cufc_python_copy_object", fresh.table, source, to)
    elif fresh.type.described["needs_destroying"]:
        raise TypeError(f"Python cannot copy the private type '{fresh.type.name}' by itself")
    else:
        ctypes.memmove(to, source, fresh.type.size)


def _copy_in_parts(to: ObjectPlace, source: ObjectPlace) -> Iterator[Pair]:
    rest = ctypes.create_string_buffer(ctypes.string_at(source.address, to.type.size))
    fields, hidden = dict(to.type.fields), []
    for ancestor in list(to.type.lineage())[1:]:
        inherited = to.as_type(ancestor), source.as_type(ancestor)
        if defined_assignment(inherited[0], view(inherited[1])):
            fields = {name: each for name, each in fields.items() if name not in ancestor.fields}
            hidden.append((0, ancestor.size))
            yield inherited
            break
    parts = [each for each in fields.values() if _is_apart(each, source.address + each["offset"])]
    hidden += [(each["offset"], each["room"]) for each in parts]
    for offset, size in hidden:
        ctypes.memmove(ctypes.addressof(rest) + offset, to.address + offset, size)
    _copy_by_table(to, ctypes.addressof(rest), to.address)
    for field in parts:
        if field["type"] == "S":
            _copy_strings(field, to.address, source.address)
        else:
            yield _parts_of(field, to, source)


def _is_apart(field: Field, at: int) -> bool:
    if field["holder"] == "pointer" or (field["holder"] and not word_at(at)):
        return False
    if field["type"] == "S":
        return bool(field["rank"]) and field["memory"] == "host"
    type: Type | None = declared_type(field) if field["class"] else None
    if field["is_polymorphic"]:
        type = type_with(table_in(field, at))
        type = type if type and type.table == table_in(field, at) else None
    return bool(type and type.described["is_copied_in_parts"])


def _parts_of(field: Field, to: ObjectPlace, source: ObjectPlace) -> Pair:
    """An allocatable of `to` is allocated like that of `source`."""

    def part_of(whole: ObjectPlace) -> ObjectPlace:
        memory = field["memory"] if field["holder"] else whole.array.memory
        at, within = whole.address + field["offset"], Within(memory, True, whole.root, None)
        part = place_in(field, at, within)
        assert part
        return part

    origin = part_of(source)
    if field["holder"]:
        fresh = made(origin.type, origin.shape, field["memory"], origin.table)
        held = holder_of(field, replace(fresh, lower_bounds=origin.lower_bounds))
        ctypes.memmove(to.address + field["offset"], held, len(held))
        fresh.root.give_up()
    return part_of(to), origin


def _copy_strings(field: Field, to: int, source: int) -> None:
    at, length = field["offset"], word_at(source + field["length_offset"])
    first, shape, *_ = read_descriptor(source + at, field["rank"], length, False)
    size = length * math.prod(shape)
    address, _ = storage.allocate(max(size, 1), storage.MEMORIES.index("host"))
    ctypes.memmove(address, first, size)
    ctypes.memmove(to + at, source + at, field["room"])
    ctypes.memmove(to + at, WORD.pack(address), WORD.size)
    ctypes.memmove(to + field["length_offset"], WORD.pack(length), WORD.size)
