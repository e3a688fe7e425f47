"""The part of a printer that only checked code needs. checks.h is the other end.

Each message is a site in a table. A check also hands over a Who: the site of the words for the
thread or the iteration, and their numbers. Every function takes one as its last parameter.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from cufc.backends import cxx_expressions as cxx
from cufc.backends.checks import kernels, lookahead, operations, proofs
from cufc.backends.checks.numbers import Run
from cufc.backends.checks.proofs import Loop
from cufc.backends.checks.whos import Whos
from cufc.backends.variants import Variant
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.transforms.names import Names

if TYPE_CHECKING:
    from cufc.backends.cxx import CxxPrinter

# The printer asks `text_of` for the text of this.
_STOP = ir.Evaluate(ir.Check("check::stop_if_noted", (), None))
_SIMPLE = ir.Assign | ir.Evaluate | ir.Position


class CheckPrinter:
    def __init__(self, printer: "CxxPrinter") -> None:
        self._printer = printer
        self._sites: dict[tuple[str, str], int] = {("", ""): 0}
        self.whos = Whos(printer, lambda text: self._site(None, text))
        self._names = Names()
        self._kernels = {kernel.function: kernel for kernel in printer.code.kernels}
        of_kernels = reduce(or_, (each.checks for each in self._kernels), ir.Checks.NONE)
        self._traps = self._traps_in_callees = of_kernels & ir.Checks.TRAPS
        self._start: Location | None = None  # of the function being printed
        self._addressed: set[ir.Variable] = set()
        self._finished: dict[int, ir.Statement] = {}  # in the branches that a Run has made
        self._depth = 0  # of the lists of statements
        self._may_prove = printer.optimises
        self._vector_body: Body | None = None  # of a loop whose stop comes after it
        self._key = ""  # which orders its trips
        self._totals: list[str] = []  # that it reduces

    def headers(self, intrinsics: set[str]) -> list[str]:
        watches_atomics = self._traps and not intrinsics.isdisjoint(operations.UPDATES)
        return ["checks.h", "atomic_statements.h"] if watches_atomics else ["checks.h"]

    def tables(self) -> str:
        """To come before the headers."""
        rows = (cxx.path_string(f"{place}\0{text}\0") for place, text in self._sites)
        sites = " \\\n  ".join(["#define CUFC_SITES", *rows])
        return f"#define CUFC_NUMBERS_OF_WHO {self.whos.most_numbers}\n{sites}\n"

    def begin(self, function: ir.Function) -> None:
        """Of each definition."""
        kernel, self._start = self._kernels.get(function), function.location
        self._traps = function.checks & ir.Checks.TRAPS if kernel else self._traps_in_callees
        self.whos.begin(kernel)

    def text_of(self, check: ir.Check) -> str:
        if check.location is None:
            return self._stop_if_noted()
        test, *numbers = check.arguments
        site, expr = self._site(check.location, check.message), self._printer.expr
        given = ", ".join([str(site), self.whos.text(), *map(expr, numbers)])
        return f"({expr(test, 4)} || cufc::check::fail({given}))"

    def operator(self, reduction: ir.Reduction, name: str) -> str:
        """For the partial results of the threads."""
        noun = operations.REDUCTIONS.get(reduction.operator)
        if not (self._traps and noun and operations.is_real(reduction.partial.type)):
            return name
        site = self._site(self._start, noun)
        return f"cufc::check::Watching<{name}, {site}, {self._traps.value}>"

    def statements(self, body: Body) -> Iterator[ir.Statement]:
        """Those to print in place of `body`. It prints what goes around them as they are taken."""
        if body and id(body[0]) in self._finished:
            yield from body
            return
        self._addressed |= effects.addressed(body) if self._depth == 0 else set()
        if body is self._vector_body:
            self._printer.say("long Fault = 0;")
        self._depth += 1
        for run in self._runs_in(body):
            with self._watching(run) as watched:
                for s in watched:
                    for version in self.versions(s) if isinstance(s, ir.For) else [s]:
                        with self.whos.within(version):
                            yield version
        self._depth -= 1

    def proof_for_launch(self, kernel: ir.Kernel) -> kernels.Proof | None:
        """A GPU has a variant with its body, which the launcher chooses by its test."""
        printer = self._printer
        if not printer.optimises or printer.team_form(kernel):
            return None
        return kernels.for_launch(kernel)

    def proof_for_block(self, kernel: ir.Kernel) -> kernels.Proof | None:
        return kernels.for_block(kernel)

    def proved_loop(self, kernel: ir.Kernel, variant: Variant, body: Body) -> None:
        """Prints the GPU's variant for which the launcher has made the test."""
        printer = self._printer
        printer.locals(kernel.function.locals)
        if variant.covers_loop and printer.facts(kernel.function).is_light and not self._traps:
            if (passes := lookahead.in_two_passes(body)) is not body:
                printer.locals([lookahead.PASSED])
                body = passes
        printer.statements(body)

    def voting_kernel(self, kernel: ir.Kernel, proof: kernels.Proof) -> None:
        """The checked form is a function, or it would take registers from the other."""
        printer, function = self._printer, kernel.function
        printer.locals(function.locals)
        with printer.braces(f"if (__builtin_expect({printer.expr(proof.test)}, 1))"):
            printer.statements(proof.body)
        with printer.braces("else [=]() mutable __attribute__((noinline))", "}();"):
            printer.locals([each for each in function.locals if not effects.is_common(each)])
            printer.statements(function.body)

    def versions(self, loop: Loop) -> Iterator[Loop]:
        """The loop, or its two forms, each within its branch."""
        if not (self._may_prove and (found := proofs.proved(loop, self._addressed))):
            yield loop
            return
        self._may_prove = False
        with self._printer.braces(f"if (__builtin_expect({self._printer.expr(found[0])}, 1))"):
            yield found[1]
        with self._printer.braces("else"):
            yield loop
        self._may_prove = True

    @contextmanager
    def vector_loop(
        self, loop: Loop, pragma: str, totals: dict[ir.Variable, str]
    ) -> Iterator[None]:
        """On the CPU. A stop within it would keep g++ from vectorising, and so reorder its sums."""
        printer, say = self._printer, self._printer.say
        if not (self._traps and _can_stop_later(loop)):
            say(pragma)
            yield
            return
        sums = {
            cxx.name(total.name): self._site(self._start, operations.REDUCTIONS[operator])
            for total, operator in totals.items()
            if operator in operations.REDUCTIONS and operations.is_real(total.type)
            if total in effects.assigned(loop.body)
        }
        with printer.braces(""):
            if isinstance(loop, ir.For):
                index, sign = (
                    printer.expr(loop.variable),
                    f"cufc::sign(1L, long({printer.expr(loop.step)}))",
                )
                say(f"const long Origin = {printer.expr(loop.start)}, Sign = {sign};")
                self._key, back = f"({index} - Origin) * Sign", f"{index} = Origin + Sign * Trip;"
            else:
                self._key, back = "X", "const long X = Trip;"
            say("long Earliest = cufc::check::kAllFinite;")
            for name in sums:
                say(f"const auto {name}_Before = {name};")
            say(pragma + " reduction(min: Earliest)" * ("omp" in pragma))
            self._vector_body, self._totals = loop.body, [*sums]
            yield
            self._vector_body = None
            with printer.braces("if (cufc::check::has_fault(Earliest))"), self.whos.in_trip(loop):
                say("const long Trip = cufc::check::trip_of(Earliest), Fault = Earliest;")
                say(back)
                say(f"{self._stop_if_noted()};")
            for name, site in sums.items():  # the lanes have only now been combined
                given = f"{site}, {self._traps.value}, Earliest, {name}, {name}_Before"
                say(f"cufc::check::watch_lanes({given});")

    def _stop_if_noted(self) -> str:
        if self._vector_body is None:
            return f"cufc::check::stop_if_noted(Fault, {self.whos.text()})"
        given = ", ".join(["Earliest", "Fault", self._key, *self._totals])
        return f"Earliest = cufc::check::earliest({given})"

    def _runs_in(self, body: Body) -> Iterator[Body]:
        """Each ends with the first statement that may branch."""
        run: Body = []
        for s in body:
            if isinstance(s, ir.Label):
                yield run
                yield [s]
                run = []
                continue
            run.append(self._unchained(s) if self._traps else s)
            if not (isinstance(s, _SIMPLE) and self._printer.optimises):
                yield run
                run = []
        yield run

    def _unchained(self, s: ir.Statement) -> ir.Statement:
        """The printer would put an ELSE IF on one line, where no notes can come before it."""
        if isinstance(s, ir.If) and s.otherwise and isinstance(s.otherwise[-1], ir.If):
            assert self._printer.position
            return replace(s, otherwise=[*s.otherwise, ir.Position(self._printer.position)])
        return s

    @contextmanager
    def _watching(self, run: Body) -> Iterator[Body]:
        printer = self._printer
        if not (
            self._traps and operations.has_watched(*(e for s in run for e in trees.expressions(s)))
        ):
            yield run
            return
        assert printer.position
        watched = Run(self._names, self._traps, self._site, _STOP, printer.position)
        for s in run:
            watched.add(s)
        watched.stop_if_noted()
        self._finished |= {id(s): s for branch in watched.branches for s in branch}
        with printer.braces(""):
            printer.locals(watched.temporaries)
            if self._vector_body is None:
                printer.say("long Fault = 0;")
            yield watched.body

    def _site(self, at: Location | None, text: str) -> int:
        place = f"{at.file}:{at.line}:" if at else ""
        return self._sites.setdefault((place, text), len(self._sites))


def _can_stop_later(loop: Loop) -> bool:
    """Whether no number can make it fault or go on for ever."""
    parts = [*trees.all_parts([loop])]
    if any(map(operations.makes_integer, parts)) or any(map(effects.acts, parts)):
        return False
    waits = any(isinstance(s, ir.Block) and s.repeats for s in trees.statements(loop.body))
    return not waits and any(map(operations.is_watched, parts))
