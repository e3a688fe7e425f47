"""Kernels as Python callables."""

import ctypes
import operator
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from cufc.api import callers, launchers, producers, runtime
from cufc.api.covering import counts_in, covering
from cufc.api.signatures import Signature
from cufc.api.storage import after_use, before_use
from cufc.api.streams import Stream, as_stream

_LAUNCH = struct.Struct("PP8q")
_MOST_REMEMBERED_SHAPES = 256


class Kernel(Signature):
    """Launched as `kernel[grid, block, shared_bytes, stream](arguments)`; the last two may go."""

    def __init__(
        self, described: dict[str, Any], library: ctypes.CDLL, streams: set[Stream]
    ) -> None:
        """It adds each stream that it runs in to `streams`, for the variables of its modules."""
        super().__init__(described, library)
        self._streams = streams
        self._limits = described["launch_bound"], tuple(described["cluster"])
        self._launchers: dict[Any, Callable[..., None]] = {}
        self._coverings: dict[Any, Callable[..., None]] = {}  # by the arguments of forall
        self._start = runtime.library().cufc_python_launch
        self._is_simple = not any(dummy.is_optional for dummy in self._dummies)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        raise TypeError(f"launch the kernel as {self.__name__}[grid, block](...)")

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        try:
            return self._launchers[configuration]
        except (KeyError, TypeError):
            return self._launcher(configuration)

    def forall(self, shape: Any, *, stream: object = None) -> Callable[..., None]:
        """Launches at least `shape` threads along x, y and z. The kernel must test its indices."""
        try:
            return self._coverings[shape, stream]
        except (KeyError, TypeError):
            return self._covering(shape, stream)

    def _covering(self, shape: Any, stream: object) -> Callable[..., None]:
        counts = counts_in(shape)
        if not all(counts):
            return lambda *arguments, **keywords: None
        launcher = self[*covering(counts, *self._limits), 0, stream]
        _remember(self._coverings, (shape, stream), launcher)
        return launcher

    @cached_property
    def _plan(self) -> launchers.Plan | None:
        return launchers.plan_for(self._dummies, self._slots.size)

    def _launcher(self, configuration: Any) -> Callable[..., None]:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise TypeError(f"launch the kernel as {self.__name__}[grid, block, bytes, stream]")
        whole: list[Any] = [*configuration, *[0, None][len(configuration) - 2 :]]
        grid, block, shared, given = whole
        stream = as_stream(given)
        runtime.state()
        numbers = *_dim3(grid, "grid"), *_dim3(block, "block"), _whole(shared, "shared memory")
        head = _LAUNCH.pack(*self._targets, *numbers, stream.handle)
        launcher: Callable[..., None] = partial(self._launch, head, stream)
        if self._plan:
            launcher = launchers.launcher(self._plan, head, stream, self._streams, launcher)
        _remember(self._launchers, configuration, launcher)
        return launcher

    def _launch(self, head: bytes, stream: Stream, /, *arguments: Any, **keywords: Any) -> None:
        dummies = self._dummies
        if self._is_simple and len(arguments) == len(dummies) and not keywords:  # the fast way
            taken, slots, is_ordered = [], [], not stream.handle
            for at, value in enumerate(arguments):
                dummy = dummies[at]
                value = dummy.take(value)
                taken.append(value)
                if dummy.is_array:
                    slots.append(value._passed[dummy][0])
                    is_ordered = is_ordered and not value._storage.needs_notice
                else:
                    slots.append(dummy.slot(value))
            for check in self._checks:
                check(taken)
            packed = self._slots.pack(*slots)
        else:
            taken, is_ordered = self._take(self._bind(arguments, keywords)), False
            packed = self._pack(taken)
        storages = () if is_ordered else self._storages(taken)
        if storages:
            before_use(storages, stream)
        if status := self._start(head + callers.place() + packed):
            runtime.fail(status)
        if stream.is_non_blocking:
            self._streams.add(stream)
        if storages:
            after_use(storages, stream)
        producers.meet(arguments)


def _remember(
    known: dict[Any, Callable[..., None]], key: Any, launcher: Callable[..., None]
) -> None:
    if len(known) >= _MOST_REMEMBERED_SHAPES:
        known.clear()
    with suppress(TypeError):  # a list is no key
        known[key] = launcher


def _whole(number: Any, what: str) -> int:
    try:
        whole = operator.index(number)
    except TypeError:
        raise TypeError(f"the {what} of a launch takes integers, not {number!r}") from None
    if not 0 <= whole < 1 << 31:
        raise ValueError(f"the {what} of a launch cannot be {whole}")
    return whole


def _dim3(shape: Any, what: str) -> list[int]:
    numbers = [_whole(n, what) for n in (shape if isinstance(shape, tuple | list) else [shape])]
    if not 1 <= len(numbers) <= 3:
        raise ValueError(f"the {what} of a launch has one to three dimensions")
    return [*numbers, 1, 1][:3]
