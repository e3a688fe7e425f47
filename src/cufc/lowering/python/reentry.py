"""What a library's procedures may do around the call of a Python function."""

from math import prod

from cufc.ir.python import Description, procedures_in
from cufc.ir.types import Memory
from cufc.lowering.python import uses
from cufc.lowering.python.commons import all_scopes
from cufc.lowering.python.procedures import symbol_of
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import DerivedType, Generic, Procedure, Scope, Variable
from cufc.syntax.kinds import Kind
from cufc.syntax.structure import statements_in

_MOST_BYTES_ON_STACK = 65536  # gfortran's -fmax-stack-var-size


def annotate(
    library: Description, units: list[Scope], is_all_seen: bool, is_reentrant: bool
) -> None:
    """`is_all_seen` says that the library has no code but `units`."""
    procedures = [*procedures_in(library)]
    dummies = [d for each in procedures for d in each["dummies"] if d["form"] == "procedure"]
    if not dummies:
        return
    has_pointers = _has_procedure_pointers(units)
    for dummy in dummies:
        dummy["may_be_saved"] &= has_pointers or not is_all_seen
    reached = {} if is_reentrant else _static_locals_reached(units, has_pointers)
    by_symbol = {symbol_of(procedure): names for procedure, names in reached.items()}
    for procedure in procedures:
        procedure["may_call_python"] = True
        procedure["static_locals"] = by_symbol.get(procedure["symbol"], [])


def _has_procedure_pointers(units: list[Scope]) -> bool:
    for scope in all_scopes(units):
        nodes = (*scope.specification, *scope.execution)
        for statement in (each for node in nodes for each in statements_in(node)):
            if statement.kind is Kind.POINTER or statement.mentions({"c_funloc", "loc"}):
                return True
            if statement.mentions({"pointer"}) and statement.mentions({"procedure", "external"}):
                return True
    return False


def _static_locals_reached(units: list[Scope], has_pointers: bool) -> dict[Procedure, list[str]]:
    """Those procedures that must not be entered twice, for each that may call them."""
    scopes = [*all_scopes(units)]
    procedures = [scope.procedure for scope in scopes if scope.procedure]
    reached: dict[Procedure, list[str]] = {}
    for procedure in filter(_has_static_locals, procedures):
        if has_pointers or not all(_is_data(each, procedure) for each in procedure.dummies):
            for caller in _callers_of(procedure, procedures, scopes):
                reached.setdefault(caller, []).append(procedure.name)
    return reached


def _is_data(dummy: object, procedure: Procedure) -> bool:
    return isinstance(dummy, Variable) and not uses.is_called(dummy, procedure)


def _has_static_locals(procedure: Procedure) -> bool:
    lasting = (Attribute.DUMMY, Attribute.RESULT, Attribute.COMMON, Attribute.PARAMETER)
    return "recursive" not in procedure.header.prefixes and any(
        each.memory is Memory.HOST
        and not (each.is_saved or each.has(*lasting))
        and _bytes_of(each) > _MOST_BYTES_ON_STACK
        for each in procedure.scope.variables()
    )


def _bytes_of(variable: Variable) -> int:
    bounds, type = bounds_of(variable) if variable.rank else [], variable.type
    if variable.holder or bounds is None or type is None:
        return 0
    if isinstance(type, DerivedType):
        size = sum(max(_bytes_of(each), 8) for each in type.components.values())
    else:
        size = type.kind * (type.length or 1) * (2 if type.category == "complex" else 1)
    return size * prod(max(upper - lower + 1, 0) for lower, upper in bounds)


def _callers_of(
    callee: Procedure, procedures: list[Procedure], scopes: list[Scope]
) -> list[Procedure]:
    """By the names that they mention. It is one of them."""
    found = [callee]
    for procedure in found:
        names = _names_for(procedure.name, scopes)
        found += [p for p in procedures if p not in found and any(uses.statements_with(names, p))]
    return found


def _names_for(name: str, scopes: list[Scope]) -> set[str]:
    names = {name}
    for scope in scopes:
        names |= {local for used in scope.imports for local, remote in used.names if remote == name}
        generics = (each for each in scope.symbols.values() if isinstance(each, Generic))
        names |= {each.name for each in generics if any(name == m for _, m in each.members)}
        for type in scope.types.values():
            bound = {key for key, binding in type.bindings.items() if binding.procedure == name}
            names |= bound | {key for key, listed in type.generics.items() if bound & {*listed}}
    return names
