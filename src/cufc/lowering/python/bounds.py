"""Describes the declared bounds of a dummy as trees, which Python evaluates at each call."""

from contextlib import suppress
from typing import Any

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.lowering.python.types import Unsupported
from cufc.lowering.python.variables import describe_variable
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import Checker, bounds_of, declared_bounds
from cufc.semantics.symbols import (
    Procedure,
    ScopeKind,
    Variable,
)
from cufc.syntax import tree

_OPERATORS = ("+", "-", "*", "/", "**", "()")
_FUNCTIONS = ("max", "min", "abs", "mod", "int")
ARITHMETIC = (*_OPERATORS, *_FUNCTIONS)
_REDUCTIONS = ("count", "sum", "product", "maxval", "minval")


def dummy_extents(dummy: Variable, procedure: Procedure) -> list[Any]:
    dimensions = declared_bounds(dummy, procedure.scope.in_device_code)
    return [_extent(lower, upper, procedure) for lower, upper in dimensions]


def string_length(variable: Variable, procedure: Procedure) -> Any:
    """None where it is assumed or deferred, or depends on what Python cannot see."""
    if (length := getattr(variable.type, "length", None)) is not None:
        return length
    if variable.length is None or isinstance(variable.length, tree.Star | tree.Range):
        return None
    with suppress(Unsupported, SourceError):
        return _bound(Checker(variable.scope).check(variable.length), procedure)
    return None


def _extent(lower: typed.Expr | None, upper: typed.Expr | None, procedure: Procedure) -> Any:
    """None where it is assumed, or depends on what Python cannot see."""
    if upper:
        with suppress(Unsupported, SourceError):
            last = _bound(upper, procedure)
            return ["+", ["-", last, _bound(lower, procedure)], 1] if lower else last
    return None


def _bound(expr: typed.Expr, procedure: Procedure) -> Any:
    match expr:
        case _ if isinstance(expr.value, int):
            return expr.value
        case _ if expr.category != "integer" or expr.rank:
            raise Unsupported
        case typed.Designator():
            return _host_data(expr, procedure)
        case typed.Operation() if expr.operator in _OPERATORS:
            return [expr.operator, *(_bound(operand, procedure) for operand in expr.operands)]
        case typed.IntrinsicCall() if expr.signature.name in _FUNCTIONS:
            given = [value for name, value in expr.arguments.items() if name != "kind"]
            return [expr.signature.name, *(_bound(each, procedure) for each in given)]
        case typed.IntrinsicCall() if expr.signature.name == "size":
            array, axis = expr.arguments["array"], expr.arguments.get("dim")
            if isinstance(array, typed.VariableRef) and array.variable in procedure.dummies:
                return _size(array.variable, axis and _bound(axis, procedure), procedure)
            if isinstance(array, typed.ComponentRef) and array.component.holder:
                held = ["field", _host_data(array.base, procedure), array.component.name]
                return ["size of held", held, axis and _bound(axis, procedure)]
        case typed.IntrinsicCall() if expr.signature.name in ("len", "len_trim"):
            function, text = expr.signature.name, expr.arguments["string"]
            if isinstance(text, typed.IntrinsicCall) and text.signature.name == "trim":
                function, text = "len_trim", text.arguments["string"]
            return _length(function, _dummy_in(text, procedure), procedure)
        case typed.IntrinsicCall() if expr.signature.name in ("lbound", "ubound"):
            return _end(expr, procedure)
        case typed.IntrinsicCall() if expr.signature.name in _REDUCTIONS:
            return _reduction(expr, procedure)
        case typed.IntrinsicCall() if expr.signature.name == "rank":
            return ["rank", procedure.dummies.index(_dummy_in(expr.children()[0], procedure))]
    raise Unsupported


def _dummy_in(expr: typed.Expr, procedure: Procedure) -> Variable:
    if isinstance(expr, typed.VariableRef) and expr.variable in procedure.dummies:
        return expr.variable
    raise Unsupported


def _end(call: typed.IntrinsicCall, procedure: Procedure) -> Any:
    """LBOUND or UBOUND. An empty dimension has 1 and 0, whatever is declared."""
    dummy = _dummy_in(call.arguments["array"], procedure)
    axis = _bound(call.arguments["dim"], procedure)
    if dummy.holder or dummy.rank < 0 or not isinstance(axis, int):
        raise Unsupported
    size = _size(dummy, axis, procedure)
    lower, _ = declared_bounds(dummy, procedure.scope.in_device_code)[axis - 1]
    before = ["*", ["min", size, 1], ["-", _bound(lower, procedure), 1]] if lower else 0
    return ["+", before, 1 if call.signature.name == "lbound" else size]


def _reduction(call: typed.IntrinsicCall, procedure: Procedure) -> Any:
    """Of a whole dummy. One of explicit shape may be only the start of its argument."""
    array, *others = (value for name, value in call.arguments.items() if name != "kind")
    dummy = _dummy_in(array, procedure)
    if others:
        raise Unsupported
    return [call.signature.name, _host_data(array, procedure), _size(dummy, None, procedure)]


def _length(function: str, dummy: Variable, procedure: Procedure) -> Any:
    if function == "len" and not isinstance(dummy.length, tree.Star | tree.Range):
        if (length := string_length(dummy, procedure)) is not None:
            return ["max", 0, length]
    elif function == "len" or not (dummy.rank or dummy.holder or dummy.has(Attribute.VALUE)):
        return [function, procedure.dummies.index(dummy)]
    raise Unsupported


def _size(dummy: Variable, axis: Any, procedure: Procedure) -> Any:
    if dummy.is_assumed_shape or dummy.holder or dummy.rank < 0:
        return ["size", procedure.dummies.index(dummy), axis]
    extents = dummy_extents(dummy, procedure)
    if isinstance(axis, int):
        extents = extents[axis - 1 : axis]
    if None in extents or isinstance(axis, list):
        raise Unsupported
    return ["*", 1, *(["max", 0, extent] for extent in extents)]


def _host_data(expr: typed.Expr, procedure: Procedure) -> Any:
    """Reading device data would make every launch wait."""
    match expr:
        case typed.VariableRef(variable=variable) if variable in procedure.dummies:
            if variable.has(Attribute.VALUE) or (
                variable.memory is Memory.HOST and not (procedure.is_kernel or variable.holder)
            ):
                return ["argument", procedure.dummies.index(variable)]
        case typed.VariableRef(variable=variable) if variable.scope.kind == ScopeKind.MODULE:
            if variable.memory is Memory.HOST and not variable.holder:
                described = describe_variable(variable)
                return ["module", described["symbol"], described["type"], described["shape"]]
        case typed.ComponentRef() if not expr.component.holder:
            return ["field", _host_data(expr.base, procedure), expr.component.name]
        case typed.Indexed() if expr.base.whole and (bounds := bounds_of(expr.base.whole)):
            pairs = zip(expr.subscripts, bounds, strict=True)
            indices = (["-", _bound(each, procedure), lower] for each, (lower, _) in pairs)
            return ["element", _host_data(expr.base, procedure), *indices]
    raise Unsupported
