"""Tells the runtime where data keeps the memory that it owns, for runtime/python/owned_parts.cpp.

A plan is a row of numbers that describe records, of which the first is the data itself:

    record    bytes, the number of its parts, and the parts
    part      offset, `Form`, rank (or count, if embedded), its record or -1, and 1 if it is CLASS

Pointers own nothing, so they are no parts.
"""

from collections.abc import Container, Iterable
from enum import IntEnum
from math import prod

from cufc.ir.types import Memory
from cufc.lowering.python.layouts import layout_of
from cufc.lowering.python.objects import class_key
from cufc.lowering.python.types import Unsupported, fixed_extents
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Scope, Type, Variable


class Form(IntEnum):
    EMBEDDED = 0
    HOST_ALLOCATABLE = 1
    CUDA_ALLOCATABLE = 2


def has_known_parts(type: Type | None) -> bool:
    """Whether it has allocatable components, and cufc knows where."""
    if not (isinstance(type, DerivedType) and type.owns_memory) or type.scope.origin:
        return False
    try:
        return bool(layout_of(type))
    except Unsupported:
        return False


def plan_of_allocatable(variable: Variable, borrowers: Container[object]) -> str:
    planner = _Planner(borrowers)
    return planner.plan([0, 1, *planner.part(variable, 0)])


def plan_of_type(type: DerivedType, borrowers: Container[object] = ()) -> str:
    return _Planner(borrowers, type).plan([])


def plans_by_table(modules: Iterable[Scope]) -> dict[str, str]:
    """For each type that a polymorphic object may turn out to have."""
    types = (type for module in modules for type in module.types.values())
    return {
        class_key(type): plan_of_type(type)
        for type in types
        if class_key(type) and has_known_parts(type)
    }


class _Planner:
    def __init__(self, borrowers: Container[object], type: DerivedType | None = None) -> None:
        self._borrowers = borrowers
        self._records = [type]  # None stands for an allocatable variable

    def plan(self, numbers: list[int]) -> str:
        for type in self._records:  # which grows meanwhile
            numbers += self._record(type) if type else []
        return " ".join(map(str, numbers))

    def part(self, variable: Variable, offset: int) -> list[int]:
        """Empty if it owns nothing."""
        if variable.has(Attribute.POINTER, Attribute.PROCEDURE) or variable in self._borrowers:
            return []
        record = self._index_of(variable.type)
        if not variable.holder:
            if record < 0:
                return []
            return [offset, Form.EMBEDDED, prod(fixed_extents(variable)), record, 0]
        form = Form.HOST_ALLOCATABLE if variable.memory is Memory.HOST else Form.CUDA_ALLOCATABLE
        return [offset, form, variable.rank, record, int(variable.has(Attribute.POLYMORPHIC))]

    def _record(self, type: DerivedType) -> list[int]:
        layout = layout_of(type)
        found = (self.part(each, layout.offsets[name]) for name, each in type.components.items())
        parts = [*filter(None, found)]
        return [layout.size, len(parts), *(number for part in parts for number in part)]

    def _index_of(self, type: Type | None) -> int:
        if not (isinstance(type, DerivedType) and has_known_parts(type)):
            return -1
        if type not in self._records:
            self._records.append(type)
        return self._records.index(type)
