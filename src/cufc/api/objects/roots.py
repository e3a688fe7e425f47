"""Who answers for the memory of objects, and when it ends."""

import ctypes
import sys
from collections import deque
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cufc.api import runtime, storage
from cufc.api.objects.ending import end_objects
from cufc.api.objects.types import Type, table_at
from cufc.api.storage import Storage
from cufc.api.streams import Stream
from cufc.api.tensors import Watch
from cufc.api.views import module_streams


@cache
def shared_storage(memory: str, is_writable: bool) -> Storage:
    """Orders the work on all components, since a procedure may reach any of them."""
    shared = Storage(memory.replace("constant", "device"), None, is_writable)
    shared.streams = module_streams
    return shared


class Root:
    """A whole variable. Views of its parts keep it, and it keeps what its pointers point at."""

    _beyond: "Beyond | None" = None

    def __init__(self, owner: object = None) -> None:
        self.owner = owner  # of memory that is not an object's
        self.kept: dict[int, Keeper] = {}  # by the address of the pointer
        _roots[self] = None

    def give_up(self) -> None:
        """From now on, Fortran answers for it."""
        self.is_owner = False

    @property
    def beyond(self) -> "Beyond":
        self._beyond = (self._beyond or Beyond()).beyond
        return self._beyond

    @property
    def keepers(self) -> list["Keeper"]:
        """With those beyond it."""
        return [*self.kept.values(), *(self.beyond.kept.values() if self._beyond else ())]

    def share_targets_with(self, other: "Root") -> None:
        """One has copied the pointers of the other."""
        mine, theirs = self.beyond, other.beyond
        if mine is not theirs:
            theirs.kept.update(mine.kept)
            mine.kept, mine._beyond = {}, theirs


class Beyond(Root):
    """The root of the targets that Fortran allocated, for all the objects that may share them.

    What the pointers in such a target keep must outlast the object through which they were set.
    """

    _kept: dict[int, "Keeper"]

    @property
    def beyond(self) -> "Beyond":
        """Itself, or the one that it has become part of."""
        last = self
        while last._beyond:
            last = last._beyond
        return last

    @property
    def kept(self) -> dict[int, "Keeper"]:
        return self.beyond._kept

    @kept.setter
    def kept(self, kept: dict[int, "Keeper"]) -> None:
        self.beyond._kept = kept


class Hold:
    """Postpones the release of an allocation."""

    def __init__(self, address: int, is_fortrans: bool = True) -> None:
        self._address, self._is_fortrans = address, is_fortrans
        runtime.status_of("cufc_python_hold", address)

    def __del__(self) -> None:
        if not sys.is_finalizing():
            ending = "cufc_python_let_go" if self._is_fortrans else "cufc_python_forget"
            runtime.status_of(ending, self._address)


class Keeper:
    """Keeps the target of a pointer alive. `value` is Python's own array, if it is one."""

    def __init__(self, span: range, owner: object, is_fortrans: bool, value: Any = None) -> None:
        self._hold = Hold(span.start, is_fortrans)  # it must go before the owner
        self.span, self.owner, self.value = span, owner, value
        self.instance: object = None  # Python's own object, if it is one
        self.root: Root | None = None  # of the target, if that is not `owner`
        self.watch: Watch | None = None

    def watch_over(self, memory: Storage) -> "Keeper":
        """Nothing keeps a tensor's memory from PyTorch itself."""
        memory.note_lasting_view()
        if memory.watch:
            self.watch = memory.watch
            _of_tensors[self] = None
        return self


_roots: WeakKeyDictionary[Root, None] = WeakKeyDictionary()
_of_tensors: WeakKeyDictionary[Keeper, None] = WeakKeyDictionary()


def _alive(known: WeakKeyDictionary[Any, None]) -> list[Any]:
    """Other threads may add to them meanwhile."""
    return [each for reference in known.keyrefs() if (each := reference())]


def require_targets() -> None:
    """Before a call, which may follow any pointer. A keeper that only a view has is harmless."""
    if _of_tensors and any(each.watch.has_moved for each in _alive(_of_tensors)):
        for root in _alive(_roots):
            for at, keeper in list(root.kept.items()):
                if keeper.watch and at > 0:  # the others are former targets
                    keeper.watch.check("the target of a pointer component")


class Path(NamedTuple):
    """What a view keeps alive."""

    root: Root
    keeper: Keeper | None  # of the pointer that led to it


class Within(Storage):
    """Memory that is reached through an object."""

    def __init__(self, memory: str, is_writable: bool, root: Root, keeper: Keeper | None) -> None:
        self._shared = shared_storage(memory, is_writable)
        super().__init__(self._shared.memory, Path(root, keeper), is_writable)
        self.root, self.streams = root, module_streams
        self.watch = keeper.watch if keeper else None

    def note_export(self) -> None:
        self._shared.note_export()

    def _other_streams(self) -> list[Stream]:
        return self._shared._other_streams()


def was_released(address: int) -> bool:
    """Of an address that is held."""
    return bool(runtime.library().cufc_python_was_released(ctypes.c_void_p(address)))


class Owner(Root):
    """An allocation of objects that Python finalizes and frees, unless Fortran does so first."""

    def __init__(self, address: int, type: Type, table: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.address, self.type, self.table, self.shape = address, type, table, shape
        self.is_owner = self.needs_finalizing = True
        # The collector cannot see into an array, so the memory of all the objects in a cycle lasts
        # until each has been finalized.
        self._hold = np.array([Hold(address)], object)

    def __del__(self) -> None:
        if self.is_owner and not sys.is_finalizing():
            _unended.append(self)
            end_dropped_objects()

    def end(self) -> None:
        self.is_owner = False
        if was_released(self.address):
            return
        try:
            if self.needs_finalizing and self.table and table_at(self.table).end:
                if self.type.described["host_reads_cuda_data"]:
                    shared_storage("device", True).wait()
                end_objects(self.type, self.table, self.address, self.shape)
        finally:
            storage.release(self.address)


_unended: deque[Owner] = deque()


def end_dropped_objects() -> None:
    """An object may be dropped at any time, so one whose library is busy waits for a later call."""
    for _ in range(len(_unended)):
        try:
            owner = _unended.popleft()
        except IndexError:  # another thread was quicker
            return
        turn = owner.type.catalog.library._own_turn
        if not hasattr(turn, "acquire"):
            owner.end()
        elif turn.acquire(blocking=False):
            try:
                owner.end()
            finally:
                turn.release()
        else:
            _unended.append(owner)
