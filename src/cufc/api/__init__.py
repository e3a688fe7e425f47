"""The Python interface. Its names are used as `cufc.NAME`."""

from cufc.api.arrays import Array, Descriptor
from cufc.api.creation import asarray, empty, empty_like, full, to_device, zeros, zeros_like
from cufc.api.errors import DeviceError, FortranError, SanitizerError
from cufc.api.kernels import Kernel
from cufc.api.loading import compile, load
from cufc.api.modules import Library, Module
from cufc.api.notebooks import load_ipython_extension
from cufc.api.objects.assignment import object_array
from cufc.api.packages import load_package
from cufc.api.procedures import Procedure
from cufc.api.profiles import Profile, profile
from cufc.api.runtime import device, synchronize
from cufc.api.streams import Event, Stream
from cufc.api.stubs import stub
from cufc.diagnostics import CompileError

__all__ = [
    "Array", "CompileError", "Descriptor", "DeviceError", "Event", "FortranError", "Kernel",
    "Library", "Module", "Procedure", "Profile", "SanitizerError", "Stream", "asarray", "compile",
    "device", "empty", "empty_like", "full", "load", "load_ipython_extension", "load_package",
    "object_array", "profile", "stub", "synchronize", "to_device", "zeros", "zeros_like",
]  # fmt: skip
