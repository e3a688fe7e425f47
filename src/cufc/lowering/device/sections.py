"""How an array with gaps reaches a dummy that has none: in place with its strides, or as a copy.

f(u(i, j - 2:j + 2))    →    f_Strided(&u(i, j - 2), u_Stride2)
"""

from collections.abc import Callable, Sequence
from functools import reduce

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import LOGICAL
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array
from cufc.lowering.device.builder import Builder
from cufc.semantics.symbols import Variable

CopiesBack = list[Callable[[], None]]

_MOST_IN_REGISTERS = 64  # elements


def is_better_gathered(array: Array, dummy: Variable) -> bool:
    """Whether it is a small block that no strides fit to the dummy. Its copy costs no memory."""
    size = trees.integer_in(array.size)
    is_reshaped = len(array.extents) != dummy.rank and len(_long_dimensions(array)) > 1
    return is_reshaped and size is not None and 0 < size <= _MOST_IN_REGISTERS


def with_strides(
    builder: Builder, array: Array, leading: Sequence[ir.Expr], afterwards: CopiesBack
) -> list[ir.Expr]:
    """A base, and a stride for each dimension of a dummy whose extents but the last are `leading`.

    They are those of a copy if the dummy's shape cuts across the array's gaps.
    """
    array = builder.anchored(array)
    packed = [a.product([*leading[:axis]]) for axis in range(len(leading) + 1)]
    if len(packed) == len(array.extents):
        strides = [dimension.stride for dimension in array.dimensions]
        pairs = [*zip(leading, array.extents, strict=False)]
    else:  # all its elements must lie on one line
        line = _long_dimensions(array) or array.dimensions[:1]
        strides = [a.multiply(line[0].stride, each) for each in packed]
        ends = (a.multiply(each.stride, each.extent or a.ZERO) for each in line)
        pairs = [*zip((each.stride for each in line[1:]), ends, strict=False)]
    fits = reduce(a.both, [a.TRUE, *(a.compare("==", *pair) for pair in pairs)])
    if fits != a.TRUE:
        fits = builder.stable(fits, "fits")
        array = contiguous(builder, array, afterwards, unless=fits)
        strides = [a.choose(fits, *pair) for pair in zip(strides, packed, strict=True)]
    assert array.base
    return [array.base, *strides]


def _long_dimensions(array: Array) -> Sequence[ir.Dimension]:
    return [each for each in array.dimensions if trees.integer_in(each.extent) != 1]


def contiguous(
    builder: Builder, array: Array, afterwards: CopiesBack, unless: ir.Expr = a.FALSE
) -> Array:
    """`array` itself when its elements follow each other, or else a copy."""
    if array.contiguous:
        return array
    array = builder.anchored(array)
    in_place = array.is_contiguous()
    in_place = unless if in_place == a.FALSE else a.either(in_place, unless)
    copying = a.TRUE if in_place == a.FALSE else builder.copy(a.negation(in_place), "copying")
    if in_place == a.FALSE:
        copy = builder.new_array(array.type, array.extents)
        builder.fill(copy, array)
    else:
        assert array.base
        base = builder.copy(array.base)
        copying = builder.copy(a.both(copying, a.is_set(base)), "copying")
        copy = arrays.packed(base, array.extents)
        with builder.when(copying):
            builder.emit(ir.Assign(base, builder.room("t", array.type, array.size)))
            builder.fill(copy, array)

    def copy_back() -> None:
        with builder.when(copying), builder.over(arrays.best_extents([array, copy])) as positions:
            place, value = array.at(positions), copy.at(positions)
            # Threads that only read a section must not seem to race when it is copied back.
            is_changed = ir.Intrinsic("checked::differs", (place, value), LOGICAL)
            with builder.when(is_changed if builder.file.sanitizes else a.TRUE):
                builder.assign(place, value)

    afterwards.append(copy_back)
    return copy
