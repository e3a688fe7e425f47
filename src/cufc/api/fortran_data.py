"""Fortran's types, values and descriptors as NumPy's, from the compiler's description of them."""

import ctypes
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

_HEAD = struct.Struct("Pqqibbhq")
_TYPE_CODES = {"i": 1, "b": 2, "f": 3, "c": 4, "V": 5, "S": 6}


def dtype_of(type: Any) -> np.dtype[Any]:
    """NumPy keeps a field's array in C order, so a component of rank 2 has its axes reversed."""
    if isinstance(type, str):
        return np.dtype(type)
    fields = [(name, dtype_of(inner), tuple(shape[::-1])) for name, inner, shape in type["fields"]]
    return np.dtype(fields, align=True)


def value_of(plain: Any, dtype: np.dtype[Any]) -> Any:
    """A named constant, as an array of any rank."""
    if isinstance(plain, dict) and "shape" in plain:
        items = np.array([value_of(item, dtype) for item in plain["items"]], dtype)
        return items.reshape(plain["shape"], order="F")
    if isinstance(plain, dict):
        record = np.zeros((), dtype)
        for name, item in plain["fields"].items():
            record[name] = value_of(item, dtype[name].base).T
        return record
    if isinstance(plain, str):
        plain = plain.encode("latin-1").ljust(dtype.itemsize)
    return np.array(complex(*plain) if isinstance(plain, list) else plain, dtype)


def python_scalar(element: Any, is_logical: bool) -> Any:
    """A derived type stays a NumPy record."""
    if element.dtype.names is not None:
        return element
    value = element.item()
    if isinstance(value, bytes):
        return value.decode(errors="replace").rstrip(" ")
    return bool(value) if is_logical else value


def regular_strides(shape: Sequence[int], strides: Sequence[int], item_bytes: int) -> list[int]:
    """NumPy's mean nothing along a single element, but gfortran finds sizes and gaps by them."""
    regular, packed = [], item_bytes
    for extent, stride in zip(shape, strides, strict=True):
        regular.append(stride if extent > 1 and all(shape) else packed)
        packed *= extent
    return regular


def native_descriptor(
    address: int,
    dtype: np.dtype[Any],
    shape: Sequence[int],
    strides: Sequence[int],
    lower_bounds: Sequence[int] = (),
) -> bytes:
    """gfortran's descriptor. `strides` are in bytes, and lower bounds are 1 unless given."""
    size, lowers = dtype.itemsize, lower_bounds or [1] * len(shape)
    steps = [stride // size for stride in regular_strides(shape, strides, size)]
    axes = list(zip(steps, lowers, shape, strict=True))
    numbers = [number for step, lower, n in axes for number in (step, lower, lower + n - 1)]
    offset = -sum(step * lower for step, lower, _ in axes)
    head = _HEAD.pack(address, offset, size, 0, len(shape), _TYPE_CODES[dtype.kind], 0, size)
    return head + struct.pack(f"{len(numbers)}q", *numbers)


def read_descriptor(
    at: int, rank: int, item_bytes: int, is_pointer: bool
) -> tuple[int, tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    """The address, shape, strides and lower bounds of an allocatable or pointer."""
    if not rank:
        return ctypes.c_void_p.from_address(at).value or 0, (), (), ()
    address, *_, span = _HEAD.unpack(ctypes.string_at(at, _HEAD.size))
    dimensions = list(struct.iter_unpack("3q", ctypes.string_at(at + _HEAD.size, 24 * rank)))
    shape = tuple(max(upper - lower + 1, 0) for _, lower, upper in dimensions)
    unit = span if is_pointer else item_bytes  # only a pointer's span is kept up to date
    strides = tuple(step * unit for step, _, _ in dimensions)
    return address, shape, strides, tuple(lower for _, lower, _ in dimensions)
