"""Allocatables and pointers, as dummies and as results."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cufc.api import runtime, storage, strings, swaps, views
from cufc.api.arguments import Data, Scalar
from cufc.api.arrays import Array, allocated, transfer, view_of
from cufc.api.descriptors import ArrayPlace, array_place_in, descriptor_for, word_at
from cufc.api.dummies import Call, Dummy
from cufc.api.exchange import Layout, strides_of
from cufc.api.fortran_data import python_scalar
from cufc.api.storage import MEMORIES, Storage
from cufc.api.streams import DEFAULT

_NOTHING = object()  # unallocated or disassociated, which is not absent
_NO_LENGTH = ctypes.c_long()  # gfortran reads the length even of absent strings
_moved: dict[int, Array] = {}  # lent for good, since MOVE_ALLOC gave them to Fortran


@dataclass
class _Given:
    array: Array | None = None
    length: int = 0  # of a string
    lower_bounds: tuple[int, ...] = ()  # of the strings that `array` is a copy of

    @property
    def shape(self) -> tuple[int, ...]:
        if self.array is None:
            raise ValueError("a bound needs the shape of an argument that is None")
        return self.array.shape

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))


@dataclass
class _Holding:
    given: Any
    array: Array | None  # that Fortran works on in place
    place: ArrayPlace
    descriptor: Any

    @property
    def address(self) -> int:
        """That it holds now."""
        return word_at(ctypes.addressof(self.descriptor))


@dataclass
class _Passed(_Holding):
    length: ctypes.c_long
    is_lent: bool  # so a DEALLOCATE only disassociates it
    all: list[_Holding]  # of its call

    def in_place(self) -> list[Any]:
        return [each for each in self.all if each.array is not None]


class Holder(Dummy):
    """Unless it is intent(in), what it holds after the call is returned."""

    for_none = _NOTHING

    def __init__(self, described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> None:
        super().__init__(described, procedure)
        intent = described["intent"]
        self.is_given, self.is_returned = intent != "out", intent != "in"
        self.absent = 0 if described["passing"] == "address" else b""
        if described["passing"] == "text" and described["is_deferred"]:
            self.absent = strings.ADDRESS_AND_LENGTH.pack(0, ctypes.addressof(_NO_LENGTH))
        self._memory: str = described["memory"]
        self._is_pointer = described["holder"] == "pointer"
        self._data = Data(described | {"is_assumed_shape": False}, procedure)
        self._scalar = Scalar(described | {"code": "s"}, procedure)
        # Pointers to a TARGET outlast the call, so they must not point into a copy.
        is_target = described.get("is_target") and described["rank"] and not described["is_text"]
        is_in_place = self.is_given and not self._is_pointer and described["keeps_allocation"]
        self._is_copied = self.is_returned and not (self._is_pointer or is_target or is_in_place)

    def take(self, value: Any) -> Any:
        described = self.described
        if value is _NOTHING:
            return _Given(None, described["length"] or 0)
        if described["is_text"] and described["rank"]:
            copy = strings.padded_array(value, described["length"], self.title)
            if copy.ndim != described["rank"]:
                raise TypeError(f"{self.title} has rank {described['rank']}, not {copy.ndim}")
            original = view_of(value)
            lower_bounds = () if original is None else swaps.lower_bounds_of(original)
            return _Given(view_of(copy), copy.itemsize, lower_bounds)
        if described["is_text"]:
            text = strings.encoded(value, self.title)
            text = strings.padded(text, described["length"] or len(text), self.title)
            return _Given(view_of(np.array(text, strings.string_type(len(text)))), len(text))
        if described["rank"]:
            return _Given(self._data.take(value))
        if hasattr(value, "__dlpack__"):
            array = self._data.take(value)
            return _Given(array._view(array.address, (), ()))
        return _Given(view_of(np.array(self._scalar.take(value), self._data.dtype)))

    def _dtype(self, length: int) -> np.dtype[Any]:
        return strings.string_type(length) if self.described["is_text"] else self._data.dtype

    def before(self, taken: Any, call: Call) -> Any:
        given = taken or _Given(None, self.described["length"] or 0)
        array, rank = given.array, self.described["rank"]
        place = ArrayPlace(0, (0,) * rank, (0,) * rank)
        if array is not None:
            lower_bounds = given.lower_bounds or swaps.lower_bounds_of(array)
            if self.described["is_text"] and self._is_pointer:
                lent = strings.in_place(self.given_in(call), given.length, self.described)
                array = array if lent is None else lent
            array = self._copy_of(array) if self._is_copied else self._in_place(array, call)
            address = array.address or array.dtype.alignment
            place = ArrayPlace(address, array.shape, array.strides, lower_bounds)
        is_lent = False
        if array is not None and not self._is_copied:
            if is_lent := not (self._is_pointer and views.is_from_a_call(array)):
                runtime.call("cufc_python_lend_bytes", place.address, array.nbytes)
        length = given.length if self.described["is_text"] else None
        descriptor = descriptor_for(self.described, place, self._dtype(given.length), length)
        kept = None if self._is_copied else array
        holding = self.given_in(call), kept, place, descriptor
        call.holders.append(_Holding(*holding))
        return _Passed(*holding, ctypes.c_long(given.length), is_lent, call.holders)

    def _in_place(self, array: Array, call: Call) -> Array:
        if not array.ndim and array.memory == "host" != self._memory:  # a Python number
            number, array = array, allocated((), array.dtype, self._memory, "F", None)
            transfer(array, number)
        used: Array = self._data.before(array, call)
        return used

    def _copy_of(self, array: Array) -> Array:
        """In memory that nothing frees yet."""
        address, _ = storage.allocate(array.nbytes, MEMORIES.index(self._memory))
        strides = strides_of(array.shape, array.dtype.itemsize, "F")
        copy = Array(Layout(address, array.shape, strides, array.dtype, Storage(self._memory)))
        try:
            transfer(copy, array)
            if not swaps.held_behind(array):
                views.pad_strings(copy)
            if self._memory != "device":
                copy._storage.wait()
        except BaseException:
            storage.release(address)
            raise
        return copy

    def slot(self, taken: Any) -> Any:
        address, passing = ctypes.addressof(taken.descriptor), self.described["passing"]
        if passing != "text":
            return address if passing == "address" else b""
        is_deferred = self.described["is_deferred"]
        length = ctypes.addressof(taken.length) if is_deferred else taken.length.value
        return strings.ADDRESS_AND_LENGTH.pack(address, length)

    def abandon(self, taken: Any) -> None:
        self._take_back(taken)
        # A bind(c) procedure brings its descriptor up to date only when it returns.
        is_known = taken.address and not (self._is_pointer or self.described["is_bind_c"])
        if is_known and self._is_new(taken.address, taken):
            storage.release(taken.address)

    def _is_new(self, address: int, passed: _Passed) -> bool:
        """Whether the memory that it holds now is Python's to free."""
        is_an_arguments = any(each.place.address == address for each in passed.in_place())
        return not is_an_arguments and (not self._is_pointer or self.described["is_fresh"])

    def _take_back(self, passed: _Passed) -> None:
        if not (passed.is_lent and passed.array is not None):
            return
        lent, was_released = passed.place.address, ctypes.c_bool()
        if not (self._is_pointer or any(each.address == lent for each in passed.all)):
            runtime.status_of("cufc_python_loan_was_released", lent, ctypes.byref(was_released))
            if not was_released:
                _moved.setdefault(lent, passed.array)
                return
        runtime.status_of("cufc_python_take_back", lent)

    def after(self, taken: Any, call: Call) -> Any:
        self._take_back(taken)
        given, described = taken.given, self.described
        if taken.array is not None:
            taken.array._storage.after_use(DEFAULT)
        place, length = self._found(taken, call)
        if not (place.address and (self.is_returned or described["is_text"])):
            return None
        is_unmoved = not self._is_copied and _same(place, taken.place)
        is_lent = described["is_text"] and is_unmoved and _starts_at(given, place.address)
        if is_lent and place.shape:
            return given
        if described.get("is_result") and not self._is_pointer:  # a value starts at 1
            place = place._replace(lower_bounds=(1,) * len(place.shape))
        if place.shape and not described["is_text"]:
            # A view would keep the one before it alive, and a loop of swaps all of them.
            for each in [taken] if is_unmoved else taken.in_place():
                if _same(place, each.place) and each.array.dtype == self._data.dtype:
                    return each.given
        if self._is_new(place.address, taken):
            array = views.adopted(place, self._dtype(length), self._memory)
        else:
            array = views.borrowed(place, self._dtype(length), self._memory, call)
        if described["is_text"]:
            return self._text(array, length, None if is_lent else given, is_unmoved)
        has_same_bounds = (place.shape, place.lower_bounds) == (
            taken.place.shape,
            taken.place.lower_bounds,
        )
        if self._is_copied and given is not None and has_same_bounds:
            transfer(call.taken[self.position].array, array)
            if place.shape:
                return given
        if not place.shape and self._memory != "device":
            return python_scalar(array._value(), described["is_logical"])
        return views.for_python(array)

    def _found(self, passed: _Passed, call: Call) -> tuple[ArrayPlace, int]:
        """What it holds now, and the length of a string."""
        descriptor, described = ctypes.addressof(passed.descriptor), self.described
        length = passed.length.value
        if described["is_bind_c"] and described["is_deferred"]:
            length = word_at(descriptor + 8)
        if described["passing"] == "value":
            return ArrayPlace(
                int(np.frombuffer(call.slots, "i8", 1, described["offset"])[0])
            ), length
        return array_place_in(descriptor, described, self._dtype(length).itemsize), length

    def _text(self, array: Array, length: int, given: Any, is_in_place: bool) -> Any:
        text = np.asarray(array) if length else np.zeros(array.shape, array.dtype)
        if is_in_place or self._is_copied:
            if strings.can_take_back(given, text.dtype) and given.shape == text.shape:
                given[...] = strings.trimmed(text)
        elif array.ndim and length:
            return views.for_python(array)
        if array.ndim:
            return _with_bounds(strings.trimmed(text), swaps.lower_bounds_of(array))
        decoded = text.tobytes()[:length].decode(errors="replace")
        return decoded if self.described["is_deferred"] else decoded.rstrip(" ")


def _starts_at(given: Any, address: int) -> bool:
    return isinstance(given, np.ndarray) and given.ctypes.data == address


def _with_bounds(values: NDArray[Any], lower_bounds: tuple[int, ...]) -> NDArray[Any]:
    """Only Fortran's memory remembers them."""
    if all(lower == 1 for lower in lower_bounds):
        return values
    address, _ = storage.allocate(max(values.nbytes, 1), MEMORIES.index("host"))
    place = ArrayPlace(address, values.shape, values.strides, lower_bounds)
    copy = np.asarray(views.adopted(place, values.dtype, "host"))
    copy[...] = values
    return copy


def _same(one: ArrayPlace, other: ArrayPlace) -> bool:
    """The stride of an axis with one element means nothing."""
    strides = zip(one.shape, one.strides, other.strides, strict=False)
    is_alike = one._replace(strides=()) == other._replace(strides=())
    return is_alike and all(n <= 1 or mine == theirs for n, mine, theirs in strides)
