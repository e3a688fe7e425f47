"""Carries out one command line: compiles each source in turn, then links."""

import re
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cufc.diagnostics import CompileError
from cufc.driver import interruptions, module_outputs, outputs, pipeline
from cufc.driver.cli import make_rules
from cufc.driver.cli.deep_stack import on_deep_stack
from cufc.driver.errors import BuildError
from cufc.driver.options import Options
from cufc.driver.tools import cuda, plain_sources, runtime, toolchain
from cufc.semantics.gfortran_modules import HOST_FILE
from cufc.semantics.symbols import Scope

# A routine of the runtime takes a new name whenever its arguments change.
_LOST_ROUTINE = re.compile(r"undefined reference to `(cufc_(?!recompile_)\w+)'")


@dataclass
class Compiled:
    files_read: list[Path]
    objects: dict[Path, Path] = field(default_factory=dict)  # by source
    scopes: list[Scope] = field(default_factory=list)  # of the program units in CUDA Fortran


def build(options: Options) -> list[Path]:
    """Gives the files that the result depends on."""
    inputs = [item for item in options.link_line if isinstance(item, Path)]
    _check(options, inputs)
    if options.emit:
        _emit(options)
        return inputs
    if options.preprocess_only:
        _preprocess(options)
        return inputs
    with interruptions.scratch_folder() as scratch:
        compiled = compile_sources(options, scratch)
        if not (options.compile_only or options.syntax_only):
            outputs.refuse_to_overwrite(options.output or Path("a.out"), compiled.files_read)
            libraries = _runtime_for(options, _link_line(options, compiled.objects))
            link(options, compiled.objects, libraries, scratch)
    return compiled.files_read


def compile_sources(options: Options, scratch: Path) -> Compiled:
    """Reports the errors of every file before it fails."""
    for name in toolchain.TOOLS:
        toolchain.tool(name)
    compiled = Compiled([item for item in options.link_line if isinstance(item, Path)])
    for number, source in enumerate(options.sources):
        work = scratch / str(number)
        work.mkdir()
        try:
            read = _compile(source, options, work, compiled.scopes)
        except (CompileError, BuildError) as problem:
            report(problem)
            continue
        compiled.files_read += read
        compiled.objects[source] = work / "object.o"
        if options.rule.is_wanted:
            _write_rule(source, options, module_outputs.made_in(work), read)
        if options.compile_only and not options.syntax_only:
            outputs.refuse_to_overwrite(_object_of(source, options), compiled.files_read)
            outputs.publish(work / "object.o", _object_of(source, options))
    if compiled.objects.keys() != set(options.sources):
        raise BuildError
    return compiled


def report(problem: Exception) -> None:
    if str(problem):
        print(
            problem if isinstance(problem, CompileError) else f"cufc: error: {problem}",
            file=sys.stderr,
        )


def _check(options: Options, inputs: list[Path]) -> None:
    if not inputs:
        raise BuildError("no input files; see cufc --help")
    if not options.module_folder.is_dir():
        raise BuildError(f"the folder '{options.module_folder}' for modules does not exist")
    if options.compile_only and options.output and len(options.sources) > 1:
        raise BuildError("-o with -c names one object, but there are several sources")
    if (options.compile_only or options.preprocess_only) and not options.sources:
        raise BuildError("-c and -E need a source file")
    if options.emit or options.syntax_only or options.preprocess_only:
        produced = []  # _write checks these, once it is known what the sources include
    elif options.compile_only:
        produced = [_object_of(source, options) for source in options.sources]
    else:
        produced = [options.output or Path("a.out")]
    for output in produced:
        outputs.refuse_to_overwrite(output, inputs)


def _object_of(source: Path, options: Options) -> Path:
    return options.output or Path(f"{source.stem}.o")


def _emit(options: Options) -> None:
    if len(options.sources) != 1 or not options.is_cuda(options.sources[0]):
        raise BuildError("--emit needs one CUDA Fortran file")
    source = options.sources[0]
    translation = on_deep_stack(source, partial(pipeline.translate, source, options))
    text = on_deep_stack(source, partial(pipeline.emit, translation.program, options))
    _write(text, options.output, translation.files_read)


def _preprocess(options: Options) -> None:
    texts, read = [], []
    for source in options.sources:
        texts.append(on_deep_stack(source, partial(pipeline.preprocess, source, options)))
        read += plain_sources.files_named_in(source, options.module_path(source))
    _write("".join(texts), options.output, read, is_fortran=True)


def _write_rule(source: Path, options: Options, modules: list[Path], read: list[Path]) -> None:
    rule = options.rule
    if rule.is_the_output:
        target, file = Path(f"{source.stem}.o"), options.output
    else:
        target = _object_of(source, options)
        file = target.with_suffix(".d")
    published = [options.module_folder / path.name for path in modules]
    _write(make_rules.rule_text(rule, target, published, read), rule.file or file, read)


def _write(text: str, output: Path | None, read: list[Path], is_fortran: bool = False) -> None:
    if output:
        outputs.refuse_to_overwrite(output, read, is_fortran)
    outputs.publish_text(text, output)


def _compile(source: Path, options: Options, work: Path, scopes: list[Scope]) -> list[Path]:
    if not options.is_cuda(source):
        return on_deep_stack(source, lambda: pipeline.compile_plain(source, options, work))
    translation = on_deep_stack(
        source, lambda: pipeline.compile_cuda_fortran(source, options, work)
    )
    scopes += translation.scopes
    return translation.files_read


def _runtime_for(options: Options, line: list[str | Path]) -> list[str | Path]:
    """Objects are marked with the GPUs that they were built for, and with --sanitize."""
    marked: set[int] = set()
    is_sanitized = options.sanitizes
    for path in line:
        if isinstance(path, Path) and path.suffix in (".o", ".a"):
            content = path.read_bytes()
            marked |= set(map(int, re.findall(rb"cufc_image_sm_(\d+)", content)))
            is_sanitized |= b"cufc_checked_start" in content
    is_chosen = options.gpu.architectures or options.gpu.wants_all or not marked
    architectures = sorted(marked.union(cuda.architectures_for(options.gpu) if is_chosen else ()))
    libraries = runtime.link_line(options.sanitizers, architectures, line)
    if is_sanitized:
        return ["-Wl,--undefined=cufc_sanitizer", runtime.sanitizer_library(), *libraries]
    return libraries


def _link_line(options: Options, objects: dict[Path, Path]) -> list[str | Path]:
    return [
        objects.get(item, item.absolute()) if isinstance(item, Path) else item
        for item in options.link_line
    ]


def link(
    options: Options, objects: dict[Path, Path], libraries: list[str | Path], scratch: Path
) -> None:
    line, program = _link_line(options, objects), scratch / "program"
    done = toolchain.run("gfortran", [*options.flags, *line, *libraries, "-o", program])
    text = done.stdout.replace(f"{HOST_FILE}:", "")
    for source, temporary in objects.items():
        text = text.replace(str(temporary), str(source))
    if done.returncode and "undefined reference to `main'" in text:
        raise BuildError("none of the files holds a main program; to compile only, give -c")
    sys.stderr.write(text)
    if done.returncode and (lost := _LOST_ROUTINE.search(text)):
        raise BuildError(f"this cufc's runtime has no '{lost[1]}'; recompile the files that use it")
    if done.returncode:
        raise BuildError
    outputs.publish(program, options.output or Path("a.out"))
