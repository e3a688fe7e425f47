"""An open compiler for GPU Fortran, and its Python interface.

The interface is imported on first use, which keeps NumPy off the compiler's start-up path.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from cufc.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        api = import_module("cufc.api")
        globals().update({each: getattr(api, each) for each in ["__all__", *api.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'cufc' has no attribute '{name}'")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
