"""Lets a library for Python use the modules of others, which its link line names."""

import json
import shutil
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.overwriting import MODULE_SUFFIXES
from cufc.driver.tools import shared_data
from cufc.ir.python import Description

# MPI knows MPI_IN_PLACE and its kin by their addresses, so a library must not keep its own.
MPI_COMMONS = ("mpi_fortran_*", "mpipriv*", "mpifcmb*")
# What a process must have only once, by its field in a description.
_GLOBAL = {"modules": "module", "procedures": "procedure", "own_commons": "COMMON block"}


class UsedLibraries:
    def __init__(self, options: Options) -> None:
        """Copies their module files to where they are sought first."""
        shared = (path for path in options.linked_files if path.suffix == ".so")
        self._files = [path for path in shared if path.with_name("library.json").is_file()]
        self._names: dict[str, set[str]] = {field: set() for field in _GLOBAL}
        for path in self._files:
            described = json.loads(path.with_name("library.json").read_bytes())
            for field, kind in _GLOBAL.items():
                if twice := self._names[field].intersection(described[field]):
                    raise BuildError(
                        f"the libraries that this one uses hold two {kind}s named '{min(twice)}'; "
                        "keep it in one of them, and let the other use that one"
                    )
                self._names[field].update(described[field])
            for file in path.parent.iterdir():
                if file.suffix in MODULE_SUFFIXES:
                    shutil.copy(file, options.module_folder)

    def share_with(self, library: Description, objects: Iterable[Path]) -> None:
        """Leaves one copy of all data, and notes which COMMON blocks lie in `library` itself."""
        blocks = library["commons"].keys() - self._names["own_commons"]
        library["own_commons"] = sorted(
            name for name in blocks if not any(fnmatch(name, each) for each in MPI_COMMONS)
        )
        for field, kind in _GLOBAL.items():
            if twice := self._names[field].intersection(library[field]):
                raise BuildError(
                    f"the {kind} '{min(twice)}' is defined here, and in a library or a cell that "
                    "this one uses; rename or remove one of them"
                )
        sizes: dict[str, int] = {}
        for path in self._files:
            sizes |= shared_data.defined_in(path)
        for object_file in objects if sizes else ():
            shared_data.refer_to(sizes, self._symbols_of_blocks(library), object_file)

    def _symbols_of_blocks(self, library: Description) -> set[str]:
        members = (m for block in library["commons"].values() for m in block["members"].values())
        labels = {each["place"]["label"] for each in members if "place" in each}
        return {"__BLNK__", *labels, *(f"{name}_" for name in self._names["own_commons"])}
