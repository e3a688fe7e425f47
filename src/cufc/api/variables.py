"""The variables of a Fortran module."""

import ctypes
from types import FrameType
from typing import Any

import numpy as np

from cufc.api import runtime, storage, swaps
from cufc.api.arguments import Scalar
from cufc.api.arrays import Array, as_source, view_of
from cufc.api.conversion import PaddedView, has_strings
from cufc.api.exchange import Layout, strides_of
from cufc.api.fortran_data import dtype_of, native_descriptor, python_scalar, read_descriptor
from cufc.api.signatures import address_in
from cufc.api.storage import MEMORIES, Held, Storage
from cufc.api.streams import Stream


class Variable:
    def __init__(
        self, described: dict[str, Any], library: ctypes.CDLL, module: str, streams: set[Stream]
    ) -> None:
        self._described, self._library, self._module = described, library, module
        self._dtype = dtype_of(described["type"])
        self._memory = described["memory"].replace("constant", "device")
        self._storage = Storage(self._memory, library, not described["is_protected"])
        self._storage.streams = streams

    def _home(self) -> int:
        """The address of its data, or of its descriptor."""
        if not self._described["accessor"]:
            return address_in(self._library, self._described["symbol"])
        address = ctypes.c_long()
        accessor = address_in(self._library, self._described["accessor"])
        runtime.call("cufc_python_access", accessor, ctypes.byref(address))
        return address.value

    def _array(self) -> tuple[Array | None, tuple[int, ...]]:
        """With its lower bounds."""
        described, address, size = self._described, self._home(), self._dtype.itemsize
        shape, lowers = tuple(described["shape"]), tuple(described["lower_bounds"])
        strides = strides_of(shape, size, "F")
        if holder := described["holder"]:
            found = read_descriptor(address, described["rank"], size, holder == "pointer")
            address, shape, strides, lowers = found
        if not address:
            return None, ()
        memory = Held(address, self._storage)
        return Array(Layout(address, shape, strides, self._dtype, memory)), lowers

    def get(self) -> Any:
        """A scalar's value, a view of an array, or None if it is not allocated or associated."""
        array, lower_bounds = self._array()
        if array is None:
            return None
        if not array.ndim:
            return python_scalar(array._value(), self._described["is_logical"])
        swaps.note_view(array, lower_bounds)
        if self._memory != "host":
            return array
        view = np.asarray(array)
        return view.view(PaddedView) if has_strings(self._dtype) else view

    def set(self, value: Any, caller: FrameType) -> None:
        """Fortran's assignment, which allocates an allocatable to the shape of the value."""
        described = self._described
        if described["is_protected"]:
            raise AttributeError(f"'{described['name']}' of {self._module} is protected")
        if not described["rank"]:
            value = np.array(Scalar(described, self._module).take(value), self._dtype)
        given, (old, _) = view_of(value), self._array()
        is_fortrans = given is not None and given.ndim and swaps.is_view(given)
        source = given if given is not None and is_fortrans else as_source(value, self._dtype)
        shape = source.shape
        lower_bounds = () if given is None else swaps.lower_bounds_of(given)
        is_new = old is None or (shape and shape != old.shape)
        is_new = is_new and described["holder"] == "allocatable" and len(shape) == described["rank"]
        if described["rank"]:
            source = swaps.source_for(None if is_new else old, source, caller)
        if source.dtype != self._dtype:
            source = as_source(source, self._dtype)
        if is_new:
            self._reallocate(source, lower_bounds, old)
        elif old is None:
            raise ValueError(f"'{described['name']}' of {self._module} has no memory to assign to")
        else:
            old._copy_from(source)

    def _reallocate(self, source: Array, lower_bounds: tuple[int, ...], old: Array | None) -> None:
        shape = source.shape
        strides = strides_of(shape, self._dtype.itemsize, "F")
        address, _ = storage.allocate(source.nbytes, MEMORIES.index(self._memory))
        try:
            Array(Layout(address, shape, strides, self._dtype, self._storage))._copy_from(source)
        except BaseException:
            storage.release(address)
            raise
        descriptor = native_descriptor(address, self._dtype, shape, strides, lower_bounds)
        ctypes.memmove(self._home(), descriptor, len(descriptor) if shape else 8)
        if old is not None:
            storage.release(old.address)
