"""The array arguments of a Python function that Fortran calls."""

import ctypes
from typing import Any

import numpy as np

from cufc.api import views
from cufc.api.arrays import Array
from cufc.api.descriptors import ArrayPlace, array_place_in, word_at
from cufc.api.dummies import Call, Dummy, is_on_a_stack
from cufc.api.exchange import strides_of
from cufc.api.extents import evaluator
from cufc.api.fortran_data import dtype_of
from cufc.api.streams import DEFAULT


class ReceivedArray(Dummy):
    """A view. Nothing can keep a stack alive, so an array there is copied in and out instead."""

    is_array = True

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        self._dtype = dtype_of(described["type"])
        self._memory = described["memory"].replace("constant", "device")
        self._is_writable = described["intent"] != "in"
        self._extents = [evaluator(each, library) for each in described["extents"]]
        self.can_receive = None not in described["extents"]

    def receive(self, slot: int, call: Call) -> Any:
        address, size = word_at(slot), self._dtype.itemsize
        if address and self.described["is_assumed_shape"]:
            place = array_place_in(address, self.described, size)._replace(lower_bounds=())
        elif address:
            values = call.outer if self.described.get("has_outer_bounds") else call.taken
            shape = tuple(max(extent(values), 0) for extent in self._extents)
            place = ArrayPlace(address, shape, strides_of(shape, size, "F"))
        if not (address and place.address):
            return None
        array = views.borrowed(place, self._dtype, self._memory, call, self._is_writable)
        call.taken[self.position] = array
        if self._memory != "host":
            return array
        view = views.for_python(array)
        if not is_on_a_stack(place.address):
            return view
        copy = view.copy("F")
        copy.flags.writeable = self._is_writable
        call.ready[self.position] = view.copy("F") if self._is_writable else None
        return copy

    def reply(self, value: Any, slot: int, call: Call) -> None:
        array: Array | None = call.taken[self.position]
        if array is not None and self._memory != "host":
            array._storage.join(DEFAULT) if self._memory == "device" else array._storage.wait()
        elif (before := call.ready[self.position]) is not None:
            # Other threads may have changed the other elements.
            raw = f"V{self._dtype.itemsize}"
            is_changed = np.asarray(value).view(raw) != np.asarray(before).view(raw)
            np.copyto(np.asarray(array), value, where=is_changed)
