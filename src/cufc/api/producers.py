"""Shows runtime/python/producers.cpp the arrays of CuPy and PyTorch, once a launch takes one."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from cufc.api.launchers import HAS_STABLE_ABI, call_with_objects

# With other values, the stream that CuPy's arrays name is not the one that it calls current.
_CUPY_DEFAULTS = {
    "CUPY_CUDA_PER_THREAD_DEFAULT_STREAM": "0",
    "CUPY_CUDA_ARRAY_INTERFACE_EXPORT_VERSION": "3",
}


def add_cupy(cupy: Any) -> None:
    if all(os.environ.get(name, value) == value for name, value in _CUPY_DEFAULTS.items()):
        parts = cupy.ndarray, cupy.cuda.MemoryPointer, cupy.cuda.get_current_stream
        call_with_objects("cufc_python_add_cupy", *parts)


def add_pytorch(torch: Any) -> None:
    table = torch.Tensor.__dlpack_c_exchange_api__
    call_with_objects("cufc_python_add_pytorch", torch.Tensor, table)


_unmet: dict[str, Callable[[Any], None]] = {"cupy": add_cupy, "torch": add_pytorch}


def meet(arguments: Iterable[object]) -> None:
    """They are those of a launch that succeeded, so their library works on cufc's device."""
    for value in arguments:
        if (add := _unmet.pop(type(value).__module__, None)) and HAS_STABLE_ABI:
            with suppress(AttributeError):  # Python goes on reading the arrays of such a version
                add(sys.modules[type(value).__module__])
