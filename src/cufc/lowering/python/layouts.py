"""Where gfortran puts the components of a type. Python checks the size against the type's table."""

import math
from functools import cache
from typing import NamedTuple

from cufc.lowering.python.types import Unsupported, fixed_extents
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Variable
from cufc.syntax import tree

WORD = 8


class Layout(NamedTuple):
    size: int
    alignment: int
    offsets: dict[str, int]
    lengths: dict[str, int]  # where each deferred length is: after all the components


@cache
def layout_of(type: DerivedType) -> Layout:
    if type.is_parameterized:
        raise Unsupported(f"{type} has parameters")
    end, widest, offsets, lengths = 0, 1, {}, {}
    for name, component in type.components.items():
        size, alignment = room_for(component)
        offsets[name] = end + -end % alignment
        end, widest = offsets[name] + size, max(widest, alignment)
    for name, component in type.components.items():
        if isinstance(component.length, tree.Range) and component.holder:
            lengths[name] = end + -end % WORD
            end = lengths[name] + WORD
    return Layout(end + -end % widest, widest, offsets, lengths)


def holder_bytes(variable: Variable) -> int:
    """An address or a descriptor. CLASS adds its type's table, and CLASS(*) a length too."""
    words = 5 + 3 * variable.rank if variable.rank else 1
    if variable.has(Attribute.POLYMORPHIC):
        words += 1 if variable.type else 2
    return WORD * words


def element_room(variable: Variable) -> tuple[int, int]:
    """The size and the alignment."""
    type = variable.type
    if isinstance(type, DerivedType):
        return layout_of(type)[:2]
    if type is None or (type.category == "character" and type.length is None):
        raise Unsupported(f"cufc cannot work out the size of '{variable.name}'")
    unit = 16 if type.kind == 10 else type.kind
    count = {"character": type.length or 0, "complex": 2}.get(type.category, 1)
    return unit * count, unit


def room_for(component: Variable) -> tuple[int, int]:
    if component.holder:
        return holder_bytes(component), WORD
    size, alignment = element_room(component)
    return size * math.prod(fixed_extents(component)), alignment
