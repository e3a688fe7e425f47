"""Allocatable and pointer dummies of derived types, and results of derived types."""

import ctypes
from typing import Any

from cufc.api.dummies import Call
from cufc.api.extents import evaluator
from cufc.api.objects import pointers
from cufc.api.objects.copying import copy_of
from cufc.api.objects.dummies import Gathered, OfDerivedType
from cufc.api.objects.places import (
    ObjectPlace,
    before_fortran,
    holder_of,
    owning,
    place_in,
    word_at,
)
from cufc.api.objects.roots import Root, Within
from cufc.api.objects.types import table_in
from cufc.api.objects.views import view

_NOTHING = object()  # an unallocated or disassociated argument


class HeldObjectDummy(OfDerivedType):
    """An allocatable or a pointer. Unless it is intent(in), its last value is returned."""

    for_none = _NOTHING

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure, library)
        self.is_given, self.is_returned = described["intent"] != "out", self._may_change
        self._is_allocatable = described["holder"] == "allocatable"

    def take(self, value: Any) -> Any:
        if value is _NOTHING:
            return value
        if self.described["rank"] and isinstance(value, list) and self._is_allocatable:
            return self._gathered(value)
        return super().take(value)

    def before(self, taken: Any, call: Call) -> Any:
        place = taken if isinstance(taken, ObjectPlace) else None
        if place and (component := self._component_of(place)):
            before_fortran(place)
            return place, (ctypes.c_char * 1).from_address(component.at)
        if place and self.type and not self.described["is_polymorphic"]:
            place = place if place.type is self.type else place.as_type(self.type)
        if isinstance(place, Gathered):
            place.exchange(is_back=False)
        # Fortran may deallocate it, and so gets a copy of what is part of something else.
        is_part = place and (isinstance(place, Gathered) or not place.is_whole)
        if place and is_part and self._is_allocatable and self._may_change:
            sources = [each.root for each in getattr(place, "items", [place])]
            place = copy_of(place)
            pointers.adopt_copy(place, sources)
        if place:
            before_fortran(place)
        return place, ctypes.create_string_buffer(holder_of(self._field, place))

    def _component_of(self, place: ObjectPlace) -> Any:
        """The allocatable that it is all of, if Fortran could pass that for this dummy."""
        component = place.allocatable
        if not (component and self._is_allocatable and component.still_holds(place)):
            return None
        keys = "class", "is_polymorphic", "memory"
        return component if all(component.field[k] == self.described[k] for k in keys) else None

    def _is_component(self, taken: Any) -> bool:
        component = taken[0] and taken[0].allocatable
        return bool(component and component.at == ctypes.addressof(taken[1]))

    def slot(self, taken: Any) -> Any:
        return ctypes.addressof(taken[1])

    def abandon(self, taken: Any) -> None:
        given, holder = taken
        if self._is_component(taken):
            return
        if given and self._is_allocatable and not self._still_holds(holder, given):
            given.root.give_up()  # it was deallocated, moved, or given another type

    def _still_holds(self, holder: Any, given: ObjectPlace) -> bool:
        at = ctypes.addressof(holder)
        has_its_type = not self._field["is_polymorphic"] or table_in(self._field, at) == given.table
        return word_at(at) == given.address and has_its_type

    def after(self, taken: Any, call: Call) -> Any:
        given, holder = taken
        self.abandon(taken)
        self._ended()
        if self._is_component(taken):
            value = given.allocatable.get()
            if value is not None:
                self._adopt(value._place, call)
            return value
        is_same = given and self._still_holds(holder, given)
        if is_same and (self._is_allocatable or not given.shape):
            self._adopt(given, call)
            return view(given)
        return self._output(ctypes.addressof(holder), call) if self.is_returned else None

    def _output(self, at: int, call: Call) -> Any:
        # A pointer may lead into any of the arguments.
        arguments = None if self._is_allocatable else (call.values, call.taken)
        place = place_in(self._field, at, Within("host", True, Root(arguments), None))
        if place and self._is_allocatable:
            lower_bounds = () if self.described.get("is_result") else place.lower_bounds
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
