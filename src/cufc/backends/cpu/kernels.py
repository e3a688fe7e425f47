"""Prints device code as C++ for the CPU, followed by what launches each kernel on either device.

One call runs a range of blocks. Each is made of loops over its threads, or of a fiber for each.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from cufc.backends import cxx_expressions as cxx
from cufc.backends import foreign, launchers
from cufc.backends.cpu import pacing, strategies, streaming
from cufc.backends.cpu.loops import LoopPrinter
from cufc.backends.cpu.passes.code import MOST_THREADS, WARP_SIZE, Code
from cufc.backends.cpu.passes.grid_strides import Span
from cufc.backends.cpu.passes.pipeline import BlockCode
from cufc.backends.cxx_reductions import print_reductions
from cufc.backends.variants import Variant, variants_of
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.host import Program
from cufc.ir.types import Scratch, Storage, size_of

if TYPE_CHECKING:
    from cufc.backends.cpu.debugging.printer import Routine


class Cxx(NamedTuple):
    text: str
    strategies: list[tuple[Location, str]]  # a line about each kernel, for -Minfo
    notes: list[tuple[Location, str]]  # about the inner loops that threads share
    is_slow_to_optimise: bool
    routines: "Sequence[Routine]"  # that a debugger is to take for Fortran


class CpuPrinter(LoopPrinter):
    header = "cpu.h"
    is_slow_to_optimise = False
    routines: "Sequence[Routine]" = ()
    coordinates = "Self."
    context = ("const cufc::Thread &Self", "Self")
    function_prefix = "inline"
    shared_prefix = "static thread_local"  # a worker runs one block at a time
    on_gpu = False

    def __init__(self, code: ir.DeviceCode, line_markers: bool, force_fibers: bool) -> None:
        super().__init__(code, line_markers)
        self.entries: dict[ir.Kernel, launchers.CpuEntry] = {}
        self.strategies: list[tuple[Location, str]] = []
        self.notes: list[tuple[Location, str]] = []
        self._force_fibers = self.runs_teams = force_fibers

    def file(self, program: Program, images: list[launchers.Image]) -> Cxx:
        self.includes(self.header)
        self.say("namespace {")
        self.declarations()
        self._foreign_functions()
        self.functions_and_kernels()
        self.say("}  // namespace")
        launchers.print_launchers(self, program, images, self.entries)
        return Cxx(
            self.text(), self.strategies, self.notes, self.is_slow_to_optimise, self.routines
        )

    def _foreign_functions(self) -> None:
        """The label keeps each apart from g++'s built-in function of that name."""
        for function in foreign.functions_in(self.code):
            declared = f"{foreign.prototype(function)} asm({cxx.string(function.symbol)});"
            if function.is_for_gpu_only:
                causes = "is from nvcc, uses volatile, or shares dynamic memory with Fortran"
                reason = cxx.string(f"'{function.symbol}' {causes}")
                words = f'words("a function in CUDA C has no CPU code:"), words({reason})'
                declared = f"static {foreign.prototype(function)} {{ stop(true, {words}); }}"
            self.say(f'}} namespace cufc::foreign {{ extern "C" {{ {declared} }} }} namespace {{')

    def describe(self, kernel: ir.Kernel, strategy: str) -> None:
        """For -Minfo."""
        self.notes += kernel.notes
        if outcome := self.teams(kernel):
            self.notes += outcome.notes
        subject = kernel.noun if kernel.loop else f"kernel '{kernel.source_name}'"
        self.strategies.append((kernel.function.location, f"{subject} on the CPU: {strategy}"))
        form = self.team_form(kernel)
        if self.cuts((form.nest if form else kernel.loop or kernel.function).body):
            note = "is so long that it is compiled in pieces; --as-written keeps it whole"
            self.notes.append((kernel.function.location, f"{subject} {note}"))

    def kernel(self, kernel: ir.Kernel) -> None:
        facts = self.facts(kernel.function)
        given = self.kernel_parameters(kernel)
        strategy = strategies.choose(kernel, facts, given, self._force_fibers)
        if self.code.optimizes_steps and facts.waits and not self._force_fibers:
            strategies.add_form_by_warps(strategy, kernel, given)
        if self.runs_teams and self.team_form(kernel):
            strategy = strategies.Strategy(None, reason=strategy.reason, polls=strategy.polls)
        if not kernel.members:
            self.describe(kernel, str(strategy))
        variants = variants_of(kernel, facts, on_gpu=False)
        first, second = variants[0].name, f"{variants[0].name}_General"
        if strategy.tuned is None or strategy.general is None:
            self._on_fibers(kernel, Variant(first))
            second = first
        elif strategy.reason:
            self._as_loops(kernel, Variant(first), strategy.general, vectorises=False)
            second = first
        else:
            self._as_loops(kernel, variants[0], strategy.tuned, vectorises=True)
            if len(variants) > 1 or strategy.general is not strategy.tuned:
                self._as_loops(kernel, Variant(second), strategy.general, vectorises=False)
            else:
                second = first
        if strategy.by_warps:
            by_warps = replace(variants[0], name=f"{first}_Warps")
            self._as_loops(kernel, by_warps, strategy.by_warps, vectorises=True)
            first = by_warps.name
        self.entries[kernel] = self._entry_of(kernel, strategy, variants[0], (first, second))

    def _entry_of(
        self,
        kernel: ir.Kernel,
        strategy: strategies.Strategy,
        plain: Variant,
        names: tuple[str, str],
    ) -> launchers.CpuEntry:
        facts, tuned = self.facts(kernel.function), strategy.tuned
        is_paced = tuned is not None and self.code.optimizes_steps
        takes_ranges = tuned is not None and not (kernel.cluster or strategy.polls)
        if kernel.loop:
            takes_ranges &= is_paced and pacing.blocks_can_join(kernel, facts)
        return launchers.CpuEntry(
            (f"{names[0]}_Blocks", f"{names[1]}_Blocks"),
            needs_width=bool(tuned and tuned.is_interchanged),
            takes_ranges=takes_ranges,
            polls=strategy.polls,
            worker="" if strategy.polls else self._for_workers(kernel, plain),
            merges_rounds=bool(
                tuned and tuned.has_rounds and tuned.merging_width and not self._span_of(tuned)
            ),
            picoseconds=pacing.picoseconds_of(kernel, facts) if is_paced else 0,
            may_carry_values=strategy.may_carry_values,
        )

    def _span_of(self, block: BlockCode) -> Span | None:
        return block.span if self.code.optimizes_steps else None

    def _for_workers(self, kernel: ir.Kernel, plain: Variant) -> str:
        form = self.team_form(kernel)
        if self.runs_teams or not (form and form.suits_workers):
            return ""
        variant = replace(plain, name=f"{plain.name}_Worker", is_for_workers=True)
        self._vectorises, self._mentions = True, effects.mentions(form.nest.body)
        with self.kernel_definition("inline void", kernel, variant):
            self.say("Team = cufc::team::join(Self, Team_Memory);")
            self.kernel_body(kernel, variant)
        self._vectorises = False
        with self._entry(kernel, variant) as arguments:
            self.say(f"{variant.name}({', '.join(['Start', *arguments])});")
        return f"{variant.name}_Blocks"

    def _on_fibers(self, kernel: ir.Kernel, variant: Variant) -> None:
        with self.kernel_definition("inline void", kernel, variant):
            self.kernel_body(kernel, variant)
        with self._entry(kernel, variant) as arguments:
            call = f"{variant.name}({', '.join(['Self', *arguments])});"
            self.say(f"cufc::each_fiber(Start, [=](const cufc::Thread &Self) {{ {call} }});")

    def _as_loops(
        self, kernel: ir.Kernel, variant: Variant, block: BlockCode, vectorises: bool
    ) -> None:
        code, loop = block.code, kernel.loop
        self._code, self._vectorises, self._mentions = code, vectorises, Counter()
        self._rooms = _rooms_in(code) if self.forms_teams and loop and loop.has_levels else []
        self._streamed = self._stores_to_stream(kernel, variant, code) if vectorises else []
        everything = [*code.before, *code.body, *code.after]
        common = {v for v in trees.mentioned(everything) if effects.is_common(v)}
        variables = {*common, *code.scalars, *code.accumulators}
        prefix, context = "template <int Fixed> inline void", "cufc::Thread Self, long Count"
        with self.kernel_definition(prefix, kernel, variant, context):
            self.say("if (Fixed) Self.blockDim.x = Fixed;")
            if block.is_one_row:
                self.say("if (Fixed) Self.blockDim.y = Self.blockDim.z = 1;")
            for variable in [*sorted(variables, key=lambda v: v.name), *code.kept, *self._rooms]:
                self.declare(variable, "alignas(64)" * isinstance(variable.type, Storage))
            self.statements(code.before)
            if not loop and self.facts(kernel.function).waits:  # no other has so many loops
                lasting = trees.mentioned([*code.before, *code.after])
                self.cut_if_long(code.body, [*code.scalars, *code.accumulators], lasting)
            widest = MOST_THREADS if code.kept or kernel.body_for_cpu else 1 << 30
            if loop:
                counts = "".join(f", {cxx.name(count.name)}" for count in loop.counts)
                most = str(widest)
                if self._streamed:
                    size = max(size_of(s.place.type) for s in self._streamed if s.place.type)
                    least = streaming.LEAST_BYTES // size
                    self.say(f"const bool Streams = cufc::streaming::pays({least}{counts});")
                    most = f"Streams ? cufc::streaming::kWidest : {widest}"
                rows = f"cufc::rows_of(Self, Count, {most}{counts})"
                header = f"for (auto Rows = {rows}; Rows.next();)"
            else:
                width = block.merging_width and self.expr(block.merging_width)
                most = f"Self.blockDim.x == {width} ? {widest} : 1" if width else "1"
                span = "".join(f", {self.expr(limit)}" for limit in self._span_of(block) or ())
                blocks = f"cufc::Blocks Blocks(Self, Count, {most}{span})"
                header = f"for ({blocks}; Blocks.next(Self);)"
            with self.braces(header), self.checks.whos.in_rows() if self.checks else nullcontext():
                self._place_of_block(loop)
                self.statements(code.body)
            if self._streamed:
                self.say("if (Streams) cufc::streaming::finish();")
            self.statements(code.after)
            if loop:
                print_reductions(self, loop)
        self._vectorises, self._streamed = False, []
        with self._entry(kernel, variant) as arguments:
            listed = ", ".join(["Start", "Count", *arguments])
            if code.warps:
                call = f"{cxx.name(kernel.function.name)}_Blocks(Arguments, Start, Count)"
                self.say(f"if (Start.blockDim.x % {WARP_SIZE}) return {call};")
            if vectorises and (likely := block.likely_width):
                call = f"{variant.name}<{likely}>({listed})"
                test = f"Start.blockDim.x == {likely}"
                if block.is_one_row:
                    test += f" && cufc::volume(Start.blockDim) == {likely}"
                self.say(f"if ({test}) return {call};")
            self.say(f"{variant.name}<0>({listed});")

    def _stores_to_stream(self, kernel: ir.Kernel, variant: Variant, code: Code) -> list[ir.Assign]:
        """Only a light loop waits for memory. A reduction's order would change with its rows."""
        facts = self.facts(kernel.function)
        if not (kernel.loop and self.code.optimizes_steps and facts.is_light):
            return []
        if kernel.loop.reductions or facts.communicates or facts.stops:
            return []
        given = self.kernel_parameters(kernel)
        restricted = {each for each in given if self.is_restricted(each, kernel, variant)}
        return streaming.stores_in(code, restricted, variant.unit_strides)

    def _place_of_block(self, loop: ir.ParallelLoop | None) -> None:
        if loop is None:
            self.say("const long Width = Fixed ? Fixed : Blocks.taken * Self.blockDim.x;")
            self.say("const long Height = Self.blockDim.y, Lines = Height * Self.blockDim.z;")
            self.say("const int Threads = Width * Lines;")
            return
        self.say("const long First = Rows.at[0], Width = Rows.width, Height = 1, Lines = 1;")
        for axis, counter in enumerate(loop.counters[1:], 1):
            self.say(f"const long {cxx.name(counter.name)} = Rows.at[{axis}];")

    @contextmanager
    def _entry(self, kernel: ir.Kernel, variant: Variant) -> Iterator[list[str]]:
        """The function that the runtime calls. Gives the names of the kernel's arguments."""
        parameters = self.kernel_parameters(kernel)
        self.say()
        signature = "void **Arguments, const cufc::Thread &Start, long Count"
        with self.braces(f"void {variant.name}_Blocks({signature})"):
            for at, parameter in enumerate(parameters):
                type = cxx.type_name(parameter.type)
                self.say(f"auto A{at} = cufc::argument<{type}>(Arguments[{at}]);")
            yield [f"A{at}" for at in range(len(parameters))]


def _rooms_in(code: Code) -> list[ir.Variable]:
    rooms = (each for each in trees.mentioned(code.body) if isinstance(each.type, Scratch))
    return sorted(rooms, key=lambda each: each.name)
