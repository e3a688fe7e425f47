"""Character values in device code, whose lengths are all constant."""

from cufc.ir import device as ir
from cufc.ir.types import INTEGER, Pointer, Scalar, Type, size_of
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array
from cufc.lowering.device.builder import Builder

_LETTER = Scalar("character", 1, 1)


def letters_of(builder: Builder, text: ir.Expr) -> Array:
    place = text if a.is_place(text) else builder.copy(text)
    first = ir.Convert(a.address_of(place), Pointer(_LETTER))
    return arrays.packed(first, [a.index(size_of(a.type_of(text)))])


def substring(builder: Builder, text: ir.Expr, start: ir.Expr, length: int) -> ir.Expr:
    letters = letters_of(builder, text)
    first = a.address_of(letters.element([start]))
    if builder.file.sanitizes:
        ends = [letters.element([a.add(start, a.index(at))]) for at in (0, length - 1)]
        first = arrays.start_of_section(ends[0], a.index(length), ends[1])
    return a.dereference(ir.Convert(first, Pointer(Scalar("character", 1, length))))


def joined(builder: Builder, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    lengths = [size_of(a.type_of(text)) for text in (left, right)]
    result = builder.local("joined", Scalar("character", 1, sum(lengths)))
    builder.assign(result, left)
    builder.assign(substring(builder, result, a.index(lengths[0] + 1), lengths[1]), right)
    return result


def trimmed_length(builder: Builder, text: ir.Expr, type: Type) -> ir.Expr:
    letters, length = letters_of(builder, text), builder.copy(a.number(0, type), "length")
    with builder.over(letters.extents) as positions:
        code = ir.Intrinsic("ichar", (letters.at(positions),), INTEGER)
        with builder.when(a.compare("!=", code, a.number(ord(" "), INTEGER))):
            builder.assign(length, a.add(positions[0], a.ONE))
    return length
