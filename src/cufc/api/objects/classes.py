"""The class of each derived type."""

import copyreg
import sys
from collections.abc import Iterator
from types import FrameType, MethodType
from typing import Any

import numpy as np

from cufc.api.conversion import converted
from cufc.api.objects import assignment, pickling, pointers
from cufc.api.objects.components import Component
from cufc.api.objects.copying import copy_into
from cufc.api.objects.methods import methods_of, takes, with_object_first
from cufc.api.objects.places import ObjectPlace, made, word_at
from cufc.api.objects.types import Field, Type
from cufc.api.objects.views import Instance, attach, follow
from cufc.api.signatures import fortran_name

_OF_DTYPES = (
    "names", "fields", "itemsize", "alignment", "descr", "kind", "type", "str", "char", "base",
    "hasobject", "isalignedstruct", "isnative", "newbyteorder",
)  # fmt: skip
_OF_RECORDS = ("dtype", "item", "tolist", "tobytes")


class ObjectClass(type):
    """A type without allocatables or pointers also stands for its structured dtype."""

    _type: Type

    @property
    def dtype(cls) -> np.dtype[Any]:
        if cls._type.record is None:
            raise TypeError(f"{cls.__name__} has no dtype; make a list of its objects instead")
        return cls._type.record

    def __getitem__(cls, name: str) -> np.dtype[Any]:
        return cls.dtype[name]

    def __getattr__(cls, name: str) -> Any:
        if name in _OF_DTYPES and cls._type.record is not None:
            return getattr(cls.dtype, name)
        if not name.startswith("_") and (known := fortran_name(name, dir(cls))) != name:
            return getattr(cls, known)
        raise AttributeError(f"{cls.__name__} has no public '{name}'", name=name, obj=cls)


copyreg.pickle(ObjectClass, pickling.reduced_class)


class Object(Instance, metaclass=ObjectClass):
    """A value of a Fortran derived type, or a view of one. Its components are its attributes."""

    __slots__ = ()
    __array_priority__ = 1  # so that a NumPy scalar leaves `2 * x` to a bound operator
    _type: Type

    def __init__(self, /, *arguments: Any, **keywords: Any) -> None:
        """As in Fortran, a generic of the type's name comes before the structure constructor."""
        type = self._type
        constructor = type.constructor
        if constructor and takes(constructor, *arguments, **keywords):
            result = constructor(*arguments, **keywords)
            if not (isinstance(result, Object) and type in result._place.type.lineage()):
                raise TypeError(f"this specific of {type.name} does not give a {type.name}")
            if self.__class__ is type.cls:
                object.__setattr__(self, "__class__", result.__class__)
            return attach(self, result._place)
        if type.described["is_abstract"]:
            raise TypeError(f"{type.name} is abstract")
        if not type.table:
            raise TypeError(f"{type.name} is private")
        attach(self, made(type))
        try:
            for field, value in _components_given(type, arguments, keywords):
                Component.of(self._place, field).set(value, sys._getframe(), is_first=True)
        except (TypeError, ValueError) as problem:
            if constructor:
                problem.add_note(f"No specific takes them either:\n{constructor.__doc__}")
            raise
        return None

    def _field(self, given: str) -> Field | None:
        fields = {} if given.startswith("_") else self._place.type.public_fields
        return fields.get(fortran_name(given, fields))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if field := self._field(name):
            follow(self)
            if field["holder"] and self._place.has_ended:
                return None
            value = Component.of(self._place, field).get()
            if value is not None and (passed := field.get("interface", {}).get("passed")):
                return MethodType(with_object_first(value, passed), self)
            return value
        if name in _OF_RECORDS and self._place.type.record is not None:
            return getattr(self._as_record(), name)
        if (known := fortran_name(name, dir(self.__class__))) != name:
            return getattr(self, known)
        raise AttributeError(f"{self._type.name} has no public '{name}'", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        if field := self._field(name):
            follow(self)._place.require_alive()
            Component.of(self._place, field).set(value, sys._getframe(1))
        elif self.__class__ is self._type.cls:
            raise AttributeError(f"{self._type.name} has no public component '{name}'")
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._place.type.public_fields]

    def __repr__(self) -> str:
        place = self._place
        if place.has_ended:
            return f"<deallocated {place.type.name}>"
        names = (name for name in place.type.fields if name in place.type.public_fields)
        shown = (f"{name}={self._summary_of(place.type.fields[name])}" for name in names)
        return f"{self.__class__.__name__}({', '.join(shown)})"

    def _summary_of(self, field: Field) -> str:
        """No pointer is followed, since its target may be gone."""
        if field["holder"] and not word_at(self._place.address + field["offset"]):
            return "None"
        if field["holder"] == "pointer" or (field["holder"] and field["type"] is None):
            return f"<{field['holder']}>"
        try:
            value = Component.of(self._place, field).get()
        except AttributeError:
            return f"<{field['spelled']}>"
        return f"<array {value.shape}>" if field["rank"] else repr(value)

    @staticmethod
    def _assign_to(place: ObjectPlace, value: Any, caller: FrameType) -> None:
        assignment.assign(place, value, place.type.name, caller)

    def __copy__(self) -> "Object":
        """Fortran's copy: allocatables are copied, and pointers keep their targets."""
        place, copy = self._place, object.__new__(self.__class__)
        fresh = made(place.type, table=place.table)
        copy_into(fresh, place)
        pointers.adopt_copy(fresh, [place.root])
        attach(copy, fresh)
        getattr(copy, "__dict__", {}).update(getattr(self, "__dict__", {}))
        return copy

    __deepcopy__ = pickling.deep_copy
    __reduce__ = pickling.reduced
    __setstate__ = pickling.restore

    # A type that has a dtype also acts as a NumPy record.

    def _as_array(self) -> Any:
        if self._place.type.record is None:
            raise TypeError(f"{self._type.name} is no record: it has allocatables or pointers")
        return self._place.array

    def _as_view(self) -> Any:
        return follow(self)._as_array()

    def _as_record(self) -> Any:
        return self._as_array()._value()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self._place.type.record is None:
            holder = np.empty((), object)
            holder[()] = self
            return holder
        return np.asarray(self._place.array.to_host(), dtype)

    def __getitem__(self, key: str | int) -> Any:
        array = self._as_array()
        part = array[key if isinstance(key, str) else array.dtype.names[key]]
        if not part.ndim:
            return part._value()
        return np.asarray(part) if part.memory == "host" else part

    def __setitem__(self, key: str | int, value: Any) -> None:
        array = self._as_view()
        array[key if isinstance(key, str) else array.dtype.names[key]] = value

    def __len__(self) -> int:
        return len(self._as_array().dtype.names)

    def __bool__(self) -> bool:
        return True

    def __float__(self) -> float:
        """NumPy asks for this when it stores an object in an element."""
        name = self._type.name
        raise TypeError(f"a {name} is not a number; for an element of a NumPy array, use tuple(x)")

    __int__ = __float__

    def __eq__(self, other: object) -> bool:
        """Records are equal by value, and other objects if they are the same."""
        place = self._place
        if place.type.record is None:
            is_twin = isinstance(other, Object) and other._place.type is place.type
            return is_twin and other._place.address == place.address  # type: ignore[attr-defined]
        try:
            return bool(self._as_record() == converted(other, place.type.record))
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        if self._place.type.record is not None:
            raise TypeError(f"unhashable type: '{self._type.name}'")
        return hash(self._place.address)


def _components_given(
    type: Type, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Iterator[tuple[Field, Any]]:
    fields = type.public_fields
    order = [name for name in type.fields if name in fields]
    if len(arguments) > len(order):
        raise TypeError(f"{type.name} takes ({', '.join(order)}), but got {len(arguments)} values")
    given = dict(zip(order, arguments, strict=False))
    for keyword, value in keywords.items():
        name = fortran_name(keyword, fields)
        if name in given or name not in fields:
            problem = "got two values for" if name in given else "has no public"
            raise TypeError(f"{type.name} {problem} component '{name}'")
        given[name] = value
    return ((fields[name], value) for name, value in given.items())


def class_of(type: Type) -> Any:
    names = [name for name in type.fields if name in type.public_fields]
    members = {
        "__slots__": (),
        "__module__": type.described["module"],
        "__doc__": f"Fortran type {type.name}: {', '.join(names)}",
        "_type": type,
        **dict(methods_of(type)),
    }
    return ObjectClass(type.name, (type.parent.cls if type.parent else Object,), members)
