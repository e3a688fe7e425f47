"""What cufc must know about a file that it does not parse: what it reads, and any CUDA in it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cufc.diagnostics import Diagnostic, Location, SourceError, read_lines
from cufc.driver import toolchain
from cufc.driver.options import C_LANGUAGES, Options
from cufc.ir.types import Memory
from cufc.semantics.gfortran_modules import is_ours
from cufc.semantics.modules import Modules
from cufc.semantics.symbols import Variable

_INCLUDE = re.compile(r"""include\s*["'<](.+?)["'>]""", re.I)
_USE = re.compile(r"\b(?:use\b(?:\s*,\s*\w+)?[\s:&]*|submodule\s*\(\s*)(\w+)", re.I)
_NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|!.*|%\s*\w+""")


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


def uses_of_cuda_data(
    source: Path, is_fixed_form: bool, files_read: list[Path], modules: Modules
) -> Iterator[Diagnostic]:
    """To gfortran alone, a module's CUDA data looks like host data, and takes the wrong values."""
    ours = {path.stem for path in files_read if path.suffix == ".mod" and is_ours(path)}
    if not ours:
        return
    places: dict[str, Location] = {}
    for number, line in enumerate(read_lines(source), 1):
        if not (is_fixed_form and line[:1] in "cC*"):
            for name in re.findall(r"\w+", _NOT_CODE.sub(" ", line).lower()):
                places.setdefault(name, Location(str(source), number))
    for module in sorted(ours & places.keys()):
        with suppress(SourceError):
            scope = modules.named(module, places[module])
            for name, place in places.items():
                data = scope.exported(name)
                if isinstance(data, Variable) and data.memory is not Memory.HOST:
                    message = (
                        f"'{name}' of module '{module}' is {data.memory.value} data, "
                        "which plain Fortran cannot use safely"
                    )
                    yield Diagnostic(place, message, "compile this file with -cuda", "warning")
