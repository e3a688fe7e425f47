"""The descriptor of one dummy or result: gfortran's own, or C's in a bind(c) procedure."""

import ctypes
import struct
from typing import Any, NamedTuple

import numpy as np

from cufc.api.fortran_data import native_descriptor, read_descriptor, regular_strides

_C_HEAD = struct.Struct("Pqibbh")  # CFI_cdesc_t
_C_ATTRIBUTES = {"pointer": 0, "allocatable": 1, "": 2}
_C_TYPES = {"i": 1, "b": 2, "f": 3, "c": 4, "S": 5, "V": 6}
_NATIVE_RANK_AND_TYPE, _LOGICAL = 28, 2


class ArrayPlace(NamedTuple):
    """What a descriptor says of where an array lies. It keeps nothing alive."""

    address: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()  # in bytes
    lower_bounds: tuple[int, ...] = ()


def word_at(address: int) -> int:
    return ctypes.c_long.from_address(address).value


def descriptor_for(
    described: dict[str, Any], place: ArrayPlace, dtype: np.dtype[Any], length: int | None = None
) -> ctypes.Array[ctypes.c_char]:
    """`length` is that of a string, for which `dtype` cannot say 0."""
    address, shape, strides, lower_bounds = place
    if described["is_bind_c"]:
        kind = {"c": dtype.itemsize // 2, "S": 1, "V": 0}.get(dtype.kind, dtype.itemsize)
        type = _LOGICAL if described["is_logical"] else _C_TYPES[dtype.kind]
        size, attribute = dtype.itemsize if length is None else length, described["holder"]
        head = _C_HEAD.pack(
            address, size, 1, len(shape), _C_ATTRIBUTES[attribute], type | kind << 8
        )
        steps = regular_strides(shape, strides, dtype.itemsize)
        axes = zip(lower_bounds or [0] * len(shape), shape, steps, strict=True)
        return ctypes.create_string_buffer(head + b"".join(struct.pack("3q", *a) for a in axes))
    packed = bytearray(native_descriptor(address, dtype, shape, strides, lower_bounds))
    if described["is_logical"]:
        packed[_NATIVE_RANK_AND_TYPE + 1] = _LOGICAL
    return ctypes.create_string_buffer(bytes(packed))


def array_place_in(descriptor: int, described: dict[str, Any], item_bytes: int) -> ArrayPlace:
    if described["is_bind_c"]:
        address, _, _, rank, *_ = _C_HEAD.unpack(ctypes.string_at(descriptor, _C_HEAD.size))
        axes = [*struct.iter_unpack("3q", ctypes.string_at(descriptor + _C_HEAD.size, 24 * rank))]
        lower_bounds, extents, strides = (tuple(axis[at] for axis in axes) for at in range(3))
        return ArrayPlace(address, tuple(max(n, 0) for n in extents), strides, lower_bounds)
    if (rank := described["rank"]) < 0:
        rank = ctypes.c_int8.from_address(descriptor + _NATIVE_RANK_AND_TYPE).value
    return ArrayPlace(
        *read_descriptor(descriptor, rank, item_bytes, described["holder"] == "pointer")
    )
