"""Cuts a very long expression into pieces, since gfortran's time grows with the cube of its terms.

    r = a + b + ... + z    →    associate (cufc_part_1 => a + b + ... + m)
                                r = cufc_part_1 + n + ... + z
                                end associate

The operations keep their order and their types.
"""

from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.lowering.host.rewrite import Rewrite
from cufc.syntax import executable, nodes, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_TALLEST_PIECE = 100  # in operations, each on the result of the last
# Not concatenation: gfortran loses the length of text in ASSOCIATE.
_NAMEABLE = ("+", "-", "*", "/", "**", ".and.", ".or.", ".eqv.", ".neqv.")


def cut(rewrite: Rewrite, expr: tree.Expr) -> None:
    """Call it after all other edits, just before the text of `expr` is taken."""
    if _may_cut(rewrite, expr.statement):
        _cut_within(rewrite, expr)


def cut_statement(rewrite: Rewrite, statement: Statement) -> None:
    if _may_cut(rewrite, statement):
        with suppress(SourceError):  # gfortran judges what cufc cannot parse
            for root in _roots(statement):
                _cut_within(rewrite, root)


def _may_cut(rewrite: Rewrite, statement: Statement) -> bool:
    return statement.is_long and not rewrite.unit.is_restricted


def _roots(statement: Statement) -> list[tree.Expr]:
    """The expressions that the statement evaluates once, before it does anything else."""
    match executable.parse(statement):
        case nodes.Assignment(value=value):
            return [value]
        case nodes.Call(arguments=arguments):
            return [each.value for each in arguments]
        case nodes.InputOutput(items=items) if statement.kind in (Kind.PRINT, Kind.WRITE):
            return items
        case nodes.Test(value=tree.Expr() as value) if statement.kind is Kind.IF:
            return [value]
        case nodes.OneLine(nodes.Test(tree.Expr() as value)) if statement.kind is Kind.ONE_LINE_IF:
            return [value]
    return []


def _cut_within(rewrite: Rewrite, expr: tree.Expr) -> int:
    """Gives the height that is left."""
    if rewrite.is_replaced(expr):
        return 0
    parts = []
    if isinstance(expr, tree.Operation):
        parts = expr.operands
    elif isinstance(expr, tree.Apply):
        parts = [argument.value for argument in expr.arguments]
    height = 0
    for part in parts:
        height = max(height, _cut_within(rewrite, part) + 1)
    is_nameable = isinstance(expr, tree.Operation) and expr.operator in _NAMEABLE
    if height < _TALLEST_PIECE or not is_nameable:
        return height
    name = rewrite.unit.new_name("part")
    rewrite.associate(name, rewrite.text(expr))
    rewrite.replace(expr, f" {name} ")
    return 0
