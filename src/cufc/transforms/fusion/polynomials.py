"""A normal form of integer expressions, in which `(i - 1 + lower) - lower` equals `i - 1`."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, reduce
from itertools import product
from typing import Self, cast

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.polynomials import Polynomial, Term
from cufc.ir.types import INDEX, INTEGER, LOGICAL

_MOST_TERMS = 32


class IndexPolynomial(Polynomial):
    """Its symbols are variables, and whatever is no sum or product. None has a higher power."""

    def __mul__(self, other: Self) -> Self:
        pairs = [*product(self.terms, other.terms)]
        if len(pairs) > _MOST_TERMS or any(x & y for x, y in pairs):
            return self.symbol(ir.Operation("*", (self.expr(), other.expr()), INDEX))
        return super().__mul__(other)

    @cached_property
    def variables(self) -> frozenset[ir.Variable]:
        return frozenset(trees.variables_in(*cast("frozenset[ir.Expr]", self.symbols)))

    def changed(self, change: trees.Change) -> "IndexPolynomial":
        return _changed(self, change)

    def expr(self) -> ir.Expr:
        """In 64 bits, and the same from run to run."""
        terms = [(_factors_of(term), n) for term, n in self.terms.items()]
        terms.sort(key=lambda term: (not term[0], term[1] < 0, [*map(_spelling, term[0])]))
        total: ir.Expr | None = None
        for factors, n in terms:
            parts = [each if each.type == INDEX else ir.Convert(each, INDEX) for each in factors]
            parts += [ir.Literal(abs(n), INDEX)] if abs(n) != 1 or not parts else []
            term = reduce(lambda x, y: ir.Operation("*", (x, y), INDEX), parts)
            if total:
                total = ir.Operation("+" if n > 0 else "-", (total, term), INDEX)
            elif n > 0 or not factors:
                total = term if factors else ir.Literal(n, INDEX)
            else:
                total = ir.Operation("-", (term,), INDEX)
        return total or ir.Literal(0, INDEX)


number = IndexPolynomial.number
ZERO, ONE = number(0), number(1)


def is_whole(e: ir.Expr) -> bool:
    """Narrower integers may be meant to wrap."""
    return e.type in (INTEGER, INDEX)


def of(e: ir.Expr) -> IndexPolynomial:
    match e:
        case ir.Literal(int(value)):
            return number(value)
        case ir.Convert(value) if is_whole(e) and is_whole(value):
            return of(value)
        case ir.Operation("-", (x,)) if is_whole(e):
            return -of(x)
        case ir.Operation("+" | "-" | "*" as sign, (x, y)) if is_whole(e):
            return of(x) + of(y) if sign == "+" else of(x) - of(y) if sign == "-" else of(x) * of(y)
    return IndexPolynomial.symbol(e)


@lru_cache(1024)  # a loop has many accesses, with few different subscripts
def _changed(value: IndexPolynomial, change: trees.Change) -> IndexPolynomial:
    total = ZERO
    for term, n in value.terms.items():
        changed = (of(change(each)) for each in _factors_of(term))
        total += reduce(IndexPolynomial.__mul__, changed, number(n))
    return total


def least(values: Iterable[IndexPolynomial]) -> IndexPolynomial:
    return _extreme(values, "<")


def greatest(values: Iterable[IndexPolynomial]) -> IndexPolynomial:
    return _extreme(values, ">")


def _extreme(values: Iterable[IndexPolynomial], beats: str) -> IndexPolynomial:
    rivals: dict[IndexPolynomial, list[int]] = {}  # the constants that are added to each
    for each in values:
        rivals.setdefault(each.varying, []).append((each - each.varying).constant or 0)
    best = min if beats == "<" else max
    found = [varying + number(best(added)) for varying, added in rivals.items()]
    if len(found) == 1:
        return found[0]
    return IndexPolynomial.symbol(_winner([each.expr() for each in found], beats))


def _winner(rivals: list[ir.Expr], beats: str) -> ir.Expr:
    """By halves, since each comparison repeats its operands."""
    if len(rivals) == 1:
        return rivals[0]
    x, y = (_winner(rivals[at::2], beats) for at in (0, 1))
    return ir.Operation("?:", (ir.Operation(beats, (x, y), LOGICAL), x, y), INDEX)


def _factors_of(term: Term) -> list[ir.Expr]:
    return sorted((cast("ir.Expr", each) for each, _ in term), key=_spelling)


def _spelling(e: ir.Expr) -> list[str]:
    return [
        str(each.value)
        if isinstance(each, ir.Literal)
        else getattr(each, "name", "") or getattr(each, "operator", "")
        for each in trees.parts(e)
    ]
