"""Finds the stores with which a kernel loop fills whole rows of an array that it never reads.

If the array is very large they pass the cache by, which spares reading what they overwrite.
"""

from cufc.backends.cpu.passes import arguments
from cufc.backends.cpu.passes.code import Code, X
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import INDEX, Scalar, size_of

LEAST_BYTES = 256 << 20  # only the size decides, not the machine's cache
_MOST_STREAMS = 4  # a core combines writes to only a few lines at once


def stores_in(
    code: Code, restricted: set[ir.Variable], unit_strides: tuple[ir.Variable, ...]
) -> list[ir.Assign]:
    loops = [s for s in trees.statements(code.body) if isinstance(s, ir.ThreadLoop)]
    if len(loops) != 1 or not any(s is loops[0] for s in code.body):
        return []
    (loop,), mentions = loops, effects.mentions(code.body)
    if loop.row_tests or loop.firsts or loop.ends or loop.step > 1:
        return []
    own = restricted - arguments.used_by_callees(code)

    def fills_row(place: ir.Expr) -> bool:
        if not (isinstance(place, ir.Element) and isinstance(base := place.base, ir.Variable)):
            return False
        if not (isinstance(place.type, Scalar) and size_of(place.type) in (4, 8)):
            return False
        stride, operands = place.dimensions[0].stride, trees.operands(place)
        return (
            base in own
            and mentions[base] == 1
            and not base.volatile
            and (trees.integer_in(stride) == 1 or stride in unit_strides)
            and _adds_x(place.subscripts[0])
            and [*trees.parts(*operands)].count(X) == 1
            and all(map(effects.is_pure, operands))
            and trees.variables_in(*operands) <= code.given | code.scalars | {X}
        )

    found = [s for s in loop.body if isinstance(s, ir.Assign) and fills_row(s.place)]
    return found[:_MOST_STREAMS]


def start_of_row(store: ir.Assign) -> ir.Expr:
    return trees.substituting({X: ir.Literal(0, INDEX)})(store.place)


def _adds_x(e: ir.Expr) -> bool:
    match e:
        case ir.Operation("+" | "-" as sign, (first, second)) if e.type == INDEX:
            return _adds_x(first) or (sign == "+" and _adds_x(second))
    return e is X
