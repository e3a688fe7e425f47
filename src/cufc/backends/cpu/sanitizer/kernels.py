"""Prints a file's kernels with their checks, and the tables that findings are made from."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cufc.backends import cxx_expressions as cxx
from cufc.backends import launchers
from cufc.backends.cpu import polling, strategies
from cufc.backends.cpu.kernels import CpuPrinter
from cufc.backends.cpu.passes import pipeline
from cufc.backends.cpu.passes.code import NeedsFibers
from cufc.backends.cpu.sanitizer.accesses import call, check_accesses
from cufc.backends.cpu.sanitizer.barriers import BarrierMarker
from cufc.backends.cpu.sanitizer.promises import mark_promises
from cufc.backends.cpu.sanitizer.sites import Tables
from cufc.backends.cpu.sanitizer.stores import written_addresses
from cufc.backends.cxx import CxxPrinter
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import INDEX, INTEGER, Memory, Pointer, Scalar, size_of

_MOST_INLINED_CHECKS = 400  # in one file
_MOST_UNROLLED_CHECKS = 64


class CheckedPrinter(CpuPrinter):
    """It changes the code that it is given."""

    forms_teams = False
    header = "sanitize.h"

    def __init__(self, code: ir.DeviceCode, line_markers: bool, force_fibers: bool) -> None:
        super().__init__(code, line_markers, force_fibers)
        self._tables = Tables()
        self._blocks: dict[ir.Kernel, pipeline.BlockCode | None] = {}
        self._is_kernel_loop = False
        functions = [*code.functions, *(kernel.function for kernel in code.kernels)]
        for function in functions:  # of the code as it was written
            self.facts(function)
        self._plans = {k: strategies.plan_checked(k, self.facts(k.function)) for k in code.kernels}
        waiting = set(filter(polling.may_wait_for_memory, functions))
        self._spins = {k: not waiting.isdisjoint(trees.reachable(k.function)) for k in code.kernels}
        self._written = {
            kernel: written_addresses(kernel.function, self.kernel_parameters(kernel))
            for kernel in code.kernels
        }
        self._shared = {kernel: _shared_variables(kernel) for kernel in code.kernels}
        self._add_checks(force_fibers)
        if len(self._tables.sites) > _MOST_INLINED_CHECKS:
            self.is_slow_to_optimise = True
            self.say("#define CUFC_MANY_CHECKS")

    def _add_checks(self, force_fibers: bool) -> None:
        for function in self.code.functions:
            mark_promises(function, self._tables, is_kernel=False)
            check_accesses(function, self._tables, None)
            function.parameters += map(self._tables.view_of, _addresses(function.parameters))
        for kernel in self.code.kernels:
            mark_promises(kernel.function, self._tables, is_kernel=True)
            check_accesses(kernel.function, self._tables, kernel)
            if kernel.loop:
                _count_iterations(kernel.function, kernel.loop)
        for kernel in self.code.kernels:
            is_forced = force_fibers and not kernel.loop
            self._blocks[kernel] = None if is_forced else self._thread_loops(kernel)
        marker = BarrierMarker(self._tables)
        on_fibers = [kernel.function for kernel, block in self._blocks.items() if block is None]
        for function in [*self.code.functions, *on_fibers]:
            marker.mark(function)

    def _thread_loops(self, kernel: ir.Kernel) -> pipeline.BlockCode | None:
        parameters, plan = self.kernel_parameters(kernel), self._plans[kernel]
        views = map(self._tables.view_of, _addresses(parameters))
        given = [*parameters, *views, *self._tables.areas.values()]
        with suppress(NeedsFibers):
            if plan.may_split:
                block = pipeline.thread_loops(kernel, given, interchanges=False, is_checked=True)
                has_rounds = any(map(trees.is_loop, block.code.body)) and not kernel.loop
                if plan.waits or has_rounds or _runs_threads_in_turn(block):
                    return block
        return None if plan.waits else pipeline.one_loop(kernel, given)

    def declarations(self) -> None:
        super().declarations()
        for variable, area in self._tables.areas.items():
            self.say(f"cufc::sanitize::Shared<{size_of(variable.type)}> {cxx.name(area.name)};")
        with self.braces("const cufc::sanitize::Site Sites[] =", "};"):
            for file, line, start, text, holder, traits, part in self._tables.sites:
                texts = ", ".join(map(cxx.path_string, (text, holder)))
                self.say(
                    f"{{{cxx.path_string(file)}, {line}, {start}, {texts}, {traits}, {part}}},"
                )

    def kernel(self, kernel: ir.Kernel) -> None:
        name, block = cxx.name(kernel.function.name), self._blocks[kernel]
        self._is_kernel_loop = kernel.loop is not None
        if block is None:
            self._on_fibers(kernel, Variant(name))
        else:
            self._as_loops(kernel, Variant(name), block, vectorises=False)
        rows = ""
        for variable in self._shared[kernel]:
            if area := self._tables.areas.get(variable):
                held = cxx.name(area.name)
                rows += f"{{{held}.data, {held}.cells, {size_of(variable.type)}}}, "
        plan = self._plans[kernel]
        spoken = "nullptr" if kernel.loop else cxx.string(kernel.source_name)
        meets = block is None or not _runs_threads_in_turn(block)
        flags = f"{meets}, {kernel.is_serial}, {self._spins[kernel]}".lower()
        if (loop := kernel.loop) and loop.has_levels:
            promised = sum(each.is_declared << axis for axis, each in enumerate(loop.indices))
            flags += f", true, {promised}"
        fields = f"{spoken}, Sites, {name}_Areas, {self._list_written(kernel)}, {flags}"
        self.say(f"const cufc::sanitize::Area {name}_Areas[] = {{{rows}{{}}}};")
        self.say(f"const cufc::sanitize::Checks {name}_Checks = {{{fields}}};")
        self.entries[kernel] = launchers.CpuEntry(
            (f"{name}_Blocks",) * 2, False, False, plan.polls, checks=f"{name}_Checks"
        )

    def _list_written(self, kernel: ir.Kernel) -> str:
        if (written := self._written[kernel]) is None:
            return "nullptr"
        name = f"{cxx.name(kernel.function.name)}_Written"
        positions = [*map(self.kernel_parameters(kernel).index, written), -1]
        self.say(f"const int {name}[] = {{{', '.join(map(str, positions))}}};")
        return name

    @contextmanager
    def definition(self, signature: str, function: ir.Function, variant: Variant) -> Iterator[None]:
        """A device procedure gets the views of its own arguments from its caller."""
        with super().definition(signature, function, variant):
            given = [used.argument.value for used in self.facts(function).module_variables]
            given += function.parameters if function not in self.code.functions else []
            for address in _addresses(given):
                view = cxx.name(self._tables.view_of(address).name)
                self.say(
                    f"const Type_View {view} = cufc::sanitize::given_view({self.expr(address)});"
                )
            yield

    def before_loop(self, loop: ir.For | ir.Block) -> None:
        """Unrolled, a short loop over a tile needs no checks of its own counter."""
        super().before_loop(loop)
        trips, parts = trees.constant_trips(loop), trees.all_parts(loop.body)
        names = [e.name for e in parts if isinstance(e, ir.Intrinsic) and effects.acts(e)]
        if trips and set(names) == {"checked::load_at_rest"}:
            if trips * len(names) <= _MOST_UNROLLED_CHECKS:
                self.say(f"#pragma GCC unroll {trips}")

    def begin_thread(self) -> None:
        if not self._is_kernel_loop:
            self.say("cufc::checked::begin_actor(Slot);")

    def assignment(self, assign: ir.Assign) -> None:
        CxxPrinter.assignment(self, assign)  # its checks already take turns at a volatile store


def _runs_threads_in_turn(block: pipeline.BlockCode) -> bool:
    """Whether each thread has finished before the next one starts."""
    outer = [s for s in trees.actions(block.code.body) if not isinstance(s, ir.Assign)]
    working = [s for s in outer if not _only_reports(s)]
    return len(working) <= 1 and all(isinstance(s, ir.ThreadLoop) for s in working)


def _only_reports(loop: ir.Statement) -> bool:
    inner = trees.actions(loop.body) if isinstance(loop, ir.ThreadLoop) else [loop]
    names = (getattr(s.call, "name", "") if isinstance(s, ir.Evaluate) else "" for s in inner)
    return all(name == "checked::missing" for name in names)


def _addresses(variables: list[ir.Variable]) -> list[ir.Variable]:
    return [variable for variable in variables if isinstance(variable.type, Pointer)]


def _shared_variables(kernel: ir.Kernel) -> list[ir.Variable]:
    body = [s for function in trees.reachable(kernel.function) for s in function.body]
    named = (e for e in trees.all_parts(body) if isinstance(e, ir.Variable))
    return [variable for variable in dict.fromkeys(named) if variable.memory is Memory.SHARED]


def _count_iterations(function: ir.Function, loop: ir.ParallelLoop) -> None:
    """Each iteration is checked as a thread of its own."""
    number: ir.Expr = loop.counters[-1]
    for counter, count in reversed(list(zip(loop.counters, loop.counts, strict=True))[:-1]):
        number = ir.Operation("+", (ir.Operation("*", (number, count), INDEX), counter), INDEX)
    loop.body.insert(0, call("checked::begin_actor", number))
    for axis, (index, count) in enumerate(zip(loop.indices, loop.counts, strict=True)):
        name, start, step = index.name, index.start, index.step
        text = ir.Literal(name, Scalar("character", 1, len(name)))
        numbers = (ir.Literal(axis, INTEGER), text, start, step, count)
        function.body.insert(0, call("checked::describe_loop", *numbers))
