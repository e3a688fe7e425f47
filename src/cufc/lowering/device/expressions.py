"""Translates typed expressions, keeping Fortran's meaning where C's differs."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TypeVar

from cufc.analysis import paths
from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX, INTEGER, Record, Scalar, Type, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import (
    arrays,
    calls,
    constants,
    designators,
    intrinsics,
    receiving,
    strings,
    texts,
    variables,
)
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder, Evaluated, File
from cufc.lowering.device.layout import constant_of
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import initial_value
from cufc.semantics.device_expression_rules import is_hosts_global
from cufc.semantics.intrinsic_calls import promoted
from cufc.semantics.symbols import DerivedType, Scope, Variable
from cufc.semantics.values import ArrayValue, vector

_Node = TypeVar("_Node", bound=typed.Expr)
_DEEPEST_EXPRESSION = 64
_SHORTEST_TABLE = 64
_C_OPERATORS = {"/=": "!=", ".and.": "&&", ".or.": "||", ".not.": "!"}
_COORDINATES = {
    "threadidx": "threadIdx",
    "blockidx": "blockIdx",
    "blockdim": "blockDim",
    "griddim": "gridDim",
}


class ExpressionBuilder(Builder):
    def __init__(self, file: File, function: ir.Function) -> None:
        super().__init__(file, function)
        self.unbound: dict[Variable, ir.Argument | Sequence[ir.Expr]] = {}  # dummies
        self._level = 0  # of the expression being translated, within its statement
        self._being_bound: set[Variable] = set()

    def declare(self, scope: Scope) -> None:
        """Evaluates the bounds of a scope's variables, and gives them storage."""
        self.own_scopes.add(scope)
        for variable in sorted(scope.variables(), key=lambda variable: variable.rank):
            is_passed = variable in self.unbound or variable.has(Attribute.RESULT)
            is_own = variable.scope is scope or is_passed
            is_data = is_own and not variable.has(Attribute.PARAMETER, Attribute.ASSOCIATE)
            is_data &= not variable.has(Attribute.COMMON)
            if is_data and not variables.is_dynamic_shared(variable):
                with self.file.diagnostics.recovering():
                    self.bound(variable, None)
        with self.file.diagnostics.recovering():
            variables.declare_dynamic_shared(self, scope)

    def bound(self, variable: Variable, use: typed.Expr | None) -> Binding:
        if variable in self.bindings:
            return self.bindings[variable]
        if variable in self._being_bound:
            message = f"the declaration of '{variable.name}' refers to '{variable.name}' itself"
            raise SourceError(variable.location, message, "write its bounds with other variables")
        self._being_bound.add(variable)
        try:
            found = self._bind(variable, use)
        finally:
            self._being_bound.remove(variable)
        # What is computed at its place of use is not there in other branches.
        is_computed = variable.has(Attribute.PARAMETER) and initial_value(variable) is None
        if not (is_computed or (variable.cray_pointer and variable.scope not in self.own_scopes)):
            self.bindings[variable] = found
        return found

    def root(self, place: typed.Designator) -> tuple[Binding, list[typed.Designator]]:
        """What a designator starts from, and the parts that are left to select."""
        return self.bound(place.root.variable, place.root), place.parts()[1:]

    def binding(self, expr: typed.Expr) -> Binding:
        is_named = isinstance(expr, typed.Designator) and expr.whole is not None
        if expr.value is not None and not (is_named and expr.rank):
            return self._constant(expr)
        if strings.is_varying(expr) and not isinstance(expr, typed.Unknown):
            raise strings.needs_constant_length(expr)
        match expr:
            case Evaluated():
                return expr.result
            case typed.Designator():
                return self._designator(expr)
            case typed.Operation():
                return self._kept_shallow(self._operation, expr)
            case typed.Call():
                if result := calls.lower_call(self, expr):
                    return result
            case typed.IntrinsicCall() if expr.signature.result:
                return self._kept_shallow(partial(intrinsics.function, self), expr)
            case typed.ArrayConstructor():
                return self._array_constructor(expr)
            case typed.StructureConstructor():
                return self._structure(expr)
            case typed.StatementFunctionCall():
                return self._statement_function(expr)
            case typed.Unknown():  # in a declaration
                raise expr.error
        raise SourceError(
            expr.location,
            f"'{expr.syntax.text}' is not a value that device code can use",
            "write a variable, a constant or a call of a function",
        )

    def variable_letters(self, place: typed.Designator) -> Array:
        if not isinstance(place, typed.Substring):
            found, rest = self._stand_in(place) or self.root(place)
            if isinstance(found, Holder) or rest:
                found = self.value(place)  # which needs a constant length
            return found if isinstance(found, Array) else texts.letters_of(self, found)
        if strings.is_varying(place.base) or place.base.value is not None:
            return strings.part(self, strings.letters(self, place.base), place)
        start, rest = self._start_of(place)
        whole = designators.select(self, start, rest[:-1])
        whole = whole.target if isinstance(whole, Holder) else whole
        assert not isinstance(whole, Array)
        return strings.part(self, self.anchored(texts.letters_of(self, whole)), place)

    def result_letters(self, call: typed.Call) -> Array:
        result = calls.lower_call(self, call)
        assert isinstance(result, Array | ir.Expr)
        return result if isinstance(result, Array) else texts.letters_of(self, result)

    def condition(self, expr: typed.Expr) -> ir.Expr:
        if expr.category == "integer":  # an extension that CUDA Fortran programs use
            value = self.scalar(expr)
            return a.compare("!=", value, a.number(0, a.type_of(value)))
        return self.scalar(expr, "logical")

    def store(self, place: Value, value: Value, expr: typed.Expr) -> None:
        """Intrinsic assignment between data that does not overlap. `expr` is the value."""
        source, type = (v.type if isinstance(v, Array) else a.type_of(v) for v in (value, place))
        categories = {getattr(source, "category", ""), getattr(type, "category", "")}
        convertible = categories <= {"integer", "real", "complex"} or categories <= {
            "integer",
            "logical",
        }
        if source != type and not (convertible or categories == {"character"}):
            raise SourceError(
                expr.location, f"cannot assign {source} to {type}", f"give a value of type {type}"
            )
        if isinstance(value, Array):
            extents = place.extents if isinstance(place, Array) else []
            pairs = zip(
                map(trees.integer_in, extents), map(trees.integer_in, value.extents), strict=False
            )
            if len(extents) != len(value.extents) or any(
                x != y and None not in (x, y) for x, y in pairs
            ):
                raise SourceError(
                    expr.location,
                    f"the shape of '{expr.syntax.text}' does not conform",
                    "assign data of equal shape",
                )
        if isinstance(place, Array):
            self.fill(place, value if isinstance(value, Array) else self.stable(value))
        else:
            assert not isinstance(value, Array)
            self.assign(place, value)

    def _kept_shallow(self, translate: Callable[[_Node], Value], expr: _Node) -> Value:
        """Puts parts of a very long expression in temporaries, for the passes and the compilers."""
        self._level += 1
        try:
            value = translate(expr)
        finally:
            self._level -= 1
        if (self._level + 1) % _DEEPEST_EXPRESSION:
            return value
        if not isinstance(value, Array):
            return self.stable(value)
        return value if value.base else replace(value, at=lambda at: self.stable(value.at(at)))

    def _bind(self, variable: Variable, use: typed.Expr | None) -> Binding:
        location = use.location if use else variable.location
        if variable in self.unbound:
            given = self.unbound.pop(variable)
            if isinstance(given, ir.Argument):  # never initialised: all threads share it
                return variables.bind_argument(self, variable, given)
            return receiving.receive(self, variable, given)
        if variable.has(Attribute.PARAMETER):
            return constants.declare_named_constant(self, variable)
        if variable.cray_pointer:
            return variables.declare_pointee(self, variable, self.bound(variable.cray_pointer, use))
        if is_hosts_global(variable):
            from cufc.lowering.device import host_globals

            return host_globals.declare(self, variable, location)
        if variable.scope in self.own_scopes and variables.is_dynamic_shared(variable):
            variables.declare_dynamic_shared(self, variable.scope)
            return self.bindings[variable]
        if variable.scope in self.own_scopes:
            return variables.declare_local(self, variable)
        if variable.scope.is_module:
            return variables.declare_module_variable(self, variable, location)
        raise SourceError(
            location,
            f"a device procedure cannot use '{variable.name}', "
            "a variable of the host procedure around it",
            "pass it as an argument",
        )

    def _statement_function(self, call: typed.StatementFunctionCall) -> ir.Expr:
        definition = call.definition.syntax
        self.count_copy(definition.end - definition.first, call.location)
        values = [
            self.copy(a.convert(self.scalar(actual), self.file.layouts.element(dummy)), dummy.name)
            for dummy, actual in zip(call.dummies, call.arguments, strict=True)
        ]
        self.bindings.update(zip(call.dummies, values, strict=True))
        return a.convert(self.scalar(call.definition), self.type(call))

    def _constant(self, expr: typed.Expr) -> Value:
        type, value = self.type(expr), expr.value
        if not isinstance(value, ArrayValue):
            return ir.Literal(constant_of(value, type), type)
        table = constants.constant_table(self, "values", value, type, len(value.items))
        return arrays.packed(table, [a.index(extent) for extent in value.shape])

    def _designator(self, expr: typed.Designator) -> Binding:
        parts = expr.parts()
        variable = parts[0].root.variable
        if variable.is_builtin:
            axes = [part.component.name for part in parts if isinstance(part, typed.ComponentRef)]
            if axes:
                return _coordinate(variable.name, axes[0])
            whole = self.local(variable.name, self.type(expr))
            for axis in "xyz":
                self.assign(a.member(whole, axis), _coordinate(variable.name, axis))
            return whole
        if isinstance(expr, typed.Substring) and not expr.rank:
            if strings.is_varying(expr.base) or expr.base.value is not None:
                letters = self.variable_letters(expr)
                return texts.substring(self, letters, a.ONE, size_of(self.type(expr)))
        return designators.select(self, *self._start_of(expr))

    def _start_of(self, place: typed.Designator) -> tuple[Binding, list[typed.Designator]]:
        parts, (start, rest) = place.parts(), self._stand_in(place) or self.root(place)
        return designators.mentioned(self, start, parts[max(len(parts) - len(rest), 1) - 1]), rest

    def _stand_in(self, place: typed.Designator) -> tuple[Binding, list[typed.Designator]] | None:
        for hidden, binding in self.stand_ins.items():
            if paths.is_within(paths.path_of(place), hidden):
                return binding, paths.chain_of(place)[len(hidden) :]
        return None

    def _operation(self, expr: typed.Operation) -> Value:
        if any(map(strings.is_varying, expr.operands)):
            operator = _C_OPERATORS.get(expr.operator, expr.operator)
            return strings.comparison(self, operator, expr.operands, self.type(expr))
        operator, first = expr.operator, self.value(expr.operands[0])
        with self.into([]) as prelude:
            operands = [first, *(self.value(operand) for operand in expr.operands[1:])]
        prelude = [s for s in prelude if not self.has_just_checked(s)]
        if operator == "//":
            self.emit(*prelude)
            return self.elementwise(self.type(expr), operands, partial(texts.joined, self))
        type = self.type(expr)
        if prelude and operator in (".and.", ".or.") and not expr.rank:
            # Programs guard a subscript with the left operand, so keep the right one behind it.
            assert not isinstance(first, Array) and not isinstance(operands[1], Array)
            result = self.copy(a.convert(first, type))
            with self.when(result if operator == ".and." else a.negation(result)):
                self.emit(*prelude)
                self.assign(result, operands[1])
            return result
        self.emit(*prelude)
        if len(operands) == 1:
            return self.elementwise(type, operands, lambda x: _unary(operator, x, type))
        common = promoted(expr.operands[0].type, expr.operands[1].type)
        assert isinstance(common, Scalar)
        return self.elementwise(type, operands, lambda x, y: _binary(operator, x, y, common, type))

    def _array_constructor(self, expr: typed.ArrayConstructor) -> Array:
        items = [*map(self._measured, _with_tables(expr.items))]
        result = self.new_array(self.type(expr), [self._count(items)])
        is_simple = all(item.rank == 0 for item in items)
        self._append(result, None if is_simple else self.copy(a.ZERO, "filled"), items)
        return result

    def _measured(self, item: typed.Expr) -> typed.Expr:
        """An item whose size can be asked for without evaluating it again."""
        if isinstance(item, typed.ImpliedDo):
            return replace(item, limits=[self.fixed(limit) for limit in item.limits])
        return self.fixed(item) if item.rank else item

    def _count(self, items: list[typed.Expr]) -> ir.Expr:
        count: ir.Expr = a.ZERO
        for item in items:
            if not isinstance(item, typed.ImpliedDo):
                count = a.add(count, self.array(item).size if item.rank else a.ONE)
                continue
            with self.into([]) as counting:
                total = self.copy(count, "count")
                with self.implied_loop(item):
                    each_trip = self._count(item.items)
                    self.assign(total, a.add(total, each_trip))
            if trees.integer_in(each_trip) is not None:
                trips = a.trips_between(item.limits, *map(self.index, item.limits))
                count = a.add(count, a.multiply(trips, each_trip))
                continue
            if any(each.changes for each in self.file.facts.accesses.of_expression(item).accesses):
                message = (
                    "device code would have to call the functions in this constructor twice, "
                    "to learn its size"
                )
                raise SourceError(item.location, message, "fill an array in a DO loop")
            self.emit(*counting)
            count = total
        return count

    def _append(self, result: Array, filled: ir.Expr | None, items: list[typed.Expr]) -> None:
        for position, item in enumerate(items):
            if isinstance(item, typed.ImpliedDo):
                with self.implied_loop(item):
                    self._append(result, filled, item.items)
                continue
            value = strings.value_for(self, item, result.type)
            with self.over(value.extents if isinstance(value, Array) else []) as positions:
                self.store(
                    result.at([filled or a.index(position)]),
                    arrays.element_at(value, positions),
                    item,
                )
                if filled:
                    self.assign(filled, a.add(filled, a.ONE))

    def implied_loop(self, item: typed.ImpliedDo) -> AbstractContextManager[ir.Target]:
        limits = [*(self.index(limit) for limit in item.limits), a.ONE]
        counter = self.local(item.variable.name, self.file.layouts.element(item.variable))
        self.bindings[item.variable] = counter
        return self.loop(counter, *limits[:3])

    def _structure(self, expr: typed.StructureConstructor) -> ir.Expr:
        record = self.type(expr)
        assert isinstance(record, Record) and isinstance(expr.type, DerivedType)
        result = self.local(record.name, record)
        if expr.type.needs_initializing:
            self.assign(result, variables.default_of(self, expr.type, expr.location))
        for path, value in expr.components:
            storage: ir.Expr = result
            for component in path:
                storage = a.member(storage, component.name)
            place = variables.in_storage(path[-1], storage)
            if not isinstance(place, Holder):
                type = place.type if isinstance(place, Array) else a.type_of(place)
                self.store(place, strings.value_for(self, value, type), value)
            elif place.is_pointer:
                self.assign(storage, calls.association_with(self, value, a.type_of(storage)))
            else:
                raise SourceError(
                    value.location,
                    f"device code cannot allocate the component '{path[-1].name}'",
                    "allocate it in host code",
                )
        return result


def _with_tables(items: list[typed.Expr]) -> list[typed.Expr]:
    """A long run of constants becomes one array, which a loop copies."""
    result: list[typed.Expr] = []
    for type, group in groupby(items, lambda i: not i.rank and i.value is not None and i.type):
        run = list(group)
        if type and len(run) >= _SHORTEST_TABLE:
            table = vector([item.value for item in run if item.value is not None])
            run = [typed.Constant(run[0].syntax, type, 1, value=table)]
        result += run
    return result


def _coordinate(name: str, axis: str) -> ir.Expr:
    value = ir.Builtin(_COORDINATES[name], axis, INTEGER)
    return (
        ir.Operation("+", (value, ir.Literal(1, INTEGER)), INTEGER)
        if name.endswith("idx")
        else value
    )


def _unary(operator: str, x: ir.Expr, type: Type) -> ir.Expr:
    if operator in ("()", "+"):  # a value of its own, even when the operand is a variable
        return ir.Convert(x, type) if a.is_place(x) else x
    return ir.Operation(_C_OPERATORS.get(operator, operator), (x,), type)


def _binary(operator: str, x: ir.Expr, y: ir.Expr, common: Scalar, type: Type) -> ir.Expr:
    if common.category == "character":
        x, y, common = (
            ir.Intrinsic("compare_text", (x, y), INTEGER),
            ir.Literal(0, INTEGER),
            INTEGER,
        )
    if common.category == "logical" and operator not in (".and.", ".or."):
        same = operator in (".eqv.", "==")
        return ir.Operation("==" if same else "!=", (a.negation(x), a.negation(y)), type)
    if operator == "**":
        is_whole = getattr(y.type, "category", "") == "integer"
        if isinstance(y, ir.Literal) and y.value == 2:
            y, is_whole = ir.Literal(2, INTEGER), True
        exponent = (
            a.convert(y, INDEX if y.type == INDEX else INTEGER)
            if is_whole
            else a.convert(y, common)
        )
        return ir.Intrinsic(
            "whole_power" if is_whole else "power", (a.convert(x, common), exponent), type
        )
    operands = []
    for operand in (x, y):
        # A real factor stays real, which saves the multiplications by zero.
        stays_real = (
            common.category == "complex" and getattr(operand.type, "category", "") != "complex"
        )
        stays_real &= operator == "*" or (operator == "/" and operand is y)
        operands.append(a.convert(operand, Scalar("real", common.kind) if stays_real else common))
    if operator == "-" and isinstance(x, ir.Operation) and isinstance(x.operands[0], ir.Builtin):
        if x.operator == "+" and x.operands[1] == y:  # blockIdx%x - 1
            return x.operands[0]
    return ir.Operation(_C_OPERATORS.get(operator, operator), tuple(operands), type)
