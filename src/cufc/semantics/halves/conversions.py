"""Writes out the conversions that let host code compute on real(2) in real(4).

That has more than twice the digits, so + - * / and SQRT still round as if only once.
"""

from collections.abc import Callable, Iterator

from cufc.diagnostics import SourceError
from cufc.ir.types import HALF, NUMERIC, REAL, Scalar
from cufc.semantics import resolved, typed
from cufc.semantics.host_queries import is_null
from cufc.semantics.intrinsics import OF_THE_MODEL, Form
from cufc.semantics.symbols import Type, has_halves
from cufc.syntax import tree
from cufc.syntax.kinds import Kind
from cufc.syntax.liberties import Correction

Convert = Callable[[tree.Expr, Scalar], None]  # writes a conversion to REAL or HALF around it

_TAKE_BITS = ("transfer", "move_alloc", "c_f_pointer", "pack", "reshape")
_THROUGH_SINGLE = "use a real(4) variable, and convert by assignment"


def make_explicit(whole: resolved.Statement) -> bool:
    """False if the statement has no real(2) after all."""
    statements = [*resolved.statements_in([whole])]
    if not any(involves_halves(expr) for each in statements for expr in each.expressions()):
        return False
    correction = Correction(whole.source)

    def convert(syntax: tree.Expr, type: Scalar) -> None:
        correction.wrap(syntax, "real(", f",{type.kind})")

    for statement in statements:
        for expr in statement.expressions():
            compute(convert, expr)
        match statement:
            case resolved.Assignment(defined=None):
                store(convert, statement.value, statement.target.type)
            case resolved.GoTo(selector=typed.Expr() as selector):
                store(convert, selector, REAL)
            case resolved.InputOutput() if "fmt" in statement.specifiers:
                for item in leaves(statement.items):
                    _format(convert, item, statement.kind is Kind.READ)
    correction.apply()
    return True


def involves_halves(expr: typed.Expr) -> bool:
    return any(has_halves(node.type) for node in expr.walk())


def is_folded(expr: typed.Expr) -> bool:
    """Whether its value can stand in its place."""
    is_plain = isinstance(expr.type, Scalar) and expr.category in ("integer", "real", "logical")
    return is_plain and expr.value is not None and getattr(expr.type, "kind", 0) <= 8


def is_conversion(expr: typed.Expr) -> bool:
    """One of the two that the host's module has."""
    if not (isinstance(expr, typed.IntrinsicCall) and expr.signature.name == "real"):
        return False
    return expr.type == HALF or (expr.type, expr.arguments["a"].type) == (REAL, HALF)


def leaves(items: list[typed.Expr]) -> Iterator[typed.Expr]:
    for item in items:
        yield from leaves(item.items) if isinstance(item, typed.ImpliedDo) else [item]


def compute(convert: Convert, expr: typed.Expr) -> None:
    """Its text keeps its type."""
    if is_folded(expr) and not isinstance(expr, typed.ImpliedDo):
        return
    for child in expr.children():
        compute(convert, child)
    halves = [child for child in expr.children() if child.type == HALF]
    match expr:
        case typed.Operation() if halves and expr.operator != "()":
            for operand in expr.operands:
                is_exponent = expr.operator == "**" and operand is expr.operands[1]
                if operand.category == "integer" and not is_exponent:
                    convert(operand.syntax, HALF)
                    convert(operand.syntax, REAL)
            _in_single(convert, expr, halves)
        case typed.IntrinsicCall() if halves and not is_conversion(expr):
            name = expr.signature.name
            if name in OF_THE_MODEL and expr.type == HALF:
                message = f"host code cannot take '{name}' of a real(2) variable"
                raise SourceError(expr.location, message, "call it in device code")
            if name not in _TAKE_BITS and expr.signature.form is not Form.INQUIRY:
                _in_single(convert, expr, halves)
        case typed.ArrayConstructor():
            for item in leaves(expr.items):
                store(convert, item, expr.type)
        case typed.StructureConstructor():
            for path, value in expr.components:
                store(convert, value, path[-1].type)
        case typed.Unknown() if halves and not expr.is_call:
            message = f"host code cannot use the real(2) '{halves[0].syntax.text}' here"
            raise SourceError(halves[0].location, message, _THROUGH_SINGLE)


def _in_single(convert: Convert, expr: typed.Expr, halves: list[typed.Expr]) -> None:
    for operand in halves:
        convert(operand.syntax, REAL)
    if expr.type == HALF:
        convert(expr.syntax, HALF)


def store(convert: Convert, value: typed.Expr, wanted: Type | None) -> None:
    if is_null(value):
        return
    if wanted == HALF != value.type and (value.type is None or value.category in NUMERIC):
        convert(value.syntax, HALF)
    elif value.type == HALF != wanted and getattr(wanted, "category", "") in NUMERIC:
        convert(value.syntax, REAL)


def _format(convert: Convert, item: typed.Expr, is_read: bool) -> None:
    """gfortran would take the bits for an integer."""
    if item.type == HALF and not is_read:
        convert(item.syntax, REAL)
    elif has_halves(item.type) or (item.type is None and involves_halves(item)):
        verb = "read" if is_read else "write"
        message = f"host code cannot {verb} '{item.syntax.text}' as text, because of its real(2)"
        raise SourceError(item.location, message, _THROUGH_SINGLE)
