"""Describes the variables and named constants of a module."""

from typing import Any

from cufc.ir.python import Description
from cufc.lowering.python.types import Unsupported, describe_data, fixed_extents
from cufc.semantics import names
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of, initial_value
from cufc.semantics.symbols import (
    Variable,
)
from cufc.semantics.values import ArrayValue


def describe_parameter(variable: Variable) -> Description:
    value = initial_value(variable)
    if value is None:
        raise Unsupported("cufc cannot work out its value")
    if isinstance(value, str):
        return {"kind": "text", "value": value.encode("latin-1").decode(errors="replace")}
    return describe_data(variable) | {"kind": "parameter", "value": _plain(value)}


def _plain(value: Any) -> Any:
    match value:
        case ArrayValue():
            return {"shape": value.shape, "items": [_plain(item) for item in value.items]}
        case complex():
            return [value.real, value.imag]
        case dict():
            return {"fields": {name: _plain(item) for name, item in value.items()}}
    return value


def describe_variable(variable: Variable) -> Description:
    if variable.has(Attribute.COMMON, Attribute.EQUIVALENCE):
        raise Unsupported("it is in COMMON or EQUIVALENCE")
    return describe_data(variable) | {
        "kind": "variable",
        "symbol": variable.binding or f"__{variable.scope.name}_MOD_{variable.name}",
        "accessor": names.accessor_of(variable) if variable.memory.device_reaches else "",
        "holder": variable.holder.value if variable.holder else "",
        "shape": [] if variable.holder else fixed_extents(variable),
        "lower_bounds": [lower for lower, _ in (not variable.holder and bounds_of(variable)) or []],
        "is_protected": variable.has(Attribute.PROTECTED),
    }
