"""Cuts a very long body into pieces, which are printed as functions that are not inlined.

The time that NVRTC and g++ take grows with the square of a function's length, or faster.

    [&](double *__restrict__ a, double &s_Outside) __attribute__((noinline)) {
      double s = s_Outside;
      double t;
      ...
      s_Outside = s;
    }(a, s);
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cpu.passes.scopes import read_first
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Pointer, Scalar, Storage
from cufc.transforms.effort import effort_of

if TYPE_CHECKING:
    from cufc.backends.cxx_statements import StatementPrinter

_LARGEST, _SMALLEST = 2500, 300  # efforts


@dataclass
class Piece:
    """It reaches by reference whatever none of its lists has."""

    body: Body
    passed: dict[ir.Variable, bool] = field(default_factory=dict)  # and whether each is restricted
    copied_in: list[ir.Variable] = field(default_factory=list)
    copied_out: list[ir.Variable] = field(default_factory=list)  # some of those
    locals: list[ir.Variable] = field(default_factory=list)

    def print(self, printer: "StatementPrinter") -> None:
        parameters = [printer.parameter(*each) for each in self.passed.items()]
        parameters += [cxx.declarator(v.type, f"&{_outside(v)}") for v in self.copied_in]
        around = printer.surroundings_of(self.body)
        parameters += [f"{type} {name}" for name, type in around.items()]
        given = ", ".join([*(cxx.name(v.name) for v in (*self.passed, *self.copied_in)), *around])
        header = f"[&]({', '.join(parameters)}) __attribute__((noinline))"
        with printer.braces(header, f"}}({given});"):
            for each in self.copied_in:
                printer.say(f"{cxx.declarator(each.type, cxx.name(each.name))} = {_outside(each)};")
            printer.locals(self.locals)
            printer.statements(self.body)
            for each in self.copied_out:
                printer.say(f"{_outside(each)} = {cxx.name(each.name)};")


# For the identity of a list of statements, what to print in its place.
Cuts = dict[int, list[ir.Statement | Piece]]


def cut(
    body: Body,
    own: list[ir.Variable],
    lasting: Collection[ir.Variable],
    given: dict[ir.Variable, bool],
    fixed: set[ir.Variable],
) -> Cuts:
    """Only `body` uses `own`, apart from those that are `lasting`.

    `given` tells of each parameter whether it is restricted. `fixed` are the other addresses that
    do not derive from a parameter.
    """
    cuts: Cuts = {}
    _cut_into(cuts, body)
    pieces = [each for items in cuts.values() for each in items if isinstance(each, Piece)]
    addressed, assigned = effects.addressed(body), effects.assigned(body)
    registers = {
        v for v in own if isinstance(v.type, Scalar | Pointer) and not effects.is_memory(v)
    }
    registers -= addressed
    unchanged = given.keys() - assigned - addressed
    crossing = _mentioned_between(body, cuts).union(lasting, *(read_first(p.body) for p in pieces))
    for piece in pieces:
        used = sorted(trees.mentioned(piece.body), key=lambda each: each.name)
        # An address that was made from a parameter outside the piece would be an alias within it.
        may_restrict = all(v in unchanged or v in fixed or _holds_only_numbers(v) for v in used)
        piece.passed = {v: given[v] and may_restrict for v in used if v in unchanged}
        piece.copied_in = [v for v in used if v in registers and v in crossing]
        changed = effects.assigned(piece.body)
        piece.copied_out = [v for v in piece.copied_in if v in changed]
        piece.locals = [v for v in used if v in registers and v not in crossing]
    return cuts


def _cut_into(cuts: Cuts, body: Body) -> None:
    items: list[ir.Statement | Piece] = []
    for run, size in _runs(body):
        if size >= _SMALLEST:
            items.append(Piece(run))
            continue
        items += run
        if size < 0 and not isinstance(run[0], ir.ThreadLoop):  # which is cut as it is printed
            for inner in trees.bodies(run[0]):
                _cut_into(cuts, inner)
    cuts[id(body)] = items


def _runs(body: Body) -> Iterator[tuple[Body, int]]:
    """With their sizes. A statement that cannot be in a piece is a run of a negative size."""
    run: Body = []
    total = 0
    for s in body:
        size = effort_of([s])
        fits = (size <= _LARGEST or isinstance(s, ir.ThreadLoop)) and _ends_at_its_end(s)
        if run and (not fits or total + size > _LARGEST):
            yield run, total
            run, total = [], 0
        if fits:
            run.append(s)
            total += size
        else:
            yield [s], -1
    if run:
        yield run, total


def _ends_at_its_end(statement: ir.Statement) -> bool:
    targets = trees.targets_in([statement])
    return not any(
        isinstance(s, ir.Label | ir.Return | ir.ParallelLoop)
        or (isinstance(s, ir.Jump) and s.target not in targets)
        for s in trees.statements([statement])
    )


def _mentioned_between(body: Body, cuts: Cuts) -> set[ir.Variable]:
    """By the statements that are in no piece."""
    found: set[ir.Variable] = set()
    pending = [body]
    for each in pending:
        for s in cuts.get(id(each), each):
            if not isinstance(s, Piece):
                found |= trees.variables_in(*trees.expressions(s))
                pending += trees.bodies(s)
    return found


def _holds_only_numbers(variable: ir.Variable) -> bool:
    type = variable.type
    return isinstance(type.element if isinstance(type, Storage) else type, Scalar)


def _outside(variable: ir.Variable) -> str:
    return f"{cxx.name(variable.name)}_Outside"
