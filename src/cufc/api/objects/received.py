"""The objects that a Python function gets from Fortran, and gives back."""

import ctypes
import sys
from typing import Any

from cufc.api import storage
from cufc.api.dummies import Call, Dummy, running, stack_of_this_thread
from cufc.api.extents import evaluator
from cufc.api.objects import assignment
from cufc.api.objects.copying import copy_into
from cufc.api.objects.places import (
    ObjectPlace,
    declared_type,
    made,
    place_in,
    span_of,
    word_at,
)
from cufc.api.objects.roots import Owner, Root, Within
from cufc.api.objects.types import catalog_of
from cufc.api.objects.views import place_of, view

_lasting = Root()  # of objects that are not Python's, for what their pointers are given


class ReceivedObject(Dummy):
    """A view. Nothing can keep a stack alive, so an object there moves out for the call."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        self._field = described | {"catalog": catalog_of(library)}
        intent = described["intent"]
        is_exact_scalar = not (described["rank"] or described["is_polymorphic"])
        self.is_given = not (is_exact_scalar and intent == "out")
        is_record = is_exact_scalar and declared_type(self._field).record is not None
        self.is_returned = not self.is_given or (is_record and intent == "inout")
        extents = described.get("extents", [])
        self._extents = [evaluator(each, library) for each in extents]
        self.can_receive = not described["holder"] and None not in extents
        self.can_receive &= not (described.get("is_result") and described["rank"])

    def _place_at(self, address: int, call: Call) -> ObjectPlace | None:
        field = self._field
        if field["is_polymorphic"] or field["is_assumed_shape"]:
            field = field | {"holder": "allocatable"}
        else:
            field = field | {"shape": [max(extent(call.taken), 0) for extent in self._extents]}
        first = word_at(address) if field["holder"] else address
        arguments = (
            each for outer in running() for each in outer.taken if isinstance(each, ObjectPlace)
        )
        root = next((each.root for each in arguments if first in span_of(each.array)), _lasting)
        return place_in(field, address, Within("host", field["intent"] != "in", root, None))

    def receive(self, slot: int, call: Call) -> Any:
        if self.described.get("is_result") or not word_at(slot):
            return None
        place = call.taken[self.position] = self._place_at(word_at(slot), call)
        if not (place and self.is_given):
            return None
        if place.address not in stack_of_this_thread():
            return view(place)
        moved = made(place.type, place.shape, "host", place.table)
        assert isinstance(moved.root, Owner)
        moved.root.needs_finalizing = False
        moved.array._copy_from(place.array)
        moved.array._storage.is_writable = place.array._storage.is_writable
        call.ready[self.position] = moved
        return view(moved)

    def reply(self, value: Any, slot: int, call: Call) -> None:
        if self.described.get("is_result"):
            fresh = made(declared_type(self._field))
            copy_into(fresh, place_of(value, fresh.type, self.title))
            assert isinstance(fresh.root, Owner)
            ctypes.memmove(slot, fresh.address, fresh.type.size)
            fresh.root.needs_finalizing = False
            return
        place, moved = call.taken[self.position], call.ready[self.position]
        if place and self.is_returned and (value is not None or not self.is_given):
            assignment.assign(moved or place, value, self.name, sys._getframe())
        if moved and place.array._storage.is_writable:
            place.array._copy_from(moved.array)
            if moved.root.kept:
                _lasting.kept |= {
                    at + (place.address - moved.address) * (at in span_of(moved.array)): keeper
                    for at, keeper in moved.root.kept.items()
                }
        if moved:
            storage.release(moved.address)  # so a view that is kept counts as deallocated
