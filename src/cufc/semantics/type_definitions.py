"""What the statements in the definition of a derived type declare."""

from cufc.diagnostics import Location
from cufc.semantics.attributes import Attribute
from cufc.semantics.entities import declare_entities, define
from cufc.semantics.symbols import (
    Binding,
    DerivedType,
    Scope,
    Variable,
    as_type,
)
from cufc.syntax import declarations
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct


def start(scope: Scope, construct: Construct) -> tuple[DerivedType, Location]:
    """Defines the type by its first statement, which names it there."""
    name, attributes = declarations.parse_type_header(construct.header)
    type = scope.types[construct] = DerivedType(name.name, scope)
    for attribute in attributes:
        if attribute.name == "extends":
            parent = type.parent = as_type(scope.lookup(attribute.detail))
            component = Variable(
                parent.name if parent else attribute.detail, scope, name.location, parent
            )
            type.components[component.name] = component
        elif attribute.name in ("public", "private"):
            scope.access[name.name] = attribute.name == "public"
        type.is_sequence |= attribute.name == "bind"
        type.is_abstract |= attribute.name == "abstract"
    type.needs_parameters = type.parent is not None and type.parent.needs_parameters
    define(scope, name.name, type)
    return type, name.location


def declare_components(type: DerivedType, statement: Statement) -> None:
    if statement.kind == Kind.DECLARATION:
        declaration = declarations.parse_declaration(statement)
        declare_entities(type.scope, type.components, declaration)
        given = {attribute.name for attribute in declaration.attributes}
        has_defaults = all(entity.initial for entity in declaration.entities)
        type.is_parameterized |= "len" in given or "kind" in given
        type.needs_parameters |= "len" in given or ("kind" in given and not has_defaults)
    elif statement.kind == Kind.ATTRIBUTES:
        declare_entities(
            type.scope, type.components, declarations.parse_attribute_statement(statement)
        )
    elif statement.kind == Kind.PROCEDURE:
        interface, declaration = declarations.parse_listed_names(statement)
        for entity in declaration.entities:
            name = entity.name
            type.pointed[name.name] = Binding(interface, _passed_in(declaration))
            type.components[name.name] = Variable(name.name, type.scope, name.location)
            type.components[name.name].attributes |= {Attribute.PROCEDURE, Attribute.POINTER}
    type.is_sequence |= statement.kind == Kind.SEQUENCE


def declare_bindings(type: DerivedType, statement: Statement) -> None:
    if statement.kind == Kind.GENERIC:
        name, members = declarations.parse_generic_statement(statement)
        type.generics.setdefault(name.name, []).extend(member.name for member in members)
    elif statement.kind == Kind.PROCEDURE:
        interface, declaration = declarations.parse_listed_names(statement)
        given = {attribute.name for attribute in declaration.attributes}
        for entity in declaration.entities:
            target = entity.initial.text.lower() if entity.initial else interface
            type.bindings[entity.name.name] = Binding(
                target or entity.name.name, _passed_in(declaration), "non_overridable" in given
            )
    type.has_final |= statement.kind == Kind.FINAL


def _passed_in(declaration: declarations.Declaration) -> str | None:
    passing = {attribute.name: attribute.detail for attribute in declaration.attributes}
    return None if "nopass" in passing else passing.get("pass", "")


def complete_earlier_types(type: DerivedType) -> None:
    """A component may point to a type that is defined later."""
    for earlier in type.scope.types.values():
        for component in earlier.components.values():
            is_waiting = component.type is None and component.holder
            if is_waiting and component.type_name == type.name:
                component.type = type
