"""Describes a kernel to runtime/python/launchers.cpp, which makes its plain launches."""

import ctypes
import struct
import sys
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_long, c_void_p, py_object
from functools import cache, reduce
from types import FrameType
from typing import Any

from cufc.api import callers, runtime
from cufc.api.arguments import Data, Scalar
from cufc.api.arrays import Array
from cufc.api.descriptors import ArrayPlace, descriptor_for
from cufc.api.dummies import Dummy
from cufc.api.exchange import TYPE_CODES
from cufc.api.signatures import address_in
from cufc.api.streams import Stream

# A build without the GIL, or one that traces references, lays its objects out in another way.
HAS_STABLE_ABI = sys.implementation.name == "cpython" and object.__basicsize__ == 16

_LAUNCHER = struct.Struct("4P2q")
_KINDS = ("array", "i", "f", "c", "b")
_OPERATIONS = (
    "number",
    "argument",
    "size",
    "extent",
    "+",
    "-",
    "*",
    "/",
    "mod",
    "**",
    "max",
    "min",
)
_END_OF_BOUNDS = -1


class _Parameter(ctypes.Structure):
    _fields_ = (
        ("kind", c_long), ("offset", c_long), ("is_optional", c_long),
        ("dtype", py_object), ("bytes", c_long), ("alignment", c_long), ("dlpack_code", c_long),
        ("numpy_type", py_object), ("follows_flag", c_long),
        ("dummy", py_object), ("rank", c_long), ("is_contiguous", c_long),
        ("takes_foreign", c_long), ("model", c_char_p),
    )  # fmt: skip


class Plan(ctypes.Structure):
    _fields_ = (
        ("start", c_void_p), ("parameters", POINTER(_Parameter)), ("count", c_long),
        ("slot_bytes", c_long), ("bounds", POINTER(c_long)), ("is_withdrawn", c_long),
    )  # fmt: skip


class _NeedsPython(Exception):
    pass


def plan_for(dummies: Sequence[Dummy], slot_bytes: int) -> Plan | None:
    """None if every launch needs Python."""
    if not HAS_STABLE_ABI:
        return None
    try:
        parameters = (_Parameter * len(dummies))(*map(_parameter, dummies))
        bounds = [word for dummy in dummies if dummy.is_array for word in _checks(dummy)]
    except _NeedsPython:
        return None
    start = address_in(runtime.library(), "cufc_python_launch")
    code = (c_long * (len(bounds) + 1))(*bounds, _END_OF_BOUNDS)
    return Plan(start, parameters, len(dummies), slot_bytes, code)


def launcher(
    plan: Plan, head: bytes, stream: Stream, used: set[Stream], in_python: Callable[..., None]
) -> Callable[..., None]:
    """It does what `in_python` would, which adds a non-blocking stream to `used`."""
    addresses = ctypes.addressof(plan), id(in_python), id(stream), id(used) * stream.is_non_blocking
    packed = _LAUNCHER.pack(*addresses, stream.handle, len(head)) + head
    made: Callable[..., None] = _new_launcher()((packed, plan, in_python, stream, used))
    return made


def call_with_objects(name: str, *objects: object) -> None:
    ctypes.PYFUNCTYPE(None, *[py_object] * len(objects))((name, runtime.library()))(*objects)


@cache
def _new_launcher() -> Any:
    prepare = "cufc_python_prepare_launchers"
    call_with_objects(prepare, Array, FrameType, callers.text_for, runtime.fail)
    return ctypes.PYFUNCTYPE(py_object, py_object)(("cufc_python_launcher", runtime.library()))


def _parameter(dummy: Dummy) -> _Parameter:
    if type(dummy) is not Data and type(dummy) is not Scalar:
        raise _NeedsPython
    described, dtype = dummy.described, dummy.dtype
    kind = "array" if dummy.is_array else "b" if described["is_logical"] else dtype.kind
    if kind not in _KINDS or not dummy.is_given:
        raise _NeedsPython
    parameter = _Parameter(
        _KINDS.index(kind), described["offset"], dummy.is_optional,
        dtype, dtype.itemsize, dtype.alignment, TYPE_CODES.get(dtype.kind, -1), dtype.type,
    )  # fmt: skip
    if not dummy.is_array:
        parameter.follows_flag = dummy.is_optional or not described["by_value"]
        return parameter
    parameter.dummy, parameter.rank = dummy, described["rank"]
    parameter.is_contiguous = described["is_contiguous"]
    # The runtime writes only gfortran's own descriptors.
    has_c_descriptor = described["is_assumed_shape"] and described["is_bind_c"]
    is_plain = described["memory"] == "device" and dtype.itemsize > 0
    parameter.takes_foreign = is_plain and not has_c_descriptor
    if described["is_assumed_shape"] and parameter.takes_foreign:
        ones = (1,) * described["rank"]
        parameter.model = descriptor_for(described, ArrayPlace(0, ones, ones), dtype).raw
    return parameter


def _checks(dummy: Dummy) -> list[int]:
    extents, words = dummy.described["extents"], []
    for axis, bound in enumerate(extents):
        if bound is not None:
            words += [dummy.position, axis, axis == len(extents) - 1, *_compiled(bound)]
    return words


def _compiled(bound: Any) -> list[int]:
    """A tree of lowering/python/bounds.py, in prefix notation."""
    code = _OPERATIONS.index
    match bound:
        case int():
            return [code("number"), bound]
        case ["argument", at] | ["size", at, None]:
            return [code(bound[0]), at]
        case ["size", at, axis]:
            return [code("extent"), at, *_compiled(axis)]
        case ["-", operand]:
            return _compiled(["-", 0, operand])
        case ["abs", operand]:
            return _compiled(["max", operand, ["-", operand]])
        case ["+" | "*" | "()" | "int", operand]:
            return _compiled(operand)
        case [name, first, *others] if name in _OPERATIONS:
            parts = map(_compiled, others)
            return reduce(lambda left, right: [code(name), *left, *right], parts, _compiled(first))
    raise _NeedsPython
