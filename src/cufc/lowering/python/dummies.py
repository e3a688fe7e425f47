"""Describes a dummy or a result that is data.

Its "form" names its class in api/forms.py, and its "passing" how a trampoline hands it over.
"""

from dataclasses import replace

from cufc.ir.python import Description
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import storage
from cufc.lowering.python import uses
from cufc.lowering.python.bounds import dummy_extents, string_length
from cufc.lowering.python.types import Unsupported, describe_data
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import DerivedType, Procedure, Variable
from cufc.syntax import tree

_ADDRESSES = ("c_ptr", "c_devptr", "c_funptr")
_CHARACTER = Scalar("character", 1, 1)


def describe_dummy(dummy: Variable, procedure: Procedure) -> Description:
    described = _data(dummy, procedure)
    if procedure.is_kernel and not dummy.has(Attribute.VALUE) and dummy.memory is Memory.HOST:
        described["memory"] = Memory.DEVICE.value
    # A kernel's stub takes an optional value by reference.
    is_lent = procedure.is_kernel and dummy.has(Attribute.VALUE) and dummy.has(Attribute.OPTIONAL)
    has_descriptor = dummy.is_assumed_shape or dummy.rank < 0 or bool(dummy.holder)
    described |= {
        "intent": Intent.IN.value if is_lent else dummy.intent.value,
        "by_value": dummy.has(Attribute.VALUE) and not is_lent,
        "is_optional": dummy.has(Attribute.OPTIONAL),
        "is_target": dummy.has(Attribute.TARGET, Attribute.POINTER),
        "is_assumed_shape": has_descriptor,
        "is_contiguous": dummy.has(Attribute.CONTIGUOUS, Attribute.ALLOCATABLE)
        or not has_descriptor,
        "extents": [] if has_descriptor else dummy_extents(dummy, procedure),
    }
    if described["is_text"]:
        _check_text(dummy, procedure)
    if dummy.holder and dummy.rank < 0 and (dummy.intent is Intent.OUT or described["is_text"]):
        raise Unsupported(f"no argument would tell the rank of '{dummy.name}'")
    if dummy.holder is Attribute.ALLOCATABLE:
        described["keeps_allocation"] = uses.keeps_allocation(dummy, procedure)
    return described | _form_of_dummy(dummy, described)


def _check_text(dummy: Variable, procedure: Procedure) -> None:
    if procedure.is_kernel:
        raise Unsupported(f"it is a kernel, and its dummy '{dummy.name}' is a string")
    if dummy.memory not in (Memory.HOST, Memory.PINNED):
        raise Unsupported(f"'{dummy.name}' is a string in {dummy.memory.value} memory")
    if dummy.has(Attribute.VALUE) and (dummy.type != _CHARACTER or dummy.has(Attribute.OPTIONAL)):
        raise Unsupported(f"the VALUE string '{dummy.name}' is optional, or is not one character")


def _form_of_dummy(dummy: Variable, described: Description) -> Description:
    has_length = described["is_text"] and not described["is_bind_c"]
    passing = "text" if has_length else "address"
    if described["by_value"]:
        form = "address" if _is_address(dummy) else "scalar"
        return {"form": form, "passing": "value", "has_length": has_length}
    if dummy.holder and described["is_of_kernel"]:
        return {"form": "kernel holder", "passing": passing}
    if dummy.holder:
        return {"form": "holder", "passing": passing}
    if described["is_text"]:
        return {"form": "strings" if dummy.rank else "text", "passing": passing}
    if dummy.rank or described["memory"] != "host":
        return {"form": "any rank" if dummy.rank < 0 else "data", "passing": passing}
    return {"form": "address" if _is_address(dummy) else "scalar", "passing": "reference"}


def describe_result(result: Variable, procedure: Procedure) -> Description:
    described = _data(result, procedure) | {"intent": Intent.OUT.value, "is_result": True}
    is_text = described["is_text"] and not described["is_bind_c"]
    passing = "text" if is_text else "address" if result.rank else "value"
    if storage.is_made_allocatable(result):
        described["holder"] = Attribute.ALLOCATABLE.value
    if is_text and described["length"] is None and not described["is_deferred"]:
        raise Unsupported("Python cannot work out the length of its result; use character(:)")
    if described["holder"]:
        return described | {"form": "holder", "passing": passing, "c_type": "i8"}
    if result.rank:
        if None in (extents := dummy_extents(result, procedure)):
            raise Unsupported("Python cannot work out the shape of its result; make it allocatable")
        return described | {"form": "array result", "passing": passing, "extents": extents}
    form = "text" if is_text else "address" if _is_address(result) else "scalar"
    return described | {"form": form, "passing": passing}


def _is_address(variable: Variable) -> bool:
    type = variable.type
    return isinstance(type, DerivedType) and type.name in _ADDRESSES and bool(type.scope.origin)


def _data(variable: Variable, procedure: Procedure) -> Description:
    """A string has the type of one character, and a length."""
    type = variable.type
    is_text = isinstance(type, Scalar) and (type.category, type.kind) == ("character", 1)
    plain = replace(variable, rank=1, type=_CHARACTER if is_text else type)
    if is_text and variable.holder and not isinstance(variable.length, tree.Range):
        if getattr(type, "length", None) is None:
            raise Unsupported(f"the length of '{variable.name}' is neither constant nor deferred")
    is_pointer = variable.holder is Attribute.POINTER
    return describe_data(plain) | {
        "rank": variable.rank,
        "spelled": str(type),
        "is_text": is_text,
        "length": string_length(variable, procedure) if is_text else None,
        "is_assumed_length": isinstance(variable.length, tree.Star),
        "is_of_kernel": procedure.is_kernel,
        "is_deferred": isinstance(variable.length, tree.Range),
        "is_bind_c": procedure.header.binding is not None,
        "holder": variable.holder.value if variable.holder else "",
        "is_fresh": is_pointer and uses.points_only_to_new_memory(variable, procedure),
    }
