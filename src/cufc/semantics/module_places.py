"""Where the files of a module lie."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from cufc.diagnostics import Location
from cufc.semantics import gfortran_modules, module_files
from cufc.semantics.module_marks import mark_of_plain


@dataclass
class Place:
    """The files of one module in one folder."""

    path: Path  # its .cufmod, or else gfortran's file
    compiled: Path | None  # gfortran's file

    @property
    def is_cufmod(self) -> bool:
        return self.path != self.compiled

    @property
    def is_from_cufc(self) -> bool:
        return self.is_cufmod or gfortran_modules.is_ours(self.path)

    def digest(self, used_at: Location) -> str:
        if self.is_cufmod:
            return module_files.digest_in(self.path, used_at)
        self.check_is_whole(used_at)
        return gfortran_modules.digest_in(self.path, used_at)

    def check_is_whole(self, used_at: Location) -> None:
        if self.is_from_cufc and not (self.is_cufmod or self._stands_alone(used_at)):
            raise module_files.BadFile(
                used_at,
                f"'{self.path}' was built by cufc, but '{self.path.stem}.cufmod' is not beside it",
                "copy or install the two files together",
            )

    def _stands_alone(self, used_at: Location) -> bool:
        return gfortran_modules.holds_text(self.path, mark_of_plain(self.path.stem), used_at)

    def read_cufmod(self, used_at: Location) -> module_files.ModuleFile:
        module, compiled = module_files.read(self.path, used_at), self.compiled
        if compiled and compiled.suffix == ".mod" and module.digest:
            if not gfortran_modules.holds_text(compiled, module.digest, used_at):
                raise module_files.stale(self.path, compiled, used_at)
        return module


def places_of(name: str, folders: list[Path], whole: bool, in_vain: list[Path]) -> Iterator[Place]:
    """Notes in `in_vain` the files that it has looked for, as far as it has come."""
    suffixes = [".smod", ".mod"] if whole else [".mod"]
    for folder in folders:
        ours = folder / f"{name}.cufmod"
        compiled = [folder / f"{name}{suffix}" for suffix in suffixes]
        in_vain += filterfalse(os.path.isfile, [ours, *compiled])
        path = next(filter(os.path.isfile, compiled), None)
        # Plain gfortran may have compiled the module since, and left our file behind.
        if os.path.isfile(ours) and (path is None or gfortran_modules.is_ours(path)):
            yield Place(ours, path)
        elif path:
            yield Place(path, path)
