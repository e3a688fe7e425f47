"""The calls of the wmma module. Fragments go to wmma.h by value, so that they stay in registers."""

from collections.abc import Callable

from cufc.ir import device as ir
from cufc.ir.types import INDEX, INTEGER, Record, Storage
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays
from cufc.lowering.device.arrays import Array, Value
from cufc.lowering.device.builder import Builder
from cufc.lowering.device.intrinsic_arguments import Arguments, address_of
from cufc.semantics import typed
from cufc.semantics.fragments import Fragment, fragment_of

_ROW_MAJOR, _COLUMN_MAJOR = (a.number(layout, INTEGER) for layout in (0, 1))  # as in wmma.f90


def call(builder: Builder, arguments: Arguments) -> None:
    if arguments.name == "wmmamatmul":
        _multiply(builder, arguments)
    else:
        _move(builder, arguments, is_load=arguments.name == "wmmaloadmatrix")


def fill(builder: Builder, matrices: Value, number: ir.Expr, mask: Array | None) -> None:
    """Assigns it to each element of a matrix, or of an array of them."""
    number = builder.stable(number)
    with (
        builder.over(arrays.best_extents([matrices])) as positions,
        builder.when(mask.at(positions) if mask else a.TRUE),
    ):
        address = builder.copy(a.address_of(arrays.element_at(matrices, positions)), "matrix")
        builder.fill(_elements(a.dereference(address)), number)


def _fragment(expr: typed.Expr) -> Fragment:
    fragment = fragment_of(expr.type)
    assert fragment
    return fragment


def _elements(matrix: ir.Expr) -> Array:
    storage = a.member(matrix, "x")
    assert isinstance(storage.type, Storage)
    return arrays.packed(storage, [a.index(storage.type.size)])


def _multiply(builder: Builder, arguments: Arguments) -> None:
    result, factors = arguments.take("d"), [arguments.take("a"), arguments.take("b")]
    type = builder.type(result)
    assert isinstance(type, Record)
    addend = builder.scalar(arguments.take("c")) if "c" in arguments else ir.Literal([], type)
    left, right = (not _fragment(each).is_row_major for each in factors)
    operands = (*map(builder.scalar, factors), addend, a.number(2 * left + right, INTEGER))
    name = f"wmma::{_fragment(result).shape}::multiply"
    product = builder.copy(ir.Intrinsic(name, operands, type, names_result=True), "product")
    builder.assign(builder.scalar(result), product)


def _move(builder: Builder, arguments: Arguments, is_load: bool) -> None:
    matrix, memory = arguments.take("matrix"), arguments.take("mem")
    fragment, type = _fragment(matrix), builder.type(matrix)
    source = builder.value(memory)
    start = builder.copy(address_of(memory, source), "start")
    leading = builder.stable(a.convert(builder.scalar(arguments.take("ldm")), INTEGER), "leading")
    layout = arguments.optional("layout", _ROW_MAJOR if fragment.is_row_major else _COLUMN_MAJOR)
    assert not isinstance(layout, Array)
    own = builder.local("matrix", type) if is_load else builder.copy(builder.scalar(matrix))
    operands, family = (start, leading, layout), f"wmma::{fragment.shape}"
    if builder.file.sanitizes:
        flat = arrays.in_memory(start, [ir.Dimension(a.ONE, None, a.ONE)], True)
        array = typed.unindexed(memory)
        flat.mention = ir.Mention(array.syntax.text, memory.location)
        numbers = (*(a.number(extent, INTEGER) for extent in fragment.extents), leading, layout)

        def place(position: ir.Expr) -> ir.Expr:
            offset = ir.Intrinsic("wmma::offset", (position, *numbers), INDEX)
            return flat.at([builder.copy(offset, "offset")])

        _move_elements(builder, _elements(own), place, is_load)
    elif is_load:
        name = f"{family}::load_{fragment.role}"
        builder.assign(own, ir.Intrinsic(name, operands, type, names_result=True))
    else:
        builder.emit(ir.Evaluate(ir.Intrinsic(f"{family}::store", (own, *operands), None)))
    if is_load:
        builder.assign(builder.scalar(matrix), own)


def _move_elements(
    builder: Builder, elements: Array, place: Callable[[ir.Expr], ir.Expr], is_load: bool
) -> None:
    """What the CPU's form in wmma.h does, but with accesses that the sanitizer sees."""
    meeting = ir.Intrinsic("syncwarp", (), None)
    builder.emit(ir.Evaluate(meeting))
    with builder.over(elements.extents) as (position,):
        sides = elements.at([position]), place(position)
        builder.assign(*(sides if is_load else sides[::-1]))
    builder.emit(ir.Evaluate(meeting))
