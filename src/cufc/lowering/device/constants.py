"""Gives named constants and constant arrays their storage."""

from cufc.ir import device as ir
from cufc.ir.types import Record, Storage, Type
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.builder import Builder
from cufc.lowering.device.layout import constant_of
from cufc.lowering.device.variables import in_storage, not_constant
from cufc.semantics import typed
from cufc.semantics.checker import initial_expression, initial_value
from cufc.semantics.symbols import DerivedType, Variable, same_type


def constant_table(
    builder: Builder, name: str, value: object, type: Type, count: int
) -> ir.Variable:
    table = builder.local(name, Storage(type, count))
    table.initial, table.read_only = constant_of(value, table.type), True
    return table


def declare_named_constant(builder: Builder, variable: Variable) -> Binding:
    value, type = initial_value(variable), builder.file.layouts.storage(variable)
    initial = initial_expression(variable) if value is None else None
    if initial:  # beyond cufc's folding, so left to the C++ compiler's
        builder.count_copy(initial.syntax.end - initial.syntax.first, variable.location)
        found = in_storage(variable, builder.local(variable.name, type))
        named = (node.variable for node in initial.walk() if isinstance(node, typed.VariableRef))
        if variable in named:
            raise not_constant(variable)
        source = builder.value(initial)
        is_intrinsic = bool(initial.category) and not isinstance(variable.type, DerivedType)
        fits = is_intrinsic or same_type(initial.type, variable.type)
        if isinstance(found, Holder) or not fits or initial.rank not in (0, variable.rank):
            raise not_constant(variable)
        if isinstance(found, Array):
            builder.fill(found, source)
        elif not isinstance(source, Array):
            builder.assign(found, source)
        return found
    if value is None:
        raise not_constant(variable)
    if not isinstance(type, Storage):
        literal = ir.Literal(constant_of(value, type), type)
        if not isinstance(type, Record):
            return literal
        table = builder.local(variable.name, type)
        table.initial, table.read_only = literal.value, True
        return table
    return in_storage(
        variable, constant_table(builder, variable.name, value, type.element, type.size)
    )
