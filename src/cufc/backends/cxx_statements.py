"""Lines of C++: statements, and the declarations of their variables."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx_loops import loop_text
from cufc.backends.cxx_output import print_text
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir.types import Memory, Pointer, Scalar, Storage

if TYPE_CHECKING:
    from cufc.backends.checks.printing import CheckPrinter
    from cufc.backends.pieces import Cuts


class StatementPrinter(ABC):
    shared_prefix: str
    on_gpu: bool

    def __init__(self, expr: cxx.Expressions, line_markers: bool) -> None:
        self.lines: list[str] = []
        self.expr = expr
        self.position: Location | None = None
        self.checks: CheckPrinter | None = None
        self._line_markers = line_markers
        self._depth = 0
        self._loops: list[dict[str, ir.Target]] = []  # where `break` and `continue` go in each
        self._jumped_to: set[str] = set()
        self._cuts: Cuts = {}
        self._aligns_tiles = False

    @abstractmethod
    def threads(self, loop: ir.ParallelLoop | ir.ThreadLoop) -> None:
        """Prints the kind of loop that this device shares among threads."""

    def assignment(self, assign: ir.Assign) -> None:
        self.say(f"{self.expr(assign.place)} = {self.expr.exact(assign.value)};")

    def before_loop(self, loop: ir.For | ir.Block) -> None:
        return

    def hint_for(self, loop: ir.For | ir.Block) -> str:
        """What stands just before its `for`."""
        return ""

    def surroundings_of(self, piece: list[ir.Statement]) -> dict[str, str]:
        """Names of the printer's own that it takes as parameters, each with its type."""
        return {}

    def at_each_trip(self, target: ir.Target) -> None:
        """Of a loop, or of whatever jumps back to a label."""
        return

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

    def parameter(self, variable: ir.Variable, restrict: bool) -> str:
        qualifier = "__restrict__ " if restrict and isinstance(variable.type, Pointer) else ""
        return _volatile(variable) + cxx.declarator(
            variable.type, qualifier + cxx.name(variable.name)
        )

    def locals(self, variables: list[ir.Variable]) -> None:
        for variable in variables:
            prefix = self.shared_prefix if variable.memory is Memory.SHARED else ""
            is_tile = prefix and isinstance(variable.type, Storage)
            aligned = " __align__(CUFC_SHARED_ALIGNMENT)" if is_tile and self._aligns_tiles else ""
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
                    header = f"{self.hint_for(s)} for (;;)".lstrip() if s.repeats else ""
                    self.construct(header, s.target, s.body)
                case ir.Jump():
                    self._jump(s)
                case ir.Label():
                    self.say(f"{s.target.name}:;")
                    self.at_each_trip(s.target)
                case ir.Return():
                    self.say(f"return {self.expr.exact(s.value)};" if s.value else "return;")
                case ir.Print():
                    self.say(print_text(s, self.expr))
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
        header = " ".join(filter(None, (text.guard, self.hint_for(loop), text.header)))
        self.construct(header, loop.target, loop.body, text.first, text.last)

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


def _label_name(target: ir.Target, kind: str) -> str:
    return cxx.name(target.name) + {"exit": "_End", "cycle": "_Next", "goto": ""}[kind]


def _volatile(variable: ir.Variable) -> str:
    inner = variable.type.element if isinstance(variable.type, Storage) else variable.type
    inner = inner.target if isinstance(inner, Pointer) else inner
    is_simple = isinstance(inner, Scalar) and inner.category in ("integer", "real", "logical")
    return "volatile " if variable.volatile and is_simple else ""
