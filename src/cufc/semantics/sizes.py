"""Refuses constants, initial values and types that are too large to build.

Host declarations are measured too, since gfortran would run out of time or memory on them.
"""

from contextlib import suppress

from cufc import limits
from cufc.diagnostics import Location, SourceError
from cufc.ir.types import Scalar
from cufc.semantics import constants, data_statements, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, bounds_of, initial_value
from cufc.semantics.symbols import DerivedType, Scope, ScopeKind, Variable
from cufc.semantics.values import NOT_CONSTANT
from cufc.syntax.declarations import parse_reference, references_to
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement


def measure_type(type: DerivedType, location: Location) -> None:
    """The types that it holds were measured when they were defined."""
    held = [each.type for each in type.components.values() if not each.has(Attribute.POINTER)]
    inner = [each for each in held if isinstance(each, DerivedType) and each is not type]
    type.depth = 1 + max((each.depth for each in inner), default=0)
    limits.TYPE_DEPTH.check(type.depth, location)
    in_place = (each.type for each in type.components.values() if not each.holder)
    type.component_count = sum(1 + getattr(each, "component_count", 0) for each in in_place)
    limits.TYPE_COMPONENTS.check(type.component_count, location)


def check_declarations(scope: Scope) -> None:
    components = (each for type in scope.types.values() for each in type.components.values())
    for variable in (*components, *scope.variables()):
        if variable.has(Attribute.PARAMETER):
            _check_named_constant(variable)
        elif variable.initial or variable.has(Attribute.DATA):
            _check_initialized(variable)


def check_reshapes(statement: Statement, scope: Scope) -> None:
    """With a pad, a short call makes any number of elements. Checking the call measures it."""
    for function, _ in references_to(statement, ("reshape",)):
        with suppress(SourceError):
            call = parse_reference(function)
            if len(getattr(call, "arguments", ())) > 2:
                Checker(Scope(ScopeKind.FILE, "", scope, scope.procedure)).check(call)


def _check_named_constant(constant: Variable) -> None:
    type = constant.type
    is_text = isinstance(type, Scalar) and type.category == "character"
    if not (constant.initial and (constant.rank or is_text)):
        return
    bounds = bounds_of(constant)
    constants.check_size(constants.count_of(bounds or []), type, constant.location)
    if isinstance(type, Scalar) and is_text and type.length is None:
        initial_value(constant)  # which measures each concatenation
    if constant.rank and bounds is None:
        value = Checker(constant.scope).check(constant.initial)
        limits.CONSTANT_ELEMENTS.check(_least_elements(value), constant.location)


def _least_elements(expr: typed.Expr) -> int:
    """Of a constructor that was too long to fold, or of the largest that `expr` has in it."""
    if isinstance(expr, typed.ArrayConstructor):
        return sum(map(_least_elements, expr.items))
    if isinstance(expr, typed.ImpliedDo):
        with suppress(*NOT_CONSTANT):
            steps = constants.loop_range(*(limit.value for limit in expr.limits))  # type: ignore[arg-type]
            return len(steps) * sum(map(_least_elements, expr.items))
    return max(map(_least_elements, expr.children()), default=1)


def _check_initialized(variable: Variable) -> None:
    length = getattr(variable.type, "length", None) or 1
    limits.CONSTANT_CHARACTERS.check(length, variable.location)
    count = length * constants.count_of(bounds_of(variable) or [])
    if count <= limits.INITIALIZED_ELEMENTS.most:
        return
    # Zeros cost nothing, however many.
    if variable.initial and Checker(variable.scope).check(variable.initial).value != 0:
        raise limits.INITIALIZED_ELEMENTS.refusal(variable.location)
    for statement in variable.scope.specification:
        if isinstance(statement, Statement) and statement.kind == Kind.DATA:
            with suppress(SourceError):
                given = data_statements.count_of_nonzeros(statement, variable.scope)
                limits.INITIALIZED_ELEMENTS.check(given, statement.location)
