"""The locals that may still be mapped when their life ends.

Their copies must end with them, or other data at those addresses would later seem present.
"""

from collections.abc import Iterator

from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import (
    DerivedType,
    Generic,
    Opaque,
    Procedure,
    Scope,
    ScopeKind,
    Variable,
)
from cufc.syntax.directives import may_enter_data
from cufc.syntax.executable import may_be_call
from cufc.syntax.kinds import Kind
from cufc.syntax.structure import statements_in

_LASTING = (Attribute.COMMON, Attribute.EQUIVALENCE, Attribute.DATA, Attribute.PARAMETER)


def note_entered(place: typed.Expr) -> None:
    """For what a directive or a routine maps beyond its own end."""
    if variable := _variable_that_holds(place):
        _note(variable)


def note_arguments(statements: list[resolved.Statement]) -> None:
    """A callee may enter what it is given, or what a pointer leads to."""
    for statement in filter(_may_hand_out_local, statements):
        for actual in _actuals_that_may_be_entered(statement):
            variable = _variable_that_holds(actual)
            if variable is None:
                continue
            # Of dummies only objects count, since nearly every procedure passes arrays on.
            if _ends_with_its_scope(variable) or isinstance(variable.type, DerivedType):
                _note(variable)


def _note(variable: Variable) -> None:
    scope = variable.scope
    if not _ends_with_its_scope(variable):
        if variable.has(Attribute.DUMMY) and scope.module:
            scope.module.may_enter_dummies = True
    elif variable not in scope.entered:
        scope.entered.append(variable)


def _variable_that_holds(place: typed.Expr) -> Variable | None:
    """None for memory on the heap, whose release the runtime sees for itself."""
    if not isinstance(place, typed.Designator) or any(map(typed.holder_of, place.parts())):
        return None
    variable = place.root.variable
    if isinstance(variable, typed.AssociateName):
        return _variable_that_holds(variable.selector)
    return variable


def _ends_with_its_scope(variable: Variable) -> bool:
    is_borrowed = variable.has(Attribute.DUMMY) and not variable.has(Attribute.VALUE)
    is_borrowed |= variable.has(Attribute.RESULT)  # gfortran may build it in the caller's variable
    lasts = variable.is_saved or variable.has(*_LASTING) or variable.cray_pointer or is_borrowed
    is_local = variable.scope.is_procedure or variable.scope.kind is ScopeKind.BLOCK
    return is_local and not lasts and variable.memory is Memory.HOST


def _may_hand_out_local(statement: resolved.Statement) -> bool:
    """This does not parse it."""
    procedure = statement.scope.procedure
    if (procedure and procedure.is_pure) or not _lies_in_procedure_or_block(statement.scope):
        return False
    if not isinstance(statement, resolved.Plain):
        return not isinstance(statement, resolved.Directive | resolved.Offload)
    if statement.starts_scope:
        return False
    names = statement.source.names()
    if may_be_call(statement.source) or statement.kind is Kind.POINTER_ASSIGNMENT:
        return True
    return any(isinstance(statement.scope.lookup(n), Procedure | Generic | Opaque) for n in names)


def _lies_in_procedure_or_block(scope: Scope) -> bool:
    return any(each.is_procedure or each.kind is ScopeKind.BLOCK for each in scope.enclosing())


def _actuals_that_may_be_entered(statement: resolved.Statement) -> Iterator[typed.Expr]:
    meaning = statement.meaning if isinstance(statement, resolved.Plain) else statement
    for action in resolved.statements_in([meaning]):
        if isinstance(action, resolved.PointerAssignment):
            yield action.target
        for node in action.walk():
            is_unknown_call = isinstance(node, typed.Unknown) and node.is_call
            if is_unknown_call or (isinstance(node, typed.Call) and _may_enter(node)):
                yield from node.children()


def _may_enter(call: typed.Call) -> bool:
    callee = call.procedure
    if callee.is_pure or not callee.on_host or callee.parent.origin in ("runtime", "library"):
        return False
    if call.dispatched or not callee.has_body or callee.parent.file.is_stored:
        return True
    # gfortran may inline one that calls nothing, and then keep its arguments in registers.
    return any(
        may_be_call(each) or may_enter_data(each) for each in statements_in(callee.construct)
    )
