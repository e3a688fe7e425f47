"""Turns the DATA statements of device code into the initial values of its variables."""

import math
from collections.abc import Iterator
from itertools import repeat

from cufc.diagnostics import SourceError
from cufc.ir.types import Scalar
from cufc.semantics import constants, typed
from cufc.semantics.checker import Checker, bounds_of
from cufc.semantics.symbols import Scope, Variable
from cufc.semantics.values import NOT_CONSTANT, ArrayValue, Value, convert, items_of
from cufc.syntax import tree
from cufc.syntax.expressions import Cursor
from cufc.syntax.statement import Statement

_HELP = "give the value in the declaration, after '='"


# data := 'data' (list of object '/' list of value '/' [','])+
def apply_data_statements(scope: Scope) -> None:
    given: dict[Variable, dict[int, Value]] = {}
    for statement in scope.specification:
        if not (isinstance(statement, Statement) and statement.kind == "data"):
            continue
        cursor = Cursor(statement, statement.first + 1)
        while cursor.peek():
            places = list(_objects(cursor, scope))
            cursor.expect("/")
            values = list(_values(cursor, Checker(scope)))
            cursor.expect("/")
            cursor.accept(",")
            if len(places) != len(values):
                message = f"this DATA has {len(values)} values for {len(places)} elements"
                raise SourceError(statement.location, message, "give one value for each")
            for (variable, position), value in zip(places, values, strict=True):
                given.setdefault(variable, {})[position] = value
    for variable in scope.variables():
        if variable in given:
            variable.value = _whole_value(variable, given[variable])
            variable.attributes = (variable.attributes | {"data", "save"}) - {"implicit"}
        elif variable.has("data"):  # only the counter of an implied DO
            variable.attributes -= {"data", "save"}


def _objects(cursor: Cursor, scope: Scope) -> Iterator[tuple[Variable, int]]:
    for each in cursor.list_of(lambda: cursor.item() if cursor.peek() == "(" else cursor.primary()):
        try:
            yield from _elements(each, scope)
        except NOT_CONSTANT:
            message = f"device code cannot initialise '{each.text}' with DATA"
            raise SourceError(each.location, message, _HELP) from None


def _elements(syntax: tree.Expr, scope: Scope) -> Iterator[tuple[Variable, int]]:
    """Each with its position in array element order."""
    checker = Checker(scope)
    found = checker.check(syntax)
    if isinstance(syntax, tree.ImpliedDo) and isinstance(found, typed.ImpliedDo):
        index, limits = found.variable, [limit.value for limit in found.limits]
        index.attributes.add("parameter")
        for index.value in constants.loop_range(*limits):  # type: ignore[arg-type]
            for item in syntax.items:
                yield from _elements(item, index.scope)
        return
    whole = found.base if isinstance(found, typed.Indexed) else found
    if not isinstance(whole, typed.VariableRef) or whole.variable.has("dummy", "parameter"):
        raise ValueError
    shape = _shape(whole.variable)
    positions: Value = ArrayValue(shape, list(range(math.prod(shape))))
    if isinstance(found, typed.Indexed) and isinstance(positions, ArrayValue):
        positions = constants.section(positions, bounds_of(whole.variable) or [], found.subscripts)
    yield from ((whole.variable, each) for each in items_of(positions) if isinstance(each, int))


# value := [count '*'] ['+' | '-'] primary
def _values(cursor: Cursor, checker: Checker) -> Iterator[Value]:
    def one() -> Iterator[Value]:
        count = 1
        if cursor.peek(1) == "*":
            count = checker.integer(cursor.primary()) or 0
            cursor.expect("*")
        sign = cursor.take() if cursor.peek() in ("+", "-") else ""
        syntax = cursor.primary()
        value = checker.check(syntax).value
        if value is None:
            raise SourceError(syntax.location, f"'{syntax.text}' is not a constant", _HELP)
        return repeat(-value if sign == "-" and isinstance(value, int | float) else value, count)

    for repeated in cursor.list_of(one):
        yield from repeated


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
