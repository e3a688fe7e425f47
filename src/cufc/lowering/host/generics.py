"""Takes specifics for device data out of their generics, where gfortran would call them ambiguous.

    interface scale                       interface scale
      module procedure host, device   →     module procedure host
    end interface                         end interface
                                          interface cufc_call_m_device
                                            procedure device
                                          end interface

cufc resolves each call itself, and names the alias. An alias is public even when its specific
is private.
"""

import hashlib
from collections.abc import Callable

from cufc.ir import host
from cufc.lowering import names
from cufc.lowering.host.unit import verbatim
from cufc.semantics.symbols import (
    DerivedType,
    Generic,
    Procedure,
    Scope,
    Symbol,
    Variable,
    same_type,
)
from cufc.syntax import declarations
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct


def is_taken_out(generic: str, specific: Symbol, listing: Scope | None = None) -> bool:
    """An operator keeps every specific that it can, since cufc may not know an operand's type."""
    if not isinstance(specific, Procedure) or specific.parent.origin:
        return False
    if "(" not in generic:
        return specific.involves_cuda and specific.name != generic
    operator = listing and listing.lookup(generic)
    members = [each for *_, each in operator.specifics] if isinstance(operator, Generic) else []
    twins = [each for each in members if isinstance(each, Procedure) and _agree(each, specific)]
    kept = min(twins, key=lambda twin: twin.involves_cuda, default=specific)
    return specific.involves_cuda and specific is not kept


def _agree(one: Procedure, other: Procedure) -> bool:
    """Whether their dummies have the same types and ranks."""
    return len(one.dummies) == len(other.dummies) and all(
        isinstance(a, Variable)
        and isinstance(b, Variable)
        and same_type(a.type, b.type)
        and a.rank == b.rank
        for a, b in zip(one.dummies, other.dummies, strict=True)
    )


def binding_alias(binding: str) -> str:
    return names.generated("binding", binding)


def lower_interface(
    construct: Construct,
    scope: Scope,
    lower_body: Callable[[Procedure], list[host.Operation]],
    declared: set[tuple[Scope, str]],
) -> list[host.Operation]:
    """`declared` gathers the aliases made so far, as two generics may list one specific."""
    name = declarations.parse_interface_header(construct.header)
    generic, location = name.name if name else "(", construct.header.location
    kept: list[host.Operation] = []
    aliases: list[host.Operation] = []
    members: list[Symbol] = []

    def take_out(specific: str, body: list[host.Operation]) -> None:
        alias = names.alias_of(scope, specific)
        if (scope, alias) not in declared:
            declared.add((scope, alias))
            aliases.extend(
                [
                    host.line(location, f"interface {alias}"),
                    *body,
                    host.line(location, "end interface"),
                ]
            )
            if scope.kind == "module":
                aliases.append(host.line(location, f"public :: {alias}"))

    for node in construct.body:
        if isinstance(node, Construct) and (procedure := scope.interfaces.get(node)):
            members.append(procedure)
            if is_taken_out(generic, procedure, scope):
                take_out(procedure.name, lower_body(procedure))
            else:
                kept += lower_body(procedure)
        elif isinstance(node, Statement) and node.kind == "procedure":
            listed = [
                entity.name.name for entity in declarations.parse_listed_names(node)[1].entities
            ]
            members += map(scope.specific, listed)
            staying = [
                each for each in listed if not is_taken_out(generic, scope.specific(each), scope)
            ]
            for each in listed:
                if each not in staying:
                    take_out(each, [host.line(node.location, f"procedure {each}")])
            if staying:
                rest = host.line(node.location, "procedure " + ", ".join(staying))
                kept.append(verbatim(node) if staying == listed else rest)
        elif isinstance(node, Statement):
            kept.append(verbatim(node))
    if members and all(is_taken_out(generic, member) for member in members):
        kept += [
            host.line(location, text)
            for text in _placeholder(scope, generic, location.line, members[0])
        ]
    assert construct.end
    return [verbatim(construct.header), *kept, verbatim(construct.end), *aliases]


def lower_generic_binding(statement: Statement, type: DerivedType) -> list[host.Operation]:
    name, members = declarations.parse_generic_statement(statement)
    taken = [m.name for m in members if is_taken_out(name.name, _bound_procedure(type, m.name))]
    if not taken:
        return [verbatim(statement)]
    staying = [member.name for member in members if member.name not in taken]
    listed_before = [
        member
        for owner in type.lineage()
        for generic, others in owner.generics.items()
        for member in others
        if "(" not in generic and (owner is not type or generic < name.name)
    ]
    new = [each for each in taken if each not in listed_before]
    lines = [f"generic, public :: {binding_alias(each)} => {each}" for each in new]
    if staying:
        lines.append(f"{statement.text_of(statement.first, name.end)} => {', '.join(staying)}")
    return [host.line(statement.location, text) for text in lines]


def _bound_procedure(type: DerivedType, name: str) -> Symbol:
    owner = next((each for each in type.lineage() if name in each.bindings), type)
    return owner.scope.specific(owner.bindings[name].procedure if name in owner.bindings else name)


def _placeholder(scope: Scope, generic: str, line: int, like: Symbol) -> list[str]:
    """A specific that no call matches, since gfortran cannot export an empty generic.

    Its ranks come from its name, so that two placeholders of one generic are not ambiguous.
    """
    name = names.generated("none", scope.name, generic, str(line))
    ranks = [1 + byte % 7 for byte in hashlib.sha256(name.encode()).digest()[:6]]
    dummies = [f"a{number}" for number in range(len(ranks))]
    shapes = [
        f"{dummy}({','.join('1' * rank)})" for dummy, rank in zip(dummies, ranks, strict=True)
    ]
    keyword = (
        "logical function" if isinstance(like, Procedure) and like.header.result else "subroutine"
    )
    return [
        f"{keyword} {name}({', '.join(dummies)})",
        f"logical(2) :: {', '.join(shapes)}",
        f"end {keyword.split()[-1]}",
    ]
