"""Checks an array against the bounds that its dummy declares, which may name other arguments."""

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from cufc.api.arguments import Dummy

Values = Sequence[Any]


def _quotient(a: int, b: int) -> int:
    return int(math.copysign(abs(a) // abs(b), a * b)) if b else 0


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "max": max, "min": min,
    "**": lambda base, power: base ** min(power, 64) if power >= 0 else int(abs(base) == 1),
}  # fmt: skip


def _evaluator(bound: Any, library: ctypes.CDLL) -> Callable[[Values], Any]:
    match bound:
        case ["argument", at]:
            return operator.itemgetter(at)
        case ["module", symbol, type]:
            variable = getattr(ctypes, f"c_int{8 * int(type[1:])}").in_dll(library, symbol)
            return lambda values: variable.value
        case ["size", at, None]:
            return lambda values: values[at].size
        case ["size", at, axis]:
            dimension = _evaluator(axis, library)
            return lambda values: values[at].shape[dimension(values) - 1]
        case [name, operand]:
            inner = _evaluator(operand, library)
            return (lambda values: -inner(values)) if name == "-" else inner
        case [name, *operands]:
            parts = [_evaluator(operand, library) for operand in operands]
            return lambda values: reduce(_BINARY[name], [part(values) for part in parts])
    return lambda values: bound


def _is_on_device(bound: Any, dummies: Sequence[Dummy]) -> bool:
    """Reading such a bound would make every launch wait."""
    if not isinstance(bound, list):
        return False
    if bound[0] == "argument":
        return dummies[bound[1]].is_array
    return any(_is_on_device(part, dummies) for part in bound[1:])


def check_for(
    at: int, dummies: Sequence[Dummy], library: ctypes.CDLL
) -> Callable[[Values], None] | None:
    """The last extent may be larger. Any other would change which element an index means."""
    extents = dummies[at].described["extents"]
    known = [
        (axis, _evaluator(bound, library), axis == len(extents) - 1)
        for axis, bound in enumerate(extents)
        if bound is not None and not _is_on_device(bound, dummies)
    ]

    def check(values: Values) -> None:
        for axis, evaluate, is_last in known if values[at] is not None else ():
            has, needs = values[at].shape[axis], evaluate(values)
            if has < needs or (has > needs > 0 and not is_last):
                raise ValueError(
                    f"{dummies[at].title} needs {'at least ' * is_last}{needs} elements along "
                    f"axis {axis}, but this array has the shape {values[at].shape}"
                )

    return check if known else None
