"""What an operator means for its operands: an intrinsic operation, or a call."""

from contextlib import suppress

from cufc.diagnostics import SourceError
from cufc.ir.types import NUMERIC, Scalar
from cufc.semantics import constants, redefinitions, typed
from cufc.semantics.calls import Calls
from cufc.semantics.intrinsic_calls import promoted
from cufc.semantics.symbols import Scope, Type
from cufc.semantics.typed import unknown
from cufc.semantics.values import NOT_CONSTANT
from cufc.syntax import tree

_COMPARISONS = ("==", "/=", "<", "<=", ">", ">=")


def operation(calls: Calls, syntax: tree.Operation, operands: list[typed.Expr]) -> typed.Expr:
    generic = f"operator({syntax.operator})"
    if redefined := redefinitions.redefinition(calls, syntax, generic, operands):
        return redefined
    ranks = {operand.rank for operand in operands} - {0}
    type = _operation_type(syntax.operator, operands, calls.scope)
    if type and len(ranks - {-1}) <= 1:
        node = typed.Operation(syntax, type, max(ranks, default=0), syntax.operator, operands)
        if operands[0].value is not None and operands[-1].value is not None:
            with suppress(*NOT_CONSTANT):
                node.value = constants.operation(node)
        return node
    with suppress(SourceError):
        if defined := calls.defined(syntax, generic, operands):
            return defined
    described = " and ".join(
        f"{o.type}" + (f" of rank {o.rank}" if o.rank else "") for o in operands
    )
    result = unknown(
        syntax,
        operands,
        f"operator '{syntax.operator}' does not take {described}",
        "convert the operands, or define the operator for them",
    )
    result.is_call = syntax.operator == "%"
    return result


def _operation_type(operator: str, operands: list[typed.Expr], scope: Scope) -> Type | None:
    first, last = operands[0], operands[-1]
    if operator == "()":
        return first.type
    common = promoted(first.type, last.type)
    if not isinstance(common, Scalar):
        return None
    if common.category in NUMERIC and operator in ("+", "-", "*", "/", "**"):
        return common
    if operator in _COMPARISONS:
        is_ordered = common.category not in ("complex", "logical")
        logical = Scalar("logical", scope.default_kinds.get("logical", 4))
        return logical if is_ordered or operator in ("==", "/=") else None
    if common.category == "logical" and operator in (".not.", ".and.", ".or.", ".eqv.", ".neqv."):
        return common
    if operator == "//" and isinstance(first.type, Scalar) and isinstance(last.type, Scalar):
        lengths = (first.type.length, last.type.length)
        total = None if None in lengths else sum(filter(None, lengths))
        return Scalar("character", common.kind, total) if common.category == "character" else None
    return None
