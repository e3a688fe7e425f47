"""Prints each kernel as it was written, for one thread, with labels where its scopes lie."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby

from cufc.backends import cxx_expressions as cxx
from cufc.backends import launchers, ordering
from cufc.backends.cpu import strategies
from cufc.backends.cpu.kernels import CpuPrinter
from cufc.backends.cpu.passes.pipeline import BlockCode
from cufc.backends.cxx_reductions import print_reductions
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.source_names import SourceScope
from cufc.ir.types import Memory


@dataclass
class Range:
    """The code between two labels `.Lcufc_mark`, which are numbered in the order of the text."""

    scope: SourceScope
    start: int
    end: int = 0
    inner: list["Range"] = field(default_factory=list)


@dataclass
class Routine:
    """`.Lcufc_routine` is in it, and `.Lcufc_body` ends its prologue. Both have its number."""

    function: ir.Function
    whole: Range
    variables: set[ir.Variable]  # those in its frame
    is_kernel: bool
    addresses: dict[ir.Variable, str] = field(default_factory=dict)  # of others, by who has them


class SteppablePrinter(CpuPrinter):
    function_prefix = "CUFC_STEPPABLE"
    optimises = False

    def __init__(self, code: ir.DeviceCode, line_markers: bool, force_fibers: bool) -> None:
        super().__init__(code, line_markers, force_fibers)
        self.runs_teams = False
        self.routines: list[Routine] = []
        self._kernels = {kernel.function: kernel for kernel in code.kernels}
        self._open: list[Range] = []
        self._marks = 0
        self._statics: set[ir.Variable] = set()  # of the routine being printed

    def includes(self, header: str) -> None:
        super().includes(header)
        self.say('#include "steppable.h"')

    def kernel(self, kernel: ir.Kernel) -> None:
        self.describe(kernel, "one thread at a time, for a debugger")
        facts = self.facts(kernel.function)
        polls = strategies.plan_checked(kernel, facts).polls
        name, takes_ranges = cxx.name(kernel.function.name), bool(kernel.loop and not polls)
        self._on_fibers(kernel, Variant(name))
        carries = ordering.may_carry_values(kernel, facts)
        self.entries[kernel] = launchers.CpuEntry(
            (f"{name}_Blocks",) * 2, False, takes_ranges, polls, may_carry_values=carries
        )

    def _as_loops(
        self, kernel: ir.Kernel, variant: Variant, block: BlockCode, vectorises: bool
    ) -> None:
        self._on_fibers(kernel, variant)

    def _on_fibers(self, kernel: ir.Kernel, variant: Variant) -> None:
        """A kernel loop needs none. It runs many blocks, so that `next` can go on to the next."""
        function, loop = kernel.function, kernel.loop
        parameters = "void **Arguments, const cufc::Thread &Self, long Count"
        with self.definition(
            f"CUFC_STEPPABLE void {variant.name}({parameters})", function, variant
        ):
            self.locals(function.locals)
            if loop:
                self.locals([*loop.counters, *loop.private])
                with self.braces("for (; Count--; cufc::next_block(Self))"):
                    self.statements(function.body)
            else:
                self.statements(function.body)
        with self.braces(f"void {variant.name}_Blocks({parameters})"):
            run = "cpu::run_steppable" if loop else "each_steppable"
            self.say(f"cufc::{run}({variant.name}, Arguments, Self, Count);")

    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        assert isinstance(loop, ir.ParallelLoop)
        position = self.position
        counts = "".join(f", {cxx.name(count.name)}" for count in loop.counts)
        header = f"for (auto Rows = cufc::rows_of(Self, 1, 1{counts}); Rows.next();)"
        counters = (f"{self.expr(each)} = Rows.at[{at}];" for at, each in enumerate(loop.counters))
        self.construct(header, loop.target, loop.body, " ".join(counters))
        self.position = position
        print_reductions(self, loop)

    def begin_launcher(self, kernel: ir.Kernel) -> None:
        """A kernel's launcher is called by its stub, which a backtrace leaves out."""
        self.say(
            f"const cufc::cpu::HostFrame Frame(__builtin_frame_address({int(not kernel.loop)}));"
        )

    @contextmanager
    def definition(self, signature: str, function: ir.Function, variant: Variant) -> Iterator[None]:
        kernel = self._kernels.get(function)
        given = self.kernel_parameters(kernel) if kernel else self.parameters_of(function)
        whole = Range(function.source or SourceScope(function.name.lower()), self._marks)
        self.routines.append(Routine(function, whole, {*given}, kernel is not None))
        self._open, self._statics = [whole], set()
        with super().definition(signature, function, variant):
            self._assembly(f".Lcufc_routine{len(self.routines)}:")
            for at, parameter in enumerate(given if kernel else ()):
                value = f"cufc::argument<{cxx.type_name(parameter.type)}>(Arguments[{at}])"
                self.say(f"{self.parameter(parameter, False)} = {value};")
            yield
        whole.end = self._marks

    def declare(self, variable: ir.Variable, prefix: str) -> None:
        super().declare(variable, prefix)
        is_static = variable.memory is Memory.SHARED or variable.initial is not None
        (self._statics if is_static else self.routines[-1].variables).add(variable)

    def address_of_static(self, variable: ir.Variable) -> str:
        return f"&{self.expr(variable)}" if variable in self._statics else ""

    def statements(self, statements: list[ir.Statement]) -> None:
        depth = len(self._open)
        for _, run in groupby(statements, lambda s: isinstance(s, ir.Position) and id(s)):
            first, *others = run
            if isinstance(first, ir.Position):
                self._mark(first, depth)
            else:
                super().statements([first, *others])
        while len(self._open) > depth:
            self._open.pop().end = self._next_mark()

    def _mark(self, position: ir.Position, depth: int) -> None:
        """Each line gets an instruction, so that a breakpoint on it does not slide."""
        self.position = position.location
        if position.closes:
            if len(self._open) > depth and self._open[-1].scope is position.closes:
                self._open.pop().end = self._next_mark()
        elif position.is_continuation:  # it shares the address of its statement's first line
            self._next_mark()
        elif position.opens is self._open[0].scope:
            self._keep_addresses()
            self._assembly(f".Lcufc_body{len(self.routines)}:")
        else:
            self._next_mark(" nop")
            if position.opens:
                self._open[-1].inner.append(Range(position.opens, self._next_mark()))
                self._open.append(self._open[-1].inner[-1])

    def _keep_addresses(self) -> None:
        """A debugger finds thread-local data only with a library that it may not have."""
        routine = self.routines[-1]
        marks = (s for s in trees.statements(routine.function.body) if isinstance(s, ir.Position))
        data = [name.data for mark in marks if mark.opens for name in mark.opens.names]
        for variable in sorted(trees.variables_in(*data), key=lambda each: each.name):
            if address := self.address_of_static(variable):
                holder = routine.addresses[variable] = f"{cxx.name(variable.name)}_Address"
                self.say(f"const volatile void *{holder}; {holder} = {address};")

    def _next_mark(self, instruction: str = "") -> int:
        self._assembly(f".Lcufc_mark{self._marks}:{instruction}")
        self._marks += 1
        return self._marks - 1

    def _assembly(self, text: str) -> None:
        self.say(f'asm volatile("{text}");')
