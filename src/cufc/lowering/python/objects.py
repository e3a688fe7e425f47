"""Describes data of derived types: components, module variables, dummies and results."""

from contextlib import suppress
from typing import Any

from cufc.ir.python import Description
from cufc.ir.types import Memory
from cufc.lowering.python.bounds import dummy_extents
from cufc.lowering.python.layouts import WORD, element_room, holder_bytes, layout_of
from cufc.lowering.python.types import Unsupported, describe_type, fixed_extents
from cufc.semantics import names
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import DerivedType, Procedure, Symbol, Variable
from cufc.syntax import tree


def class_key(type: object) -> str:
    """The symbol of its table, if it has a class: CUDA Fortran of the user's defines it."""
    if isinstance(type, DerivedType) and type.scope.is_module and not type.scope.origin:
        return names.made_for_type("vtab", type)
    return ""


def record_of(type: Any) -> Any:
    """Its description for NumPy, or None if NumPy has no such type."""
    with suppress(Unsupported):
        return describe_type(type)
    return None


def describe_field(variable: Variable) -> Description:
    """What says how to read it at an address. "type" is None where only its bytes are known."""
    key = class_key(variable.type)
    is_deferred = bool(variable.holder) and isinstance(variable.length, tree.Range)
    bounds = [] if variable.has(Attribute.DUMMY, Attribute.RESULT) else bounds_of(variable)
    type = None if key else record_of(variable.type)
    if is_deferred and getattr(variable.type, "kind", 0) == 1:
        type = "S"
    return {
        "name": variable.name,
        "class": key,
        "type": type,
        "spelled": str(variable.type or "class(*)"),
        "is_logical": getattr(variable.type, "category", "") == "logical",
        "is_polymorphic": variable.has(Attribute.POLYMORPHIC),
        "rank": variable.rank,
        "memory": variable.memory.value,
        "holder": variable.holder.value if variable.holder else "",
        "is_contiguous": variable.has(Attribute.CONTIGUOUS),
        "shape": [max(upper - lower + 1, 0) for lower, upper in bounds or []],
        "lower_bounds": [lower for lower, _ in bounds or []],
        "bytes": 0 if variable.holder or variable.type is None else element_room(variable)[0],
    }


def describe_object_variable(variable: Variable) -> Description:
    if not variable.holder:
        fixed_extents(variable)
    if variable.memory in (Memory.DEVICE, Memory.CONSTANT) and not record_of(variable.type):
        raise Unsupported("it is device data with allocatable or pointer components")
    assert isinstance(variable.type, DerivedType)
    layout_of(variable.type)
    return describe_field(variable) | {
        "kind": "variable",
        "symbol": names.linker_name_of(variable),
        "accessor": names.accessor_of(variable) if variable.memory.device_reaches else "",
        "is_protected": variable.has(Attribute.PROTECTED),
    }


def is_object(data: Symbol | None, procedure: Procedure) -> bool:
    """Of a dummy or a result. Arrays of records, and records by value, travel as NumPy's."""
    if not isinstance(data, Variable):
        return False
    if data.has(Attribute.POLYMORPHIC) and not data.type_name.strip("*"):
        return not procedure.is_kernel
    if not class_key(data.type):
        return False
    if procedure.is_kernel:
        return not (record_of(data.type) or data.holder or data.has(Attribute.POLYMORPHIC))
    if data.has(Attribute.POLYMORPHIC) or not record_of(data.type):
        return True
    return not (data.rank or data.has(Attribute.VALUE)) and data.memory is Memory.HOST


def describe_object_dummy(dummy: Variable, procedure: Procedure) -> Description:
    if dummy.has(Attribute.VALUE) or dummy.rank < 0:
        raise Unsupported(f"the object '{dummy.name}' has VALUE or an assumed rank")
    is_on_device = dummy.memory is Memory.DEVICE and not procedure.is_kernel
    if is_on_device or (dummy.holder and dummy.memory is not Memory.HOST):
        raise Unsupported(f"the object '{dummy.name}' is {dummy.memory.value} data")
    form = "held object" if dummy.holder else "object"
    if procedure.header.binding and (dummy.holder or dummy.is_assumed_shape):
        raise Unsupported(f"it is bind(c), and '{dummy.name}' has a descriptor")
    is_explicit = dummy.rank and not (dummy.holder or dummy.is_assumed_shape)
    return describe_field(dummy) | {
        "form": "object of kernel" if procedure.is_kernel else form,
        "passing": "address",
        "intent": dummy.intent.value,
        "by_value": False,
        "is_optional": dummy.has(Attribute.OPTIONAL),
        "is_assumed_shape": dummy.is_assumed_shape,
        "is_contiguous": bool(is_explicit) or dummy.has(Attribute.CONTIGUOUS),
        "extents": dummy_extents(dummy, procedure) if is_explicit else [],
        "targets": _targets_of(procedure),
    }


def describe_object_result(result: Variable, procedure: Procedure) -> Description:
    """Its "c_type" is a record that C returns in the same way."""
    is_polymorphic = result.has(Attribute.POLYMORPHIC)
    if result.memory is not Memory.HOST:
        raise Unsupported(f"its result is an object in {result.memory.value} memory")
    extents = dummy_extents(result, procedure) if result.rank and not result.holder else []
    if None in extents:
        raise Unsupported("Python cannot work out the shape of its result; make it allocatable")
    is_hidden_argument = result.rank and not is_polymorphic
    return describe_field(result) | {
        "form": "object result",
        "passing": "address" if is_hidden_argument else "value",
        "c_type": None if is_hidden_argument else _as_c_record([result]),
        "extents": extents,
        "intent": Intent.OUT.value,
        "is_result": True,
        "targets": _targets_of(procedure),
    }


def _targets_of(procedure: Procedure) -> list[int]:
    """The dummies at which it may leave a pointer pointing."""
    return [
        at
        for at, dummy in enumerate(procedure.dummies)
        if isinstance(dummy, Variable) and dummy.has(Attribute.TARGET, Attribute.POINTER)
    ]


def _as_c_record(parts: list[Variable], hidden_lengths: int = 0) -> Description:
    fields: list[Any] = [[part.name, *_as_c_field(part)] for part in parts]
    return {"name": "", "fields": fields + [["length", "i8", []]] * hidden_lengths}


def _as_c_field(part: Variable) -> tuple[Any, list[int]]:
    if part.holder:
        return "i8", [holder_bytes(part) // WORD]
    if isinstance(part.type, DerivedType):
        if (size := layout_of(part.type).size) > 2 * WORD:  # it is returned in memory
            return "i8", [-(-size // WORD)]
        components, lengths = part.type.components.values(), layout_of(part.type).lengths
        return _as_c_record(list(components), len(lengths)), fixed_extents(part)
    return describe_type(part.type), fixed_extents(part)
