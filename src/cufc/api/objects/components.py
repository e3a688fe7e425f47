"""Reads and assigns one component of an object, or a module variable of a derived type."""

import ctypes
from types import FrameType
from typing import Any

import numpy as np

from cufc.api import storage, swaps, views
from cufc.api.arguments import Data, Scalar
from cufc.api.arrays import Array, as_source, view_of
from cufc.api.exchange import Layout, strides_of
from cufc.api.fortran_data import dtype_of, native_descriptor
from cufc.api.objects import assignment, pointers, procedure_pointers
from cufc.api.objects import swaps as object_swaps
from cufc.api.objects.places import WORD, ObjectPlace, declared_type, holder_of, place_in, word_at
from cufc.api.objects.roots import Beyond, Path, Root, Within
from cufc.api.objects.types import Field
from cufc.api.objects.views import follow, owner_at, place_of, records, view
from cufc.api.storage import Owned
from cufc.api.variables import Variable


class _Values(Variable):
    """Numbers, strings or records, which a component holds as a module variable does."""

    def __init__(self, component: "Component", type: Any) -> None:
        self._described = component.field | {"type": type, "is_protected": False}
        self._dtype, self._module = dtype_of(type), component.owner
        self._at, self._storage = component.at, component.within
        self._memory = component.within.memory

    def _home(self) -> int:
        return self._at


class Component:
    def __init__(
        self, field: Field, at: int, owner: str, root: Root, memory: str, is_writable: bool
    ) -> None:
        """`memory` and `is_writable` are those of the place at `at`."""
        self.field, self.at, self.owner, self._root = field, at, owner, root
        self._whole: ObjectPlace | None = None  # the object that has it
        self.title, self._is_writable = f"'{field['name']}' of {owner}", is_writable
        self.is_pointer = field["holder"] == "pointer"
        self.keeper = root.kept.get(at) if self.is_pointer else None
        memory = field["memory"] if field["holder"] else memory
        self.within = Within(memory, is_writable or self.is_pointer, root, self.keeper)
        self.has_objects = bool(field["class"] or field["is_polymorphic"])
        self._record = None
        if field["class"] and field["rank"] and not field["is_polymorphic"]:
            self._record = declared_type(field).described["record"]

    @classmethod
    def of(cls, place: ObjectPlace, field: Field) -> "Component":
        held, at = place.array._storage, place.address + field["offset"]
        if field["holder"]:
            held.wait()
        if field["holder"] == "pointer" and place.root.kept:
            pointers.follow_exchanges(place)
        component = cls(field, at, place.type.name, place.root, held.memory, held.is_writable)
        component._whole = place
        return component

    def still_holds(self, place: ObjectPlace) -> bool:
        return not (self._whole and self._whole.has_ended) and word_at(self.at) == place.address

    @property
    def _length_at(self) -> int:
        return int(self.at - self.field["offset"] + self.field["length_offset"])

    def values(self) -> _Values:
        type = self._record or self.field["type"]
        if type is None:
            raise AttributeError(f"{self.title} is {self.field['spelled']}, which NumPy lacks")
        return _Values(self, f"S{word_at(self._length_at)}" if type == "S" else type)

    def place(self) -> ObjectPlace | None:
        place = place_in(self.field, self.at, self.within)
        if place and self.is_pointer:
            place.root = self._root.beyond
        return place

    def array(self) -> tuple[Array | None, tuple[int, ...]]:
        """With its lower bounds."""
        return self.values()._array()

    def get(self) -> Any:
        field = self.field
        if "interface" in field:
            return procedure_pointers.read(field, word_at(self.at))
        if field["holder"] and not word_at(self.at):
            return None
        if self._record:
            return records(self.values().get(), declared_type(field))
        if self.has_objects:
            place = self.place()
            if place and self.keeper and isinstance(self.keeper.owner, Root):
                if place.address in self.keeper.span:
                    place.root = self.keeper.root or self.keeper.owner
                    place.array._storage.owner = Path(self.keeper.owner, self.keeper)
            if place and field["holder"] == "allocatable":
                place.allocatable = self
            found = view(place)
            if not self.is_pointer:
                object_swaps.note_view(found._place)
            return found
        if field["type"] == "S" and not field["rank"]:
            text = ctypes.string_at(word_at(self.at), word_at(self._length_at))
            return text.decode(errors="replace")
        if isinstance(field["type"], dict) and not field["rank"] and self.within.memory == "host":
            return np.asarray(self.array()[0]).view(np.recarray)[()]  # such as a dim3
        return self.values().get()

    def set(self, value: Any, caller: FrameType, is_first: bool = False) -> None:
        """Fortran's assignment, but a pointer is pointed at an array or an object."""
        field, later = self.field, None if is_first else caller
        if not self._is_writable:
            raise AttributeError(f"{self.title} is protected, or otherwise read-only")
        if "interface" in field:
            self.write(WORD.pack(procedure_pointers.address_of(value, field, self.owner)))
        elif self.has_objects and (not self._record or self._is_finalized()):
            if self.is_pointer:
                self._point_at_objects(value)
            elif field["holder"]:
                assignment.assign_allocatable(
                    field, self.at, self.place(), self._root, value, later
                )
            elif place := self.place():
                assignment.assign(place, value, field["name"], later)
        elif value is None and field["holder"]:
            self._empty()
        elif field["type"] == "S":
            self._set_strings(value)
        elif self.is_pointer:
            self._point_at_values(value, caller)
        else:
            self.values().set(value, caller)

    def _is_finalized(self) -> bool:
        """Of an array of records, whose bytes are otherwise just copied."""
        is_own = self.within.memory == "host" and not self.is_pointer
        return is_own and declared_type(self.field).described["needs_destroying"]

    def write(self, held: bytes) -> None:
        ctypes.memmove(self.at, held, len(held))

    def hold(self, array: Array, lower_bounds: tuple[int, ...]) -> None:
        """Makes an allocatable or a pointer stand for `array`."""
        address = array.address or array.dtype.alignment
        shape, strides = array.shape, array.strides
        described = native_descriptor(address, array.dtype, shape, strides, lower_bounds)
        self.write(described if shape else WORD.pack(address))
        if self.field["type"] == "S":
            self.set_length(array.dtype.itemsize)

    def set_length(self, length: int) -> None:
        ctypes.memmove(self._length_at, WORD.pack(length), WORD.size)

    def _empty(self) -> None:
        address = word_at(self.at)
        self.write(WORD.pack(0))
        self._root.kept.pop(self.at, None)
        if address and not self.is_pointer:
            storage.release(address)

    def _set_strings(self, value: Any) -> None:
        """Of a deferred length, which becomes that of the longest."""
        texts = np.asarray(value, object)
        if not all(isinstance(each, str | bytes) for each in texts.flat):
            raise TypeError(f"{self.title} takes strings, not {value!r:.40}")
        if texts.ndim != self.field["rank"]:
            raise ValueError(f"{self.title} has rank {self.field['rank']}, not {texts.ndim}")
        encoded = [each if isinstance(each, bytes) else each.encode() for each in texts.flat]
        length = max(map(len, encoded), default=0)
        padded = np.array([each.ljust(length) for each in encoded], f"S{length or 1}")
        given, (old, lower_bounds) = view_of(value), self.array()
        if old is None or old.shape != texts.shape or self.is_pointer:
            lower_bounds = () if given is None else swaps.lower_bounds_of(given)
        self.take(as_source(padded.reshape(texts.shape), padded.dtype), lower_bounds)
        self.set_length(length)

    def copy_of(self, source: Array) -> Array:
        memory = Owned(max(source.nbytes, 1), self.within.memory, None)
        strides = strides_of(source.shape, source.dtype.itemsize, "F")
        array = Array(Layout(memory.address, source.shape, strides, source.dtype, memory))
        array._copy_from(source)
        return array

    def take(self, source: Array, lower_bounds: tuple[int, ...]) -> None:
        """Makes an allocatable or a pointer stand for a new copy of `source`."""
        array = self.copy_of(source)
        self._empty()
        self.hold(array, lower_bounds)
        if self.is_pointer:
            self._root.kept[self.at] = pointers.keeper_for(array, self._root)
        else:
            assert isinstance(array._storage, Owned)
            array._storage.address = 0  # Fortran frees it

    def _point_at_values(self, value: Any, caller: FrameType) -> None:
        values = self.values()
        if view_of(value) is not None:
            return self.point_at(value)
        if not self.field["rank"]:
            value = np.array(Scalar(values._described, self.owner).take(value), values._dtype)
        source = as_source(value, values._dtype)
        if word_at(self.at) and not source.ndim:
            values.set(value, caller)
        elif source.ndim != self.field["rank"]:
            raise ValueError(f"{self.title} has rank {self.field['rank']}, not {source.ndim}")
        else:
            self.take(source, ())
        return None

    def point_at(self, value: Any, lower_bounds: tuple[int, ...] = ()) -> None:
        """The array must be one that Fortran could change through a dummy like this pointer."""
        as_dummy = self.values()._described | {"intent": "inout", "is_assumed_shape": False}
        array = Data(as_dummy, self.owner).take(value)
        if not self.field["rank"]:
            array = array._view(array.address, (), ())
        views.pad_strings(array)
        old, old_bounds = self.array()
        if old is not None and old._layout[:3] == array._layout[:3]:  # as after +=
            lower_bounds = lower_bounds or old_bounds
        self._root.kept[self.at] = pointers.keeper_for(array, self._root, value)
        self.hold(array, lower_bounds or swaps.lower_bounds_of(array))

    def _point_at_objects(self, value: Any) -> None:
        type = declared_type(self.field) if self.field["class"] else None
        self.point_at_place(None if value is None else place_of(follow(value), type, self.title))

    def point_at_place(self, place: ObjectPlace | None) -> None:
        if place is None:
            self._root.kept.pop(self.at, None)
            return self.write(holder_of(self.field, None))
        place.require_alive()
        if len(place.shape) != self.field["rank"]:
            raise ValueError(f"{self.title} has rank {self.field['rank']}, not {len(place.shape)}")
        if not place.array._storage.is_writable:
            raise ValueError(f"{self.title} cannot point at protected data")
        if (place.array.memory == "device") != (self.within.memory == "device"):
            raise TypeError(f"{self.title} cannot point at {place.array.memory} memory")
        if place.shape and not self.field["is_polymorphic"]:
            if place.table != declared_type(self.field).table:
                raise TypeError(f"{self.title} cannot point at an array of an extended type")
        keeper = pointers.keeper_for(place.array, self._root)
        if keeper.owner is not None:
            keeper.instance = keeper.instance or owner_at(place)
        if isinstance(place.root, Beyond):
            keeper.root = keeper.root or place.root
        self._root.kept[self.at] = keeper
        return self.write(holder_of(self.field, place))
