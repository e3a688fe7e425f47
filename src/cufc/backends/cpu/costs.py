"""Guesses how long the CPU takes for one thread or iteration, where its code is that plain.

The runtime then needs no clock to decide whether a launch is worth the other workers.
"""

from cufc.backends.facts import Facts
from cufc.ir import device as ir
from cufc.ir import trees

# In picoseconds, with vectors and with the data in the core's own cache.
_ACCESS, _DIVISION, _FUNCTION = 90, 700, 5000
_INSTRUCTIONS = ("abs", "min", "max", "sign", "dim", "aint", "aimag", "conjg", "cmplx", "huge")


def picoseconds_of(kernel: ir.Kernel, facts: Facts) -> int:
    """0 if only a clock can tell."""
    if not facts.is_light or facts.communicates or facts.prints or kernel.function.checks:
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
        return _DIVISION if e.name in ("sqrt", "rsqrt", "whole_power") else _FUNCTION
    return _DIVISION if isinstance(e, ir.Operation) and e.operator == "/" else 0
