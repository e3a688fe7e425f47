"""Dummy arguments and results of derived types."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cufc.api.arguments import Data
from cufc.api.arrays import Array
from cufc.api.dummies import Call, Dummy
from cufc.api.extents import evaluator
from cufc.api.objects import pointers
from cufc.api.objects.assignment import listed
from cufc.api.objects.copying import copy_of
from cufc.api.objects.places import (
    Place,
    before_fortran,
    declared_type,
    holder_of,
    made,
    owning,
    place_in,
    word_at,
)
from cufc.api.objects.roots import Owner, Root, Within, end_dropped_objects, shared_storage
from cufc.api.objects.types import Type, catalog_of
from cufc.api.objects.views import Instance, ObjectArray, follow, owner_at, place_of, view
from cufc.api.streams import DEFAULT

_MANAGED = ("managed", "unified")
_NOTHING = object()  # an unallocated or disassociated argument


@dataclass
class _Gathered(Place):
    """The bytes of the objects in a list, side by side for one call."""

    items: list[Place] = field(default_factory=list)

    def exchange(self, is_back: bool) -> None:
        for address, item in zip(self.addresses(), self.items, strict=True):
            pair = (item.address, address) if is_back else (address, item.address)
            ctypes.memmove(*pair, item.type.size)


class _OfDerivedType(Dummy):
    absent = 0

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        self._field = described | {"catalog": catalog_of(library)}
        self.type = declared_type(self._field) if described["class"] else None  # for CLASS(*)
        self.dtype = self.type.record if self.type else None
        self._may_change = described["intent"] != "in"
        self._copies_records = False  # that it cannot change in place, and returns the copy

    def take(self, value: Any) -> Any:
        rank = self.described["rank"]
        if rank and isinstance(value, list | tuple) and not self.described["holder"]:
            place: Place = self._gathered(list(value))
        else:
            place = self._variable_of(value) or place_of(value, self.type, self.title)
        if len(place.shape) != rank:
            raise TypeError(f"{self.title} has rank {rank}, but this value has {len(place.shape)}")
        self._check(place)
        if rank and not self.described["is_polymorphic"] and place.type is not self.type:
            raise TypeError(f"{self.title} cannot take an array of the extension {place.type.name}")
        if self.described["is_contiguous"] and not place.array.is_contiguous():
            raise ValueError(f"{self.title} must be contiguous; pass a list of its elements")
        return place

    def has_type_of(self, value: Any) -> bool:
        return isinstance(value, Instance | ObjectArray) and value._place.type is self.type

    def _variable_of(self, value: Any) -> Place | None:
        """A record that was read from one stands for it, unless that has changed since."""
        variable = value._variable if isinstance(value, Instance) else None
        if not variable or variable.array.memory == "device":
            return None
        is_aimed_at = self.position in self.described["targets"]
        is_same = variable.array.to_host().tobytes() == value._place.array.to_host().tobytes()
        is_taken = self.type is None or self.type in variable.type.lineage()
        return variable if is_taken and (is_aimed_at or is_same) else None

    def _check(self, place: Place) -> None:
        place.require_alive()
        if place.array.memory == "device":
            raise TypeError(f"{self.title} is host data, but this is on the device")
        if self.described["memory"] in _MANAGED and place.array.memory not in _MANAGED:
            raise TypeError(f"{self.title} is managed data, but this object is in host memory")
        is_changed = self.described["intent"] in ("out", "inout") and not self._copies_records
        if is_changed and not place.array._storage.is_writable:
            raise ValueError(f"{self.title} is not intent(in), but this object is read-only")

    def _gathered(self, values: list[Any]) -> _Gathered:
        items, shape = listed(values, self.type, self.title)
        if len({each.table for each in items}) > 1:
            raise TypeError(f"the elements of {self.title} must all have one type")
        if self._may_change and len({each.address for each in items}) < len(items):
            raise ValueError(f"{self.title} may be changed, so no object can be in it twice")
        for item in items:
            self._check(item)
        if not (items or self.type):
            raise TypeError(f"an empty list does not tell the type of {self.title}")
        room = self._made(shape, items[0].type if items else None)
        assert isinstance(room.root, Owner)
        room.root.needs_finalizing = False
        return _Gathered(room.array, room.type, room.type.table, room.root, items=items)

    def _made(self, shape: tuple[int, ...] = (), type: Type | None = None) -> Place:
        return made(type or declared_type(self._field), shape, self.described["memory"])

    def _adopt(self, place: Place, call: Call) -> None:
        """Fortran may have pointed its components at other arguments, or copied their pointers."""
        if not place.type.described["has_pointers"]:
            return
        places = [each for each in call.taken if isinstance(each, Place)]
        places += [item for each in places for item in getattr(each, "items", ())]
        keepers = [keeper for each in places for keeper in each.root.kept.values()]
        objects = []
        for taken in (call.taken[at] for at in self.described["targets"]):
            if isinstance(taken, Array):
                keepers.append(pointers.keeper_for(taken, place.root))
            elif isinstance(taken, Place) and taken.root is not place.root:
                objects.append(pointers.keeper_for(taken.array, place.root))
                objects[-1].instance = owner_at(taken)
        # An object may be linked in behind pointers, which cannot be followed safely.
        for keeper in set(objects).intersection(pointers.adopt(place, keepers + objects)):
            place.root.kept[-keeper.span.start] = keeper

    def _ended(self) -> None:
        shared_storage("device", True).after_use(DEFAULT)
        end_dropped_objects()


class ObjectDummy(_OfDerivedType):
    """Fortran works on the object itself. A TYPE scalar with intent(out) is made and returned."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure, library)
        self.is_array = bool(described["rank"])
        is_exact_scalar = not (described["rank"] or described["is_polymorphic"])
        self.is_given = not (is_exact_scalar and described["intent"] == "out")
        self.may_be_given = not self.is_given
        is_record = is_exact_scalar and self.dtype is not None
        self._copies_records = is_record and described["intent"] == "inout"
        self.is_returned = not self.is_given or self._copies_records

    def before(self, taken: Any, call: Call) -> Any:
        place = taken or self._made()
        given = call.values[self.position]
        if self._may_change and getattr(given, "_variable", None) is place:
            follow(given)
        is_exact_record = self.dtype is not None and not self.described["is_polymorphic"]
        is_lent = isinstance(given, Instance) or getattr(given, "shape", None) == ()
        is_lent = is_lent and place.array._storage.is_writable
        if taken and is_exact_record and self._may_change and not is_lent:
            place = self._made()
            place.array._copy_from(taken.as_type(place.type).array)
        before_fortran(place)
        if isinstance(place, _Gathered):
            place.exchange(is_back=False)
        if not (self.described["is_polymorphic"] or self.described["is_assumed_shape"]):
            return place, None
        whole = place.part(place.array)
        return place, ctypes.create_string_buffer(holder_of(self._field, whole))

    def slot(self, taken: Any) -> Any:
        place, holder = taken
        return ctypes.addressof(holder) if holder else place.address

    def abandon(self, taken: Any) -> None:
        if isinstance(taken[0], _Gathered) and self._may_change:
            taken[0].exchange(is_back=True)

    def after(self, taken: Any, call: Call) -> Any:
        place = taken[0]
        self.abandon(taken)
        for each in getattr(place, "items", [place]) if self._may_change else ():
            self._adopt(each, call)
        self._ended()
        return view(place) if self.is_returned else None


def without_outputs(
    dummies: list[Dummy], arguments: Sequence[Any], keywords: dict[str, Any]
) -> tuple[list[Any], dict[str, Any], dict[str, Any]]:
    """Sets apart the objects that are passed for intent(out) dummies, which may be left out."""
    rest, outputs = list(arguments), {}
    names = {dummy.name for dummy in dummies if dummy.may_be_given}
    given = [dummy for dummy in dummies if dummy.is_given]
    at = 0
    for dummy in dummies:
        if dummy.is_given:
            at += 1
        elif at < len(rest) and isinstance(rest[at], Instance):
            is_next_ones = at < len(given) and "class" in given[at].described
            if len(rest) > len(given) or not is_next_ones:
                outputs[dummy.name] = rest.pop(at)
    outputs |= {key.lower(): value for key, value in keywords.items() if key.lower() in names}
    return (
        rest,
        {key: value for key, value in keywords.items() if key.lower() not in names},
        outputs,
    )


class HeldObjectDummy(_OfDerivedType):
    """An allocatable or a pointer. Unless it is intent(in), its last value is returned."""

    for_none = _NOTHING

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure, library)
        self.is_given, self.is_returned = described["intent"] != "out", self._may_change
        self._is_allocatable = described["holder"] == "allocatable"
        if self.is_optional:
            self.for_none = None

    def take(self, value: Any) -> Any:
        if value is _NOTHING:
            return value
        if self.described["rank"] and isinstance(value, list) and self._is_allocatable:
            return self._gathered(value)
        return super().take(value)

    def before(self, taken: Any, call: Call) -> Any:
        place = taken if isinstance(taken, Place) else None
        if place and (component := self._component_of(place)):
            before_fortran(place)
            return place, (ctypes.c_char * 1).from_address(component.at)
        if place and self.type and not self.described["is_polymorphic"]:
            place = place if place.type is self.type else place.as_type(self.type)
        if isinstance(place, _Gathered):
            place.exchange(is_back=False)
        # Fortran may deallocate it, and so gets a copy of what is part of something else.
        is_part = place and (isinstance(place, _Gathered) or not place.is_whole)
        if place and is_part and self._is_allocatable and self._may_change:
            place = copy_of(place)
        if place:
            before_fortran(place)
        return place, ctypes.create_string_buffer(holder_of(self._field, place))

    def _component_of(self, place: Place) -> Any:
        """The allocatable that it is all of, if Fortran could pass that for this dummy."""
        component = place.allocatable
        if not (component and self._is_allocatable and component.still_holds(place)):
            return None
        keys = "class", "is_polymorphic", "memory"
        return component if all(component.field[k] == self.described[k] for k in keys) else None

    def _is_component(self, taken: Any) -> bool:
        given, holder = taken
        return bool(
            given and given.allocatable and given.allocatable.at == ctypes.addressof(holder)
        )

    def slot(self, taken: Any) -> Any:
        return ctypes.addressof(taken[1])

    def abandon(self, taken: Any) -> None:
        given, holder = taken
        if self._is_component(taken):
            return
        if given and self._is_allocatable and word_at(ctypes.addressof(holder)) != given.address:
            given.root.give_up()  # it was deallocated, or moved

    def after(self, taken: Any, call: Call) -> Any:
        given, holder = taken
        self.abandon(taken)
        self._ended()
        if self._is_component(taken):
            value = given.allocatable.get()
            if value is not None:
                self._adopt(value._place, call)
            return value
        is_same = given and word_at(ctypes.addressof(holder)) == given.address
        if is_same and (self._is_allocatable or not given.shape):
            self._adopt(given, call)
            return view(given)
        return self._output(ctypes.addressof(holder), call) if self.is_returned else None

    def _output(self, at: int, call: Call) -> Any:
        # A pointer may lead into any of the arguments.
        arguments = None if self._is_allocatable else (call.values, call.taken)
        place = place_in(self._field, at, Within("host", True, Root(arguments), None))
        if place and self._is_allocatable:
            lower_bounds = place.lower_bounds
            place = owning(place.address, place.type, place.table, place.shape, "host")
            place.lower_bounds = lower_bounds
            self._adopt(place, call)
        return view(place)


class ObjectResult(HeldObjectDummy):
    absent: Any = b""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure, library)
        self._extents = [evaluator(each, library) for each in described["extents"]]

    def before(self, taken: Any, call: Call) -> Any:
        shape = tuple(max(extent(call.taken), 0) for extent in self._extents)
        place = self._made(shape) if shape else None
        is_argument = self.described["passing"] == "address"
        return place, is_argument and ctypes.create_string_buffer(holder_of(self._field, place))

    def slot(self, taken: Any) -> Any:
        return ctypes.addressof(taken[1]) if taken[1] else b""

    def after(self, taken: Any, call: Call) -> Any:
        self._ended()
        place, descriptor = taken
        value = descriptor or ctypes.c_char.from_buffer(call.slots, self.described["offset"])
        if self.described["holder"]:
            return self._output(ctypes.addressof(value), call)
        if place is None:
            place = self._made()
            ctypes.memmove(place.address, ctypes.addressof(value), place.type.size)
        self._adopt(place, call)
        return view(place)


class KernelObject(Data):
    """An object that has allocatables or pointers. A kernel reaches it only in managed memory."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        self._type = catalog_of(library)[described["class"]]
        as_bytes = {"type": self._type.element.str, "memory": "managed"}
        super().__init__(described | as_bytes, procedure)

    def take(self, value: Any) -> Any:
        place = place_of(value, self._type, self.title)
        place.require_alive()
        if place.array.memory not in _MANAGED:
            raise TypeError(f"{self.title} must be a variable or a component that is managed")
        return super().take(place.as_type(self._type).array)
