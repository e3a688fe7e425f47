"""Mathematical functions of constants, with so many digits that they round as gfortran's do.

gfortran gives a constant expression its correctly rounded value. The C library does not, and has
no functions of the wide kinds. Each function here works in the current decimal context.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from decimal import Context, Decimal, getcontext, localcontext
from functools import cache
from typing import Any

from cufc.semantics.reals import EXACT, MODELS, WideComplex

_ZERO, _ONE = Decimal(0), Decimal(1)
_SPARE_DIGITS = 30
_MOST_DIGITS = 1000
_LARGEST_EXACT_POWER = 128  # a higher one has too many bits to lie halfway between two numbers
_ERFC_IS_ASYMPTOTIC = 16  # from here on, that series gives more than 100 digits


def evaluate(name: str, kind: int, *arguments: Any) -> Any:
    is_complex = isinstance(arguments[0], WideComplex)
    digits = 2 * MODELS[kind].precision + _SPARE_DIGITS
    if is_complex or name in _CANCELLING:
        parts = (part for argument in arguments for part in (argument.real, argument.imag))
        digits += 2 * max((abs(part.adjusted()) for part in parts if part), default=0)
    if digits > _MOST_DIGITS:
        raise OverflowError
    function: Callable[..., Any] = (_COMPLEX if is_complex else _REAL)[name]
    with localcontext(Context(prec=digits)):
        return function(*(Decimal(a) if isinstance(a, int) else a for a in arguments))


def power(base: Any, exponent: Any, kind: int) -> Any:
    if exponent.imag or exponent.real != int(exponent.real):
        return evaluate("power", kind, base, exponent)
    count = int(exponent.real)
    one: Any = WideComplex(_ONE, _ZERO) if isinstance(base, WideComplex) else _ONE
    if count == 0:
        return one
    with localcontext(EXACT if 0 < count <= _LARGEST_EXACT_POWER else Context(prec=150)):
        result = base
        for bit in f"{abs(count):b}"[1:]:
            result = result * result * base if bit == "1" else result * result
        return result if count > 0 else one / result


def _sum(terms: Iterator[Decimal]) -> Decimal:
    """Adds until a term no longer matters."""
    total = next(terms)
    while (more := total + next(terms)) != total:
        total = more
    return total


def _series(term: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """`ratio(n)` leads to term n from the one before it."""
    return _sum(itertools.accumulate(itertools.count(1), lambda t, n: t * ratio(n), initial=term))


@cache
def _pi_to(digits: int) -> Decimal:
    with localcontext(Context(prec=digits + 5)):
        return 4 * _atan(_ONE)


def _pi() -> Decimal:
    return _pi_to(getcontext().prec)


def _sin(x: Decimal) -> Decimal:
    x = x.remainder_near(2 * _pi())
    return _series(x, lambda n: -x * x / (2 * n * (2 * n + 1))) if x else x


def _cos(x: Decimal) -> Decimal:
    x = x.remainder_near(2 * _pi())
    return _series(_ONE, lambda n: -x * x / (2 * n * (2 * n - 1)))


def _atan(x: Decimal) -> Decimal:
    if 8 * abs(x) > 1:
        return 2 * _atan(x / (1 + _hypot(_ONE, x)))
    return _series(x, lambda n: -x * x * (2 * n - 1) / (2 * n + 1)) if x else x


def _atan2(y: Decimal, x: Decimal) -> Decimal:
    angle = _atan(abs(y / x)) if x else _pi() / 2 if y else _ZERO
    return (_pi() - angle if x.is_signed() else angle).copy_sign(y)


def _hypot(x: Decimal, y: Decimal) -> Decimal:
    return (x * x + y * y).sqrt()


def _sinh(x: Decimal) -> Decimal:
    return ((x.exp() - (-x).exp()) / 2).copy_sign(x)


def _cosh(x: Decimal) -> Decimal:
    return (x.exp() + (-x).exp()) / 2


def _tanh(x: Decimal) -> Decimal:
    small = (-2 * abs(x)).exp()
    return ((1 - small) / (1 + small)).copy_sign(x)


def _asinh(x: Decimal) -> Decimal:
    return (abs(x) + _hypot(_ONE, x)).ln().copy_sign(x)


def _erf(x: Decimal) -> Decimal:
    if abs(x) >= _ERFC_IS_ASYMPTOTIC:
        return _ONE.copy_sign(x)
    total = _series(x, lambda n: 2 * x * x / (2 * n + 1))
    return 2 * total * (-x * x).exp() / _pi().sqrt()


def _erfc(x: Decimal) -> Decimal:
    if x >= _ERFC_IS_ASYMPTOTIC:
        total = _series(_ONE, lambda n: (1 - 2 * n) / (2 * x * x))
        return total * (-x * x).exp() / x / _pi().sqrt()
    with localcontext(prec=getcontext().prec + _ERFC_IS_ASYMPTOTIC**2 // 2):
        return 1 - _erf(x)


@cache
def _bernoulli(n: int) -> Decimal:
    if n == 0:
        return _ONE
    with localcontext(Context(prec=300)):
        return -sum(math.comb(n + 1, k) * _bernoulli(k) for k in range(n)) / (n + _ONE)


def _log_gamma(x: Decimal) -> Decimal:
    """Stirling's series, for an argument moved up to where it gives enough digits."""
    if x in (1, 2):
        return _ZERO
    if x <= 0:
        return (_pi() / abs(_sin(_pi() * x.remainder_near(1)))).ln() - _log_gamma(1 - x)
    steps = range(max(getcontext().prec - int(x), 0))
    passed, x = math.prod((x + step for step in steps), start=_ONE), x + len(steps)
    series = _sum(_bernoulli(n) / (n * (n - 1) * x ** (n - 1)) for n in itertools.count(2, 2))
    return x * x.ln() - x + (2 * _pi() / x).ln() / 2 + series - passed.ln()


def _gamma(x: Decimal) -> Decimal:
    if x == int(x) and 0 < x < _MOST_DIGITS:
        return Decimal(math.factorial(int(x) - 1))
    return _log_gamma(x).exp() * (-1 if x < 0 and math.floor(x) % 2 else 1)


_REAL: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "log": Decimal.ln,
    "log10": Decimal.log10,
    "power": lambda x, y: (+x) ** y,
    "hypot": _hypot,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x),
    "cotan": lambda x: _cos(x) / _sin(x),
    "asin": lambda x: _atan2(x, ((1 - x) * (1 + x)).sqrt()),
    "acos": lambda x: _atan2(((1 - x) * (1 + x)).sqrt(), x),
    "atan": _atan,
    "atan2": _atan2,
    "sinh": _sinh,
    "cosh": _cosh,
    "tanh": _tanh,
    "asinh": _asinh,
    "acosh": lambda x: (x + (x - 1).sqrt() * (x + 1).sqrt()).ln(),
    "atanh": lambda x: (((1 + x) / (1 - x)).ln() / 2).copy_sign(x),
    "erf": _erf,
    "erfc": _erfc,
    "gamma": _gamma,
    "log_gamma": _log_gamma,
}
# These lose more digits the larger or smaller their argument is.
_CANCELLING = ("sin", "cos", "tan", "cotan", "sinh", "tanh", "asinh", "atanh")
NAMES = frozenset(_REAL)


def _times_i(z: WideComplex) -> WideComplex:
    return WideComplex(z.imag.copy_negate(), z.real)


def _turned(function: Callable[[WideComplex], WideComplex]) -> Callable[..., WideComplex]:
    """Makes sin of sinh, and the like."""
    return lambda z: -_times_i(function(_times_i(z)))


def _complex_sqrt(real: Decimal, imag: Decimal) -> WideComplex:
    larger = ((abs(real) + _hypot(real, imag)) / 2).sqrt()
    smaller = abs(imag) / (2 * larger) if larger else _ZERO
    first, second = (larger, smaller) if real >= 0 else (smaller, larger)
    return WideComplex(first, second.copy_sign(imag))


def _complex_exp(z: WideComplex) -> WideComplex:
    return WideComplex(z.real.exp() * _cos(z.imag), z.real.exp() * _sin(z.imag))


def _complex_log(z: WideComplex) -> WideComplex:
    return WideComplex(_hypot(z.real, z.imag).ln(), _atan2(z.imag, z.real))


def _complex_power(z: WideComplex, w: WideComplex) -> WideComplex:
    if not (z.real or z.imag) and w.real > 0:
        return WideComplex(_ZERO, _ZERO)
    result = _complex_exp(w * _complex_log(z))
    # A part that should be zero, as in (-4, 0)**0.5, holds only the error in pi.
    noise = _hypot(result.real, result.imag).scaleb(5 - getcontext().prec)
    return WideComplex(*(_ZERO if 0 < abs(x) < noise else x for x in (result.real, result.imag)))


def _complex_sinh(z: WideComplex) -> WideComplex:
    return WideComplex(_sinh(z.real) * _cos(z.imag), _cosh(z.real) * _sin(z.imag))


def _complex_cosh(z: WideComplex) -> WideComplex:
    return WideComplex(_cosh(z.real) * _cos(z.imag), _sinh(z.real) * _sin(z.imag))


def _complex_tanh(z: WideComplex) -> WideComplex:
    below = _sinh(z.real) ** 2 + _cos(z.imag) ** 2
    return WideComplex(_sinh(z.real) * _cosh(z.real) / below, _sin(z.imag) * _cos(z.imag) / below)


# Kahan's formulas, which take the right side of each branch cut.
def _complex_asin(z: WideComplex) -> WideComplex:
    m, p = _complex_sqrt(1 - z.real, z.imag.copy_negate()), _complex_sqrt(1 + z.real, z.imag)
    return WideComplex(_atan2(z.real, (m * p).real), _asinh((m.conjugate() * p).imag))


def _complex_acos(z: WideComplex) -> WideComplex:
    m, p = _complex_sqrt(1 - z.real, z.imag.copy_negate()), _complex_sqrt(1 + z.real, z.imag)
    return WideComplex(2 * _atan2(m.real, p.real), _asinh((p.conjugate() * m).imag))


def _complex_acosh(z: WideComplex) -> WideComplex:
    m, p = _complex_sqrt(z.real - 1, z.imag), _complex_sqrt(z.real + 1, z.imag)
    return WideComplex(_asinh((m.conjugate() * p).real), 2 * _atan2(m.imag, p.real))


def _complex_atanh(z: WideComplex) -> WideComplex:
    x, y = z.real, z.imag
    real = (((1 + x) ** 2 + y * y) / ((1 - x) ** 2 + y * y)).ln() / 4
    return WideComplex(real.copy_sign(x), _atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2)


_COMPLEX: dict[str, Callable[..., WideComplex]] = {
    "sqrt": lambda z: _complex_sqrt(z.real, z.imag),
    "exp": _complex_exp,
    "log": _complex_log,
    "power": _complex_power,
    "sin": _turned(_complex_sinh),
    "cos": lambda z: _complex_cosh(_times_i(z)),
    "tan": _turned(_complex_tanh),
    "sinh": _complex_sinh,
    "cosh": _complex_cosh,
    "tanh": _complex_tanh,
    "asin": _complex_asin,
    "acos": _complex_acos,
    "atan": _turned(_complex_atanh),
    "asinh": _turned(_complex_asin),
    "acosh": _complex_acosh,
    "atanh": _complex_atanh,
}
