"""Integer arithmetic on symbols, enough to compare subscripts such as `i + (j - 1)*n`."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

Term = frozenset[tuple[Hashable, int]]  # symbols, and their powers
_ONE: Term = frozenset()


@dataclass(frozen=True)
class Polynomial:
    terms: frozenset[tuple[Term, int]]  # each with its factor, which is not 0

    @property
    def constant(self) -> int | None:
        factors = dict(self.terms)
        return factors.get(_ONE, 0) if factors.keys() <= {_ONE} else None

    @property
    def is_positive(self) -> bool:
        """Whatever its symbols stand for."""
        return (self.constant or 0) > 0

    @property
    def symbols(self) -> set[Hashable]:
        return {name for term, _ in self.terms for name, _ in term}

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return _sum_of([*self.terms, *other.terms])

    def __neg__(self) -> "Polynomial":
        return _sum_of((term, -factor) for term, factor in self.terms)

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        return _sum_of((_product(s, t), f * g) for s, f in self.terms for t, g in other.terms)

    def linear_in(self, name: Hashable) -> "tuple[Polynomial, Polynomial] | None":
        """The `a` and `b` of `a*name + b`, if it has that form."""
        slope = [(term - {(name, 1)}, f) for term, f in self.terms if (name, 1) in term]
        rest = _sum_of((term, f) for term, f in self.terms if (name, 1) not in term)
        return None if name in rest.symbols else (_sum_of(slope), rest)


def number(value: int) -> Polynomial:
    return _sum_of([(_ONE, value)])


def symbol(name: Hashable) -> Polynomial:
    return _sum_of([(frozenset([(name, 1)]), 1)])


def _sum_of(terms: Iterable[tuple[Term, int]]) -> Polynomial:
    factors = Counter[Term]()
    for term, factor in terms:
        factors[term] += factor
    return Polynomial(frozenset(each for each in factors.items() if each[1]))


def _product(one: Term, other: Term) -> Term:
    return frozenset((Counter(dict(one)) + Counter(dict(other))).items())
