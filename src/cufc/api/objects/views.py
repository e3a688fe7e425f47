"""What Python sees of a place: an object, an array of objects, or an array of records."""

import sys
from collections.abc import Iterator
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from cufc.api.arrays import Array, view_of
from cufc.api.conversion import PaddedView, converted, has_strings
from cufc.api.objects import swaps
from cufc.api.objects.places import ObjectPlace
from cufc.api.objects.roots import Root
from cufc.api.objects.types import Type
from cufc.api.views import has_numpys_padding, pad_strings


class Instance:
    """The base of `Object`, which needs all of this package."""

    __slots__ = ("__weakref__", "_place", "_variable")
    _place: ObjectPlace
    _variable: ObjectPlace | None  # while `_place` is a copy of it; see `as_read`


# So a pointer gives the very object that it was pointed at, with its Python subclass.
_owners: WeakValueDictionary[int, Instance] = WeakValueDictionary()


def attach(instance: Instance, place: ObjectPlace) -> None:
    object.__setattr__(instance, "_place", place)
    object.__setattr__(instance, "_variable", None)
    if place.is_whole:
        _owners[place.address] = instance


def owner_at(place: ObjectPlace) -> Instance | None:
    """The object of Python's own that is exactly this."""
    known = None if place.shape else _owners.get(place.address)
    if known is not None and known._place.table == place.table and known._place.is_whole:
        return known if known._place.type is place.type else None
    return None


def view(place: ObjectPlace | None) -> Any:
    if place is None:
        return None
    if place.shape:
        return ObjectArray(place)
    instance = owner_at(place) if place.array._storage.is_writable else None
    if instance is None:
        instance = object.__new__(place.type.cls)
        attach(instance, place)
    return instance


def as_read(place: ObjectPlace) -> Any:
    """A record of a variable. As NumPy's record it is a copy, but its attributes are a view's."""
    copy = place.array.to_host()
    copy.flags.writeable = False
    array = view_of(copy)
    assert array is not None
    instance = view(ObjectPlace(array, place.type, place.type.table, Root(array)))
    object.__setattr__(instance, "_variable", place)
    return instance


def follow(value: Any) -> Any:
    """From now on, a record that `as_read` gave is only a view."""
    if isinstance(value, Instance) and value._variable:
        attach(value, value._variable)
    return value


def place_of(value: Any, type: Type | None, title: str) -> ObjectPlace:
    """`value` where it lies, if it is of `type` or an extension. Records are converted."""
    if isinstance(value, Instance | ObjectArray):
        place = value._place
        if type is None or type in place.type.lineage():
            return place
        is_twin = place.type.full_name == type.full_name
        if not (is_twin and type.record is not None):
            other = " of another library" * is_twin
            raise TypeError(f"{title} must be a {type.name}, but is a {place.type.name}{other}")
    elif type is None or type.record is None:
        wanted = type.name if type else "Fortran object"
        raise TypeError(f"{title} must be a {wanted}, not {value.__class__.__name__}")
    is_view = isinstance(value, np.ndarray | Array) and value.dtype == type.record
    try:
        array = view_of(value if is_view else converted(value, type.record))
    except (TypeError, ValueError) as problem:
        raise TypeError(f"{title} must be a scalar of type({type.name}), but {problem}") from None
    assert array is not None
    if is_view and has_numpys_padding(array):
        if array.ndim or not array._storage.is_writable:
            return place_of(converted(np.asarray(array), type.record), type, title)
        pad_strings(array)  # it may be changed in place
    return ObjectPlace(array, type, type.table, Root(array))


def constant(value: Any, type: Type) -> Any:
    """Of a named constant, which is a read-only NumPy array of any rank."""
    return records(value, type) if value.ndim else view(place_of(value, type, type.name))


class ObjectArray:
    """A view of an array of objects. `a[i, j]` is `a(i+1, j+1)`, and slices are views."""

    __slots__ = ("_place",)

    def __init__(self, place: ObjectPlace) -> None:
        self._place = place

    def __repr__(self) -> str:
        return f"<cufc.ObjectArray {self.shape} of {self._place.type.name}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self._place.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._place.size

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def _select(self, key: Any) -> ObjectPlace:
        if isinstance(key, str):
            raise TypeError(
                "an array of objects takes integers and slices; name a component of one"
            )
        return self._place.part(self._place.array._select(key))

    def __getitem__(self, key: Any) -> Any:
        found = view(self._select(key))
        swaps.note_view(found._place)
        return found

    def __setitem__(self, key: Any, value: Any) -> None:
        part = self._select(key)
        part.type.cls._assign_to(part, value, sys._getframe(1))

    def tolist(self) -> list[Any]:
        return [each.tolist() if self.ndim > 1 else each for each in self]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a list of objects."""
        return list, (self.tolist(),)


class RecordView(PaddedView):
    """A NumPy view of records, whose elements are objects and whose fields are attributes too."""

    _type: Type | None = None

    def __array_finalize__(self, origin: Any) -> None:
        self._type = getattr(origin, "_type", None)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(part, np.void) and self._type and part.dtype == self._type.record:
            element = super().__getitem__((*key, ...) if isinstance(key, tuple) else (key, ...))
            found = view(place_of(element, self._type, "an element"))
            swaps.note_view(found._place)
            return found
        if isinstance(part, RecordView) and not part.dtype.names:
            return part.view(PaddedView if has_strings(part.dtype) else np.ndarray)
        return part

    def __getattr__(self, name: str) -> Any:
        if name.lower() in (self.dtype.names or ()):
            return self[name.lower()]
        raise AttributeError(f"an array has no attribute '{name}'", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.lower() in (self.dtype.names or ()) and not hasattr(np.ndarray, name):
            self[name.lower()] = value
        elif name == "_type" or hasattr(np.ndarray, name):
            super().__setattr__(name, value)
        else:
            raise AttributeError(f"an array has no attribute '{name}'")

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(value, Instance) and self.flags.writeable:
            if isinstance(element := self[key], Instance):
                element._place.type.cls._assign_to(element._place, value, sys._getframe(1))
                return
        is_records = self.dtype.names and not isinstance(key, str)
        has_objects = isinstance(value, Instance | list | dict)
        super().__setitem__(
            key, converted(value, self.dtype) if is_records and has_objects else value
        )


class CudaRecords(Array):
    """A view of records in CUDA memory, whose elements are objects."""

    __slots__ = ("_type",)
    _type: Type

    def __getitem__(self, key: Any) -> Any:
        part = self._select(key)
        if part.dtype != self.dtype:
            return part
        if part.ndim or key is ...:
            return records(part, self._type)
        return as_read(ObjectPlace(part, self._type, self._type.table, Root(part)))


def records(array: Any, type: Type) -> Any:
    """Of an array of any memory that holds records of `type`."""
    if array is None:
        return None
    found = CudaRecords(array._layout) if isinstance(array, Array) else array.view(RecordView)
    found._type = type
    return found
