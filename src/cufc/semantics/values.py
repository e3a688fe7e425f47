"""Constant values, and arithmetic on them with the precision of their Fortran type."""

import math
import operator
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cufc.ir.types import Scalar


@dataclass(frozen=True)
class ArrayValue:
    shape: tuple[int, ...]
    items: list["Value"]  # in array element order


# A dict holds the components of a derived type.
Value = int | float | complex | bool | str | ArrayValue | dict[str, Any]
KINDS = (1, 2, 4, 8, 10, 16)
NOT_CONSTANT = (ArithmeticError, ValueError, TypeError, IndexError, KeyError, AttributeError)


def _truncated_quotient(a: Any, b: Any) -> Any:
    if isinstance(a, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return a / b


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent < 0:
            return _truncated_quotient(1, base ** (2 - exponent % 2))
        return pow(base, exponent, 1 << 128)
    return base**exponent if isinstance(base, complex) else math.pow(base, exponent)


UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    ".not.": operator.not_,
    "()": lambda value: value,
}
BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _truncated_quotient,
    "**": _power, "//": operator.add,
    "==": operator.eq, "/=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
    ".and.": operator.and_, ".or.": operator.or_, ".eqv.": operator.eq, ".neqv.": operator.ne,
}  # fmt: skip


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
            return _rounded(float(value.real), type.kind)
        case "complex":
            return complex(_rounded(value.real, type.kind), _rounded(value.imag, type.kind))
        case "logical":
            return bool(value)
    return value if type.length is None else value[: type.length].ljust(type.length)


def _rounded(value: float, kind: int) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0]) if kind == 4 else float(value)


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
