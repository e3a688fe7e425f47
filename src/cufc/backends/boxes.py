"""Prints host code that computes boxes from the arguments of launches, as boxes.h has them."""

from collections.abc import Mapping, Sequence

from cufc.backends import cxx_expressions as cxx
from cufc.backends.cxx import CxxPrinter
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import Pointer, size_of
from cufc.transforms.fusion.boxes import Box, Span


def load_arguments(printer: CxxPrinter, addresses: Mapping[ir.Variable, str]) -> None:
    """Declares each variable, with the value at its address."""
    for variable, address in addresses.items():
        type = cxx.type_name(variable.type)
        printer.say(f"const auto {cxx.name(variable.name)} = *({type} const *){address};")


def print_boxes(printer: CxxPrinter, boxes: Sequence[tuple[Box, ir.Expr]]) -> None:
    """Declares `Boxes`, which are yet to be measured. Each is empty unless its condition holds."""
    spans = [_span(printer, span) for box, _ in boxes for span in box.spans]
    printer.say(f"cufc::Span Spans[] = {{{', '.join(spans) or '{}'}}};")
    first = 0
    with printer.braces("cufc::Box Boxes[] =", "};"):
        for box, condition in boxes:
            assert isinstance(box.base.type, Pointer)
            base, bytes = cxx.name(box.base.name), size_of(box.base.type.target)
            if condition is not trees.TRUE:
                base = f"{printer.expr(condition, 3)} ? {base} : nullptr"
            printer.say(f"{{{base}, {bytes}, {len(box.spans)}, Spans + {first}}},")
            first += len(box.spans)


def _span(printer: CxxPrinter, span: Span) -> str:
    ends = [printer.expr(each.expr()) for each in span.ends or ()]
    numbers = [
        printer.expr(span.stride.expr()),
        *(ends or ["-cufc::Span::kFar", "cufc::Span::kFar"]),
    ]
    if span.is_loose:
        numbers.append(printer.expr(span.extent.expr()) if span.extent else "0")
    return f"{{{', '.join(numbers)}}}"
