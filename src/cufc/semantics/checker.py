"""Gives expressions their meaning in a scope: syntax trees in, typed trees out.

Checking never fails. What has no meaning that cufc knows becomes `Unknown`.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import Any

from cufc.diagnostics import SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import (
    constants,
    constructors,
    device_aliases,
    device_forms,
    dispatch,
    redefinitions,
    typed,
)
from cufc.semantics.attributes import Attribute
from cufc.semantics.calls import Calls
from cufc.semantics.equality import constant_difference, key_of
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
from cufc.semantics.values import (
    KINDS,
    NOT_CONSTANT,
    ArrayValue,
    Value,
    complex_of,
    elementwise,
)
from cufc.syntax import executable, nodes, tree

_COMPARISONS = ("==", "/=", "<", "<=", ">", ">=")
_NUMERIC = ("integer", "real", "complex")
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
                return self._literal(syntax)
            case tree.Operation():
                return self._operation(syntax, [self.check(o) for o in syntax.operands])
            case tree.Apply():
                return self._apply(syntax)
            case tree.Member():
                return self._member(syntax, self.check(syntax.base))
            case tree.ComplexLiteral():
                return self._complex(syntax)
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

    def _literal(self, syntax: tree.Literal) -> typed.Expr:
        suffix = "" if syntax.word[-1] in "'\"" else syntax.word.partition("_")[2]
        kind = int(suffix[-9:]) if suffix.isdecimal() else None
        if suffix and not kind:
            kind = self.integer(tree.Name(syntax.statement, syntax.first, syntax.end, suffix))
            if kind is None:
                return unknown(
                    syntax,
                    [],
                    f"the kind '{suffix}' is not an integer constant",
                    f"declare '{suffix}' as an integer parameter",
                )
        if kind and kind not in KINDS:
            return unknown(syntax, [], f"no type has the kind {kind}", "use kind 4 or 8")
        try:
            return constants.literal(syntax, kind, self.scope.default_kinds)
        except NOT_CONSTANT:
            return unknown(
                syntax,
                [],
                f"{syntax.text} does not fit its type",
                "give it a larger kind, or a smaller value",
            )

    def _complex(self, syntax: tree.ComplexLiteral) -> typed.Expr:
        parts = [self.check(syntax.real), self.check(syntax.imaginary)]
        if all(p.category in _NUMERIC[:2] and p.value is not None and not p.rank for p in parts):
            types = [part.type for part in parts if isinstance(part.type, Scalar)]
            kinds = [type.kind for type in types if type.category == "real"]
            kind = max(kinds, default=self.scope.default_kinds.get("complex", 4))
            value = complex_of(parts[0].value, parts[1].value, kind)
            return typed.Constant(syntax, Scalar("complex", kind), 0, value=value)
        return unknown(
            syntax, parts, "both parts of a complex literal must be constant", "use cmplx"
        )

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
            base = self._alias_named(callee) or self._member(callee, owner)
        else:
            base = self.check(callee)
        if owner and isinstance(base, typed.Unknown):
            return self.calls.resolve(syntax, callee, owner, self._actuals(syntax.arguments))
        subscripts = [self.check(argument.value) for argument in syntax.arguments]
        if not isinstance(base, typed.Designator):
            return unknown(
                syntax,
                [base, *subscripts],
                f"'{callee.text}' cannot have subscripts",
                "assign it to an array first",
            )
        declared = base.component if isinstance(base, typed.ComponentRef) else base.whole
        if declared is None or declared.rank == 0:
            if base.category != "character" or len(subscripts) != 1 or not has_range:
                return unknown(
                    syntax,
                    [base, *subscripts],
                    f"'{callee.text}' is not an array",
                    "remove the subscripts, or declare it with bounds",
                )
            return self._substring(syntax, base, subscripts[0])
        if declared.rank not in (-1, len(subscripts)):
            message = (
                f"'{declared.name}' has rank {declared.rank}, but {len(subscripts)} subscripts"
            )
            return unknown(
                syntax, [base, *subscripts], message, "give one subscript for each dimension"
            )
        ranks = [subscript.rank for subscript in subscripts]
        outer = base.base.rank if isinstance(base, typed.ComponentRef) else 0
        if max(ranks, default=0) > 1:
            message = f"a subscript of '{declared.name}' has a rank above 1"
            return unknown(
                syntax,
                [base, *subscripts],
                message,
                "use a scalar, a section or an array of rank 1",
            )
        rank = -1 if min(outer, *ranks, 0) < 0 else outer + sum(ranks)
        node = typed.Indexed(syntax, base.type, rank, base.memory, base, subscripts)
        if isinstance(base.value, ArrayValue) and not outer:
            with suppress(*NOT_CONSTANT):
                node.value = constants.section(base.value, bounds_of(declared) or [], subscripts)
        return node

    def _substring(
        self, syntax: tree.Expr, base: typed.Designator, range: typed.Expr
    ) -> typed.Expr:
        assert isinstance(range, typed.Triplet) and isinstance(base.type, Scalar)
        lower = range.lower.value if range.lower else 1
        upper = range.upper.value if range.upper else base.type.length
        length, value = None, None
        if isinstance(lower, int) and isinstance(upper, int):
            length = max(upper - lower + 1, 0)
            value = base.value[lower - 1 : upper] if isinstance(base.value, str) else None
        elif self.on_device and (difference := constant_difference(range)) is not None:
            length = max(difference + 1, 0)
        type = Scalar("character", base.type.kind, length)
        return typed.Substring(syntax, type, base.rank, base.memory, base, range, value=value)

    def _private_copy(self, part: typed.Designator) -> typed.VariableRef | None:
        """That which a directive has made of a component."""
        if not (self.on_device and self.scope.file.has_directives):
            return None
        name, root = typed.spelling_of(part) or "", part.root.variable
        inner = takewhile(lambda scope: scope is not root.scope, self.scope.enclosing())
        copy = next((scope.symbols[name] for scope in inner if name in scope.symbols), None)
        if not isinstance(copy, Variable):
            return None
        return typed.VariableRef(part.syntax, copy.type, copy.rank, copy.memory, copy)

    def _member(self, syntax: tree.Member, base: typed.Expr) -> typed.Expr:
        name = syntax.name
        if isinstance(base, typed.Designator):
            if isinstance(base.type, DerivedType) and (path := base.type.path_to(name)):
                for component in path:
                    base = _component(syntax, base, component)
                return self._private_copy(base) or base
            if (
                isinstance(base.type, Scalar)
                and base.category == "complex"
                and name in ("re", "im")
            ):
                type = Scalar("real", base.type.kind)
                return typed.ComplexPart(syntax, type, base.rank, base.memory, base, name)
        if isinstance(base.type, Scalar) and name in ("kind", "len"):
            return self.calls.intrinsic(syntax, name, [("", base)]) or base
        return unknown(
            syntax,
            [base],
            f"'{syntax.base.text}' has no component '{name}'",
            "check its spelling against the definition of the type",
        )

    def _operation(self, syntax: tree.Operation, operands: list[typed.Expr]) -> typed.Expr:
        generic = f"operator({syntax.operator})"
        if redefined := redefinitions.redefinition(self.calls, syntax, generic, operands):
            return redefined
        ranks = {operand.rank for operand in operands} - {0}
        type = _operation_type(syntax.operator, operands, self.scope)
        if type and len(ranks - {-1}) <= 1:
            node = typed.Operation(syntax, type, max(ranks, default=0), syntax.operator, operands)
            if operands[0].value is not None and operands[-1].value is not None:
                with suppress(*NOT_CONSTANT):
                    node.value = constants.operation(node)
            return node
        with suppress(SourceError):
            if defined := self.calls.defined(syntax, generic, operands):
                return defined
        described = " and ".join(
            f"{o.type}" + (f" of rank {o.rank}" if o.rank else "") for o in operands
        )
        result = unknown(
            syntax,
            operands,
            f"operator '{syntax.operator}' does not take {described}",
            "convert the operands, or define the operator for them",
        )
        result.is_call = syntax.operator == "%"
        return result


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


def _component(syntax: tree.Expr, base: typed.Designator, component: Variable) -> typed.Designator:
    # What a device object's component points to can only be device memory too.
    inherits = not component.holder or (
        component.memory is Memory.HOST and not base.memory.host_reaches
    )
    memory = base.memory if inherits else component.memory
    rank = base.rank or component.rank
    node = typed.ComponentRef(syntax, component.type, rank, memory, base, component)
    if base.value is not None:
        with suppress(*NOT_CONSTANT):
            node.value = elementwise(lambda whole: whole[component.name], [base.value])
    return node


def _operation_type(operator: str, operands: list[typed.Expr], scope: Scope) -> Type | None:
    first, last = operands[0], operands[-1]
    if operator == "()":
        return first.type
    common = promoted(first.type, last.type)
    if not isinstance(common, Scalar):
        return None
    if common.category in _NUMERIC and operator in ("+", "-", "*", "/", "**"):
        return common
    if operator in _COMPARISONS:
        is_ordered = common.category not in ("complex", "logical")
        logical = Scalar("logical", scope.default_kinds.get("logical", 4))
        return logical if is_ordered or operator in ("==", "/=") else None
    if common.category == "logical" and operator in (".not.", ".and.", ".or.", ".eqv.", ".neqv."):
        return common
    if operator == "//" and isinstance(first.type, Scalar) and isinstance(last.type, Scalar):
        lengths = (first.type.length, last.type.length)
        total = None if None in lengths else sum(filter(None, lengths))
        return Scalar("character", common.kind, total) if common.category == "character" else None
    return None
