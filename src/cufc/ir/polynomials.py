"""Integer arithmetic on symbols, enough to compare subscripts such as `i + (j - 1)*n`."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Self

Term = frozenset[tuple[Hashable, int]]  # symbols, and their powers


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Term, int]] = ()) -> None:
        total: dict[Term, int] = {}
        for term, factor in terms:
            total[term] = total.get(term, 0) + factor
        self.terms = {term: factor for term, factor in total.items() if factor}

    @classmethod
    def number(cls, value: int) -> Self:
        return cls([(frozenset(), value)])

    @classmethod
    def symbol(cls, name: Hashable) -> Self:
        return cls([(frozenset([(name, 1)]), 1)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: Self) -> Self:
        return type(self)([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> Self:
        return type(self)((term, -factor) for term, factor in self.terms.items())

    def __sub__(self, other: Self) -> Self:
        return self + -other

    def __mul__(self, other: Self) -> Self:
        own, theirs = self.terms.items(), other.terms.items()
        return type(self)((_product(s, t), f * g) for s, f in own for t, g in theirs)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else sum(self.terms.values())

    @property
    def is_positive(self) -> bool:
        """Whatever its symbols stand for."""
        return (self.constant or 0) > 0

    @cached_property
    def varying(self) -> Self:
        """Without its constant term."""
        return type(self)((term, factor) for term, factor in self.terms.items() if term)

    @cached_property
    def symbols(self) -> frozenset[Hashable]:
        return frozenset(name for term in self.terms for name, _ in term)

    def split(self, name: Hashable) -> tuple[Self, Self]:
        """As the coefficient of the symbol's first power, and the rest."""
        once, terms = (name, 1), self.terms.items()
        slope = type(self)((term - {once}, factor) for term, factor in terms if once in term)
        return slope, type(self)((term, factor) for term, factor in terms if once not in term)

    def linear_in(self, name: Hashable) -> tuple[Self, Self] | None:
        """The `a` and `b` of `a*name + b`, if it has that form."""
        slope, rest = self.split(name)
        return None if name in rest.symbols else (slope, rest)


number, symbol = Polynomial.number, Polynomial.symbol


def _product(one: Term, other: Term) -> Term:
    if not (one and other):
        return one or other
    return frozenset((Counter(dict(one)) + Counter(dict(other))).items())
