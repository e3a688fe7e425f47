"""Describes each derived type as a class: its components, its methods and its constructor."""

from collections.abc import Callable, Iterable
from copy import deepcopy

from cufc.diagnostics import SourceError
from cufc.ir.python import Description
from cufc.ir.types import Memory
from cufc.lowering.python.layouts import layout_of, room_for
from cufc.lowering.python.objects import class_key, describe_field, record_of
from cufc.lowering.python.types import Unsupported
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Binding, DerivedType, Generic, Scope, Symbol, Variable
from cufc.syntax import declarations, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct

Describer = Callable[[Symbol], Description | None]
_ASSIGNMENT = "assignment(=)"


def modules_behind(scopes: Iterable[Scope]) -> list[Scope]:
    """The modules among them, and those of other libraries that they use."""
    modules = [scope for scope in scopes if scope.is_module]
    for module in modules:
        used = dict.fromkeys(each.module for each in module.imports)
        modules += [each for each in used if each not in modules and not each.origin]
    return modules


def describe_classes(scopes: Iterable[Scope], member: Describer) -> Description:
    """By their keys. `member` describes a procedure or a generic."""
    return {
        class_key(type): _class(type, construct, member)
        for module in modules_behind(scopes)
        for construct, type in module.types.items()
    }


def _class(type: DerivedType, construct: Construct, member: Describer) -> Description:
    private = _given("private", construct.body) | _given("private", construct.contained)
    try:
        layout = layout_of(type)
        components = [
            describe_field(component)
            | {"offset": layout.offsets[name], "length_offset": layout.lengths.get(name)}
            | {"room": room_for(component)[0]}
            | (_procedure_pointer(type, name, member) if name in type.pointed else {})
            for name, component in type.components.items()
        ]
    except (Unsupported, SourceError) as reason:
        return {"name": type.name, "reason": str(reason)}
    generic = type.scope.lookup(type.name)
    deferred = _given("deferred", construct.contained)
    unbound = _unbound_assignments(type, member)
    assignments = [*type.generics.get(_ASSIGNMENT, ()), *unbound]
    return {
        "name": type.name,
        "module": type.scope.name,
        "parent": class_key(type.parent),
        "size": layout.size,
        "record": record_of(type),
        "is_abstract": type.is_abstract,
        "needs_destroying": type.needs_destroying,
        "is_copied_in_parts": bool(unbound) or _is_copied_in_parts(type),
        "is_ended_in_parts": not type.has_final and _is_ended_wrongly(type),
        "has_pointers": any(
            each.has(Attribute.POINTER, Attribute.POLYMORPHIC) for each in type.nested_components()
        ),
        "host_reads_cuda_data": any(
            each.memory not in (Memory.HOST, Memory.DEVICE) or each.has(Attribute.POLYMORPHIC)
            for each in type.reachable_components()
        ),
        "components": components,
        "private": sorted(private),
        "bindings": {
            name: _bound(type, binding, member, is_deferred=name in deferred)
            for name, binding in type.bindings.items()
        }
        | unbound,
        "generics": type.generics | ({_ASSIGNMENT: assignments} if assignments else {}),
        "constructor": member(Generic(type.name, generic.members))
        if isinstance(generic, Generic)
        else None,
    }


def _unbound_assignments(type: DerivedType, member: Describer) -> Description:
    """As bindings. Without them, a copy would share what the type's finalizer frees."""
    generic = type.scope.lookup(_ASSIGNMENT) if type.has_final else None
    specifics = [member(each) for *_, each in getattr(generic, "specifics", ())]
    return {
        f"assignment {number}": each | {"passed": each["dummies"][0]["name"]}
        for number, each in enumerate(specifics)
        if each and each["kind"] == "procedure"
        if each["dummies"][0].get("class") == class_key(type)
    }


def _is_copied_in_parts(type: DerivedType) -> bool:
    """Whether the routine in its table may copy it wrongly; see api/objects/copying.py."""
    owned = _owned_by(type)
    types = {type, *(each.type for each in owned if isinstance(each.type, DerivedType))}
    return any(
        each.has(Attribute.POLYMORPHIC) or (each.rank and isinstance(each.length, tree.Range))
        for each in owned
    ) or any(
        _ASSIGNMENT in each.generics or any(part.type is each for part in _owned_by(each))
        for each in types
    )


def _is_ended_wrongly(type: DerivedType, is_in_array: bool = False) -> bool:
    """By the routine in its table; see api/objects/ending.py."""
    for each in type.components.values():
        inner = each.type if isinstance(each.type, DerivedType) else None
        if each.holder is Attribute.ALLOCATABLE:
            if is_in_array and (inner or each.has(Attribute.POLYMORPHIC)):
                return True
        elif inner and not each.holder and _is_ended_wrongly(inner, is_in_array or each.rank > 0):
            return True
    return False


def _owned_by(type: DerivedType) -> list[Variable]:
    return [each for each in type.nested_components() if not each.has(Attribute.POINTER)]


def _procedure_pointer(type: DerivedType, name: str, member: Describer) -> Description:
    """Assigning to it is like passing a procedure to a "setter" that saves it."""
    interface = _bound(type, type.pointed[name], member)
    dummy: Description = {
        "name": name,
        "form": "procedure",
        "passing": "address",
        "is_optional": False,
        "may_be_saved": True,
    }
    if interface["kind"] == "procedure":
        dummy["interface"] = deepcopy({key: interface[key] for key in ("dummies", "result")})
    else:
        dummy["refusal"] = interface["reason"]
    setter = {"kind": "procedure", "symbol": "", "dummies": [dummy], "result": None}
    return {"interface": interface, "setter": setter}


def _bound(
    type: DerivedType, binding: Binding, member: Describer, is_deferred: bool = False
) -> Description:
    described = member(type.scope.specific(binding.procedure)) if binding.procedure else None
    if is_deferred:
        return {"kind": "deferred"}
    if described is None:
        return {"kind": "unsupported", "reason": "cufc knows no interface for it"}
    passed = binding.passed
    if passed == "" and described["kind"] == "procedure":
        passed = described["dummies"][0]["name"]
    return described | {"passed": passed}


def _given(attribute: str, nodes: Iterable[object]) -> set[str]:
    """The names that have it, in one part of a type's definition."""
    found, is_default = set(), False
    for statement in (node for node in nodes if isinstance(node, Statement)):
        if statement.kind == Kind.GENERIC:
            names = [declarations.parse_generic_statement(statement)[0]]
            attributes = declarations.attributes_of_generic(statement)
        elif statement.kind in (Kind.DECLARATION, Kind.PROCEDURE):
            declaration = (
                declarations.parse_declaration(statement)
                if statement.kind == Kind.DECLARATION
                else declarations.parse_listed_names(statement)[1]
            )
            names, attributes = [each.name for each in declaration.entities], declaration.attributes
        else:
            is_default |= statement.kind == Kind.PRIVATE and attribute == "private"
            continue
        given = {each.name for each in attributes}
        if attribute in given or (is_default and "public" not in given):
            found |= {each.name for each in names}
    return found
