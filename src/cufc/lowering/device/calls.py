"""Calls of device procedures, and how each actual argument is passed."""

from collections.abc import Callable

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import Type
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, variables
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder, Reassociated
from cufc.semantics import rules, typed
from cufc.semantics.symbols import Procedure, Variable


def dummies_of(procedure: Procedure) -> list[Variable]:
    for dummy in procedure.dummies:
        if not isinstance(dummy, Variable):
            message = (
                f"device code does not support '{dummy.name}' as an argument of '{procedure.name}'"
            )
            raise SourceError(procedure.header.name.location, message, "pass only data")
    return [dummy for dummy in procedure.dummies if isinstance(dummy, Variable)]


def holder_of(builder: Builder, expr: typed.Expr) -> Holder:
    """A pointer whose association is about to change."""
    found = builder.binding(expr)
    if isinstance(found, Holder):
        return found
    if isinstance(expr, typed.VariableRef) and expr.variable.has("pointer"):
        if (expr.variable.name, expr.variable.location) not in builder.file.reassociated:
            raise Reassociated(expr.variable)
    raise SourceError(
        expr.location, f"'{expr.syntax.text}' is not a pointer that device code can change"
    )


def association_with(builder: Builder, target: typed.Expr, type: Type) -> ir.Expr:
    """What a pointer of this type holds once it is associated with `target`."""
    if isinstance(target, typed.IntrinsicCall) and target.signature.name == "null":
        return ir.Literal(None, type)
    found = builder.binding(target)
    if isinstance(found, Holder) and found.is_pointer:
        held = found.place
    else:
        value = found.target if isinstance(found, Holder) else found
        if not (value.base if isinstance(value, Array) else a.is_place(value)):
            raise SourceError(target.location, f"a pointer cannot point to '{target.syntax.text}'")
        held = arrays.descriptor_of(value) if isinstance(value, Array) else a.address_of(value)
    if held.type != type:
        raise SourceError(
            target.location, f"'{target.syntax.text}' differs from the pointer in type or rank"
        )
    return held


def lower_call(builder: Builder, call: typed.Call) -> Binding | None:
    """The result of a function, or None for a subroutine."""
    procedure = call.procedure
    if procedure.is_kernel:
        raise SourceError(
            call.location, f"device code cannot launch kernel '{procedure.name}' in cufc"
        )
    if not procedure.on_device:
        raise SourceError(
            call.location,
            f"device code cannot call '{procedure.name}', which is a host procedure",
            "give it attributes(device) or attributes(host,device)",
        )
    rules.check_argument_types(call)
    function = builder.file.function_of(procedure, call.location)
    dummies = dummies_of(procedure)
    bindings = [
        _actual(builder, dummy, actual) if actual else None
        for dummy, actual in zip(dummies, call.arguments, strict=True)
    ]
    if not (procedure.is_elemental and call.rank):
        return _call(builder, procedure, function, bindings)
    operands = [b.target if isinstance(b, Holder) else b for b in bindings if b]

    def one(*elements: ir.Expr) -> ir.Expr:
        remaining = iter(elements)
        result = _call(
            builder, procedure, function, [next(remaining) if b else None for b in bindings]
        )
        assert not isinstance(result, Array | Holder)
        return result or a.ZERO

    each = builder.elementwise(function.result or a.ZERO.type, operands, one)
    assert isinstance(each, Array)
    if procedure.result:
        return each
    with builder.over(each.extents) as positions:
        each.at(positions)
    return None


def _actual(builder: Builder, dummy: Variable, actual: typed.Expr) -> Binding:
    if dummy.intent in ("out", "inout") and (
        actual.value is not None or not isinstance(actual, typed.Designator)
    ):
        message = f"'{actual.syntax.text}' must be a variable, because '{dummy.name}' is intent({dummy.intent})"
        raise SourceError(actual.location, message)
    if dummy.has("pointer") and dummy.intent != "in":
        return holder_of(builder, actual)
    if dummy.has("pointer"):
        held = association_with(builder, actual, builder.file.layouts.storage(dummy))
        return Holder(builder.copy(held), is_pointer=True)
    return builder.binding(actual)


def _call(
    builder: Builder, procedure: Procedure, function: ir.Function, bindings: list[Binding | None]
) -> Binding | None:
    afterwards: list[Callable[[], None]] = []
    passed = {
        dummy: _pass(builder, dummy, binding, afterwards)
        for dummy, binding in zip(dummies_of(procedure), bindings, strict=True)
    }
    arguments = [part for parts in passed.values() for part in parts]
    declared = procedure.result
    result: Binding | None = None
    if declared and declared.rank and not declared.holder:
        result = _array_result(builder, declared, passed)
        assert result.base
        arguments.append(result.base)
    call = ir.Call(function, tuple(arguments), function.result)
    if function.result is None:
        builder.emit(ir.Evaluate(call))
    elif declared and declared.holder:
        result = Holder(builder.copy(call), is_pointer=True)
    else:
        result = builder.copy(call) if afterwards else call
    for copy_back in afterwards:
        copy_back()
    return result


def _array_result(
    builder: Builder, result: Variable, passed: dict[Variable, list[ir.Expr]]
) -> Array:
    """Room for the result, whose shape may depend on the arguments."""
    outer = builder.bindings
    builder.bindings = dict(outer)
    for dummy in sorted(passed, key=lambda dummy: dummy.rank):
        builder.bindings[dummy] = variables.bind_dummy(builder, dummy, passed[dummy])
    _, extents = variables.explicit_shape(builder, result)
    builder.bindings = builder.bindings | outer
    return builder.new_array(builder.file.layouts.element(result), [*filter(None, extents)])


def _pass(
    builder: Builder, dummy: Variable, binding: Binding | None, afterwards: list[Callable[[], None]]
) -> list[ir.Expr]:
    types = variables.parameter_types(builder.file, dummy)
    if binding is None:
        return [ir.Literal(None, types[0]), *[a.ZERO] * (len(types) - 1)]
    if dummy.holder:
        if isinstance(binding, Holder):
            return [a.address_of(binding.place)]
        held = (
            arrays.descriptor_of(binding) if isinstance(binding, Array) else a.address_of(binding)
        )
        return [a.address_of(builder.copy(held))]
    value: Value = binding.target if isinstance(binding, Holder) else binding
    if not isinstance(value, Array):
        if dummy.has("value") and not dummy.has("optional"):
            return [a.convert(value, types[0])]
        place = value if a.is_place(value) else builder.copy(value)
        return [a.convert(a.address_of(place), types[0])]
    source = value
    if not dummy.is_assumed_shape or dummy.has("contiguous"):
        value = _contiguous(builder, source, dummy, afterwards)
    elif not value.base:
        value = builder.stored(source)
    assert value.base
    base = (
        value.base
        if a.target_of(value.base) == builder.file.layouts.element(dummy)
        else ir.Convert(value.base, types[0])
    )
    shape = [n for d in value.dimensions for n in (d.extent or a.ZERO, d.stride)]
    return [base, *shape] if dummy.is_assumed_shape else [base]


def _contiguous(
    builder: Builder, array: Array, dummy: Variable, afterwards: list[Callable[[], None]]
) -> Array:
    """`array` itself when its elements follow each other, or else a copy."""
    if array.contiguous:
        return array
    with builder.into([]):
        is_variable = a.is_place(array.at([a.ZERO] * len(array.extents)))
    in_place = array.is_contiguous()
    copying = a.TRUE if in_place == a.FALSE else builder.copy(a.negation(in_place), "copying")
    if in_place == a.FALSE:
        copy = builder.new_array(array.type, array.extents)
        builder.fill(copy, array)
    else:
        assert array.base
        base = builder.copy(array.base)
        copying = builder.copy(a.both(copying, a.is_set(base)), "copying")
        copy = arrays.packed(base, array.extents)
        with builder.when(copying):
            builder.emit(ir.Assign(base, builder.room("t", array.type, array.size)))
            builder.fill(copy, array)

    def copy_back() -> None:
        with builder.when(copying):
            builder.fill(array, copy)

    if is_variable and dummy.intent != "in":
        afterwards.append(copy_back)
    return copy
