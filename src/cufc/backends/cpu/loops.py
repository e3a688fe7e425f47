"""Prints the CPU's loops: over threads, over warps, and those that vectorise or poll."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cpu import fault_lines, polling, streaming, vector_loops
from cufc.backends.cpu.passes import interchange
from cufc.backends.cpu.passes.code import WARP_SIZE, Code
from cufc.backends.cxx import CxxPrinter
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Pointer, Scalar, Storage
from cufc.transforms.effort import is_too_large_to_vectorise


class LoopPrinter(CxxPrinter):
    def __init__(self, code: ir.DeviceCode, line_markers: bool) -> None:
        super().__init__(code, line_markers)
        self._polling: dict[ir.Target, bool] = {}
        for function in (*code.functions, *(kernel.function for kernel in code.kernels)):
            self._polling |= polling.polling_in(function).places
        self._code = Code(Location("", 0), [], set())  # of the variant being printed
        self._mentions: Counter[ir.Variable] = Counter()  # in that, once they are needed
        self._vectorises = False
        self._in_vector_loop = self._in_warp = False
        self._streamed: list[ir.Assign] = []  # which go to a buffer first, if `Streams` is true
        self._held_stores: set[int] = set()
        self._rooms: list[ir.Variable] = []  # which one iteration leaves to the next

    def assignment(self, assign: ir.Assign) -> None:
        if any(assign is each for each in self._streamed):
            self.say(f"{_array_of(assign)}_Row[X] = {self.expr.exact(assign.value)};")
            return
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
        trips = trees.constant_trips(loop)
        if self._in_vector_loop and trips and interchange.is_short(loop):
            self.say(f"#pragma GCC unroll {trips}")

    def at_each_trip(self, target: ir.Target) -> None:
        if target in self._polling and self.position:
            where = cxx.path_string(f"{self.position.file}:{self.position.line}")
            self.say(f"cufc::cpu::poll({where}, {str(self._polling[target]).lower()});")

    def surroundings_of(self, piece: Body) -> dict[str, str]:
        """A loop that loaded them from a closure after each store would not be vectorised."""
        loops = [s for s in trees.statements(piece) if isinstance(s, ir.ThreadLoop)]
        if not loops:
            return {}
        values = ["Self", "Width", "Height", "Lines", "Threads"]
        values += ["Line", "Y", "Z", "Warp", "WarpSlot"] if self._in_warp else []
        outer = trees.mentioned(piece).difference(self._given, *(loop.private for loop in loops))
        arrays = sorted(cxx.name(v.name) for v in outer if isinstance(v.type, Storage))
        return dict.fromkeys(values, "const auto") | dict.fromkeys(arrays, "auto &")

    def construct(
        self, header: str, target: ir.Target, body: Body, first: str = "", last: str = ""
    ) -> None:
        if target not in self._code.warps:
            super().construct(header, target, body, first, last)
            return
        self._in_warp = True
        with self.braces("CUFC_EACH_WARP"):
            self.statements(body)
        self._in_warp = False

    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        assert isinstance(loop, ir.ThreadLoop)
        tests = " && ".join(self.expr(test, 8) for test in loop.row_tests)
        first, end = "0L", str(WARP_SIZE) if self._in_warp else "Width"
        for limit in loop.firsts:
            first = f"cufc::max<long>({first}, {self.expr(limit)})"
        for limit in loop.ends:
            end = f"cufc::min<long>({end}, {self.expr(limit)})"
        if loop.step > 1:
            first = f"cufc::first_at({first}, {loop.residue}, {loop.step})"
        before = self.position
        self.position = fault_lines.line_of_loop(loop, self._code.kept) or before
        rows = "" if self._in_warp else "CUFC_EACH_ROW"
        with self.braces(f"{rows} if ({tests})" if tests else rows):
            self.say(f"const long From = {first}, To = {end};")
            for version in self.checks.versions(loop) if self.checks else [loop]:
                assert isinstance(version, ir.ThreadLoop)
                with self._streams():
                    self._row(version, before)

    @contextmanager
    def _streams(self) -> Iterator[None]:
        """Around the loop along a row. One loop serves both ways, through a pointer."""
        starts = {_array_of(s): self.expr(streaming.start_of_row(s), 15) for s in self._streamed}
        for store, (name, start) in zip(self._streamed, starts.items(), strict=True):
            type = cxx.type_name(store.place.type)
            self.say(f"alignas(64) {type} {name}_Buffer[cufc::streaming::kWidest];")
            self.say(f"{type} *const {name}_Row = Streams ? {name}_Buffer : &{start};")
        position = self.position
        yield
        for store, (name, start) in zip(self._streamed, starts.items(), strict=True):
            with self.at(position and self._code.location_of(store)):
                self.say(f"if (Streams) cufc::streaming::copy(&{start}, {name}_Buffer, Width);")

    def _row(self, loop: ir.ThreadLoop, line: Location | None) -> None:
        """`line` is that of the start of its body."""
        self._held_stores = fault_lines.stores_to_hold(loop, self._code.kept)
        calls = any(isinstance(e, ir.Call) for e in trees.all_parts(loop.body))
        if calls:
            self.say("const cufc::Thread Block = Self;")
        is_plain = not self._vectorises or self._is_long_between_barriers(loop)
        pragma = "" if is_plain else self._pragma(loop)
        with (
            self._vector_loop(loop, pragma, self._code.accumulators),
            self.braces(f"for (long X = From; X < To; X += {loop.step})"),
            self.checks.whos.in_trip(loop) if self.checks else nullcontext(),
        ):
            if calls:
                x = f"{WARP_SIZE} * Warp + X" if self._in_warp else "X"
                self.say(f"const cufc::Thread Self = cufc::thread_of(Block, {x}, Y, Z);")
            self.begin_thread()
            self.locals([each for each in loop.private if each not in self._rooms])
            if is_plain:
                self.cut_if_long(loop.body, loop.private)
            self._in_vector_loop, self.position = bool(pragma), line
            self.statements(loop.body)
            self._in_vector_loop = False

    def _is_long_between_barriers(self, loop: ir.ThreadLoop) -> bool:
        """Any other kernel with so long a loop is not vectorised at all."""
        assert self._defined
        waits = self.facts(self._defined).waits
        return waits and is_too_large_to_vectorise(loop.body) and self.cuts(loop.body)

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
        if acts or not vector_loops.can_reduce(operators) or loop.step > 1:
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


def _array_of(store: ir.Assign) -> str:
    assert isinstance(store.place, ir.Element) and isinstance(store.place.base, ir.Variable)
    return cxx.name(store.place.base.name)
