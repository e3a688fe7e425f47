"""The exceptions that failures in Fortran and on the device become."""

import re
import subprocess
from functools import lru_cache

_OUT_OF_MEMORY, _UNKNOWN = 2, 999
# The statuses beside CUDA's, as in runtime/python/containment.h.
_IN_FORTRAN, _FINDING, INTERRUPTED = -1, -2, -3
_LINE_OF_FORTRAN = re.compile(r"^(.+\.(?!(?:c|cc|cpp|h|o):)\w+:[1-9]\d*)", re.M)
_LOST = (
    "\n  as in CUDA, this fault has spoiled the GPU for the whole process, so restart Python;"
    " STOP and failed checks do not"
)


class DeviceError(RuntimeError):
    """A failure in cufc's runtime, in a kernel or in host code. `code` is CUDA's error code."""

    def __init__(self, message: str, code: int = _UNKNOWN) -> None:
        super().__init__(message)
        self.code = code


class FortranError(DeviceError):
    """What would end a program in host code: a STOP, an error of I/O or an intrinsic, a signal."""


class SanitizerError(DeviceError):
    """A finding of --sanitize."""


class _OutOfMemory(DeviceError, MemoryError):
    pass


def exception_for(status: int, message: str, trace: str, is_device_sound: bool) -> DeviceError:
    """Each line of `trace` has an offset and its library, for a call that led to the failure."""
    if lines := [line for call in trace.splitlines() for line in _lines_at(call)]:
        callers = "".join(f"\n  called from {line}" for line in dict.fromkeys(lines[1:]))
        first, newline, rest = message.partition("\n")
        message = f"{lines[0]}: {first}{callers}{newline}{rest}"
    kinds = {_OUT_OF_MEMORY: _OutOfMemory, _IN_FORTRAN: FortranError, _FINDING: SanitizerError}
    code = status if status > 0 else _UNKNOWN
    return kinds.get(status, DeviceError)(message if is_device_sound else message + _LOST, code)


@lru_cache(1024)
def _lines_at(call: str) -> list[str]:
    """Several, where procedures were inlined."""
    offset, _, library = call.partition(" ")
    try:
        done = subprocess.run(
            ["addr2line", "-i", "-e", library, offset], capture_output=True, check=False
        )
    except OSError:  # a machine that only runs libraries may lack binutils
        return []
    return _LINE_OF_FORTRAN.findall(done.stdout.decode(errors="replace"))
