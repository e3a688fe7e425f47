"""Carries out one command line: compiles each source in turn, then links."""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from cufc.diagnostics import CompileError
from cufc.driver import (
    destinations,
    hidden_uses,
    interruptions,
    module_outputs,
    outputs,
    overwriting,
    pipeline,
)
from cufc.driver.cache import cache_folder
from cufc.driver.cli import make_rules
from cufc.driver.cli.deep_stack import on_deep_stack
from cufc.driver.errors import BuildError
from cufc.driver.inputs import Inputs
from cufc.driver.options import Options, mkl
from cufc.driver.tools import (
    c_variables,
    cuda,
    cuda_versions,
    libraries,
    linker,
    openmp_link,
    plain_sources,
    runtime,
    toolchain,
)
from cufc.semantics.gfortran_modules import HOST_FILE
from cufc.semantics.symbols import Scope

# A routine of the runtime takes a new name whenever its arguments change.
_LOST_ROUTINE = re.compile(r"undefined reference to `(cufc(?:_(?!recompile_)|::)[\w:]+)")
_NEEDS_DEVICE_LINK = re.compile(r"cufc_must_link_this_program|__cudaRegisterLinkedBinary")


@dataclass
class Compiled:
    inputs: Inputs
    objects: dict[Path, Path] = field(default_factory=dict)  # by source
    rules: dict[Path, str] = field(default_factory=dict)  # for make, by source
    modules: list[Path] = field(default_factory=list)  # that those rules name as made
    scopes: list[Scope] = field(default_factory=list)  # of the program units in CUDA Fortran
    with_hidden_uses: set[Path] = field(default_factory=set)  # sources


def build(options: Options) -> Inputs:
    """Gives what a program depends on."""
    _check(options)
    if options.emit:
        _emit(options)
    elif options.preprocess_only:
        _preprocess(options)
    else:
        with interruptions.scratch_folder() as scratch:
            compiled = compile_sources(options, scratch)
            if not (options.compile_only or options.syntax_only):
                return link(options, compiled, scratch)
    return Inputs()


def compile_sources(options: Options, scratch: Path) -> Compiled:
    """Reports the errors of every file before it fails."""
    for name in toolchain.TOOLS:
        toolchain.tool(name)
    compiled = Compiled(Inputs(options.named_files))
    for number, source in enumerate(options.sources):
        work = scratch / str(number)
        work.mkdir()
        try:
            inputs = _compile_and_record(source, options, work, compiled)
            if options.offloads_openmp and not options.syntax_only:
                openmp_link.finish_object(source, work)
        except (CompileError, BuildError) as problem:
            report(problem)
            continue
        compiled.inputs += inputs
        compiled.objects[source] = work / "object.o"
        if options.rule.is_wanted:
            _add_rule(source, options, work, inputs, compiled)
    # Only now is it known that no output is the input of a later source.
    has_failed = compiled.objects.keys() != set(options.sources)
    read = compiled.inputs.read
    if has_failed and compiled.objects:
        read = read + _named_in_sources(options)
    for output in destinations.every(options):
        overwriting.check(output, read)
    if options.compile_only or options.syntax_only:
        _publish(options, compiled)
    if has_failed:
        raise BuildError
    return compiled


def _publish(options: Options, compiled: Compiled) -> None:
    """The rules and the objects."""
    texts: dict[Path | None, str] = defaultdict(str)
    for source, rule in compiled.rules.items():
        texts[destinations.rule_of(source, options)] += rule
    for file, text in texts.items():
        outputs.publish_text(text, file)
    if options.compile_only and not options.syntax_only:
        for source, finished in compiled.objects.items():
            output = destinations.object_of(source, options)
            outputs.publish(finished, output)
            made = module_outputs.made_in(finished.parent)
            hidden_uses.tell_cmake_tree(output, source in compiled.with_hidden_uses, made)


def report(problem: Exception) -> None:
    if str(problem):
        print(
            problem if isinstance(problem, CompileError) else f"cufc: error: {problem}",
            file=sys.stderr,
        )


def _check(options: Options) -> None:
    if not options.linked_files:
        raise BuildError("no input files; see cufc --help")
    if not options.module_folder.is_dir():
        raise BuildError(f"the folder '{options.module_folder}' for modules does not exist")
    if options.compile_only and options.output and len(options.sources) > 1:
        raise BuildError("-o with -c names one object, but there are several sources")
    if (options.compile_only or options.preprocess_only) and not options.sources:
        raise BuildError("-c and -E need a source file")
    if not (options.emit or options.preprocess_only):
        for output in destinations.every(options):
            overwriting.check(output, options.named_files)
        overwriting.check_distinct(destinations.every(options))
        for output in filter(Path.is_file, destinations.reports(options)):
            overwriting.check(output, options.named_files + _named_in_sources(options))


def _named_in_sources(options: Options) -> list[Path]:
    return [
        path
        for source in options.sources
        for path in plain_sources.files_named_in(source, options.module_path(source))
    ]


def _add_rule(source: Path, options: Options, work: Path, inputs: Inputs, done: Compiled) -> None:
    rule, target = options.rule, destinations.target_of(source, options)
    made = [options.module_folder / path.name for path in module_outputs.made_in(work)]
    # Sources that share a target must not make it depend on their own modules.
    is_shared = rule.targets or target == options.output
    own = {path.resolve() for path in done.modules if is_shared}
    lasting = inputs.outside(cache_folder.path()) if options.offloads_openmp else inputs  # omp_lib
    read = [path for path in lasting.read if path.resolve() not in own]
    done.rules[source] = make_rules.rule_text(rule, target, made, read)
    done.modules += made


def _emit(options: Options) -> None:
    if len(options.sources) != 1 or not options.may_have_device_code(options.sources[0]):
        raise BuildError(
            "--emit needs one CUDA Fortran file, or one Fortran file and -acc, -mp=gpu or -stdpar"
        )
    source = options.sources[0]
    translation = on_deep_stack(source, partial(pipeline.translate, source, options))
    text = on_deep_stack(source, partial(pipeline.emit, translation.program, options))
    if options.output:
        overwriting.check(options.output, options.named_files + translation.inputs.read)
    outputs.publish_text(text, options.output)


def _preprocess(options: Options) -> None:
    texts, inputs, done = [], options.named_files, Compiled(Inputs())
    for source in options.sources:
        text, read = on_deep_stack(source, partial(pipeline.preprocess, source, options))
        texts.append(text)
        has_files = options.output or options.rule.is_wanted
        for path in filter(Path.is_file, [source, *read] if has_files else []):
            inputs += plain_sources.texts_named_in(path, options.module_path(source))
        if options.rule.is_wanted:
            target = destinations.target_of(source, options)
            done.rules[source] = make_rules.rule_text(options.rule, target, [], [source, *read])
    if options.output:
        overwriting.check_preprocessed(options.output, inputs, options)
    for rule in destinations.rules(options):
        overwriting.check(rule, inputs)
    if not options.rule.is_the_output:
        overwriting.check_distinct(filter(None, [options.output, *destinations.rules(options)]))
        outputs.publish_text("".join(texts), options.output)
    _publish(options, done)


def _compile_and_record(source: Path, options: Options, work: Path, done: Compiled) -> Inputs:
    """Only an object that is kept can grow stale."""
    is_kept = options.compile_only and not options.syntax_only
    if not (is_kept and hidden_uses.is_built_by_a_scanner(destinations.object_of(source, options))):
        return _compile(source, options, work, done.scopes)
    before = hidden_uses.stamps_before(source, options)
    inputs = _compile(source, options, work, done.scopes)
    if hidden_uses.record(source, inputs.used, before, options, work):
        done.with_hidden_uses.add(source)
    return inputs


def _compile(source: Path, options: Options, work: Path, scopes: list[Scope]) -> Inputs:
    if not options.is_cuda(source):
        return on_deep_stack(source, lambda: pipeline.compile_plain(source, options, work))
    translation = on_deep_stack(
        source, lambda: pipeline.compile_cuda_fortran(source, options, work)
    )
    scopes += translation.scopes
    return translation.inputs


@dataclass
class _Marks:
    """Objects show the GPUs that they were built for, --sanitize, and the libraries they call."""

    architectures: set[int] = field(default_factory=set)
    is_sanitized: bool = False
    offloads_openmp: bool = False
    libraries: set[str] = field(default_factory=set)


def _marks_on(line: list[str | Path]) -> _Marks:
    marks = _Marks()
    for path in line:
        if isinstance(path, Path) and path.suffix in (".o", ".a"):
            content = path.read_bytes()
            marks.architectures |= set(map(int, re.findall(rb"cufc_image_sm_(\d+)", content)))
            marks.is_sanitized |= b"cufc_checked_start" in content
            marks.offloads_openmp |= openmp_link.MARK.encode() in content
            marks.libraries |= libraries.named_in(content)
    return marks


def _runtime_for(options: Options, line: list[str | Path], marks: _Marks) -> list[str | Path]:
    marked = marks.architectures
    is_chosen = options.gpu.architectures or options.gpu.wants_all or not marked
    architectures = sorted(marked.union(cuda.architectures_for(options.gpu) if is_chosen else ()))
    support = runtime.link_line(options.sanitizers, architectures, line)
    if mkl.chooses_when_run(line) and "-shared" not in line:  # a library leaves that to its program
        support.insert(0, "-Wl,--undefined=cufc_before_mkl")
    if options.sanitizes or marks.is_sanitized:
        return ["-Wl,--undefined=cufc_sanitizer", runtime.sanitizer_library(), *support]
    return support


def _link_line(options: Options, objects: dict[Path, Path]) -> list[str | Path]:
    return [
        objects.get(item, item.absolute()) if isinstance(item, Path) else item
        for item in options.link_line
    ]


def contents_of_objects(options: Options, compiled: Compiled) -> list[bytes]:
    paths = (each for each in _link_line(options, compiled.objects) if isinstance(each, Path))
    return [path.read_bytes() for path in paths if path.suffix in (".o", ".a")]


def link(
    options: Options, compiled: Compiled, scratch: Path, support: list[str | Path] | None = None
) -> Inputs:
    """`support` takes the place of the usual runtime. Gives all that the program depends on."""
    objects, program = compiled.objects, scratch / "program"
    line, needed = libraries.take_from(_link_line(options, objects))
    marks = _marks_on(line)
    needed |= marks.libraries
    support = support or _runtime_for(options, line, marks)
    if options.offloads_openmp or marks.offloads_openmp:
        support = openmp_link.around(support, options)
    bindings = libraries.link_line(needed, options.sanitizers, line)
    arguments = [*options.flags, *line, *bindings, *support]
    done, linked = linker.link(arguments, program, options.is_cached)
    if done.returncode and openmp_link.is_missed_in(done.stdout):  # by a -l archive, as is the next
        support = openmp_link.around(support, options)
        arguments = [*options.flags, *line, *bindings, *support]
        done, linked = linker.link(arguments, program, options.is_cached)
    if done.returncode and (more := libraries.missed_in(done.stdout) - needed):
        bindings = libraries.link_line(needed | more, options.sanitizers, line)
        arguments = [*options.flags, *line, *bindings, *support]
        done, linked = linker.link(arguments, program, options.is_cached)
    if done.returncode and _NEEDS_DEVICE_LINK.search(done.stdout):
        from cufc.driver import device_link

        joining = partial(device_link.link_device_code, arguments, options, scratch)
        arguments = [*on_deep_stack(destinations.program(options), joining), *arguments]
        done, linked = linker.link(arguments, program, options.is_cached)
    text = done.stdout.replace(f"{HOST_FILE}:", "")
    for source, temporary in objects.items():
        text = text.replace(str(temporary), str(source))
    if done.returncode:
        raise _failure_of_link(text)
    sys.stderr.write(text)
    hidden_uses.check_link([program, *(path for path in linked.read if path.suffix == ".o")])
    for output in destinations.every(options):
        overwriting.check(output, linked.read)
    _publish(options, compiled)
    outputs.publish(program, destinations.program(options))
    # The runtime in the cache follows from CUDA and from cufc itself.
    cuda_files = Inputs([*cuda_versions.runtime_files(), cuda_versions.nvrtc_file()])
    return compiled.inputs + linked.outside(scratch).outside(cache_folder.path()) + cuda_files


def _failure_of_link(complaints: str) -> BuildError:
    """Prints them, unless a message of ours says it all."""
    if "undefined reference to `main'" in complaints:
        return BuildError("none of the files holds a main program; to compile only, give -c")
    if name := c_variables.in_conflict(complaints):
        return BuildError(
            f"'{name}' is a device variable of Fortran, and another file has one of that name; "
            "they would not be the same data, so pass it as an argument"
        )
    if stale := hidden_uses.explain(complaints):
        return stale
    sys.stderr.write(complaints)
    if lost := _LOST_ROUTINE.search(complaints):
        return BuildError(
            f"this cufc's runtime has no '{lost[1]}'; recompile the files that use it"
        )
    if "undefined reference to `cufc_recompile_" in complaints:
        return BuildError(
            "the objects named above hold copies of device code that has changed, or that no file "
            "of this link defines; recompile them after the files that define it"
        )
    return BuildError()
