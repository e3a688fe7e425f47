"""Constant values, and arithmetic on them with the precision of their Fortran type."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

from cufc.ir.types import Scalar
from cufc.semantics import precise_functions, reals
from cufc.semantics.reals import WideComplex


@dataclass(frozen=True)
class ArrayValue:
    shape: tuple[int, ...]
    items: list["Value"]  # in array element order


# A dict holds the components of a derived type.
Value = int | float | complex | Decimal | WideComplex | bool | str | ArrayValue | dict[str, Any]
KINDS = (1, 2, 4, 8, 10, 16)
NOT_CONSTANT = (ArithmeticError, ValueError, TypeError, IndexError, KeyError, AttributeError)


def _quotient(a: Any, b: Any) -> Any:
    if isinstance(a, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return reals.quotient(a, b) if isinstance(a, Decimal) else a / b


def negated(value: Any) -> Any:
    return value.copy_negate() if isinstance(value, Decimal) else -value


UNARY: dict[str, Callable[[Any], Any]] = {
    "-": negated,
    "+": lambda value: value,
    ".not.": operator.not_,
    "()": lambda value: value,
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "//": operator.add,
    "==": operator.eq, "/=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
    ".and.": operator.and_, ".or.": operator.or_, ".eqv.": operator.eq, ".neqv.": operator.ne,
}  # fmt: skip


def binary(symbol: str, a: Any, b: Any) -> Any:
    """The operands have one type. `convert` then rounds the result as if it were exact."""
    if isinstance(a, str) and symbol != "//":
        a, b = a.ljust(len(b)), b.ljust(len(a))
    if not isinstance(a, complex | Decimal | WideComplex):
        return _BINARY[symbol](a, b)
    with localcontext(reals.EXACT):
        return _BINARY[symbol](reals.widened(a), reals.widened(b))


def power(kind: int, base: Any, exponent: Any) -> Any:
    if not isinstance(base, int):
        return precise_functions.power(reals.widened(base), reals.widened(exponent), kind)
    if exponent < 0:
        return _quotient(1, base ** (2 - exponent % 2))
    return pow(base, exponent, 1 << 128)


def complex_of(real: Any, imaginary: Any, kind: int) -> complex | WideComplex:
    real, imaginary = reals.rounded(real, kind), reals.rounded(imaginary, kind)
    return WideComplex(real, imaginary) if kind > 8 else complex(real, imaginary)


def convert(value: Any, type: object) -> Any:
    """`value` as an assignment to a variable of `type` would store it."""
    if isinstance(value, ArrayValue):
        return ArrayValue(value.shape, [convert(item, type) for item in value.items])
    if not isinstance(type, Scalar):
        return value
    match type.category:
        case "integer":
            half = 1 << (8 * type.kind - 1)
            return (int(value.real) + half) % (2 * half) - half
        case "real":
            return reals.rounded(value.real, type.kind)
        case "complex":
            return complex_of(value.real, value.imag, type.kind)
        case "logical":
            return bool(value)
    return value if type.length is None else value[: type.length].ljust(type.length)


def elementwise(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    arrays = [operand for operand in operands if isinstance(operand, ArrayValue)]
    if not arrays:
        return function(*operands)
    count = len(arrays[0].items)
    columns = [o.items if isinstance(o, ArrayValue) else [o] * count for o in operands]
    return ArrayValue(arrays[0].shape, [function(*row) for row in zip(*columns, strict=True)])


def items_of(value: Value) -> list[Value]:
    return value.items if isinstance(value, ArrayValue) else [value]


def vector(items: Sequence[Value]) -> ArrayValue:
    return ArrayValue((len(items),), list(items))
