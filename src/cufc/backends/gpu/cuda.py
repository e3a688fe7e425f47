"""Prints device code as CUDA C++."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from typing import cast

from cufc.backends import cxx_expressions as cxx
from cufc.backends import foreign, ordering
from cufc.backends.cxx import CxxPrinter
from cufc.backends.cxx_reductions import print_reductions
from cufc.backends.facts import too_large_to_inline
from cufc.backends.gpu import divisions, unrolling
from cufc.backends.gpu.early_loads import with_early_loads
from cufc.backends.gpu.expressions import GpuExpressions
from cufc.backends.kernel_forms import ITERATIONS_AT_ONCE
from cufc.backends.variants import Variant, idle_threads_of, merged_variant, proved_variant
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import Memory, Pointer, Record, Storage, size_of
from cufc.transforms.names import Names

_MOST_BYTES_UNROLLED = 1024  # of an object that is copied


def print_cuda(code: ir.DeviceCode, line_markers: bool) -> str:
    return print_libraries(code, line_markers)[0]


def print_libraries(code: ir.DeviceCode, line_markers: bool) -> list[str]:
    """A second text has the general variants that lie apart, if any do."""
    printer = _CudaPrinter(code, line_markers)
    printer.never_inlined = too_large_to_inline(code.functions)
    printer.includes("gpu.h")
    if code.optimizes_steps:
        printer.say('#include "gpu_divisions.h"')
    printer.declarations()
    printer.constants()
    printer.foreign_functions()
    printer.functions_and_kernels()
    if printer.batched:
        printer.batch()
    texts = [printer.text()]
    if printer.lines_apart:
        printer.lines[printer.lines_before_kernels :] = printer.lines_apart
        texts.append(printer.text())
    return texts


class _PrintersNames(Names):
    """Apart from those that the transforms have made."""

    mark = "_T"


class _CudaPrinter(CxxPrinter):
    coordinates = ""
    context = ()
    function_prefix = "static __device__ inline"
    shared_prefix = "__shared__"
    on_gpu = True
    expressions = GpuExpressions
    expr: GpuExpressions
    _driver = ""  # the function that runs the loop of the variant being printed
    _is_general = False  # that variant

    def __init__(self, code: ir.DeviceCode, line_markers: bool) -> None:
        super().__init__(code, line_markers)
        self._tunes = self.expr.tunes = code.optimizes_steps
        self._names = _PrintersNames()
        self._finite: set[ir.Target] = set()  # the constructs that end whatever other threads do
        self._unrolled: dict[ir.Target, int] = {}  # how often, where NVRTC is not to choose
        self.lines_apart: list[str] = []
        self._addressed: set[ir.Variable] | None = None  # by the statements being printed

    @contextmanager
    def _tuning(self, tunes: bool) -> Iterator[None]:
        outer, self._tunes = self._tunes, self._tunes and tunes
        yield
        self._tunes = outer

    def statements(self, statements: list[ir.Statement]) -> None:
        if id(statements) in self._cuts:  # so long that compile time counts
            outlined, self.expr.outlines = self.expr.outlines, True
            with self._tuning(False):
                super().statements(statements)
            self.expr.outlines = outlined
        elif self._tunes:
            self._tuned(statements)
        else:
            super().statements(statements)

    def _tuned(self, statements: list[ir.Statement]) -> None:
        outer = self._addressed
        addressed = self._addressed = effects.addressed(statements) if outer is None else outer
        held, body = with_early_loads(statements, self._names, addressed)
        self.locals(held)
        parts = divisions.with_shared_tests(body, self._names, addressed)
        for is_tested, group in groupby(parts, lambda each: isinstance(each, divisions.Tested)):
            if not is_tested:
                super().statements(cast(list[ir.Statement], [*group]))
            for tested in cast(Iterator[divisions.Tested], group):
                with self.braces(""), self._tuning(False):
                    self.locals(tested.locals)
                    self.statements(tested.body)
        self._addressed = outer

    def assignment(self, assign: ir.Assign) -> None:
        place, value = assign.place, assign.value
        is_large = isinstance(value.type, Record) and size_of(value.type) > _MOST_BYTES_UNROLLED
        is_stored = isinstance(effects.container(value), ir.Variable | ir.Element | ir.Dereference)
        if is_large and is_stored and not self.checks:
            self.say(f"cufc::copy_object({self.expr(place)}, {self.expr(value)});")
        else:
            super().assignment(assign)

    def before_loop(self, loop: ir.For | ir.Block) -> None:
        if self._tunes and isinstance(loop, ir.For) and divisions.must_stay_unrolled(loop):
            self.say("#pragma unroll")
        if not (isinstance(loop, ir.Block) and loop.repeats):
            self._finite.add(loop.target)

    def cut_if_long(
        self,
        body: list[ir.Statement],
        own: list[ir.Variable],
        lasting: Collection[ir.Variable] = (),
    ) -> None:
        super().cut_if_long(body, own, lasting)
        is_cut = id(body) in self._cuts
        self._unrolled = unrolling.limits_in(body, self._is_general) if is_cut else {}

    def hint_for(self, loop: ir.For | ir.Block) -> str:
        times = self._unrolled.get(loop.target)
        return f'_Pragma("unroll {times}")' if times else ""

    def at_each_trip(self, target: ir.Target) -> None:
        assert self._defined
        if target not in self._finite and self._defined.name in self._may_wait_in_vain:
            self.say("cufc::leave_if_stopped();")

    @cached_property
    def _may_wait_in_vain(self) -> set[str]:
        """The functions in which a thread may wait for another that has stopped."""
        stopping = (k.function for k in self.code.kernels if self.facts(k.function).stops)
        return {each.name for each in trees.reachable(*stopping) if self.facts(each).communicates}

    def constants(self) -> None:
        """This file's copies of constant data. The runtime refreshes them before a launch."""
        used = (
            used
            for kernel in self.code.kernels
            for used in self.facts(kernel.function).module_variables
        )
        for constant in dict.fromkeys(used):
            if constant.memory is Memory.CONSTANT:
                variable = constant.argument.value
                assert isinstance(variable.type, Pointer)
                element = variable.type.target
                storage = Storage(element, constant.bytes // max(size_of(element), 1))
                self.say(f"__constant__ {cxx.declarator(storage, cxx.name(variable.name))};")

    def foreign_functions(self) -> None:
        for function in foreign.functions_in(self.code):
            declared = f'extern "C" __device__ {foreign.prototype(function)};'
            self.say(f"namespace cufc::foreign {{ {declared} }}")

    def kernel(self, kernel: ir.Kernel) -> None:
        facts, limits = self.facts(kernel.function), ", ".join(map(str, kernel.launch_bounds))
        prefix = 'extern "C" __global__ void' + f" __launch_bounds__({limits})" * bool(limits)
        prefix += " CUFC_CLUSTER({}, {}, {})".format(*kernel.cluster) if kernel.cluster else ""
        variants = self.gpu_variants(kernel)
        proof = self.checks.proof_for_launch(kernel) if self.checks else None
        proved = proved_variant(variants[0])
        at_once = self.most_at_once(kernel) or (ITERATIONS_AT_ONCE if facts.is_light else 1)
        keeps_nest_order = ordering.may_need_nest_order(kernel, facts)
        for variant in variants + [proved] * bool(proof):
            self._driver = f"{'for_own' if variant.covers_loop else 'for_each'}<{at_once}>"
            if keeps_nest_order and not variant.covers_loop:
                self._driver = "for_each_in_order"
            is_plain = variant.covers_loop and not self.team_form(kernel)
            if is_plain and kernel.loop and (idle := idle_threads_of(kernel.loop)):
                self._driver = f"for_own<{at_once}, {idle}>"
            bounded = prefix + " __launch_bounds__(1024)" * variant.fits_any_block
            start, self._is_general = len(self.lines), variant is not variants[0]
            # The general variant is seldom run, so it is not worth the compile time.
            with (
                self.kernel_definition(bounded, kernel, variant),
                self._tuning(variant is variants[0]),
            ):
                self.say("Mark.leave();")
                if self.checks and proof and variant is proved:
                    self.checks.proved_loop(kernel, variant, proof.body)
                else:
                    self.kernel_body(kernel, variant)
            if variant is variants[-1] and self.has_general_apart(kernel):
                self.lines_apart += self.lines[start:]
                del self.lines[start:]
        self._is_general = False
        if merged := merged_variant(kernel, facts):
            each_block = "cufc::for_merged_blocks(Blocks, [&](uint3 blockIdx, uint3 gridDim)"
            with self.kernel_definition(prefix, kernel, merged):
                self.say("Mark.leave();")
                with self.braces(each_block, "});"):
                    self.kernel_body(kernel, merged)

    def batch(self) -> None:
        from cufc.backends import batches

        self._driver = "for_batched"
        batches.print_kernel(self)

    def kernel_body(self, kernel: ir.Kernel, variant: Variant) -> None:
        if (
            self.checks
            and not variant.merges_blocks
            and (proof := self.checks.proof_for_block(kernel))
        ):
            self.checks.voting_kernel(kernel, proof)
        else:
            super().kernel_body(kernel, variant)

    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        assert isinstance(loop, ir.ParallelLoop)
        counts = ", ".join(cxx.name(count.name) for count in loop.counts)
        counters = ", ".join(f"long {cxx.name(counter.name)}" for counter in loop.counters)
        with self.braces(f"cufc::{self._driver}([&]({counters})", f"}}, {counts});"):
            self.locals(loop.private)
            self.cut_if_long(loop.body, loop.private)
            self._finite.add(loop.target)
            self.construct("", loop.target, loop.body)
        print_reductions(self, loop)
