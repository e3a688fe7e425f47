"""Calls of intrinsics, and among them those that are elemental or exist only on the device."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import ATOMIC_STATEMENTS, OF_RANDOM_NUMBERS, Effect, effects_of
from cufc.ir.types import (
    HALF,
    INDEX,
    INTEGER,
    LOGICAL,
    REAL,
    Descriptor,
    Memory,
    Pointer,
    Record,
    Scalar,
    Type,
    size_of,
)
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import array_intrinsics, inquiries, random_numbers, strings, tensor_cores
from cufc.lowering.device.arrays import Array, Value
from cufc.lowering.device.builder import Builder, Evaluated
from cufc.lowering.device.intrinsic_arguments import Arguments, address_of, arguments_of
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.device_intrinsic_rules import (
    BARRIER_OF_GROUP,
    check_intrinsic_call,
    unsupported,
)
from cufc.semantics.intrinsic_calls import argument_type, is_vector, vector_width
from cufc.semantics.intrinsics import OF_TENSOR_CORES, OF_THE_MODEL, Form
from cufc.semantics.symbols import DerivedType

_CONVERSIONS = ("int", "int2", "int8", "real", "float", "dble", "logical")
_OPERATORS = {"iand": "&", "ior": "|", "ieor": "^"}
_RESULT_NAMED = ("nint", "ceiling", "floor", "maskl", "maskr")
_GROUPS = ("this_grid", "this_cluster", "this_thread_block", "this_warp")
# What the device header's function returns where its row says that the kind is the default.
_HEADER_RESULTS = {"integer": INTEGER, "logical": LOGICAL, "double": Scalar("real", 8)}
# Other elemental functions, and these sums, work on real(2) in real(4), as host code does.
_KEEP_HALVES = (*_CONVERSIONS, *OF_THE_MODEL, "merge", "ieee_fma")
_SUMS = ("sum", "product", "norm2", "dot_product", "matmul")
_DEVICE_DEFAULTS = {"width": 32, "mask": -1}


def function(builder: Builder, call: typed.IntrinsicCall) -> Value:
    if call.signature.name in ATOMIC_STATEMENTS:
        return _atomic_statement(builder, call, is_used=True)
    if call.signature.name in _SUMS and call.type == HALF:
        return _in_single(builder, call)
    with arguments_of(builder, call) as arguments:
        if strings.is_by_letters(call):
            return strings.function(builder, arguments)
        if call.signature.name == "merge" and builder.file.checks and not call.rank:
            return _checked_merge(builder, arguments)
        if call.signature.takes_arrays_elementally:
            return _elemental(builder, arguments)
        if call.signature.name == "c_associated":
            return _c_associated(arguments)
        match call.signature.form:
            case Form.INQUIRY:
                return inquiries.inquiry(builder, arguments)
            case Form.DEVICE if is_vector(call):
                return _vector(builder, arguments)
            case Form.DEVICE if call.signature.name in OF_RANDOM_NUMBERS:
                return random_numbers.draw(builder, arguments)
            case Form.DEVICE:
                return _device_only(builder, arguments)
            case Form.ARRAY:
                return array_intrinsics.transformational(builder, arguments)
        raise AssertionError("the rules refuse the intrinsics of the host")


def device_only(builder: Builder, call: typed.IntrinsicCall) -> None:
    """For a CALL statement."""
    if call.signature.name in ATOMIC_STATEMENTS:
        builder.emit(ir.Evaluate(_atomic_statement(builder, call, is_used=False)))
        return
    with arguments_of(builder, call) as arguments:
        if is_vector(call):
            _vector(builder, arguments)
        elif call.signature.name in OF_TENSOR_CORES:
            tensor_cores.call(builder, arguments)
        elif call.signature.name in OF_RANDOM_NUMBERS:
            builder.emit(ir.Evaluate(random_numbers.call(builder, arguments)))
        else:
            builder.emit(ir.Evaluate(_device_only(builder, arguments)))


def _atomic_statement(builder: Builder, call: typed.IntrinsicCall, is_used: bool) -> ir.Expr:
    from cufc.lowering.device.atomics import lower_atomic

    return lower_atomic(builder, call, is_used)


def move_bits(
    builder: Builder, call: typed.IntrinsicCall, place_of: Callable[[typed.Expr], Value]
) -> None:
    with arguments_of(builder, call) as arguments:
        type = builder.type(call.arguments["to"])
        source = [arguments.value(key) for key in ("from", "frompos", "len")]
        to = place_of(arguments.take("to"))
        if not isinstance(to, Array) and a.has_effects(to):
            to = a.dereference(builder.copy(a.address_of(to), "to"))
        operands = [*source, to, arguments.value("topos")]
    moved = builder.elementwise(type, operands, lambda *given: ir.Intrinsic("mvbits", given, type))
    if isinstance(to, Array):
        builder.fill(to, builder.evaluated(moved))
    else:
        assert not isinstance(moved, Array)
        builder.assign(to, moved)


def raw_address(value: ir.Expr) -> ir.Expr | None:
    """The integer inside a c_ptr or c_devptr."""
    while isinstance(value.type, Record) and len(value.type.fields) == 1:
        value = a.member(value, value.type.fields[0].name)
    return value if value.type == INDEX else None


def _in_single(builder: Builder, call: typed.IntrinsicCall) -> Value:
    def converted(value: Value, type: Scalar) -> Value:
        return builder.elementwise(type, [value], lambda each: a.convert(each, type))

    check_intrinsic_call(call)
    widened = {
        key: Evaluated(given.syntax, REAL, given.rank, converted(builder.value(given), REAL))
        for key, given in call.arguments.items()
        if given.type == HALF
    }
    single = replace(call, type=REAL, arguments=call.arguments | widened)
    return converted(function(builder, single), HALF)


def _elemental(builder: Builder, arguments: Arguments) -> Value:
    call, name = arguments.call, arguments.name
    keys = [key for key in arguments.left() if key != "kind"]
    operands: list[Value] = []
    for key in keys:
        if _may_be_absent(call, key):
            operands.append(arguments.optional(key, _elemental_default(builder, call, key)))
        else:
            operands.append(arguments.value(key))
    type, wanted = arguments.result_type(), [_type_of(builder, call, key) for key in keys]

    def apply(*given: ir.Expr) -> ir.Expr:
        values = [a.convert(value, to) for value, to in zip(given, wanted, strict=True)]
        if name not in _KEEP_HALVES:
            values = [a.convert(each, _widened(a.type_of(each))) for each in values]
        if name in _CONVERSIONS or (name in ("cmplx", "dcmplx") and len(values) == 1):
            return a.convert(values[0], type)
        if name in ("cmplx", "dcmplx"):
            assert isinstance(type, Scalar)
            parts = tuple(a.convert(value, Scalar("real", type.kind)) for value in values)
            return ir.Intrinsic("cmplx", parts, type)
        if name in ("max", "min"):
            return a.convert(reduce(partial(_extreme, builder, name), values), type)
        if name == "merge":
            return a.choose(values[2], values[0], values[1])
        if name in strings.ORDERS:
            return a.convert(_compare_texts(strings.ORDERS[name], *values), type)
        if name in _OPERATORS:
            return ir.Operation(_OPERATORS[name], tuple(values), type)
        if name in _RESULT_NAMED:
            return ir.Intrinsic(name, tuple(values), type, names_result=True)
        result = call.signature.result
        natural = (
            values[0].type if result == keys[0] else _HEADER_RESULTS.get(result, _widened(type))
        )
        return a.convert(ir.Intrinsic(name, tuple(values), natural), type)

    return builder.elementwise(type, operands, apply)


def _checked_merge(builder: Builder, arguments: Arguments) -> ir.Expr:
    """The unchosen side must not stop it, as in `merge(size(x), 0, allocated(x))`."""
    type, mask = arguments.result_type(), a.convert(builder.scalar(arguments.take("mask")), LOGICAL)
    preludes, sides = [], []
    for key in ("tsource", "fsource"):
        with builder.into([]) as prelude:
            side = arguments.value(key)
        assert not isinstance(side, Array)
        preludes.append(prelude)
        sides.append(a.convert(side, type))
    parts = [e for each in preludes for e in trees.all_parts(each) if not isinstance(e, ir.Check)]
    if any(effects.acts(e) or effects.has_effect(e, Effect.WAITS) for e in parts):
        builder.emit(*preludes[0], *preludes[1])
    elif any(preludes):
        mask = builder.copy(mask)
        builder.emit(ir.If(mask, *preludes))
    return a.choose(mask, *sides)


def _widened(type: Type) -> Type:
    return REAL if type == HALF else type


def _type_of(builder: Builder, call: typed.IntrinsicCall, key: str) -> Type:
    return builder.file.layouts.type(argument_type(call, key), call.arguments[key].location)


def _may_be_absent(call: typed.IntrinsicCall, key: str) -> bool:
    argument = call.arguments[key]
    if not (isinstance(argument, typed.VariableRef) and argument.variable.has(Attribute.OPTIONAL)):
        return False
    return any(each.optional for each in call.signature.parameters if each.name == key)


def _elemental_default(builder: Builder, call: typed.IntrinsicCall, key: str) -> ir.Expr:
    """The value that has the same effect as leaving the argument out."""
    name, type = call.signature.name, _type_of(builder, call, key)
    if name == "ishftc":
        return a.number(8 * size_of(builder.type(call)), type)
    if name not in ("max", "min"):
        return a.number(0, type)
    if call.category == "character":
        return ir.Literal(("\0" if name == "max" else "\xff") * size_of(type), type)
    return array_intrinsics.identity(name, type)


def _compare_texts(operator: str, x: ir.Expr, y: ir.Expr) -> ir.Expr:
    return a.compare(operator, ir.Intrinsic("compare_text", (x, y), INTEGER), a.number(0, INTEGER))


def _extreme(builder: Builder, name: str, x: ir.Expr, y: ir.Expr) -> ir.Expr:
    if not (isinstance(x.type, Scalar) and x.type.category == "character"):
        return ir.Intrinsic(name, (x, y), x.type)
    x, y = builder.stable(x), builder.stable(y)
    return a.choose(_compare_texts(">=" if name == "max" else "<=", x, y), x, y)


def _c_associated(arguments: Arguments) -> ir.Expr:
    def address(pointer: Value) -> ir.Expr:
        if isinstance(pointer, Array) or (raw := raw_address(pointer)) is None:
            raise unsupported(arguments.call)
        return raw

    first = address(arguments.reusable())
    result = a.compare("!=", first, a.ZERO)
    if "c_ptr_2" in arguments:
        is_there, second = arguments.if_present("c_ptr_2")
        result = a.both(result, a.choose(is_there, a.compare("==", first, address(second)), a.TRUE))
    return a.convert(result, arguments.result_type())


def _device_only(builder: Builder, arguments: Arguments) -> ir.Expr:
    call, name = arguments.call, arguments.name
    if name in _GROUPS:
        return ir.Intrinsic(name, (), arguments.result_type(), names_result=True)
    if name == "on_device_of_type":
        from cufc.lowering.device.devices import is_on_device_of_type

        return is_on_device_of_type(builder, builder.scalar(arguments.take("dev_type")))
    if name.startswith("device::"):
        from cufc.lowering.device.devices import answer

        return answer(builder, name.removeprefix("device::"))
    builder.function.has_marks |= name.startswith("threads::")
    if name == "cluster_map_shared_rank":
        shared = builder.value(arguments.take("src"))
        start = shared.base if isinstance(shared, Array) else a.address_of(shared)
        assert start
        rank = a.convert(builder.scalar(arguments.take("rank")), INTEGER)
        return ir.Intrinsic(name, (start, rank), arguments.result_type())
    if "group" in arguments:
        group = arguments.take("group")
        if isinstance(value := builder.scalar(group), ir.Call):
            builder.emit(ir.Evaluate(value))
        assert isinstance(group.type, DerivedType)
        return ir.Intrinsic(BARRIER_OF_GROUP[group.type.name], (), None)
    operands = []
    for parameter in call.signature.parameters:
        if (key := parameter.name) not in arguments:
            continue
        if parameter.by_reference:
            argument = arguments.take(key)
            operands.append(_variable(name, key, argument, builder.scalar(argument)))
        elif _may_be_absent(call, key):
            given = arguments.optional(key, a.number(_DEVICE_DEFAULTS[key], INTEGER))
            assert not isinstance(given, Array)
            operands.append(given)
        else:
            value = builder.scalar(arguments.take(key))
            operands.append(a.convert(value, _type_of(builder, call, key)))
    type = arguments.result_type() if call.signature.result else None
    if "mem" in call.arguments and isinstance(a.target_of(operands[0]), Record):
        return _of_address(builder, name, operands, type)
    return ir.Intrinsic(name, tuple(operands), type)


def _of_address(builder: Builder, name: str, operands: list[ir.Expr], type: Type | None) -> ir.Expr:
    """A load or a store of a c_devptr is one of its integer."""
    place, *value = filter(None, map(raw_address, [a.dereference(operands[0]), *operands[1:]]))
    access = ir.Intrinsic(name, (a.address_of(place), *value), type and INDEX)
    if type is None:
        return access
    address = ir.Convert(access, Pointer(INDEX))
    return ir.Intrinsic("wrap_address", (address,), type, names_result=True)


def _vector(builder: Builder, arguments: Arguments) -> Array:
    """Element by element, which is all that CUDA promises of a vector's atomicity."""
    call, mem = arguments.call, arguments.take("mem")
    name = "atomicadd" if Effect.ATOMIC in effects_of(arguments.name) else arguments.name
    memory, width = builder.array(mem), vector_width(call)
    given = [builder.array(arguments.take(key)) for key in arguments.left()]
    positions = [[a.index(at)] for at in range(width)]
    values = [
        [builder.copy(a.convert(each.at(at), memory.type)) for each in given] for at in positions
    ]
    result = builder.new_array(memory.type, [a.index(width)])
    for at, operands in zip(positions, values, strict=True):
        address = _variable(name, "mem", mem, memory.at(at))
        if call.signature.result:
            builder.assign(result.at(at), ir.Intrinsic(name, (address, *operands), memory.type))
        else:
            builder.emit(ir.Evaluate(ir.Intrinsic(name, (address, *operands), None)))
    return result


def _variable(name: str, key: str, argument: typed.Expr, place: ir.Expr) -> ir.Expr:
    """Only lowering knows which variables of a kernel loop each thread has a copy of."""
    if key == "mem" and _is_threads_own(place):
        text = argument.syntax.text
        message = f"'{name}' cannot take '{text}', of which each thread has its own copy"
        raise SourceError(argument.location, message, "give it the device or managed attribute")
    return address_of(argument, place)


def _is_threads_own(place: ir.Expr) -> bool:
    while isinstance(place, ir.Member | ir.Element) and not isinstance(place.type, Pointer):
        place = place.base
    if not isinstance(place, ir.Variable) or isinstance(place.type, Pointer | Descriptor):
        return False
    return place.memory is not Memory.SHARED
