"""What the runtime must know of a kernel to deal its blocks to the CPU's workers."""

from cufc.backends.facts import Facts
from cufc.ir import device as ir
from cufc.ir import trees

# In picoseconds, with vectors and with the data in the core's own cache.
_ACCESS, _DIVISION, _FUNCTION = 90, 700, 5000
_INSTRUCTIONS = "abs min max sign dim aint aimag conjg cmplx huge whole_power".split()


def blocks_can_join(kernel: ir.Kernel, facts: Facts) -> bool:
    """Whether one call may run many blocks of a kernel loop, with nothing able to tell."""
    assert kernel.loop
    parts = (e for each in trees.reachable(kernel.function) for e in trees.all_parts(each.body))
    asks = any(isinstance(e, ir.Builtin | ir.ForeignCall) for e in parts)
    return not (asks or kernel.loop.reductions or facts.communicates)


def picoseconds_of(kernel: ir.Kernel, facts: Facts) -> int:
    """A guess for one thread or iteration, or 0 if only a clock can tell.

    A clock sees the cost of sharing too, so a small loop that was once shared would stay so.
    """
    if not facts.is_light or facts.communicates or facts.prints:
        return 0
    if trees.has_go_to(kernel.function.body):
        return 0
    return max(sum(map(_cost_of, trees.all_parts(kernel.function.body))), _ACCESS)


def _cost_of(e: ir.Expr) -> int:
    if isinstance(e, ir.Element):
        return _ACCESS
    if getattr(e.type, "category", "") in ("integer", "logical"):
        return 0
    if isinstance(e, ir.Intrinsic) and e.name not in _INSTRUCTIONS:
        return _DIVISION if e.name in ("sqrt", "rsqrt") else _FUNCTION
    return _DIVISION if isinstance(e, ir.Operation) and e.operator == "/" else 0
