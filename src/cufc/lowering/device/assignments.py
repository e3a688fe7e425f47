"""Assignment in device code: scalars, arrays, WHERE and pointers."""

from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import Descriptor, Memory, Pointer, Scalar
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, calls, intrinsics, variables
from cufc.lowering.device.arrays import Array, Holder, Value
from cufc.lowering.device.expressions import Evaluated, ExpressionBuilder
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import DerivedType, ScopeKind, Variable

_TYPE_CODES = ("integer", "logical", "real", "complex", "derived", "character")  # gfortran's


def place_of(builder: ExpressionBuilder, expr: typed.Expr) -> Value:
    """The data that an assignment or a DO loop changes."""
    if isinstance(expr, typed.Unknown):
        raise expr.error
    text = expr.syntax.text
    if not isinstance(expr, typed.Designator):
        raise SourceError(expr.location, f"'{text}' is not a variable")
    variable = expr.root.variable
    through_pointer = any(typed.holder_of(part) == Attribute.POINTER for part in expr.parts())
    if variable.has(Attribute.PARAMETER) or variable.scope.name == "cufc_builtins":
        raise SourceError(expr.location, f"'{text}' is a constant", "assign to a variable instead")
    if expr.memory is Memory.CONSTANT:
        raise SourceError(
            expr.location,
            f"device code cannot change constant data '{text}'",
            "make it device data",
        )
    if variable.intent == Intent.IN and not through_pointer and variable.scope.in_device_code:
        raise SourceError(
            expr.location,
            f"'{variable.name}' is intent(in), so it cannot be changed",
            "give it intent(inout), or change a copy",
        )
    if (
        variable.initial
        and variable.scope.in_device_code
        and not variable.has(Attribute.SAVE, Attribute.POINTER)
    ):
        message = f"'{variable.name}' has an initial value, so it is saved and all threads share it"
        builder.file.diagnostics.warn(expr.location, message)
    place = builder.value(expr)
    if not isinstance(place, Array) and not a.is_place(place):
        raise SourceError(expr.location, f"'{text}' cannot be changed here", "change a copy of it")
    if isinstance(place, Array) and place.dimensions and place.dimensions[-1].extent is None:
        raise SourceError(
            expr.location,
            f"the size of assumed-size '{text}' is not known",
            "name a section with both bounds",
        )
    return place


def assign(
    builder: ExpressionBuilder, left: typed.Expr, right: typed.Expr, mask: Array | None = None
) -> None:
    value = builder.value(right)
    place = place_of(builder, left)
    if isinstance(left.type, DerivedType) and left.type.owns_memory:
        message = (
            f"device code cannot copy type '{left.type.name}', which has allocatable components"
        )
        raise SourceError(left.location, message, "assign the components one by one")
    assert isinstance(left, typed.Designator)
    needs_copy = isinstance(value, Array) and _overlaps(left, right, elemental=True)
    if mask is None:
        builder.store(place, builder.evaluated(value) if needs_copy else value, right)
        return
    if (
        not isinstance(place, Array)
        or len(place.extents) != len(mask.extents)
        or right.rank not in (0, left.rank)
    ):
        raise SourceError(
            left.location, "this assignment does not have the shape of its WHERE mask"
        )
    source = value if isinstance(value, Array) else builder.stable(value)
    for destination in (
        [builder.new_array(place.type, place.extents), place] if needs_copy else [place]
    ):
        with builder.over(mask.extents) as positions, builder.when(mask.at(positions)):
            builder.store(destination.at(positions), arrays.element_at(source, positions), right)
        source = destination


def assign_defined(builder: ExpressionBuilder, call: typed.Call) -> None:
    """The procedure gets the value that the right side had before."""
    left, right = call.children()
    if isinstance(left, typed.Designator) and isinstance(right, typed.Designator):
        if _may_share(left, right) and not getattr(right.type, "owns_memory", False):
            right = typed.Operation(right.syntax, right.type, right.rank, "()", [right])
    if right.rank and isinstance(left, typed.Designator) and _overlaps(left, right, False):
        right = Evaluated(
            right.syntax, right.type, right.rank, builder.evaluated(builder.value(right))
        )
    calls.lower_call(builder, replace(call, arguments=[left, right]))


def _overlaps(left: typed.Designator, right: typed.Expr, elemental: bool) -> bool:
    """Whether storing one element of `left` could change a later element of `right`."""
    if right.rank == 0 or right.value is not None:
        return False  # scalars are evaluated first
    mine = left.root.variable
    if isinstance(right, typed.Designator):
        return _may_share(left, right) and not (elemental and _are_in_step(left, right))
    if isinstance(right, typed.Call) and right.procedure.is_elemental:
        if mine.scope.kind == ScopeKind.MODULE or variables.may_be_aliased(mine):
            return True
    if isinstance(right, typed.IntrinsicCall):
        elemental &= right.signature.takes_arrays_elementally
    elif isinstance(right, typed.ArrayConstructor) or (
        isinstance(right, typed.Call) and not right.procedure.is_elemental
    ):
        return False  # already in a temporary
    return True in [_overlaps(left, child, elemental) for child in right.children()]


def _words(expr: typed.Expr) -> list[str]:
    return expr.syntax.statement.words[expr.syntax.first : expr.syntax.end]


def _are_in_step(left: typed.Designator, right: typed.Designator) -> bool:
    """Whether two sections of one array can meet only at equal positions: a(:, i) and a(:, j)."""
    if left.root.variable is not right.root.variable or len(left.parts()) != len(right.parts()):
        return False
    for mine, theirs in zip(left.parts(), right.parts(), strict=True):
        if isinstance(mine, typed.Indexed) and isinstance(theirs, typed.Indexed):
            for x, y in zip(mine.subscripts, theirs.subscripts, strict=True):
                if (x.rank or y.rank) and not (
                    isinstance(x, typed.Triplet) and _words(x) == _words(y)
                ):
                    return False
        elif _words(mine) != _words(theirs):
            is_same_component = mine.whole is not None and mine.whole is theirs.whole
            if not is_same_component or typed.holder_of(mine) == Attribute.POINTER:
                return False
    return True


def _may_share(left: typed.Designator, right: typed.Designator) -> bool:
    def is_alias(expr: typed.Designator) -> bool:
        variable: Variable = expr.root.variable
        through_pointer = any(typed.holder_of(part) == Attribute.POINTER for part in expr.parts())
        overlaid = variable.memory is Memory.SHARED and variable.is_assumed_size
        return (
            through_pointer
            or overlaid
            or variable.has(Attribute.ASSOCIATE)
            or bool(variable.cray_pointer)
        )

    both_targets = all(side.root.variable.has(Attribute.TARGET) for side in (left, right))
    paths = [
        [part.component for part in side.parts() if isinstance(part, typed.ComponentRef)]
        for side in (left, right)
    ]
    is_one_path = all(mine is theirs for mine, theirs in zip(*paths, strict=False))
    if is_alias(left) or is_alias(right):
        return True
    return is_one_path if left.root.variable is right.root.variable else both_targets


def point(builder: ExpressionBuilder, left: typed.Expr, target: typed.Expr) -> None:
    """`pointer => target`, perhaps with new bounds."""
    if not isinstance(left, typed.Indexed):
        holder = calls.holder_of(builder, left)
        _associate(
            builder, holder, calls.association_with(builder, target, a.type_of(holder.place))
        )
        return
    holder, array = calls.holder_of(builder, left.base), builder.array(target)
    triplets = [s for s in left.subscripts if isinstance(s, typed.Triplet)]
    lowers = [builder.index(triplet.lower) for triplet in triplets if triplet.lower]
    uppers = [builder.index(triplet.upper) for triplet in triplets if triplet.upper]
    if (
        not array.base
        or len(lowers) != len(left.subscripts)
        or len(uppers or array.extents) != len(lowers)
    ):
        raise SourceError(
            left.location,
            "these are not valid bounds for a pointer to this target",
            "give every dimension a lower bound, or both bounds",
        )
    if uppers:
        extents = [a.trip_count(lower, upper) for lower, upper in zip(lowers, uppers, strict=True)]
        strides = [
            a.multiply(array.dimensions[0].stride, a.product(extents[:n]))
            for n in range(len(extents))
        ]
        dimensions = [ir.Dimension(*d) for d in zip(lowers, extents, strides, strict=True)]
        array = arrays.in_memory(array.base, dimensions, False)
    held = arrays.descriptor_of(array.with_lowers(lowers))
    if held.type != holder.place.type:
        raise SourceError(
            target.location,
            f"'{target.syntax.text}' differs from the pointer in type",
            "declare the pointer with the type and rank of its target",
        )
    _associate(builder, holder, held)


def _associate(builder: ExpressionBuilder, pointer: Holder, held: ir.Expr) -> None:
    """gfortran's ASSOCIATED also compares the code of the type."""
    builder.assign(pointer.place, held)
    if isinstance(held.type, Descriptor):
        code = _TYPE_CODES.index(getattr(held.type.element, "category", "derived")) + 1
        builder.assign(ir.Member(pointer.place, "type", Scalar("integer", 1)), a.index(code))


def c_f_pointer(builder: ExpressionBuilder, call: typed.IntrinsicCall) -> None:
    holder = calls.holder_of(builder, call.arguments["fptr"])
    raw, type = (
        intrinsics.raw_address(builder.scalar(call.arguments["cptr"])),
        a.type_of(holder.place),
    )
    if raw is None or isinstance(type, Descriptor) != ("shape" in call.arguments):
        raise SourceError(
            call.location,
            "c_f_pointer needs a c_devptr or c_ptr, and a shape only for an array",
            "write call c_f_pointer(address, pointer, shape)",
        )
    if not isinstance(type, Descriptor):
        builder.assign(holder.place, ir.Convert(raw, type))
        return
    shape = builder.array(call.arguments["shape"])
    extents = [builder.stable(a.to_index(shape.at([a.index(axis)]))) for axis in range(type.rank)]
    _associate(
        builder,
        holder,
        arrays.descriptor_of(arrays.packed(ir.Convert(raw, Pointer(type.element)), extents)),
    )
