"""Describes a dummy procedure, with the interface by which Fortran calls a Python function."""

from typing import Any

from cufc.diagnostics import SourceError
from cufc.ir.python import Description
from cufc.ir.types import Memory, Scalar
from cufc.lowering.python import uses
from cufc.lowering.python.bounds import ARITHMETIC, dummy_extents
from cufc.lowering.python.types import Unsupported, describe_type
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import Checker
from cufc.semantics.symbols import Opaque, Procedure, Symbol, Type, Variable
from cufc.syntax import declarations, tree
from cufc.syntax.mentions import Mention
from cufc.syntax.statement import Statement


def interface_of(dummy: Symbol | None) -> Procedure | None:
    while isinstance(dummy, Opaque):
        dummy = dummy.interface
    return dummy if isinstance(dummy, Procedure) else None


def describe_dummy_procedure(dummy: Symbol, procedure: Procedure) -> Description:
    """All but its interface."""
    name, interface = dummy.name, interface_of(dummy)
    if name == "*":
        raise Unsupported("it has an alternate return")
    if procedure.is_kernel or _has_attribute(name, "pointer", procedure):
        raise Unsupported(f"its dummy '{name}' is a procedure pointer, or a procedure of a kernel")
    type = getattr(interface.result if interface else dummy, "type", None)
    has_length = getattr(type, "category", "") == "character" and not procedure.header.binding
    return {
        "name": name,
        "form": "procedure",
        "passing": "text" if has_length else "address",
        "length": getattr(type, "length", None) or 0,
        "is_optional": _has_attribute(name, "optional", procedure),
        "may_be_saved": uses.may_be_saved(name, procedure),
    }


def _has_attribute(name: str, attribute: str, procedure: Procedure) -> bool:
    statements = (node for node in procedure.scope.specification if isinstance(node, Statement))
    return any({name, attribute} <= {*each.names()} for each in statements)


def inferred_interface(dummy: Symbol, procedure: Procedure) -> Description:
    """From the calls of one that has none. Outer bounds name the dummies of `procedure`."""
    mentions = [*uses.mentions_in(dummy.name, procedure)]
    calls = [each for each in mentions if each.follows_call or each.has_brackets]
    if uses.has_inner_scopes(procedure):
        raise Unsupported(f"{procedure.name} has a BLOCK, an ASSOCIATE or an internal procedure")
    try:
        first, *others = (_interface_at(each, dummy, procedure) for each in calls)
    except SourceError as error:
        raise Unsupported(str(error)) from None
    for other in others:
        if _without_intents(other) != _without_intents(first):
            raise Unsupported(f"{procedure.name} calls it with arguments of different shapes")
        for mine, theirs in zip(first["dummies"], other["dummies"], strict=True):
            mine["intent"] = mine["intent"] and theirs["intent"]
    is_passed_on = any(not m.name.statement.mentions({"present"}) for m in {*mentions} - {*calls})
    if is_passed_on and any(each.get("has_outer_bounds") for each in first["dummies"]):
        raise Unsupported(
            f"{procedure.name} passes it on, and its arguments do not give its bounds"
        )
    return first


def _without_intents(interface: Description) -> list[Any]:
    return [interface["result"], *(each | {"intent": ""} for each in interface["dummies"])]


def _interface_at(call: Mention, dummy: Symbol, procedure: Procedure) -> Description:
    reference = declarations.parse_reference(call.name)
    arguments = reference.arguments if isinstance(reference, tree.Apply) else []
    actuals = [Checker(procedure.scope).check(each.value) for each in arguments]
    result = None
    if not call.follows_call:
        is_typed_apart = isinstance(dummy, Opaque) and dummy.interface  # procedure(real)
        type = getattr(dummy, "type", None) or procedure.scope.implicit_type(dummy.name)
        result = _number("result", None if is_typed_apart else type)
        result |= {"passing": "value", "is_result": True, "intent": Intent.OUT.value}
    dummies = [_argument(f"argument {at}", each, procedure) for at, each in enumerate(actuals, 1)]
    passed = {
        procedure.dummies.index(each.variable): at
        for at, each in enumerate(actuals)
        if isinstance(each, typed.VariableRef) and each.variable in procedure.dummies
    }
    for array in (each for each in dummies if each["form"] == "data"):
        try:
            array["extents"] = [_in_terms_of(passed, extent) for extent in array["extents"]]
        except KeyError:
            array["has_outer_bounds"] = True
    return {"dummies": dummies, "result": result, "is_inferred": True}


def _in_terms_of(passed: dict[int, int], bound: Any) -> Any:
    """`passed` has the place in the call of each of the caller's dummies."""
    match bound:
        case ["argument", at]:
            return ["argument", passed[at]]
        case [operator, *operands] if operator in ARITHMETIC:
            return [operator, *(_in_terms_of(passed, each) for each in operands)]
        case list():
            raise KeyError
    return bound


def _number(name: str, type: Type | None) -> Description:
    if not isinstance(type, Scalar) or type.category == "character":
        raise Unsupported(f"its {name} is not known to be a number or a logical")
    return {
        "name": name,
        "form": "scalar",
        "passing": "reference",
        "type": describe_type(type),
        "spelled": str(type),
        "is_logical": type.category == "logical",
        "rank": 0,
        "memory": Memory.HOST.value,
    }


def _argument(name: str, actual: typed.Expr, procedure: Procedure) -> Description:
    described = _number(name, actual.type)
    variable = actual.root.variable if isinstance(actual, typed.Designator) else None
    is_input = not variable or variable.has(Attribute.PARAMETER) or variable.intent is Intent.IN
    described["intent"] = Intent.IN.value if is_input else ""
    memory = typed.memory_of(actual)
    if not actual.rank and memory is Memory.HOST:
        return described
    extents = _extents(variable, procedure) if isinstance(actual, typed.VariableRef) else [None]
    if None in extents:
        raise Unsupported(f"the shape of its argument '{actual.syntax.text}' is unknown")
    return described | {
        "form": "data",
        "passing": "address",
        "rank": actual.rank,
        "memory": memory.value.replace("constant", "device"),
        "is_assumed_shape": False,
        "extents": extents,
    }


def _extents(array: Variable | None, procedure: Procedure) -> list[Any]:
    if array is None or array.holder or array.rank < 0:
        return [None]
    if array.is_assumed_shape and array in procedure.dummies:
        return [["size", procedure.dummies.index(array), axis + 1] for axis in range(array.rank)]
    return dummy_extents(array, procedure)
