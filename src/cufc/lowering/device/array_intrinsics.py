"""Intrinsics that reduce or rearrange arrays, as loops."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cufc.ir import device as ir
from cufc.ir.types import INDEX, LOGICAL, Scalar, Type, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import array_elements, arrays, polymorphic, strings
from cufc.lowering.device.arrays import Array, Positions, Value
from cufc.lowering.device.builder import Builder
from cufc.lowering.device.intrinsic_arguments import Arguments
from cufc.semantics.intrinsic_calls import promoted

# The operator of the device header that each reduction applies.
_REDUCTIONS = {
    "sum": "add", "product": "multiply", "maxval": "max", "minval": "min", "iall": "iand",
    "iany": "ior", "iparity": "ieor", "any": "any", "all": "all", "parity": "ieor",
    "count": "add", "norm2": "add",
}  # fmt: skip
_SYMBOLS = {
    "add": "+", "multiply": "*", "iand": "&", "ior": "|", "ieor": "^", "any": "||", "all": "&&",
}  # fmt: skip
_SEARCHES = ("maxloc", "minloc", "findloc")


def identity(operator: str, type: Type) -> ir.Expr:
    assert isinstance(type, Scalar)
    if operator not in ("max", "min"):
        return a.number({"multiply": 1, "all": 1, "same": 1, "iand": -1}.get(operator, 0), type)
    if type.category == "integer":
        limit = 1 << (8 * type.kind - 1)
        return a.number(-limit if operator == "max" else limit - 1, type)
    return a.number(float("-inf" if operator == "max" else "inf"), type)


def combine(operator: str, x: ir.Expr, y: ir.Expr) -> ir.Expr:
    operands, type = (x, a.convert(y, a.type_of(x))), a.type_of(x)
    if operator in _SYMBOLS:
        return ir.Operation(_SYMBOLS[operator], operands, type)
    return ir.Intrinsic(operator, operands, type)


def transformational(builder: Builder, arguments: Arguments) -> Value:
    name = arguments.name
    if name in _REDUCTIONS or name in _SEARCHES:
        return _reduction(builder, arguments)
    match name:
        case "dot_product" | "matmul":
            return _product(builder, arguments)
        case "cshift" | "eoshift":
            return _shift(builder, arguments)
        case "transpose":
            matrix = builder.array(arguments.take("matrix"))
            return Array(matrix.type, matrix.extents[::-1], lambda p: matrix.at(p[::-1]))
        case "spread":
            return _spread(builder, arguments)
        case "reshape":
            return _reshape(builder, arguments)
        case "pack":
            return _pack(builder, arguments)
        case "unpack":
            return _unpack(builder, arguments)
        case "transfer":
            return _transfer(builder, arguments)
    raise AssertionError(f"no lowering for {name}")


def _array(value: Value) -> Array:
    assert isinstance(value, Array)
    return value


def _axis(arguments: Arguments) -> int:
    dim = arguments.take("dim").value if "dim" in arguments else 1
    assert isinstance(dim, int)
    return dim - 1


def _spread(builder: Builder, arguments: Arguments) -> Array:
    source, axis = arguments.reusable("source"), _axis(arguments)
    extents = source.extents if isinstance(source, Array) else []
    copies = builder.stable(a.trip_count(a.ONE, builder.index(arguments.take("ncopies"))))
    return Array(
        arguments.result_type(),
        [*extents[:axis], copies, *extents[axis:]],
        lambda p: arrays.element_at(source, [*p[:axis], *p[axis + 1 :]]),
    )


def _constant_integers(value: Any) -> list[int]:
    return list(value.items)


def _reshape(builder: Builder, arguments: Arguments) -> Array:
    source = _array(arguments.reusable("source"))
    shape, rank = arguments.take("shape"), arguments.call.rank
    extents: list[ir.Expr]
    if shape.value is None:
        given = builder.array(shape)
        extents = [builder.stable(a.to_index(given.at([a.index(axis)]))) for axis in range(rank)]
    else:
        extents = [*map(a.index, _constant_integers(shape.value))]
    if "pad" in arguments:
        pad = _array(arguments.if_present("pad")[1])  # which is not read unless it is needed
        padded = builder.new_array(source.type, [a.product(extents)])
        with builder.over(padded.extents) as (k,):
            beyond = ir.Operation("%", (a.subtract(k, source.size), pad.size), INDEX)
            with builder.when(a.compare("<", k, source.size)):
                builder.assign(padded.at([k]), source.flattened(k))
            with builder.when(a.compare(">=", k, source.size)):
                builder.assign(padded.at([k]), pad.flattened(beyond))
        source = padded
    builder.require_size(source.size, a.product(extents))
    stored = source if source.contiguous else builder.evaluated(source)
    assert isinstance(stored, Array)
    order = list(range(rank))
    if "order" in arguments:
        order = [axis - 1 for axis in _constant_integers(arguments.take("order").value)]
    ordered = [extents[axis] for axis in order]
    if stored.contiguous and stored.base:
        filled = arrays.packed(stored.base, ordered)
    else:  # an iteration that wants one element makes no copy
        filled = array_elements.rearranged(builder, stored, ordered)
    return Array(source.type, extents, lambda p: filled.at([p[axis] for axis in order]))


def _pack(builder: Builder, arguments: Arguments) -> Array:
    source, mask = _array(arguments.reusable("array")), arguments.reusable("mask")
    builder.conform(source, mask)
    has_vector: ir.Expr = a.FALSE
    room = source.size
    if "vector" in arguments:
        has_vector, vector = arguments.if_present("vector")
        room = a.choose(has_vector, _array(vector).size, room)
    result = builder.new_array(source.type, [room])
    if has_vector != a.FALSE:
        with builder.when(has_vector):
            builder.fill(result, vector)
    assert result.base
    count = builder.copy(a.ZERO, "count")
    with (
        builder.over(source.extents) as positions,
        builder.when(arrays.element_at(mask, positions)),
    ):
        builder.assign(result.at([count]), source.at(positions))
        builder.assign(count, a.add(count, a.ONE))
    return arrays.packed(result.base, [a.choose(has_vector, result.extents[0], count)])


def _unpack(builder: Builder, arguments: Arguments) -> Array:
    vector, mask = _array(arguments.reusable("vector")), builder.array(arguments.take("mask"))
    field = arguments.reusable("field")
    result, count = builder.new_array(vector.type, mask.extents), builder.copy(a.ZERO, "count")
    builder.fill(result, field)
    with builder.over(mask.extents) as positions, builder.when(mask.at(positions)):
        builder.assign(result.at(positions), vector.at([count]))
        builder.assign(count, a.add(count, a.ONE))
    return result


def _reduction(builder: Builder, arguments: Arguments) -> Value:
    name, source, type = arguments.name, builder.array(arguments.take()), arguments.result_type()
    sought = arguments.reusable("value") if name == "findloc" else None
    mask, back = arguments.optional("mask", a.TRUE), arguments.optional("back", a.FALSE)
    assert not isinstance(sought, Array) and not isinstance(back, Array)
    builder.require_data(source)
    builder.conform(source, mask)

    def reduce(extents: list[ir.Expr], place: Callable[[Positions], Positions]) -> list[ir.Expr]:
        line = Array(source.type, extents, lambda p: source.at(place(p)))
        chosen = Array(LOGICAL, extents, lambda p: arrays.element_at(mask, place(p)))
        if name in _SEARCHES:
            return _search(builder, name, line, chosen, sought, back, type)
        return [_total(builder, name, line, chosen, type)]

    if "dim" not in arguments:
        results = reduce(source.extents, lambda p: p)
        if name not in _SEARCHES:
            return results[0]
        found = builder.new_array(type, [a.index(len(results))])
        for axis, result in enumerate(results):
            builder.assign(found.at([a.index(axis)]), result)
        return found
    axis = _axis(arguments)

    def along(others: Positions) -> ir.Expr:
        return reduce([source.extents[axis]], lambda p: [*others[:axis], p[0], *others[axis:]])[0]

    extents = source.extents[:axis] + source.extents[axis + 1 :]
    return builder.evaluated(Array(type, extents, along)) if extents else along([])


def _total(builder: Builder, name: str, source: Array, mask: Array, type: Type) -> ir.Expr:
    if name == "norm2":  # scaled, so that the squares neither overflow nor vanish
        total = builder.copy(a.number(0, type), name)
        with builder.over(source.extents) as positions:
            builder.assign(total, ir.Intrinsic("hypot", (total, source.at(positions)), type))
        return total
    operator = _REDUCTIONS[name]
    start = identity(operator, type)
    if operator in ("max", "min") and isinstance(type, Scalar) and type.category == "real":
        huge = ir.Intrinsic("huge", (), type, names_result=True)
        start = huge if operator == "min" else ir.Operation("-", (huge,), type)
        seen = builder.copy(a.FALSE, "seen")
    else:
        seen = None
    total = builder.copy(start, name)
    loops = (
        builder.over(source.extents)
        if seen
        else builder.over_terms(source.extents, operator, total)
    )
    with loops as positions, builder.when(mask.at(positions)):
        element = source.at(positions)
        if seen:
            element = builder.copy(element)
            is_better = a.compare(">" if operator == "max" else "<", element, total)
            is_open = a.either(a.negation(seen), a.compare("!=", total, total))  # NaNs give way
            builder.assign(total, a.choose(a.either(is_open, is_better), element, total))
            builder.assign(seen, a.TRUE)
        else:
            builder.assign(total, combine(operator, total, element))
    return total


def _search(
    builder: Builder,
    name: str,
    source: Array,
    mask: Array,
    sought: ir.Expr | None,
    back: ir.Expr,
    type: Type,
) -> list[ir.Expr]:
    found: list[ir.Expr] = [builder.copy(a.number(0, type), name) for _ in source.extents]
    best = builder.copy(a.number(0, source.type), "best")
    is_first = a.compare("==", found[0], a.number(0, type))
    with builder.over(source.extents) as positions, builder.when(mask.at(positions)):
        element = builder.copy(source.at(positions))
        if sought:
            assert isinstance(source.type, Scalar) and isinstance(sought.type, Scalar)
            common = promoted(source.type, sought.type)
            common = common if isinstance(common, Scalar) else source.type
            is_equal = a.compare("==", a.convert(element, common), a.convert(sought, common))
            is_better = a.both(a.either(is_first, back), is_equal)
        else:
            is_beyond = a.compare(">" if name == "maxloc" else "<", element, best)
            is_later = a.both(back, a.compare("==", element, best))
            is_better = a.either(a.either(is_first, is_beyond), is_later)
            if getattr(source.type, "category", "") == "real":
                is_number = a.compare("==", element, element)
                is_better = a.either(is_better, a.both(a.compare("!=", best, best), is_number))
        with builder.when(is_better):
            builder.assign(best, element)
            for place, position in zip(found, positions, strict=True):
                builder.assign(place, a.add(position, a.ONE))
    return found


def _product(builder: Builder, arguments: Arguments) -> Value:
    left, right = builder.array(arguments.take()), builder.array(arguments.take())
    is_dot, type, left_rank = (
        arguments.name == "dot_product",
        arguments.result_type(),
        len(left.extents),
    )
    if not is_dot:
        left, right = builder.stored(left), builder.stored(right)
    inner = replace(left, extents=left.extents[-1:]), replace(right, extents=right.extents[:1])
    builder.conform(*inner)
    length = arrays.best_extents(inner)

    plus, times = ("any", "all") if arguments.call.category == "logical" else ("add", "multiply")

    def at(positions: Positions) -> ir.Expr:
        total = builder.copy(a.number(0, type), "total")
        with builder.over(length) as (k,):
            x = a.convert(left.at([*positions[: left_rank - 1], k]), type)
            if is_dot and getattr(type, "category", "") == "complex":
                x = ir.Intrinsic("conjg", (x,), type)
            term = combine(times, x, right.at([k, *positions[left_rank - 1 :]]))
            builder.assign(total, combine(plus, total, term))
        return total

    extents = left.extents[:-1] + right.extents[1:]
    return builder.evaluated(Array(type, extents, at)) if extents else at([])


def _shift(builder: Builder, arguments: Arguments) -> Array:
    source, shift = _array(arguments.reusable("array")), arguments.reusable("shift")
    blank = " " * size_of(source.type) if arguments.call.category == "character" else None
    boundary = arguments.optional("boundary", ir.Literal(blank, source.type))
    axis = _axis(arguments)
    extent = source.extents[axis]
    builder.conform(
        replace(source, extents=source.extents[:axis] + source.extents[axis + 1 :]), shift, boundary
    )

    def at(positions: Positions) -> ir.Expr:
        others = [*positions[:axis], *positions[axis + 1 :]]
        moved = a.add(positions[axis], a.to_index(arrays.element_at(shift, others)))
        wrapped = ir.Intrinsic("modulo", (moved, extent), INDEX)
        element = source.at([*others[:axis], wrapped, *others[axis:]])
        if arguments.name == "cshift":
            return element
        return a.choose(
            a.compare("==", moved, wrapped), element, arrays.element_at(boundary, others)
        )

    return Array(source.type, source.extents, at)


def _transfer(builder: Builder, arguments: Arguments) -> Value:
    type, call, given = arguments.result_type(), arguments.call, arguments.take("source")
    whole = strings.letters if strings.is_varying(given) else polymorphic.value_of
    source = whole(builder, given)
    arguments.take("mold")  # which gave the result its type and rank
    if isinstance(source, Array):
        copy = builder.new_array(source.type, source.extents)
        builder.fill(copy, source)
        assert copy.base
        address, size = copy.base, a.multiply(copy.size, a.index(size_of(copy.type)))
    else:
        address, size = a.address_of(builder.copy(source)), a.index(size_of(a.type_of(source)))
    each = a.index(size_of(type))
    if "size" in arguments:
        count = builder.stable(builder.index(arguments.take("size")), "count")
    else:
        count = a.trip_count(a.ONE, size, each) if call.rank else a.ONE
    result = builder.new_array(type, [count])
    assert result.base
    builder.emit(
        ir.Evaluate(
            ir.Intrinsic("copy_bytes", (result.base, a.multiply(count, each), address, size), None)
        )
    )
    return result if call.rank else result.at([a.ZERO])
