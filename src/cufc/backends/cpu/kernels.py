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
from cufc.backends.cpu import costs, fault_lines, polling, strategies, vector_loops
from cufc.backends.cpu.passes import interchange
from cufc.backends.cpu.passes.code import MOST_THREADS, Code
from cufc.backends.cpu.passes.pipeline import BlockCode
from cufc.backends.cxx import CxxPrinter
from cufc.backends.variants import Variant, variants_of
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.host import Program
from cufc.ir.types import Pointer, Scalar, Scratch, Storage

if TYPE_CHECKING:
    from cufc.backends.cpu.debugging.printer import Routine


class Cxx(NamedTuple):
    text: str
    strategies: list[tuple[Location, str]]  # a line about each kernel, for -Minfo
    notes: list[tuple[Location, str]]  # about the inner loops that threads share
    is_slow_to_optimise: bool
    routines: "Sequence[Routine]"  # that a debugger is to take for Fortran


class CpuPrinter(CxxPrinter):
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
        self._polling: dict[ir.Target, bool] = {}
        for function in (*code.functions, *(kernel.function for kernel in code.kernels)):
            self._polling |= polling.polling_in(function).places
        self._code = Code(Location("", 0), [], set())  # of the variant being printed
        self._mentions: Counter[ir.Variable] = Counter()  # in that, once they are needed
        self._vectorises = False
        self._in_vector_loop = False
        self._held_stores: set[int] = set()
        self._rooms: list[ir.Variable] = []  # which one iteration leaves to the next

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
        if not self.team_form(kernel) and self.cuts((kernel.loop or kernel.function).body):
            note = "is so long that it is compiled in pieces; --as-written keeps it whole"
            self.notes.append((kernel.function.location, f"{subject} {note}"))

    def kernel(self, kernel: ir.Kernel) -> None:
        facts = self.facts(kernel.function)
        strategy = strategies.choose(
            kernel, facts, self.kernel_parameters(kernel), self._force_fibers
        )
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
        tuned = strategy.tuned
        is_guessed = tuned is not None and self.code.optimizes_steps
        picoseconds = costs.picoseconds_of(kernel, facts) if is_guessed else 0
        takes_ranges = tuned is not None and not (kernel.cluster or strategy.polls)
        if kernel.loop:  # each block has its own partial results
            takes_ranges &= picoseconds > 0 and not kernel.loop.reductions
        self.entries[kernel] = launchers.CpuEntry(
            (f"{first}_Blocks", f"{second}_Blocks"),
            needs_width=bool(tuned and tuned.is_interchanged),
            takes_ranges=takes_ranges,
            polls=strategy.polls,
            worker="" if strategy.polls else self._for_workers(kernel, variants[0]),
            merges_rounds=bool(tuned and tuned.has_rounds and tuned.merging_width),
            picoseconds=picoseconds,
        )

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

    def assignment(self, assign: ir.Assign) -> None:
        if not polling.is_volatile_store(assign):
            super().assignment(assign)
            if id(assign) in self._held_stores:
                self.say("cufc::threadfence_block();")
            return
        with self.braces(""):  # all threads read before any writes, and write before any goes on
            self.say(f"const auto Stored = {self.expr.exact(assign.value)};")
            self.say("cufc::cpu::take_turns();")
            self.say(f"{self.expr(assign.place)} = Stored;")
            self.say("cufc::cpu::take_turns();")

    def counted_loop(self, loop: ir.For, previous: ir.Statement | None) -> None:
        reductions = None if self._in_vector_loop else self._vector_reductions(loop)
        if reductions is None:
            super().counted_loop(loop, previous)
            return
        type, name = cxx.type_name(loop.variable.type), cxx.name(loop.target.name)
        start, stop, step = (self.expr(e, 13) for e in (loop.start, loop.stop, loop.step))
        first, trips, at = (f"{name}_{each}" for each in ("First", "Trips", "At"))
        index = self.expr(loop.variable)
        with self.braces(""):
            counting = f"cufc::trips<{type}>({first}, {stop}, {step})"
            self.say(f"const {type} {first} = {start}, {trips} = {counting};")
            self._in_vector_loop = True
            header = f"for ({type} {at} = 0; {at} < {trips}; ++{at})"
            with self._vector_loop(loop, vector_loops.pragma(reductions), reductions):
                self.construct(
                    header, loop.target, loop.body, f"{index} = {first} + {at} * {step};"
                )
            self._in_vector_loop = False
            self.say(f"{index} = cufc::stepped({first}, long({trips}) * {step});")

    @contextmanager
    def _vector_loop(
        self, loop: ir.For | ir.ThreadLoop, pragma: str, totals: dict[ir.Variable, str]
    ) -> Iterator[None]:
        """Around the loop itself. Without a `pragma`, it is a plain one."""
        if pragma and not self.checks:
            self.say(pragma)
        with (
            self.checks.vector_loop(loop, pragma, totals)
            if pragma and self.checks
            else nullcontext()
        ):
            yield

    def _vector_reductions(self, loop: ir.For) -> dict[ir.Variable, str] | None:
        if not (loop.sharing and self._vectorises):
            return None
        self._mentions = self._mentions or effects.mentions(self._code.body)
        return vector_loops.reductions_of(loop, self._mentions)

    def before_loop(self, loop: ir.For | ir.Block) -> None:
        if loop.target in self._polling:
            self.say("cufc::cpu::start_polling();")
        trips = interchange.constant_trips(loop)
        if self._in_vector_loop and trips and interchange.is_short(loop):
            self.say(f"#pragma GCC unroll {trips}")

    def at_each_trip(self, target: ir.Target) -> None:
        if target in self._polling and self.position:
            where = cxx.path_string(f"{self.position.file}:{self.position.line}")
            self.say(f"cufc::cpu::poll({where}, {str(self._polling[target]).lower()});")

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
            widest = MOST_THREADS if code.kept else 1 << 30
            if loop:
                counts = "".join(f", {cxx.name(count.name)}" for count in loop.counts)
                rows = f"cufc::rows_of(Self, Count, {widest}{counts})"
                header = f"for (auto Rows = {rows}; Rows.next();)"
            else:
                width = block.merging_width and self.expr(block.merging_width)
                most = f"Self.blockDim.x == {width} ? {widest} : 1" if width else "1"
                header = f"for (cufc::Blocks Blocks(Self, Count, {most}); Blocks.next(Self);)"
            with self.braces(header), self.checks.whos.in_rows() if self.checks else nullcontext():
                self._place_of_block(loop)
                self.statements(code.body)
            self.statements(code.after)
            if loop:
                self.reductions(loop)
        self._vectorises = False
        with self._entry(kernel, variant) as arguments:
            listed = ", ".join(["Start", "Count", *arguments])
            if vectorises and (likely := block.likely_width):
                call = f"{variant.name}<{likely}>({listed})"
                test = f"Start.blockDim.x == {likely}"
                test += f" && cufc::volume(Start.blockDim) == {likely}" * block.is_one_row
                self.say(f"if ({test}) return {call};")
            self.say(f"{variant.name}<0>({listed});")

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

    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        assert isinstance(loop, ir.ThreadLoop)
        tests = " && ".join(self.expr(test, 8) for test in loop.row_tests)
        first, end = "0L", "Width"
        for limit in loop.firsts:
            first = f"cufc::max<long>({first}, {self.expr(limit)})"
        for limit in loop.ends:
            end = f"cufc::min<long>({end}, {self.expr(limit)})"
        if loop.step > 1:
            first = f"cufc::first_at({first}, {loop.residue}, {loop.step})"
        before = self.position
        self.position = fault_lines.line_of_loop(loop, self._code.kept) or before
        with self.braces("CUFC_EACH_ROW" + f" if ({tests})" * bool(tests)):
            self.say(f"const long From = {first}, To = {end};")
            for version in self.checks.versions(loop) if self.checks else [loop]:
                assert isinstance(version, ir.ThreadLoop)
                self._row(version, before)

    def _row(self, loop: ir.ThreadLoop, line: Location | None) -> None:
        """`line` is that of the start of its body."""
        self._held_stores = fault_lines.stores_to_hold(loop, self._code.kept)
        calls = any(isinstance(e, ir.Call) for e in trees.all_parts(loop.body))
        if calls:
            self.say("const cufc::Thread Block = Self;")
        pragma = self._pragma(loop)
        with (
            self._vector_loop(loop, pragma, self._code.accumulators),
            self.braces(f"for (long X = From; X < To; X += {loop.step})"),
            self.checks.whos.in_trip(loop) if self.checks else nullcontext(),
        ):
            if calls:
                self.say("const cufc::Thread Self = cufc::thread_of(Block, X, Y, Z);")
            self.begin_thread()
            self.locals([each for each in loop.private if each not in self._rooms])
            if not self._vectorises:
                self.cut_if_long(loop.body, loop.private)
            self._in_vector_loop, self.position = bool(pragma), line
            self.statements(loop.body)
            self._in_vector_loop = False

    def begin_thread(self) -> None:
        """At the start of each trip of a thread loop."""
        return

    def _pragma(self, loop: ir.ThreadLoop) -> str:
        """Threads are independent between barriers, which g++ could not prove."""
        parts = list(trees.all_parts(loop.body))
        changed = effects.assigned(loop.body) - {*loop.private, *self._code.kept}
        carried = [variable for variable in changed if not effects.is_common(variable)]
        operators = {v: self._code.accumulators.get(v, "") for v in carried}
        acts = any(map(effects.acts, parts)) or any(
            isinstance(s, ir.Print | ir.Label) for s in trees.statements(loop.body)
        )
        if not self._vectorises or acts or not vector_loops.can_reduce(operators) or loop.step > 1:
            return ""
        inner = (s for s in trees.statements(loop.body) if isinstance(s, ir.For))
        if any(
            not interchange.is_short(s) and self._vector_reductions(s) is not None for s in inner
        ):
            return ""
        is_simple = all(isinstance(variable.type, Scalar | Pointer) for variable in loop.private)
        if not (is_simple or carried):  # OpenMP would keep each lane's arrays in memory
            return "#pragma GCC ivdep"
        return vector_loops.pragma(operators)


def _rooms_in(code: Code) -> list[ir.Variable]:
    rooms = (each for each in trees.mentioned(code.body) if isinstance(each.type, Scratch))
    return sorted(rooms, key=lambda each: each.name)
