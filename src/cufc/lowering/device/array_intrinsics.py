"""Intrinsics that reduce or rearrange arrays, as loops."""

from collections.abc import Callable
from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import INDEX, LOGICAL, Scalar, Type, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array, Positions, Value
from cufc.lowering.device.builder import Builder
from cufc.semantics import typed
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


def transformational(builder: Builder, call: typed.IntrinsicCall) -> Value:
    name = call.signature.name
    values = {key: builder.value(value) for key, value in call.arguments.items() if key != "kind"}
    values = {
        key: v if isinstance(v, Array) or key == "mold" else builder.stable(v)
        for key, v in values.items()
    }
    source, type = next(iter(values.values())), builder.type(call)
    if name == "transfer":
        return _transfer(builder, call, source, type)
    if name == "spread":
        axis = _axis(call, call.rank)
        extents = source.extents if isinstance(source, Array) else []
        copies = a.trip_count(a.ONE, builder.index(call.arguments["ncopies"]))
        return Array(
            type,
            [*extents[:axis], builder.stable(copies), *extents[axis:]],
            lambda p: arrays.element_at(source, [*p[:axis], *p[axis + 1 :]]),
        )
    if not isinstance(source, Array) or "stream" in values:
        raise SourceError(
            call.location,
            f"device code does not support this use of '{name}'",
            "compute it in host code, and pass the result",
        )
    if name in _REDUCTIONS or name in _SEARCHES:
        return _reduction(builder, call, source, values, type)
    if name in ("dot_product", "matmul"):
        other = list(values.values())[1]
        other = other if isinstance(other, Array) else builder.array(call.children()[1])
        return _product(builder, call, source, other, type)
    if name in ("cshift", "eoshift"):
        return _shift(builder, call, source, values)
    if name == "transpose" and len(source.extents) == 2:
        return Array(type, source.extents[::-1], lambda p: source.at(p[::-1]))
    if name == "reshape" and call.rank > 0:
        return _reshape(builder, call, source, values)
    if name == "pack":
        return _pack(builder, source, values["mask"], values.get("vector"))
    if name == "unpack" and isinstance(mask := values["mask"], Array):
        return _unpack(builder, source, mask, values["field"])
    raise SourceError(
        call.location,
        f"device code does not support this use of '{name}'",
        "compute it in host code, and pass the result",
    )


def _reshape(
    builder: Builder, call: typed.IntrinsicCall, source: Array, values: dict[str, Value]
) -> Array:
    known = getattr(call.arguments["shape"].value, "items", None)
    shape = (arrays.element_at(values["shape"], [a.index(axis)]) for axis in range(call.rank))
    extents: list[ir.Expr] = (
        [*map(a.index, known)] if known else [builder.stable(a.to_index(e)) for e in shape]
    )
    if isinstance(pad := values.get("pad"), Array):
        padded = builder.new_array(source.type, [a.product(extents)])
        with builder.over(padded.extents) as (k,):
            beyond = ir.Operation("%", (a.subtract(k, source.size), pad.size), INDEX)
            with builder.when(a.compare("<", k, source.size)):
                builder.assign(padded.at([k]), source.flattened(k))
            with builder.when(a.compare(">=", k, source.size)):
                builder.assign(padded.at([k]), pad.flattened(beyond))
        source = padded
    stored = source if source.contiguous else builder.evaluated(source)
    assert isinstance(stored, Array) and stored.base
    order = list(range(call.rank))
    if given := call.arguments.get("order"):
        order = [axis - 1 for axis in getattr(given.value, "items", [])]
        if sorted(order) != list(range(call.rank)):
            message = "in device code, order must be a constant permutation of the dimensions"
            raise SourceError(given.location, message)
    filled = arrays.packed(stored.base, [extents[axis] for axis in order])
    return Array(source.type, extents, lambda p: filled.at([p[axis] for axis in order]))


def _pack(builder: Builder, source: Array, mask: Value, vector: Value | None) -> Array:
    result = builder.evaluated(vector) if vector else builder.new_array(source.type, [source.size])
    assert isinstance(result, Array) and result.base
    count = builder.copy(a.ZERO, "count")
    with (
        builder.over(source.extents) as positions,
        builder.when(arrays.element_at(mask, positions)),
    ):
        builder.assign(result.at([count]), source.at(positions))
        builder.assign(count, a.add(count, a.ONE))
    return result if vector else arrays.packed(result.base, [count])


def _unpack(builder: Builder, vector: Array, mask: Array, field: Value) -> Array:
    result, count = builder.new_array(vector.type, mask.extents), builder.copy(a.ZERO, "count")
    builder.fill(result, field)
    with builder.over(mask.extents) as positions, builder.when(mask.at(positions)):
        builder.assign(result.at(positions), vector.at([count]))
        builder.assign(count, a.add(count, a.ONE))
    return result


def _axis(call: typed.IntrinsicCall, rank: int) -> int:
    dim = call.arguments.get("dim")
    if dim is None:
        return 0
    if not isinstance(dim.value, int) or not 1 <= dim.value <= rank:
        raise SourceError(
            dim.location,
            f"in device code, dim must be a constant from 1 to {rank}",
            "write dim as a literal or a parameter",
        )
    return dim.value - 1


def _reduction(
    builder: Builder, call: typed.IntrinsicCall, source: Array, values: dict[str, Value], type: Type
) -> Value:
    name = call.signature.name
    mask = values.get("mask", a.TRUE) if call.signature.parameters[0].name != "mask" else a.TRUE

    def reduce(extents: list[ir.Expr], place: Callable[[Positions], Positions]) -> list[ir.Expr]:
        line = Array(source.type, extents, lambda p: source.at(place(p)))
        chosen = Array(LOGICAL, extents, lambda p: arrays.element_at(mask, place(p)))
        if name in _SEARCHES:
            return _search(builder, name, line, chosen, values, type)
        return [_total(builder, name, line, chosen, type)]

    if "dim" not in values:
        results = reduce(source.extents, lambda p: p)
        if name not in _SEARCHES:
            return results[0]
        found = builder.new_array(type, [a.index(len(results))])
        for axis, result in enumerate(results):
            builder.assign(found.at([a.index(axis)]), result)
        return found
    axis = _axis(call, len(source.extents))

    def along(others: Positions) -> ir.Expr:
        return reduce([source.extents[axis]], lambda p: [*others[:axis], p[0], *others[axis:]])[0]

    extents = source.extents[:axis] + source.extents[axis + 1 :]
    return builder.evaluated(Array(type, extents, along)) if extents else along([])


def _total(builder: Builder, name: str, source: Array, mask: Array, type: Type) -> ir.Expr:
    if name == "norm2":  # scaled, so that the squares neither overflow nor vanish
        total: ir.Expr = builder.copy(a.number(0, type), name)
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
    with builder.over(source.extents) as positions, builder.when(mask.at(positions)):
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
    builder: Builder, name: str, source: Array, mask: Array, values: dict[str, Value], type: Type
) -> list[ir.Expr]:
    found: list[ir.Expr] = [builder.copy(a.number(0, type), name) for _ in source.extents]
    best = builder.copy(a.number(0, source.type), "best")
    is_first = a.compare("==", found[0], a.number(0, type))
    with builder.over(source.extents) as positions, builder.when(mask.at(positions)):
        element = builder.copy(source.at(positions))
        back = a.convert(arrays.element_at(values.get("back", a.FALSE), positions), LOGICAL)
        if name == "findloc":
            sought = arrays.element_at(values["value"], positions)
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


def _product(
    builder: Builder, call: typed.IntrinsicCall, left: Array, right: Array, type: Type
) -> Value:
    is_dot, ranks = call.signature.name == "dot_product", (len(left.extents), len(right.extents))
    if ranks not in ([(1, 1)] if is_dot else [(1, 2), (2, 1), (2, 2)]):
        raise SourceError(
            call.location,
            f"the arguments of '{call.signature.name}' have the wrong ranks",
            "check the rank of each argument",
        )
    if not is_dot:
        left, right = builder.stored(left), builder.stored(right)
    length = arrays.best_extents(
        [replace(left, extents=left.extents[-1:]), replace(right, extents=right.extents[:1])]
    )

    plus, times = ("any", "all") if call.category == "logical" else ("add", "multiply")

    def at(positions: Positions) -> ir.Expr:
        total = builder.copy(a.number(0, type), "total")
        with builder.over(length) as (k,):
            x = a.convert(left.at([*positions[: ranks[0] - 1], k]), type)
            if is_dot and getattr(type, "category", "") == "complex":
                x = ir.Intrinsic("conjg", (x,), type)
            term = combine(times, x, right.at([k, *positions[ranks[0] - 1 :]]))
            builder.assign(total, combine(plus, total, term))
        return total

    extents = left.extents[:-1] + right.extents[1:]
    return builder.evaluated(Array(type, extents, at)) if extents else at([])


def _shift(
    builder: Builder, call: typed.IntrinsicCall, source: Array, values: dict[str, Value]
) -> Array:
    axis = _axis(call, len(source.extents))
    extent = source.extents[axis]

    def at(positions: Positions) -> ir.Expr:
        others = [*positions[:axis], *positions[axis + 1 :]]
        moved = a.add(positions[axis], a.to_index(arrays.element_at(values["shift"], others)))
        wrapped = ir.Intrinsic("modulo", (moved, extent), INDEX)
        element = source.at([*others[:axis], wrapped, *others[axis:]])
        if call.signature.name == "cshift":
            return element
        blank = " " * size_of(source.type) if call.category == "character" else None
        boundary = arrays.element_at(values.get("boundary", ir.Literal(blank, source.type)), others)
        return a.choose(a.compare("==", moved, wrapped), element, a.convert(boundary, source.type))

    return Array(source.type, source.extents, at)


def _transfer(builder: Builder, call: typed.IntrinsicCall, source: Value, type: Type) -> Value:
    if isinstance(source, Array):
        copy = builder.evaluated(source)
        assert isinstance(copy, Array) and copy.base
        address, size = copy.base, a.multiply(copy.size, a.index(size_of(copy.type)))
    else:
        address, size = a.address_of(builder.copy(source)), a.index(size_of(a.type_of(source)))
    each = a.index(size_of(type))
    if "size" in call.arguments:
        count = builder.index(call.arguments["size"])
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
