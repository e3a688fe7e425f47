"""Complex functions of arguments near overflow and underflow, whose results are in range."""

import cmath
import math

from generators.families.operands import Operands
from generators.procedures import Procedure

_LARGEST = {4: 3.4e38, 8: 1.79e308}
_FUNCTIONS = "sqrt sqrt exp exp log abs sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh"


def _part(dice, kind):
    largest = _LARGEST[kind]
    size = dice.pick(
        largest * dice.uniform(0.5, 0.99),
        largest ** dice.uniform(0.5, 0.95),
        largest ** -dice.uniform(0.5, 0.9),
        dice.uniform(0.1, 3),
    )
    return dice.pick(-1, 1) * size


def _argument(dice, name, kind):
    if name not in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
        return complex(_part(dice, kind), _part(dice, kind))
    edge = math.log(_LARGEST[kind])
    growth = dice.pick(edge + dice.uniform(-0.2, 1.1), dice.uniform(0.4, 1) * edge, 3 * edge)
    growth *= dice.pick(1, 1, -1)
    angle = dice.pick(dice.uniform(-4, 4), math.pi / 4 * dice.pick(1, 3, -1))
    return complex(angle, growth) if name in ("sin", "cos", "tan") else complex(growth, angle)


def _is_ordinary(name, argument, kind, is_constant):
    """gfortran refuses a constant if either part underflows."""
    try:
        result = complex(abs(argument) if name == "abs" else getattr(cmath, name)(argument))
    except OverflowError:
        return False
    smaller, larger = sorted([abs(result.real), abs(result.imag)])
    least = smaller if is_constant and name != "abs" else larger
    return 1e6 / _LARGEST[kind] < least and larger < 0.99 * _LARGEST[kind]


def write(dice):
    operands, reports = Operands(dice, are_constant=dice.chance(0.15)), []
    while len(reports) < 3:
        name, kind = dice.choice(_FUNCTIONS.split()), dice.pick(4, 8)
        argument = _argument(dice, name, kind)
        if _is_ordinary(name, argument, kind, operands.are_constant):
            reports.append(f"call put({name}({operands.of('c', kind, argument.conjugate)}))")
    size = _LARGEST[kind] ** (dice.pick(-1, 1) * dice.uniform(0.55, 0.9))
    above, below = (
        operands.of("c", kind, lambda: cmath.rect(size * dice.uniform(1, 9), dice.uniform(-3, 3)))
        for _ in range(2)
    )
    return Procedure([*operands.lines, *reports, f"call put({above} / {below})"], is_exact=False)
