"""`cufc package`: builds a Python package that needs cufc to run, but no compiler."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

from cufc import __version__
from cufc.backends.stubs.library import write_stub
from cufc.driver import interruptions, outputs, packages
from cufc.driver.cli import python_library, python_pins
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.tools import cuda, libraries, toolchain

_GPUS = [75, 80, 90, 100, 120]  # a cubin runs throughout its generation
_OF_GFORTRAN = ("libquadmath.so.0", "libgfortran.so.5", "libgomp.so.1")  # after those they need
_OF_MPI = re.compile(rb"libmpi\w*\.so[.\d]+")
_INIT = '''"""Fortran that `cufc package` has compiled."""

import cufc as _cufc

_library = _cufc.load_package(__file__)
__all__ = [_name for _name in dir(_library) if hasattr(_library, _name)]
globals().update({_name: getattr(_library, _name) for _name in __all__})
__getattr__ = _library.__getattr__
'''


def package(arguments: list[str]) -> None:
    options = python_library.options_of(["-O2", "-tp=px", "-Wl,-rpath,$ORIGIN", *arguments])
    target, options.output = options.output, None
    if not (target and options.sources):
        raise BuildError("cufc package needs source files, and -o with the package's folder")
    if options.sanitizes:
        raise BuildError("a package cannot be built with --sanitize")
    python_pins.check(options.sources[0])
    earlier = _earlier_files_in(target)
    with interruptions.scratch_folder() as scratch:
        files = _build(options, scratch)
        target.mkdir(parents=True, exist_ok=True)
        outputs.publish_together({target / name: scratch / name for name in files})
    for path in earlier - {target / name for name in files}:
        path.unlink(missing_ok=True)


def _earlier_files_in(target: Path) -> set[Path]:
    if target.is_file():
        raise BuildError(f"'{target}' is a file, but -o must name the package's folder")
    if not target.exists() or not any(target.iterdir()):
        return set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = json.loads((target / packages.DESCRIPTION).read_bytes())["files"]
        return {path for path in target.iterdir() if path.name in names}
    raise BuildError(f"'{target}' has files that cufc package did not write; name another folder")


def _build(options: Options, folder: Path) -> list[str]:
    """Gives the names of the package's files."""
    if not (options.gpu.architectures or options.gpu.wants_all or options.gpu.wants_present):
        options.gpu.architectures = [*_GPUS]
    # The first runtime to be loaded serves all libraries, so it has code for every GPU.
    gpus = sorted({*_GPUS, *cuda.architectures_for(options.gpu)})
    library = python_library.build_into(folder, options, gpus)
    runtime = Path(shutil.copy(library["runtime"], folder))
    code = (folder / library["file"]).read_bytes()
    support = _copy_gfortrans_libraries(code + runtime.read_bytes(), folder)
    texts = {"__init__.py": _INIT, "__init__.pyi": write_stub(library), "py.typed": ""}
    files = [library["file"], runtime.name, *support, *texts, packages.DESCRIPTION]
    del library["sought_in_vain"]
    library |= {
        "cufc": __version__,
        "interface": packages.interface(),
        "files": files,
        "runtime": runtime.name,
        "gfortran": int(toolchain.version("gfortran").partition(".")[0]),
        "of_gfortran": support,
        "from_other_wheels": _from_other_wheels(code),
        "read": sorted({name.decode() for name in _OF_MPI.findall(code)}),
    }
    for name, text in (texts | {packages.DESCRIPTION: json.dumps(library)}).items():
        (folder / name).write_text(text, "utf-8")
    return files


def _from_other_wheels(code: bytes) -> list[str]:
    """The shared libraries that its bindings may open."""
    files = [libraries.file_of(name) for name in sorted(libraries.named_in(code))]
    if b"openblas" in code:
        files.append("libscipy_openblas.so")
    return list(filter(None, files))


def _copy_gfortrans_libraries(code: bytes, folder: Path) -> list[str]:
    """Those that `code` names, and those that they name."""
    copied: list[str] = []
    for name in reversed(_OF_GFORTRAN):
        if f"\0{name}\0".encode() in code:
            path = Path(toolchain.require("gfortran", [f"-print-file-name={name}"]).strip())
            if not path.is_absolute():
                raise BuildError(f"gfortran cannot find its {name}, which the package must hold")
            code += Path(shutil.copy(path, folder / name)).read_bytes()
            copied.insert(0, name)
    return copied
