"""The variables of a Fortran module."""

import ctypes
from typing import Any

import numpy as np

from cufc.api import runtime, storage
from cufc.api.arguments import Scalar
from cufc.api.arrays import Array, view_of
from cufc.api.conversion import converted
from cufc.api.exchange import Layout, strides_of
from cufc.api.fortran_data import dtype_of, native_descriptor, python_scalar, read_descriptor
from cufc.api.procedures import address_in
from cufc.api.storage import MEMORIES, Held, Storage


class Variable:
    def __init__(self, described: dict[str, Any], library: ctypes.CDLL, module: str) -> None:
        self._described, self._library, self._module = described, library, module
        self._dtype = dtype_of(described["type"])
        self._memory = described["memory"].replace("constant", "device")
        self._storage = Storage(self._memory, library)

    def _home(self) -> int:
        """The address of its data, or of its descriptor."""
        if not self._described["accessor"]:
            return address_in(self._library, self._described["symbol"])
        address = ctypes.c_long()
        accessor = address_in(self._library, self._described["accessor"])
        runtime.call("cufc_python_access", accessor, ctypes.byref(address))
        return address.value

    def _array(self) -> Array | None:
        address, shape, size = self._home(), tuple(self._described["shape"]), self._dtype.itemsize
        strides = strides_of(shape, size, "F")
        if holder := self._described["holder"]:
            rank = self._described["rank"]
            address, shape, strides = read_descriptor(address, rank, size, holder == "pointer")
        if not address:
            return None
        memory = Held(address, self._storage) if holder else self._storage
        return Array(Layout(address, shape, strides, self._dtype, memory))

    def get(self) -> Any:
        """A scalar's value, a view of an array, or None if it is not allocated or associated."""
        array = self._array()
        if array is None or (array.ndim and self._memory != "host"):
            return array
        if array.ndim:
            view = np.asarray(array)
            view.flags.writeable = not self._described["is_protected"]
            return view
        return python_scalar(array._value(), self._described["is_logical"])

    def set(self, value: Any) -> None:
        """Fortran's assignment, which allocates an allocatable to the shape of the value."""
        described = self._described
        if described["is_protected"]:
            raise AttributeError(f"'{described['name']}' of {self._module} is protected")
        if not described["rank"]:
            value = np.array(Scalar(described, self._module).take(value), self._dtype)
        source = view_of(value)
        value = converted(value, self._dtype) if source is None else source
        shape, old = value.shape, self._array()
        is_new = old is None or (shape and shape != old.shape)
        if is_new and described["holder"] == "allocatable" and len(shape) == described["rank"]:
            self._reallocate(shape, value, old)
        elif old is None:
            raise ValueError(f"'{described['name']}' of {self._module} has no memory to assign to")
        else:
            old.assign(value)

    def _reallocate(self, shape: tuple[int, ...], value: Any, old: Array | None) -> None:
        strides = strides_of(shape, self._dtype.itemsize, "F")
        size = int(np.prod(shape)) * self._dtype.itemsize
        address, _ = storage.allocate(size, MEMORIES.index(self._memory))
        try:
            Array(Layout(address, shape, strides, self._dtype, self._storage)).assign(value)
        except BaseException:
            storage.release(address)
            raise
        descriptor = native_descriptor(address, self._dtype, shape, strides)
        ctypes.memmove(self._home(), descriptor, len(descriptor) if shape else 8)
        if old is not None:
            storage.release(old.address)
