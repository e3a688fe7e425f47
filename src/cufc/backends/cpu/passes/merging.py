"""Finds whether neighbouring blocks can run as one wide block, whose rows walk memory in order.

They can if the kernel knows its place along x only as `blockIdx * width + threadIdx`. So it is
evaluated for some thread, and again one block on and `width` threads back: nothing may differ.
"""

import random

from cufc.backends.cpu.passes import collectives
from cufc.backends.cpu.passes.code import THREAD_X, Code
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INTEGER, Memory

_BLOCK_X, _WIDTH = ir.Builtin("blockIdx", "x", INTEGER), ir.Builtin("blockDim", "x", INTEGER)


def merging_width(code: Code) -> ir.Expr | None:
    """What blockDim%x must be for blocks to merge, if they ever can."""
    parts = list(trees.all_parts(code.body))
    callees = trees.reachable(*trees.callees(code.body))
    hidden = [e for function in callees for e in trees.all_parts(function.body)]
    if THREAD_X in hidden or _BLOCK_X in hidden or any(map(_is_shared, parts + hidden)):
        return None
    if collectives.names_in(code.body) - {"any_thread"}:
        return None
    products = (e for e in parts if isinstance(e, ir.Operation) and e.operator == "*")
    factors = {
        factor.value: factor
        for product in products
        if _BLOCK_X in trees.parts(product)
        for factor in product.operands
        if isinstance(factor, ir.Literal) and isinstance(factor.value, int)
    }
    roots = [e for s in trees.statements(code.body) for e in trees.expressions(s)]
    widths: list[ir.Expr] = [_WIDTH, *factors.values()]
    return next((width for width in widths if _is_seamless(roots, width)), None)


def _is_shared(e: ir.Expr) -> bool:
    if isinstance(e, ir.Variable):
        return e.memory is Memory.SHARED
    return isinstance(e, ir.Intrinsic) and e.name == "dynamic_shared"


def _is_seamless(roots: list[ir.Expr], width: ir.Expr) -> bool:
    """Sums and products are computed. Anything else gets a random number for its operands."""
    numbers: dict[object, int] = {}
    generator = random.Random(0)

    def value(e: ir.Expr, moved: int) -> int:
        if isinstance(e, ir.Literal) and isinstance(e.value, int):
            return e.value
        if e == _WIDTH != width:
            return value(width, 0)
        given = [value(operand, moved) for operand in trees.operands(e)]
        if _is_whole(e) and all(map(_is_whole, trees.operands(e))):
            match e, given:
                case ir.Convert(), [x]:
                    return x
                case ir.Operation("+" | "-" | "*" as sign), [x, y]:
                    return x * y if sign == "*" else x + y if sign == "+" else x - y
        name = e if isinstance(e, ir.Builtin) else id(e)
        number = numbers.setdefault((name, *given), generator.getrandbits(128))
        return number + (
            moved if e == _BLOCK_X else -moved * value(width, 0) if e == THREAD_X else 0
        )

    return all(value(root, 0) == value(root, 1) for root in roots)


def _is_whole(e: ir.Expr) -> bool:
    return getattr(e.type, "category", "") == "integer" and getattr(e.type, "kind", 0) >= 4
