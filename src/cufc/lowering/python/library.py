"""Describes a library: the public names of its modules, and its external procedures."""

from collections.abc import Iterator

from cufc.diagnostics import SourceError
from cufc.ir.python import Description
from cufc.lowering.python.classes import describe_classes, modules_behind
from cufc.lowering.python.commons import OVERLAID, describe_commons, describe_overlaid
from cufc.lowering.python.objects import class_key, describe_object_variable, record_of
from cufc.lowering.python.procedures import describe_procedure, entries_of
from cufc.lowering.python.types import Unsupported
from cufc.lowering.python.variables import describe_parameter, describe_variable
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import (
    DerivedType,
    Generic,
    Opaque,
    Procedure,
    Scope,
    ScopeKind,
    Symbol,
    Variable,
    as_type,
)
from cufc.syntax.structure import Construct


def describe(scopes: list[Scope]) -> Description:
    """`scopes` are the program units of all the files."""
    modules = [scope for scope in scopes if scope.kind == ScopeKind.MODULE]
    candidates = {name for module in modules_behind(modules) for name in _names_in(module)}
    externals = [scope.procedure for scope in scopes if scope.procedure]
    externals += [entry for each in externals for entry in entries_of(each)]
    return {
        "modules": {module.name: dict(_members(module, candidates)) for module in modules},
        "procedures": {each.name: _member(each) for each in externals},
        "classes": describe_classes(scopes, _member),
        "commons": describe_commons(scopes),
    }


def _names_in(module: Scope) -> list[str]:
    renamed = (local for used in module.imports for local, _ in used.names)
    return [*module.symbols, *renamed]


def _members(module: Scope, candidates: set[str]) -> Iterator[tuple[str, Description]]:
    for name in sorted(candidates):
        symbol = module.exported(name) if name.isidentifier() else None
        if symbol and (member := _member(symbol)) and not name.startswith("cufc_"):
            yield name.removesuffix("_cufc"), member
    for entry in (entry for each in module.interfaces.values() for entry in entries_of(each)):
        if module.access.get(entry.name, module.access.get("", True)) and (
            member := _member(entry)
        ):
            yield entry.name, member


def _is_abstract(procedure: Procedure) -> bool:
    nodes = procedure.parent.specification if procedure.is_interface else []
    blocks = (node for node in nodes if isinstance(node, Construct))
    return any(
        procedure.construct in block.body and block.header.text.lower().split()[0] == "abstract"
        for block in blocks
    )


def _member(symbol: Symbol) -> Description | None:
    try:
        match symbol:
            case DerivedType() | Generic() if key := class_key(as_type(symbol)):
                return {"kind": "type", "class": key, "type": record_of(as_type(symbol))}
            case Procedure() if _is_abstract(symbol):
                raise Unsupported("it is an abstract interface")
            case Procedure() if not symbol.parent.origin:
                return describe_procedure(symbol)
            case Generic() if specifics := [_member(each) for *_, each in symbol.specifics]:
                usable = [each for each in specifics if each and each["kind"] == "procedure"]
                return {"kind": "generic", "specifics": usable} if usable else specifics[0]
            case Opaque() if symbol.interface:
                raise Unsupported("it is a procedure pointer, or is declared with PROCEDURE")
            case Variable() if symbol.has(*OVERLAID):
                return describe_overlaid(symbol)
            case Variable() if key := class_key(symbol.type):
                if symbol.has(Attribute.PARAMETER):
                    return describe_parameter(symbol) | {"class": key}
                return describe_object_variable(symbol)
            case Variable() if symbol.scope.origin != "runtime":
                return (
                    describe_parameter(symbol)
                    if symbol.has(Attribute.PARAMETER)
                    else describe_variable(symbol)
                )
    except (Unsupported, SourceError) as reason:
        return {"kind": "unsupported", "reason": str(reason)}
    return None
