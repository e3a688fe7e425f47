"""What the body of a procedure may do with a dummy or its result. In doubt, it may do anything."""

from collections.abc import Callable, Iterator

from cufc.ir.types import Scalar
from cufc.lowering.host import implicit
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import Generic, Intrinsic, Opaque, Procedure, Symbol, Variable, as_type
from cufc.syntax import declarations, tree
from cufc.syntax.kinds import SPECIFICATIONS, Kind
from cufc.syntax.mentions import Mention, mentions_of
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, statements_in

_TAKING_ADDRESSES = {"c_loc", "c_devloc", "loc", "=>"}
_HIDING_PROCEDURES = {Kind.USE, Kind.INTERFACE, Kind.PROCEDURE}
_CHANGING_ALLOCATIONS = {"allocate", "deallocate", "move_alloc"}
_NOT_EXECUTED = {*SPECIFICATIONS, Kind.DIRECTIVE, Kind.FUNCTION, Kind.SUBROUTINE}


def statements_with(names: set[str], procedure: Procedure) -> Iterator[Statement]:
    """The executable ones, also of its internal procedures."""
    for node in (*procedure.scope.execution, *procedure.construct.contained):
        for statement in statements_in(node):
            if statement.mentions(names) and statement.kind not in _NOT_EXECUTED:
                yield statement


def mentions_in(name: str, procedure: Procedure) -> Iterator[Mention]:
    for statement in statements_with({name}, procedure):
        yield from mentions_of(name, statement)


def has_inner_scopes(procedure: Procedure) -> bool:
    return any(isinstance(node, Construct) for node in procedure.construct.contained) or any(
        statements_with({"block", "associate"}, procedure)
    )


def is_called(dummy: Variable, procedure: Procedure) -> bool:
    """A dummy procedure needs no EXTERNAL statement."""
    if dummy.rank or dummy.intent or dummy.holder or dummy.has(Attribute.VALUE):
        return False
    is_text = getattr(dummy.type, "category", "") == "character"
    mentions = mentions_in(dummy.name, procedure)
    return any(each.follows_call or (each.has_brackets and not is_text) for each in mentions)


def may_be_saved(name: str, procedure: Procedure, seen: frozenset[Procedure] = frozenset()) -> bool:
    """Whether a dummy procedure may do more than be called, here or where it is passed on."""
    if not procedure.has_body or procedure in seen:
        return not procedure.has_body or len(_dummy_procedures(procedure)) > 1
    for statement in statements_with({name}, procedure):
        mentions = mentions_of(name, statement)
        others = {
            each.name.first for each in mentions if not (each.follows_call or each.has_brackets)
        }
        for callee, keyword, actual in _passed_in(statement, procedure) if others else ():
            if actual.first in others and isinstance(actual, tree.Name):
                if callee is None or not may_be_saved(keyword, callee, seen | {procedure}):
                    others.remove(actual.first)
        if others:
            return True
    return False


def receivers_of(name: str, procedure: Procedure) -> Iterator[tuple[Symbol, Procedure]]:
    """The dummies to which it is seen to be passed, each with its procedure."""
    for statement in statements_with({name}, procedure):
        for callee, keyword, actual in _passed_in(statement, procedure):
            if callee and isinstance(actual, tree.Name) and actual.name == name:
                yield from ((each, callee) for each in callee.dummies if each.name == keyword)


def _dummy_procedures(procedure: Procedure) -> list[object]:
    return [d for d in procedure.dummies if not isinstance(d, Variable) or is_called(d, procedure)]


def _passed_in(
    statement: Statement, procedure: Procedure
) -> Iterator[tuple[Procedure | None, str, tree.Expr]]:
    """Each actual argument, after its procedure and its dummy. None stands for PRESENT."""
    for name in set(statement.names()):
        callee = procedure.scope.lookup(name)
        if callee is None or (isinstance(callee, Opaque) and callee not in procedure.dummies):
            callee = procedure.scope.file.externals.get(name)
        if not (isinstance(callee, Procedure) or (callee is None and name == "present")):
            continue
        for call in (each for each in mentions_of(name, statement) if each.has_brackets):
            arguments = getattr(declarations.parse_reference(call.name), "arguments", [])
            dummies = callee.header.dummies if callee else ["a"]
            for dummy, argument in zip(dummies, arguments, strict=False):
                yield callee, argument.keyword or dummy, argument.value


def points_only_to_new_memory(pointer: Variable, procedure: Procedure) -> bool:
    """Whether a target that it gains is one that it allocates, and that nothing else points to."""
    statements = [*statements_with({pointer.name}, procedure)]
    # The result of an ENTRY has other names too.
    has_aliases = pointer is procedure.result and bool(implicit.entries_of(procedure.scope))
    return (
        _is_in_sight(procedure)
        and not has_aliases
        and not any(
            each.mentions(_TAKING_ADDRESSES)
            or (each.mentions({"call"}) and not each.mentions({"<<<"}))
            or _names_any(each, procedure, _may_keep_address)
            for each in statements
        )
    )


def may_be_pointed_to(target: Variable, procedure: Procedure) -> bool:
    """Whether a pointer that outlasts the procedure may get the address of this local data."""
    if has_inner_scopes(procedure) or not _is_in_sight(procedure):
        return True
    aliases = [target]
    for alias in aliases:  # which grow meanwhile
        for statement in statements_with({alias.name}, procedure):
            if statement.kind is Kind.POINTER_ASSIGNMENT:
                pointer = procedure.scope.own(statement.names()[0])
                if not (isinstance(pointer, Variable) and _is_local_pointer(pointer)):
                    return True
                aliases += [] if pointer in aliases else [pointer]
            elif statement.mentions({*_TAKING_ADDRESSES, "move_alloc"}):  # which pointers follow
                return True
            if _names_any(statement, procedure, _may_take_target):
                return True
    return False


def _is_local_pointer(variable: Variable) -> bool:
    lasts = variable.is_saved or variable.has(Attribute.DUMMY, Attribute.RESULT, Attribute.COMMON)
    return variable.has(Attribute.POINTER) and not lasts


def _may_take_target(symbol: Symbol) -> bool:
    if isinstance(symbol, Generic):
        return bool(as_type(symbol)) or any(_may_take_target(s) for *_, s in symbol.specifics)
    if isinstance(symbol, Procedure):
        variables = (each for each in symbol.dummies if isinstance(each, Variable))
        return any(each.has(Attribute.TARGET, Attribute.POINTER) for each in variables)
    return _may_keep_address(symbol)


def keeps_allocation(allocatable: Variable, procedure: Procedure) -> bool:
    name = allocatable.name
    return _is_in_sight(procedure) and not any(
        statement.mentions(_CHANGING_ALLOCATIONS)
        or any(each.is_assigned for each in mentions_of(name, statement))
        or _names_any(statement, procedure, _may_reallocate)
        for statement in statements_with({name}, procedure)
    )


def _is_in_sight(procedure: Procedure) -> bool:
    """Whether its scope has all the procedures that it may call."""
    nodes = (*procedure.scope.execution, *procedure.construct.contained)
    kinds = (each.kind for node in nodes for each in statements_in(node))
    return procedure.has_body and _HIDING_PROCEDURES.isdisjoint(kinds)


def _names_any(statement: Statement, procedure: Procedure, test: Callable[[Symbol], bool]) -> bool:
    symbols = filter(None, map(procedure.scope.lookup, statement.names()))
    return statement.mentions({"%"}) or any(map(test, symbols))  # a binding may follow that


def _may_keep_address(symbol: Symbol) -> bool:
    if isinstance(symbol, Variable):  # a derived type may have a defined assignment
        return not isinstance(symbol.type, Scalar)
    if isinstance(symbol, Procedure) and symbol.is_kernel:
        variables = (each for each in symbol.dummies if isinstance(each, Variable))
        return any(each.has(Attribute.TARGET, Attribute.POINTER) for each in variables)
    return not isinstance(symbol, Intrinsic)


def _may_reallocate(symbol: Symbol) -> bool:
    if isinstance(symbol, Generic):
        return any(_may_reallocate(each) for *_, each in symbol.specifics)
    if isinstance(symbol, Procedure):
        variables = (each for each in symbol.dummies if isinstance(each, Variable))
        return bool(symbol.parent.origin) or any(
            each.holder is Attribute.ALLOCATABLE and each.intent is not Intent.IN
            for each in variables
        )
    return isinstance(symbol, Opaque)
