"""Forms of expressions that take a GPU fewer instructions, and give the same bits."""

from cufc.backends.cxx_expressions import Expressions
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import REAL

_LEAST_NORMAL = 2.0**-126


class TunedExpressions(Expressions):
    def _print(self, e: ir.Expr) -> tuple[str, int]:
        match e:
            case ir.Intrinsic("rsqrt", (x,)) if x.type == REAL and _least(x) >= _LEAST_NORMAL:
                e = ir.Intrinsic("rsqrt_of_normal", (x,), REAL)
        return super()._print(e)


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
