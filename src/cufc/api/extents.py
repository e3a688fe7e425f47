"""Checks an array against the bounds that its dummy declares, which may name other arguments."""

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from cufc.api.arrays import Array
from cufc.api.dummies import Dummy
from cufc.api.fortran_data import dtype_of, read_descriptor

Values = Sequence[Any]


class PrivateVariable(Exception):
    """A bound or a length needs one, and gfortran exports no symbol for it."""


def _quotient(a: int, b: int) -> int:
    return int(math.copysign(abs(a) // abs(b), a * b)) if b else 0


_UNARY: dict[str, Callable[[int], int]] = {"-": operator.neg, "abs": abs}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "max": max, "min": min,
    "mod": lambda a, b: a - b * _quotient(a, b),
    "**": lambda base, power: base ** min(power, 64) if power >= 0 else int(abs(base) == 1),
}  # fmt: skip
_REDUCTIONS: dict[str, Callable[[Any], Any]] = {
    "count": np.count_nonzero, "sum": np.sum, "product": np.prod, "maxval": np.max, "minval": np.min
}  # fmt: skip


def evaluator(bound: Any, library: ctypes.CDLL) -> Callable[[Values], int]:
    match bound:
        case ["argument", at]:
            return operator.itemgetter(at)
        case ["module" | "field" | "element", *_]:
            read = _reader(bound, library)
            return lambda values: int(read(values))
        case ["size", at, None]:
            return lambda values: values[at].size
        case ["size", at, axis]:
            dimension = evaluator(axis, library)
            return lambda values: values[at].shape[dimension(values) - 1]
        case ["size of held", held, axis]:
            extents, dimension = _extents_of(_reader(held, library)), evaluator(axis, library)
            if axis is None:
                return lambda values: math.prod(extents(values))
            return lambda values: extents(values)[dimension(values) - 1]
        case ["len", at]:
            return lambda values: _length_of(values[at])
        case ["len_trim", at]:
            return lambda values: len(values[at].rstrip(b" "))
        case ["rank", at]:
            return lambda values: len(values[at].shape)
        case [name, array, size] if name in _REDUCTIONS:
            return _reduction(name, _reader(array, library), evaluator(size, library))
        case [name, operand]:
            inner, unary = evaluator(operand, library), _UNARY.get(name, int)
            return lambda values: unary(inner(values))
        case [name, *operands]:
            parts = [evaluator(operand, library) for operand in operands]
            return lambda values: reduce(_BINARY[name], [part(values) for part in parts])
    return lambda values: bound


def _length_of(strings: Any) -> int:
    """Of a string, of an array of them, or of an allocatable or a pointer."""
    if isinstance(strings, Array):
        return strings.dtype.itemsize
    return len(strings) if isinstance(strings, bytes) else int(strings.length)


def _reduction(
    name: str, read: Callable[[Values], Any], size: Callable[[Values], int]
) -> Callable[[Values], int]:
    def reduced(values: Values) -> int:
        elements = read(values).ravel("F")[: size(values)]
        if name == "maxval" and not elements.size:
            return int(np.iinfo(elements.dtype).min)
        return int(_REDUCTIONS[name](elements))

    return reduced


def _extents_of(read: Callable[[Values], Any]) -> Callable[[Values], tuple[int, ...]]:
    """Of an object's allocatable or pointer component, which `read` gives as its descriptor."""

    def extents(values: Values) -> tuple[int, ...]:
        words = read(values)
        address, shape, *_ = read_descriptor(words.ctypes.data, (len(words) - 5) // 3, 1, False)
        if not address:
            raise ValueError("a bound depends on the size of a component that is not allocated")
        return shape

    return extents


def _reader(data: Any, library: ctypes.CDLL) -> Callable[[Values], Any]:
    """Gives host data as NumPy's, with Fortran's order of indices."""
    match data:
        case ["argument", at]:
            return lambda values: np.asarray(values[at])
        case ["module", symbol, type, shape]:
            if not hasattr(library, symbol):
                raise PrivateVariable(f"the private variable '{symbol.rpartition('_MOD_')[2]}'")
            dtype = dtype_of(type)
            memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).in_dll(library, symbol)
            view = np.frombuffer(memoryview(memory), dtype).reshape(shape, order="F")
            return lambda values: view
        case ["field", record, name]:
            owner = _reader(record, library)
            return lambda values: owner(values)[name].T
    _, array, *subscripts = data
    whole, indices = _reader(array, library), [evaluator(each, library) for each in subscripts]
    return lambda values: whole(values)[tuple(index(values) for index in indices)]


def check_for(
    at: int, dummies: Sequence[Dummy], library: ctypes.CDLL
) -> Callable[[Values], None] | None:
    """The last extent may be larger. Any other would change which element an index means."""
    extents = dummies[at].described["extents"]
    known = []
    for axis, bound in enumerate(extents):
        with suppress(PrivateVariable):
            if bound is not None:
                known.append((axis, evaluator(bound, library), axis == len(extents) - 1))

    def check(values: Values) -> None:
        for axis, evaluate, is_last in known if values[at] is not None else ():
            has, needs = values[at].shape[axis], evaluate(values)
            if has < needs or (has > needs > 0 and not is_last):
                raise ValueError(
                    f"{dummies[at].title} needs {'at least ' * is_last}{needs} elements along "
                    f"axis {axis}, but this array has the shape {values[at].shape}"
                )

    return check if known else None
