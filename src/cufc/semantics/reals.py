"""The kinds of real, and rounding to them.

A constant of kind 10 or 16 is a Decimal that equals the binary number exactly; a narrower one is a
float. What a float cannot compute with one rounding is computed in Decimals, and then rounded.
"""

import math
import struct
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import lru_cache
from typing import Any, NamedTuple


class Model(NamedTuple):
    """The fields are named after the intrinsics that ask for them."""

    digits: int
    precision: int
    range: int
    minexponent: int
    maxexponent: int


MODELS = {
    2: Model(11, 3, 4, -13, 16),
    4: Model(24, 6, 37, -125, 128),
    8: Model(53, 15, 307, -1021, 1024),
    10: Model(64, 18, 4931, -16381, 16384),
    16: Model(113, 33, 4931, -16381, 16384),
}
HUGE_LITERALS = {4: "3.4028234663852886e38_4", 8: "1.7976931348623157e308_8"}
# Holds every number of every kind, and every number halfway between two of them.
EXACT = Context(prec=12_000)
# A quotient never lies so near to a halfway point that rounding it here first matters.
_QUOTIENT = Context(prec=120)
_BEYOND_EVERY_RANGE = 5000  # as a decimal exponent


@dataclass
class WideComplex:
    """Its operators round as the current decimal context says."""

    real: Decimal
    imag: Decimal

    def conjugate(self) -> "WideComplex":
        return WideComplex(self.real, self.imag.copy_negate())

    def __neg__(self) -> "WideComplex":
        return WideComplex(self.real.copy_negate(), self.imag.copy_negate())

    def __add__(self, other: "WideComplex") -> "WideComplex":
        return WideComplex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: "WideComplex") -> "WideComplex":
        return self + -other

    def __mul__(self, other: "WideComplex") -> "WideComplex":
        return WideComplex(
            self.real * other.real - self.imag * other.imag,
            self.real * other.imag + self.imag * other.real,
        )

    def __truediv__(self, other: "WideComplex") -> "WideComplex":
        above, below = self * other.conjugate(), other.real**2 + other.imag**2
        return WideComplex(quotient(above.real, below), quotient(above.imag, below))


def quotient(x: Decimal, y: Decimal) -> Decimal:
    return _QUOTIENT.divide(x, y)


def widened(value: Any) -> Any:
    """A real or complex value in Decimals, and any other as it is."""
    if isinstance(value, complex):
        return WideComplex(Decimal(value.real), Decimal(value.imag))
    return Decimal(value) if isinstance(value, float) else value


def scaled(x: Decimal | int, exponent: int) -> Decimal:
    """`x * 2**exponent`."""
    return EXACT.multiply(x, _power_of_two(exponent))


@lru_cache(maxsize=1024)
def _power_of_two(exponent: int) -> Decimal:
    if exponent < 0:  # spares a long division
        return EXACT.scaleb(EXACT.power(5, -exponent), exponent)
    return EXACT.power(2, exponent)


def exponent_of(x: Decimal) -> int:
    """The `e` for which `abs(x) / 2**e` is at least a half and less than one, or 0 for zero."""
    above, below = x.copy_abs().as_integer_ratio()
    guess = above.bit_length() - below.bit_length()
    return above and guess + (above << max(-guess, 0) >= below << max(guess, 0))


def last_place(x: Decimal, model: Model) -> int:
    """The power of two that the last digit of `x` stands for."""
    exponent = max(exponent_of(x), model.minexponent) if x else model.minexponent
    return exponent - model.digits


def rounded(value: int | float | Decimal, kind: int) -> float | Decimal:
    """The nearest number of that kind, with ties going to the even one."""
    if kind == 8:
        return float(value)
    if kind == 4 and (double := float(value)) == value:
        return float(struct.unpack("f", struct.pack("f", double))[0])
    nearest = _nearest(Decimal(value), MODELS[kind])
    return nearest if kind > 8 else float(nearest)


def _nearest(x: Decimal, model: Model) -> Decimal:
    if not x or not x.is_finite():
        return x
    if abs(x.adjusted()) > _BEYOND_EVERY_RANGE:
        return Decimal(math.inf if x.adjusted() > 0 else 0).copy_sign(x)
    place = last_place(x, model)
    above, below = x.copy_abs().as_integer_ratio()
    above, below = above << max(-place, 0), below << max(place, 0)
    units, rest = divmod(above, below)
    units += 2 * rest + units % 2 > below
    overflows = units.bit_length() + place > model.maxexponent
    return (Decimal(math.inf) if overflows else scaled(units, place)).copy_sign(x)


def from_hexadecimal(text: str) -> Decimal:
    """The number that gfortran writes in a module file as `-0.8a@1`, which is -0x0.8a * 16**1."""
    digits, _, exponent = text.partition("@")
    whole, _, fraction = digits.lstrip("-").partition(".")
    if abs(int(exponent)) > _BEYOND_EVERY_RANGE:
        raise ValueError(text)
    magnitude = scaled(int(whole + fraction, 16), 4 * (int(exponent) - len(fraction)))
    return magnitude.copy_negate() if text.startswith("-") else magnitude
