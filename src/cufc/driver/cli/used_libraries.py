"""Lets a library for Python use the modules of others, which its link line names."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.overwriting import MODULE_SUFFIXES
from cufc.driver.tools import shared_data
from cufc.ir.python import Description


class UsedLibraries:
    def __init__(self, options: Options) -> None:
        """Copies their module files to where they are sought first."""
        shared = (path for path in options.linked_files if path.suffix == ".so")
        self._files = [path for path in shared if path.with_name("library.json").is_file()]
        self._modules: set[str] = set()
        for path in self._files:
            modules = json.loads(path.with_name("library.json").read_bytes())["modules"].keys()
            if twice := self._modules & modules:
                raise BuildError(
                    f"the libraries that this one uses hold two modules named '{min(twice)}'; "
                    "compile that module once, and let the others use it"
                )
            self._modules |= modules
            for file in path.parent.iterdir():
                if file.suffix in MODULE_SUFFIXES:
                    shutil.copy(file, options.module_folder)

    def share_with(self, library: Description, objects: Iterable[Path]) -> None:
        """Leaves one copy of all data."""
        if twice := self._modules & library["modules"].keys():
            raise BuildError(
                f"the module '{min(twice)}' is defined here, and in a library or a cell that this "
                "one uses; rename or remove one of them"
            )
        sizes: dict[str, int] = {}
        for path in self._files:
            sizes |= shared_data.defined_in(path)
        for object_file in objects if sizes else ():
            shared_data.refer_to(sizes, object_file)
