"""type(c_ptr), type(c_devptr) and type(c_funptr), which are integers in Python."""

import ctypes
from typing import Any

import numpy as np

from cufc.api import runtime
from cufc.api.arguments import Scalar
from cufc.api.arrays import Array, view_of
from cufc.api.conversion import converted
from cufc.api.dummies import Call
from cufc.api.fortran_data import dtype_of
from cufc.api.streams import DEFAULT

C_FUNCTION: Any = ctypes.CFUNCTYPE(None).__base__


class _StartOf(int):
    array: Array


class _Returned(int):
    """It also has the field of the record that a variable or an element of its type is."""

    record: np.dtype[Any]

    def __getitem__(self, field: str) -> Any:
        return np.array(int(self), "i8").view(self.record)[()][field]


class Address(Scalar):
    """It also takes None for null, a pointer of ctypes, or a contiguous array."""

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        super().__init__(described | {"type": "i8"}, procedure)
        self._record = dtype_of(described["type"])
        self._is_for_device = described["type"]["name"] == "c_devptr"
        self.for_none = None if self.is_optional else 0

    def take(self, value: Any) -> Any:
        if value is None:
            return 0
        if isinstance(value, ctypes.c_void_p | ctypes._Pointer | ctypes.Array | C_FUNCTION):
            return ctypes.cast(value, ctypes.c_void_p).value or 0
        if isinstance(value, tuple | dict | np.void):
            return int(converted(value, self._record).view("i8"))
        array = None if self.is_holder(value) else view_of(value)
        return super().take(value) if array is None else self._start_of(array)

    def _start_of(self, array: Array) -> int:
        if self.described["is_of_kernel"]:
            raise TypeError(f"{self.title} takes an address, such as cufc.asarray(array).address")
        if (
            not (array.is_contiguous() or array.is_contiguous("C"))
            or not array._storage.is_writable
        ):
            raise ValueError(f"{self.title} takes only an array that is contiguous and writable")
        if self._is_for_device and array.memory == "host" and runtime.state().is_gpu:
            raise TypeError(f"{self.title} is a device address; use cufc.to_device(array)")
        start = _StartOf(array.address)
        start.array = array
        return start

    def before(self, taken: Any, call: Call) -> Any:
        if isinstance(taken, _StartOf):
            storage = taken.array._storage
            storage.join(DEFAULT) if storage.memory == "device" else storage.wait()
        return taken

    def after(self, taken: Any, call: Call) -> Any:
        if isinstance(taken, _StartOf):
            taken.array._storage.after_use(DEFAULT)
        address = _Returned(super().after(taken, call) or 0)
        address.record = self._record
        return address
