"""Makes `object.o` of what gfortran has compiled, with some of its calls sent to the runtime."""

from pathlib import Path

from cufc.driver.options import Options
from cufc.driver.tools import mkl_results, toolchain
from cufc.ir.host import Program
from cufc.ir.types import Memory
from cufc.semantics.symbols import Scope, Variable

# What gfortran's own code would do to CUDA memory goes to the runtime instead.
_REDIRECTED = {
    "free": "cufc_free",
    "realloc": "cufc_realloc",
    "_gfortran_internal_pack": "cufc_internal_pack",
    "_gfortran_internal_unpack": "cufc_internal_unpack",
}
# The checks of gfortran may end the program within a run.
_AFTER_RUN = {
    f"_gfortran_{name}": f"cufc_{name}"
    for name in ("runtime_error", "runtime_error_at", "os_error_at")
}
# Under --sanitize, the calls that read or write the host's data go through a check.
_CHECKED = {name: f"cufc_checked_{name}" for name in ("memcpy", "memmove", "memset")} | {
    f"_gfortran_transfer_{item}{way}": f"cufc_checked_transfer_{item}{way}"
    for item in ("integer", "real", "logical", "complex", "character", "array")
    for way in ("", "_write")
}
_CHECKED["__tsan_init"] = "cufc_checked_start"  # which every such object calls, so it marks them


def join(program: Program, parts: list[str], options: Options, work: Path) -> None:
    """Of `host.o` and the other objects in `work` that `parts` names."""
    renamed = _REDIRECTED | (_CHECKED if options.sanitizes else {}) | program.fallbacks
    renamed |= _AFTER_RUN if program.has_runs else {}
    toolchain.rename(renamed, work / "host.o", weak=program.fallbacks.values())
    mkl_results.adapt(work / "host.o")
    replaced = [f"--defsym={old}={new}" for old, new in program.replaced_symbols.items()]
    toolchain.require("ld", ["-r", "host.o", *parts, *replaced, "-o", "object.o"], work)


def adapt_plain(options: Options, work: Path) -> None:
    """For a file that gfortran has compiled by itself."""
    if options.sanitizes:
        toolchain.rename(_CHECKED, work / "object.o")
    mkl_results.adapt(work / "object.o")


def marks(scopes: list[Scope], has_directives: bool, options: Options, work: Path) -> list[str]:
    """Leaves small objects in `work`, which tell the link and the runtime about the file."""
    made = []
    if labels := _device_variables_named_for_c(scopes):
        from cufc.driver.tools import c_variables, link_units

        lines = c_variables.marks_in_fortran(labels, work / "host.o")
        made.append(link_units.assemble("variables", lines, work).name)
    if has_directives:
        from cufc.driver import directive_targets

        made.append(directive_targets.mark(options, work).name)
    return made


def _device_variables_named_for_c(modules: list[Scope]) -> list[str]:
    variables = (each for scope in modules for each in scope.symbols.values())
    return [
        each.binding
        for each in variables
        if isinstance(each, Variable)
        and each.scope in modules
        and each.binding
        and each.memory is not Memory.HOST
    ]
