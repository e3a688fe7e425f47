"""Reads the caller's bytecode, since __setattr__ is not told that a statement has more targets."""

import dis
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from types import CodeType

_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_ONLY_NAME_VALUES = ("LOAD_", "EXTENDED_ARG", "NOP")


class Store(Enum):
    """How a later assignment to an attribute follows from the present one."""

    SAME_STATEMENT = auto()  # its value is already computed
    DIRECTLY_AFTER = auto()  # nothing but `a.b = c.d` comes between them


@lru_cache(maxsize=16)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


@lru_cache(maxsize=1024)
def stores_after(code: CodeType, offset: int, store: str = "STORE_ATTR") -> dict[int, Store]:
    """By their offsets. There are none unless the instruction at `offset` is a `store` itself."""
    rest = (each for each in _instructions(code) if each.offset >= offset)
    return dict(_stores(rest, store)) if next(rest).opname == store else {}


def _stores(instructions: Iterator[dis.Instruction], store: str) -> Iterator[tuple[int, Store]]:
    depth = floor = 0  # of the stack; what lies below the floor was computed earlier
    is_direct = True
    for each in instructions:
        if each.opcode in _JUMPS or each.is_jump_target:
            return
        if each.opname == "STORE_FAST_LOAD_FAST":
            floor = min(floor, depth - 1)
        unpacks_earlier_value = each.opname.startswith("UNPACK_") and depth == floor
        depth += dis.stack_effect(each.opcode, each.arg)
        if each.opname != store:
            is_direct &= each.opname.startswith(_ONLY_NAME_VALUES)
        elif depth < floor:
            yield each.offset, Store.SAME_STATEMENT
        elif is_direct:
            yield each.offset, Store.DIRECTLY_AFTER
        else:
            return
        floor = depth if unpacks_earlier_value else min(floor, depth)
