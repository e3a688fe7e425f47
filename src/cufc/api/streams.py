"""Streams and events."""

import ctypes
import struct
import sys
import weakref
from ctypes import byref, c_long
from typing import Any, NoReturn

from cufc.api import runtime

_NON_BLOCKING = 1
_WITHOUT_TIMING = 2
LEGACY = 1  # how the protocols of exchange name the default stream


class _Handle:
    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a cufc.{type(self).__name__} cannot be copied or pickled")


class Stream(_Handle):
    """A queue of work. Unless it is `non_blocking`, it and the default stream wait for each other.

    Wherever a stream is taken, one of CuPy or PyTorch, or a handle, does as well.
    """

    def __init__(self, *, non_blocking: bool = False, priority: int = 0) -> None:
        flags = _NON_BLOCKING * non_blocking
        self._adopt(runtime.new_handle("cufc_stream_create_with_priority", flags, priority), None)
        self.is_non_blocking = non_blocking
        _release_with(self, "cufc_stream_destroy", self.handle)

    def _adopt(self, handle: int, owner: object) -> None:
        self.handle, self._owner, self._value = handle, owner, c_long(handle)
        self.is_non_blocking = bool(handle)  # for all that cufc knows
        # The runtime takes a stream as Fortran passes an integer(8) of assumed rank.
        self._boxed = struct.pack("Pqi4b", ctypes.addressof(self._value), 8, 1, 0, 2, 1, 8)

    def __repr__(self) -> str:
        return f"<cufc.Stream {self.handle:#x}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.handle == self.handle

    def __hash__(self) -> int:
        return self.handle

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def synchronize(self) -> None:
        """Waits until its work is done."""
        runtime.call("cufc_stream_synchronize", self._boxed)

    def is_done(self) -> bool:
        return _is_done("cufc_stream_query", self._boxed)

    def wait(self, other: "Event | Stream") -> None:
        """Makes its later work wait for an event, or for the work now in another stream."""
        if isinstance(other, Event):
            runtime.call("cufc_stream_wait_event_with", self._boxed, byref(other._handle), None)
        elif (earlier := as_stream(other).handle) != self.handle:
            runtime.call("cufc_python_follow", self.handle, earlier)


class Event(_Handle):
    """A point in a stream."""

    def __init__(self, *, timing: bool = True) -> None:
        flags = _WITHOUT_TIMING * (not timing)
        self._handle = c_long(runtime.new_handle("cufc_event_create_with_flags", flags))
        _release_with(self, "cufc_event_destroy", byref(self._handle))

    def record(self, stream: object = None) -> "Event":
        """Marks the end of the work now in `stream`, and gives the event."""
        runtime.call("cufc_event_record", byref(self._handle), as_stream(stream)._boxed)
        return self

    def synchronize(self) -> None:
        runtime.call("cufc_event_synchronize", byref(self._handle))

    def is_done(self) -> bool:
        return _is_done("cufc_event_query", byref(self._handle))

    def milliseconds_since(self, start: "Event") -> float:
        """Waits for this event first."""
        self.synchronize()
        time = ctypes.c_float()
        handles = byref(start._handle), byref(self._handle)
        runtime.call("cufc_event_elapsed_time", byref(time), *handles)
        return time.value


def _release_with(owner: object, function: str, handle: object) -> None:
    weakref.finalize(owner, runtime.status_of, function, handle).atexit = False


def _is_done(query: str, handle: object) -> bool:
    status = runtime.status_of(query, handle)
    if status not in (0, runtime.NOT_READY):
        runtime.fail(status)
    return status == 0


def as_stream(given: Any) -> Stream:
    """None is the default stream."""
    if given is None or isinstance(given, Stream):
        return given or DEFAULT
    if hasattr(given, "__cuda_stream__"):
        handle = given.__cuda_stream__()[1]
    else:
        handle = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    if not isinstance(handle, int) or handle < 0:
        raise TypeError(f"a stream must be a Stream or its handle, but this is {given!r}")
    return DEFAULT if handle in (0, LEGACY) else _borrowed(handle, given)


def current_in_other_libraries() -> list[Stream]:
    """The streams that CuPy and PyTorch now queue their work in."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    streams = [cupy.cuda.get_current_stream()] if cupy else []
    if torch and torch.cuda.is_initialized():
        streams.append(torch.cuda.current_stream())
    return [*map(as_stream, streams)]


def _borrowed(handle: int, owner: object) -> Stream:
    stream = Stream.__new__(Stream)
    stream._adopt(handle, owner)
    return stream


DEFAULT = _borrowed(0, None)
