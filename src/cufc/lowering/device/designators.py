"""Subscripts, sections and components, applied to what a name stands for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import Scalar, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, texts, variables
from cufc.lowering.device.arrays import Array, Binding, Holder, Positions, Value
from cufc.lowering.device.builder import Builder
from cufc.semantics import typed


def select(builder: Builder, binding: Binding, parts: list[typed.Designator]) -> Binding:
    """Applies each of `parts` in turn."""
    for at, part in enumerate(parts):
        value = binding.target if isinstance(binding, Holder) else binding
        if isinstance(part, typed.Indexed):
            assert isinstance(value, Array)
            binding = _indexed(builder, value, part, is_last=at == len(parts) - 1)
        elif isinstance(value, Array):
            return _of_each(builder, value, parts[at:])
        elif isinstance(part, typed.ComponentRef):
            component = part.component
            builder.file.layouts.element(component)
            if (
                component.holder
                and not part.memory.device_reaches
                and part.base.memory.device_reaches
            ):
                raise SourceError(
                    part.location,
                    f"device code cannot read the component '{component.name}', "
                    "which is in host memory",
                    "give the component the device or managed attribute",
                )
            binding = variables.in_storage(component, a.member(value, component.name))
            binding = mentioned(builder, binding, part)
        elif isinstance(part, typed.ComplexPart):
            binding = ir.Member(value, part.name, builder.type(part))
        else:
            binding = _substring(builder, value, part)
    return binding


def mentioned(builder: Builder, binding: Binding, whole: typed.Designator) -> Binding:
    if not builder.file.sanitizes:
        return binding
    mention = ir.Mention("".join(whole.syntax.text.split()), whole.location)
    if isinstance(binding, Holder):
        return replace(binding, mention=mention)
    return arrays.mentioned(binding, mention)


def _substring(builder: Builder, text: ir.Expr, part: typed.Designator) -> ir.Expr:
    assert isinstance(part, typed.Substring) and isinstance(part.range, typed.Triplet)
    length, difference = getattr(part.type, "length", None), _constant_difference(part.range)
    if length is None and difference is not None:
        length = max(difference + 1, 0)
    if length is None:
        message = f"device code needs a constant length for the substring '{part.syntax.text}'"
        raise SourceError(part.location, message, "take one letter at a time, as in s(i:i)")
    part.type = Scalar("character", 1, length)
    start = builder.index(part.range.lower) if part.range.lower else a.ONE
    return texts.substring(builder, text, start, length)


def _of_each(builder: Builder, array: Array, parts: list[typed.Designator]) -> Array:
    """An array such as `points(:)%x`."""

    def at(positions: Positions) -> ir.Expr:
        part = select(builder, array.at(positions), parts)
        if isinstance(part, Array | Holder):
            message = f"'{parts[-1].syntax.text}' takes an array or a pointer from each element"
            raise SourceError(parts[-1].location, message, "select one element of the outer array")
        return part

    first = at([a.ZERO] * len(array.extents))
    result = Array(a.type_of(first), array.extents, at)
    ratio, remainder = divmod(size_of(array.type), size_of(result.type) or 1)
    if array.base and not remainder:
        result.base = a.address_of(first)
        if builder.file.sanitizes:
            result.base = arrays.start_of_section(first, array.size, first)
        result.dimensions = tuple(
            ir.Dimension(a.ONE, d.extent, a.multiply(d.stride, a.index(ratio)))
            for d in array.dimensions
        )
    return result


def _indexed(builder: Builder, array: Array, part: typed.Indexed, is_last: bool) -> Value:
    if not any(subscript.rank for subscript in part.subscripts):
        indices = [builder.index(subscript) for subscript in part.subscripts]
        if not is_last:  # what follows may name this element many times
            indices = [builder.stable(i, "at") if a.has_effects(i) else i for i in indices]
        return array.element(indices)
    pickers: list[Callable[[ir.Expr], ir.Expr] | ir.Expr] = []
    extents: list[ir.Expr] = []
    dimensions: list[ir.Dimension] = []
    contiguous, is_whole_so_far = array.contiguous, True
    for subscript, dimension in zip(part.subscripts, array.dimensions, strict=True):
        if isinstance(subscript, typed.Triplet):
            start, extent, step = _triplet(builder, subscript, dimension)
            pickers.append(partial(_stepped, start, step))
            extents.append(extent)
            dimensions.append(ir.Dimension(a.ONE, extent, a.multiply(dimension.stride, step)))
            contiguous &= is_whole_so_far and step == a.ONE
            is_whole_so_far &= not subscript.children()
        elif subscript.rank:
            vector = builder.evaluated(builder.array(subscript))
            assert isinstance(vector, Array)
            pickers.append(partial(_listed, vector))
            extents.append(vector.extents[0])
        else:
            pickers.append(builder.stable(builder.index(subscript), "at"))
            is_whole_so_far = False

    def at(positions: Positions) -> ir.Expr:
        remaining = iter(positions)
        return array.element(
            [pick(next(remaining)) if callable(pick) else pick for pick in pickers]
        )

    if len(dimensions) < len(extents):
        return Array(array.type, extents, at)
    first = at([a.ZERO] * len(extents))
    base = a.address_of(first)
    if builder.file.sanitizes:
        last = at([a.subtract(extent, a.ONE) for extent in extents])
        base = arrays.start_of_section(first, a.product(extents), last)
    return Array(array.type, extents, at, base, tuple(dimensions), contiguous, array.mention)


def _stepped(start: ir.Expr, step: ir.Expr, position: ir.Expr) -> ir.Expr:
    return a.add(a.multiply(position, step), start)


def _listed(vector: Array, position: ir.Expr) -> ir.Expr:
    return a.to_index(vector.at([position]))


def _triplet(
    builder: Builder, triplet: typed.Triplet, dimension: ir.Dimension
) -> tuple[ir.Expr, ir.Expr, ir.Expr]:
    """Its start, extent and step."""
    start = (
        builder.stable(builder.index(triplet.lower), "from") if triplet.lower else dimension.lower
    )
    step = builder.stable(builder.index(triplet.stride), "step") if triplet.stride else a.ONE
    if triplet.upper:
        stop = builder.index(triplet.upper)
        if (length := _constant_difference(triplet)) is not None and a.constant(step):
            return start, a.trip_count(a.ZERO, a.index(length), step), step
    elif dimension.extent is None:
        raise SourceError(
            triplet.location,
            "a section of an assumed-size array needs its last upper bound",
            "write that bound",
        )
    elif not triplet.children():
        return start, dimension.extent, step
    else:
        stop = a.subtract(a.add(dimension.lower, dimension.extent), a.ONE)
    return start, builder.stable(a.trip_count(start, stop, step), "extent"), step


def _constant_difference(triplet: typed.Triplet) -> int | None:
    """The 2 of `i-1:i+1`. A constant extent keeps temporaries in registers."""

    def split(expr: typed.Expr) -> tuple[list[str], int]:
        if (
            isinstance(expr, typed.Operation)
            and expr.operator in ("+", "-")
            and len(expr.operands) == 2
        ):
            left, right = expr.operands
            if isinstance(right.value, int):
                words, offset = split(left)
                return words, offset + (right.value if expr.operator == "+" else -right.value)
        return expr.syntax.statement.words[expr.syntax.first : expr.syntax.end], 0

    if not (triplet.lower and triplet.upper) or any(
        isinstance(n, typed.Call) for n in triplet.walk()
    ):
        return None
    (low_words, low), (high_words, high) = split(triplet.lower), split(triplet.upper)
    return high - low if low_words == high_words else None


def frozen(builder: Builder, value: Value, name: str) -> Value:
    """The data that `value` designates now, however its subscripts change later."""
    if not isinstance(value, Array):
        if isinstance(value, ir.Variable):
            return value
        is_place = a.is_place(value)
        return (
            a.dereference(builder.copy(a.address_of(value), name))
            if is_place
            else builder.copy(value, name)
        )
    array = builder.stored(value)
    assert array.base
    base = array.base if isinstance(array.base, ir.Variable) else builder.copy(array.base, name)
    dimensions = [
        ir.Dimension(
            builder.stable(d.lower), d.extent and builder.stable(d.extent), builder.stable(d.stride)
        )
        for d in array.dimensions
    ]
    return arrays.in_memory(base, dimensions, array.contiguous)
