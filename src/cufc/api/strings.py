"""Strings and arrays of strings, as dummies and as results."""

import ctypes
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cufc.api import views
from cufc.api.arguments import Data, shown
from cufc.api.arrays import Array, view_of
from cufc.api.descriptors import ArrayPlace, descriptor_for, word_at
from cufc.api.dummies import Call, Dummy
from cufc.api.extents import PrivateVariable, evaluator

ADDRESS_AND_LENGTH = struct.Struct("Pq")
_CHARACTER = np.dtype("S1")


def string_type(length: int) -> np.dtype[Any]:
    """NumPy has none of length 0."""
    return np.dtype(f"S{max(length, 1)}")


def encoded(value: Any, title: str) -> bytes:
    if isinstance(value, np.ndarray) and not value.shape and value.dtype.kind == "S":
        return bytes(value[()]).ljust(value.itemsize)
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    if not isinstance(value, str | bytes):
        raise TypeError(f"{title} must be a str, not {type(value).__name__}")
    return value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(value)


def padded(text: bytes, length: int, title: str) -> bytes:
    if len(text) > length:
        raise ValueError(f"{title} holds only {length} bytes")
    return text.ljust(length)


def padded_array(value: Any, length: int | None, title: str) -> NDArray[Any]:
    """A copy in Fortran order. Without `length`, it is as wide as the given one."""
    given = np.asarray(value) if isinstance(value, list | tuple | np.ndarray) else None
    if given is None or (given.dtype.kind not in "SU" and given.size):
        raise TypeError(f"{title} must be an array or a list of strings, not {shown(value)}")
    texts = [encoded(text, title) for text in given.flat]
    if length is None:
        length = max([given.itemsize if given.dtype.kind == "S" else 1, *map(len, texts)])
    if given.dtype == _CHARACTER and length == 1:  # C's strings are such arrays
        return np.array(given, order="F")
    copy = np.array([padded(text, length, title) for text in texts], string_type(length))
    return np.array(copy.reshape(given.shape), order="F")


def trimmed(strings: NDArray[Any]) -> NDArray[Any]:
    """A copy with NumPy's padding."""
    copy = np.array(strings, order="F")
    if copy.itemsize > 1:
        copy[...] = np.char.rstrip(copy, b" ")
    return copy


def can_take_back(given: Any, dtype: np.dtype[Any]) -> bool:
    return isinstance(given, np.ndarray) and given.dtype == dtype and given.flags.writeable


def in_place(given: Any, length: int, described: dict[str, Any]) -> Array | None:
    """For a TARGET or a pointer, since pointers to it outlast the call. It keeps its blanks."""
    if not (described.get("is_target") and length and can_take_back(given, string_type(length))):
        return None
    array = view_of(given)
    assert array is not None
    is_regular = all(step and not step % length for step in array.strides)
    if not (array.is_contiguous() or (is_regular and not described["is_contiguous"])):
        return None
    views.pad_strings(array)
    views.note_target(array)
    return array


@dataclass
class _UnknownLength:
    """Refuses only a call that has this string, so a generic still chooses as Fortran would."""

    title: str

    def __call__(self, values: Any) -> int:
        raise TypeError(
            f"Python cannot work out the length of {self.title}; declare it character(*)"
        )


def _length_of(dummy: Dummy, library: ctypes.CDLL) -> Callable[[Any], int] | None:
    """None if it is assumed."""
    described = dummy.described
    if described["is_assumed_length"]:
        return None
    try:
        if described["length"] is not None:
            return evaluator(described["length"], library)
    except PrivateVariable:
        if described.get("is_result"):
            raise
    return _UnknownLength(dummy.title)


class _Text(NamedTuple):
    array: Array  # of one string
    length: int
    descriptor: Any
    is_copy: bool


class Text(Dummy):
    """A scalar string."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        intent = described["intent"]
        self._length = _length_of(self, library)
        self.is_given = intent != "out" or self._length is None
        self.is_returned = intent in ("out", "inout")
        self.absent = b"" if described["passing"] == "text" else 0
        self._has_descriptor = described["is_bind_c"] and described["is_assumed_length"]
        self.can_receive = not (self._has_descriptor or isinstance(self._length, _UnknownLength))

    def take(self, value: Any) -> Any:
        if type(value) is int and value >= 0 and self.described["intent"] == "out":
            return b" " * value
        text, length = encoded(value, self.title), self.described["length"]
        return padded(text, length, self.title) if isinstance(length, int) else text

    def before(self, taken: Any, call: Call) -> Any:
        text = taken or b""
        if self._length:
            text = padded(text, max(self._length(call.taken), 0), self.title)
        lent = in_place(self.given_in(call), len(text), self.described)
        array = view_of(np.array(text + b"\0")) if lent is None else lent
        assert array is not None
        descriptor = None
        if self._has_descriptor:
            place = ArrayPlace(array.address)
            descriptor = descriptor_for(self.described, place, _CHARACTER, len(text))
        return _Text(array, len(text), descriptor, lent is None)

    def slot(self, taken: Any) -> Any:
        address = ctypes.addressof(taken.descriptor) if taken.descriptor else taken.array.address
        has_length = self.described["passing"] == "text"
        return ADDRESS_AND_LENGTH.pack(address, taken.length) if has_length else address

    def after(self, taken: Any, call: Call) -> Any:
        if self.described["intent"] == "in":
            return None
        text, given = ctypes.string_at(taken.array.address, taken.length), self.given_in(call)
        if taken.is_copy and can_take_back(given, string_type(taken.length)):
            given[...] = trimmed(np.array(text))
        return text.decode(errors="replace").rstrip(" ")

    def _place(self, slot: int, call: Call) -> tuple[int, int]:
        """The address and the length, in a callback."""
        return word_at(slot), self._length(call.taken) if self._length else word_at(slot + 8)

    def receive(self, slot: int, call: Call) -> Any:
        address, length = self._place(slot, call)
        if not address:
            return None
        text = call.taken[self.position] = ctypes.string_at(address, max(length, 0))
        return text.decode(errors="replace").rstrip(" ")

    def reply(self, value: Any, slot: int, call: Call) -> None:
        address, length = self._place(slot, call)
        if address and self.is_returned:
            text = padded(encoded(value, self.title), max(length, 0), self.title)
            ctypes.memmove(address, text, len(text))


class _Passed(NamedTuple):
    copy: NDArray[Any] | None
    array: Array
    length: int
    descriptor: Any


class Strings(Data):
    """An array of them. Fortran mostly gets a copy with blanks, whose changes are copied back."""

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        length = described["length"]
        self._length = _length_of(self, library)
        self._fixed_length = length if isinstance(length, int) else None
        self.absent = b"" if described["passing"] == "text" else 0
        self.can_receive = False

    def take(self, value: Any) -> Any:
        rank = self.described["rank"]
        if isinstance(value, str | bytes) and self._fixed_length == 1 and rank == 1:
            strings = np.frombuffer(encoded(value, self.title) + b"\0", _CHARACTER).copy()
        else:
            strings = padded_array(value, self._fixed_length, self.title)
        if strings.ndim != rank >= 0:
            raise TypeError(f"{self.title} has rank {rank}, but this array has {strings.ndim}")
        return view_of(strings)

    def before(self, taken: Any, call: Call) -> Any:
        strings, given = np.array(taken, order="F"), self.given_in(call)
        length = strings.itemsize
        if self._length and length != (length := max(self._length(call.taken), 0)):
            strings = padded_array(trimmed(strings), length, self.title)
        may_change = self.described["intent"] in ("out", "inout")
        if may_change and not can_take_back(given, strings.dtype):
            raise TypeError(
                f"{self.title} is changed, so it needs a writable array of {strings.dtype}"
            )
        lent = in_place(given, length, self.described)
        array = view_of(strings) if lent is None else lent
        assert array is not None
        place = ArrayPlace(array.address, array.shape, array.strides)
        descriptor = descriptor_for(self.described, place, strings.dtype, length)
        has_descriptor = self.described["is_assumed_shape"]
        copy = strings if lent is None else None
        return _Passed(copy, array, length, descriptor if has_descriptor else None)

    def slot(self, taken: Any) -> Any:
        _, array, length, descriptor = taken
        address = ctypes.addressof(descriptor) if descriptor else array.address
        has_length = self.described["passing"] == "text"
        return ADDRESS_AND_LENGTH.pack(address, length) if has_length else address

    def after(self, taken: Any, call: Call) -> Any:
        strings, given = taken.copy, self.given_in(call)
        if self.described["intent"] == "in" or strings is None:
            return
        if can_take_back(given, strings.dtype):
            given[...] = trimmed(strings)
        elif not np.array_equal(trimmed(strings), trimmed(np.asarray(call.taken[self.position]))):
            raise TypeError(f"{self.title} was changed, so it needs an array of {strings.dtype}")
