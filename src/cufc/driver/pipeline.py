"""One source file to one object file."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cufc.backends.cpu.kernels import print_cxx
from cufc.backends.gpu.cuda import print_cuda
from cufc.backends.host.fortran import print_fortran
from cufc.diagnostics import CompileError, Diagnostics, SourceError
from cufc.driver import (
    c_sources,
    cache,
    device_code,
    gfortran,
    outputs,
    plain_sources,
    runtime,
    toolchain,
)
from cufc.driver.errors import BuildError
from cufc.driver.options import C_LANGUAGES, Options
from cufc.ir.host import Program
from cufc.ir.printer import print_program
from cufc.ir.verifier import verify
from cufc.lowering.program import lower_file
from cufc.semantics.modules import Modules
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.preprocessor import Preprocessor, with_line_markers
from cufc.syntax.structure import nest

_PREDEFINED = {"_CUDA": "1", "__CUFC__": "1", "__linux__": "1"}
# What gfortran's own code would do to CUDA memory goes to the runtime instead.
_REDIRECTED = {
    "free": "cufc_free",
    "realloc": "cufc_realloc",
    "_gfortran_internal_pack": "cufc_internal_pack",
    "_gfortran_internal_unpack": "cufc_internal_unpack",
}


@dataclass
class Translation:
    program: Program
    module_files: dict[str, str]
    sources_read: list[Path]
    modules_read: list[Path]

    @property
    def files_read(self) -> list[Path]:
        return self.sources_read + self.modules_read


def translate(source: Path, options: Options) -> Translation:
    """Source to verified IR."""
    if options.is_fixed_form(source):
        raise BuildError(f"cufc does not read CUDA Fortran in fixed source form, as in '{source}'")
    diagnostics = Diagnostics()
    preprocessor = Preprocessor(_definitions(source, options), options.include_folders, diagnostics)
    modules = _modules(source, options, diagnostics)
    has_openmp_lines = "-fopenmp" in options.flags or "-fopenmp-simd" in options.flags
    try:
        statements = FreeFormReader(preprocessor, has_openmp_lines, diagnostics).read(source)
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
    for warning in diagnostics.warnings:
        print(warning, file=sys.stderr)
    verify(lowered.program)
    return Translation(
        lowered.program, lowered.module_files, preprocessor.files_read, modules.files_read
    )


def preprocess(source: Path, options: Options) -> str:
    """What -E prints."""
    if not options.is_cuda(source):
        return plain_sources.preprocess(source, options)
    diagnostics = Diagnostics()
    preprocessor = Preprocessor(_definitions(source, options), options.include_folders, diagnostics)
    text = ""
    with diagnostics.recovering():
        text = with_line_markers(preprocessor.lines(source))
    diagnostics.raise_if_any()
    return text


def emit(program: Program, options: Options) -> str:
    match options.emit:
        case "ir":
            return print_program(program)
        case "host":
            return print_fortran(program).text
        case "device":
            return print_cuda(program.device, options.debug)
    return print_cxx(program, [], options.debug, options.forces_fibers).text


def compile_cuda_fortran(source: Path, options: Options, work: Path) -> Translation:
    """Leaves `work/object.o`, unless only syntax is checked, and publishes the module files."""
    translation = translate(source, options)
    program = translation.program
    has_cxx = bool(program.device.kernels or program.initializers) and not options.syntax_only
    fortran = print_fortran(program)
    with ThreadPoolExecutor(1) as pool:
        host = pool.submit(
            gfortran.compile_host, source, fortran, translation.modules_read, options, work
        )
        try:
            if has_cxx:
                device_code.compile_for_both(source, program, options, work)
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
    """A file with no CUDA in it, as gfortran would compile it. Gives what it may have read."""
    read = plain_sources.files_named_in(source, options.module_path(source))
    if source.suffix in C_LANGUAGES:
        c_sources.compile_c(source, options, work)
        return read
    is_fixed_form = options.is_fixed_form(source)
    if is_fixed_form and options.all_are_cuda:
        plain_sources.refuse_cuda_in_fixed_form(source)
    gfortran.compile_plain(source, options, work)
    modules = _modules(source, options, Diagnostics())
    for warning in plain_sources.uses_of_cuda_data(source, is_fixed_form, read, modules):
        print(warning, file=sys.stderr)
    _publish_modules(options, work)
    return read


def _modules(source: Path, options: Options, diagnostics: Diagnostics) -> Modules:
    return Modules(
        options.module_path(source),
        runtime.SOURCES / "fortran",
        toolchain.intrinsic_modules,
        diagnostics,
        options.kinds,
        options.managed,
    )


def _definitions(source: Path, options: Options) -> list[str]:
    """Those that gfortran has, and ours, and the user's."""
    definitions: dict[str, str | None] = {**gfortran.predefined_macros(options), **_PREDEFINED}
    definitions["__DATE__"] = time.strftime('"%b %e %Y"')
    definitions["__TIME__"] = time.strftime('"%H:%M:%S"')
    definitions["__TIMESTAMP__"] = f'"{time.ctime(source.stat().st_mtime)}"'
    definitions |= options.definitions
    return [f"{name} {text}" for name, text in definitions.items() if text is not None]


def modules_made(work: Path) -> list[Path]:
    files = (path for path in work.iterdir() if not path.is_symlink())
    return sorted(path for path in files if path.suffix in (".mod", ".smod", ".cufmod"))


def _publish_modules(options: Options, work: Path) -> None:
    for path in modules_made(work):
        outputs.publish_if_changed(path, options.module_folder / path.name)
