"""One source file to one object file."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cufc.backends.cpu.kernels import print_cxx
from cufc.backends.gpu.cuda import print_cuda
from cufc.backends.host.fortran import print_fortran
from cufc.diagnostics import CompileError, Diagnostics, Location, SourceError
from cufc.driver import cache, cuda, gfortran_messages, outputs, runtime, toolchain
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.ir.host import Program
from cufc.ir.printer import print_program
from cufc.ir.verifier import verify
from cufc.lowering.program import lower_file
from cufc.semantics.modules import Modules
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.preprocessor import Preprocessor
from cufc.syntax.structure import nest

_PREDEFINED = {"_CUDA": "1", "__CUFC__": "1", "__GFORTRAN__": "1", "__linux__": "1"}
# What gfortran's own code would do to CUDA memory goes to the runtime instead.
_REDIRECTED = {
    "free": "cufc_free",
    "realloc": "cufc_realloc",
    "_gfortran_internal_pack": "cufc_internal_pack",
    "_gfortran_internal_unpack": "cufc_internal_unpack",
}
# Shadows of device data can add up to more than the 2 GiB that the default model allows.
_CODE_MODEL = ["-mcmodel=medium"] if os.uname().machine == "x86_64" else []
_FOR_BOTH_COMPILERS = re.compile(
    r"-g.*|-m.*|-f(PIC|pic|PIE|pie|fp-contract=.*|fast-math|debug-prefix-map=.*)"
)


@dataclass
class Translation:
    program: Program
    module_files: dict[str, str]
    files_read: list[Path]


def translate(source: Path, options: Options) -> Translation:
    """Source to verified IR."""
    if options.is_fixed_form(source):
        raise BuildError(
            f"cufc does not read fixed source form, so it cannot take '{source}' as CUDA Fortran"
        )
    diagnostics = Diagnostics()
    preprocessor = Preprocessor(_definitions(options), options.include_folders, diagnostics)
    folders = [Path(), source.parent, *options.include_folders, options.module_folder]
    modules = Modules(
        folders,
        runtime.SOURCES / "fortran",
        toolchain.intrinsic_modules,
        diagnostics,
        options.kinds,
        options.managed,
    )
    try:
        statements = FreeFormReader(preprocessor, "-fopenmp" in options.flags, diagnostics).read(
            source
        )
        diagnostics.raise_if_any()
        lowered = lower_file(
            nest(statements),
            modules,
            cache.key_of([source.resolve()]),
            diagnostics,
            "-fopenmp" in options.flags,
        )
    except SourceError as error:
        raise CompileError([*diagnostics.found, error.diagnostic]) from None
    except RecursionError:
        location = Location(str(source), 1)
        raise CompileError(
            [SourceError(location, "an expression in this file nests too deeply").diagnostic]
        ) from None
    for warning in diagnostics.warnings:
        print(warning, file=sys.stderr)
    verify(lowered.program)
    return Translation(
        lowered.program, lowered.module_files, preprocessor.files_read + modules.files_read
    )


def emit(program: Program, options: Options) -> str:
    match options.emit:
        case "ir":
            return print_program(program)
        case "host":
            return print_fortran(program).text
        case "device":
            return print_cuda(program.device, options.debug)
    return print_cxx(program, [], options.debug)


def compile_cuda_fortran(source: Path, options: Options, work: Path) -> Translation:
    """Leaves `work/object.o`, unless only syntax is checked, and publishes the module files."""
    translation = translate(source, options)
    program = translation.program
    has_cxx = bool(program.device.kernels or program.initializers) and not options.syntax_only
    runtime_folder = runtime.folder(options.sanitizers)
    with ThreadPoolExecutor(1) as pool:
        host = pool.submit(_compile_host, source, program, options, runtime_folder, work)
        try:
            if has_cxx:
                _compile_device(source, program, options, work)
        finally:
            host.result()
    if not options.syntax_only:
        renames = [f"--redefine-sym={old}={new}" for old, new in _REDIRECTED.items()]
        toolchain.require("objcopy", [*renames, "host.o"], work)
        replaced = [f"--defsym={old}={new}" for old, new in program.replaced_symbols.items()]
        objects = ["host.o", *["device.o"] * has_cxx]
        toolchain.require("ld", ["-r", *objects, *replaced, "-o", "object.o"], work)
    for name, text in translation.module_files.items():
        (work / f"{name}.cufmod").write_text(text)
    _publish_modules(options, work)
    return translation


def compile_plain(source: Path, options: Options, work: Path) -> list[Path]:
    """A file with no CUDA in it, as gfortran alone would compile it. Gives what it may have read."""
    definitions = [
        f"-U{name}" if text is None else f"-D{name}={text}"
        for name, text in options.definitions.items()
    ]
    done = toolchain.run(
        "gfortran",
        [
            *options.flags,
            *definitions,
            *_folders(source, options, work),
            *_goal(options, work / "object.o"),
            _as_file(source),
        ],
    )
    sys.stderr.write(done.stdout)
    if done.returncode:
        raise BuildError
    for module in work.glob("*.mod"):  # what an earlier CUDA build of it left is out of date
        (options.module_folder / f"{module.stem}.cufmod").unlink(missing_ok=True)
    _publish_modules(options, work)
    return _files_named_in(source, [Path(), source.parent, *options.include_folders])


def _files_named_in(source: Path, folders: list[Path]) -> list[Path]:
    """The includes and modules of a file that cufc does not parse."""
    found = [source]
    for path in found:
        text = "" if path.suffix == ".mod" else path.read_text(errors="replace")
        names = re.findall(r"""include\s*["'<](.+?)["'>]""", text, re.I)
        names += [f"{name.lower()}.mod" for name in re.findall(r"\buse\b[\s:]*(\w+)", text, re.I)]
        candidates = (folder / name for name in names for folder in (path.parent, *folders))
        found += {file.resolve() for file in candidates if os.path.isfile(file)} - set(found)
    return found


def _definitions(options: Options) -> list[str]:
    definitions: dict[str, str | None] = dict(_PREDEFINED)
    if "-fopenmp" in options.flags:
        definitions["_OPENMP"] = "201511"
    return [
        f"{name} {text}"
        for name, text in (definitions | options.definitions).items()
        if text is not None
    ]


def _as_file(path: Path) -> str:
    return f"./{path}" if str(path).startswith(("-", "@")) else str(path)


def _folders(source: Path, options: Options, work: Path) -> list[str]:
    """New module files go to `work`, and must be found there before any older ones."""
    searched = [work, Path(), source.parent, *options.include_folders, options.module_folder]
    return [f"-J{work}", *(f"-I{folder}" for folder in dict.fromkeys(searched))]


def _goal(options: Options, output: Path) -> list[str | Path]:
    return ["-fsyntax-only"] if options.syntax_only else ["-c", "-o", output]


def _publish_modules(options: Options, work: Path) -> None:
    for path in sorted(work.iterdir()):
        if path.suffix in (".mod", ".smod", ".cufmod"):
            outputs.publish_if_changed(path, options.module_folder / path.name)


def _compile_host(
    source: Path, program: Program, options: Options, runtime_folder: Path, work: Path
) -> None:
    fortran = print_fortran(program)
    (work / "host.f90").write_text(fortran.text, errors="surrogateescape")
    flags = [
        flag
        for flag in options.flags
        if flag != "-cpp" and not flag.startswith(("-ffree-line", "-std="))
    ]
    ours = [
        "-ffree-line-length-none",
        "-fcray-pointer",
        "-fno-inline-arg-packing",
        "-fdiagnostics-plain-output",
        "-Wno-error=surprising",
    ]
    folders = [
        f"-I{runtime_folder}",
        *(flag[:2] + os.path.abspath(flag[2:]) for flag in _folders(source, options, work)),
    ]
    # gfortran looks in its own folder first, where the user's may hold an older copy of a module.
    flags += [f"-fdebug-prefix-map={work}={Path.cwd()}"] * options.debug
    done = toolchain.run(
        "gfortran",
        [*_CODE_MODEL, *flags, *ours, *folders, *_goal(options, work / "host.o"), "host.f90"],
        work,
    )
    for message in gfortran_messages.translate(done.stdout, fortran.rewritten):
        print(message, file=sys.stderr)
    if done.returncode:
        raise BuildError


def _compile_device(source: Path, program: Program, options: Options, work: Path) -> None:
    images = []
    if program.device.kernels:
        flags = [
            *runtime.INCLUDES,
            *["-lineinfo"] * options.debug,
            *["-fmad=false"] * ("-ffp-contract=off" in options.flags),
        ]
        architectures = options.architectures or cuda.default_architectures()
        try:
            images = cuda.compile_images(
                print_cuda(program.device, options.debug), architectures, flags, work
            )
        except cuda.NvrtcError as log:
            raise _explain(source, program, str(log)) from None
    (work / "device.cpp").write_text(print_cxx(program, images, options.debug))
    # A GPU always runs optimised code, and unoptimised kernels would be too slow to debug with.
    level = (
        "-O3"
        if options.optimization in ("-O2", "-O3", "-Ofast")
        else "-Og"
        if options.debug
        else "-O2"
    )
    shared = [flag for flag in options.flags if _FOR_BOTH_COMPILERS.fullmatch(flag)]
    flags = [
        "-std=gnu++17",
        level,
        "-w",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fno-strict-aliasing",
        "-fno-exceptions",
    ]
    toolchain.require(
        "g++", [*flags, *runtime.FIBER_FLAGS, *shared, *runtime.INCLUDES, "-c", "device.cpp"], work
    )


def _explain(source: Path, program: Program, log: str) -> Exception:
    """The GPU's limits show only when its code is assembled."""
    limits = {
        "too much shared data": (
            "needs more than 48 KiB of fixed-size shared memory",
            "use automatic or assumed-size shared arrays",
        ),
        "too much global constant data": (
            "needs more than the GPU's 64 KiB of constant memory",
            "make some of it device data",
        ),
        "parameter space": (
            "has more arguments than a launch can carry",
            "pass large values as device data",
        ),
    }
    for sign, (problem, help) in limits.items():
        if sign in log:
            functions = [kernel.function for kernel in program.device.kernels]
            culprit = next(
                (function for function in functions if f"'{function.name}" in log), functions[0]
            )
            return CompileError(
                [SourceError(culprit.location, f"this kernel {problem}", help).diagnostic]
            )
    return BuildError(
        f"NVRTC refused the code that cufc made for '{source}', which is a fault in cufc:\n{log}"
    )
