"""Turns the guards of a thread loop into its bounds, and widens the subscripts that follow x.

    threads { if (x + base <= n .and. y < m) a }    →    if (y < m) for x < n - base + 1 { a }

Vector loads need a plain range of x, and subscripts that are linear in it in 64 bits.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import takewhile

from cufc.backends.cpu.passes.code import WARP_SIZE, WIDE, Code, X, Y, Z
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, LOGICAL, Scalar

_Sum = list[tuple[int, ir.Expr]]  # each term after its sign
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


def name_coordinates(code: Code) -> None:
    def change(e: ir.Expr) -> ir.Expr:
        if isinstance(e, ir.Builtin) and e.name == "threadIdx":
            return ir.Convert({"x": X, "y": Y, "z": Z}[e.axis], INTEGER)
        e = trees.with_operands(e, change)
        if isinstance(e, ir.Element):
            return ir.Element(e.base, e.dimensions, tuple(map(_widened, e.subscripts)), e.type)
        if isinstance(e, ir.Intrinsic) and e.name == "sanitize::axis":
            return replace(e, arguments=(_widened(e.arguments[0]), *e.arguments[1:]))
        return e

    trees.rewrite(code.body, change)


def _is_whole(e: ir.Expr) -> bool:
    return e.type in (INTEGER, INDEX, WIDE)


def _widened(e: ir.Expr) -> ir.Expr:
    if any(part is X for part in trees.parts(e)):
        if isinstance(e, ir.Convert) and _is_whole(e) and _is_whole(e.value):
            return _widened(e.value)
        if isinstance(e, ir.Operation) and e.operator in ("+", "-", "*") and _is_whole(e):
            return ir.Operation(e.operator, tuple(map(_widened, e.operands)), INDEX)
    if isinstance(e, ir.Convert) and e.type == WIDE:
        return _widened(e.value)
    if isinstance(e, ir.Literal):
        return ir.Literal(e.value, INDEX)
    return e if e.type == INDEX else ir.Convert(e, INDEX)


def guards_to_bounds(code: Code) -> None:
    peeler = _Peeler(code)
    trees.replace_statements(
        code.body, lambda s: [*peeler.peeled(s)] if isinstance(s, ir.ThreadLoop) else [s]
    )


def spare_whole_warps_their_guards(code: Code) -> None:
    """A masked load from memory is several times slower on AMD's processors than a plain one."""
    peeler = _Peeler(code)
    for block in code.warp_blocks():
        trees.replace_statements(
            block.body, lambda s: [*peeler.versions(s)] if isinstance(s, ir.ThreadLoop) else [s]
        )


class _Peeler:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._steady = code.given | code.scalars | {Y, Z}
        self._addressed = effects.addressed(code.body)
        self._in_warps = {id(s) for s in trees.statements([*code.warp_blocks()])}

    def peeled(self, loop: ir.ThreadLoop) -> list[ir.ThreadLoop]:
        return self._loops_for(loop, id(loop) in self._in_warps)

    def versions(self, loop: ir.ThreadLoop) -> list[ir.ThreadLoop]:
        """One for a warp whose lanes all pass the guard of a load, and one for any other."""
        if not all(
            isinstance(s, ir.Assign | ir.If | ir.Position) for s in trees.statements(loop.body)
        ):
            return [loop]
        for at, s in enumerate(loop.body):
            if isinstance(s, ir.If) and self._loads(s.then) and (test := self._for_all_lanes(s)):
                body = trees.copied([*loop.body[:at], *s.then, *loop.body[at + 1 :]])
                return [
                    replace(loop, body=body, row_tests=(*loop.row_tests, test)),
                    replace(loop, row_tests=(*loop.row_tests, trees.negated(test))),
                ]
        return [loop]

    def _loads(self, body: Body) -> bool:
        values = (s.value for s in body if isinstance(s, ir.Assign))
        elements = (e for e in trees.parts(*values) if isinstance(e, ir.Element))
        return any(each.base in self._code.given for each in elements)

    def _for_all_lanes(self, guard: ir.If) -> ir.Expr | None:
        """None unless the guard only bounds the lanes from above, as `i <= n` does."""
        probe = ir.ThreadLoop([])
        if not all(self._took(probe, test) for test in conjuncts(guard.condition)):
            return None
        if not probe.ends or probe.firsts or probe.step > 1:
            return None
        lanes = ir.Literal(WARP_SIZE, INDEX)
        reaches = (ir.Operation(">=", (end, lanes), LOGICAL) for end in probe.ends)
        return reduce(trees.both, [*probe.row_tests, *reaches])

    def _loops_for(self, loop: ir.ThreadLoop, in_warp: bool) -> list[ir.ThreadLoop]:
        match trees.actions(loop.body):
            case [ir.If(condition, then, otherwise) as guard] if not trees.actions(otherwise):
                left = [test for test in conjuncts(condition) if not self._took(loop, test)]
                rest: ir.Expr = trees.TRUE
                for test in left:
                    rest = trees.both(rest, test)
                marks = [*takewhile(lambda s: s is not guard, loop.body)]
                is_marked = bool(then) and isinstance(then[0], ir.Position)
                loop.body = (
                    [*marks, ir.If(rest, then)] if left else [*marks * (not is_marked), *then]
                )
                return [loop] if left else self._loops_for(loop, in_warp)
        for at, s in enumerate(loop.body):
            if isinstance(s, ir.If) and not trees.actions(s.otherwise):
                probe = ir.ThreadLoop([])
                is_bounded = any(self._took(probe, test) for test in conjuncts(s.condition))
                start = at - (at > 0 and isinstance(loop.body[at - 1], ir.Position))
                pieces = [loop.body[:start], loop.body[start : at + 1], loop.body[at + 1 :]]
                pieces = [piece for piece in pieces if trees.actions(piece)]
                # A warp keeps its values in registers, so one lane's work is worth its own loop.
                is_for_one_lane = in_warp and bool(probe.firsts and probe.ends)
                if is_bounded and (is_for_one_lane or self._are_independent(pieces)):
                    twins = (replace(loop, body=piece) for piece in pieces)
                    return [each for twin in twins for each in self._loops_for(twin, in_warp)]
        return [loop]

    def _are_independent(self, pieces: list[Body]) -> bool:
        """Whether no variable of the thread would have to be kept from one to another."""
        common = self._steady | {X, *self._code.accumulators}
        own = [{v for v in trees.mentioned(p) - common if not effects.is_common(v)} for p in pieces]
        together = set().union(*own)
        return sum(map(len, own)) == len(together) and together.isdisjoint(self._addressed)

    def _took(self, loop: ir.ThreadLoop, test: ir.Expr) -> bool:
        if self._is_steady(test):
            loop.row_tests += (test,)
            return True
        if not (isinstance(test, ir.Operation) and test.operator in _MIRRORED):
            return False
        if not all(map(_is_whole, test.operands)):
            return False
        difference = ir.Operation("-", tuple(map(_widened, test.operands)), INDEX)
        moving = [(sign, term) for sign, term in _terms(difference) if not self._is_steady(term)]
        if len(moving) != 1:
            return False
        ((sign, term),) = moving
        others = [(-sign * each, other) for each, other in _terms(difference) if other is not term]
        relation = test.operator if sign == 1 else _MIRRORED[test.operator]
        may_overflow = any(self._may_be_huge(other) for _, other in others)
        return _bound(loop, term, relation, others, WIDE if may_overflow else INDEX)

    def _may_be_huge(self, e: ir.Expr) -> bool:
        """Whether a sum of a few such terms could overflow 64 bits."""
        if e.type not in (INDEX, WIDE):
            return False
        if isinstance(e, ir.Literal):
            return abs(trees.integer_in(e) or 0) >> 32 > 0
        if isinstance(e, ir.Operation | ir.Convert) and _is_whole(trees.operands(e)[0]):
            return any(map(self._may_be_huge, trees.operands(e)))
        return e not in self._code.small

    def _is_steady(self, e: ir.Expr) -> bool:
        """Whether it is one value for a row, which is safe to find before any thread asks."""
        is_safe = effects.is_pure(e) and not effects.may_trap(e)
        if self._code.has_traps:
            is_safe &= not any(map(_is_real_arithmetic, trees.parts(e)))
        return is_safe and trees.variables_in(e) <= self._steady


def _is_real_arithmetic(e: ir.Expr) -> bool:
    is_real = any(
        getattr(each.type, "category", "") in ("real", "complex") for each in trees.operands(e)
    )
    return is_real and e.type != LOGICAL


def _terms(e: ir.Expr, sign: int = 1) -> _Sum:
    if isinstance(e, ir.Operation) and e.operator in ("+", "-") and len(e.operands) == 2:
        if e.type == INDEX:
            first, second = e.operands
            return _terms(first, sign) + _terms(second, sign if e.operator == "+" else -sign)
    return [(sign, e)]


def _total(terms: _Sum, more: int = 0, type: Scalar = INDEX) -> ir.Expr:
    """In WIDE even the constants are left for the compiler to add, as C++ has no such literals."""
    known = [
        (sign, trees.integer_in(term) if type == INDEX else None, term) for sign, term in terms
    ]
    total = _as(type, ir.Literal(more + sum(sign * (n or 0) for sign, n, _ in known), INDEX))
    for sign, number, term in known:
        if number is None:
            total = ir.Operation("+" if sign > 0 else "-", (total, _as(type, term)), type)
    return total


def _as(type: Scalar, e: ir.Expr) -> ir.Expr:
    if isinstance(e, ir.Convert) and e.value.type == type == WIDE:
        return e.value
    return e if e.type == type else ir.Convert(e, type)


def _bound(loop: ir.ThreadLoop, term: ir.Expr, relation: str, limit: _Sum, type: Scalar) -> bool:
    """Takes `term relation limit`, if the term is x, or its warp or lane: x / 32 or mod(x, 32)."""
    operator, offset, divisor = ("/", 0, 1) if term is X else _division(term)
    if operator == "mod" and relation == "==" and loop.step == 1:
        residue = trees.integer_in(_total(limit))
        if residue is not None and 0 <= residue < divisor:
            loop.step, loop.residue = divisor, (residue - offset) % divisor
            return True
    if operator != "/":
        return False

    def least_x(more: int) -> ir.Expr:
        least = _total(limit, more, type)
        if term is not X:
            scaled = ir.Operation("*", (least, ir.Literal(divisor, INDEX)), type)
            least = _total([(1, scaled)], -offset, type)
        return least if type == INDEX else ir.Intrinsic("clamped", (least,), INDEX)

    loop.firsts += (least_x(relation == ">"),) if relation in (">", ">=", "==") else ()
    loop.ends += (least_x(relation != "<"),) if relation in ("<", "<=", "==") else ()
    return True


def _division(e: ir.Expr) -> tuple[str, int, int]:
    """`(x + offset) / divisor` or its remainder, if the constants are not negative."""
    e = e.value if isinstance(e, ir.Convert) and _is_whole(e.value) else e
    if not (isinstance(e, ir.Operation | ir.Intrinsic) and len(trees.operands(e)) == 2):
        return "", 0, 0
    name = e.operator if isinstance(e, ir.Operation) else e.name
    terms, divisor = (
        _terms(_widened(trees.operands(e)[0])),
        trees.integer_in(trees.operands(e)[1]) or 0,
    )
    if name == "&" and divisor & (divisor + 1) == 0:
        name, divisor = "mod", divisor + 1
    offset = trees.integer_in(_total([each for each in terms if each != (1, X)]))
    if offset is None or offset < 0 or terms.count((1, X)) != 1 or divisor < 1:
        return "", 0, 0
    return name, offset, divisor


def conjuncts(test: ir.Expr, is_negated: bool = False) -> Iterator[ir.Expr]:
    operator = test.operator if isinstance(test, ir.Operation) else ""
    operands = trees.operands(test)
    if operator == "!":
        yield from conjuncts(operands[0], not is_negated)
    elif operator == ("||" if is_negated else "&&"):
        for operand in operands:
            yield from conjuncts(operand, is_negated)
    elif is_negated and operator in _OPPOSITES and all(map(_is_whole, operands)):
        yield ir.Operation(_OPPOSITES[operator], operands, LOGICAL)
    else:
        yield trees.negated(test) if is_negated else test
