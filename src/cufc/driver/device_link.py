"""Joins device code across object files.

A file whose kernels call a procedure that it has no body for keeps its IR in its object, and so
does the file that defines one. The link joins their IR and then runs the back ends, so both devices
inline as within one file. Functions in CUDA C are joined by nvJitLink, and on the CPU by ld.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cufc.backends import cuda_c
from cufc.diagnostics import Diagnostics
from cufc.driver import unlinked_loops
from cufc.driver.errors import BuildError
from cufc.driver.foreign_link import ForeignLink
from cufc.driver.options import Options
from cufc.driver.tools import device_code, link_units, nvcc, toolchain
from cufc.driver.tools.link_units import Unit
from cufc.ir import device as ir
from cufc.ir import stored, trees
from cufc.ir.host import Program
from cufc.lowering.device import late_callees
from cufc.semantics import names
from cufc.transforms import linking


def keep_for_link(source: Path, code: ir.DeviceCode, options: Options, work: Path) -> Path:
    """Gives an object to put with the file's others."""
    is_incomplete = bool(linking.externals_of(code))
    kernels = code.kernels if is_incomplete else []
    functions = trees.reachable(*code.offered, *(kernel.function for kernel in kernels))
    own = {*code.functions}
    kept = ir.DeviceCode(code.records, [each for each in functions if each in own], kernels)
    kept.optimizes_steps = code.optimizes_steps
    unit = Unit(str(source), [function.symbol for function in code.offered], is_incomplete)
    unit.code = link_units.packed(stored.stored(kept))
    unit.settings = link_units.settings_of(options)
    wanted = [function.symbol for function in functions if function.is_external]
    wanted += [cuda_c.symbol_on_cpu(symbol) for symbol in wanted if names.is_from_c(symbol)]
    wanted += [
        used.on_host.symbol if used.on_host else used.accessor
        for each in functions
        for used in each.module_variables
        if not used.saved
    ]
    defined = [symbol for symbol in unit.offered if not names.is_from_c(symbol)]
    link_units.write(unit, dict.fromkeys(wanted), defined, work)
    return work / "unit.o"


def link_device_code(
    arguments: Sequence[str | Path], options: Options, scratch: Path
) -> list[Path]:
    """Gives the objects that the program's link lacked. A trial shows which members it takes."""
    work = scratch / "device link"
    work.mkdir()
    made, trial = [link_units.marker_object(work)], work / "trial"
    lenient = "-Wl,--warn-unresolved-symbols,--noinhibit-exec"
    complaints = toolchain.run("gfortran", [*made, *arguments, lenient, "-o", trial]).stdout
    units = link_units.read(trial)
    fatbins = nvcc.fatbins_in(link_units.section_of(trial, "__nv_relfatbin"))
    if "__cudaRegisterLinkedBinary" in complaints:
        made.append(nvcc.link_for_host_code(arguments, options, work))
    joining = _Joining({symbol: unit for unit in units for symbol in unit.offered}, fatbins)
    for number, unit in enumerate(each for each in units if each.is_incomplete):
        (work / str(number)).mkdir()
        made += joining.complete(unit.require_current(), work / str(number))
    return made


@dataclass
class _Joining:
    homes: dict[str, Unit]  # by symbol
    fatbins: list[bytes]  # of the objects that nvcc made
    users: dict[Unit, Unit] = field(default_factory=dict)  # of each CUDA C file

    def complete(self, unit: Unit, work: Path) -> list[Path]:
        options = unit.options
        try:
            content = link_units.unpacked(unit.code)
            linked = linking.link(content, lambda function: self._definition(function, unit))
        except stored.Disagreement as problem:
            raise BuildError(_explained(problem)) from None
        missing = [e for e in linking.externals_of(linked.code) if not names.is_from_c(e.symbol)]
        telling = unlinked_loops.leave_to_host(linked.code, missing, work)
        foreign = ForeignLink(unit, self.homes, self.fatbins, self.users)
        foreign.add_all(linked.code)
        _check(linked)
        program = Program([], linked.code, [], is_sanitized=options.sanitizes)
        device_code.compile_for_both(Path(unit.source), program, options, work, foreign.way())
        foreign.bind_on_cpu(work / "device.o")
        return [work / "device.o", *telling]

    def _definition(self, function: ir.Function, caller: Unit) -> bytes | None:
        home = self.homes.get(function.symbol)
        if home is None or not home.require_current().code:
            return None
        if home.options.sanitizes != caller.options.sanitizes:
            raise BuildError(
                f"device code in '{caller.source}' calls into '{home.source}', so both or neither "
                "must be compiled with --sanitize"
            )
        return link_units.unpacked(home.code)


def _check(linked: linking.Linked) -> None:
    diagnostics = Diagnostics()
    late_callees.check(linked.code, linked.joined, diagnostics)
    diagnostics.raise_if_any()
    for kernel in linked.code.kernels:
        if location := late_callees.contended_store(kernel, linked.joined):
            raise BuildError(
                f"all iterations of the {kernel.noun} at {kernel.function.location} may store to "
                f"one element at {location}; use an atomic there, or compile that file first"
            )
        if use := late_callees.bypassed_copy(kernel, linked.joined):
            raise BuildError(
                f"the {kernel.noun} at {kernel.function.location} {use}, which a "
                "procedure uses by its own name; compile that procedure's file first"
            )


def _explained(problem: stored.Disagreement) -> str:
    first, second = problem.first, problem.second
    if isinstance(first, ir.Function) and isinstance(second, ir.Function):
        return (
            f"the device procedure at {first.location} disagrees with the one at "
            f"{second.location} in its arguments or its result; declare them alike"
        )
    assert isinstance(first, ir.ModuleVariable)
    return (
        f"two files use '{late_callees.name_of(first)}' differently in device code; "
        "recompile both, the one that defines the device procedure first"
    )
