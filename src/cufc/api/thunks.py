"""Hands out the entries of the tables that backends/python/thunks.py writes."""

import ctypes
from collections import deque

from cufc.api.descriptors import word_at

Table = list[str | int]  # its symbol, and its length

_free: dict[tuple[int, str | int], deque[int]] = {}


def _free_in(library: ctypes.CDLL, table: Table) -> deque[int]:
    name, count = table
    if (library._handle, name) not in _free:
        start = ctypes.addressof(ctypes.c_void_p.in_dll(library, str(name)))
        _free.setdefault((library._handle, name), deque(range(start, start + 8 * int(count), 8)))
    return _free[library._handle, name]


def take(library: ctypes.CDLL, table: Table) -> int:
    try:
        return _free_in(library, table).popleft()
    except IndexError:
        raise RuntimeError(
            f"Fortran already has {table[1]} Python functions of this interface, and may have "
            "saved them; pass the same function each time, and let it call the one that changes"
        ) from None


def give_back(library: ctypes.CDLL, table: Table, entry: int) -> None:
    _free_in(library, table).append(entry)


def address_at(entry: int) -> int:
    return word_at(entry)
