"""Finalizes objects, and frees what they own.

The routine in a type's table goes wrong for an array component whose elements have allocatable
objects: it takes the elements for those objects. Such a type is ended here, a component at a time.
"""

import ctypes
import math
from collections.abc import Iterator

import numpy as np

from cufc.api import runtime, storage
from cufc.api.exchange import strides_of
from cufc.api.fortran_data import native_descriptor, read_descriptor
from cufc.api.objects.types import Field, Type, table_at, table_in, type_with

_Objects = tuple[Type | None, int, int, tuple[int, ...]]  # as `end_objects` takes them


def end_objects(type: Type | None, table: int, address: int, shape: tuple[int, ...]) -> None:
    """They are contiguous, and `table` is their dynamic type."""
    pending = [_end(type, table, address, shape)]
    while pending:  # a list may be longer than Python's stack
        if inner := next(pending[-1], None):
            pending.append(_end(*inner))
        else:
            pending.pop()


def _end(type: Type | None, table: int, address: int, shape: tuple[int, ...]) -> Iterator[_Objects]:
    """Gives the parts that must end before it goes on."""
    if type and type.table == table and (type.described["is_ended_in_parts"] or not table):
        own = type.described["components"][bool(type.parent) :]
        for at in (address + index * type.size for index in range(math.prod(shape))):
            for field in own:
                yield from _end_component(type, field, at + field["offset"])
            if type.parent:
                yield type.parent, type.parent.table, at, ()
    elif table and table_at(table).end:
        element = np.dtype(f"V{table_at(table).size or 1}")
        strides = strides_of(shape, element.itemsize, "F")
        descriptor = native_descriptor(address, element, shape, strides)
        if status := runtime.status_of("cufc_python_end_objects", table, descriptor):
            runtime.fail(status)


def _end_component(owner: Type, field: Field, at: int) -> Iterator[_Objects]:
    is_allocatable = field["holder"] == "allocatable"
    address = ctypes.c_void_p.from_address(at).value if is_allocatable else at
    if field["holder"] == "pointer" or not address:
        return
    shape = read_descriptor(at, field["rank"], 1, False)[1] if is_allocatable else field["shape"]
    if field["is_polymorphic"]:
        table = table_in(field, at)
        yield type_with(table), table, address, tuple(shape)
    elif field["class"] and field["memory"] != "device":
        inner = owner.catalog[field["class"]]
        yield inner, inner.table, address, tuple(shape)
    if is_allocatable:
        storage.release(address)
