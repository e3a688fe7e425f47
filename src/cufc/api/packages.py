"""Loads what `cufc package` has built. That needs neither a compiler nor the cache."""

import ctypes
import json
import os
import sys
from pathlib import Path
from typing import Any

from cufc import __version__
from cufc.api import loading, pickling, runtime, shipped
from cufc.api.modules import Library
from cufc.driver import packages


def load_package(file: str | os.PathLike[str]) -> Library:
    """`file` is the package's `__init__.py`, which calls this. Raises ImportError."""
    folder = Path(file).absolute().parent
    try:
        described = json.loads((folder / packages.DESCRIPTION).read_bytes())
        _check_interface(folder, described)
        runtime.library(str(shipped.runtime_of(folder, described)))
        _load_from_other_wheels(described["from_other_wheels"])
        library = loading.opened(folder, described)
        pickling.note_origin(library, {"package": sys._getframe(1).f_globals["__name__"]})
        return library
    except (OSError, ValueError) as problem:
        raise ImportError(f"cannot load the Fortran in '{folder}': {problem}") from None


def _check_interface(folder: Path, described: Any) -> None:
    if described["interface"] == packages.interface():
        return
    needed = described["cufc"]
    if needed == __version__:
        cause, remedy = f"another copy of cufc {needed}, whose sources differ", "install that copy"
    else:
        cause = f"cufc {needed}, and cannot run with cufc {__version__}"
        remedy = f"run: pip install cufc=={needed}"
    raise ImportError(
        f"the Fortran in '{folder}' was built with {cause}; "
        f"get or build a wheel of it for this cufc, or {remedy}"
    )


def _load_from_other_wheels(files: list[str]) -> None:
    """The library would seek them where they were when it was built."""
    if not files:
        return
    from cufc.driver.tools import libraries

    for file in files:
        if (runtime.state().is_gpu or "openblas" in file) and (path := libraries.installed(file)):
            ctypes.CDLL(str(path))
