"""Runs gfortran on host code and on plain files.

gfortran looks for modules in its working folder first, and the user's may hold old ones. So it runs
in an empty folder, writes its modules there, and is given every other path in full.
"""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from cufc.backends.host.fortran import Fortran
from cufc.driver import gfortran_messages, runtime, toolchain
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.semantics.gfortran_modules import HOST_FILE

# Shadows of device data can add up to more than the 2 GiB that the default model allows.
_CODE_MODEL = ["-mcmodel=medium"] if os.uname().machine == "x86_64" else []
_FOR_GENERATED_CODE = [
    "-ffree-line-length-none", "-fcray-pointer", "-fno-inline-arg-packing",
    "-fdiagnostics-plain-output", "-Wno-error=surprising",
]  # fmt: skip
_LIKE_NVFORTRAN = ["-fdec-format-defaults", "-fallow-invalid-boz", "-fallow-argument-mismatch"]
# cufc has preprocessed the source already, and the code that it adds is not standard.
_NOT_FOR_GENERATED_CODE = ("-cpp", "-ffree-line", "-std=", "-pedantic", "-Wpedantic")


def compile_host(
    source: Path, fortran: Fortran, used: Iterable[Path], options: Options, work: Path
) -> None:
    """Leaves `work/host.o`. `used` holds the module files that the source needs."""
    (work / HOST_FILE).write_text(fortran.text, "utf-8", "surrogateescape")
    flags = [flag for flag in options.flags if not flag.startswith(_NOT_FOR_GENERATED_CODE)]
    flags += [f"-fdebug-prefix-map={work}={Path.cwd()}"] * options.debug
    folders = [runtime.folder(options.sanitizers), *options.module_path(source)]
    arguments = [
        *_CODE_MODEL, *_LIKE_NVFORTRAN, *flags, *_FOR_GENERATED_CODE,
        *_searching([*folders, *(path.parent for path in used)]),
        *_goal(options, work / "host.o"), HOST_FILE,
    ]  # fmt: skip
    done = toolchain.run("gfortran", arguments, work)
    for message in gfortran_messages.translate(done.stdout, fortran.rewritten):
        print(message, file=sys.stderr)
    if done.returncode:
        raise BuildError


def compile_plain(source: Path, options: Options, work: Path) -> None:
    """Leaves `work/object.o`, made from a file with no CUDA in it."""
    # The source's own folder comes next in gfortran's search, before the one given with -J.
    for older in source.parent.glob("*.*mod"):
        if (newer := options.module_folder / older.name).is_file():
            (work / older.name).symlink_to(newer.absolute())
    definitions = [
        f"-U{name}" if text is None else f"-D{name}={text}"
        for name, text in options.definitions.items()
    ]
    arguments = [
        *options.flags, *definitions, *_searching(options.module_path(source)),
        *[f"-fdebug-prefix-map={work}={Path.cwd()}"] * options.debug,
        *_goal(options, work / "object.o"), str(source.absolute()),
    ]  # fmt: skip
    done = toolchain.run("gfortran", arguments, work)
    sys.stderr.write(done.stdout.replace(str(source.absolute()), str(source)))
    if done.returncode:
        raise BuildError


def files_named_in(source: Path, folders: list[Path]) -> list[Path]:
    """The includes and modules of a file that cufc does not parse."""
    found = [source]
    for path in found:
        text = "" if path.suffix == ".mod" else path.read_text(errors="replace")
        names = re.findall(r"""include\s*["'<](.+?)["'>]""", text, re.I)
        used = re.findall(r"\buse\b(?:\s*,\s*\w+)?[\s:]*(\w+)", text, re.I)
        names += [f"{name.lower()}.mod" for name in used]
        candidates = (folder / name for name in names for folder in (path.parent, *folders))
        found += {file.resolve() for file in candidates if os.path.isfile(file)} - set(found)
    return found


def _searching(folders: list[Path]) -> list[str]:
    return list(dict.fromkeys(f"-I{folder.absolute()}" for folder in folders))


def _goal(options: Options, output: Path) -> list[str]:
    return ["-fsyntax-only"] if options.syntax_only else ["-c", "-o", str(output)]
