"""What device code may ask of an intrinsic, beyond what its signature says."""

from cufc.diagnostics import SourceError
from cufc.ir.intrinsics import OF_RANDOM_NUMBERS, Effect, effects_of
from cufc.ir.types import HALF, REAL, Memory, Scalar
from cufc.semantics import device_random_numbers, fragments, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.intrinsic_calls import argument_type, constant_shape, is_vector, vector_width
from cufc.semantics.intrinsics import OF_TENSOR_CORES, Form, Parameter
from cufc.semantics.symbols import DerivedType
from cufc.semantics.values import ArrayValue

BARRIER_OF_GROUP = {
    "grid_group": "syncgrid",
    "cluster_group": "synccluster",
    "thread_group": "syncthreads",
    "coalesced_group": "syncwarp",
}
_ON_THE_HOST = "compute it in host code, and pass the result"
_HOLDERS = {"allocated": Attribute.ALLOCATABLE, "associated": Attribute.POINTER}
_ALLOWED_RANKS: dict[str, list[tuple[int, ...]]] = {
    "dot_product": [(1, 1)],
    "matmul": [(1, 2), (2, 1), (2, 2)],
    "transpose": [(2,)],
}
# The inquiries that device code answers when they are not constant.
_ASKED_AT_RUN_TIME = """size shape lbound ubound is_contiguous sizeof storage_size allocated
    associated present null loc c_loc c_devloc len""".split()


def check_intrinsic_call(call: typed.IntrinsicCall) -> None:
    """A constant is never computed, so no rule applies to it or to its arguments."""
    if call.value is not None:
        return
    for argument in call.children():
        if isinstance(argument, typed.Unknown) and argument.type is None:
            raise argument.error
    if call.signature.name in OF_TENSOR_CORES:
        fragments.check_call(call)
        return
    if call.signature.name in OF_RANDOM_NUMBERS:
        device_random_numbers.generator_of(call)
    if is_vector(call):
        _check_vector(call)
    else:
        _check_sizes_are_known(call)
    match call.signature.form:
        case Form.HOST:
            raise unsupported(call)
        case Form.INQUIRY:
            _check_inquiry(call)
        case Form.ARRAY:
            _check_transformational(call)
        case Form.TEXT:
            for argument in call.children():
                _check_scalar(argument)
        case Form.DEVICE:
            _check_device_only(call)


def unsupported(call: typed.IntrinsicCall) -> SourceError:
    message = f"device code does not support this use of '{call.signature.name}'"
    return SourceError(call.location, message, _ON_THE_HOST)


def unsupported_argument(call: typed.IntrinsicCall, name: str) -> SourceError:
    message = f"device code does not support the argument '{name}' of '{call.signature.name}'"
    return SourceError(call.arguments[name].location, message, _ON_THE_HOST)


def _check_sizes_are_known(call: typed.IntrinsicCall) -> None:
    name, dim = call.signature.name, call.arguments.get("dim")
    for key, argument in call.arguments.items():
        whole = argument.whole if isinstance(argument, typed.Designator) else None
        if not (whole and whole.is_assumed_size) or key == "mold":
            continue
        if name in ("size", "ubound"):
            needs_size = dim is None or dim.value == argument.rank
        else:
            needs_size = call.signature.form != Form.INQUIRY or name in ("shape", "sizeof")
            needs_size &= not any(each.has_any_rank for each in call.signature.parameters)
        if needs_size:
            raise SourceError(
                call.location,
                f"the size of assumed-size '{argument.syntax.text}' is not known",
                "name a section with both bounds",
            )


def _check_inquiry(call: typed.IntrinsicCall) -> None:
    name = call.signature.name
    if name not in _ASKED_AT_RUN_TIME:
        raise unsupported(call)
    if name == "null":
        return
    subject, dim = call.children()[0], call.arguments.get("dim")
    if name == "present" and isinstance(subject, typed.ProcedureName):
        return
    text = subject.syntax.text
    variable = subject.variable if isinstance(subject, typed.VariableRef) else None
    is_borrowed = variable is not None and variable.has(Attribute.BORROWED)
    if name in _HOLDERS and typed.holder_of(subject) != _HOLDERS[name] and not is_borrowed:
        message = f"'{name}' does not apply to '{text}'"
        raise SourceError(subject.location, message, f"give it the {_HOLDERS[name]} attribute")
    if name in ("present", "loc", "c_loc", "c_devloc") and not isinstance(
        subject, typed.Designator | typed.Call
    ):
        raise SourceError(subject.location, f"'{text}' must be a variable here", "name a variable")
    if name == "is_contiguous" and subject.rank == 0:
        raise SourceError(subject.location, f"'{text}' must be an array here", "name an array")
    if dim and (dim.rank or (isinstance(dim.value, int) and not 1 <= dim.value <= subject.rank)):
        message = f"'{text}' has no dimension {dim.syntax.text}"
        raise SourceError(dim.location, message, f"give dim a value from 1 to {subject.rank}")


def _check_transformational(call: typed.IntrinsicCall) -> None:
    name, arguments = call.signature.name, call.arguments
    ranks = tuple(argument.rank for argument in call.children())
    if "stream" in arguments:
        raise unsupported_argument(call, "stream")
    if name in _ALLOWED_RANKS and ranks not in _ALLOWED_RANKS[name] and min(ranks) >= 0:
        message = f"the arguments of '{name}' have the wrong ranks"
        raise SourceError(call.location, message, "check the rank of each argument")
    if name == "mvbits" and not set(ranks) <= {0, arguments["to"].rank}:
        message = "the arguments of 'mvbits' do not conform with its argument 'to'"
        raise SourceError(call.location, message, "check the rank of each argument")
    if name == "reshape" and call.rank < 1:
        message = "in device code, the shape of 'reshape' must have a constant size"
        raise SourceError(arguments["shape"].location, message, "write it as [m, n]")
    for key in ("ncopies", "size"):
        if key in arguments and arguments[key].rank > 0:
            message = f"the argument '{key}' of '{name}' must be a scalar"
            raise SourceError(arguments[key].location, message, "pass one element")
    if dim := arguments.get("dim"):
        rank = call.rank if name == "spread" else ranks[0]
        if not isinstance(dim.value, int) or dim.value < 1 or 0 <= rank < dim.value:
            message = f"in device code, dim must be a constant from 1 to {rank}"
            raise SourceError(dim.location, message, "write dim as a literal or a parameter")
    if order := arguments.get("order"):
        axes = order.value.items if isinstance(order.value, ArrayValue) else []
        if len(axes) != call.rank or set(axes) != set(range(1, call.rank + 1)):
            message = "in device code, order must be a constant permutation of the dimensions"
            raise SourceError(order.location, message, "write it as [2, 1], or as a parameter")


def _takes_halves(call: typed.IntrinsicCall) -> bool:
    """Elemental functions are computed in real(4), which suits none that chooses its rounding."""
    name = call.signature.name
    if call.signature.takes_arrays_elementally:
        return call.type != HALF or not name.endswith(("_rz", "_ru", "_rd", "toward"))
    if Effect.ATOMIC in effects_of(name):
        return name in ("atomicadd", "atomicsub")
    return "x" not in call.arguments


def _check_device_only(call: typed.IntrinsicCall) -> None:
    if any(each.type == HALF for each in call.children()) and not _takes_halves(call):
        message = f"'{call.syntax.text}' does not support real(2)"
        raise SourceError(call.location, message, "use kind 4 or 8")
    if group := call.arguments.get("group"):
        if not (isinstance(group.type, DerivedType) and group.type.name in BARRIER_OF_GROUP):
            raise SourceError(
                group.location,
                "the argument of syncthreads must be a cooperative group",
                "pass this_thread_block() or this_grid(), or nothing",
            )
    for parameter in call.signature.parameters:
        argument = call.arguments.get(parameter.name)
        takes_arrays = parameter.is_array or parameter.has_any_rank
        if argument and not (call.signature.takes_arrays_elementally or takes_arrays):
            _check_scalar(argument)
        if argument and parameter.has_any_rank:
            _check_shared(call, argument)
        elif argument and parameter.by_reference:
            _check_variable(call, parameter, argument)


def _check_vector(call: typed.IntrinsicCall) -> None:
    name, width, mem = call.signature.name, vector_width(call), call.arguments["mem"]
    if "real4" in name and mem.type != REAL:
        raise SourceError(mem.location, f"'{name}' does not take {mem.type}", "use atomicAdd")
    for argument in call.children():
        extents = constant_shape(argument, bounds_of)
        if len(extents) != 1 or (extents[0] is not None and extents[0] < width):
            message = f"'{name}' needs a vector of {width} elements for '{argument.syntax.text}'"
            raise SourceError(argument.location, message, f"name a section of {width} elements")


def _check_scalar(argument: typed.Expr) -> None:
    if argument.rank > 0:
        message = f"'{argument.syntax.text}' must be a scalar here"
        raise SourceError(argument.location, message, "pass one element")


def _check_shared(call: typed.IntrinsicCall, argument: typed.Expr) -> None:
    """A dummy argument may be shared data without saying so."""
    if isinstance(argument, typed.Designator) and (argument.whole or not argument.rank):
        if argument.memory is Memory.SHARED or argument.root.variable.has(Attribute.DUMMY):
            return
    message = f"'{call.signature.name}' needs a shared variable, or an element of one"
    raise SourceError(argument.location, message, "pass the shared variable by its name")


def _check_variable(call: typed.IntrinsicCall, parameter: Parameter, argument: typed.Expr) -> None:
    name, type = call.signature.name, argument_type(call, parameter.name)
    is_mistyped = isinstance(type, Scalar) and argument.type != type
    if argument.value is not None or is_mistyped:
        message = f"the argument '{parameter.name}' of '{name}' must be a variable of {type}"
        raise SourceError(call.location, message, "declare it with that type")
    if isinstance(type, Scalar) and type != HALF and type.kind < parameter.least_kind:
        raise SourceError(call.location, f"'{name}' does not support {type}", "use kind 4 or 8")
