"""The one runtime library that everything loaded from Python shares."""

import ctypes
import os
from ctypes import c_char_p, c_int, c_long, c_void_p
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn

from cufc.api import callers, errors

NOT_READY = 600
_loaded: list[ctypes.CDLL] = []
# While there is one, each call tells the profiler its line of Python.
running_profiles: set[object] = set()


class State(NamedTuple):
    is_gpu: bool
    is_guarded: bool  # the host cannot touch the CPU device's memory


def library(known_path: str = "") -> ctypes.CDLL:
    """A cached build knows the path, which saves working it out."""
    if not _loaded:
        path = Path(known_path)
        if not path.is_file():
            from cufc.api.shipped import built_or_shipped_runtime

            path = built_or_shipped_runtime()
        loaded = ctypes.CDLL(os.fspath(path))
        loaded.cufc_python_runtime.argtypes = [c_void_p] * 4
        loaded.cufc_allocator_of.argtypes = [c_void_p]
        loaded.cufc_last_message.restype = loaded.cufc_python_trace.restype = c_char_p
        loaded.cufc_python_recover.restype = ctypes.c_bool
        _loaded.append(loaded)
    return _loaded[0]


def status_of(name: str, *words: object) -> int:
    """Each word is an integer, None, bytes, or something of ctypes that is passed by address."""
    loaded = library()
    return int(loaded.cufc_python_runtime(getattr(loaded, name), *(*words, 0, 0, 0)[:3]))


def call(name: str, *words: object) -> None:
    state()
    if status := (_status_at_line if running_profiles else status_of)(name, *words):
        fail(status)


def _status_at_line(name: str, *words: object) -> int:
    try:
        return status_of("cufc_python_at_line", callers.place()) or status_of(name, *words)
    finally:
        status_of("cufc_python_at_line", None)


def fail(status: int) -> NoReturn:
    """Raises the failure of this thread's last call, and makes the device sound again."""
    loaded = library()
    message = loaded.cufc_last_message().decode(errors="replace")
    trace = os.fsdecode(loaded.cufc_python_trace())
    if status == errors.INTERRUPTED:
        ctypes.PYFUNCTYPE(None)(("cufc_python_raise_interruption", loaded))()
    raise errors.exception_for(status, message, trace, loaded.cufc_python_recover(status))


@cache
def sanitize(path: str) -> None:
    """Makes the sanitizer, whose library is at `path`, the device of the process."""
    start = ctypes.CDLL(path).cufc_python_sanitize
    if status := library().cufc_python_runtime(start, 0, 0, 0):
        fail(status)
    state.cache_clear()


def new_handle(name: str, *words: object) -> int:
    handle = c_long()
    call(name, ctypes.byref(handle), *words)
    return handle.value


@cache
def state() -> State:
    """Chooses the device, when it is first needed."""
    is_gpu, is_guarded = c_int(), c_int()
    if status := status_of("cufc_python_start", ctypes.byref(is_gpu), ctypes.byref(is_guarded)):
        fail(status)
    if os.environ.get("CUFC_PROFILE", "") not in ("", "0"):
        running_profiles.add("CUFC_PROFILE")
    return State(bool(is_gpu.value), bool(is_guarded.value))


def current_gpu() -> int:
    """Follows state(). It is asked for each foreign argument, for which new_handle is too slow."""
    number = c_int()
    if status := library().cufc_get_device(ctypes.byref(number)):
        fail(status)
    return number.value


def device() -> Literal["gpu", "cpu"]:
    """Where kernels run. CUFC_DEVICE chooses, once for the process."""
    return "gpu" if state().is_gpu else "cpu"


def synchronize() -> None:
    """Waits for all work on the device, and raises DeviceError if some of it failed."""
    call("cufc_device_synchronize")
