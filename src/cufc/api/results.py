"""A function's array result whose shape follows from the arguments."""

import ctypes
from typing import Any, NamedTuple

import numpy as np

from cufc.api import strings
from cufc.api.arrays import Array, view_of
from cufc.api.conversion import converted
from cufc.api.descriptors import ArrayPlace, array_place_in, descriptor_for, word_at
from cufc.api.dummies import Call, Dummy
from cufc.api.exchange import Layout
from cufc.api.extents import evaluator
from cufc.api.fortran_data import dtype_of
from cufc.api.storage import Storage


class _Room(NamedTuple):
    values: Any
    array: Array | None  # a view of them
    descriptor: Any
    length: int


class ArrayResult(Dummy):
    is_given, is_returned = False, True

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        self._dtype = dtype_of(described["type"])
        self._extents = [evaluator(each, library) for each in described["extents"]]
        self._length = evaluator(described["length"] or 0, library)
        self.can_receive = not described["is_text"]

    def before(self, taken: Any, call: Call) -> Any:
        shape = tuple(max(extent(call.taken), 0) for extent in self._extents)
        length = max(self._length(call.taken), 0)
        dtype = strings.string_type(length) if self.described["is_text"] else self._dtype
        values = np.zeros(shape, dtype, "F")
        place = ArrayPlace(values.ctypes.data, shape, values.strides)
        return _Room(values, view_of(values), descriptor_for(self.described, place, dtype), length)

    def slot(self, taken: Any) -> Any:
        address, is_text = ctypes.addressof(taken.descriptor), self.described["is_text"]
        return strings.ADDRESS_AND_LENGTH.pack(address, taken.length) if is_text else address

    def after(self, taken: Any, call: Call) -> Any:
        return strings.trimmed(taken.values) if self.described["is_text"] else taken.values

    def receive(self, slot: int, call: Call) -> Any:
        return None

    def reply(self, value: Any, slot: int, call: Call) -> None:
        address, shape, strides, _ = array_place_in(
            word_at(slot), self.described, self._dtype.itemsize
        )
        values = converted(value, self._dtype)
        if values.shape != shape:
            raise ValueError(f"{self.title} must have the shape {shape}, not {values.shape}")
        np.asarray(Array(Layout(address, shape, strides, self._dtype, Storage("host"))))[...] = (
            values
        )
