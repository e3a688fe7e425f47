"""A source file as statements, in the form and with the sentinels that the options ask for."""

import time
from enum import Enum, auto
from pathlib import Path

from cufc.diagnostics import Diagnostics
from cufc.driver.options import Options
from cufc.driver.tools import gfortran, plain_sources, runtime, toolchain
from cufc.semantics import module_marks
from cufc.syntax.classify import classify
from cufc.syntax.escapes import Escapes
from cufc.syntax.executable import has_specifiers
from cufc.syntax.free_form import FreeFormReader
from cufc.syntax.kinds import Kind
from cufc.syntax.preprocessor import Preprocessor
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Node, nest

_PREDEFINED = {"__CUFC__": "1", "__linux__": "1"}
_OF_LOOPS = {"concurrent", "doconcurrent"}
_OF_THEIR_CALLEES = {"pure", "elemental", "submodule"}  # a separate body need not repeat PURE


def preprocessor_for(source: Path, options: Options, diagnostics: Diagnostics) -> Preprocessor:
    definitions, is_asked = _definitions(source, options), options.preprocesses(source)
    folders = options.include_folders
    last = [*toolchain.folders_in("CPATH"), runtime.SOURCES / "include"]  # for cuf_macros.CUF
    if "-fopenmp" in options.flags:
        last.append(toolchain.intrinsic_modules())  # for omp_lib.h
    return Preprocessor(definitions, folders, diagnostics, is_asked, options.escapes, last)


def reader_for(
    source: Path, preprocessor: Preprocessor, options: Options, diagnostics: Diagnostics
) -> FreeFormReader:
    has_openmp = "-fopenmp" in options.flags or "-fopenmp-simd" in options.flags
    reader = FreeFormReader(preprocessor, has_openmp, diagnostics)
    if options.is_fixed_form(source):
        from cufc.syntax.fixed_form import FixedFormReader

        reader = FixedFormReader(preprocessor, has_openmp, diagnostics, options.fixed_form_width)
    reader.reads_cuda_lines, reader.reads_openacc = options.is_cuda(source), options.has_openacc
    reader.reads_openacc_lines = bool(options.target)
    return reader


def statements_of(source: Path, reader: FreeFormReader, options: Options) -> list[Statement]:
    statements = reader.read(source)
    if not options.offloads_openmp:
        return statements
    from cufc.syntax.openmp_target import claims

    return claims.in_host_code(statements)


def offloads_openmp(statements: list[Statement]) -> bool:
    return any(each.kind is Kind.OPENMP for each in statements)


def _definitions(source: Path, options: Options) -> list[str]:
    """Those that gfortran has, and ours, and the user's."""
    definitions: dict[str, str | None] = {**gfortran.predefined_macros(options), **_PREDEFINED}
    definitions["_CUDA"] = "1" if options.is_cuda(source) else None
    definitions["__DATE__"] = time.strftime('"%b %e %Y"')
    definitions["__TIME__"] = time.strftime('"%H:%M:%S"')
    definitions["__TIMESTAMP__"] = f'"{time.ctime(source.stat().st_mtime)}"'
    definitions |= options.definitions
    return [f"{name} {text}" for name, text in definitions.items() if text is not None]


def uses_openacc(statements: list[Statement]) -> bool:
    return any(each.kind is Kind.USE and "openacc" in each.names() for each in statements)


class Need(Enum):
    """That cufc compiles a plain file."""

    NONE = auto()
    POSSIBLE = auto()  # but one that cufc cannot take is still gfortran's
    CERTAIN = auto()


def need_of(source: Path, files_read: list[Path], options: Options) -> Need:
    """Whether gfortran alone would misread a plain file, or end the runs of its callees."""
    texts = plain_sources.lowered_texts(source, options.module_path(source))
    if plain_sources.may_pass_descriptor_to_nvtx(texts):
        return Need.CERTAIN
    need = _need_for_meaning(source, texts, files_read, options)
    if need is Need.NONE and any(map(module_marks.tells_of_entering, files_read)):
        return Need.POSSIBLE  # even without a flag, the copies of its locals must end
    if need is Need.NONE and options.optimizes_steps:
        launching = map(module_marks.launching_name, module_marks.marks_of_launching(files_read))
        if any(name in text for name in launching for text in texts):  # a run may go on in it
            return Need.POSSIBLE
    return need


def _need_for_meaning(
    source: Path, texts: list[str], files_read: list[Path], options: Options
) -> Need:
    may_use_openacc = plain_sources.may_use_openacc(texts)
    has_flag = options.target or options.offloads or options.escapes is Escapes.NVFORTRAN
    may_have_locality = plain_sources.may_have_concurrent_specifiers(texts)
    if not (has_flag or may_use_openacc or may_have_locality):
        return Need.NONE
    unheard = Diagnostics()  # gfortran judges the rest
    reader = reader_for(source, preprocessor_for(source, options, unheard), options, unheard)
    statements = statements_of(source, reader, options)
    if reader.has_respelled_escapes or reader.has_read_openacc or offloads_openmp(statements):
        return Need.CERTAIN
    if options.offloads_concurrent and any(each.mentions(_OF_LOOPS) for each in statements):
        return Need.CERTAIN
    if options.offloads and _may_affect_mappings(statements, files_read, options):
        return Need.CERTAIN
    named = [each for each in statements if each.mentions({"openacc", "concurrent"})]
    for statement in named:
        classify(statement)
    if uses_openacc(named) or any(map(has_specifiers, named)):
        return Need.CERTAIN
    if options.offloads_concurrent and any(each.mentions(_OF_THEIR_CALLEES) for each in statements):
        return Need.POSSIBLE
    if options.has_openacc or options.offloads_openmp:
        from cufc.driver import mapped_arguments

        if mapped_arguments.are_at_risk(statements, files_read):
            return Need.POSSIBLE
    return Need.NONE


def _may_affect_mappings(
    statements: list[Statement], files_read: list[Path], options: Options
) -> bool:
    """Though it has no directive."""
    # The runtime must learn where an extended type has pointers, and make managed memory.
    telling = {"extends", "allocate", "allocatable"} if options.gpu.managed else {"extends"}
    if plain_sources.may_mishandle_mapped_arguments(files_read):
        return True
    return any(each.mentions(telling) for each in statements)


def nested(
    statements: list[Statement], has_rival_directives: bool, diagnostics: Diagnostics
) -> list[Node]:
    nodes = nest(statements)
    if uses_openacc(statements):
        from cufc.syntax.openacc import module_uses

        module_uses.mend(nodes)
    if has_rival_directives and offloads_openmp(statements):
        from cufc.syntax.openmp_target import beside_openacc

        beside_openacc.separate(nodes, diagnostics)
    if has_rival_directives:
        from cufc.syntax.openacc import beside_openmp

        beside_openmp.separate(nodes, diagnostics)
    return nodes
