"""Says which thread or iteration runs the code that is being printed.

Only the printer knows that in every form of a kernel. As operands in the IR, the indices would
make each check differ from thread to thread, which would change what the passes decide.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cufc.backends import cxx_expressions as cxx
from cufc.ir import device as ir
from cufc.ir.types import INDEX

if TYPE_CHECKING:
    from cufc.backends.cxx import CxxPrinter


class Whos:
    def __init__(self, printer: "CxxPrinter", site: Callable[[str], int]) -> None:
        self.most_numbers = 2
        self._printer, self._site = printer, site
        self._kernel: ir.Kernel | None = None
        self._indices: list[tuple[str, str]] = []  # of the loops around: names, and values in C++
        self._is_in_rows = self._has_x = False  # on the CPU

    def begin(self, kernel: ir.Kernel | None) -> None:
        self._kernel, self._indices, self._is_in_rows = kernel, [], False

    def text(self) -> str:
        if self._kernel is None:
            return "Who"
        if self._kernel.loop:
            words, numbers = self._iteration()
        else:
            given = "Self, X, Y, Z" if self._has_x else "Self"
            given = "threadIdx, blockIdx" if self._printer.on_gpu else given
            return f"cufc::check::thread({self._site(', in thread @ of block @')}, {given})"
        self.most_numbers = max(self.most_numbers, len(numbers))
        return f"cufc::check::Who{{{self._site(words)}, {{{', '.join(numbers)}}}}}"

    def _iteration(self) -> tuple[str, list[str]]:
        x = " + X" if self._has_x else ""
        indices = [(name, value.replace("{x}", x)) for name, value in self._indices]
        named = [pair for pair in indices if pair[0]]
        positions = [value for name, value in reversed(indices) if not name]
        words = ""
        if named:
            words += ", in iteration " + ", ".join(f"{name} = #" for name, _ in named)
        if positions:
            words += f", at element ({', '.join('#' for _ in positions)})"
        return words, [*(value for _, value in named), *positions]

    @contextmanager
    def in_construct(self, target: ir.Target) -> Iterator[None]:
        loop, outer = self._kernel and self._kernel.loop, self._indices
        if loop and target is loop.target and not self._is_in_rows:
            self._indices = self._of_nest(loop, [cxx.name(each.name) for each in loop.counters])
        yield
        self._indices = outer

    @contextmanager
    def in_rows(self) -> Iterator[None]:
        """Where the CPU runs a piece of a nest's innermost loop as a row of threads."""
        if self._kernel and (loop := self._kernel.loop):
            outer = [cxx.name(each.name) for each in loop.counters[1:]]
            self._indices = self._of_nest(loop, ["(First{x})", *outer])
        self._is_in_rows = True
        yield
        self._indices, self._is_in_rows = [], False

    def _of_nest(self, loop: ir.ParallelLoop, counters: list[str]) -> list[tuple[str, str]]:
        expr = self._printer.expr
        return [
            (index.told, f"{expr(index.start, 12)} + {counter} * {expr(index.step, 14)}")
            for index, counter in zip(loop.indices, counters, strict=False)
            if index.told is not None
        ][::-1]

    @contextmanager
    def in_trip(self, loop: ir.For | ir.ThreadLoop) -> Iterator[None]:
        """Within it, or after it where its variable has been set again."""
        had_x, self._has_x = self._has_x, self._has_x or isinstance(loop, ir.ThreadLoop)
        outer = self._indices
        yield
        self._has_x, self._indices = had_x, outer

    @contextmanager
    def within(self, s: ir.Statement) -> Iterator[None]:
        """An index counts from where it is set, and that of a directive's loop within that."""
        outer = self._indices
        match s:
            case ir.For(variable=ir.Variable(mention=ir.Mention(name)) as index) if s.sharing:
                self._indices = [*outer, (name, self._printer.expr(index))]
        yield
        self._indices = outer
        match s:
            case ir.Assign(ir.Variable(mention=ir.Mention(name)) as index, value):
                value = value.value if isinstance(value, ir.Convert) else value
                if (index.read_only and index.type == INDEX) or getattr(
                    value, "name", ""
                ) == "team::index":
                    self._indices = [*outer, (name, self._printer.expr(index))]
