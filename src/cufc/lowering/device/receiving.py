"""How a device procedure receives its dummies and its result."""

from collections.abc import Sequence
from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir.types import INDEX, Pointer, Type
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, texts
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.builder import Builder, File
from cufc.lowering.device.variables import (
    at_address,
    has_varying_length,
    initialize_as,
    length_of,
    lowers_of,
)
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import declared_bounds, declared_length
from cufc.semantics.symbols import DerivedType, Procedure, Variable


def parameter_types(file: File, dummy: Variable) -> list[Type]:
    """How a device procedure receives a dummy."""
    if has_varying_length(dummy):
        return [Pointer(texts.LETTER), INDEX]
    element = file.layouts.element(dummy)
    if dummy.holder:
        return [Pointer(file.layouts.storage(dummy))]
    if dummy.is_assumed_shape:
        return [Pointer(element), *[INDEX] * (2 * dummy.rank)]
    return [element if travels_by_value(dummy) else Pointer(element)]


def travels_by_value(dummy: Variable) -> bool:
    """Any other VALUE dummy comes by address, and the callee copies it."""
    return dummy.has(Attribute.VALUE) and not dummy.has(Attribute.OPTIONAL, Attribute.POLYMORPHIC)


def dummies_of(procedure: Procedure) -> list[Variable]:
    return [dummy for dummy in procedure.dummies if isinstance(dummy, Variable)]


def is_filled_in_place(result: Variable) -> bool:
    """Whether the caller makes room for a function's result, and passes that."""
    return bool(result.rank and not result.holder) or has_varying_length(result)


def receive(builder: Builder, dummy: Variable, parts: Sequence[ir.Expr]) -> Binding:
    """Binds a dummy or a result, and does for it what the procedure does on entry."""
    extension = builder.choices.get(dummy)
    type = extension if isinstance(extension, DerivedType) else dummy.type
    whole = parts[0]
    if isinstance(extension, DerivedType):
        whole = ir.Convert(whole, Pointer(builder.file.layouts.type(type, dummy.location)))
    if dummy.has(Attribute.VALUE) and not travels_by_value(dummy):
        parts = [a.convert(private_copy(builder, whole), a.type_of(parts[0]))]
    found = bind_dummy(builder, dummy, parts)
    is_new = dummy.intent == Intent.OUT or dummy.has(Attribute.RESULT)
    if is_new and isinstance(type, DerivedType) and not (dummy.is_assumed_size or type.owns_memory):
        with builder.when(a.is_set(parts[0]) if dummy.has(Attribute.OPTIONAL) else a.TRUE):
            initialize_as(
                builder, type, dummy.location, a.dereference(whole) if extension else found
            )
    return found


def bind_dummy(builder: Builder, dummy: Variable, parts: Sequence[ir.Expr]) -> Binding:
    """`parts` have the types that `parameter_types` gives. Strides may follow an array's base."""
    if has_varying_length(dummy):
        return arrays.packed(parts[0], [length_of(builder, dummy) or parts[1]])
    if dummy.holder:
        return Holder(a.dereference(parts[0]), dummy.holder == Attribute.POINTER)
    if dummy.is_assumed_shape:
        columns = zip(lowers_of(builder, dummy), parts[1::2], parts[2::2], strict=True)
        return arrays.in_memory(parts[0], [ir.Dimension(*column) for column in columns], False)
    if travels_by_value(dummy):
        return parts[0]
    found = at_address(builder, dummy, parts[0])
    if isinstance(found, Array) and parts[1:]:
        pairs = zip(found.dimensions, parts[1:], strict=True)
        return arrays.in_memory(parts[0], [replace(d, stride=stride) for d, stride in pairs], False)
    return found


def private_copy(builder: Builder, address: ir.Expr) -> ir.Expr:
    """The address of a copy of what `address` holds, or null."""
    result = builder.copy(address)
    with builder.when(a.is_set(address)):
        builder.assign(result, a.address_of(builder.copy(a.dereference(address))))
    return result


def in_order_of_bounds(dummies: list[Variable]) -> list[Variable]:
    """Each follows those that its bounds or its length use, as `x(size(y))` follows `y`."""
    met: set[Variable] = set()
    ordered = []

    def add(dummy: Variable) -> None:
        if dummy in met or dummy not in dummies:
            return
        met.add(dummy)
        bounds = (bound for pair in declared_bounds(dummy, True) for bound in pair)
        for expr in filter(None, [*bounds, declared_length(dummy)]):
            for node in expr.walk():
                if isinstance(node, typed.VariableRef):
                    add(node.variable)
        ordered.append(dummy)

    for dummy in dummies:
        add(dummy)
    return ordered
