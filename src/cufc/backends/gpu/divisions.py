"""Lets neighbouring divisions share one test for unusual operands.

A GPU divides with a dozen instructions and a branch, past which ptxas moves nothing. So the loads
and the arithmetic of two divisions never overlap, and each works out its own reciprocal. A stretch
of statements that changes only the thread's variables can do without those branches:

    u = a / r    →    doubt = false; u = quotient(a, r, doubt); v = quotient(b, r, doubt)
    v = b / r         if (doubt) { u = a / r; v = b / r }
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL, Scalar, Storage, size_of
from cufc.transforms.names import Names

_DOUBLE = Scalar("real", 8)
# A stretch is compiled twice, so it holds no function that is long.
_SHORT = frozenset("abs max min sign dim sqrt whole_power huge lower extent stride".split())
_LARGEST_SAVED = 128  # bytes of one variable
_MOST_UNROLLED_TRIPS, _MOST_UNROLLED_NODES = 8, 4000
_LONGEST = 64  # statements


def with_shared_tests(body: Body, names: Names) -> Iterator[tuple[list[ir.Variable], Body]]:
    """Its parts in order. A stretch comes with the variables that must be declared for it."""
    stretch = _Stretch()
    for s in body:
        head, tail = _value_apart(s, names)
        if not stretch.takes(head):
            yield from stretch.parts(names)
            stretch = _Stretch()
            if not stretch.takes(head):
                yield [], [s]
                continue
        if tail:
            yield from stretch.parts(names, tail)
            stretch = _Stretch()
    yield from stretch.parts(names)


def _is_division(e: ir.Expr) -> bool:
    """NVRTC multiplies where the divisor is a power of two."""
    if not (isinstance(e, ir.Operation) and e.operator == "/" and e.type == _DOUBLE):
        return False
    divisor = e.operands[1]
    if isinstance(divisor, ir.Literal) and isinstance(divisor.value, float):
        return 1e-300 < abs(divisor.value) < 1e300 and abs(math.frexp(divisor.value)[0]) != 0.5
    return True


def divides(body: Body) -> bool:
    return any(map(_is_division, trees.all_parts(body)))


def must_stay_unrolled(loop: ir.For) -> bool:
    """Whether its stretches would make it seem too long, and so put arrays in memory."""
    start, stop, step = map(trees.integer_in, (loop.start, loop.stop, loop.step))
    if start is None or stop is None or not step:
        return False
    trips = (stop - start + step) // step
    called = trees.reachable(*trees.callees(loop.body))
    body = [*loop.body, *(s for function in called for s in function.body)]
    return trips <= _MOST_UNROLLED_TRIPS and divides(body) and trips * trees.size(body) <= _MOST_UNROLLED_NODES


def _value_apart(s: ir.Statement, names: Names) -> tuple[ir.Statement, ir.Statement | None]:
    """A quotient that leaves the thread, or the function, must wait for the test."""
    if not isinstance(s, ir.Assign | ir.Return) or (isinstance(s, ir.Assign) and _own(s.place)):
        return s, None
    if not (s.value and isinstance(s.value.type, Scalar) and divides([ir.Evaluate(s.value)])):
        return s, None
    value = names.variable("Value", s.value.type)
    return ir.Assign(value, s.value), replace(s, value=value)


def _own(place: ir.Expr) -> ir.Variable | None:
    """The small variable of the thread that it is a part of."""
    found = effects.container(place)
    if not isinstance(found, ir.Variable) or effects.is_memory(found):
        return None
    return found if size_of(found.type) <= _LARGEST_SAVED else None


def _can_repeat(statement: ir.Statement) -> bool:
    for s in trees.statements([statement]):
        if not isinstance(s, ir.Assign | ir.If | ir.For | ir.Position):
            return False
        if (place := effects.defined_by(s)) and not _own(place):
            return False
        if isinstance(s, ir.For) and None in map(trees.integer_in, (s.start, s.stop, s.step)):
            return False  # its body is a better stretch
    return not any(
        isinstance(e, ir.Call)
        or (isinstance(e, ir.Intrinsic) and e.name not in _SHORT)
        or (isinstance(e, ir.Variable) and e.volatile)
        for e in trees.all_parts([statement])
    )


@dataclass
class _Stretch:
    """It starts with a statement that divides."""

    body: Body = field(default_factory=list)
    end: int = 0  # after the last one that does
    doubtful: set[ir.Variable] = field(default_factory=set)

    def takes(self, s: ir.Statement) -> bool:
        has_division = divides([s])
        if not (self.body or has_division) or not _can_repeat(s):
            return False
        if sum(1 for _ in trees.statements([*self.body, s])) > 2 * _LONGEST:  # with positions
            return False
        doubts = _Doubts({*self.doubtful})
        if not doubts.are_harmless_in(s):
            return False
        self.doubtful = doubts.variables
        self.body.append(s)
        self.end = len(self.body) if has_division else self.end
        return True

    def parts(
        self, names: Names, tail: ir.Statement | None = None
    ) -> Iterator[tuple[list[ir.Variable], Body]]:
        """`tail` uses the value that the last statement has computed for it."""
        if body := self.body[: self.end]:
            declared, tested = _with_one_test(body, names)
            value = effects.assigned(body[-1:]) if tail else set()
            yield [*declared, *value], [*tested, *filter(None, [tail])]
            yield [], self.body[self.end :]


@dataclass
class _Doubts:
    """A wrong quotient must choose no address before the test has found it out."""

    variables: set[ir.Variable]

    def are_harmless_in(self, s: ir.Statement) -> bool:
        while True:  # for loops
            known = len(self.variables)
            if not self._follow([s], is_guarded=False):
                return False
            if len(self.variables) == known:
                return True

    def _follow(self, body: Body, is_guarded: bool) -> bool:
        """If `is_guarded`, a doubtful value decides whether it runs."""
        for s in body:
            exprs = trees.expressions(s)
            if any(self._misleads(e, is_guarded) for e in trees.parts(*exprs)):
                return False
            is_doubtful = is_guarded or any(map(self._is_doubtful, exprs))
            if is_doubtful and (place := effects.defined_by(s)):
                self.variables.update(filter(None, [_own(place)]))
            is_choice = is_doubtful and isinstance(s, ir.If)
            if not all(self._follow(each, is_guarded or is_choice) for each in trees.bodies(s)):
                return False
        return True

    def _is_doubtful(self, e: ir.Expr) -> bool:
        return any(
            _is_division(part) or (isinstance(part, ir.Variable) and part in self.variables)
            for part in trees.parts(e)
        )

    def _misleads(self, e: ir.Expr, is_guarded: bool) -> bool:
        if isinstance(e, ir.Operation) and e.operator in ("&&", "||", "?:"):
            chosen = trees.parts(*e.operands[1:])
            return self._is_doubtful(e.operands[0]) and any(map(effects.is_memory, chosen))
        if not isinstance(e, ir.Element | ir.Dereference):
            return False
        address = (each for each in trees.operands(e) if not _is_own_array(each))
        return is_guarded or any(map(self._is_doubtful, address))


def _is_own_array(e: ir.Expr) -> bool:
    return isinstance(e, ir.Variable) and isinstance(e.type, Storage)


def _with_one_test(body: Body, names: Names) -> tuple[list[ir.Variable], Body]:
    doubt = names.variable("Doubt", LOGICAL)

    def quickly(e: ir.Expr) -> ir.Expr:
        e = trees.with_operands(e, quickly)
        if not _is_division(e):
            return e
        x, y = trees.operands(e)
        known = y.value if isinstance(y, ir.Literal) else None
        inverse = [ir.Literal(1 / known, _DOUBLE)] if isinstance(known, float) else []
        return ir.Intrinsic("quotient", (x, y, *inverse, doubt), _DOUBLE)

    def surely(e: ir.Expr) -> ir.Expr:
        e = trees.with_operands(e, surely)
        return ir.Intrinsic("sure_quotient", trees.operands(e), _DOUBLE) if _is_division(e) else e

    quick, sure = trees.copied(body), trees.copied(body)
    trees.rewrite(quick, quickly)
    trees.rewrite(sure, surely)
    changed = sorted(effects.assigned(body), key=lambda each: each.name)
    saved = {each: names.twin(each) for each in changed}
    save = [_copy(old, each) for each, old in saved.items()]
    restore = [_copy(each, old) for each, old in saved.items()]
    unchanged = sorted(trees.mentioned(body) - {*changed}, key=lambda each: each.name)
    twins = {each: names.twin(each) for each in unchanged if _is_worth_hiding(each)}
    trees.rewrite(sure, trees.substituting(twins))
    restore += [ir.Assign(t, ir.Intrinsic("anew", (each,), each.type)) for each, t in twins.items()]
    test = ir.If(ir.Intrinsic("rarely", (doubt,), LOGICAL), [*restore, *sure])
    return [doubt, *saved.values(), *twins.values()], [ir.Assign(doubt, trees.FALSE), *save, *quick, test]


def _is_worth_hiding(variable: ir.Variable) -> bool:
    """Of integers, only the index of a kernel loop. Any other may turn out to be a constant."""
    is_index = variable.type == INDEX and variable.read_only
    return (is_index or variable.type == _DOUBLE) and not effects.is_memory(variable)


def _copy(to: ir.Variable, value: ir.Variable) -> ir.Statement:
    if isinstance(to.type, Storage):
        return ir.Evaluate(ir.Intrinsic("copy_array", (to, value), None))
    return ir.Assign(to, value)
