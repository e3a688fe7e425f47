"""A file of functions and kernels in C++. The GPU and CPU back ends fill in what differs."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx_records import print_records
from cufc.backends.cxx_statements import StatementPrinter
from cufc.backends.facts import hidden_arguments
from cufc.backends.kernel_forms import KernelForms
from cufc.backends.variants import Variant
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import (
    ATOMIC_STATEMENTS,
    COMPOSED_ATOMICS,
    OF_FRAGMENTS,
    OF_GENERATORS,
    OF_MATH_LIBRARY,
)
from cufc.transforms.effort import is_very_long


class CxxPrinter(KernelForms, StatementPrinter):
    coordinates: str  # comes before threadIdx and its like
    context: tuple[str, ...]  # the first parameter of every function, as declared and as passed
    function_prefix: str
    optimises = True  # or else each statement stays in one place, for a debugger
    expressions = cxx.Expressions

    def __init__(self, code: ir.DeviceCode, line_markers: bool) -> None:
        KernelForms.__init__(self, code)
        expr = self.expressions(self.coordinates, self._hidden)
        StatementPrinter.__init__(self, expr, line_markers)
        self.lines_before_kernels = 0
        self.never_inlined: set[ir.Function] = set()
        self._defined: ir.Function | None = None  # which is being printed
        self._given: dict[ir.Variable, bool] = {}  # its parameters, and whether each is restricted
        if any(each.checks for each in (*code.functions, *(k.function for k in code.kernels))):
            from cufc.backends.checks import printing  # few files need it

            self.checks = printing.CheckPrinter(self)
            self.expr.check = self.checks.text_of

    @abstractmethod
    def kernel(self, kernel: ir.Kernel) -> None:
        """Prints each variant of a kernel."""

    def begin_launcher(self, kernel: ir.Kernel) -> None:
        return

    def includes(self, header: str) -> None:
        has_fragments = not self._intrinsics.isdisjoint(OF_FRAGMENTS)
        self._aligns_tiles = self.on_gpu and has_fragments
        if self._aligns_tiles:
            self.say("#define CUFC_SHARED_ALIGNMENT 32")  # for the loads of tiles
        self.say(f'#include "{header}"')
        if not self._intrinsics.isdisjoint(OF_MATH_LIBRARY):
            self.say('#include "math_library.h"')
        if any(self.facts(kernel.function).formats for kernel in self.code.kernels):
            self.say('#include "formats.h"')
        if any(map(self.team_form, self.code.kernels)):
            self.say(f'#include "{"teams.h" if self.runs_teams else "worker_teams.h"}"')
        if has_fragments:
            self.say('#include "wmma.h"')
        if not self._intrinsics.isdisjoint(OF_GENERATORS):
            self.say('#include "random_numbers.h"')
        if not self._intrinsics.isdisjoint(COMPOSED_ATOMICS):
            self.say('#include "atomic_updates.h"')
        if not self._intrinsics.isdisjoint(ATOMIC_STATEMENTS):
            self.say('#include "atomic_statements.h"')
        for each in self.checks.headers(self._intrinsics) if self.checks else ():
            self.say(f'#include "{each}"')

    @cached_property
    def _intrinsics(self) -> set[str]:
        bodies = (f.body for kernel in self.code.kernels for f in trees.reachable(kernel.function))
        parts = (part for body in bodies for part in trees.all_parts(body))
        return {part.name for part in parts if isinstance(part, ir.Intrinsic)}

    def declarations(self) -> None:
        print_records(self, self.code.records)

    def functions_and_kernels(self) -> None:
        used = {f for kernel in self.code.kernels for f in trees.reachable(kernel.function)}
        functions = [function for function in self.code.functions if function in used]
        for function in functions:
            self.say(f"{self._signature(function)};")
        for function in functions:
            with self.definition(self._signature(function), function, Variant(function.name)):
                self.locals(function.locals)
                self._given = dict.fromkeys(self.parameters_of(function), False)
                self.cut_if_long(function.body, function.locals)
                self.statements(function.body)
        self.lines_before_kernels = len(self.lines)
        for kernel in self.code.kernels:
            self.kernel(kernel)

    def text(self) -> str:
        """Of all that has been said. The headers leave out real(2) unless it is there."""
        text = "\n".join(self.lines) + "\n"
        text = self.checks.tables() + text if self.checks else text
        has_halves = "cufc::Half" in text or "cufc::half_of_bits" in text
        return f"#define CUFC_USES_HALF\n{text}" if has_halves else text

    def kernel_definition(
        self, prefix: str, kernel: ir.Kernel, variant: Variant, context: str = ""
    ) -> AbstractContextManager[None]:
        named = (p for p in self.kernel_parameters(kernel) if p not in variant.unit_strides)
        self._given = {p: self.is_restricted(p, kernel, variant) for p in named}
        parameters = [
            self.parameter(p, self._given[p]) if p in self._given else cxx.type_name(p.type)
            for p in self.kernel_parameters(kernel)
        ] + ["unsigned Blocks"] * variant.merges_blocks
        parameters += ["cufc::Mark Mark"] * self.on_gpu
        if self.on_gpu and kernel.loop and kernel.loop.reductions:
            parameters.append("const __grid_constant__ cufc::Reply Reply")
        listed = ", ".join([*([context] if context else self.context[:1]), *parameters])
        return self.definition(f"{prefix} {variant.name}({listed})", kernel.function, variant)

    @contextmanager
    def definition(self, signature: str, function: ir.Function, variant: Variant) -> Iterator[None]:
        self.say()
        self.position = function.location
        self._defined, self._jumped_to, self._cuts = function, set(), {}
        self.expr.small = variant.small if self.on_gpu else None
        if self.checks:
            self.checks.begin(function)
        with self.braces(signature):
            for stride in variant.unit_strides:
                self.say(f"constexpr long {cxx.name(stride.name)} = 1;")
            yield
        self.position = function.location  # for the code that calls it

    def kernel_body(self, kernel: ir.Kernel, variant: Variant) -> None:
        """What one thread runs."""
        if form := self.team_form(kernel):
            from cufc.backends import teams

            teams.print_body(self, form, variant.covers_loop)
        else:
            self.locals(kernel.function.locals)
            if not kernel.loop:
                self.cut_if_long(kernel.function.body, kernel.function.locals)
            self.statements(kernel.function.body)

    def cuts(self, body: list[ir.Statement]) -> bool:
        is_allowed = self.optimises and not (self.checks or self.code.keeps_bodies_whole)
        return is_allowed and is_very_long(body)

    def cut_if_long(
        self,
        body: list[ir.Statement],
        own: list[ir.Variable],
        lasting: Collection[ir.Variable] = (),
    ) -> None:
        """Comes before it is printed. Of the variables `own`, other code uses only `lasting`."""
        if not self.cuts(body):
            return
        from cufc.backends import pieces  # few files need it

        assert self._defined
        facts = self.facts(self._defined)
        given = {
            each: is_sole and not facts.stores_addresses for each, is_sole in self._given.items()
        }
        constants = {used.argument.value for used in facts.module_variables}
        self._cuts |= pieces.cut(body, own, lasting, given, constants)

    def _hidden(self, function: ir.Function) -> tuple[list[str], list[str]]:
        hidden = hidden_arguments(self.facts(function), with_constants=not self.on_gpu)
        names = [cxx.name(p.name) for used in hidden for p in used.argument.parameters]
        return [*self.context[1:]], [*names, self.checks.whos.text()] if self.checks else names

    def _signature(self, function: ir.Function) -> str:
        parameters = [
            *self.context[:1],
            *(self.parameter(variable, False) for variable in self.parameters_of(function)),
            *["cufc::check::Who Who"] * bool(self.checks),
        ]
        result, listed = cxx.type_name(function.result), ", ".join(parameters)
        prefix = self.function_prefix + " __noinline__" * (function in self.never_inlined)
        return f"{prefix} {result} {cxx.name(function.name)}({listed})"
