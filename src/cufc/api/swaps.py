"""Keeps the values that a swap still needs when it overwrites a module's array.

    m.u, m.v = m.v, m.u          t = m.u; m.u = m.v; m.v = t

Both read views, and a view must go on following its variable. So the old values are copied aside,
and only these later assignments get them: the rest of the same statement, and one that completes a
chain in which each assignment replaces what the one directly before it read.
"""

import threading
from dataclasses import dataclass, field
from types import CodeType, FrameType, SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cufc.api.arrays import Array, allocated, transfer, view_of
from cufc.api.bytecode import Store, stores_after
from cufc.api.exchange import Layout
from cufc.api.storage import Foreign, Held, Storage


class Span(NamedTuple):
    """The addresses from an array's lowest byte to its highest."""

    start: int
    stop: int

    def meets(self, other: "Span") -> bool:
        return self.start < other.stop and other.start < self.stop

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start < other.stop <= self.stop


_NOWHERE = Span(0, 0)


class _View(NamedTuple):
    span: Span
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    lower_bounds: tuple[int, ...]


@dataclass
class _Sequence:
    """Assignments that belong together. A copy lasts no longer than the view that it is for."""

    caller: tuple[int, CodeType] | None = None
    later: dict[int, Store] = field(default_factory=dict)
    last_read: Span = _NOWHERE
    copies: WeakKeyDictionary[Storage, Array] = field(default_factory=WeakKeyDictionary)

    @property
    def is_one_statement(self) -> bool:
        return Store.SAME_STATEMENT in self.later.values()

    def goes_on_at(self, caller: FrameType, written: Span) -> bool:
        if self.caller != (id(caller), caller.f_code):
            return False
        link = self.later.get(caller.f_lasti)
        if self.is_one_statement:
            return link is Store.SAME_STATEMENT
        return link is Store.DIRECTLY_AFTER and written.meets(self.last_read)


_views: WeakKeyDictionary[Storage, _View] = WeakKeyDictionary()
_results: WeakKeyDictionary[Storage, _View] = WeakKeyDictionary()  # that calls have returned
_views_lock = threading.Lock()
_thread = threading.local()


def note_view(array: Array, lower_bounds: tuple[int, ...]) -> None:
    """Of a whole variable. Its storage is its own, and lives while any part of the view does."""
    span, sequence = span_of(array), getattr(_thread, "sequence", None)
    with _views_lock:
        _views[array._storage] = _View(span, array.shape, array.strides, lower_bounds)
    if sequence and not sequence.is_one_statement:
        for storage in list(sequence.copies):  # it asks for the new values
            if _views[storage].span.meets(span):
                del sequence.copies[storage]


def is_view(array: Array) -> bool:
    """Whether it lies in a module's variable."""
    return any(view.span.holds(span_of(array)) for _, view in _live_views())


def note_result(array: Array, lower_bounds: tuple[int, ...]) -> None:
    _results[array._storage] = _View(span_of(array), array.shape, array.strides, lower_bounds)


def held_behind(array: Array) -> Held | None:
    """The storage that a variable or a call gave it, even if NumPy has wrapped it since."""
    owner: Any = array._storage
    while isinstance(owner, Storage | np.ndarray) and not isinstance(owner, Held):
        owner = owner.owner if isinstance(owner, Storage) else owner.base
        owner = owner.storage if isinstance(owner, SimpleNamespace) else owner  # see Array._unread
    return owner if isinstance(owner, Held) else None


def lower_bounds_of(array: Array) -> tuple[int, ...]:
    """Those of the variable or the result, if it is all of one. Pointers to it have their own."""
    span = span_of(array)
    if held := held_behind(array):
        views = [*filter(None, [_results.get(held) or _views.get(held)])]
    else:  # another library's view is known only by its place
        views = [view for _, view in _live_views() if isinstance(array._storage, Foreign)]
    for view in (each for each in views if each[:2] == (span, array.shape)):
        axes = zip(array.shape, array.strides, view.strides, strict=True)
        if not array.size or all(n == 1 or mine == theirs for n, mine, theirs in axes):
            return view.lower_bounds
    return (1,) * array.ndim


def source_for(target: Array | None, source: Array, caller: FrameType) -> Array:
    """What an assignment by `caller` must read. Call it before the target changes."""
    written, place = _NOWHERE if target is None else span_of(target), caller.f_lasti
    sequence = getattr(_thread, "sequence", None)
    if not (sequence and sequence.goes_on_at(caller, written)):
        sequence = _Sequence((id(caller), caller.f_code))
    earlier = _earlier_values(sequence, source)
    overwritten = [(storage, view) for storage, view in _live_views() if view.span.meets(written)]
    sequence.later = stores_after(caller.f_code, place) if overwritten or sequence.copies else {}
    sequence.last_read = span_of(source)
    starts_or_extends_chain = sequence.later and earlier is None and is_view(source)
    if sequence.is_one_statement or starts_or_extends_chain:
        for storage, view in overwritten:
            if storage not in sequence.copies:
                sequence.copies[storage] = _copy_of(view.span, storage)
        _thread.sequence = sequence
    else:
        _thread.sequence = None
    return source if earlier is None else earlier


def _live_views() -> list[tuple[Storage, _View]]:
    with _views_lock:
        return list(_views.items())


def span_of(array: Array) -> Span:
    if not array.size:
        return _NOWHERE
    reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    down, up = sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)
    return Span(array.address + down, array.address + up + array.dtype.itemsize)


def _earlier_values(sequence: _Sequence, source: Array) -> Array | None:
    for storage, copy in list(sequence.copies.items()):
        if (span := _views[storage].span).holds(span_of(source)):
            address = copy.address + source.address - span.start
            return copy._view(address, source.shape, source.strides, source.dtype)
    return None


def _copy_of(span: Span, storage: Storage) -> Array:
    size, byte = span.stop - span.start, np.dtype("u1")
    is_on_host = storage.memory in ("host", "pinned")
    copy = (
        view_of(np.empty(size, byte)) if is_on_host else allocated(size, byte, "device", "F", None)
    )
    assert copy is not None
    transfer(copy, Array(Layout(span.start, (size,), (1,), byte, storage)))
    return copy
