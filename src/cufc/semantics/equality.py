"""Tells whether two expressions say the same, by their symbols and not by their spelling."""

from collections.abc import Hashable

from cufc.semantics import typed


def key_of(expr: typed.Expr | None) -> Hashable:
    """Expressions with equal keys have equal values while their operands stay as they are."""
    if expr is None:
        return None
    if isinstance(expr.value, int | float | complex | str):
        return expr.category, expr.value
    match expr:
        case typed.VariableRef():
            return expr.variable
        case typed.ComponentRef():
            return key_of(expr.base), expr.component
        case typed.ComplexPart():
            return key_of(expr.base), expr.name
        case typed.Triplet():
            return ":", key_of(expr.lower), key_of(expr.upper), key_of(expr.stride)
        case typed.Operation(operator="()"):
            return key_of(expr.operands[0])
        case typed.Operation():
            label: Hashable = expr.operator
        case typed.Indexed() | typed.Substring():
            label = type(expr).__name__
        case typed.IntrinsicCall() if not typed.acts(expr):
            label = expr.signature.name, *expr.arguments
        case typed.Call():
            label = expr.procedure, *[actual is None for actual in expr.arguments]
        case typed.StatementFunctionCall():
            label = expr.definition
        case _:
            return expr
    return label, *[key_of(child) for child in expr.children()]


def constant_difference(triplet: typed.Triplet) -> int | None:
    """The 2 of `i-1:i+1`."""

    def split(expr: typed.Expr) -> tuple[Hashable, int]:
        match expr:
            case typed.Operation(
                operator="+" | "-", operands=[rest, typed.Expr(value=int(number))]
            ):
                key, offset = split(rest)
                return key, offset + (number if expr.operator == "+" else -number)
            case typed.Operation(operator="+", operands=[typed.Expr(value=int(number)), rest]):
                key, offset = split(rest)
                return key, offset + number
        return key_of(expr), 0

    if not (triplet.lower and triplet.upper) or typed.makes_calls(triplet):
        return None
    (low_key, low), (high_key, high) = split(triplet.lower), split(triplet.upper)
    return high - low if low_key == high_key else None
