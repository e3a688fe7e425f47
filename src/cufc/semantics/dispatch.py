"""Device calls whose callee depends on the caller: dummy procedures and overridden bindings.

Device code has no addresses of procedures. A procedure is translated once for each set of choices
that its callers make, so each such call is a plain one in the end.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from cufc.diagnostics import Location, SourceError
from cufc.semantics import device_forms, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import DerivedType, Opaque, Procedure, Scope, Symbol, Variable
from cufc.syntax.statement import Statement

Absence = Enum("Absence", "ABSENT")

# What a dummy stands for: the procedure that was passed, or the type of the object.
Choice = Procedure | Absence | DerivedType
Choices = dict[Symbol, Choice]


@dataclass(eq=False, repr=False, kw_only=True)
class DummyProcedure(Procedure):
    """The interface through which a dummy procedure is called."""

    dummy: Symbol


def owner_of(symbol: Symbol | None, scope: Scope) -> Procedure | None:
    """The procedure around `scope` of which it is a dummy procedure."""
    if not isinstance(symbol, Procedure | Opaque):
        return None
    around = (each.procedure for each in scope.enclosing() if each.procedure)
    return next((each for each in around if symbol in each.dummies), None)


def interface_of(dummy: Symbol, owner: Procedure, used_at: Location) -> DummyProcedure:
    interface = dummy.interface if isinstance(dummy, Opaque) else dummy
    if owner.is_kernel or not owner.on_device:
        message = f"device code cannot call '{dummy.name}', a procedure that host code passes"
        raise SourceError(used_at, message, "name the device procedure itself in device code")
    if not isinstance(interface, Procedure):
        message = f"the dummy procedure '{dummy.name}' needs an interface in device code"
        raise SourceError(used_at, message, "give it an interface block")
    parts = interface.parent, interface.header, interface.construct, lambda: interface.scope
    return DummyProcedure(dummy.name, *parts, is_interface=True, dummy=dummy)


def takes_procedures(procedure: Procedure) -> bool:
    return not all(isinstance(dummy, Variable) for dummy in _in_reach(procedure))


def is_optional(dummy: Symbol, owner: Procedure) -> bool:
    """For a dummy procedure."""
    statements = (each for each in owner.scope.specification if isinstance(each, Statement))
    return any({"optional", dummy.name} <= {*each.names()} for each in statements)


def bindings_of(type: DerivedType) -> list[Symbol]:
    return [_bound_to(type, name) for each in type.lineage() for name in each.bindings]


def _bound_to(type: DerivedType, name: str) -> Symbol:
    owner = next(each for each in type.lineage() if name in each.bindings)
    bound = owner.scope.specific(owner.bindings[name].procedure)
    return (bound.device_form or bound) if isinstance(bound, Procedure) else bound


def overrides_needed(exprs: Iterable[typed.Expr]) -> list[Procedure]:
    """The device forms that calls may go to, given the objects that are passed."""
    calls = [node for expr in exprs for node in expr.walk() if isinstance(node, typed.Call)]
    names = dict.fromkeys(call.dispatched[1] for call in calls if call.dispatched)
    pairs = (pair for c in calls for pair in zip(c.procedure.dummies, c.arguments, strict=True))
    types = dict.fromkeys(filter(None, (_type_passed(*pair, {}) for pair in pairs)))
    bound = (
        _bound_to(type, name)
        for type in types
        for name in names
        if any(name in each.bindings for each in type.lineage())
    )
    forms = (device_forms.for_device(p, p.parent) for p in bound if isinstance(p, Procedure))
    return [each for each in forms if each.host_form]


def overridden_in(exprs: Iterable[typed.Expr]) -> set[Symbol]:
    """The procedures in whose place a call may run another, given the objects that are passed."""
    calls = (node for expr in exprs for node in expr.walk() if isinstance(node, typed.Call))
    pairs = (pair for c in calls for pair in zip(c.procedure.dummies, c.arguments, strict=True))
    types = {_type_passed(dummy, actual, {}) for dummy, actual in pairs}
    return {
        _bound_to(ancestor, name)
        for type in filter(None, types)
        for ancestor in type.lineage()
        for name in ancestor.bindings
        if _bound_to(ancestor, name) is not _bound_to(type, name)
    }


def callee_of(call: typed.Call, choices: Choices) -> Symbol:
    """That of an absent dummy procedure is its interface."""
    if isinstance(call.procedure, DummyProcedure):
        passed = choices[call.procedure.dummy]
        return passed if isinstance(passed, Procedure) else call.procedure
    if call.dispatched and (type := extension_in(call.dispatched[0], choices)):
        return _bound_to(type, call.dispatched[1])
    return call.procedure


def choices_for(call: typed.Call, choices: Choices) -> tuple[Choice | None, ...]:
    """One for each dummy of the callee, and then for each dummy procedure of its host."""

    def choice(dummy: Symbol, actual: typed.Expr | None) -> Choice | None:
        if isinstance(actual, typed.ProcedureName):
            return choices.get(actual.procedure) or _named_procedure(actual)
        return (
            _type_passed(dummy, actual, choices) if isinstance(dummy, Variable) else Absence.ABSENT
        )

    own = call.procedure.dummies
    of_host = map(choices.get, _in_reach(call.procedure)[len(own) :])
    return (*map(choice, own, call.arguments), *of_host)


def _named_procedure(actual: typed.ProcedureName) -> Procedure:
    named = actual.procedure
    if isinstance(named, Procedure) and not owner_of(named, named.parent):
        return named
    message = f"device code cannot tell which procedure '{actual.syntax.text}' stands for"
    help = "pass a device procedure that is in a module or has an interface block"
    raise SourceError(actual.location, message, help)


def _type_passed(dummy: Symbol, actual: typed.Expr | None, choices: Choices) -> DerivedType | None:
    """To a CLASS dummy, if it is an extension."""
    if not (actual and isinstance(dummy, Variable) and dummy.has(Attribute.POLYMORPHIC)):
        return None
    type = extension_in(actual, choices) or actual.type
    return type if isinstance(type, DerivedType) and type is not dummy.type else None


def within(callee: Procedure, made: Iterable[Choice | None], outside: Choices) -> Choices:
    """The choices that hold in a callee, given those that its call has made."""
    kept = {dummy: choice for dummy, choice in outside.items() if dummy not in callee.dummies}
    return kept | {d: choice for d, choice in zip(_in_reach(callee), made, strict=False) if choice}


def extension_in(expr: typed.Expr, choices: Choices) -> DerivedType | None:
    """Its dynamic type, if that is not the declared one."""
    match expr:
        case typed.Operation(operator="()"):
            return extension_in(expr.operands[0], choices)
        case typed.VariableRef(variable=typed.AssociateName() as name):
            return extension_in(name.selector, choices)
        case typed.VariableRef():
            chosen = choices.get(expr.variable)
            return chosen if isinstance(chosen, DerivedType) else None
        case typed.IntrinsicCall() | typed.ArrayConstructor() | typed.ImpliedDo():
            for part in expr.children():
                is_kept = isinstance(part.type, DerivedType) and part.type is expr.type
                if is_kept and extension_in(part, choices):
                    message = f"device code would lose the extended type of '{part.syntax.text}'"
                    raise SourceError(part.location, message, "pass it on by itself")
    return None


def _in_reach(procedure: Procedure) -> list[Symbol]:
    """Its dummies, and the dummy procedures of the device code around it."""
    host = procedure.parent.procedure if procedure.has_body else None
    of_host = host.dummies if host and host.on_device else []
    return [*procedure.dummies, *(each for each in of_host if not isinstance(each, Variable))]
