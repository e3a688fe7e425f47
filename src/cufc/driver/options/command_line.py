"""Reads a command line, by gfortran's habits. What cufc does not know goes to gfortran."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.options import mkl, nvfortran, offloading
from cufc.driver.options.offloading import Target
from cufc.driver.options.settings import Options, is_source
from cufc.syntax.escapes import Escapes

_TAKE_A_VALUE = ("-o", "-I", "-J", "-D", "-U", "-L", "-l")
_LIKE_INCLUDE = ("-isystem", "-idirafter", "-fintrinsic-modules-path")
_PASSED_WITH_A_VALUE = ("-Xlinker", "-T", "-u", "-z", "--param")
_PASSED_WITH_A_PATH = ("-include", "-B")
# gfortran runs in a temporary folder, so these need their paths in full.
_WITH_A_PATH = re.compile(
    r"(-B|(?:-f(?:profile-(?:use|dir|generate)|auto-profile|pre-include|opt-info[\w-]*)"
    r"|-specs|--sysroot)=|-fplugin=(?=.*/))(?!std(?:err|out)$)(.+)"
)
_FOR_THE_LINKER = (
    "-Wl,",
    "-Xlinker",
    "-static",
    "-shared",
    "-rdynamic",
    "-pie",
    "-no-pie",
    "-T",
    "-z",
    "-u",
)
_OTHER_GOALS = ("-S", "-x", "-MG")
_ESCAPES = {
    "-fno-backslash": Escapes.NONE,
    "-fbackslash": Escapes.GFORTRAN,
    "-Mnobackslash": Escapes.NVFORTRAN,
}
# These would make host and device code disagree about data or names.
_REFUSED = re.compile(
    r"-f(real-\d+-real-\d+|integer-4-integer-8|default-real-1[06]|pack-derived|short-enums"
    r"|no-underscoring|second-underscore|f2c|no-realloc-lhs|coarray=lib)|-m32"
)
# The names that -tp takes, and g++'s for them. The oldest g++ knows no Zen after the third.
_PROCESSORS = {
    "native": "native", "host": "native", "px": "x86-64", "x86-64-v2": "x86-64-v2",
    "x86-64-v3": "x86-64-v3", "x86-64-v4": "x86-64-v4", "sandybridge": "sandybridge",
    "haswell": "haswell", "skylake": "skylake-avx512", "icelake": "icelake-server",
    "sapphirerapids": "sapphirerapids", "piledriver": "bdver2", "zen": "znver1", "zen2": "znver2",
    "zen3": "znver3", "zen4": "x86-64-v4", "zen5": "x86-64-v4",
}  # fmt: skip
_OLD_PROCESSORS = re.compile(r"x64|amd64e?|k8|p7|core2|penryn|nehalem|barcelona|shanghai|istanbul")
STAGES = ("ir", "host", "device", "cpu")


def parse(arguments: Sequence[str]) -> Options:
    options = Options()
    words = expanded(arguments, options.option_files)
    remaining = nvfortran.translated(words, _TAKE_A_VALUE + _PASSED_WITH_A_VALUE)
    for argument in remaining:
        if not argument.startswith("-"):
            _add_input(options, Path(argument))
        elif argument[:2] in _TAKE_A_VALUE:
            _set_value(options, argument[:2], argument[2:] or _value_of(argument, remaining))
        elif argument[:3] in ("-MF", "-MT", "-MQ"):
            _set_value(options, argument[:3], argument[3:] or _value_of(argument, remaining))
        elif argument.partition("=")[0] in _LIKE_INCLUDE:
            flag, _, folder = argument.partition("=")
            options.include_folders.append(Path(folder or _value_of(flag, remaining)))
            if flag.startswith("-f"):
                options.flags.append(f"{flag}={options.include_folders[-1].absolute()}")
        elif argument.partition("=")[0] == "-tp":
            _set_processor(options, argument.partition("=")[2] or _value_of("-tp", remaining))
        elif argument in ("-rpath", "-soname"):
            _pass_on(options, ["-Xlinker", argument, "-Xlinker", _value_of(argument, remaining)])
        elif argument in _PASSED_WITH_A_PATH:
            _pass_on(options, [argument, os.path.abspath(_value_of(argument, remaining))])
        elif found := _WITH_A_PATH.fullmatch(argument):
            _pass_on(options, [found[1] + os.path.abspath(found[2])])
            if not found[1].startswith("-fopt-info"):  # which is an output
                options.option_files += _files_at(Path(found[2]), found[1])
        elif argument in _PASSED_WITH_A_VALUE:
            _pass_on(options, [argument, _value_of(argument, remaining)])
        else:
            _set_flag(options, argument)
    if options.sanitizes and options.sanitizers:
        raise BuildError(f"--sanitize cannot be combined with {options.sanitizers[0]}")
    if options.offloads_openmp and options.target is Target.MULTICORE:
        raise BuildError("-acc must have the same target as -mp: give both gpu, or both multicore")
    _settle_stdpar(options)
    if options.gpu.wants_deep_copies and options.target is Target.GPU and not options.gpu.managed:
        raise BuildError(
            "cufc does not support -gpu=deepcopy: name each component in a data clause, "
            "or use -gpu=managed"
        )
    options.flags += ["-fbackslash"] * (options.escapes is not Escapes.NONE)
    options.link_line = mkl.for_gfortran(options.link_line, "-fopenmp" in options.flags)
    for word in map(str, [*options.flags, *options.link_line]):
        if word.startswith(("-Wl,", "-Wa,", "-Wp,")):  # these tools have files of options too
            expanded(word.split(","), options.option_files)
    return options


def _settle_stdpar(options: Options) -> None:
    if options.concurrent is Target.GPU and not options.gpu.names_memory:
        options.gpu.managed = True
    targets = {options.concurrent, Target.GPU if options.offloads_openmp else options.target}
    if options.offloads_concurrent and {Target.GPU, Target.MULTICORE} <= targets:
        raise BuildError(
            "-stdpar must have the same target as the directives: give both gpu, or both multicore"
        )


def expanded(
    arguments: Sequence[str], files_read: list[Path] | None = None, within: tuple[str, ...] = ()
) -> list[str]:
    """Build tools put long command lines in a file, and pass `@FILE`."""
    words = []
    for argument in arguments:
        if not (argument.startswith("@") and os.path.isfile(argument[1:])):
            words.append(argument)
            continue
        if argument in within:
            raise BuildError(f"the options in '{argument[1:]}' name that file again")
        if files_read is not None:
            files_read.append(Path(argument[1:]))
        try:
            inner = shlex.split(os.fsdecode(Path(argument[1:]).read_bytes()))
            words += expanded(inner, files_read, (*within, argument))
        except ValueError as problem:
            raise BuildError(f"cannot read the options in '{argument[1:]}': {problem}") from None
    return words


def _files_at(path: Path, flag: str) -> list[Path]:
    if flag == "-fprofile-use=" and path.is_dir():
        return sorted(path.rglob("*.gcda"))
    return [path] if path.is_file() else []


def _value_of(flag: str, remaining: Iterator[str]) -> str:
    value = next(remaining, None)
    if value is None:
        raise BuildError(f"{flag} needs a value")
    return value


def _add_input(options: Options, path: Path) -> None:
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise BuildError(f"'{path}' is {kind}" if path.exists() else f"cannot find '{path}'")
    if is_source(path):
        options.sources.append(path)
    options.link_line.append(path)


def _set_value(options: Options, flag: str, value: str) -> None:
    match flag:
        case "-o":
            options.output = Path(value)
        case "-I":
            options.include_folders.append(Path(value))
        case "-J":
            options.module_folder = Path(value)
        case "-D":
            name, has_value, text = value.partition("=")
            if not re.fullmatch(r"[A-Za-z_]\w*(\(.*\))?", name):
                raise BuildError(f"-D needs a macro name, but is given '{value}'")
            options.definitions[name] = text if has_value else "1"
        case "-U":
            options.definitions[value] = None
        case "-MF":
            options.rule.file = Path(value)
        case "-MT" | "-MQ":
            options.rule.targets.append((value, flag == "-MQ"))
        case _:
            options.link_line.append(flag + value)


def _set_flag(options: Options, flag: str) -> None:
    if flag == "-c":
        options.compile_only = True
    elif flag == "-fsyntax-only":
        options.syntax_only = True
    elif flag == "-E":
        options.preprocess_only = True
    elif flag in ("-M", "-MM"):
        options.rule.is_wanted = options.rule.is_the_output = options.syntax_only = True
        options.rule.has_system_headers = flag == "-M"
    elif flag in ("-MD", "-MMD"):
        options.rule.is_wanted = True
        options.rule.has_system_headers = flag == "-MD"
    elif flag in _ESCAPES:
        options.escapes = _ESCAPES[flag]
    elif flag == "-MP":
        options.rule.has_empty_rules = True
    elif flag == "--sanitize":
        options.sanitizes = True
    elif flag == "--as-written":
        options.launches_as_written = True
    elif flag == "-cuda":
        options.all_are_cuda = True
    elif flag == "-module":
        options.names_modules_as_nvfortran = True
    elif flag.partition("=")[0] == "-acc":
        options.target = offloading.target_of(flag) or options.target or Target.GPU
        options.definitions["_OPENACC"] = offloading.OPENACC_VERSION
    elif flag.partition("=")[0] == "-stdpar":
        options.concurrent = offloading.target_of(flag) or options.concurrent or Target.GPU
    elif flag == "-mp=gpu":
        options.offloads_openmp = True
    elif flag.partition("=")[0] == "-Minfo":
        is_narrow = options.tells_only_of_directives or not options.tells_strategies
        options.tells_only_of_directives = is_narrow and flag[7:] in ("accel", "mp", "stdpar")
        options.tells_strategies = True
    elif flag.startswith("-cpu="):
        if flag not in ("-cpu=fibers", "-cpu=loops"):
            raise BuildError("-cpu= takes loops or fibers")
        options.forces_fibers = flag == "-cpu=fibers"
    elif flag.startswith("--emit"):
        options.emit = flag.removeprefix("--emit=")
        if options.emit not in STAGES:
            raise BuildError(f"--emit= takes one of {', '.join(STAGES)}")
    elif flag.startswith("-gpu="):
        for setting in flag.removeprefix("-gpu=").split(","):
            options.gpu.set(setting)
    elif re.fullmatch(r"-std=(c|gnu)(\+\+)?\d\w", flag):
        options.c_standards.append(flag)
    elif _REFUSED.fullmatch(flag) or flag in _OTHER_GOALS:
        raise BuildError(f"cufc does not support {flag}")
    elif not flag.startswith("-flto"):  # the redirection of free works on object code
        if flag.startswith("-O"):
            options.optimization = flag
        elif re.fullmatch(r"-g(gdb)?\d?|-gdwarf.*", flag):
            options.debug = flag != "-g0"
        _pass_on(options, [flag])


def _set_processor(options: Options, name: str) -> None:
    """Code for the oldest processor runs on several, and on one that cufc does not know."""
    name = name if name in _PROCESSORS else name.removesuffix("-64")
    if name not in _PROCESSORS and not _OLD_PROCESSORS.fullmatch(name):
        print(f"cufc: warning: -tp={name} is taken for -tp=px", file=sys.stderr)
    options.processor = _PROCESSORS.get(name, _PROCESSORS["px"])


def _pass_on(options: Options, words: list[str]) -> None:
    if words[0].startswith(_FOR_THE_LINKER):
        options.link_line += words
    else:
        options.flags += words
