"""Cuts a very long expression into pieces, since gfortran's time grows with the cube of its terms.

    r = a + b + ... + z    →    associate (cufc_part_1 => a + b + ... + m)
                                r = cufc_part_1 + n + ... + z
                                end associate

The operations keep their order and their types.
"""

from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.lowering.host.unit import Unit
from cufc.syntax import actions, tree
from cufc.syntax.classify import classify
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Segment, Statement

LEAST_WORDS = 600  # gfortran takes a shorter statement in a fraction of a second
_TALLEST_PIECE = 100  # in operations, each on the result of the last
# Not concatenation: gfortran loses the length of text in ASSOCIATE.
_NAMEABLE = ("+", "-", "*", "/", "**", ".and.", ".or.", ".eqv.", ".neqv.")


def shortened(operations: list[host.Operation], unit: Unit) -> list[host.Operation]:
    """`operations` stand for one statement, or for an IF construct, whose body is done already."""
    result: list[host.Operation] = []
    for at, operation in enumerate(operations):
        if isinstance(operation, host.Block):
            operation.body = shortened(operation.body, unit)
        if not isinstance(operation, host.Text):
            result.append(operation)
            continue
        pieces = _Pieces(operation, unit)
        closings = [host.line(pieces.location, "end associate")] * len(pieces.openings)
        result += pieces.lines() if pieces.openings else [operation]
        if pieces.statement.kind == Kind.IF:
            return [*result, *operations[at + 1 :], *closings]
        result += closings
    return result


class _Pieces:
    def __init__(self, text: host.Text, unit: Unit) -> None:
        whole = "".join(piece for _, piece in text.pieces)
        self.location = text.pieces[0][0]._replace(column=0)
        self.statement = Statement(whole, [Segment(0, self.location)])
        self.openings: list[str] = []
        self._unit = unit
        self._names: dict[int, tuple[int, str]] = {}  # by first word, each with its end
        if self.statement.words:
            classify(self.statement)
        if len(self.statement.words) >= LEAST_WORDS:
            with suppress(SourceError):  # gfortran judges what cufc cannot parse
                for root in self._roots():
                    self._cut_within(root)

    def lines(self) -> list[host.Operation]:
        statement = self.statement
        rest = self._text(int(bool(statement.label)), len(statement.words))
        label = [f"{statement.label} continue"] * bool(statement.label)
        return [host.line(self.location, text) for text in (*label, *self.openings, rest)]

    def _roots(self) -> list[tree.Expr]:
        """The expressions that the statement evaluates once, before it does anything else."""
        match self.statement.kind:
            case Kind.ASSIGNMENT:
                return [actions.parse_assignment(self.statement)[1]]
            case Kind.CALL:
                return [each.value for each in actions.parse_call(self.statement).arguments]
            case Kind.PRINT | Kind.WRITE:
                return actions.parse_output(self.statement)[1]
            case Kind.IF | Kind.ONE_LINE_IF:
                return [actions.parse_condition(self.statement)]
        return []

    def _cut_within(self, expr: tree.Expr) -> int:
        """Gives the height that is left."""
        parts = []
        if isinstance(expr, tree.Operation):
            parts = expr.operands
        elif isinstance(expr, tree.Apply):
            parts = [argument.value for argument in expr.arguments]
        height = 0
        for part in parts:
            height = max(height, self._cut_within(part) + 1)
        is_nameable = isinstance(expr, tree.Operation) and expr.operator in _NAMEABLE
        if height < _TALLEST_PIECE or not is_nameable:
            return height
        name = self._unit.new_name("part")
        self.openings.append(f"associate ({name} => {self._text(expr.first, expr.end)})")
        self._names[expr.first] = expr.end, name
        return 0

    def _text(self, at: int, end: int) -> str:
        statement = self.statement
        texts, copied = [], statement.starts[at]
        while at < end:
            if at in self._names:
                texts.append(statement.text[copied : statement.starts[at]])
                at, name = self._names[at]
                texts.append(f" {name} ")
                copied = statement.ends[at - 1]
            else:
                at += 1
        return "".join(texts) + statement.text[copied : statement.ends[end - 1]]
