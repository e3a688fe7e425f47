"""The settings of a build, and what follows from them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from cufc.driver.options import checks
from cufc.driver.options.gpu import GpuOptions
from cufc.driver.options.offloading import Target
from cufc.ir.device import Checks
from cufc.libraries import catalogue
from cufc.syntax.escapes import Escapes

_FORTRAN = re.compile(r"\.(f|for|ftn|fpp|f77|f90|f95|f03|f08|f18)", re.I)
_FIXED_FORM = re.compile(r"\.(f|for|ftn|fpp|f77)", re.I)
C_LANGUAGES = {".c": "c", ".s": "assembler", ".S": "assembler-with-cpp"} | dict.fromkeys(
    (".cc", ".cpp", ".cxx", ".c++", ".C", ".cu"), "c++"
)
_KIND_FLAGS = {
    "-fdefault-integer-8": {"integer": 8, "logical": 8},
    "-fdefault-real-8": {"real": 8, "complex": 8, "double": 16},
    "-fdefault-double-8": {"double": 8},
    "-fbackslash": {"escapes": 1},  # no kind, but it too changes what a literal means
}


@dataclass
class MakeRule:
    """What -M and the options like it ask for."""

    is_wanted: bool = False
    is_the_output: bool = False  # nothing is compiled
    file: Path | None = None
    targets: list[tuple[str, bool]] = field(default_factory=list)  # and whether to escape each
    has_empty_rules: bool = False
    has_system_headers: bool = False


@dataclass
class Options:
    sources: list[Path] = field(default_factory=list)
    link_line: list[str | Path] = field(default_factory=list)  # sources stand for their objects
    output: Path | None = None
    compile_only: bool = False
    syntax_only: bool = False
    preprocess_only: bool = False
    emit: str = ""
    rule: MakeRule = field(default_factory=MakeRule)
    all_are_cuda: bool = False
    optimization: str = "-O0"
    debug: bool = False
    compiled_in: str = ""  # with -g, the working folder of a file whose kernels the link compiles
    include_folders: list[Path] = field(default_factory=list)
    module_folder: Path = Path()
    definitions: dict[str, str | None] = field(default_factory=dict)  # None takes one away
    gpu: GpuOptions = field(default_factory=GpuOptions)
    names_modules_as_nvfortran: bool = False
    target: Target = Target.NONE  # of OpenACC
    offloads_openmp: bool = False
    concurrent: Target = Target.NONE  # of DO CONCURRENT
    processor: str = "native"  # that CPU kernels are built for, as g++ names it
    forces_fibers: bool = False
    sanitizes: bool = False
    is_for_python: bool = False
    launches_as_written: bool = False
    tells_strategies: bool = False
    tells_only_of_directives: bool = False
    flags: list[str] = field(default_factory=list)  # for gfortran
    c_standards: list[str] = field(default_factory=list)
    escapes: Escapes = Escapes.NONE
    # No tool reports these: files of options, specs, plugins and profiles.
    option_files: list[Path] = field(default_factory=list, compare=False)
    is_cached: bool = False  # so every input must be known, and every place that was searched

    @property
    def linked_files(self) -> list[Path]:
        """With the sources."""
        return [item for item in self.link_line if isinstance(item, Path)]

    @property
    def named_files(self) -> list[Path]:
        return self.linked_files + self.option_files

    @property
    def has_openacc(self) -> bool:
        return self.target >= Target.MULTICORE

    @property
    def offloads(self) -> bool:
        """Whether a file that is not CUDA Fortran may have regions."""
        return self.has_openacc or self.offloads_openmp or self.offloads_concurrent

    @property
    def offloads_concurrent(self) -> bool:
        return self.concurrent >= Target.MULTICORE

    def sources_after(self, source: Path) -> list[Path]:
        return self.sources[self.sources.index(source) + 1 :] if source in self.sources else []

    def is_cuda(self, source: Path) -> bool:
        is_fortran = bool(_FORTRAN.fullmatch(source.suffix))
        return source.suffix.lower() == ".cuf" or (self.all_are_cuda and is_fortran)

    def may_have_device_code(self, source: Path) -> bool:
        return self.is_cuda(source) or (self.offloads and source.suffix not in C_LANGUAGES)

    def preprocesses(self, source: Path) -> bool:
        is_implied = source.suffix in (".cuf", ".fpp") or not source.suffix.islower()
        return is_implied or self.preprocess_only or "-cpp" in self.flags

    def is_fixed_form(self, source: Path) -> bool:
        forms = [flag for flag in self.flags if flag in ("-ffree-form", "-ffixed-form")]
        return forms[-1] == "-ffixed-form" if forms else bool(_FIXED_FORM.fullmatch(source.suffix))

    @property
    def fixed_form_width(self) -> int:
        """0 if lines have no limit."""
        given = re.findall(r"-ffixed-line-length-(\w+)", " ".join(self.flags))
        return int(given[-1] if given[-1].isdigit() else 0) if given else 72

    @property
    def stops_early(self) -> bool:
        goals = (self.compile_only, self.syntax_only, self.preprocess_only, self.emit)
        return any(goals) or self.rule.is_wanted

    @property
    def has_device_lines(self) -> bool:
        return self.debug or self.gpu.has_lines

    @property
    def is_steppable(self) -> bool:
        """Whether a debugger can follow device code on the CPU, and show its variables."""
        return self.debug and self.optimization == "-O0"

    @property
    def optimizes_steps(self) -> bool:
        """Whether launches may be joined. Checked builds keep each to itself."""
        is_checked = self.sanitizes or bool(self.device_checks)
        is_wanted = self.optimization not in ("-O0", "-Og", "-O", "-O1")
        return is_wanted and not (is_checked or self.launches_as_written)

    def module_path(self, source: Path) -> list[Path]:
        """Where to look for modules. This build's own come first, since they are the newest."""
        if catalogue.FOLDER in source.parents:  # all programs share it, whichever asks first
            return [self.module_folder, *self.include_folders]
        return [self.module_folder, Path(), source.parent, *self.include_folders]

    @property
    def definition_flags(self) -> list[str]:
        return [
            f"-U{name}" if text is None else f"-D{name}={text}"
            for name, text in self.definitions.items()
        ]

    @property
    def sanitizers(self) -> tuple[str, ...]:
        return tuple(flag for flag in self.flags if flag.startswith("-fsanitize="))

    @property
    def device_checks(self) -> Checks:
        """The sanitizer has its own checks of accesses."""
        return checks.checks_in(self.flags) & (Checks.TRAPS if self.sanitizes else ~Checks.NONE)

    @property
    def kinds(self) -> dict[str, int]:
        chosen = (kinds for flag, kinds in _KIND_FLAGS.items() if flag in self.flags)
        return {name: kind for kinds in chosen for name, kind in kinds.items()}


def is_source(path: Path) -> bool:
    is_fortran = path.suffix.lower() == ".cuf" or _FORTRAN.fullmatch(path.suffix)
    return bool(is_fortran) or path.suffix in C_LANGUAGES
