"""Describes a procedure, with its dummies and its result."""

from cufc.ir.python import Description
from cufc.ir.types import Memory
from cufc.lowering.python import objects
from cufc.lowering.python.bounds import dummy_extents
from cufc.lowering.python.types import Unsupported, describe_data
from cufc.semantics import rules
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import (
    Procedure,
    Symbol,
    Variable,
)
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_DECLARING = (
    Kind.DECLARATION,
    Kind.ATTRIBUTES,
    Kind.DIMENSION,
    Kind.INTENT,
    Kind.OPTIONAL,
    Kind.VALUE,
)


def describe_procedure(procedure: Procedure) -> Description:
    if not (procedure.on_host or procedure.is_kernel):
        raise Unsupported("it is a device procedure, which only a kernel can call")
    dummies = [_dummy(each, procedure) for each in procedure.dummies]
    if any(each["type"] == "text" for each in dummies):
        if any(each["is_optional"] and each["by_value"] for each in dummies):
            raise Unsupported("it has both a string and an optional VALUE argument")
    result = procedure.result
    is_object = objects.is_object(result, procedure)
    if (
        result
        and not is_object
        and (result.rank or result.holder or str(result.type).startswith("character"))
    ):
        raise Unsupported("its result is an array, a pointer or a string; use a subroutine")
    is_external = procedure.is_interface and "module" not in procedure.header.prefixes
    module = None if is_external else procedure.parent.module
    own_symbol = f"__{module.name}_MOD_{procedure.name}" if module else f"{procedure.name}_"
    return {
        "kind": "procedure",
        "name": procedure.name.removesuffix("_cufc"),
        "symbol": procedure.header.binding or own_symbol,
        "is_kernel": procedure.is_kernel,
        "launch_bound": [*rules.launch_bounds_of(procedure), 1024][0],
        "cluster": [*rules.cluster_of(procedure), 1, 1, 1][:3],
        "dummies": dummies,
        "result": _result(result, procedure) if result else None,
        "signature": _signature(procedure),
    }


def _result(result: Variable, procedure: Procedure) -> Description:
    if objects.is_object(result, procedure):
        return objects.describe_object_result(result, procedure)
    common = {"intent": Intent.OUT.value, "is_result": True}
    return describe_data(result) | common | {"form": "scalar", "passing": "value"}


def _dummy(dummy: Symbol, procedure: Procedure) -> Description:
    if isinstance(dummy, Variable) and objects.is_object(dummy, procedure):
        return objects.describe_object_dummy(dummy, procedure)
    if not isinstance(dummy, Variable) or dummy.holder:
        raise Unsupported(f"its dummy '{dummy.name}' is allocatable, a pointer or a procedure")
    described = describe_data(dummy)
    is_text = described["type"] == "text"
    if procedure.header.binding and (dummy.is_assumed_shape or is_text):
        raise Unsupported(f"it is bind(c), and '{dummy.name}' has an assumed shape or is a string")
    if is_text and (
        dummy.has(Attribute.VALUE)
        or dummy.intent not in (Intent.UNSPECIFIED, Intent.IN)
        or procedure.is_kernel
    ):
        raise Unsupported(f"the string '{dummy.name}' is not a plain input of host code")
    if dummy.rank and str(described["type"]).startswith("S"):
        raise Unsupported(f"'{dummy.name}' is an array of strings")
    if procedure.is_kernel and not dummy.has(Attribute.VALUE) and dummy.memory is Memory.HOST:
        described["memory"] = Memory.DEVICE.value
    # A kernel's stub takes an optional value by reference.
    is_lent = procedure.is_kernel and dummy.has(Attribute.VALUE) and dummy.has(Attribute.OPTIONAL)
    by_value = dummy.has(Attribute.VALUE) and not is_lent
    if is_text:
        form, passing = "text", "text"
    elif by_value or (not dummy.rank and described["memory"] == "host"):
        form, passing = "scalar", "value" if by_value else "reference"
    else:
        form, passing = "data", "address"
    return described | {
        "form": form,
        "passing": passing,
        "intent": Intent.IN.value if is_lent else dummy.intent.value,
        "by_value": by_value,
        "is_optional": dummy.has(Attribute.OPTIONAL),
        "is_assumed_shape": dummy.is_assumed_shape,
        "is_contiguous": dummy.has(Attribute.CONTIGUOUS) or not dummy.is_assumed_shape,
        "extents": [] if dummy.is_assumed_shape else dummy_extents(dummy, procedure),
    }


def _signature(procedure: Procedure) -> str:
    named = {*procedure.header.dummies, procedure.header.result}
    statements = (node for node in procedure.scope.specification if isinstance(node, Statement))
    declaring = (s for s in statements if s.kind in _DECLARING and not named.isdisjoint(s.names()))
    return "\n  ".join(" ".join(s.text.split()) for s in (procedure.construct.header, *declaring))
