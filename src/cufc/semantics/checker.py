"""Gives expressions their meaning in a scope: syntax trees in, typed trees out.

Checking never fails. What has no meaning that cufc knows becomes `Unknown`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cufc.diagnostics import SourceError
from cufc.ir.types import Scalar
from cufc.semantics import (
    constants,
    constructors,
    device_aliases,
    device_forms,
    dispatch,
    literals,
    operations,
    selections,
    typed,
)
from cufc.semantics.attributes import Attribute
from cufc.semantics.calls import Calls
from cufc.semantics.equality import key_of
from cufc.semantics.intrinsic_calls import Actual, constant_shape, promoted
from cufc.semantics.symbols import (
    Bounds,
    DerivedType,
    Procedure,
    Scope,
    ScopeKind,
    Symbol,
    Type,
    Variable,
    as_type,
)
from cufc.semantics.typed import unknown
from cufc.semantics.values import KINDS, NOT_CONSTANT, ArrayValue, Value
from cufc.syntax import executable, nodes, tree

_in_progress: set[tuple[str, Variable]] = set()  # stops declarations that refer to themselves
_failed: set[tuple[str, Variable]] = set()  # within those; trying again could take exponential time


def bounds_of(variable: Variable) -> Bounds | None:
    """The bounds of an array, when all are constant."""
    if variable.bounds is None and variable.shape and not variable.holder:
        variable.bounds = _once("bounds", variable, lambda: _constant_bounds(variable))
    return variable.bounds


def declared_bounds(
    variable: Variable, on_device: bool
) -> list[tuple[typed.Expr | None, typed.Expr | None]]:
    """The lower and upper bound of each dimension. One that is left out, or `*`, is None."""
    checker = Checker(variable.scope, on_device)

    def bound(syntax: tree.Expr | None) -> typed.Expr | None:
        return None if syntax is None or isinstance(syntax, tree.Star) else checker.check(syntax)

    return [
        (bound(each.lower), bound(each.upper))
        if isinstance(each, tree.Range)
        else (None, bound(each))
        for each in variable.shape
    ]


def declared_length(variable: Variable) -> typed.Expr | None:
    """For device code. None if it is `*` or `:`."""
    if variable.length is None or isinstance(variable.length, tree.Star | tree.Range):
        return None
    return Checker(variable.scope, True).check(variable.length)


def initial_expression(variable: Variable) -> typed.Expr | None:
    """For device code, which computes what cufc cannot fold."""
    return Checker(variable.scope, True).check(variable.initial) if variable.initial else None


def initial_value(variable: Variable) -> Value | None:
    """The value of a named constant, or the constant that initialises a variable or component."""
    if variable.value is None and variable.initial:
        variable.value = _once("value", variable, lambda: _declared_value(variable))
        if isinstance(variable.value, ArrayValue) and variable.type == Scalar("character", 1):
            longest = max((len(str(item)) for item in variable.value.items), default=0)
            variable.type = Scalar("character", 1, longest)
    return variable.value


def default_value(type: DerivedType) -> dict[str, Any]:
    """The components of `type` that have a default."""
    value: dict[str, Any] = {}
    for name, component in type.components.items():
        if component.initial or component.value is not None:
            value[name] = initial_value(component)
        elif isinstance(component.type, DerivedType) and not component.holder:
            value[name] = constants.broadcast(
                default_value(component.type), bounds_of(component) or []
            )
    return value


def _once(what: str, variable: Variable, compute: Callable[[], Any]) -> Any:
    key, result = (what, variable), None
    if key in _in_progress or key in _failed:
        return None
    _in_progress.add(key)
    try:
        with suppress(*NOT_CONSTANT):
            result = compute()
    finally:
        _in_progress.discard(key)
        if not _in_progress:
            _failed.clear()
        elif result is None:
            _failed.add(key)
    return result


def _constant_bounds(variable: Variable) -> Bounds | None:
    checker = Checker(variable.scope)
    bounds = []
    for axis, dimension in enumerate(variable.shape):
        low, up = (
            (dimension.lower, dimension.upper)
            if isinstance(dimension, tree.Range)
            else (None, dimension)
        )
        lower = checker.integer(low) if low else 1
        upper = checker.integer(up) if up else None
        if isinstance(up, tree.Star) and variable.initial and lower is not None:
            extent = constant_shape(checker.check(variable.initial), bounds_of)[axis]
            upper = None if extent is None else lower + extent - 1
        if lower is None or upper is None:
            return None
        bounds.append((lower, upper))
    return bounds


def _declared_value(variable: Variable) -> Value | None:
    assert variable.initial
    initial = Checker(variable.scope).check(variable.initial)
    bounds = bounds_of(variable) if variable.rank else []
    if initial.value is None or bounds is None or variable.type is None:
        return None
    if variable.has(Attribute.PARAMETER):
        constants.check_size(constants.count_of(bounds), variable.type, variable.location)
    return constants.broadcast(constants.stored(initial, variable.type), bounds)


class Checker:
    def __init__(self, scope: Scope, on_device: bool | None = None) -> None:
        self.scope = scope
        self.on_device = scope.in_device_code if on_device is None else on_device
        self.calls = Calls(scope, self.on_device, bounds_of, default_value)
        self._aliases = device_aliases.aliases_in(scope)

    def without_aliases(self) -> "Checker":
        """To this one, the names of host data never mean the device's copies."""
        plain = Checker(self.scope, self.on_device)
        plain._aliases = {}
        return plain

    def integer(self, syntax: tree.Expr) -> int | None:
        value = self.check(syntax).value
        return value if isinstance(value, int) else None

    def type(self, spec: tree.TypeSpec, length: tree.Expr | None = None) -> Type | None:
        if spec.keyword in ("type", "class"):
            return as_type(self.lookup(spec.name))
        defaults = self.scope.default_kinds
        if spec.keyword.startswith("double"):
            return Scalar(spec.keyword[7:] or "real", defaults.get("double", 8))
        kind = self.integer(spec.kind) if isinstance(spec.kind, tree.Expr) else spec.kind
        if spec.keyword == "character":
            length = length or spec.length
            count = self.integer(length) if length else 1
            return Scalar("character", kind or 1, count and max(count, 0))
        if kind is None and spec.kind is None:
            kind = defaults.get(spec.keyword, 4)
        return Scalar(spec.keyword, kind) if kind in KINDS and kind else None

    def lookup(self, name: str) -> Symbol | None:
        return self.calls.lookup(name)

    def check(self, syntax: tree.Expr) -> typed.Expr:
        if self._aliases and (alias := self._alias_named(syntax)):
            return alias
        match syntax:
            case tree.Name():
                return self._name(syntax)
            case tree.Literal():
                return literals.literal(syntax, self.scope, self.integer)
            case tree.Operation():
                return operations.operation(
                    self.calls, syntax, [self.check(o) for o in syntax.operands]
                )
            case tree.Apply():
                return self._apply(syntax)
            case tree.Member():
                return selections.member(self.calls, syntax, self.check(syntax.base))
            case tree.ComplexLiteral():
                halves = [self.check(syntax.real), self.check(syntax.imaginary)]
                return literals.complex_literal(syntax, halves, self.scope)
            case tree.Range():
                parts = (syntax.lower, syntax.upper, syntax.stride)
                return typed.Triplet(
                    syntax, None, 1, *(self.check(part) if part else None for part in parts)
                )
            case tree.ArrayConstructor():
                type = self.type(syntax.type) if syntax.type else None
                return constructors.array(syntax, type, [self.check(i) for i in syntax.items])
            case tree.ImpliedDo():
                return constructors.implied_do(
                    syntax, self.scope, lambda scope: Checker(scope, self.on_device).check
                )
        return unknown(syntax, [], f"'{syntax.text}' is not a value", "write an expression here")

    def call(
        self, syntax: tree.Expr, callee: tree.Expr, arguments: list[tree.Argument]
    ) -> typed.Expr:
        """A reference to a function or a subroutine."""
        actuals = self._actuals(arguments)
        base = self.check(callee.base) if isinstance(callee, tree.Member) else None
        return self.calls.resolve(syntax, callee, base, actuals)

    def defined_assignment(self, place: typed.Expr, value: typed.Expr) -> typed.Call | None:
        if isinstance(place.type, Scalar) and isinstance(value.type, Scalar):
            if promoted(place.type, value.type) and value.rank in (0, place.rank):
                return None
        return self.calls.defined(place.syntax, "assignment(=)", [place, value])

    def component_assignments(self, place: typed.Expr) -> dict[Variable, typed.Call]:
        """Intrinsic assignment calls what the type of a component binds to `=`."""
        only_bindings = Calls(Scope(ScopeKind.FILE, ""), self.on_device, bounds_of, default_value)
        found, types = {}, [place.type] if isinstance(place.type, DerivedType) else []
        for type in types:
            for part in type.components.values():
                if part.holder or not isinstance(part.type, DerivedType):
                    continue
                sides: list[typed.Expr] = [
                    typed.VariableRef(place.syntax, part.type, part.rank, part.memory, part)
                    for _ in range(2)
                ]
                if call := only_bindings.defined(place.syntax, "assignment(=)", sides):
                    found[part] = call
                elif part.type not in types:
                    types.append(part.type)
        return found

    def _alias_named(self, syntax: tree.Expr) -> typed.VariableRef | None:
        if not (self._aliases and isinstance(syntax, tree.Name | tree.Member)):
            return None
        original = self.without_aliases().check(syntax)
        alias = self._aliases.get(key_of(original))
        return device_aliases.reference(alias, original) if alias else None

    def _statement_function(
        self, syntax: tree.Apply, function: typed.StatementFunction
    ) -> typed.Expr:
        arguments = [value for _, value in self._actuals(syntax.arguments)]
        if self.on_device not in function.meanings:
            function.meanings[self.on_device] = None
            with suppress(SourceError):
                function.meanings[self.on_device] = _meaning_of(function, self.on_device)
        meaning = function.meanings[self.on_device]
        if meaning is None:
            message = (
                f"the statement function '{syntax.base.text}' refers to itself, or is malformed"
            )
            return unknown(syntax, arguments, message, "make it a device function")
        dummies, definition = meaning
        if len(dummies) != len(arguments):
            message = (
                f"'{function.name}' takes {len(dummies)} arguments, but is given {len(arguments)}"
            )
            return unknown(syntax, arguments, message, "pass one for each")
        return typed.StatementFunctionCall(syntax, function.type, 0, dummies, arguments, definition)

    def _actuals(self, arguments: list[tree.Argument]) -> list[Actual]:
        return [(argument.keyword, self.check(argument.value)) for argument in arguments]

    def _name(self, syntax: tree.Name) -> typed.Expr:
        symbol = self.lookup(syntax.name)
        if symbol is None and (type := self.scope.implicit_type(syntax.name)):
            unit = self.scope.unit
            symbol = Variable(
                syntax.name, unit, syntax.location, type, attributes={Attribute.IMPLICIT}
            )
            if not unit.in_specification:
                unit.symbols[syntax.name] = symbol
        if symbol is None:
            return unknown(
                syntax,
                [],
                f"'{syntax.text}' is not declared",
                "declare it, or use the module that has it",
            )
        if self.on_device and isinstance(symbol, Procedure) and not symbol.on_device:
            is_dummy = dispatch.owner_of(symbol, self.scope) is not None
            symbol = symbol if is_dummy else device_forms.for_device(symbol, self.scope)
        if not isinstance(symbol, Variable):
            return typed.ProcedureName(syntax, None, -1, symbol)
        value = initial_value(symbol) if symbol.has(Attribute.PARAMETER) else None
        type = symbol.type
        if isinstance(value, str) and isinstance(type, Scalar):
            type = Scalar("character", type.kind, len(value))
        return typed.VariableRef(syntax, type, symbol.rank, symbol.memory, symbol, value=value)

    def _apply(self, syntax: tree.Apply) -> typed.Expr:
        callee = syntax.base
        has_range = any(isinstance(argument.value, tree.Range) for argument in syntax.arguments)
        if isinstance(callee, tree.Name):
            symbol = self.lookup(callee.name)
            if isinstance(symbol, typed.StatementFunction):
                return self._statement_function(syntax, symbol)
            is_data = isinstance(symbol, Variable) and (symbol.rank != 0 or has_range)
            if not is_data:
                return self.call(syntax, callee, syntax.arguments)
        owner = None
        if isinstance(callee, tree.Member):
            owner = self.check(callee.base)
            base = self._alias_named(callee) or selections.member(self.calls, callee, owner)
        else:
            base = self.check(callee)
        if owner and isinstance(base, typed.Unknown):
            return self.calls.resolve(syntax, callee, owner, self._actuals(syntax.arguments))
        subscripts = [self.check(argument.value) for argument in syntax.arguments]
        return selections.subscripted(syntax, base, subscripts, self.on_device, bounds_of)


def _meaning_of(
    function: typed.StatementFunction, on_device: bool
) -> tuple[list[Variable], typed.Expr]:
    scope, parsed = function.scope, executable.parse(function.definition)
    assert isinstance(parsed, nodes.Assignment) and isinstance(parsed.target, tree.Apply)
    inner = Scope(ScopeKind.STATEMENT_FUNCTION, "", scope, scope.procedure)
    dummies = []
    for argument in parsed.target.arguments:
        name = argument.value.text.lower()
        outside = scope.lookup(name)
        type = outside.type if isinstance(outside, Variable) else scope.implicit_type(name)
        dummies.append(Variable(name, inner, argument.value.location, type))
        inner.symbols[name] = dummies[-1]
    return dummies, Checker(inner, on_device).check(parsed.value)
