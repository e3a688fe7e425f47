"""Calls of device procedures, and how each actual argument is passed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import Pointer, Type
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, polymorphic, receiving, sections, strings, texts, variables
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder, Evaluated
from cufc.lowering.device.sections import CopiesBack
from cufc.semantics import dispatch, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.device_rules import is_threads_allocatable
from cufc.semantics.symbols import DerivedType, Procedure, Variable

Actuals = dict[Variable, Binding | None]
Passed = dict[Variable, list[ir.Expr]]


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
    procedure = dispatch.callee_of(call, builder.choices)
    if procedure is not call.procedure:
        if not (isinstance(procedure, Procedure) and procedure.on_device):
            message = f"for this object the call goes to '{procedure.name}', a host procedure"
            raise SourceError(call.location, message, "give it attributes(device)")
        call = replace(call, procedure=procedure)
    procedure, choices = call.procedure, dispatch.choices_for(call, builder.choices)
    if procedure in builder.inlining:
        raise SourceError(
            call.location,
            f"'{procedure.name}' calls itself, but is not recursive",
            "declare it recursive, and pass it its host's variables as arguments",
        )
    actuals = {
        dummy: actual
        for dummy, actual in zip(procedure.dummies, call.arguments, strict=True)
        if isinstance(dummy, Variable)
    }
    bindings = [
        _actual(builder, call, dummy, actual) if actual else None
        for dummy, actual in actuals.items()
    ]
    strided = _choose_strided(builder, call, bindings)
    positions = tuple(
        procedure.dummies.index(each) for each in strided if not each.is_assumed_shape
    )
    function = (
        None
        if is_inlined(procedure)
        else builder.file.function_of(procedure, choices, call.location, positions)
    )

    def call_with(bindings: list[Binding | None]) -> Binding | None:
        with builder.choosing(procedure, choices):
            return _call(builder, procedure, function, bindings, strided)

    if not (procedure.is_elemental and call.rank):
        return call_with(bindings)
    letters = {dummy for dummy, actual in actuals.items() if actual and strings.is_varying(actual)}
    return _call_for_each(
        builder, call, dict(zip(actuals, bindings, strict=True)), letters, call_with
    )


def _choose_strided(
    builder: Builder, call: typed.Call, bindings: list[Binding | None]
) -> dict[Variable, Array]:
    """The dummies that will reach an array with gaps in place. Gathers what is better gathered."""
    file, procedure, found = builder.file, call.procedure, {}
    for at, dummy in enumerate(receiving.dummies_of(procedure) if file.optimizes else ()):
        binding, position = bindings[at], procedure.dummies.index(dummy)
        array = binding.target if isinstance(binding, Holder) else binding
        if not (isinstance(array, Array) and array.base and _wants_sequence(dummy)):
            continue
        if array.is_contiguous() == a.TRUE or not file.facts.sequences.needs_no_copy(
            call, position
        ):
            continue
        if a.target_of(array.base) != file.layouts.element(dummy):
            continue
        is_only_read = not (
            dummy.has(Attribute.VOLATILE) or file.facts.may_change(procedure, position)
        )
        if (
            is_only_read
            and sections.is_better_gathered(array, dummy)
            and not dummy.has(Attribute.OPTIONAL)
        ):
            bindings[at] = builder.evaluated(array)
        else:
            found[dummy] = array
    return found


def _wants_sequence(dummy: Variable) -> bool:
    return not dummy.is_assumed_shape or dummy.has(Attribute.CONTIGUOUS)


def _call_for_each(
    builder: Builder,
    call: typed.Call,
    bindings: dict[Variable, Binding | None],
    letters: set[Variable],
    call_with: Callable[[list[Binding | None]], Binding | None],
) -> Array | None:
    """An elemental call. The dummies in `letters` get scalar strings, though as arrays."""
    procedure = call.procedure
    values = {d: b.target if isinstance(b, Holder) else b for d, b in bindings.items()}
    # A scalar keeps its value while the result is stored, but may be absent.
    for dummy, value in values.items():
        if not value or dummy.intent not in (Intent.UNSPECIFIED, Intent.IN):
            continue
        if isinstance(value, Array):
            values[dummy] = _letters_kept(builder, value) if dummy in letters else value
        elif dummy.has(Attribute.OPTIONAL) and a.is_place(value):
            values[dummy] = a.dereference(receiving.private_copy(builder, a.address_of(value)))
        else:
            values[dummy] = builder.stable(value)

    def one(positions: arrays.Positions) -> ir.Expr:
        elements = [
            value if dummy in letters else value and _element_or_absent(dummy, value, positions)
            for dummy, value in values.items()
        ]
        result = call_with([*elements])
        assert not isinstance(result, Array | Holder)
        return result or a.ZERO

    pairs = [pair for pair in values.items() if pair[0] not in letters]
    pairs.sort(key=lambda pair: pair[0].has(Attribute.OPTIONAL))
    builder.conform(*(value for _, value in pairs))
    extents = next(value.extents for _, value in pairs if isinstance(value, Array))
    each = Array(builder.type(call) if procedure.result else a.ZERO.type, extents, one)
    if procedure.result:
        return each
    with builder.over(each.extents) as positions:
        each.at(positions)
    return None


def _letters_kept(builder: Builder, letters: Array) -> Array:
    """A copy, which is absent if they are."""
    assert letters.base
    base = builder.copy(a.convert(letters.base, Pointer(texts.LETTER)))
    with builder.when(a.is_set(base)):
        copy = builder.new_array(texts.LETTER, letters.extents)
        builder.fill(copy, letters)
        assert copy.base
        builder.emit(ir.Assign(base, copy.base))
    return arrays.packed(base, letters.extents)


def _element_or_absent(dummy: Variable, value: Value, positions: arrays.Positions) -> ir.Expr:
    element = arrays.element_at(value, positions)
    if not (dummy.has(Attribute.OPTIONAL) and isinstance(value, Array) and value.base):
        return element
    address = a.address_of(element)
    absent = ir.Literal(None, a.type_of(address))
    return a.dereference(a.choose(a.is_set(value.base), address, absent))


def _actual(builder: Builder, call: typed.Call, dummy: Variable, actual: typed.Expr) -> Binding:
    if dummy.has(Attribute.POINTER) and dummy.intent != Intent.IN:
        return holder_of(builder, actual)
    if dummy.has(Attribute.POINTER):
        is_optional = isinstance(actual, typed.VariableRef) and actual.variable.has(
            Attribute.OPTIONAL
        )
        if is_optional and isinstance(found := builder.binding(actual), Holder):
            return found  # it may be absent
        held = association_with(builder, actual, builder.file.layouts.storage(dummy))
        return Holder(builder.copy(held), is_pointer=True)
    if dummy.intent is Intent.OUT:
        _check_not_finalized(builder, dummy, actual)
    if strings.is_varying(actual):
        return strings.own_letters(builder, actual)
    if dummy.has(Attribute.POLYMORPHIC) and dispatch.extension_in(actual, builder.choices):
        return polymorphic.value_of(builder, actual)
    found = builder.binding(actual)
    if dummy.has(Attribute.ALLOCATABLE) and dummy.intent is Intent.OUT:
        if isinstance(found, Holder) and is_threads_allocatable(actual):
            builder.assign(found.place, ir.Literal(None, a.type_of(found.place)))
    is_changed = isinstance(actual, typed.Designator) and dummy.intent in (Intent.OUT, Intent.INOUT)
    if (
        isinstance(found, Holder)
        or isinstance(actual, Evaluated)
        or is_changed
        or typed.is_variable(actual)
    ):
        return found
    # An expression is a value of its own: complete before the call, and never copied back.
    if not isinstance(found, Array):
        return (
            builder.copy(found) if a.is_place(found) and not dummy.has(Attribute.VALUE) else found
        )
    is_used_by_element = call.procedure.is_elemental and call.procedure.result is not None
    return found if is_used_by_element or found.contiguous else builder.evaluated(found)


def _check_not_finalized(builder: Builder, dummy: Variable, actual: typed.Expr) -> None:
    type = dummy.type
    if dummy.has(Attribute.POLYMORPHIC):
        type = dispatch.extension_in(actual, builder.choices) or actual.type
    if isinstance(type, DerivedType) and any(each.has_final for each in type.lineage()):
        message = f"device code cannot finalize '{actual.syntax.text}', as intent(out) asks"
        raise SourceError(actual.location, message, f"make '{dummy.name}' intent(inout)")


def _call(
    builder: Builder,
    procedure: Procedure,
    function: ir.Function | None,
    bindings: list[Binding | None],
    strided: dict[Variable, Array],
) -> Binding | None:
    actuals = dict(zip(receiving.dummies_of(procedure), bindings, strict=True))
    copies: dict[Variable, CopiesBack] = defaultdict(list)
    passed = {
        dummy: _pass(builder, dummy, binding, copies[dummy])
        for dummy, binding in actuals.items()
        if dummy not in strided
    }
    for dummy in sorted(strided, key=lambda each: each.rank):  # bounds may use those of rank 1
        passed[dummy] = _pass_strided(
            builder, dummy, strided[dummy], passed, actuals, copies[dummy]
        )
    passed = {dummy: passed[dummy] for dummy in actuals}
    afterwards = [
        copy_back
        for dummy, copies_back in copies.items()
        for copy_back in copies_back
        if builder.file.facts.may_change(procedure, procedure.dummies.index(dummy))
    ]
    declared = procedure.result
    result: Binding | None = None
    if declared and receiving.is_filled_in_place(declared):
        result = _array_result(builder, declared, passed, actuals)
        assert result.base
        passed[declared] = [result.base] if declared.rank else [result.base, result.size]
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


@contextmanager
def _as_in_callee(builder: Builder, passed: Passed, actuals: Actuals) -> Iterator[None]:
    """Binds its dummies, so that the caller can evaluate the bounds that it declares."""
    for parts in passed.values():
        parts[:] = [builder.stable(each) if a.has_effects(each) else each for each in parts]
    outer = builder.bindings
    builder.bindings = dict(outer)
    for dummy in receiving.in_order_of_bounds([*passed]):
        actual = actuals[dummy]
        # A constant shape needs no heap.
        if isinstance(actual, ir.Literal) and actual.type == dummy.type:
            builder.bindings[dummy] = actual
        else:
            builder.bindings[dummy] = receiving.bind_dummy(builder, dummy, passed[dummy])
    yield
    builder.bindings = builder.bindings | outer


def _array_result(builder: Builder, result: Variable, passed: Passed, actuals: Actuals) -> Array:
    """Room for the result, whose shape or length may depend on the arguments."""
    type: Type
    with _as_in_callee(builder, passed, actuals):
        if variables.has_varying_length(result):
            type, extents = texts.LETTER, [variables.length_of(builder, result)]
        else:
            type = builder.file.layouts.element(result)
            _, extents = variables.explicit_shape(builder, result)
    return builder.new_array(type, [*filter(None, extents)])


def _pass_strided(
    builder: Builder,
    dummy: Variable,
    array: Array,
    passed: Passed,
    actuals: Actuals,
    afterwards: CopiesBack,
) -> list[ir.Expr]:
    if not dummy.has(Attribute.OPTIONAL):
        builder.require_data(array)
    if dummy.is_assumed_shape:
        assert array.base
        return [array.base, *_shape_of(array)]
    extents: list[ir.Expr | None] = []
    if dummy.rank > 1:
        with _as_in_callee(builder, passed, actuals):
            _, extents = variables.explicit_shape(builder, dummy)
    return sections.with_strides(builder, array, [*filter(None, extents[:-1])], afterwards)


def _shape_of(array: Array) -> list[ir.Expr]:
    return [n for d in array.dimensions for n in (d.extent or a.ZERO, d.stride)]


def _pass(
    builder: Builder, dummy: Variable, binding: Binding | None, afterwards: CopiesBack
) -> list[ir.Expr]:
    types = receiving.parameter_types(builder.file, dummy)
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
    if not dummy.has(Attribute.OPTIONAL):
        builder.require_data(value)
    if variables.has_varying_length(dummy):
        letters = value if isinstance(value, Array) else texts.letters_of(builder, value)
        assert letters.base
        return [letters.base, letters.size]
    if receiving.travels_by_value(dummy):
        if isinstance(value, Array):  # the letters of a string
            return [texts.fitted(builder, value, types[0])]
        return [a.convert(value, types[0])]
    if not isinstance(value, Array):
        place = value if a.is_place(value) else builder.copy(value)
        return [a.convert(a.address_of(place), types[0])]
    if not value.base or _wants_sequence(dummy):
        value = sections.contiguous(builder, value, afterwards)
    assert value.base
    base = (
        value.base
        if a.target_of(value.base) == builder.file.layouts.element(dummy)
        else ir.Convert(value.base, types[0])
    )
    return [base, *_shape_of(value)] if dummy.is_assumed_shape else [base]
