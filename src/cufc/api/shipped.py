"""The runtime and gfortran's libraries, as a package brings them to a machine with no compiler."""

import ctypes
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from cufc.driver import packages
from cufc.driver.errors import BuildError
from cufc.driver.tools import toolchain


def built_or_shipped_runtime() -> Path:
    """For arrays that are made before any library is loaded."""
    from cufc.driver.tools.runtime import for_python

    try:
        return for_python()
    except BuildError:
        for path in _installed_descriptions():
            described = json.loads(path.read_bytes())
            if described["interface"] == packages.interface():
                return runtime_of(path.parent, described)
        raise


def runtime_of(folder: Path, described: Any) -> Path:
    """Loads what it needs. A process has one libgfortran, since units and locks live there."""
    absent = [name for name in described["of_gfortran"] if not _is_loaded(name)]
    # What cufc.load builds later may need all that this machine's own has.
    prefers_own = absent and _version_of_gfortran() > described["gfortran"]
    for name in absent:
        own = toolchain.require("gfortran", [f"-print-file-name={name}"]) if prefers_own else ""
        ctypes.CDLL(own.strip() if os.path.isabs(own) else str(folder / name))
    return folder / str(described["runtime"])


def _is_loaded(name: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(name, os.RTLD_NOLOAD))
    return False


def _version_of_gfortran() -> int:
    with suppress(BuildError, ValueError):
        return int(toolchain.version("gfortran").partition(".")[0])
    return 0


def _installed_descriptions() -> list[Path]:
    from importlib import metadata

    users = (each for each in metadata.distributions() if "cufc" in str(each.requires))
    files = (file for each in users for file in each.files or ())
    return [Path(str(file.locate())) for file in files if file.name == packages.DESCRIPTION]
