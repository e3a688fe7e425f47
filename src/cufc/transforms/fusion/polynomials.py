"""A normal form of integer expressions, in which `(i - 1 + lower) - lower` equals `i - 1`."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, reduce

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.types import INDEX, INTEGER, LOGICAL

Factors = frozenset[ir.Expr]  # variables, and whatever is no sum or product
_MOST_TERMS = 32


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Factors, int]] = ()) -> None:
        total: dict[Factors, int] = {}
        for factors, number in terms:
            total[factors] = total.get(factors, 0) + number
        self.terms = {factors: number for factors, number in total.items() if number}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Polynomial":
        return Polynomial((factors, -number) for factors, number in self.terms.items())

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        pairs = [(x, y) for x in self.terms.items() for y in other.terms.items()]
        if len(pairs) > _MOST_TERMS or any(x & y for (x, _), (y, _) in pairs):
            return _factor(ir.Operation("*", (self.expr(), other.expr()), INDEX))
        return Polynomial((x | y, m * n) for (x, m), (y, n) in pairs)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else sum(self.terms.values())

    @cached_property
    def varying(self) -> "Polynomial":
        """Without its constant term."""
        return Polynomial(term for term in self.terms.items() if term[0])

    @cached_property
    def variables(self) -> frozenset[ir.Variable]:
        return frozenset(trees.variables_in(*(each for factors in self.terms for each in factors)))

    def split(self, variable: ir.Variable) -> tuple["Polynomial", "Polynomial"]:
        """As the variable's coefficient, and the rest."""
        terms = self.terms.items()
        with_it = ((factors - {variable}, n) for factors, n in terms if variable in factors)
        return Polynomial(with_it), Polynomial(term for term in terms if variable not in term[0])

    def changed(self, change: trees.Change) -> "Polynomial":
        return _changed(self, change)

    def expr(self) -> ir.Expr:
        """In 64 bits, and the same from run to run."""
        terms = [(sorted(factors, key=_spelling), n) for factors, n in self.terms.items()]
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


def number(value: int) -> Polynomial:
    return Polynomial([(frozenset(), value)])


ZERO, ONE = number(0), number(1)


def is_whole(e: ir.Expr) -> bool:
    """Narrower integers may be meant to wrap."""
    return e.type in (INTEGER, INDEX)


def of(e: ir.Expr) -> Polynomial:
    match e:
        case ir.Literal(int(value)):
            return number(value)
        case ir.Convert(value) if is_whole(e) and is_whole(value):
            return of(value)
        case ir.Operation("-", (x,)) if is_whole(e):
            return -of(x)
        case ir.Operation("+" | "-" | "*" as sign, (x, y)) if is_whole(e):
            return of(x) + of(y) if sign == "+" else of(x) - of(y) if sign == "-" else of(x) * of(y)
    return _factor(e)


@lru_cache(1024)  # a loop has many accesses, with few different subscripts
def _changed(value: Polynomial, change: trees.Change) -> Polynomial:
    total = ZERO
    for factors, n in value.terms.items():
        changed = (of(change(each)) for each in sorted(factors, key=_spelling))
        total += reduce(Polynomial.__mul__, changed, number(n))
    return total


def least(values: Iterable[Polynomial]) -> Polynomial:
    return _extreme(values, "<")


def greatest(values: Iterable[Polynomial]) -> Polynomial:
    return _extreme(values, ">")


def _extreme(values: Iterable[Polynomial], beats: str) -> Polynomial:
    rivals: dict[Polynomial, list[int]] = {}  # the constants that are added to each
    for each in values:
        rivals.setdefault(each.varying, []).append((each - each.varying).constant or 0)
    best = min if beats == "<" else max
    found = [varying + number(best(added)) for varying, added in rivals.items()]
    if len(found) == 1:
        return found[0]
    return _factor(_winner([each.expr() for each in found], beats))


def _winner(rivals: list[ir.Expr], beats: str) -> ir.Expr:
    """By halves, since each comparison repeats its operands."""
    if len(rivals) == 1:
        return rivals[0]
    x, y = (_winner(rivals[at::2], beats) for at in (0, 1))
    return ir.Operation("?:", (ir.Operation(beats, (x, y), LOGICAL), x, y), INDEX)


def _factor(e: ir.Expr) -> Polynomial:
    return Polynomial([(frozenset([e]), 1)])


def _spelling(e: ir.Expr) -> list[str]:
    return [
        str(each.value)
        if isinstance(each, ir.Literal)
        else getattr(each, "name", "") or getattr(each, "operator", "")
        for each in trees.parts(e)
    ]
