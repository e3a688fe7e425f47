"""Functions and statements in C++. The GPU and CPU back ends fill in what differs."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx_loops import loop_text
from cufc.backends.facts import Facts, facts_of, hidden_arguments
from cufc.backends.variants import Variant, has_many_streams, variants_of
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import (
    ATOMIC_STATEMENTS,
    COMPOSED_ATOMICS,
    OF_FRAGMENTS,
    OF_GENERATORS,
    OF_MATH_LIBRARY,
)
from cufc.ir.types import Memory, Pointer, Record, Scalar, Storage, size_of
from cufc.transforms.effort import is_very_long

if TYPE_CHECKING:
    from cufc.backends.checks.printing import CheckPrinter
    from cufc.backends.pieces import Cuts
    from cufc.transforms.teams.form import Form, Outcome

ITERATIONS_AT_ONCE = 4  # in each thread of a light kernel loop
_FORMATS = {
    ("integer", 1): "%5d", ("integer", 2): "%7d", ("integer", 4): "%12d", ("integer", 8): "%21ld",
    ("real", 4): " %#15.7G", ("real", 8): " %#24.16G",
}  # fmt: skip


class CxxPrinter(ABC):
    coordinates: str  # comes before threadIdx and its like
    context: tuple[str, ...]  # the first parameter of every function, as declared and as passed
    function_prefix: str
    shared_prefix: str
    on_gpu: bool
    forms_teams = True
    optimises = True  # or else each statement stays in one place, for a debugger
    runs_teams = True  # of threads; or else only of workers
    expressions = cxx.Expressions

    def __init__(self, code: ir.DeviceCode, line_markers: bool) -> None:
        self.code = code
        self.lines: list[str] = []
        self.lines_before_kernels = 0
        self.expr = self.expressions(self.coordinates, self._hidden)
        self.never_inlined: set[ir.Function] = set()
        self._line_markers = line_markers
        self.position: Location | None = None
        self._depth = 0
        self._facts: dict[ir.Function, Facts] = {}
        self._loops: list[dict[str, ir.Target]] = []  # where `break` and `continue` go in each
        self._jumped_to: set[str] = set()
        self._defined: ir.Function | None = None  # which is being printed
        self._given: dict[ir.Variable, bool] = {}  # its parameters, and whether each is restricted
        self._cuts: Cuts = {}
        self.batched: list[ir.Kernel] = []  # the small loops that may share a launch
        if code.optimizes_steps and any(kernel.followers for kernel in code.kernels):
            from cufc.transforms.fusion.batches import choose_members

            self.batched = choose_members(code)
        self.checks: CheckPrinter | None = None
        if any(each.checks for each in (*code.functions, *(k.function for k in code.kernels))):
            from cufc.backends.checks import printing  # few files need it

            self.checks = printing.CheckPrinter(self)
            self.expr.check = self.checks.text_of

    @abstractmethod
    def kernel(self, kernel: ir.Kernel) -> None:
        """Prints each variant of a kernel."""

    @abstractmethod
    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        """Prints the kind of loop that this device shares among threads."""

    def assignment(self, assign: ir.Assign) -> None:
        self.say(f"{self.expr(assign.place)} = {self.expr.exact(assign.value)};")

    def before_loop(self, loop: ir.For | ir.Block) -> None:
        return

    def at_each_trip(self, target: ir.Target) -> None:
        """Of a loop, or of whatever jumps back to a label."""
        return

    def begin_launcher(self, kernel: ir.Kernel) -> None:
        return

    def facts(self, function: ir.Function) -> Facts:
        if function not in self._facts:
            self._facts[function] = facts_of(function, self.code.optimizes_steps)
        return self._facts[function]

    def teams(self, kernel: ir.Kernel) -> "Outcome | None":
        if kernel.members or not (self.forms_teams and kernel.loop and kernel.loop.has_levels):
            return None
        from cufc.transforms.teams.form import outcome_of  # few files need it

        return outcome_of(kernel, self.facts(kernel.function).stores_addresses)

    def team_form(self, kernel: ir.Kernel) -> "Form | None":
        outcome = self.teams(kernel)
        return outcome.form if outcome else None

    def gpu_variants(self, kernel: ir.Kernel) -> list[Variant]:
        form = self.team_form(kernel)
        may_cover = not (form and form.of_thread.starts)  # memory for all would be too much
        return variants_of(kernel, self.facts(kernel.function), True, may_cover)

    def most_at_once(self, kernel: ir.Kernel) -> int:
        """Iterations of a GPU's thread, where the launch may choose one instead. Otherwise 0."""
        loop, is_light = kernel.loop, self.facts(kernel.function).is_light
        if not (self.code.optimizes_steps and loop and is_light) or loop.reductions:
            return 0
        return 1 if has_many_streams(loop) else ITERATIONS_AT_ONCE

    def has_general_apart(self, kernel: ir.Kernel) -> bool:
        """Not if it needs what belongs to its library: constants, locks, or a report of a stop."""
        facts = self.facts(kernel.function)
        is_bound = facts.stops or facts.communicates
        is_bound |= any(used.memory is Memory.CONSTANT for used in facts.module_variables)
        return self.code.has_variants_apart and not is_bound and len(self.gpu_variants(kernel)) > 1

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

    def cut_if_long(self, body: list[ir.Statement], own: list[ir.Variable]) -> None:
        """Comes before it is printed. Nothing else uses the variables `own`."""
        if not self.cuts(body):
            return
        from cufc.backends import pieces  # few files need it

        assert self._defined
        facts = self.facts(self._defined)
        given = {
            each: is_sole and not facts.stores_addresses for each, is_sole in self._given.items()
        }
        constants = {used.argument.value for used in facts.module_variables}
        self._cuts |= pieces.cut(body, own, given, constants)

    def say(self, text: str = "") -> None:
        if self._line_markers and self.position and text:
            file = self.position.file.replace("\n", "?")  # g++ copies it into comments
            if self.on_gpu:  # NVRTC copies the name, and the working folder, to PTX unescaped
                file = re.sub(r'["\\]', "?", os.path.abspath(file))
            self.lines.append(f"#line {self.position.line} {cxx.path_string(file)}")
        self.lines.append("  " * self._depth + text if text else "")

    @contextmanager
    def braces(self, header: str, closing: str = "}") -> Iterator[None]:
        self.say(f"{header} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.say(closing)

    @contextmanager
    def at(self, position: Location | None) -> Iterator[None]:
        """For code that is not from the line of the last Position."""
        last, self.position = self.position, position
        yield
        self.position = last

    def includes(self, header: str) -> None:
        if self.on_gpu and self._has_fragments:
            self.say("#define CUFC_SHARED_ALIGNMENT 32")  # for the loads of tiles
        self.say(f'#include "{header}"')
        if not self._intrinsics.isdisjoint(OF_MATH_LIBRARY):
            self.say('#include "math_library.h"')
        if any(self.facts(kernel.function).formats for kernel in self.code.kernels):
            self.say('#include "formats.h"')
        if any(map(self.team_form, self.code.kernels)):
            self.say(f'#include "{"teams.h" if self.runs_teams else "worker_teams.h"}"')
        if self._has_fragments:
            self.say('#include "wmma.h"')
        if not self._intrinsics.isdisjoint(OF_GENERATORS):
            self.say('#include "random_numbers.h"')
        if not self._intrinsics.isdisjoint(COMPOSED_ATOMICS):
            self.say('#include "atomic_updates.h"')
        if not self._intrinsics.isdisjoint(ATOMIC_STATEMENTS):
            self.say('#include "atomic_statements.h"')
        for each in self.checks.headers(self._intrinsics) if self.checks else ():
            self.say(f'#include "{each}"')

    def text(self) -> str:
        """Of all that has been said. The headers leave out real(2) unless it is there."""
        text = "\n".join(self.lines) + "\n"
        text = self.checks.tables() + text if self.checks else text
        has_halves = "cufc::Half" in text or "cufc::half_of_bits" in text
        return f"#define CUFC_USES_HALF\n{text}" if has_halves else text

    @property
    def _has_fragments(self) -> bool:
        return not self._intrinsics.isdisjoint(OF_FRAGMENTS)

    @cached_property
    def _intrinsics(self) -> set[str]:
        bodies = (f.body for kernel in self.code.kernels for f in trees.reachable(kernel.function))
        parts = (part for body in bodies for part in trees.all_parts(body))
        return {part.name for part in parts if isinstance(part, ir.Intrinsic)}

    def declarations(self) -> None:
        for record in self.code.records:
            self.say(f"struct {cxx.type_name(record)};")
        defined: set[Record] = set()

        def define(record: Record) -> None:
            defined.add(record)
            for field in record.fields:
                inner = field.type.element if isinstance(field.type, Storage) else field.type
                if isinstance(inner, Record) and inner not in defined:
                    define(inner)
            with self.braces(f"struct {cxx.type_name(record)}", "};"):
                for field in record.fields:
                    if size_of(field.type):  # nothing is empty in C++
                        self.say(f"{cxx.declarator(field.type, cxx.name(field.name))};")

        for record in self.code.records:
            if record not in defined:
                define(record)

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

    def kernel_parameters(self, kernel: ir.Kernel) -> list[ir.Variable]:
        hidden = hidden_arguments(self.facts(kernel.function), with_constants=not self.on_gpu)
        form = self.team_form(kernel)
        own = [
            *kernel.function.parameters,
            *[_SCRATCH] * bool(kernel.loop and kernel.loop.reductions),
            *(form.parameters if form else ()),
        ]
        return own + [parameter for used in hidden for parameter in used.argument.parameters]

    def is_restricted(self, parameter: ir.Variable, kernel: ir.Kernel, variant: Variant) -> bool:
        facts = self.facts(kernel.function)
        form = self.team_form(kernel) if self.runs_teams or variant.is_for_workers else None
        if form and parameter in form.meeting_places:
            return False
        # NVRTC takes a store through a restricted address that it has loaded for one to other data.
        is_sole_writer = not (facts.communicates or (self.on_gpu and facts.stores_addresses))
        if is_sole_writer and parameter in variant.unshared:
            return True
        is_sole_writer &= not kernel.has_aliases
        return not parameter.aliased and (parameter.read_only or is_sole_writer)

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

    def _hidden(self, function: ir.Function) -> tuple[list[str], list[str]]:
        hidden = hidden_arguments(self.facts(function), with_constants=not self.on_gpu)
        names = [cxx.name(p.name) for used in hidden for p in used.argument.parameters]
        return [*self.context[1:]], [*names, self.checks.whos.text()] if self.checks else names

    def parameters_of(self, function: ir.Function) -> list[ir.Variable]:
        hidden = hidden_arguments(self.facts(function), with_constants=not self.on_gpu)
        return [*function.parameters, *(p for used in hidden for p in used.argument.parameters)]

    def _signature(self, function: ir.Function) -> str:
        parameters = [
            *self.context[:1],
            *(self.parameter(variable, False) for variable in self.parameters_of(function)),
            *["cufc::check::Who Who"] * bool(self.checks),
        ]
        result, listed = cxx.type_name(function.result), ", ".join(parameters)
        prefix = self.function_prefix + " __noinline__" * (function in self.never_inlined)
        return f"{prefix} {result} {cxx.name(function.name)}({listed})"

    def parameter(self, variable: ir.Variable, restrict: bool) -> str:
        qualifier = "__restrict__ " if restrict and isinstance(variable.type, Pointer) else ""
        return _volatile(variable) + cxx.declarator(
            variable.type, qualifier + cxx.name(variable.name)
        )

    def locals(self, variables: list[ir.Variable]) -> None:
        for variable in variables:
            prefix = self.shared_prefix if variable.memory is Memory.SHARED else ""
            is_tile = prefix and isinstance(variable.type, Storage) and self.on_gpu
            aligned = " __align__(CUFC_SHARED_ALIGNMENT)" if is_tile and self._has_fragments else ""
            self.declare(variable, prefix + aligned)

    def declare(self, variable: ir.Variable, prefix: str) -> None:
        declared = _volatile(variable) + cxx.declarator(variable.type, cxx.name(variable.name))
        if variable.initial is not None:
            prefix += " static const"
            declared += f" = {cxx.initializer(variable.initial, variable.type)}"
        self.say(f"{prefix} {declared};".lstrip())

    def statements(self, statements: list[ir.Statement]) -> None:
        printed = self.checks.statements(statements) if self.checks else statements
        for previous, s in pairwise(chain([None], self._cuts.get(id(statements), printed))):
            match s:
                case ir.Position():
                    self.position = s.location
                case ir.Assign():
                    self.assignment(s)
                case ir.Evaluate():
                    self.say(f"{self.expr(s.call)};")
                case ir.If():
                    self._if(s)
                case ir.For():
                    self.counted_loop(s, previous if isinstance(previous, ir.Assign) else None)
                case ir.Block():
                    self.before_loop(s)
                    self.construct("for (;;)" if s.repeats else "", s.target, s.body)
                case ir.Jump():
                    self._jump(s)
                case ir.Label():
                    self.say(f"{s.target.name}:;")
                    self.at_each_trip(s.target)
                case ir.Return():
                    self.say(f"return {self.expr.exact(s.value)};" if s.value else "return;")
                case ir.Print():
                    self._print(s)
                case ir.ParallelLoop() | ir.ThreadLoop():
                    self.threads(s)
                case _ if s:
                    s.print(self)

    def _if(self, branch: ir.If) -> None:
        with self.braces(f"if ({self.expr(branch.condition)})"):
            self.statements(branch.then)
            rest = branch.otherwise
            while rest:
                self._depth -= 1
                if len(rest) == 2 and isinstance(rest[0], ir.Position):
                    self.position = rest[0].location
                    rest = rest[1:] if isinstance(rest[1], ir.If) else rest
                if len(rest) == 1 and isinstance(following := rest[0], ir.If):
                    self.say(f"}} else if ({self.expr(following.condition)}) {{")
                    body, rest = following.then, following.otherwise
                else:
                    self.say("} else {")
                    body, rest = rest, []
                self._depth += 1
                self.statements(body)

    def counted_loop(self, loop: ir.For, previous: ir.Statement | None) -> None:
        text = loop_text(loop, previous, self.expr, self.on_gpu)
        if text.before:
            self.say(text.before)
        self.before_loop(loop)
        self.construct(text.header, loop.target, loop.body, text.first, text.last)

    def construct(
        self,
        header: str,
        target: ir.Target,
        body: list[ir.Statement],
        first: str = "",
        last: str = "",
    ) -> None:
        if header:
            self._loops.append({"exit": target} if last else {"exit": target, "cycle": target})
        position = self.position
        iteration = self.checks.whos.in_construct(target) if self.checks else nullcontext()
        with self.braces(header), iteration:
            if first:
                self.say(first)
            self.at_each_trip(target)
            self.statements(body)
            self._label(target, "cycle")
            if last:
                with self.at(position):
                    self.say(last)
        if header:
            self._loops.pop()
        self._label(target, "exit")

    def _label(self, target: ir.Target, kind: str) -> None:
        if _label_name(target, kind) in self._jumped_to:
            self.say(f"{_label_name(target, kind)}:;")

    def _jump(self, jump: ir.Jump) -> None:
        if self._loops and self._loops[-1].get(jump.kind) is jump.target:
            self.say("break;" if jump.kind == "exit" else "continue;")
        else:
            self._jumped_to.add(_label_name(jump.target, jump.kind))
            self.say(f"goto {_label_name(jump.target, jump.kind)};")

    def _print(self, statement: ir.Print) -> None:
        pattern = " " * any(_is_text(i) and isinstance(i, ir.Literal) for i in statement.items[:1])
        values = []
        for item in statement.items:
            type, text = item.type, self.expr(item, 16)
            if not isinstance(type, Scalar):
                pattern += "%s"
                values.append(f"(const char *){text}")
            elif isinstance(item, ir.Literal) and isinstance(item.value, str):
                pattern += item.value.replace("%", "%%").replace("\0", "%c")
                values += ["0"] * item.value.count("\0")  # which would end the pattern
            elif type.category == "character":
                pattern += "%c"
                values.append(f"cufc::ichar({text})")
            elif type.category == "logical":
                pattern += " %c"
                values.append(f"{text} ? 'T' : 'F'")
            elif type.category == "complex":
                pattern += f" ({_FORMATS['real', type.kind]},{_FORMATS['real', type.kind]})"
                values += [f"{text}.re", f"{text}.im"]
            else:
                pattern += _FORMATS[type.category, type.kind]
                values.append(text)
            pattern += " " * (not _is_text(item) and item is not statement.items[-1])
        pattern += "\n" * statement.ends_line
        self.say(f"CUFC_PRINT({', '.join([cxx.string(pattern), *values])});")

    def operator(self, reduction: ir.Reduction) -> str:
        name = f"cufc::op::{reduction.operator}"
        return self.checks.operator(reduction, name) if self.checks else name

    def reductions(self, loop: ir.ParallelLoop) -> None:
        steps, slot = [], 0
        for each in loop.reductions:
            operator = self.operator(each)
            operator = f"cufc::op::keeping_nan<{operator}>" if each.keeps_nan else operator
            types = f"{operator}, {cxx.type_name(each.partial.type)}"
            steps.append((f"<{types}>(Scratch, {slot}", each))
            slot += each.slots
        for start, reduction in steps:
            self.say(f"cufc::deposit{start}, {self.expr(reduction.partial)});")
        is_alone = len(steps) == 1 and not loop.reductions[0].members
        if is_alone and self.on_gpu and self.code.optimizes_steps:
            ending = f"cufc::conclude{steps[0][0]}, {self.expr(loop.reductions[0].result)}, Reply);"
            self.say(f"if (cufc::is_last_block(Scratch)) {ending}")
        elif steps:
            with self.braces("if (cufc::is_last_block(Scratch))"):
                for start, reduction in steps:
                    result = self.expr(reduction.result)  # null if the variable is absent
                    members = ".".join(map(cxx.name, reduction.members))
                    place = f"&{result}->{members}" if members else result
                    reply = ", Reply" if self.on_gpu else ""
                    self.say(f"if ({result}) cufc::collect{start}, {place}{reply});")
                if self.on_gpu:
                    self.say("Reply.send();")


_SCRATCH = ir.Variable("Scratch", Pointer(Scalar("integer", 1)), aliased=True)


def _is_text(item: ir.Expr) -> bool:
    return isinstance(item.type, Scalar) and item.type.category == "character"


def _label_name(target: ir.Target, kind: str) -> str:
    return cxx.name(target.name) + {"exit": "_End", "cycle": "_Next", "goto": ""}[kind]


def _volatile(variable: ir.Variable) -> str:
    inner = variable.type.element if isinstance(variable.type, Storage) else variable.type
    inner = inner.target if isinstance(inner, Pointer) else inner
    is_simple = isinstance(inner, Scalar) and inner.category in ("integer", "real", "logical")
    return "volatile " if variable.volatile and is_simple else ""
