"""The rules of CUDA Fortran for declarations, procedures and actual arguments."""

from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir.types import Memory, Scalar
from cufc.semantics import generics, sizes, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import Checker
from cufc.semantics.symbols import (
    DerivedType,
    Opaque,
    Procedure,
    Scope,
    ScopeKind,
    Symbol,
    Variable,
    same_type,
)

_PROCEDURE_ATTRIBUTES = {"host", "device", "global", "grid_global"}


def check_declarations(scope: Scope, diagnostics: Diagnostics) -> None:
    sizes.check_declarations(scope)
    for variable in scope.variables():
        if variable.scope is scope:
            with diagnostics.recovering():
                _check_variable(variable)
    for type in scope.types.values():
        for component in type.components.values():
            with diagnostics.recovering():
                _check_component(component)
    if scope.procedure and scope.procedure.scope is scope:
        with diagnostics.recovering():
            _check_procedure(scope.procedure)


def check_device_declarations(scope: Scope, diagnostics: Diagnostics) -> None:
    """Of a device procedure, or of a BLOCK in device code."""
    procedure = scope.procedure if scope.is_procedure else None
    if procedure:
        with diagnostics.recovering():
            check_dummies(procedure)
            _check_launch_bounds(procedure)
    for variable in scope.variables():
        with diagnostics.recovering():
            if procedure and variable.has(Attribute.DUMMY):
                _check_device_dummy(variable)
            elif variable.scope is scope and not variable.has(Attribute.PARAMETER):
                _check_device_local(variable)


def check_dummies(procedure: Procedure) -> None:
    for dummy in procedure.dummies:
        if not isinstance(dummy, Variable) and (procedure.is_kernel or dummy.name == "*"):
            message = (
                f"device code does not support '{dummy.name}' as an argument of '{procedure.name}'"
            )
            raise SourceError(procedure.header.name.location, message, "pass only data")


def check_interface(interface: Procedure, definition: Procedure, called_at: Location) -> None:
    def agree(a: Symbol | None, b: Symbol | None) -> bool:
        if not (isinstance(a, Variable) and isinstance(b, Variable)):
            return all(isinstance(each, Procedure | Opaque) for each in (a, b)) or a is b
        described = [
            (
                each.holder,
                each.is_assumed_shape,
                each.has(Attribute.VALUE),
                getattr(each.type, "length", 0),
                each.has(Attribute.VALUE) and each.has(Attribute.OPTIONAL),
                each.rank
                if each.holder or each.is_assumed_shape or each.has(Attribute.RESULT)
                else 0,
            )
            for each in (a, b)
        ]
        return same_type(a.type, b.type) and described[0] == described[1]

    mine, theirs = ([each.result, *each.dummies] for each in (interface, definition))
    if len(mine) != len(theirs) or not all(map(agree, mine, theirs)):
        message = f"the interface of '{interface.name}' disagrees with its definition"
        help = f"declare its arguments as at {definition.header.name.location}"
        raise SourceError(called_at, message, help)


def check_allocated_bounds(allocated: typed.Expr, model: typed.Expr | None) -> None:
    """`model` is the SOURCE or MOLD of the ALLOCATE statement."""
    if not isinstance(allocated, typed.Indexed):
        if allocated.rank and not (model and model.rank in (allocated.rank, -1)):
            message = (
                f"'{allocated.syntax.text}' needs bounds, "
                f"or a source or mold of rank {allocated.rank}"
            )
            raise SourceError(allocated.location, message, "write its bounds after its name")
        return
    for each in allocated.subscripts:
        if isinstance(each, typed.Triplet) and (each.stride or not (each.lower and each.upper)):
            message = f"'{each.syntax.text}' does not give explicit bounds"
            raise SourceError(each.location, message, "write upper, or lower:upper")


def _check_launch_bounds(procedure: Procedure) -> None:
    for bound, limit in zip(
        procedure.header.launch_bounds, launch_bounds_of(procedure), strict=True
    ):
        if limit < 1:
            message = "launch_bounds needs positive integer constants"
            raise SourceError(bound.location, message, "write them as literals or parameters")
    cluster = cluster_of(procedure)
    if len(cluster) > 3 or min(cluster, default=1) < 1:
        message = "cluster_dims needs up to three positive integer constants"
        help = "write them as literals or parameters"
        raise SourceError(procedure.header.name.location, message, help)


def cluster_of(procedure: Procedure) -> list[int]:
    return [Checker(procedure.scope).integer(each) or 0 for each in procedure.header.cluster_dims]


def launch_bounds_of(procedure: Procedure) -> list[int]:
    return [Checker(procedure.scope).integer(each) or 0 for each in procedure.header.launch_bounds]


def _check_device_dummy(dummy: Variable) -> None:
    if dummy.has(Attribute.VALUE) and dummy.rank:
        message = f"the value argument '{dummy.name}' cannot be an array in device code"
        raise SourceError(dummy.location, message, "give it intent(in) instead")


def _check_device_local(variable: Variable) -> None:
    name, type, location = variable.name, variable.type, variable.location
    is_result = variable.has(Attribute.RESULT)
    if variable.has(Attribute.ALLOCATABLE):
        is_simple = not (variable.is_saved or getattr(type, "needs_destroying", False))
        if not is_simple or is_result:
            help = "only local variables of simple types can be allocatable here, and not saved"
            raise SourceError(location, f"device code cannot allocate '{name}'", help)
    is_common = variable.has(Attribute.COMMON)
    if is_common and (variable.scope.is_in_routine or variable.has_device_copy):
        return
    if is_common or variable.has(Attribute.EQUIVALENCE):
        statement = "COMMON" if is_common else "EQUIVALENCE"
        help = "keep shared values in a module, and use TRANSFER to reinterpret bits"
        raise SourceError(
            location, f"device code does not support {statement}, which names '{name}'", help
        )
    if variable.holder or variable.cray_pointer:
        return
    if isinstance(type, DerivedType) and any(t.has_final for t in type.lineage()) and not is_result:
        message = f"device code does not run FINAL procedures, which '{name}' needs"
        raise SourceError(location, message, "pass it as an argument")
    if variable.is_assumed_shape:
        message = f"'{name}' needs explicit bounds, or the allocatable or pointer attribute"
        raise SourceError(location, message, "write its upper bounds")
    if variable.is_assumed_size and variable.memory is not Memory.SHARED:
        message = f"local array '{name}' cannot be assumed-size"
        raise SourceError(location, message, "give it explicit bounds, or the shared attribute")


def _refuse(variable: Variable, problem: str, help: str = "") -> SourceError:
    return SourceError(
        variable.location, f"{variable.memory.value} data '{variable.name}' {problem}", help
    )


def _check_variable(variable: Variable) -> None:
    memory, scope = variable.memory, variable.scope
    in_device_code = scope.procedure is not None and scope.procedure.on_device
    if memory is Memory.HOST:
        return
    if memory in (Memory.CONSTANT, Memory.SHARED):
        for attribute in (Attribute.ALLOCATABLE, Attribute.POINTER, Attribute.TARGET):
            if variable.has(attribute):
                raise _refuse(
                    variable, f"cannot have the {attribute} attribute", "make it device data"
                )
    if memory is Memory.SHARED and not in_device_code:
        raise _refuse(
            variable,
            "must be declared in a kernel or a device procedure",
            "move it there, or make it device data",
        )
    if memory is Memory.CONSTANT and scope.in_device_code and not variable.has(Attribute.DUMMY):
        raise _refuse(variable, "cannot be local to device code", "declare it in a module")
    if memory is Memory.PINNED and in_device_code:
        raise _refuse(variable, "cannot be declared in device code", "remove the pinned attribute")
    if memory is Memory.PINNED and not (
        variable.holder or variable.has(Attribute.DUMMY, Attribute.COMMON)
    ):
        raise _refuse(variable, "must be allocatable", "give it the allocatable attribute")
    if memory is not Memory.PINNED and variable.has(
        Attribute.COMMON, Attribute.EQUIVALENCE, Attribute.NAMELIST
    ):
        place = next(
            name
            for name in (Attribute.COMMON, Attribute.EQUIVALENCE, Attribute.NAMELIST)
            if variable.has(name)
        )
        if place is not Attribute.NAMELIST or not memory.host_reaches:
            help = "list a host copy" if place is Attribute.NAMELIST else "declare it in a module"
            raise _refuse(variable, f"cannot be in {place.upper()}", help)
    if variable.has(Attribute.RESULT) and not (variable.holder or variable.rank or in_device_code):
        problem = "is the scalar result of a host function"
        raise _refuse(variable, problem, "return a host value, or make it an argument")
    if variable.has(Attribute.RESULT) and not in_device_code:
        _check_implicit_release(variable)
    _check_type(variable)


def _check_implicit_release(variable: Variable) -> None:
    """gfortran would look into these elements, at places where cufc cannot step in."""
    type = variable.type
    is_owned = not variable.has(Attribute.POINTER) and not variable.memory.host_reaches
    if is_owned and isinstance(type, DerivedType) and type.needs_destroying:
        problem = (
            "cannot be allocatable here in cufc, "
            f"because '{type.name}' has allocatable components or a final procedure"
        )
        raise _refuse(variable, problem, "make it managed, or a pointer")


def _check_component(component: Variable) -> None:
    if component.memory is Memory.HOST:
        return
    if component.memory in (Memory.CONSTANT, Memory.SHARED):
        raise _refuse(component, "cannot be a component", "give the attribute to the whole object")
    if not component.holder:
        raise _refuse(
            component,
            "is a component, so it must be allocatable or a pointer",
            "make it allocatable, or give the attribute to the whole object",
        )
    _check_implicit_release(component)
    _check_type(component)


def _check_type(variable: Variable) -> None:
    type = variable.type
    if variable.has(Attribute.DUMMY) and not variable.holder:
        return
    if variable.has(Attribute.POLYMORPHIC) and not _can_be_polymorphic(variable):
        raise _refuse(variable, "cannot be polymorphic in cufc", "declare it with TYPE, not CLASS")
    if type is None:
        raise _refuse(
            variable,
            "has no type that cufc can work out",
            "declare its type, with a kind that is a literal or a parameter",
        )
    if isinstance(type, Scalar) and type.category == "character" and type.length is None:
        raise _refuse(
            variable,
            "needs a constant character length in cufc",
            "give it one, or use an array of single characters",
        )


def _can_be_polymorphic(variable: Variable) -> bool:
    """gfortran creates and destroys such an object, so the host must reach it."""
    is_component = variable.scope.symbols.get(variable.name) is not variable
    return variable.memory.host_reaches and variable.type is not None and not is_component


def _check_procedure(procedure: Procedure) -> None:
    header = procedure.header
    location, attributes = header.name.location, header.cuda_attributes
    if strange := attributes - _PROCEDURE_ATTRIBUTES:
        help = "a procedure may be host, device, global or grid_global"
        raise SourceError(location, f"'{strange.pop()}' is not an attribute of a procedure", help)
    if not procedure.is_kernel:
        for word in sorted(header.prefixes.keys() & {"launch_bounds", "cluster_dims"}):
            raise SourceError(
                location,
                f"'{procedure.name}' has {word}, but is not a kernel",
                "remove it, or give it attributes(global)",
            )
        return
    if header.result:
        help = "make it a subroutine, and return the result in an argument"
        raise SourceError(location, f"kernel '{procedure.name}' is a function", help)
    for word in ("recursive", "pure", "elemental", "host", "device"):
        if word in header.prefixes or word in attributes:
            raise SourceError(
                location, f"kernel '{procedure.name}' cannot be {word}", f"remove '{word}'"
            )
    if (
        procedure.parent.kind not in (ScopeKind.MODULE, ScopeKind.SUBMODULE, ScopeKind.FILE)
        and not procedure.is_interface
    ):
        help = "move it into a module"
        raise SourceError(
            location, f"kernel '{procedure.name}' cannot be an internal procedure", help
        )


def check_argument_types(call: typed.Call) -> None:
    """For calls whose arguments gfortran never sees as they were written."""
    procedure = call.procedure
    for dummy, actual in zip(procedure.dummies, call.arguments, strict=True):
        if actual is None or not isinstance(dummy, Variable):
            continue
        subject = f"the argument '{dummy.name}' of '{procedure.name}'"
        needs_kind = procedure.parent.origin == "library"
        has_other_kind = needs_kind and generics.type_distance(dummy, actual) > 1
        if has_other_kind or not generics.type_fits(dummy, actual):
            message = f"'{actual.syntax.text}' is {actual.type}, but {subject} is {dummy.type}"
            raise SourceError(actual.location, message, "convert it, or change the dummy argument")
        if dummy.holder and dummy.holder != typed.holder_of(actual):
            if dummy.holder == Attribute.ALLOCATABLE or dummy.intent != Intent.IN:
                message = (
                    f"'{actual.syntax.text}' must have the {dummy.holder} attribute, "
                    f"as {subject} has"
                )
                raise SourceError(actual.location, message, "declare both alike")
        if -1 in (dummy.rank, actual.rank) or "r" in dummy.ignored or procedure.is_elemental:
            continue
        is_null = isinstance(actual, typed.IntrinsicCall) and actual.signature.name == "null"
        if is_null and dummy.holder and not actual.children():  # it takes the dummy's rank
            continue
        by_sequence = dummy.rank > 0 and not (dummy.holder or dummy.is_assumed_shape)
        starts_sequence = actual.rank > 0 or isinstance(actual, typed.Indexed)
        starts_sequence |= actual.category == "character" and procedure.on_device
        if dummy.rank != actual.rank and not (by_sequence and starts_sequence):
            message = (
                f"'{actual.syntax.text}' has rank {actual.rank}, "
                f"but {subject} has rank {dummy.rank}"
            )
            raise SourceError(actual.location, message, "pass data of that rank")


def check_argument_memory(procedure: Procedure, dummy: Variable, actual: typed.Expr) -> None:
    """For a call in host code."""
    memory, text = typed.memory_of(actual), actual.syntax.text
    if isinstance(actual, typed.IntrinsicCall) and actual.signature.name == "null":
        return
    if isinstance(actual, typed.Unknown) and not procedure.is_kernel:
        return
    if generics.memory_distance(procedure, dummy, actual) is not None:
        return
    if procedure.is_kernel and not dummy.has(Attribute.VALUE):
        if dummy.rank == 0:
            message = (
                f"'{text}' is in host memory, but kernel '{procedure.name}' takes it by reference"
            )
            help = f"declare the dummy argument '{dummy.name}' with the value attribute"
        else:
            message = f"'{text}' is in host memory, which kernel '{procedure.name}' cannot reach"
            help = "give it the device or managed attribute, or copy it to an array that has one"
    else:
        wanted = Memory.HOST if dummy.has(Attribute.VALUE) else dummy.memory
        message = (
            f"'{text}' is in {memory.value} memory, but the argument '{dummy.name}' of "
            f"'{procedure.name}' is {wanted.value} data"
        )
        help = f"assign it to a {wanted.value} variable, and pass that"
        if generics.is_address_for_array(dummy, actual):
            help = generics.advice_for_address(actual)
    raise SourceError(actual.location, message, help)
