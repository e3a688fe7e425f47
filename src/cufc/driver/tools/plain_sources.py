"""What cufc must know about a file that it does not parse: what it reads, and any CUDA in it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cufc.diagnostics import Location, SourceError
from cufc.driver.options import C_LANGUAGES, Options
from cufc.driver.tools import toolchain
from cufc.semantics.gfortran_modules import is_ours
from cufc.semantics.modules import Modules

_INCLUDE = re.compile(r"""include\s*["'<](.+?)["'>]""", re.I)
_USE = re.compile(r"\b(?:use\b(?:\s*,\s*\w+)?[\s:&]*|submodule\s*\(\s*)(\w+)", re.I)


def files_named_in(source: Path, folders: list[Path]) -> list[Path]:
    """The file, and the includes and modules that it may read."""
    found = [source]
    for path in found:
        text = "" if path.suffix in (".mod", ".smod") else path.read_text(errors="replace")
        names = _INCLUDE.findall(text)
        names += [name.lower() + end for name in _USE.findall(text) for end in (".mod", ".smod")]
        candidates = (folder / name for name in names for folder in (path.parent, *folders))
        found += {file.resolve() for file in candidates if os.path.isfile(file)} - set(found)
    return found


def preprocess(source: Path, options: Options) -> str:
    folders = (f"-I{folder}" for folder in options.include_folders)
    arguments = ["-E", *options.definition_flags, *folders, str(source.absolute())]
    if language := C_LANGUAGES.get(source.suffix):
        return toolchain.output_of("g++", ["-x", language, *arguments])
    return toolchain.output_of("gfortran", ["-cpp", *options.flags, *arguments])


def uses_cuda_module(source: Path, files_read: list[Path], modules: Modules) -> bool:
    """To gfortran alone, a module's CUDA data looks like host data, and takes the wrong values."""
    for path in files_read:
        if path.suffix == ".mod" and is_ours(path):
            with suppress(SourceError):  # this may be the file that makes the module anew
                if modules.named(path.stem, Location(str(source), 0)).involves_cuda:
                    return True
    return False
