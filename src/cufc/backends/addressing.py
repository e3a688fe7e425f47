"""The offset of an array element, in the form that costs the fewest instructions.

A GPU multiplies 64-bit numbers in several steps, and its compiler does not see that `a(i, j + 1)`
lies next to `a(i, j)`. So an offset is computed in 32 bits where it is known to fit, and otherwise
as a place that neighbours share, and a displacement from it.
"""

from functools import reduce
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX, INTEGER, Scalar, Storage

_NEARBY = 1 << 10  # the largest constant that counts as a step to a neighbour
_SMALL = 1 << 30


class Offset(NamedTuple):
    place: ir.Expr
    displacement: ir.Expr | None = None


def offset_of(element: ir.Element, small: frozenset[ir.Variable] | None) -> Offset:
    """`small` holds the bases and bounds that the launch checks to fit in 32 bits.

    It is None on the CPU, where 32-bit offsets would stop loops from vectorising.
    """
    base, pairs = element.base, list(zip(element.subscripts, element.dimensions, strict=True))
    is_local = isinstance(base.type, Storage)
    if small is not None:
        is_small = base.type.size < _SMALL if isinstance(base.type, Storage) else False
        if is_small or (isinstance(base, ir.Variable) and base in small):
            terms = [
                _times(_narrow_position(s, d.lower, small), _narrow(d.stride)) for s, d in pairs
            ]
            return Offset(_sum(terms, INTEGER))
    shared, apart = [], []
    for subscript, dimension in pairs:
        variable, constant = split(subscript)
        if is_local or isinstance(dimension.stride, ir.Literal):
            variable, constant = subscript, 0
        shared.append(_times(_difference(variable, dimension.lower), dimension.stride))
        apart += [_times(ir.Literal(constant, INDEX), dimension.stride)] if constant else []
    return Offset(_sum(shared, INDEX), _sum(apart, INDEX) if apart else None)


def split(expr: ir.Expr) -> tuple[ir.Expr, int]:
    """`i + 1` as `i` and 1."""
    if isinstance(expr, ir.Operation) and expr.operator in ("+", "-") and len(expr.operands) == 2:
        step = trees.integer_in(expr.operands[1])
        if step is not None and abs(step) <= _NEARBY:
            return expr.operands[0], step if expr.operator == "+" else -step
    return expr, 0


def _plus(expr: ir.Expr, step: int) -> ir.Expr:
    assert expr.type
    if (value := trees.integer_in(expr)) is not None:
        return ir.Literal(value + step, expr.type)
    operands = (expr, ir.Literal(abs(step), expr.type))
    return ir.Operation("+" if step > 0 else "-", operands, expr.type) if step else expr


def _difference(subscript: ir.Expr, lower: ir.Expr) -> ir.Expr:
    assert subscript.type
    if (first := trees.integer_in(lower)) is not None and abs(first) < _SMALL:
        variable, constant = split(subscript)
        return _plus(variable, constant - first)
    if isinstance(subscript, ir.Operation) and subscript.operator == "+":
        if subscript.operands[1:] == (lower,):
            return subscript.operands[0]
    return ir.Operation("-", (subscript, lower), subscript.type)


def _narrow_position(subscript: ir.Expr, lower: ir.Expr, small: frozenset[ir.Variable]) -> ir.Expr:
    first = trees.integer_in(lower)
    if lower in small or (first is not None and abs(first) < _SMALL):
        return _difference(_narrow(subscript), _narrow(lower))
    return _narrow(_difference(subscript, lower))


def _narrow(expr: ir.Expr) -> ir.Expr:
    """The value of an expression that fits in 32 bits."""
    variable, constant = split(expr)
    if constant:
        return _plus(_narrow(variable), constant)
    if (value := trees.integer_in(expr)) is not None and abs(value) < 2 * _SMALL:
        return ir.Literal(value, INTEGER)
    if isinstance(expr, ir.Convert) and expr.value.type == INTEGER:
        return expr.value
    return expr if expr.type == INTEGER else ir.Convert(expr, INTEGER)


def _times(factor: ir.Expr, stride: ir.Expr) -> ir.Expr:
    assert factor.type
    if trees.integer_in(stride) == 1 or trees.integer_in(factor) == 0:
        return factor
    return (
        stride
        if trees.integer_in(factor) == 1
        else ir.Operation("*", (factor, stride), factor.type)
    )


def _sum(terms: list[ir.Expr], type: Scalar) -> ir.Expr:
    kept = [term for term in terms if trees.integer_in(term) != 0] or [ir.Literal(0, type)]
    return reduce(lambda total, term: ir.Operation("+", (total, term), type), kept)
