"""What the pointers and allocatables of a file may come to name, wherever that is arranged."""

from collections.abc import Iterable

from cufc.analysis.accesses import Accesses, Mode
from cufc.diagnostics import Diagnostics, SourceError
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import ScopeKind, Variable


def repointed_by_device(bodies: Iterable[resolved.Body], accesses: Accesses) -> set[Variable]:
    """The host sends the descriptor of such a pointer with a launch, and fetches it back."""
    statements = (each for body in bodies for each in resolved.statements_in(body.nodes))
    return {
        access.path[0]
        for statement in statements
        for access in accesses.of(statement).accesses
        if access.mode is Mode.POINT
        and len(access.path) == 1
        and isinstance(access.path[0], Variable)
    }


def is_scattered(expr: typed.Expr, pointers: set[Variable]) -> bool:
    """Whether it takes a part of each element of an array. gfortran would pass a copy."""
    parts = expr.parts() if isinstance(expr, typed.Designator) else []
    selections = typed.ComponentRef | typed.ComplexPart | typed.Substring
    if any(isinstance(part, selections) and part.base.rank for part in parts):
        return True
    variable = parts[0].root.variable if parts and expr.rank > 0 else None
    if isinstance(variable, typed.AssociateName):
        return is_scattered(variable.selector, pointers)
    return variable in pointers


def pointers_to_parts(
    statements: list[resolved.Statement], diagnostics: Diagnostics
) -> set[Variable]:
    """The CUDA pointers that may point to such data as `points%x`."""
    waiting = [
        each
        for each in statements
        if isinstance(each, resolved.PointerAssignment)
        and typed.memory_of(each.pointer) is not Memory.HOST
    ]
    found: set[Variable] = set()
    while due := [each for each in waiting if is_scattered(each.target, found)]:
        waiting = [each for each in waiting if each not in due]
        for each in due:
            named = each.pointer.base if isinstance(each.pointer, typed.Indexed) else each.pointer
            if isinstance(named, typed.VariableRef) and _is_local(named.variable):
                found.add(named.variable)
                continue
            with diagnostics.recovering():
                raise not_a_local_pointer(each.target)
    return found


def not_a_local_pointer(target: typed.Expr) -> SourceError:
    """Where gfortran cannot see the gaps, it passes the pointer on with a wrong stride."""
    return SourceError(
        target.location,
        f"only a local pointer can point to '{target.syntax.text}', "
        "whose elements lie scattered in CUDA memory",
        "point to the whole array, and select the part where it is used",
    )


def _is_local(variable: Variable) -> bool:
    is_passed = variable.has(Attribute.DUMMY, Attribute.RESULT)
    return not is_passed and variable.scope.kind is not ScopeKind.MODULE


def borrower_in(statement: resolved.Statement) -> Variable | None:
    """The allocatable device array to which this C_F_POINTER lends memory."""
    match statement:
        case resolved.Call(
            call=typed.IntrinsicCall(arguments={"fptr": typed.VariableRef() as array})
        ):
            is_ours = array.memory is not Memory.HOST and array.rank > 0
            return array.variable if is_ours and array.variable.has(Attribute.ALLOCATABLE) else None
    return None
