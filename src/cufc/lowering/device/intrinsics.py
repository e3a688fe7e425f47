"""Intrinsics that are elemental, that inquire, or that exist only on the device."""

from functools import reduce

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import (
    INDEX,
    INTEGER,
    Descriptor,
    Memory,
    Pointer,
    Record,
    Scalar,
    Storage,
    Type,
    size_of,
)
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array, Binding, Holder, Value
from cufc.lowering.device.builder import Builder
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.intrinsic_calls import common_type

_CONVERSIONS = ("int", "int2", "int8", "real", "float", "dble", "logical")
_OPERATORS = {"iand": "&", "ior": "|", "ieor": "^"}
_RESULT_NAMED = ("nint", "ceiling", "floor", "maskl", "maskr")
_GROUPS = ("this_grid", "this_thread_block", "this_warp")


def elemental(builder: Builder, call: typed.IntrinsicCall) -> Value:
    name = call.signature.name
    expressions = [value for key, value in call.arguments.items() if key != "kind"]
    operands = [builder.value(value) for value in expressions]
    type, wanted = builder.type(call), _argument_types(builder, call)

    def apply(*given: ir.Expr) -> ir.Expr:
        values = [a.convert(value, to) for value, to in zip(given, wanted, strict=True)]
        if name in _CONVERSIONS or (name in ("cmplx", "dcmplx") and len(values) == 1):
            return a.convert(values[0], type)
        if name in ("cmplx", "dcmplx"):
            assert isinstance(type, Scalar)
            parts = tuple(a.convert(value, Scalar("real", type.kind)) for value in values)
            return ir.Intrinsic("cmplx", parts, type)
        if name in ("max", "min"):
            return reduce(lambda x, y: ir.Intrinsic(name, (x, y), type), values)
        if name == "merge":
            return a.choose(values[2], values[0], values[1])
        if name in _OPERATORS:
            return ir.Operation(_OPERATORS[name], tuple(values), type)
        if "kind" in call.arguments and name not in _RESULT_NAMED and name != "achar":
            natural = INTEGER if name == "ichar" else wanted[0]
            return a.convert(ir.Intrinsic(name, tuple(values), natural), type)
        return ir.Intrinsic(name, tuple(values), type, name in _RESULT_NAMED)

    return builder.elementwise(type, operands, apply)


def device_only(builder: Builder, call: typed.IntrinsicCall) -> ir.Expr:
    name = call.signature.name
    if name in _GROUPS:
        return ir.Intrinsic(name, (), builder.type(call), names_result=True)
    if name == "syncthreads" and call.arguments:
        group = call.arguments["group"]
        builder.value(group)
        barriers = {
            "grid_group": "syncgrid",
            "thread_group": "syncthreads",
            "coalesced_group": "syncwarp",
        }
        if getattr(group.type, "name", "") not in barriers:
            raise SourceError(
                group.location,
                "the argument of syncthreads must be a cooperative group",
                "pass this_thread_block() or this_grid(), or nothing",
            )
        return ir.Intrinsic(barriers[getattr(group.type, "name", "")], (), None)
    parameters = {parameter.name: parameter for parameter in call.signature.parameters}
    values = [builder.scalar(value) for value in call.children()]
    arguments = []
    for key, value, type in zip(
        call.arguments, values, _argument_types(builder, call), strict=True
    ):
        if not parameters[key].by_reference:
            arguments.append(a.convert(value, type))
        elif not a.is_place(value) or value.type != type:
            raise SourceError(
                call.location,
                f"the argument '{key}' of '{name}' must be a variable of {type}",
                "declare it with that type",
            )
        elif isinstance(type, Scalar) and type.kind < parameters[key].least_kind:
            raise SourceError(call.location, f"'{name}' does not support {type}", "use kind 4 or 8")
        elif key == "mem" and _is_threads_own(value):
            text = call.arguments[key].syntax.text
            message = f"'{name}' cannot take '{text}', of which each thread has its own copy"
            raise SourceError(call.location, message, "give it the device or managed attribute")
        else:
            arguments.append(a.address_of(value))
    return ir.Intrinsic(
        name, tuple(arguments), builder.type(call) if call.signature.result else None
    )


def _is_threads_own(place: ir.Expr) -> bool:
    while isinstance(place, ir.Member | ir.Element) and not isinstance(place.type, Pointer):
        place = place.base
    if not isinstance(place, ir.Variable) or isinstance(place.type, Pointer | Descriptor):
        return False
    return place.memory is not Memory.SHARED and place.initial is None


def _argument_types(builder: Builder, call: typed.IntrinsicCall) -> list[Type]:
    signature = call.signature
    shares = any(parameter.promoted for parameter in signature.parameters)
    types = []
    for parameter in signature.parameters:
        if (value := call.arguments.get(parameter.name)) and parameter.name != "kind":
            is_shared = parameter.promoted or (shares and parameter is signature.parameters[0])
            type = common_type(signature, call.arguments) if is_shared else value.type
            types.append(builder.file.layouts.type(type, value.location))
    return types


def inquiry(builder: Builder, call: typed.IntrinsicCall) -> Value:
    name = call.signature.name
    if not call.arguments:
        raise SourceError(
            call.location,
            f"device code does not support '{name}' here",
            "compute it in host code, and pass the result",
        )
    subject = call.children()[0]
    found = builder.binding(subject)
    type = builder.type(call)
    value = found.target if isinstance(found, Holder) else found
    match name:
        case "present":
            return a.is_set(
                a.address_of(found.place) if isinstance(found, Holder) else _address(subject, found)
            )
        case "allocated" | "associated":
            if typed.holder_of(subject) != (
                Attribute.ALLOCATABLE if name == "allocated" else Attribute.POINTER
            ):
                raise SourceError(
                    subject.location, f"'{name}' does not apply to '{subject.syntax.text}'"
                )
            is_set = a.is_set(_address(subject, found))
            target = call.arguments.get("target")
            return (
                a.both(is_set, _same_data(subject, value, builder.value(target)))
                if target
                else is_set
            )
        case "loc":
            return ir.Convert(_address(subject, found), INDEX)
        case "c_loc" | "c_devloc":
            return ir.Intrinsic(
                "wrap_address", (_address(subject, found),), type, names_result=True
            )
        case "sizeof":
            count = value.size if isinstance(value, Array) else a.ONE
            return a.multiply(count, a.index(size_of(builder.type(subject))))
        case "storage_size":
            return a.number(8 * size_of(builder.type(subject)), type)
        case "is_contiguous" if isinstance(value, Array):
            return value.is_contiguous()
        case "size" | "shape" | "lbound" | "ubound" if isinstance(value, Array):
            return _shape_inquiry(builder, call, value, type)
    raise SourceError(
        call.location,
        f"device code does not support this use of '{name}'",
        "compute it in host code, and pass the result",
    )


def raw_address(value: ir.Expr) -> ir.Expr | None:
    """The integer inside a c_ptr or c_devptr."""
    while isinstance(value.type, Record) and len(value.type.fields) == 1:
        value = a.member(value, value.type.fields[0].name)
    return value if value.type == INDEX else None


def _address(subject: typed.Expr, binding: Binding) -> ir.Expr:
    if isinstance(binding, Holder):
        return binding.address
    if isinstance(binding, Array) and binding.base:
        is_storage = isinstance(binding.base.type, Storage)
        return (
            a.address_of(binding.at([a.ZERO] * len(binding.extents)))
            if is_storage
            else binding.base
        )
    if isinstance(binding, Array) or not a.is_place(binding):
        raise SourceError(subject.location, f"'{subject.syntax.text}' must be a variable here")
    return a.address_of(binding)


def _same_data(subject: typed.Expr, pointer: Value, target: Value) -> ir.Expr:
    addresses = (ir.Convert(_address(subject, value), INDEX) for value in (pointer, target))
    same = a.compare("==", *addresses)
    if isinstance(pointer, Array) and isinstance(target, Array):
        for mine, theirs in zip(pointer.dimensions, target.dimensions, strict=False):
            extent = mine.extent or a.ZERO
            same = a.both(same, a.compare("==", extent, theirs.extent or a.ZERO))
            same = a.both(same, a.compare(">", extent, a.ZERO))
            same = a.both(
                same,
                a.either(
                    a.compare("==", extent, a.ONE), a.compare("==", mine.stride, theirs.stride)
                ),
            )
    return same


def _shape_inquiry(builder: Builder, call: typed.IntrinsicCall, array: Array, type: Type) -> Value:
    name, subject = call.signature.name, call.children()[0]
    is_whole = isinstance(subject, typed.Designator) and subject.whole is not None
    if builder.file.sanitizes and is_whole and array.base and isinstance(array.base.type, Pointer):
        with builder.when(a.negation(a.is_set(array.base))):  # a finding names what is missing
            first = ir.Dereference(array.base, array.type, array.mention)
            builder.emit(ir.Evaluate(ir.Intrinsic("checked::missing", (first,), None)))
    answers = []
    for axis, extent in enumerate(array.extents):
        lower = array.dimensions[axis].lower if is_whole else a.ONE
        if lower != a.ONE:
            lower = a.choose(a.compare("==", extent, a.ZERO), a.ONE, lower)
        upper = a.subtract(a.add(lower, extent), a.ONE)
        answers.append(lower if name == "lbound" else upper if name == "ubound" else extent)

    def pick(position: ir.Expr) -> ir.Expr:
        chosen = answers[-1]
        for axis in reversed(range(len(answers) - 1)):
            chosen = a.choose(a.compare("==", position, a.index(axis)), answers[axis], chosen)
        return a.convert(chosen, type)

    dim = call.arguments.get("dim")
    if dim and isinstance(dim.value, int) and not 1 <= dim.value <= len(answers):
        raise SourceError(dim.location, f"'{subject.syntax.text}' has no dimension {dim.value}")
    if array.dimensions and array.dimensions[-1].extent is None and name != "lbound":
        if dim is None or dim.value == len(answers):
            raise SourceError(
                call.location,
                f"the size of assumed-size '{subject.syntax.text}' is not known",
                "name a section with both bounds",
            )
    if dim:
        return pick(a.subtract(builder.index(dim), a.ONE))
    if name == "size":
        return a.convert(array.size, type)
    return arrays.Array(type, [a.index(len(answers))], lambda positions: pick(positions[0]))
