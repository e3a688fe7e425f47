"""Where gfortran puts the pointer and allocatable components of a type."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache

from cufc.ir import host, runtime
from cufc.ir.types import Scalar, alignment_of, size_of
from cufc.lowering.device.layout import words_of_holder
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.constants import count_of
from cufc.semantics.symbols import DerivedType, Scope, Type, Variable

_WORD = 8


class _Role(IntEnum):
    """As in pointers.h."""

    OTHER = 0
    ALLOCATABLE = 1
    POINTER = 2


@dataclass
class _Shape:
    bytes: int
    alignment: int
    # The offset of each, at any depth, and the rest of its text for pointers.h.
    pointers: list[tuple[int, str]] = field(default_factory=list)
    components: dict[Variable, tuple[int, int]] = field(default_factory=dict)

    @property
    def fields(self) -> str:
        return " ".join(f"{offset} {rest}" for offset, rest in self.pointers)


def place_of(component: Variable, type: Type | None) -> tuple[int, int] | None:
    """Its offset and bytes. None if cufc cannot tell, and then device code cannot use the type."""
    shape = _shape_of(type)
    return shape.components.get(component) if shape else None


def pointers_in(type: Type | None) -> str | None:
    """As pointers.h reads them."""
    shape = _shape_of(type)
    return shape.fields if shape and shape.pointers else None


def bytes_of(type: Type | None) -> int:
    """-1 if cufc cannot tell."""
    shape = _shape_of(type)
    return shape.bytes if shape else -1


def note_extensions(rewrite: Rewrite, scope: Scope) -> None:
    """A clause that names a CLASS object knows only the pointers of its declared type."""
    for type in scope.types.values():
        shape = _shape_of(type)
        if shape and type.parent and not (type.is_abstract or type.is_parameterized):
            mold = rewrite.declare(f"{rewrite.spell(type)}, pointer", "mold")
            nowhere = rewrite.function(runtime.C_PTR, f"{_WORD}_8")  # only its type is looked at
            rewrite.call(runtime.C_F_POINTER, nowhere, host.Data(mold))
            rewrite.call(runtime.NOTE_TYPE, mold, shape.fields)


@lru_cache(maxsize=256)
def _shape_of(type: Type | None) -> _Shape | None:
    if isinstance(type, Scalar):
        return None if _is_of_unknown_length(type) else _Shape(size_of(type), alignment_of(type))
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
    whole.pointers += [(start + offset, rest) for offset, rest in part.pointers]
    whole.bytes, whole.alignment = start + part.bytes, max(whole.alignment, part.alignment)
    return start


def _room_for(component: Variable) -> _Shape | None:
    if component.has(Attribute.PROCEDURE):
        return _pointer(1)
    if component.holder:
        role = _Role.POINTER if component.has(Attribute.POINTER) else _Role.ALLOCATABLE
        return _pointer(words_of_holder(component), role)
    element = _shape_of(component.type)
    bounds = bounds_of(component) if component.rank else []
    if element is None or bounds is None:
        return None
    count = count_of(bounds)
    pointers = element.pointers if count else []
    if pointers and count > 1:
        pointers = [(0, f"{element.bytes} {count} ({element.fields})")]
    return _Shape(count * element.bytes, element.alignment, pointers)


def _pointer(words: int, role: _Role = _Role.OTHER) -> _Shape:
    return _Shape(words * _WORD, _WORD, [(0, f"{words * _WORD} {role:d}")])


def _is_of_unknown_length(type: Type | None) -> bool:
    return isinstance(type, Scalar) and type.category == "character" and type.length is None
