"""Makes an object refer to data that a shared library has, where it would define its own.

Each object that names a COMMON block, an EQUIVALENCE of a module, or a saved variable of device
code defines it, and the linker keeps one. It does not do that across libraries.
"""

import ctypes
import struct
from collections.abc import Iterator
from pathlib import Path

from cufc.driver.errors import BuildError
from cufc.driver.tools import toolchain

_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SYMBOL_TABLE, _COMMON, _UNDEFINED, _GLOBAL_OBJECT = 2, 0xFFF2, 0, 0x11


def defined_in(library: Path) -> dict[str, int]:
    """The size of each datum and procedure."""
    lines = toolchain.require("nm", ["-DP", "--defined-only", library]).splitlines()
    rows = (line.split() for line in lines)
    return {row[0]: int(row[3], 16) for row in rows if len(row) == 4 and row[1] in "BDTV"}


def refer_to(sizes: dict[str, int], blocks: set[str], object_file: Path) -> None:
    """`blocks` are the symbols of COMMON blocks."""
    content = bytearray(object_file.read_bytes())
    for offset, name in _symbols_in(bytes(content)):
        name_at, _, _, section, _, size = _SYMBOL.unpack_from(content, offset)
        if name in sizes and section == _UNDEFINED and hasattr(ctypes.CDLL(None), name):
            raise BuildError(
                f"Python would take the system's '{name}' for that of a library or a cell that "
                "this one uses; give it another name with BIND(C, NAME=...)"
            )
        if name in sizes and name in blocks and section not in (_COMMON, _UNDEFINED):
            raise BuildError(
                f"the COMMON block '{name.removesuffix('_')}' gets initial values here, but lies "
                "in a library or a cell that this one uses; give them there"
            )
        if name in sizes and (section == _COMMON or name.endswith("_Shadow")):
            if size > sizes[name]:
                raise BuildError(
                    f"the COMMON block '{name.removesuffix('_')}' is larger here than in a "
                    "library or a cell that this one uses; declare it alike in both"
                )
            _SYMBOL.pack_into(content, offset, name_at, _GLOBAL_OBJECT, 0, _UNDEFINED, 0, 0)
    object_file.write_bytes(content)


def _symbols_in(elf: bytes) -> Iterator[tuple[int, str]]:
    """The offset and the name of each that is not local."""
    (start,), (count,) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<H", elf, 0x3C)
    sections = list(_SECTION.iter_unpack(elf[start : start + count * _SECTION.size]))
    for _, kind, _, _, first, size, strings, local_count, _, _ in sections:
        if kind != _SYMBOL_TABLE:
            continue
        for offset in range(first + local_count * _SYMBOL.size, first + size, _SYMBOL.size):
            at = sections[strings][4] + _SYMBOL.unpack_from(elf, offset)[0]
            yield offset, elf[at : elf.index(0, at)].decode(errors="replace")
