"""Procedure pointer components, which hold Fortran procedures or Python functions."""

import ctypes
from types import MethodType
from typing import Any

from cufc.api.dummies import Call
from cufc.api.forms import dummy_of
from cufc.api.objects.types import Field


class _Symbol(ctypes.Structure):
    _fields_ = (
        ("file", ctypes.c_char_p), ("base", ctypes.c_void_p),
        ("name", ctypes.c_char_p), ("address", ctypes.c_void_p),
    )  # fmt: skip


def symbol_at(address: int) -> str:
    """The linker's name of a procedure, if it has one that is exported."""
    found = _Symbol()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), ctypes.byref(found))
    return str(found.name.decode()) if found.address == address else ""


def read(field: Field, address: int) -> Any:
    """A procedure with the component's interface."""
    interface = field["interface"]
    if not address:
        return None
    if interface["kind"] != "procedure":
        raise AttributeError(f"'{field['name']}' cannot be used from Python: {interface['reason']}")
    # An interface has no symbol, so any stands in until the address takes its place.
    stand_in = interface | {"symbol": interface["trampoline"], "name": field["name"]}
    procedure = field["catalog"].library._make(field["name"], stand_in)
    procedure._targets[1] = address
    procedure._compiled = interface, address
    return procedure


def address_of(value: Any, field: Field, owner: str) -> int:
    """Of a Fortran procedure, or of one that calls a Python function."""
    if value is None:
        return 0
    if "callback" not in field:
        library = field["catalog"].library._code
        field["callback"] = dummy_of(field["setter"]["dummies"][0], owner, library)
    callback = field["callback"]
    is_bound_here = isinstance(value, MethodType) and hasattr(value.__func__, "_compiled")
    taken = callback.take(value.__func__ if is_bound_here else value)
    bound = callback.before(taken, Call([], []))
    callback.abandon(bound)
    return int(callback.slot(bound))
