"""Procedure pointer components, which hold the procedures of libraries."""

import ctypes
from collections.abc import Iterator
from typing import Any

from cufc.api.objects.types import Catalog, Field

_CHARACTERISTICS = (
    "class", "type", "rank", "memory", "holder", "intent", "form", "passing", "is_optional",
    "is_assumed_shape", "is_polymorphic",
)  # fmt: skip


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


def address_in(catalog: Catalog, symbol: str) -> int:
    return ctypes.cast(getattr(catalog.library._code, symbol, None), ctypes.c_void_p).value or 0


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


def address_of(value: Any, field: Field, title: str) -> int:
    if value is None:
        return 0
    procedure = getattr(value, "__func__", value)
    if not hasattr(procedure, "_targets") or not hasattr(procedure, "_parts"):
        raise TypeError(f"{title} takes a Fortran procedure or None, not {type(value).__name__}")
    interface = field["interface"]
    if interface["kind"] == "procedure":
        wanted = filter(None, [*interface["dummies"], interface["result"]])
        given = (part.described for part in procedure._parts)
        if list(_characteristics(wanted)) != list(_characteristics(given)):
            raise TypeError(f"{title} needs the interface\n{interface['signature']}")
    return int(procedure._targets[1])


def _characteristics(parts: Any) -> Iterator[list[Any]]:
    return ([part.get(key) for key in (*_CHARACTERISTICS, "is_result")] for part in parts)
