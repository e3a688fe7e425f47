"""Estimates the work that NVRTC and g++ have with a body. Its unit is a node of an expression."""

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body

_OF_A_LOOP = 100  # which they unroll, and peel
_OF_A_FUNCTION, _OF_A_DIVISION = 45, 15  # a GPU has no instruction for these
SLOW_FUNCTIONS = frozenset(
    """power sqrt cbrt hypot exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan
    atan2 sinh cosh tanh asinh acosh atanh erf erfc gamma log_gamma""".split()
)
# About 400 lines with three array elements each. That is twice the longest kernel in STREAmS-2.
_MOST_NODES, _MOST_EFFORT = 8000, 16_000
_MOST_VECTORISED_NODES, _MOST_VECTORISED_LOOPS = 12_000, 100


def effort_of(body: Body) -> int:
    """Without that of its callees."""
    loops = sum(trees.is_loop(s) or isinstance(s, ir.ThreadLoop) for s in trees.statements(body))
    return _OF_A_LOOP * loops + sum(map(_of_node, trees.all_parts(body)))


def loops_in(body: Body) -> int:
    return sum(map(trees.is_loop, trees.statements(body)))


def is_very_long(body: Body) -> bool:
    """So that their time would grow much faster than its length."""
    effort = effort_of(body)
    return effort > _MOST_EFFORT or (effort > _MOST_NODES and trees.size(body) > _MOST_NODES)


def is_too_large_to_vectorise(body: Body) -> bool:
    """It is unlikely to become vector code, and slow to analyse."""
    return trees.size(body) > _MOST_VECTORISED_NODES or loops_in(body) > _MOST_VECTORISED_LOOPS


def _of_node(e: ir.Expr) -> int:
    if isinstance(e, ir.Operation):
        return _OF_A_DIVISION if e.operator == "/" else 1
    return _OF_A_FUNCTION if isinstance(e, ir.Intrinsic) and e.name in SLOW_FUNCTIONS else 1
