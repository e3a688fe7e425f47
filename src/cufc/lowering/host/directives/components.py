"""Where gfortran puts the pointer and allocatable components of a type."""

from dataclasses import dataclass, field
from functools import lru_cache
from math import prod

from cufc.ir.types import Scalar
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import DerivedType, Type, Variable

_WORD = 8
_MOST_POINTERS = 512


@dataclass
class _Shape:
    bytes: int
    alignment: int
    pointers: list[tuple[int, int]] = field(default_factory=list)  # offset and bytes, at any depth
    components: dict[Variable, tuple[int, int]] = field(default_factory=dict)


def place_of(component: Variable, type: Type | None) -> tuple[int, int] | None:
    """Its offset and bytes. None if cufc cannot tell, and then device code cannot use the type."""
    shape = _shape_of(type)
    return shape.components.get(component) if shape else None


def pointers_in(type: Type | None) -> str | None:
    """What no transfer may overwrite on the host, as mapped_memory.h reads it."""
    shape = _shape_of(type)
    if not (shape and shape.pointers):
        return None
    return " ".join(f"{offset} {bytes}" for offset, bytes in shape.pointers)


@lru_cache(maxsize=256)
def _shape_of(type: Type | None) -> _Shape | None:
    if isinstance(type, Scalar):
        size = 16 if type.kind == 10 else type.kind
        count = {"complex": 2, "character": type.length}.get(type.category, 1)
        return None if count is None else _Shape(size * count, size)
    if not isinstance(type, DerivedType) or type.needs_parameters:
        return None
    whole = _Shape(0, 1)
    for component in type.components.values():
        if not (shape := _room_for(component)):
            return None
        whole.components[component] = _append(whole, shape), shape.bytes
    for component in type.components.values():
        if component.holder and _is_of_unknown_length(component.type):
            _append(whole, _pointer(1))  # gfortran keeps deferred lengths at the end
    whole.bytes += -whole.bytes % whole.alignment
    return whole


def _append(whole: _Shape, part: _Shape) -> int:
    start = whole.bytes + -whole.bytes % part.alignment
    for offset, bytes in part.pointers:
        if whole.pointers and sum(whole.pointers[-1]) == start + offset:
            whole.pointers[-1] = whole.pointers[-1][0], whole.pointers[-1][1] + bytes
        elif len(whole.pointers) < _MOST_POINTERS:
            whole.pointers.append((start + offset, bytes))
    whole.bytes, whole.alignment = start + part.bytes, max(whole.alignment, part.alignment)
    return start


def _room_for(component: Variable) -> _Shape | None:
    if component.has(Attribute.PROCEDURE):
        return _pointer(1)
    if component.holder:
        words = 5 + 3 * component.rank if component.rank else 1
        if component.has(Attribute.POLYMORPHIC):
            words += 1 if component.type else 2
        return _pointer(words)
    element = _shape_of(component.type)
    bounds = bounds_of(component) if component.rank else []
    if element is None or bounds is None:
        return None
    count = prod(max(upper - lower + 1, 0) for lower, upper in bounds)
    array = _Shape(0, element.alignment)
    for _ in range(min(count, _MOST_POINTERS) if element.pointers else 0):
        _append(array, element)
    array.bytes = count * element.bytes
    return array


def _pointer(words: int) -> _Shape:
    return _Shape(words * _WORD, _WORD, [(0, words * _WORD)])


def _is_of_unknown_length(type: Type | None) -> bool:
    return isinstance(type, Scalar) and type.category == "character" and type.length is None
