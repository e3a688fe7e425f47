"""Views of memory whose address came from Fortran. Each keeps that memory alive."""

from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from cufc.api import storage, swaps
from cufc.api.arrays import Array
from cufc.api.conversion import PaddedView, fill_blanks, has_strings, lacks_blanks
from cufc.api.descriptors import ArrayPlace
from cufc.api.dummies import Call, running
from cufc.api.exchange import Layout
from cufc.api.storage import Held, Storage
from cufc.api.streams import Stream

# Those that may have kernels which use the variables of any library.
module_streams: set[Stream] = set()
# Other libraries' arrays to which Fortran may have kept a pointer.
_targets: WeakValueDictionary[swaps.Span, Any] = WeakValueDictionary()


def note_target(array: Array) -> None:
    if not isinstance(array._storage, storage.Owned | Held):
        owner = array._storage.owner
        while hasattr(getattr(owner, "base", None), "shape"):
            owner = owner.base  # type: ignore[attr-defined]
        with suppress(TypeError):  # a DLPack capsule
            _targets[swaps.span_of(array)] = owner


def has_numpys_padding(array: Array) -> bool:
    """Fortran's own strings may end in zeros, which are then no padding."""
    is_numpys = array.memory == "host" and not swaps.held_behind(array)
    return has_strings(array.dtype) and is_numpys and lacks_blanks(np.asarray(array))


def pad_strings(array: Array) -> None:
    """Of an array that Fortran uses in place."""
    if has_numpys_padding(array):
        fill_blanks(np.asarray(array))


def is_from_a_call(array: Array) -> bool:
    """Whether a call returned it, in Fortran's own memory, so that Fortran may deallocate it."""
    held = swaps.held_behind(array)
    return type(held) is Held and held.owner is None and held.address == array.address


def _owner_of(address: int, call: Call) -> Any:
    """The storage of an argument, or an array that was one. The runtime looks after the rest."""
    for each in (call, *running()):
        arrays = (getattr(ready, "array", ready) for ready in each.ready)
        for array in (array for array in arrays if isinstance(array, Array)):
            span = swaps.span_of(array)
            if span.start <= address < span.stop:
                return array._storage
    spans = (ref.key for ref in _targets.valuerefs())
    return next((_targets.get(s) for s in spans if s.start <= address < s.stop), None)


def borrowed(
    place: ArrayPlace, dtype: np.dtype[Any], memory: str, call: Call, is_writable: bool = True
) -> Array:
    owner = _owner_of(place.address, call)
    home = Storage(memory, owner, is_writable and getattr(owner, "is_writable", True))
    home.streams = owner.streams if isinstance(owner, Storage) else module_streams
    if isinstance(owner, Storage):
        owner.note_lasting_view()
        home.watch = owner.watch
    return _view(place, dtype, home)


def adopted(place: ArrayPlace, dtype: np.dtype[Any], memory: str) -> Array:
    """The memory is freed once, when the last view of it has gone."""
    array = _view(place, dtype, Storage(memory))
    storage.release(place.address)
    return array


def _view(place: ArrayPlace, dtype: np.dtype[Any], home: Storage) -> Array:
    array = Array(
        Layout(place.address, place.shape, place.strides, dtype, Held(place.address, home))
    )
    if any(lower != 1 for lower in place.lower_bounds):
        swaps.note_result(array, place.lower_bounds)
    return array


def for_python(array: Array) -> Any:
    """Host data is NumPy's."""
    if array.memory != "host":
        return array
    view = np.asarray(array)
    return view.view(PaddedView) if has_strings(array.dtype) else view
