"""Forms of expressions that take a GPU fewer instructions or less code, with the same bits."""

from cufc.backends.cxx_expressions import Expressions, type_name
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import REAL, Scalar
from cufc.transforms.effort import SLOW_FUNCTIONS

_LEAST_NORMAL = 2.0**-126


class GpuExpressions(Expressions):
    tunes = False
    outlines = False  # in a very long body, whose branches would take ptxas most of its time

    def _print(self, e: ir.Expr) -> tuple[str, int]:
        if self.outlines and _is_long(e):
            e = outlined(e)
        elif self.outlines and isinstance(e, ir.Intrinsic) and (function := _meeting_in(e)):
            e = ir.Intrinsic(f"shared_copy_of<cufc::{function}>", e.arguments, e.type)
        elif self.tunes and isinstance(e, ir.Intrinsic) and e.name == "rsqrt" and e.type == REAL:
            is_normal = _least(e.arguments[0]) >= _LEAST_NORMAL
            e = ir.Intrinsic("rsqrt_of_normal", e.arguments, REAL) if is_normal else e
        return super()._print(e)


def outlined(e: ir.Expr) -> ir.Expr:
    """A division or a function of reals, as a call that is not inlined."""
    name = e.name if isinstance(e, ir.Intrinsic) else "divided"
    return ir.Intrinsic(f"outlined<{type_name(e.type)}, cufc::{name}>", trees.operands(e), e.type)


def _meeting_in(e: ir.Intrinsic) -> str:
    """The function by which a team's threads meet, which has a branch for each size of team."""
    if e.name.startswith("team::total<"):
        return f"{e.name.removesuffix('>')}, {type_name(e.arguments[-1].type)}>"
    return e.name if e.name == "team::sync" else ""


def _is_long(e: ir.Expr) -> bool:
    """A constant divisor or exponent makes the code short."""
    is_function = isinstance(e, ir.Intrinsic) and e.name in SLOW_FUNCTIONS
    if not (is_function or (isinstance(e, ir.Operation) and e.operator == "/")):
        return False
    operands = trees.operands(e)
    is_real = e.type in (REAL, Scalar("real", 8)) and all(x.type == e.type for x in operands)
    return is_real and not isinstance(operands[-1], ir.Literal)


def _least(e: ir.Expr) -> float:
    """A bound below a real that is no NaN, as 0.01 is for `x**2 + y*y + 0.01`."""
    match e:
        case ir.Literal(float(value)):
            return value
        case ir.Operation("+", (left, right)):
            return _least(left) + _least(right)
        case ir.Operation("*", (left, right)) if left == right:
            return -float("inf") if any(map(effects.acts, trees.parts(left))) else 0
        case ir.Intrinsic("whole_power", (_, ir.Literal(int(power)))) if power % 2 == 0:
            return 0
        case ir.Intrinsic("abs"):
            return 0
    return -float("inf")
