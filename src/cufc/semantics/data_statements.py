"""Turns the DATA statements of device code into the initial values of its variables."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

from cufc.diagnostics import SourceError
from cufc.ir.types import Scalar
from cufc.limits import CONSTANT_ELEMENTS, Budget
from cufc.semantics import constants, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, bounds_of
from cufc.semantics.symbols import Scope, Variable
from cufc.semantics.values import NOT_CONSTANT, ArrayValue, Value, convert, negated
from cufc.syntax import tree
from cufc.syntax.data_statements import Run, parse_data
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement

_HELP = "give the value in the declaration, after '='"


def apply_data_statements(scope: Scope) -> None:
    given: dict[Variable, dict[int, Value]] = {}
    for statement in scope.specification:
        if not (isinstance(statement, Statement) and statement.kind == Kind.DATA):
            continue
        for objects, runs in _sets(statement, scope):
            count = sum(repeats for repeats, _ in runs)
            CONSTANT_ELEMENTS.check(count, statement.location)
            places = _places(objects, scope)
            if len(places) != count:
                message = f"this DATA has {count} values for {len(places)} elements"
                raise SourceError(statement.location, message, "give one value for each")
            values = (value for repeats, value in runs for _ in range(repeats))
            for (variable, position), value in zip(places, values, strict=True):
                given.setdefault(variable, {})[position] = value
    for variable in scope.variables():
        if variable in given:
            variable.value = _whole_value(variable, given[variable])
            variable.attributes = (variable.attributes | {Attribute.DATA, Attribute.SAVE}) - {
                Attribute.IMPLICIT
            }
        elif variable.has(Attribute.DATA):  # only the counter of an implied DO
            variable.attributes -= {Attribute.DATA, Attribute.SAVE}


def count_of_nonzeros(statement: Statement, scope: Scope) -> int:
    return sum(repeats for _, runs in _sets(statement, scope) for repeats, value in runs if value)


def _sets(
    statement: Statement, scope: Scope
) -> Iterator[tuple[list[tree.Expr], list[tuple[int, Value]]]]:
    checker = Checker(scope)
    for each in parse_data(statement):
        yield each.objects, [_evaluate(run, checker) for run in each.runs]


def _evaluate(run: Run, checker: Checker) -> tuple[int, Value]:
    count = max(checker.integer(run.count) or 0, 0) if run.count else 1
    value = checker.check(run.value).value
    if value is None:
        raise SourceError(run.value.location, f"'{run.value.text}' is not a constant", _HELP)
    is_negated = run.is_negated and isinstance(value, int | float | Decimal)
    return count, negated(value) if is_negated else value


def _places(objects: list[tree.Expr], scope: Scope) -> list[tuple[Variable, int]]:
    places: list[tuple[Variable, int]] = []
    work = Budget(CONSTANT_ELEMENTS)
    for each in objects:
        try:
            places += _elements(each, scope, work)
        except NOT_CONSTANT:
            message = f"device code cannot initialise '{each.text}' with DATA"
            raise SourceError(each.location, message, _HELP) from None
    return places


def _elements(syntax: tree.Expr, scope: Scope, work: Budget) -> Iterator[tuple[Variable, int]]:
    """Each with its position in array element order."""
    found = Checker(scope).check(syntax)
    if isinstance(syntax, tree.ImpliedDo) and isinstance(found, typed.ImpliedDo):
        index = found.variable
        steps = constants.loop_range(*(limit.value for limit in found.limits))  # type: ignore[arg-type]
        work.spend(len(steps), syntax.location)
        index.attributes.add(Attribute.PARAMETER)
        for index.value in steps:
            for item in syntax.items:
                yield from _elements(item, index.scope, work)
        return
    whole = typed.unindexed(found)
    if not isinstance(whole, typed.VariableRef) or whole.variable.has(
        Attribute.DUMMY, Attribute.PARAMETER
    ):
        raise ValueError
    bounds = bounds_of(whole.variable) or []
    constants.check_size(constants.count_of(bounds), whole.type, syntax.location)
    positions: Sequence[int] = range(constants.count_of(bounds))
    if isinstance(found, typed.Indexed):
        positions = constants.positions_in(bounds, found.subscripts)[1]
    work.spend(max(len(positions) - 1, 0), syntax.location)
    yield from ((whole.variable, each) for each in positions)


def _shape(variable: Variable) -> tuple[int, ...]:
    return tuple(max(upper - lower + 1, 0) for lower, upper in bounds_of(variable) or [])


def _whole_value(variable: Variable, given: dict[int, Value]) -> Value:
    type, shape = variable.type, _shape(variable)
    blank: Value = {} if not isinstance(type, Scalar) else "" if type.length else 0
    items = [given.get(position, blank) for position in range(math.prod(shape))]
    try:
        if any(isinstance(item, dict) == isinstance(type, Scalar) for item in items):
            raise TypeError
        value: Value = convert(ArrayValue(shape, items) if shape else items[0], type)
    except NOT_CONSTANT:
        message = f"DATA gives '{variable.name}' a value that is not {type}"
        raise SourceError(variable.location, message, "write a constant of its type") from None
    return value
