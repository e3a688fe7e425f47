"""Fortran procedures and kernels as Python callables."""

import ctypes
import operator
import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cufc.api import extents, runtime
from cufc.api.arguments import Data, Scalar, dummy_of
from cufc.api.storage import Storage, after_use, before_use
from cufc.api.streams import DEFAULT, Stream, as_stream

_CALL = struct.Struct("PP")
_LAUNCH = struct.Struct("PP8qP")
_MOST_REMEMBERED_SHAPES = 256


def address_in(library: ctypes.CDLL, symbol: str) -> int:
    return ctypes.cast(library[symbol], ctypes.c_void_p).value or 0


class _Callable:
    def __init__(self, described: dict[str, Any], library: ctypes.CDLL) -> None:
        self.__name__: str = described["name"]
        self.__doc__ = described["signature"]
        self._targets = [address_in(library, described[key]) for key in ("trampoline", "symbol")]
        self._dummies = [dummy_of(each, self.__name__) for each in described["dummies"]]
        self._given = [dummy for dummy in self._dummies if dummy.is_given]
        self._arrays = [at for at, dummy in enumerate(self._dummies) if dummy.is_array]
        checks = (extents.check_for(at, self._dummies, library) for at in self._arrays)
        self._checks = list(filter(None, checks))
        self._slots = struct.Struct("".join(each["code"] + "0q" for each in described["dummies"]))

    def __repr__(self) -> str:
        return f"<cufc.{type(self).__name__} {self.__name__}>"

    def _take(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        """A checked value for each dummy, or None where it is absent or only returned."""
        if len(arguments) > len(self._given):
            names = ", ".join(dummy.name for dummy in self._given)
            raise TypeError(f"{self.__name__} takes ({names}), but got {len(arguments)} arguments")
        given = dict(zip((dummy.name for dummy in self._given), arguments, strict=False))
        for keyword, value in keywords.items():
            name = keyword.lower().removesuffix("_")
            if name in given or all(name != dummy.name for dummy in self._given):
                problem = "got two values for" if name in given else "takes no"
                raise TypeError(f"{self.__name__} {problem} argument '{name}'")
            given[name] = value
        for dummy in self._given:
            if given.get(dummy.name) is None and not dummy.is_optional:
                raise TypeError(f"{dummy.title} is missing")
        values = (given.get(dummy.name) for dummy in self._dummies)
        taken = [
            None if value is None else dummy.take(value)
            for dummy, value in zip(self._dummies, values, strict=True)
        ]
        for check in self._checks:
            check(taken)
        return taken

    def _pack(self, taken: list[Any]) -> bytes:
        slots = (
            dummy.absent if value is None and dummy.is_given else dummy.slot(value)
            for dummy, value in zip(self._dummies, taken, strict=True)
        )
        return self._slots.pack(*slots)

    def _storages(self, taken: list[Any]) -> list[Storage]:
        return [taken[at]._storage for at in self._arrays if taken[at] is not None]


class Procedure(_Callable):
    """A host procedure. It returns its result, then its intent(out) and intent(inout) scalars."""

    def __init__(self, described: dict[str, Any], library: ctypes.CDLL) -> None:
        super().__init__(described, library)
        result = [Scalar(described["result"], self.__name__)] if described["result"] else []
        scalars = (dummy for dummy in self._dummies if isinstance(dummy, Scalar))
        self._returned = result + [dummy for dummy in scalars if dummy.is_returned]
        self._room = bytes(sum(each.dtype.itemsize for each in result))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._run(self._take(arguments, keywords))

    def _run(self, taken: list[Any]) -> Any:
        runtime.state()
        for dummy, value in zip(self._dummies, taken, strict=True):
            if isinstance(dummy, Data) and value is not None:
                # A host procedure may read managed data itself, and uses the default stream.
                is_read_here = dummy.described["memory"] != "device"
                value._storage.wait() if is_read_here else value._storage.join(DEFAULT)
        call = ctypes.create_string_buffer(
            _CALL.pack(*self._targets) + self._pack(taken) + self._room
        )
        status = runtime.library().cufc_python_call(call)
        if status:
            runtime.fail(status)
        after_use(self._storages(taken), DEFAULT)
        outputs = [
            None if each.is_given and each.is_optional and taken[self._dummies.index(each)] is None
            else each.read(call, _CALL.size)
            for each in self._returned
        ]  # fmt: skip
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)


class Kernel(_Callable):
    """Launched as `kernel[grid, block, shared_bytes, stream](arguments)`; the last two may go."""

    def __init__(self, described: dict[str, Any], library: ctypes.CDLL) -> None:
        super().__init__(described, library)
        self._name = ctypes.create_string_buffer(self.__name__.encode())
        self._launchers: dict[Any, Callable[..., None]] = {}
        self._start = runtime.library().cufc_python_launch
        self._is_simple = not any(dummy.is_optional for dummy in self._dummies)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        raise TypeError(f"launch the kernel as {self.__name__}[grid, block](...)")

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        try:
            return self._launchers[configuration]
        except (KeyError, TypeError):
            return self._launcher(configuration)

    def _launcher(self, configuration: Any) -> Callable[..., None]:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise TypeError(f"launch the kernel as {self.__name__}[grid, block, bytes, stream]")
        whole: list[Any] = [*configuration, *[0, None][len(configuration) - 2 :]]
        grid, block, shared, given = whole
        stream = as_stream(given)
        runtime.state()
        numbers = *_dim3(grid, "grid"), *_dim3(block, "block"), _whole(shared, "shared memory")
        head = _LAUNCH.pack(*self._targets, *numbers, stream.handle, ctypes.addressof(self._name))
        launcher = partial(self._launch, head, stream)
        if not (isinstance(grid, list) or isinstance(block, list)):
            if len(self._launchers) >= _MOST_REMEMBERED_SHAPES:
                self._launchers.clear()
            self._launchers[configuration] = launcher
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
            taken, is_ordered = self._take(arguments, keywords), False
            packed = self._pack(taken)
        storages = () if is_ordered else self._storages(taken)
        if storages:
            before_use(storages, stream)
        if status := self._start(head + packed):
            runtime.fail(status)
        if storages:
            after_use(storages, stream)


class Generic:
    """Calls the first specific that takes the arguments, trying double precision first."""

    def __init__(self, name: str, specifics: list[Procedure | Kernel]) -> None:
        self.__name__ = name
        self.__doc__ = "\n\n".join(str(each.__doc__) for each in specifics)
        self._specifics = sorted(specifics, key=_preference)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._resolve(arguments, keywords)(*arguments, **keywords)

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        def launch(*arguments: Any, **keywords: Any) -> None:
            self._resolve(arguments, keywords)[configuration](*arguments, **keywords)

        return launch

    def _resolve(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        refusals = []
        for specific in self._specifics:
            try:
                specific._take(arguments, keywords)
            except TypeError as refusal:
                refusals.append(f"\n  {refusal}")
            else:
                return specific
        raise TypeError(f"no specific of {self.__name__} takes these arguments:{''.join(refusals)}")


def _preference(specific: _Callable) -> list[tuple[int, int]]:
    """An int suits a real too, and on the CPU device a NumPy array suits device data too."""
    return [
        ("bifc".find(dummy.dtype.kind), -abs(dummy.dtype.itemsize - 4 * (dummy.dtype.kind == "i")))
        if isinstance(dummy, Scalar)
        else (dummy.described["memory"] != "host", 0)
        for dummy in specific._dummies
    ]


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
