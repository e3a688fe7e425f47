"""One source file to one object file.

A compiler starts once for each file, so what only some files need is imported where it is used.
"""

import io
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cufc.analysis.facts import Facts
from cufc.backends.host.fortran import print_fortran
from cufc.diagnostics import CompileError, Diagnostics
from cufc.driver import cache, module_outputs, objects, offloading, reading
from cufc.driver.errors import BuildError
from cufc.driver.inputs import Inputs
from cufc.driver.options import C_LANGUAGES, Options, checks
from cufc.driver.reading import Need
from cufc.driver.tools import c_sources, gfortran, libraries, openmp_module, plain_sources, runtime
from cufc.ir.device import Checks, DeviceCode
from cufc.ir.host import Program
from cufc.ir.verifier import verify
from cufc.lowering.program import lower_file
from cufc.semantics.files import CheckedFile, check_file
from cufc.semantics.modules import Modules
from cufc.semantics.resolved import Offload
from cufc.semantics.symbols import Scope
from cufc.syntax.declarations import parse_use
from cufc.syntax.escapes import with_quotes_shown
from cufc.syntax.free_form import with_cuda_lines_shown, with_openacc_lines_shown
from cufc.syntax.kinds import Kind
from cufc.syntax.preprocessor import with_line_markers
from cufc.transforms import linking

if TYPE_CHECKING:
    from cufc.semantics.stdpar.choices import Choices


@dataclass
class FilesUsed:
    """What the front end has read for one source, and what it has looked for."""

    sources: list[Path]
    modules: list[Path]
    named_modules: list[Path]  # the .mod files that its own USE statements name
    sought_in_vain: list[Path]
    library_folders: list[Path]


@dataclass
class Analysis:
    checked: CheckedFile
    facts: Facts
    files: FilesUsed
    has_directives: bool


@dataclass
class Translation:
    program: Program
    module_files: dict[str, str]
    scopes: list[Scope]
    files: FilesUsed
    has_directives: bool

    @property
    def inputs(self) -> Inputs:
        files = self.files
        return Inputs(files.sources + files.modules, files.sought_in_vain, files.named_modules)


def translate(source: Path, options: Options) -> Translation:
    """Source to verified IR."""
    diagnostics = Diagnostics()

    def lowered(choices: "Choices | None") -> tuple[Analysis, Program]:
        diagnostics.found, diagnostics.warnings = [], []
        analysis = analyse(source, options, diagnostics, choices)
        file, facts, tag = analysis.checked, analysis.facts, cache.key_of([source.resolve()])
        with _phase(diagnostics):
            program = lower_file(
                file,
                facts,
                tag,
                diagnostics,
                options.sanitizes,
                options.device_checks,
                options.is_steppable,
                options.optimizes_steps,
                options.is_for_python,
            )
        return analysis, program

    if options.offloads_concurrent:
        from cufc.driver.attempts import until_it_fits

        analysis, program = until_it_fits(lowered)
    else:
        analysis, program = lowered(None)
    for warning in dict.fromkeys(diagnostics.warnings):
        print(warning, file=sys.stderr)
    for location, note in dict.fromkeys(program.notes) if options.tells_strategies else ():
        print(f"{location._replace(column=0)}: info: {note}", file=sys.stderr)
    _add_checks(source, program.device, options)
    verify(program)
    module_files, scopes = analysis.checked.module_files, list(analysis.checked.units.values())
    return Translation(program, module_files, scopes, analysis.files, analysis.has_directives)


def _add_checks(source: Path, code: DeviceCode, options: Options) -> None:
    if options.device_checks & Checks.ACCESSES:
        from cufc.transforms.checked_accesses import check_accesses

        check_accesses(code)
    if code.kernels and (ignored := checks.traps_only_for_host(options.flags)):
        print(
            f"cufc: warning: device code in '{source}' will not stop at {' or '.join(ignored)}; "
            "it can at invalid operations, division by zero and overflow",
            file=sys.stderr,
        )


def analyse(
    source: Path, options: Options, diagnostics: Diagnostics, choices: "Choices | None" = None
) -> Analysis:
    """Source to a resolved tree that obeys the rules, and the facts about it."""
    preprocessor = reading.preprocessor_for(source, options, diagnostics)
    modules = _modules(source, options, diagnostics)
    modules.concurrent, modules.offloads_openmp = choices, options.offloads_openmp
    with _phase(diagnostics):
        reader = reading.reader_for(source, preprocessor, options, diagnostics)
        statements = reading.statements_of(source, reader, options)
    offloading.check(statements, options, diagnostics)
    with _phase(diagnostics):
        has_openmp, later = "-fopenmp" in options.flags, options.sources_after(source)
        nodes = reading.nested(statements, has_openmp and reader.has_read_openacc, diagnostics)
        checked = check_file(nodes, modules, diagnostics, has_openmp, later)
    if any(isinstance(each, Offload) and each.within for each in checked.cuda_statements):
        from cufc.scheduling.constructs import schedule

        with _phase(diagnostics):
            schedule(checked, diagnostics)
    with _phase(diagnostics):
        facts = Facts(checked, diagnostics)
    names = {f"{parse_use(each).module.name}.mod" for each in statements if each.kind is Kind.USE}
    files = FilesUsed(
        sources=preprocessor.files_read,
        modules=modules.files_read,
        named_modules=[path for path in modules.files_read if path.name in names],
        sought_in_vain=[*preprocessor.sought_in_vain, *modules.sought_in_vain],
        library_folders=modules.library_folders,
    )
    has_directives = reading.uses_openacc(statements) or reader.has_read_openacc
    has_directives |= reading.offloads_openmp(statements) or bool(choices and choices.has_loops)
    return Analysis(checked, facts, files, has_directives)


@contextmanager
def _phase(diagnostics: Diagnostics) -> Iterator[None]:
    """The next phase runs only if this one finds no error."""
    with diagnostics.recovering():
        yield
    diagnostics.raise_if_any()


def preprocess(source: Path, options: Options) -> tuple[str, list[Path]]:
    """What -E prints, and the files that went into it."""
    if not options.is_cuda(source):
        text, read = plain_sources.preprocess(source, options)
        return with_openacc_lines_shown(text) if options.target else text, read
    diagnostics = Diagnostics()
    preprocessor = reading.preprocessor_for(source, options, diagnostics)
    text = ""
    with diagnostics.recovering():
        text = with_line_markers(with_cuda_lines_shown(preprocessor.lines(source)))
    diagnostics.raise_if_any()
    text = with_openacc_lines_shown(text) if options.target else text
    return with_quotes_shown(text) if preprocessor.hides_quotes else text, preprocessor.files_read


def emit(program: Program, options: Options) -> str:
    if options.emit == "host":
        return print_fortran(program).text
    from cufc.backends.gpu.cuda import print_cuda
    from cufc.driver.tools import device_code
    from cufc.ir.printer import print_program

    if options.emit == "ir":
        return print_program(program)
    program = device_code.with_joined_kernels(device_code.prepared(program, options))
    if options.emit == "device":
        return print_cuda(program.device, options.has_device_lines)
    return device_code.print_cxx(program, [], options).text


def compile_cuda_fortran(source: Path, options: Options, work: Path) -> Translation:
    """Leaves `work/object.o`, unless only syntax is checked, and publishes the module files."""
    return _compile_translated(source, translate(source, options), options, work)


def _compile_translated(
    source: Path, translation: Translation, options: Options, work: Path
) -> Translation:
    program = translation.program
    fortran = print_fortran(program, options.is_for_python)
    is_incomplete = bool(linking.externals_of(program.device))
    now = replace(program, device=DeviceCode()) if is_incomplete else program
    has_cxx = bool(now.device.kernels or now.initializers) and not options.syntax_only
    with ThreadPoolExecutor(1) as pool:
        used = translation.files.modules, translation.files.library_folders
        host = pool.submit(gfortran.compile_host, source, fortran, *used, options, work)
        try:
            if has_cxx:
                from cufc.driver.tools import device_code

                device_code.compile_for_both(source, now, options, work)
        finally:
            host.result()
    if not options.syntax_only:
        parts = ["device.o"] if has_cxx else []
        if is_incomplete or program.device.offered:
            from cufc.driver import device_link

            parts.append(device_link.keep_for_link(source, program.device, options, work).name)
        parts += objects.marks(translation.scopes, translation.has_directives, options, work)
        objects.join(program, parts, options, work)
    for name, text in translation.module_files.items():
        (work / f"{name}.cufmod").write_text(text)
    module_outputs.publish(options, work, translation.files.sources)
    return translation


def compile_plain(source: Path, options: Options, work: Path) -> Inputs:
    """A file with no CUDA in it, as gfortran would compile it."""
    if source.suffix == ".cu":
        from cufc.driver.tools import cuda_c

        return cuda_c.compile_cuda_c(source, options, work)
    if source.suffix in C_LANGUAGES:
        return c_sources.compile_c(source, options, work)
    folders, modules = options.module_path(source), _modules(source, options, Diagnostics())
    inputs = Inputs(plain_sources.files_named_in(source, folders))
    uses_cuda_module = plain_sources.uses_cuda_module(source, inputs.read, modules)
    need = Need.CERTAIN if uses_cuda_module else reading.need_of(source, inputs.read, options)
    if need is Need.CERTAIN:
        return compile_cuda_fortran(source, options, work).inputs
    if need is Need.POSSIBLE and (translation := _compile_if_possible(source, options, work)):
        return translation.inputs
    try:
        warnings = gfortran.compile_plain(source, options, work)
    except gfortran.Refusal as refusal:
        if translation := _compile_as_nvfortran_would(source, options, work):
            return translation.inputs
        sys.stderr.write(str(refusal))
        raise BuildError from None
    needs_report = options.is_cached or options.rule.is_wanted or modules.unusable
    if needs_report or gfortran.has_reported(work):
        inputs = gfortran.inputs_of_plain(source, options, work)
        # A macro may have hidden a USE. Or a module's file is unusable, and may hide CUDA data.
        if modules.unusable:  # this file may have made it anew
            modules = _modules(source, options, Diagnostics())
        if plain_sources.uses_cuda_module(source, inputs.read, modules) or modules.unusable:
            _clear(work)
            return compile_cuda_fortran(source, options, work).inputs
    if gfortran.has_reported(work):  # otherwise it was not preprocessed, and hides no USE
        inputs.used = [path for path in inputs.read if path.suffix == ".mod"]
    sys.stderr.write(warnings)
    if not options.syntax_only:
        objects.adapt_plain(options, work)
    module_outputs.publish(options, work, plain_sources.texts_named_in(source, folders))
    return inputs


def _clear(work: Path) -> None:
    shutil.rmtree(work)
    work.mkdir()


def _compile_if_possible(source: Path, options: Options, work: Path) -> Translation | None:
    """After a failure it has said nothing, and has left nothing."""
    with suppress(CompileError, BuildError):
        with redirect_stderr(io.StringIO()) as said:
            translation = compile_cuda_fortran(source, options, work)
        sys.stderr.write(said.getvalue())
        return translation
    _clear(work)
    return None


def _compile_as_nvfortran_would(source: Path, options: Options, work: Path) -> Translation | None:
    """A plain file that gfortran refuses may only be using the extensions that cufc respells."""
    _clear(work)
    with suppress(CompileError, BuildError), redirect_stderr(io.StringIO()):
        translation = translate(source, options)
        if not translation.program.device.kernels:
            return _compile_translated(source, translation, options, work)
    return None


def _modules(source: Path, options: Options, diagnostics: Diagnostics) -> Modules:
    return Modules(
        options.module_path(source),
        runtime.SOURCES / "fortran",
        lambda: openmp_module.intrinsic_modules(options),
        diagnostics,
        options.kinds,
        options.gpu.managed,
        "-fno-automatic" in options.flags,
        libraries.find_module,
        options.offloads,
    )
