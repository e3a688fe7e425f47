"""Calls of device procedures, and how each actual argument is passed."""

from collections.abc import Callable

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import LOGICAL, Type
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, variables
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder, Reassociated
from cufc.semantics import rules, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import DerivedType, Procedure, Variable
from cufc.syntax.structure import statements_in


def dummies_of(procedure: Procedure) -> list[Variable]:
    for dummy in procedure.dummies:
        if not isinstance(dummy, Variable):
            message = (
                f"device code does not support '{dummy.name}' as an argument of '{procedure.name}'"
            )
            raise SourceError(procedure.header.name.location, message, "pass only data")
    return [dummy for dummy in procedure.dummies if isinstance(dummy, Variable)]


def is_inlined(procedure: Procedure) -> bool:
    """Whether it is internal to device code, and so may use the variables around it."""
    outer = procedure.parent.procedure
    is_internal = outer is not None and outer.on_device and not procedure.is_interface
    return is_internal and "recursive" not in procedure.header.prefixes


def holder_of(builder: Builder, expr: typed.Expr) -> Holder:
    """A pointer whose association is about to change."""
    found = builder.binding(expr)
    if isinstance(found, Holder):
        return found
    if isinstance(expr, typed.VariableRef) and expr.variable.has(Attribute.POINTER):
        if (expr.variable.name, expr.variable.location) not in builder.file.reassociated:
            raise Reassociated(expr.variable)
    raise SourceError(
        expr.location,
        f"'{expr.syntax.text}' is not a pointer that device code can change",
        "declare it as a device pointer",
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
            raise SourceError(
                target.location,
                f"a pointer cannot point to '{target.syntax.text}'",
                "point to a variable, or to a section with regular strides",
            )
        held = arrays.descriptor_of(value) if isinstance(value, Array) else a.address_of(value)
    if held.type != type:
        raise SourceError(
            target.location,
            f"'{target.syntax.text}' differs from the pointer in type or rank",
            "declare the pointer with the type and rank of its target",
        )
    return held


def lower_call(builder: Builder, call: typed.Call) -> Binding | None:
    """The result of a function, or None for a subroutine."""
    procedure = call.procedure
    if procedure.is_kernel:
        raise SourceError(
            call.location,
            f"device code cannot launch kernel '{procedure.name}' in cufc",
            "launch it from the host, or make it a device procedure",
        )
    if not procedure.on_device:
        raise SourceError(
            call.location,
            f"device code cannot call '{procedure.name}', which is a host procedure",
            "give it attributes(device) or attributes(host,device)",
        )
    rules.check_argument_types(call)
    if procedure.result and procedure.result.has(Attribute.ALLOCATABLE):
        message = f"device code cannot allocate the result of '{procedure.name}'"
        raise SourceError(call.location, message, "give the result explicit bounds")
    if procedure in builder.inlining:
        raise SourceError(
            call.location,
            f"'{procedure.name}' calls itself, but is not recursive",
            "declare it recursive",
        )
    function = None if is_inlined(procedure) else builder.file.function_of(procedure, call.location)
    dummies = dummies_of(procedure)
    bindings = [
        _actual(builder, dummy, actual) if actual else None
        for dummy, actual in zip(dummies, call.arguments, strict=True)
    ]
    if not (procedure.is_elemental and call.rank):
        return _call(builder, procedure, function, bindings)
    values = [b.target if isinstance(b, Holder) else b for b in bindings]
    # A scalar keeps its value while the result is stored, but may be absent.
    for at, (dummy, value) in enumerate(zip(dummies, values, strict=True)):
        if (
            value
            and not isinstance(value, Array)
            and dummy.intent in (Intent.UNSPECIFIED, Intent.IN)
        ):
            if dummy.has(Attribute.OPTIONAL) and a.is_place(value):
                values[at] = a.dereference(variables.private_copy(builder, a.address_of(value)))
            else:
                values[at] = builder.stable(value)

    def one(positions: arrays.Positions) -> ir.Expr:
        elements = [
            value and _element_or_absent(d, value, positions)
            for d, value in zip(dummies, values, strict=True)
        ]
        result = _call(builder, procedure, function, [*elements])
        assert not isinstance(result, Array | Holder)
        return result or a.ZERO

    pairs = sorted(
        zip(dummies, values, strict=True), key=lambda pair: pair[0].has(Attribute.OPTIONAL)
    )
    extents = next(value.extents for _, value in pairs if isinstance(value, Array))
    each = Array(builder.type(call) if procedure.result else a.ZERO.type, extents, one)
    if procedure.result:
        return each
    with builder.over(each.extents) as positions:
        each.at(positions)
    return None


def _element_or_absent(dummy: Variable, value: Value, positions: arrays.Positions) -> ir.Expr:
    element = arrays.element_at(value, positions)
    if not (dummy.has(Attribute.OPTIONAL) and isinstance(value, Array) and value.base):
        return element
    address = a.address_of(element)
    absent = ir.Literal(None, a.type_of(address))
    return a.dereference(a.choose(a.is_set(value.base), address, absent))


def _check_dynamic_type(builder: Builder, dummy: Variable, actual: typed.Expr) -> None:
    """A CLASS dummy is compiled for its declared type, so the actual must behave as that does."""
    whole = actual.whole if isinstance(actual, typed.Designator) else None
    text, declared = actual.syntax.text, dummy.type
    if whole and whole.has(Attribute.POLYMORPHIC) and whole.scope not in builder.own_scopes:
        message = f"device code cannot pass '{text}' as polymorphic: only the host knows its type"
        raise SourceError(actual.location, message, "pass its components instead")
    if not (isinstance(actual.type, DerivedType) and isinstance(declared, DerivedType)):
        return
    inherited = list(declared.lineage())
    extensions = [type for type in actual.type.lineage() if type not in inherited]
    overridden = {name for type in extensions for name in type.bindings}
    overridden &= {name for type in inherited for name in type.bindings}
    if extensions and (dummy.rank or (overridden and _may_dispatch(dummy))):
        message = (
            f"device code has no dynamic dispatch, so it cannot pass '{text}', "
            f"which is {actual.type}, as class({declared.name})"
        )
        raise SourceError(actual.location, message, "write the procedure for the extended type")


def _may_dispatch(dummy: Variable) -> bool:
    """Whether its procedure uses more of a dummy than its components."""
    for node in dummy.scope.execution:
        for words in (statement.words for statement in statements_in(node)):
            for at in (at for at, word in enumerate(words) if word == dummy.name):
                follows = words[at + 1 : at + 3]
                is_data = isinstance(dummy.type, DerivedType) and dummy.type.path_to(
                    "".join(follows[1:])
                )
                if follows[:1] != ["%"] or not is_data:
                    return True
    return False


def _actual(builder: Builder, dummy: Variable, actual: typed.Expr) -> Binding:
    if dummy.has(Attribute.POLYMORPHIC):
        _check_dynamic_type(builder, dummy, actual)
    if dummy.intent in (Intent.OUT, Intent.INOUT) and (
        actual.value is not None or not isinstance(actual, typed.Designator)
    ):
        message = (
            f"'{actual.syntax.text}' must be a variable, "
            f"because '{dummy.name}' is intent({dummy.intent})"
        )
        raise SourceError(actual.location, message, "assign it to a variable, and pass that")
    if dummy.has(Attribute.POINTER) and dummy.intent != Intent.IN:
        return holder_of(builder, actual)
    if dummy.has(Attribute.POINTER):
        held = association_with(builder, actual, builder.file.layouts.storage(dummy))
        return Holder(builder.copy(held), is_pointer=True)
    return builder.binding(actual)


def _call(
    builder: Builder,
    procedure: Procedure,
    function: ir.Function | None,
    bindings: list[Binding | None],
) -> Binding | None:
    afterwards: list[Callable[[], None]] = []
    passed = {
        dummy: _pass(builder, dummy, binding, afterwards)
        for dummy, binding in zip(dummies_of(procedure), bindings, strict=True)
    }
    declared = procedure.result
    result: Binding | None = None
    if declared and declared.rank and not declared.holder:
        result = _array_result(builder, declared, passed, bindings)
        assert result.base
        passed[declared] = [result.base]
    value: ir.Expr | None
    if function is None:
        value = builder.file.inline(builder, procedure, passed)
    else:
        arguments = tuple(part for parts in passed.values() for part in parts)
        value = ir.Call(function, arguments, function.result)
    if value and value.type is None:
        builder.emit(ir.Evaluate(value))
    elif value and declared and declared.holder:
        result = Holder(builder.copy(value), is_pointer=True)
    elif value:
        result = builder.copy(value) if afterwards else value
    for copy_back in afterwards:
        copy_back()
    return result


def _array_result(
    builder: Builder,
    result: Variable,
    passed: dict[Variable, list[ir.Expr]],
    actuals: list[Binding | None],
) -> Array:
    """Room for the result, whose shape may depend on the arguments."""
    outer = builder.bindings
    builder.bindings = dict(outer)
    for dummy, actual in sorted(zip(passed, actuals, strict=True), key=lambda pair: pair[0].rank):
        if isinstance(actual, ir.Literal):  # a constant shape needs no heap
            builder.bindings[dummy] = actual
        else:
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
        if dummy.has(Attribute.VALUE) and not dummy.has(Attribute.OPTIONAL):
            return [a.convert(value, types[0])]
        place = value if a.is_place(value) else builder.copy(value)
        return [a.convert(a.address_of(place), types[0])]
    source = value
    if not dummy.is_assumed_shape or dummy.has(Attribute.CONTIGUOUS):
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
        with builder.when(copying), builder.over(arrays.best_extents([array, copy])) as positions:
            place, value = array.at(positions), copy.at(positions)
            # Threads that only read a section must not seem to race when it is copied back.
            is_changed = ir.Intrinsic("checked::differs", (place, value), LOGICAL)
            with builder.when(is_changed if builder.file.sanitizes else a.TRUE):
                builder.assign(place, value)

    if is_variable and dummy.intent != Intent.IN:
        afterwards.append(copy_back)
    return copy
