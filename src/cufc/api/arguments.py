"""Checks each Python value against its dummy argument, and gives what goes into its slot."""

import ctypes
import numbers
import operator
import struct
from typing import Any

import numpy as np

from cufc.api import runtime, swaps, views
from cufc.api.arrays import Array, view_of
from cufc.api.conversion import converted, has_strings
from cufc.api.descriptors import ArrayPlace, descriptor_for, word_at
from cufc.api.dummies import Call, Dummy
from cufc.api.fortran_data import dtype_of, python_scalar
from cufc.api.streams import DEFAULT

_MOST_REMEMBERED_LAYOUTS = 64
_PRESENT = struct.pack("q", 1)
_REACHED_BY_HOST = ("host", "pinned", "managed", "unified")
_REACHED_BY_DEVICE = ("device", "managed", "unified")


class Scalar(Dummy):
    """One that lies in its slot."""

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        super().__init__(described, procedure)
        self.dtype = dtype_of(described["type"])
        intent = "in" if described.get("by_value") else described.get("intent")
        self.is_given, self.is_returned = intent != "out", intent in ("out", "inout")
        self.may_change = intent != "in"
        self._is_plain = not described.get("code", "s").endswith("s")
        self._flag = _PRESENT * bool(self.is_optional or not described.get("by_value", True))
        self._kind = "b" if described["is_logical"] else self.dtype.kind
        self.can_receive = not described.get("has_length")
        self._limit = 1 << 8 * self.dtype.itemsize - 1

    def take(self, value: Any) -> Any:
        kind = self._kind
        if kind == "f" and (type(value) is float or _is_a(value, numbers.Real)):
            if self.dtype.itemsize == 4 and 3.4028235e38 < abs(value) < float("inf"):
                raise ValueError(f"{self.title} is real(4), which cannot hold {value}")
            return float(value)
        if kind == "i" and (type(value) is int or _is_a(value, numbers.Integral)):
            if not -self._limit <= value < self._limit:
                raise ValueError(f"{self.title} is {self.dtype}, which cannot hold {value}")
            return operator.index(value)
        if kind == "b" and isinstance(value, bool | np.bool_):
            return bool(value)
        if kind == "c" and _is_a(value, numbers.Complex):
            return value
        if kind == "S" and isinstance(value, str) and len(value.encode()) <= self.dtype.itemsize:
            return value.encode().ljust(self.dtype.itemsize)
        if kind != "V" and self.is_holder(value):
            return self.take(python_scalar(value[()], kind == "b"))
        wanted = f"{self.title} must be a scalar of {self.described['spelled']}"
        if (
            kind == "V"
            and not isinstance(value, list)
            and not (hasattr(type(value), "shape") and value.shape)
        ):
            try:
                return converted(value, self.dtype)
            except (TypeError, ValueError) as problem:
                raise TypeError(f"{wanted}, but {problem}") from None
        raise TypeError(f"{wanted}, but is {shown(value)}")

    def is_holder(self, value: Any) -> bool:
        """An array without dimensions, through which Fortran may give a value back."""
        return isinstance(value, np.ndarray) and not value.shape and value.dtype == self.dtype

    def slot(self, taken: Any) -> Any:
        if self._is_plain:
            return taken
        return self._flag + (b"" if taken is None else np.array(taken, self.dtype).tobytes())

    @property
    def value_offset(self) -> int:
        return int(self.described["offset"]) + len(self._flag)

    def after(self, taken: Any, call: Call) -> Any:
        if not self.may_change:
            return None
        element = np.frombuffer(call.slots, self.dtype, 1, self.value_offset).copy()[0]
        if self.is_holder(given := self.given_in(call)) and given.flags.writeable:
            given[()] = element
        return python_scalar(element, self.described["is_logical"])

    def _address(self, slot: int) -> int:
        """Of the value in a callback, or 0 if it is absent."""
        if self.described["passing"] == "reference":
            return word_at(slot)
        return slot + len(self._flag) if not self._flag or word_at(slot) else 0

    def receive(self, slot: int, call: Call) -> Any:
        """A subroutine gets one without an intent as an array, so that it can change it."""
        if not (self.is_given and (address := self._address(slot))):
            return None
        raw = ctypes.string_at(address, self.dtype.itemsize)
        holder = np.ndarray((), self.dtype, bytearray(raw))
        value = call.taken[self.position] = python_scalar(holder[()], self._kind == "b")
        if self.may_change and not (self.is_returned or self.described.get("is_of_function")):
            call.ready[self.position] = raw
            return holder
        return value

    def reply(self, value: Any, slot: int, call: Call) -> None:
        if self.is_returned and (address := self._address(slot)):
            ctypes.memmove(
                address, np.array(self.take(value), self.dtype).tobytes(), self.dtype.itemsize
            )
        elif (raw := call.ready[self.position]) and raw != value.tobytes():  # it may be a constant
            ctypes.memmove(self._address(slot), value.tobytes(), len(raw))


class TargetScalar(Scalar):
    """Pointers to it outlast the call, so Fortran gets an array without dimensions, not a slot."""

    def before(self, taken: Any, call: Call) -> Any:
        given = self.given_in(call)
        if not (self.is_holder(given) and given.flags.writeable and given.flags.aligned):
            given = np.zeros((), self.dtype) if taken is None else np.array(taken, self.dtype)
        array = view_of(given)
        assert array is not None
        views.note_target(array)
        return array

    def slot(self, taken: Any) -> Any:
        return struct.pack("P", taken.address) if isinstance(taken, Array) else super().slot(taken)

    def after(self, taken: Any, call: Call) -> Any:
        element = np.array(taken)[()]
        if self.may_change and self.is_holder(given := self.given_in(call)):
            if given.flags.writeable:  # it may be misaligned
                given[()] = element
        return python_scalar(element, self.described["is_logical"])


class Data(Dummy):
    """An array, or a scalar in CUDA memory."""

    is_array = True
    absent: Any = 0

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        super().__init__(described, procedure)
        self.dtype = dtype_of(described["type"])
        self.is_for_host: bool = described["memory"] in ("host", "pinned")
        self._has_strings = has_strings(self.dtype)
        self._remembered: dict[object, tuple[int, object]] = {}

    def take(self, value: Any) -> Any:
        if type(value) is Array and self in value._passed:
            return value
        try:
            is_object = hasattr(type(value), "_as_view")
            array = value._as_view() if is_object else view_of(value)
        except (TypeError, ValueError) as problem:
            raise type(problem)(f"{self.title}: {problem}") from None
        if array is None:
            maker = "numpy.array" if self.is_for_host else "cufc.to_device"
            raise TypeError(f"{self.title} must be an array, not {shown(value)}; use {maker}")
        # Another library's array, or a slice, is a new view at each call, but lies as it did.
        storage = array._storage
        key = array._layout[:4], storage.memory, storage.is_writable
        if not (passed := self._remembered.get(key)):
            if len(self._remembered) >= _MOST_REMEMBERED_LAYOUTS:
                self._remembered.clear()
            passed = self._remembered[key] = self._prepare(array)
        array._passed[self] = passed
        return array

    def _prepare(self, array: Array) -> tuple[int, object]:
        """What goes into the slot, and the descriptor that it may point to."""
        self._check_kind(array)
        self._check_layout(array)
        # gfortran takes a null address for an absent argument.
        address, descriptor = array.address or self.dtype.alignment, None
        if self.described["is_assumed_shape"]:
            place = ArrayPlace(address, array.shape, array.strides)
            descriptor = descriptor_for(self.described, place, array.dtype)
        return ctypes.addressof(descriptor) if descriptor else address, descriptor

    def before(self, taken: Any, call: Call) -> Any:
        if self.described.get("is_target"):
            views.note_target(taken)
        if self._has_strings:
            taken = self._with_blanks(taken)
        # A host procedure may read managed data itself, and uses the default stream.
        is_read_here = self.described["memory"] != "device"
        taken._storage.wait() if is_read_here else taken._storage.join(DEFAULT)
        return taken

    def _with_blanks(self, array: Array) -> Array:
        """NumPy pads the strings in records with zeros. An input is left as it is."""
        if not views.has_numpys_padding(array):
            return array
        is_input = self.described["intent"] == "in" and not self.described.get("is_target")
        if is_input or not array._storage.is_writable:
            array = self.take(np.array(array, order="F"))
        views.pad_strings(array)
        return array

    def slot(self, taken: Any) -> Any:
        return taken._passed[self][0]

    def after(self, taken: Any, call: Call) -> Any:
        taken._storage.after_use(DEFAULT)

    def _check_kind(self, array: Array) -> None:
        rank, wanted = self.described["rank"], self.described["memory"]
        if array.dtype != self.dtype:
            raise TypeError(
                f"{self.title} is {self.described['spelled']}, so it needs dtype {self.dtype}, "
                f"but this array has {array.dtype}"
            )
        if array.ndim != rank >= 0 and (rank or array.size != 1):
            cure = "; its ravel() is a view of rank 1" * (rank == 1 and array.ndim > 1)
            raise TypeError(f"{self.title} has rank {rank}, but this array has {array.ndim}{cure}")
        if self.is_for_host and array.memory not in _REACHED_BY_HOST:
            raise TypeError(f"{self.title} is host data, but this is on the device; use to_host()")
        allowed = _REACHED_BY_DEVICE[wanted != "device" :]
        if not (self.is_for_host or array.memory in allowed):
            if runtime.state().is_gpu or array.memory != "host":
                raise TypeError(
                    f"{self.title} is {wanted} data, but this array is in {array.memory} memory; "
                    f"use cufc.to_device(array, memory='{wanted}')"
                )

    def _check_layout(self, array: Array) -> None:
        if not array._storage.is_writable and self.described["intent"] != "in":
            raise ValueError(f"{self.title} is not intent(in), but this array is read-only")
        copy = "numpy.asfortranarray(array)" if self.is_for_host else "cufc.to_device(array)"
        if self.described["is_contiguous"] and not array.is_contiguous():
            is_c_order = array.is_contiguous("C")
            raise ValueError(
                f"{self.title} must be contiguous in Fortran order, but this array is "
                f"{'in C order' if is_c_order else 'strided'}; pass the copy {copy}"
                + ", or array.T if Fortran is to see the indices reversed"
                * is_c_order
            )
        steps = [stride for n, stride in zip(array.shape, array.strides, strict=True) if n > 1]
        is_odd = any(not step or step % self.dtype.itemsize for step in steps)
        if array.size and (is_odd or array.address % self.dtype.alignment):
            raise ValueError(
                f"{self.title} cannot take an array that is broadcast, misaligned, or strided by "
                f"part of an element; pass the copy {copy}"
            )


class AnyRank(Data):
    """An assumed rank, which a Python number suits too."""

    def __init__(self, described: dict[str, Any], procedure: str) -> None:
        super().__init__(described, procedure)
        self._scalar = Scalar(described | {"code": "s"}, procedure)

    def take(self, value: Any) -> Any:
        if self.is_for_host and np.isscalar(value) and self.described["intent"] in ("in", ""):
            value = np.array(self._scalar.take(value), self.dtype)
        return super().take(value)


class KernelHolder(Data):
    """A kernel's allocatable or pointer, which has the lower bounds of the array that it gets."""

    def take(self, value: Any) -> Any:
        array = super().take(value)
        address = array.address or self.dtype.alignment
        shape, strides = (array.shape, array.strides) if self.described["rank"] else ((), ())
        place = ArrayPlace(address, shape, strides, swaps.lower_bounds_of(array)[: len(shape)])
        descriptor = descriptor_for(self.described, place, array.dtype)
        array = Array(array._layout)
        array._passed[self] = ctypes.addressof(descriptor), descriptor
        return array


def _is_a(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def shown(value: Any) -> str:
    return f"the {type(value).__name__} {value!r:.40}"
