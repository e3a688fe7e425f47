"""Changes what a pointer is associated with, in device code."""

from cufc.diagnostics import SourceError
from cufc.ir import device as ir
from cufc.ir.types import DESCRIPTOR_CODES, Descriptor, Pointer, Scalar
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, calls, intrinsics
from cufc.lowering.device.arrays import Holder
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.intrinsic_arguments import arguments_of
from cufc.semantics import typed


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
    lowers = [builder.stable(builder.index(triplet.lower)) for triplet in triplets if triplet.lower]
    uppers = [builder.stable(builder.index(triplet.upper)) for triplet in triplets if triplet.upper]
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
        code = DESCRIPTOR_CODES[getattr(held.type.element, "category", "")]
        builder.assign(ir.Member(pointer.place, "type", Scalar("integer", 1)), a.index(code))


def c_f_pointer(builder: ExpressionBuilder, call: typed.IntrinsicCall) -> None:
    with arguments_of(builder, call) as arguments:
        holder = calls.holder_of(builder, arguments.take("fptr"))
        raw = intrinsics.raw_address(builder.scalar(arguments.take("cptr")))
        type = a.type_of(holder.place)
        if raw is None or isinstance(type, Descriptor) != ("shape" in arguments):
            raise SourceError(
                call.location,
                "c_f_pointer needs a c_devptr or c_ptr, and a shape only for an array",
                "write call c_f_pointer(address, pointer, shape)",
            )
        if not isinstance(type, Descriptor):
            builder.assign(holder.place, ir.Convert(raw, type))
            return
        shape = builder.array(arguments.take("shape"))
        extents = [builder.stable(a.to_index(shape.at([a.index(n)]))) for n in range(type.rank)]
        target = arrays.packed(ir.Convert(raw, Pointer(type.element)), extents)
        _associate(builder, holder, arrays.descriptor_of(target))
