"""Gives variables their storage: a kernel's arguments, locals, shared data and module data."""

from cufc.diagnostics import Location, SourceError
from cufc.ir import device as ir
from cufc.ir.device import Passing
from cufc.ir.types import (
    INDEX,
    INTEGER,
    LOGICAL,
    Memory,
    Pointer,
    Scratch,
    Storage,
    alignment_of,
    size_of,
)
from cufc.limits import CONSTANT_ELEMENTS
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, limits, texts
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.builder import Builder, File
from cufc.lowering.device.layout import constant_of
from cufc.semantics import names
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import (
    bounds_of,
    declared_bounds,
    declared_length,
    default_value,
    initial_value,
)
from cufc.semantics.constants import broadcast
from cufc.semantics.symbols import DerivedType, Scope, Variable
from cufc.syntax import tree


def may_be_aliased(variable: Variable) -> bool:
    return variable.has(
        Attribute.POINTER, Attribute.TARGET, Attribute.ASSOCIATE, Attribute.VOLATILE
    ) or bool(variable.cray_pointer)


def has_varying_length(variable: Variable) -> bool:
    """Whether it is a string that device code knows as an array of its letters."""
    is_plain = not (variable.rank or variable.holder or variable.is_saved or variable.cray_pointer)
    is_plain &= not variable.has(Attribute.VALUE, Attribute.PARAMETER)
    is_plain &= not (variable.has(Attribute.RESULT) and isinstance(variable.length, tree.Star))
    return variable.type == texts.VARYING and is_plain and variable.memory is not Memory.SHARED


def length_of(builder: Builder, variable: Variable) -> ir.Expr | None:
    """Evaluated now. None if it is assumed."""
    length = declared_length(variable)
    if length is None:
        return None
    return builder.stable(a.trip_count(a.ONE, builder.index(length)), f"{variable.name}_Length")


def passing_of(variable: Variable) -> Passing:
    """How a launch hands over a kernel's dummy."""
    if variable.has(Attribute.VALUE):
        return Passing.VALUE
    if variable.holder and not variable.rank:
        return Passing.INDIRECT
    return Passing.ARRAY if variable.holder or variable.is_assumed_shape else Passing.ADDRESS


def new_argument(
    file: File, variable: Variable, passing: Passing, name: str, lowers: bool
) -> ir.Argument:
    """The parameters through which host data reaches a kernel. `name` is not yet in use."""
    is_varying = has_varying_length(variable) and variable.has(Attribute.DUMMY)
    is_varying &= passing is Passing.ADDRESS and variable.scope.in_device_code
    element = texts.LETTER if is_varying else file.layouts.element(variable)
    if variable.has(Attribute.POLYMORPHIC):
        message = f"a kernel cannot take polymorphic data such as '{variable.name}'"
        raise SourceError(variable.location, message, "declare it with TYPE, not CLASS")
    type = element if passing in (Passing.VALUE, Passing.COPY) else Pointer(element)
    if variable.has(Attribute.POINTER) and variable in file.facts.repointed_by_device:
        passing, type = Passing.RESULT, Pointer(file.layouts.storage(variable))
    value = ir.Variable(
        name, type, volatile=variable.has(Attribute.VOLATILE), aliased=may_be_aliased(variable)
    )
    value.read_only = variable.intent == Intent.IN and not variable.has(Attribute.POINTER)
    argument = ir.Argument(name, passing, value, is_pointer=variable.has(Attribute.POINTER))
    if passing is Passing.VALUE and variable.has(Attribute.OPTIONAL):
        argument.presence = ir.Variable(f"{name}_Present", LOGICAL)
    if is_varying:
        argument.length = ir.Variable(f"{name}_Length", INDEX)
    if passing is Passing.ARRAY:
        strided = variable.is_assumed_shape or variable.has(Attribute.POINTER, Attribute.ASSOCIATE)
        for axis in range(1, variable.rank + 1):
            argument.lowers += [ir.Variable(f"{name}_Lower{axis}", INDEX)] if lowers else []
            argument.extents.append(ir.Variable(f"{name}_Extent{axis}", INDEX))
            is_unit = axis == 1 and not strided
            argument.strides.append(None if is_unit else ir.Variable(f"{name}_Stride{axis}", INDEX))
    return argument


def bind_argument(builder: Builder, variable: Variable, argument: ir.Argument) -> Binding:
    if argument.passing is Passing.RESULT:
        return Holder(a.dereference(argument.value), is_pointer=True)
    if argument.passing is Passing.ARRAY:
        return arrays.from_argument(
            argument, [] if argument.lowers else lowers_of(builder, variable)
        )
    if argument.presence:
        address = a.address_of(builder.copy(argument.value))
        absent = ir.Literal(None, a.type_of(address))
        return a.dereference(builder.copy(a.choose(argument.presence, address, absent)))
    if argument.length:
        return arrays.packed(argument.value, [length_of(builder, variable) or argument.length])
    if argument.passing in (Passing.VALUE, Passing.COPY):
        return argument.value
    return at_address(builder, variable, argument.value)


def explicit_shape(
    builder: Builder, variable: Variable
) -> tuple[list[ir.Expr], list[ir.Expr | None]]:
    """Lower bounds and extents, evaluated now."""
    lowers = lowers_of(builder, variable)
    extents: list[ir.Expr | None] = []
    for axis, ((_, upper), lower) in enumerate(
        zip(declared_bounds(variable, True), lowers, strict=True), 1
    ):
        extent = _extent(lower, builder.index(upper)) if upper else None
        extents.append(builder.stable(extent, f"{variable.name}_Extent{axis}") if extent else None)
    return lowers, extents


def _extent(lower: ir.Expr, upper: ir.Expr) -> ir.Expr:
    """One that is known to have 32 bits makes a GPU's products with it cheaper."""
    if lower == a.ONE and isinstance(upper, ir.Convert) and upper.value.type == INTEGER:
        return ir.Convert(ir.Intrinsic("max", (upper.value, a.number(0, INTEGER)), INTEGER), INDEX)
    return a.trip_count(lower, upper)


def declare_pointee(builder: Builder, variable: Variable, address: Binding) -> Binding:
    """A Cray pointee, which follows its pointer."""
    assert not isinstance(address, Array | Holder)
    type = Pointer(builder.file.layouts.element(variable))
    return at_address(builder, variable, ir.Convert(address, type))


def declare_local(builder: Builder, variable: Variable) -> Binding:
    layouts = builder.file.layouts
    if variable.has(Attribute.ALLOCATABLE):
        return _declare_allocatable(builder, variable)
    if has_varying_length(variable) and (length := length_of(builder, variable)):
        return arrays.packed(builder.room(variable.name, texts.LETTER, length), [length])
    if _is_static(variable):
        return _declare_saved(builder, variable)
    if variable.rank and not variable.holder and bounds_of(variable) is None:
        lowers, extents = explicit_shape(builder, variable)
        room = builder.room(
            variable.name, layouts.element(variable), a.product([*filter(None, extents)])
        )
        found: Binding = arrays.packed(room, extents, lowers)
    else:
        local = builder.local(variable.name, layouts.storage(variable))
        local.volatile = variable.has(Attribute.VOLATILE)
        if variable.memory is Memory.SHARED:
            local.memory = Memory.SHARED
        elif variable.holder and variable.initial:
            builder.assign(local, ir.Literal(None, local.type))
        found = in_storage(variable, local)
    if not (variable.is_saved or variable.memory is Memory.SHARED):
        initialize(builder, variable, found)
    return found


def _is_static(variable: Variable) -> bool:
    if variable.holder and variable.initial and not variable.has(Attribute.SAVE):
        return False  # programs write `=> null()` by habit, and do not mean one for all threads
    if variable.memory is Memory.SHARED or variable.has(Attribute.IMPLICIT):
        return False
    return variable.is_saved and bool(variable.holder or not variable.rank or bounds_of(variable))


def _declare_saved(builder: Builder, variable: Variable) -> Binding:
    """Each file that calls a procedure has its code, so the runtime holds what that may change."""
    file, type = builder.file, builder.file.layouts.storage(variable)
    if variable.initial or isinstance(variable.type, DerivedType):
        CONSTANT_ELEMENTS.check(size_of(type) // alignment_of(type), variable.location)
    initial = constant_of(_first_value(variable), type)
    if initial is None and variable.initial and not variable.holder:
        raise not_constant(variable)
    if initial is not None and file.facts.keeps_first_value(variable):
        table = builder.local(variable.name, type)
        table.initial, table.read_only = initial, True
        return in_storage(variable, table)
    if variable not in file.module_variables:
        taken = {each.accessor for each in file.module_variables.values()}
        accessor = next(name for name in names.of_saved(variable) if name not in taken)
        name = f"{variable.name}_Saved{len(file.module_variables)}"
        address = ir.Variable(name, Pointer(type.element if isinstance(type, Storage) else type))
        address.volatile = variable.has(Attribute.VOLATILE)
        address.aliased = may_be_aliased(variable)
        first = ir.Variable(f"{name}_First", type, initial=[] if variable.holder else initial)
        argument = ir.Argument(name, Passing.ADDRESS, address)
        file.module_variables[variable] = ir.ModuleVariable(
            accessor, argument, Memory.DEVICE, size_of(type), first
        )
    builder.function.module_variables.append(file.module_variables[variable])
    address = file.module_variables[variable].argument.value
    return in_storage(variable, address if isinstance(type, Storage) else a.dereference(address))


def _declare_allocatable(builder: Builder, variable: Variable) -> Holder:
    layouts = builder.file.layouts
    element = layouts.element(variable)
    room = builder.local(f"{variable.name}_room", Scratch(element) if variable.rank else element)
    descriptor = builder.local(variable.name, layouts.storage(variable))
    builder.assign(descriptor, ir.Literal(None, descriptor.type))
    builder.rooms[variable] = room
    return Holder(descriptor, is_pointer=False)


def initialize(builder: Builder, variable: Variable, binding: Binding) -> None:
    """Default initialisation."""
    initialize_as(builder, variable.type, variable.location, binding)


def initialize_as(builder: Builder, type: object, location: Location, binding: Binding) -> None:
    if not (isinstance(type, DerivedType) and type.needs_initializing):
        return
    value = default_of(builder, type, location)
    if isinstance(binding, Array):
        builder.fill(binding, value)
    elif not isinstance(binding, Holder):
        builder.assign(binding, value)


def default_of(builder: Builder, type: DerivedType, used_at: Location) -> ir.Expr:
    for component in type.nested_components():
        if component.initial and not component.holder and initial_value(component) is None:
            raise not_constant(component)
    record = builder.file.layouts.type(type, used_at)
    CONSTANT_ELEMENTS.check(size_of(record) // alignment_of(record), used_at)
    return ir.Literal(constant_of(default_value(type), record), record)


def is_dynamic_shared(variable: Variable) -> bool:
    is_own = variable.memory is Memory.SHARED and not variable.has(
        Attribute.DUMMY, Attribute.ASSOCIATE
    )
    return (
        is_own and variable.rank > 0 and not variable.cray_pointer and bounds_of(variable) is None
    )


def declare_dynamic_shared(builder: Builder, scope: Scope) -> None:
    """Automatic arrays follow each other. Assumed-size ones all start where those end."""
    dynamic = [variable for variable in scope.variables() if is_dynamic_shared(variable)]
    dynamic = [variable for variable in dynamic if variable not in builder.bindings]
    end: ir.Expr = a.ZERO
    widest = max((alignment_of(builder.file.layouts.element(v)) for v in dynamic), default=1)
    for variable in sorted(dynamic, key=lambda v: (v.is_assumed_size, v.location)):
        type = builder.file.layouts.element(variable)
        alignment = a.index(widest if variable.is_assumed_size else alignment_of(type))
        start = end if end == a.ZERO else ir.Intrinsic("round_up", (end, alignment), INDEX)
        address = ir.Intrinsic("dynamic_shared", (start,), Pointer(type), names_result=True)
        base = builder.copy(address, variable.name)
        base.volatile = variable.has(Attribute.VOLATILE)
        lowers, extents = explicit_shape(builder, variable)
        array = builder.bindings[variable] = arrays.packed(base, extents, lowers)
        if not variable.is_assumed_size:
            end = builder.stable(
                a.add(start, a.multiply(array.size, a.index(size_of(type)))), "used"
            )


def declare_module_variable(builder: Builder, variable: Variable, used_at: Location) -> Binding:
    file = builder.file
    if variable not in file.module_variables:
        passing, size = passing_of(variable), 0
        if not variable.holder:
            size = size_of(file.layouts.storage(variable))
        # The capital keeps it apart from every Fortran name, which are in lower case here.
        name = f"{variable.scope.name.replace('@', '_')}_MOD_{variable.name}"
        argument = new_argument(file, variable, passing, name, lowers=True)
        argument.value.read_only = variable.memory is Memory.CONSTANT
        accessor = names.accessor_of(variable)
        file.module_variables[variable] = ir.ModuleVariable(
            accessor, argument, variable.memory, size
        )
        if variable.memory is Memory.CONSTANT:
            limits.check_constants(file.module_variables.values(), variable.name, used_at)
    shared = file.module_variables[variable]
    builder.function.module_variables.append(shared)
    return bind_argument(builder, variable, shared.argument)


def in_storage(variable: Variable, storage: ir.Expr) -> Binding:
    if variable.holder:
        return Holder(storage, variable.holder == Attribute.POINTER)
    bounds = bounds_of(variable)
    return arrays.with_constant_bounds(storage, bounds) if bounds else storage


def at_address(builder: Builder, variable: Variable, address: ir.Expr) -> Binding:
    if not variable.rank:
        return a.dereference(address)
    if bounds := bounds_of(variable):
        return arrays.with_constant_bounds(address, bounds)
    lowers, extents = explicit_shape(builder, variable)
    return arrays.packed(address, extents, lowers)


def lowers_of(builder: Builder, variable: Variable) -> list[ir.Expr]:
    found: list[ir.Expr] = []
    for axis, (lower, _) in enumerate(declared_bounds(variable, True), 1):
        value = builder.index(lower) if lower else a.ONE
        found.append(builder.stable(value, f"{variable.name}_Lower{axis}"))
    return found


def _first_value(variable: Variable) -> object:
    if (
        variable.initial
        or variable.has(Attribute.DATA)
        or not isinstance(variable.type, DerivedType)
    ):
        return initial_value(variable)
    return broadcast(default_value(variable.type), bounds_of(variable) or [])


def not_constant(variable: Variable) -> SourceError:
    return SourceError(
        variable.location,
        f"cufc cannot work out the value of '{variable.name}', which device code needs",
        "write it with literals, operators and elemental intrinsics",
    )
