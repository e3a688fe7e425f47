"""Runs gfortran on host code and on plain files.

gfortran looks for modules in its working folder first, and the user's may hold old ones. So it runs
in an empty folder, writes its modules there, and is given every other path in full.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from cufc.backends.host.fortran import Fortran
from cufc.driver import cache
from cufc.driver.errors import BuildError
from cufc.driver.inputs import Inputs
from cufc.driver.options import Options
from cufc.driver.options.checks import checks_in
from cufc.driver.tools import (
    debugging,
    gfortran_messages,
    openmp_module,
    reports,
    runtime,
    toolchain,
)
from cufc.ir.device import Checks
from cufc.semantics.gfortran_modules import HOST_FILE
from cufc.syntax.formats import has_format_without_width

# Shadows of device data can add up to more than the 2 GiB that the default model allows.
_CODE_MODEL = ["-mcmodel=medium"] if os.uname().machine == "x86_64" else []
_FOR_GENERATED_CODE = [
    "-ffree-line-length-none", "-fcray-pointer", "-fno-inline-arg-packing",
    "-fdiagnostics-plain-output",
]  # fmt: skip
# The linker cannot replace a procedure that gfortran has inlined.
_NEVER_INLINED = ["-fPIC", "-fsemantic-interposition"]
# The sanitizer hears of each load and store, and finds their lines from the calls on the stack.
# With DWARF 5, addr2line 2.40 names the wrong file.
_FOR_THE_SANITIZER = [
    "-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-gdwarf-4",
    "-fno-optimize-sibling-calls", "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf",
    # No load that the program did not make, and no stack slot with two uses.
    "-fno-tree-loop-im", "-fno-hoist-adjacent-loads", "-fno-tree-cselim", "-fno-inline-arg-packing",
    "-fstack-reuse=none",
]  # fmt: skip
# So does a failure in a library for Python.
_FOR_LINES = ["-gdwarf-4", "-g1", "-fno-crossjumping", "-fno-tree-tail-merge", "-fno-ipa-icf"]
_LIKE_NVFORTRAN = ["-fallow-invalid-boz", "-fallow-argument-mismatch", "-fallow-leading-underscore"]
# cufc has preprocessed the source already. The code that it adds is not standard, and its
# temporaries must not be saved.
_NOT_FOR_GENERATED_CODE = (
    "-fno-automatic",
    "-cpp",
    "-fpreprocessed",
    "-ffree-line",
    "-ffixed-form",
    "-std=f",
    "-pedantic",
    "-Wpedantic",
)
_CHANGES_MACROS = re.compile(r"-O.*|-m.*|-f(openmp|fast-math|finite-math-only)")
_REPORT = "read.d"
_ALWAYS_READ = "math-vector-fortran.h"  # from the C library


class Refusal(Exception):
    """gfortran did not take a plain file. The message is what it printed."""


def predefined_macros(options: Options) -> dict[str, str]:
    flags = list(filter(_CHANGES_MACROS.fullmatch, options.flags))
    key = cache.key_of([cache.stamp_of(toolchain.tool("gfortran").resolve()), flags])
    arguments = [*flags, "-E", "-dM", "-ffree-form", "-x", "f95-cpp-input", os.devnull]
    listing = cache.remembered(f"macros-{key}", lambda: toolchain.require("gfortran", arguments))
    return dict(re.findall(r"^#define (\w+) (.*)", listing, re.M))


def compile_host(
    source: Path,
    fortran: Fortran,
    used: Iterable[Path],
    libraries: Iterable[Path],
    options: Options,
    work: Path,
) -> None:
    """Leaves `work/host.o`. It needs the module files `used`, and the folders of `libraries`."""
    (work / HOST_FILE).write_text(fortran.text, "utf-8", "surrogateescape")
    flags = [flag for flag in options.flags if not flag.startswith(_NOT_FOR_GENERATED_CODE)]
    flags = [flag.replace("-Werror=", "-W") for flag in flags if flag != "-Werror"]
    # This also makes READ take malformed numbers, so only a file that needs it gets it.
    flags += ["-fdec-format-defaults"] * has_format_without_width(fortran.text)
    flags += _NEVER_INLINED * fortran.has_replaced_symbols
    # That pass turns `(w(j), j = 1, 3)` into `w(1:3)`, and leaves j as it was.
    flags += ["-fno-frontend-optimize"] * fortran.needs_io_counters
    # The runtime's modules come last, since a program may have an nvtx of its own.
    folders = [
        *options.module_path(source),
        *(path.parent for path in used if not _is_intrinsic(path, options)),
    ]
    needs_mending = debugging.mends_host(options)
    made = work / ("host.s" if needs_mending else "host.o")
    arguments = [
        *_CODE_MODEL, *_LIKE_NVFORTRAN, *flags, *_FOR_GENERATED_CODE, *openmp_module.flags(options),
        *_searching([*folders, *libraries, runtime.folder(options.sanitizers)]),
        *_goal(source, options, made), HOST_FILE,
    ]  # fmt: skip
    done = toolchain.run("gfortran", arguments, work)
    messages = gfortran_messages.translate(done.stdout, fortran, options.flags)
    for message in messages:
        print(message, file=sys.stderr)
    if done.returncode or any(getattr(each, "severity", "") == "error" for each in messages):
        raise BuildError
    if needs_mending:
        debugging.mend_host(made, fortran, options)
    if Checks.BOUNDS in checks_in(options.flags) and not options.syntax_only:
        made = work / "host.o"
        made.write_bytes(gfortran_messages.rename_in_checks(made.read_bytes()))


def compile_plain(source: Path, options: Options, work: Path) -> str:
    """Leaves `work/object.o`, made from a file with no CUDA in it. Gives the warnings."""
    _prefer_newer_modules(source, options, work)
    arguments = [
        *_for_plain(source, options), *_goal(source, options, work / "object.o"),
        *reports.asking_for(work / _REPORT) * _preprocesses(source, options),
        str(source.absolute()),
    ]  # fmt: skip
    done = toolchain.run("gfortran", arguments, work)
    messages = done.stdout.replace(str(source.absolute()), str(source))
    if "'cudafor.mod'" in messages:
        sys.stderr.write(messages)
        raise BuildError(f"'{source}' uses cudafor; give -cuda, or end its name with .cuf")
    if done.returncode:
        raise Refusal(messages)
    return messages


def has_reported(work: Path) -> bool:
    """gfortran tells what it has read only if it preprocesses."""
    return (work / _REPORT).exists()


def inputs_of_plain(source: Path, options: Options, work: Path) -> Inputs:
    """After `compile_plain`. Unless that `has_reported`, gfortran reads the file again."""
    folder = work if has_reported(work) else _read_again(source, options, work / "again")
    made, names = reports.rule_in(folder / _REPORT)
    for link in (work / name for name in made if (work / name).is_symlink()):
        target = link.readlink()  # gfortran found this module unchanged, and so left the link
        link.unlink()
        shutil.copy(target, link)
    paths = (folder / name for name in names if name not in made)
    paths = (
        path.readlink() if path.parent == folder and path.is_symlink() else path for path in paths
    )
    wanted = (path for path in paths if path.name != _ALWAYS_READ and path.is_file())
    read = Inputs([source, *wanted]).outside(work).read
    if not options.is_cached:
        return Inputs(read)
    flags = [*_for_plain(source, options), "-cpp", "-ffree-form", "-x", "f95-cpp-input"]
    return reports.with_places_searched(read, reports.search_path("gfortran", flags, folder))


def _read_again(source: Path, options: Options, folder: Path) -> Path:
    """Through a file that includes it, since the preprocessor leaves such text alone."""
    folder.mkdir()
    _prefer_newer_modules(source, options, folder)
    (folder / "cufc-source").symlink_to(source.absolute())
    outer = "cufc-outer.f" if options.is_fixed_form(source) else "cufc-outer.f90"
    (folder / outer).write_text("      include 'cufc-source'\n")
    # The source's own folder comes first for includes.
    flags = [*_searching([source.parent]), *_for_plain(source, options), "-cpp", "-w"]
    asking = reports.asking_for(folder / _REPORT)
    toolchain.require("gfortran", [*flags, *asking, "-fsyntax-only", outer], folder)
    return folder


def _prefer_newer_modules(source: Path, options: Options, work: Path) -> None:
    """The source's own folder comes next in gfortran's search, before the one given with -J."""
    if not source.parent.samefile(options.module_folder):
        for older in source.parent.glob("*.*mod"):
            if (newer := options.module_folder / older.name).is_file():
                (work / older.name).symlink_to(newer.absolute())


def _for_plain(source: Path, options: Options) -> list[str]:
    """`__FILE__` is a full path here, which can make a line too long."""
    folders = _searching(options.module_path(source)) + openmp_module.flags(options)
    return ["-ffree-line-length-none", *options.flags, *options.definition_flags, *folders]


def _preprocesses(source: Path, options: Options) -> bool:
    choices = [flag for flag in options.flags if flag in ("-cpp", "-nocpp")]
    return choices[-1] == "-cpp" if choices else options.preprocesses(source)


def _is_intrinsic(module: Path, options: Options) -> bool:
    """Found through -I, ieee_arithmetic would be a user's module, whose functions do not link."""
    return module.suffix == ".mod" and module.parent.samefile(
        openmp_module.intrinsic_modules(options)
    )


def _searching(folders: list[Path]) -> list[str]:
    return list(dict.fromkeys(f"-I{folder.absolute()}" for folder in folders))


def _goal(source: Path, options: Options, output: Path) -> list[str]:
    """What is made beside an object, such as notes for gcov, must outlive the working folder."""
    if options.syntax_only:
        return ["-fsyntax-only"]
    beside = options.output if options.output and options.compile_only else Path(source.name)
    stage = "-S" if output.suffix == ".s" else "-c"
    flags = [stage, "-o", str(output), "-dumpbase", str(beside.absolute().with_suffix(""))]
    flags += _FOR_THE_SANITIZER * options.sanitizes
    if options.debug:
        return flags + debugging.naming(HOST_FILE, source, options, output.parent)
    if not (options.sanitizes or options.is_for_python):
        return flags
    flags += _FOR_LINES * (not options.sanitizes)
    return [*flags, f"-fdebug-prefix-map={output.parent}=."]
