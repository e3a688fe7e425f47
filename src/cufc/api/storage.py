"""The memory behind an array and its views, and the order of the streams that use it."""

import struct
import sys
from collections.abc import Iterable, Sequence
from ctypes import byref, c_long, create_string_buffer

from cufc.api import runtime
from cufc.api.streams import DEFAULT, Stream, current_in_other_libraries
from cufc.api.tensors import Watch

MEMORIES = ("host", "pinned", "device", "managed", "unified")  # in the order of their slots
MOST_DIMENSIONS = 15
_HEAD = struct.Struct("Pqii")


def c_descriptor(
    address: int, item_bytes: int, slot: int, dimensions: Sequence[tuple[int, int]]
) -> bytes:
    """A cufc_descriptor. Each dimension is an extent, and a stride in bytes."""
    numbers = [number for extent, stride in dimensions for number in (1, extent, stride)]
    padded = struct.pack(f"{len(numbers)}q", *numbers).ljust(24 * MOST_DIMENSIONS, b"\0")
    return _HEAD.pack(address, item_bytes, len(dimensions), slot) + padded


def allocate(size: int, slot: int, stream: Stream | None = None) -> tuple[int, int]:
    """The address, and the slot that gave it: ordinary memory stands in for pinned."""
    descriptor = create_string_buffer(c_descriptor(0, 1, slot, [(size, 1)]))
    runtime.call("cufc_allocate", descriptor, stream and byref(c_long(stream.handle)))
    address, _, _, slot = _HEAD.unpack_from(descriptor)
    return address, slot


def release(address: int) -> None:
    slot = runtime.library().cufc_allocator_of(address)
    runtime.status_of("cufc_deallocate", create_string_buffer(c_descriptor(address, 1, slot, [])))


class Storage:
    """Memory that something else owns: a NumPy array, or a Fortran module."""

    needs_notice = False  # even of work in the default stream
    settled_in: int | None = None  # the handle of a stream that need only be added to `streams`
    tensor: object = None  # PyTorch's, if the memory is that of one
    watch: Watch | None = None  # of that, once a view outlasts the call that made it
    _is_exported = False

    def __init__(self, memory: str, owner: object = None, is_writable: bool = True) -> None:
        self.memory = memory
        self.owner = owner
        self.is_writable = is_writable
        self.streams: set[Stream] = set()  # other than the default, that may have work on it

    def note_export(self) -> None:
        """From now on, another library may work on it in a stream of its own."""
        self._is_exported = self.needs_notice = True
        self.settled_in = None

    def note_lasting_view(self) -> None:
        """From now on, each use goes through Python, which checks that the memory is there."""
        if self.tensor is not None and not self.watch:
            self.watch, self.needs_notice, self.settled_in = Watch(self.tensor), True, None

    def require_memory(self) -> None:
        if self.watch:
            self.watch.check()

    def _other_streams(self) -> list[Stream]:
        return current_in_other_libraries() if self._is_exported else []

    def before_use(self, stream: Stream) -> None:
        self.require_memory()
        if stream.handle:
            self.streams.add(stream)
        for other in self._other_streams():
            stream.wait(other)

    def after_use(self, stream: Stream) -> None:
        for other in self._other_streams():
            other.wait(stream)

    def join(self, stream: Stream) -> None:
        """Makes `stream` wait for all that cufc has queued on this memory."""
        self.require_memory()
        if self.memory == "host" or not any(runtime.state()):  # the sanitizer follows streams
            return
        for each in tuple(self.streams):
            self.streams.discard(each)
            DEFAULT.wait(each)
        for other in self._other_streams():
            DEFAULT.wait(other)
        stream.wait(DEFAULT)

    def wait(self) -> None:
        """Lets the host use it."""
        self.join(DEFAULT)
        if self.memory != "host":
            DEFAULT.synchronize()


class Owned(Storage):
    """Memory from the allocator registry."""

    address = 0

    def __init__(self, size: int, memory: str, stream: Stream | None) -> None:
        self.address, slot = allocate(size, MEMORIES.index(memory), stream)
        super().__init__(MEMORIES[slot], stream)
        self._stream, self._is_shared, self.needs_notice = stream, False, stream is not None
        self.streams |= {stream} if stream and stream.handle else set()

    def before_use(self, stream: Stream) -> None:
        self.settled_in = None if self._is_exported else stream.handle
        super().before_use(stream)
        self._is_shared |= stream != self._stream

    def join(self, stream: Stream) -> None:
        super().join(stream)
        self._is_shared = True

    def __del__(self) -> None:
        if self.address and not sys.is_finalizing():
            # Other memory is reused only after a wait for the whole device.
            if self._stream and self._is_shared:
                runtime.status_of("cufc_device_synchronize")
            release(self.address)


class Held(Storage):
    """A view of a module's variable. If that is deallocated, the memory stays until this goes."""

    needs_notice = True

    def __init__(self, address: int, variable: Storage) -> None:
        super().__init__(variable.memory, variable.owner, variable.is_writable)
        self.address, self._variable, self.streams = address, variable, variable.streams
        self.watch = variable.watch
        runtime.status_of("cufc_python_hold", address)

    def note_export(self) -> None:
        self._variable.note_export()

    def _other_streams(self) -> list[Stream]:
        return self._variable._other_streams()

    def __del__(self) -> None:
        if not sys.is_finalizing():
            runtime.status_of("cufc_python_let_go", self.address)


class Foreign(Storage):
    """Another library's memory on the GPU. At each use, its stream and cufc's wait in turn."""

    needs_notice = True

    def __init__(self, memory: str, owner: object, is_writable: bool, home: Stream | None) -> None:
        """`home` is the stream that the owner works in, if it says."""
        super().__init__(memory, owner, is_writable)
        self._home, self.settled_in = home, home.handle if home else None

    def before_use(self, stream: Stream) -> None:
        self.require_memory()
        stream.wait(self._home or DEFAULT)

    def after_use(self, stream: Stream) -> None:
        if self._home:
            self._home.wait(stream)
        else:
            stream.synchronize()

    def join(self, stream: Stream) -> None:
        self.before_use(stream)


def before_use(storages: Iterable[Storage], stream: Stream) -> None:
    for storage in storages:
        storage.before_use(stream)


def after_use(storages: Iterable[Storage], stream: Stream) -> None:
    for storage in storages:
        storage.after_use(stream)
