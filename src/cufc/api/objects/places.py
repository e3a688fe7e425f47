"""Where an object or an array of objects lies, and how one is made."""

import ctypes
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from cufc.api import runtime, storage
from cufc.api.arrays import Array, view_of
from cufc.api.exchange import Layout, strides_of
from cufc.api.fortran_data import native_descriptor, read_descriptor
from cufc.api.objects.roots import Owner, Root, Within, shared_storage, was_released
from cufc.api.objects.types import Field, Type, table_at, table_in, type_with
from cufc.api.storage import MEMORIES, Held
from cufc.api.streams import DEFAULT

WORD = struct.Struct("P")


@dataclass(eq=False)
class ObjectPlace:
    """Objects in memory, with their dynamic type and what keeps them alive."""

    array: Array  # of any rank; it holds the memory
    type: Type
    table: int  # of the dynamic type
    root: Root
    lower_bounds: tuple[int, ...] = ()
    allocatable: Any = None  # the Component that it is all of

    @property
    def address(self) -> int:
        return self.array.address

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    @property
    def size(self) -> int:
        return self.array.size

    @property
    def is_whole(self) -> bool:
        """Whether it is all of an allocation that Python owns."""
        root = self.root
        if not (isinstance(root, Owner) and root.is_owner):
            return False
        return (root.address, root.table, root.shape) == (self.address, self.table, self.shape)

    @property
    def has_ended(self) -> bool:
        """Then what its allocatable and pointer components say is out of date."""
        return self.type.record is None and was_released(self.address)

    def require_alive(self) -> None:
        if self.has_ended:
            raise ValueError(f"this {self.type.name} has been deallocated")

    def part(self, array: Array) -> "ObjectPlace":
        return replace(self, array=array, lower_bounds=(), allocatable=None)

    def addresses(self) -> Iterator[int]:
        """Of its elements, in Fortran's order."""
        return addresses_in(self.address, self.shape, self.array.strides)

    def elements(self) -> Iterator["ObjectPlace"]:
        return (self.part(self.array._view(at, (), ())) for at in self.addresses())

    def as_type(self, type: Type) -> "ObjectPlace":
        """The part that it has inherited from `type`."""
        array = self.array._view(self.address, self.shape, self.array.strides, type.element)
        return replace(self, array=array, type=type, table=type.table, allocatable=None)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """Its fixed components and its descriptors, on which declared bounds may depend."""
        return np.asarray(self.as_type(self.type).array).view(_fixed_parts(self.type))


@cache
def _fixed_parts(type: Type) -> np.dtype[Any]:
    parents = {each.name: (_fixed_parts(each), 0) for each in list(type.lineage())[1:]}
    descriptors = {
        name: (("i8", (5 + 3 * field["rank"],)), field["offset"])
        for name, field in type.fields.items()
        if field["holder"] and field["rank"]
    }
    parts = (
        descriptors
        | {
            name: ((base, tuple(field["shape"][::-1])), field["offset"])
            for name, field in type.fields.items()
            if not field["holder"] and (field["class"] or isinstance(field["type"], str))
            for base in [_fixed_parts(declared_type(field)) if field["class"] else field["type"]]
        }
        | parents
    )
    formats, offsets = ([each[side] for each in parts.values()] for side in (0, 1))
    layout = {"names": [*parts], "formats": formats, "offsets": offsets}
    return np.dtype(layout | {"itemsize": type.size})  # type: ignore[call-overload,no-any-return]


def addresses_in(first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Iterator[int]:
    found = [first]
    for extent, stride in zip(shape, strides, strict=True):
        found = [at + step * stride for step in range(extent) for at in found]
    return iter(found)


def declared_type(field: Field) -> Type:
    type: Type = field["catalog"][field["class"]]
    return type


def word_at(address: int) -> int:
    return ctypes.c_void_p.from_address(address).value or 0


def element_of(type: Type, table: int) -> np.dtype[Any]:
    return type.element if table == type.table else np.dtype(f"V{table_at(table).size or 1}")


def place_in(field: Field, at: int, within: Within) -> ObjectPlace | None:
    """What the variable or component at `at` holds."""
    if field["holder"] and not word_at(at):
        return None
    table = table_in(field, at) if field["is_polymorphic"] else declared_type(field).table
    if field["is_polymorphic"] and field["holder"] and field["class"]:
        # ALLOCATE does not set the dynamic type of an empty array.
        is_empty = not all(read_descriptor(at, field["rank"], 1, False)[1])
        if is_empty and not type_with(table, may_be_undefined=True):
            table = declared_type(field).table
    type = type_with(table) if field["is_polymorphic"] else declared_type(field)
    if type is None:
        raise TypeError(f"'{field['name']}' holds a value that is not of a module's derived type")
    element, shape = element_of(type, table), tuple(field["shape"])
    found = at, shape, strides_of(shape, type.size, "F"), tuple(field["lower_bounds"])
    if field["holder"]:
        has_span = field["holder"] == "pointer" and not field["is_polymorphic"]
        found = read_descriptor(at, field["rank"], element.itemsize, has_span)
    array = Array(Layout(*found[:3], element, Held(found[0], within)))
    return ObjectPlace(array, type, table, within.root, found[3])


def holder_of(field: Field, place: ObjectPlace | None) -> bytes:
    """What an allocatable, a pointer or a CLASS dummy holds, to stand for `place`."""
    rank = field["rank"]
    if place is None:
        held = bytes(WORD.size * (5 + 3 * rank if rank else 1))
    elif rank:
        array = place.array
        held = native_descriptor(
            array.address, array.dtype, array.shape, array.strides, place.lower_bounds
        )
    else:
        held = WORD.pack(place.address)
    if not field["is_polymorphic"]:
        return held
    if not field["class"]:
        return held + WORD.pack(place.table if place else 0) + WORD.pack(0)
    return held + WORD.pack((place or declared_type(field)).table)


def owning(
    address: int, type: Type, table: int, shape: tuple[int, ...], memory: str
) -> ObjectPlace:
    """Python takes over this allocation."""
    root, element = Owner(address, type, table, shape), element_of(type, table)
    held = Held(address, Within(memory, True, root, None))
    strides = strides_of(shape, element.itemsize, "F")
    return ObjectPlace(Array(Layout(address, shape, strides, element, held)), type, table, root)


def made(
    type: Type, shape: tuple[int, ...] = (), memory: str = "host", table: int = 0
) -> ObjectPlace:
    """New objects with their default values."""
    table = table or type.table
    element, defaults = element_of(type, table), table and table_at(table).defaults
    size = max(math.prod(shape) * element.itemsize, 1)
    address, _ = storage.allocate(size, MEMORIES.index(memory))
    place = owning(address, type, table, shape, memory)
    values = ctypes.string_at(defaults, table_at(table).size) if defaults else b""
    values = values.ljust(element.itemsize, b"\0")
    if memory == "host":
        ctypes.memmove(address, values * place.size, len(values) * place.size)
    else:
        place.array._copy_from(raw(values, element))
    return place


def raw(values: bytes, element: np.dtype[Any]) -> Array:
    array = view_of(np.frombuffer(values, element).reshape(()))
    assert array is not None
    return array


def before_fortran(place: ObjectPlace) -> None:
    """Lets host code, and the default stream, use all that the objects reach."""
    place.array._storage.wait()
    if runtime.state().is_gpu and place.type.record is None:
        for is_writable in (True, False):
            shared = shared_storage("device", is_writable)
            reads = place.type.described["host_reads_cuda_data"]
            shared.wait() if reads else shared.join(DEFAULT)


def span_of(array: Array) -> range:
    reaches = [(n - 1) * step for n, step in zip(array.shape, array.strides, strict=True) if n]
    down, up = sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)
    return range(array.address + down, array.address + up + max(array.dtype.itemsize, 1))
