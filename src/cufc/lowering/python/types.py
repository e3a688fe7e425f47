"""Describes types, and what all data has in common."""

from typing import Any

from cufc.ir.python import Description
from cufc.ir.types import Scalar
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import (
    DerivedType,
    Type,
    Variable,
)

_CODES = {"integer": "i", "real": "f", "complex": "c", "logical": "i"}


class Unsupported(Exception):
    """The message completes "it cannot be used from Python, because ..."."""


def describe_type(type: Type | None) -> Any:
    if isinstance(type, DerivedType):
        return {"name": type.name, "fields": [_field(type, c) for c in type.components.values()]}
    if type and type.category == "character" and type.kind == 1 and type.length:
        return f"S{type.length}"
    if type is None or type.category == "character" or type.kind > 8:
        raise Unsupported(f"NumPy has no type for {type or 'type(*)'}")
    if type == Scalar("real", 2):
        raise Unsupported("cufc does not pass real(2) to Python")
    if type == Scalar("logical", 1):
        return "b1"
    return f"{_CODES[type.category]}{type.kind * (1 + (type.category == 'complex'))}"


def _field(owner: DerivedType, component: Variable) -> list[Any]:
    if component.holder or component.has(Attribute.PROCEDURE):
        raise Unsupported(f"{owner} has the allocatable or pointer component '{component.name}'")
    return [component.name, describe_type(component.type), fixed_extents(component)]


def fixed_extents(variable: Variable) -> list[int]:
    bounds = bounds_of(variable) if variable.rank else []
    if bounds is None:
        raise Unsupported(f"cufc cannot work out the bounds of '{variable.name}'")
    return [max(upper - lower + 1, 0) for lower, upper in bounds]


def describe_data(variable: Variable) -> Description:
    if variable.has(Attribute.POLYMORPHIC) or variable.rank < 0:
        raise Unsupported(f"'{variable.name}' is polymorphic or has an assumed rank")
    category = getattr(variable.type, "category", "")
    is_text = category == "character" and variable.has(Attribute.DUMMY) and not variable.rank
    return {
        "name": variable.name,
        "type": "text" if is_text else describe_type(variable.type),
        "length": getattr(variable.type, "length", None),
        "spelled": str(variable.type),
        "is_logical": category == "logical",
        "rank": variable.rank,
        "memory": variable.memory.value,
    }
