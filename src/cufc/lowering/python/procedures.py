"""Describes a procedure, with its dummies and its result."""

from dataclasses import replace

from cufc.ir.python import Description
from cufc.lowering.host import implicit
from cufc.lowering.python import callbacks, objects, uses
from cufc.lowering.python.dummies import describe_dummy, describe_result
from cufc.lowering.python.types import Unsupported
from cufc.semantics import rules
from cufc.semantics.symbols import (
    Procedure,
    Symbol,
    Variable,
)
from cufc.syntax import declarations
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement, is_name

_DECLARING = (
    Kind.DECLARATION,
    Kind.ATTRIBUTES,
    Kind.DIMENSION,
    Kind.INTENT,
    Kind.OPTIONAL,
    Kind.PROCEDURE,
    Kind.VALUE,
)


def describe_procedure(procedure: Procedure) -> Description:
    if not (procedure.on_host or procedure.is_kernel):
        raise Unsupported("it is a device procedure, which only a kernel can call")
    call = _describe_call(procedure)
    return {
        "kind": "procedure",
        "name": procedure.name.removesuffix("_cufc"),
        "symbol": symbol_of(procedure),
        "is_kernel": procedure.is_kernel,
        "launch_bound": [*rules.launch_bounds_of(procedure), 1024][0],
        "cluster": [*rules.cluster_of(procedure), 1, 1, 1][:3],
        "is_elemental": procedure.is_elemental,
        "default_integer": f"i{procedure.scope.default_kinds.get('integer', 4)}",
        **call,
        "signature": _signature(procedure),
    }


def symbol_of(procedure: Procedure) -> str:
    is_external = procedure.is_interface and "module" not in procedure.header.prefixes
    module = None if is_external else procedure.parent.module
    own_symbol = f"__{module.name}_MOD_{procedure.name}" if module else f"{procedure.name}_"
    return procedure.header.binding or own_symbol


def _describe_call(procedure: Procedure, is_dummy: bool = False) -> Description:
    result = procedure.result
    if is_dummy and not all(isinstance(each, Variable) for each in procedure.dummies):
        raise Unsupported("it has a dummy procedure of its own")
    dummies = [_dummy(each, procedure) for each in procedure.dummies]
    _check_hidden_arguments(dummies)
    return {"dummies": dummies, "result": _result(result, procedure) if result else None}


def _check_hidden_arguments(dummies: list[Description]) -> None:
    """Their order, and whether a derived type has one, depend on the version of gfortran."""
    flagged = [each for each in dummies if each["is_optional"] and each.get("by_value")]
    if flagged and any(each["passing"] == "text" or each.get("has_length") for each in dummies):
        raise Unsupported("it has both a string and an optional VALUE argument")
    if any(
        each["form"] != "address" and not isinstance(each["type"], str) for each in flagged[:-1]
    ):
        raise Unsupported("an optional VALUE argument follows one of a derived type")


def _result(result: Variable, procedure: Procedure) -> Description:
    if objects.is_object(result, procedure):
        return objects.describe_object_result(result, procedure)
    return describe_result(result, procedure)


def _dummy(dummy: Symbol, procedure: Procedure) -> Description:
    if isinstance(dummy, Variable) and objects.is_object(dummy, procedure):
        return objects.describe_object_dummy(dummy, procedure)
    if isinstance(dummy, Variable) and not uses.is_called(dummy, procedure):
        return describe_dummy(dummy, procedure)
    described = callbacks.describe_dummy_procedure(dummy, procedure)
    try:
        return described | {"interface": _interface(dummy, procedure, {procedure})}
    except Unsupported as reason:  # a compiled procedure can still be passed
        return described | {"refusal": str(reason)}


def _interface(dummy: Symbol, procedure: Procedure, seen: set[Procedure]) -> Description:
    if explicit := callbacks.interface_of(dummy):
        return _describe_call(explicit, is_dummy=True)
    mentions = uses.mentions_in(dummy.name, procedure)
    if any(each.follows_call or each.has_brackets for each in mentions):
        return callbacks.inferred_interface(dummy, procedure)
    receivers = (each for each in uses.receivers_of(dummy.name, procedure) if each[1] not in seen)
    found = [_interface(theirs, callee, seen | {callee}) for theirs, callee in receivers]
    is_clear = found and all(each == found[0] for each in found)
    if not is_clear or any(each.get("has_outer_bounds") for each in found[0]["dummies"]):
        raise Unsupported(f"{procedure.name} does not show how it is called")
    return found[0]


def entries_of(procedure: Procedure) -> list[Procedure]:
    """Each ENTRY, as a procedure that shares the declarations."""
    statements = implicit.entries_of(procedure.scope) if procedure.has_body else []
    headers = (declarations.parse_entry(each, procedure.header) for each in statements)
    return [_entry(header, procedure) for header in headers]


def _entry(header: declarations.Header, procedure: Procedure) -> Procedure:
    scope = replace(procedure.scope, symbols=dict(procedure.scope.symbols))
    for name in filter(is_name, (*header.dummies, header.result)):
        undeclared = Variable(name, scope, header.name.location, scope.implicit_type(name))
        scope.symbols.setdefault(name, undeclared)
    return replace(procedure, name=header.name.name, header=header, build_scope=lambda: scope)


def _signature(procedure: Procedure) -> str:
    named = {*procedure.header.dummies, procedure.header.result}
    statements = (node for node in procedure.scope.specification if isinstance(node, Statement))
    declaring = (s for s in statements if s.kind in _DECLARING and not named.isdisjoint(s.names()))
    return "\n  ".join(
        " ".join(s.text.split()) for s in (procedure.header.name.statement, *declaring)
    )
