"""Tests before a loop what its checks would test in each trip.

    do i = 1, n                         if (1 within a .and. n within a) then
      check(i within a); a(i) = 0   →     do i = 1, n; a(i) = 0
                                        else the loop as it was

The first form unrolls and vectorises as unchecked code does. The test may be false for a right
program, which only costs time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, reduce

from cufc.backends.checks import ranges
from cufc.backends.checks.ranges import Range
from cufc.backends.cpu.passes import interchange
from cufc.backends.cpu.passes.bounds import conjuncts
from cufc.backends.cpu.passes.code import SLOT, X
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL

_FEW_TRIPS = 8  # a compiler unrolls so many, and then merges their checks itself
_LARGEST_VALUE = 100  # in nodes
_FROM, _TO = (ir.Variable(name, INDEX) for name in ("From", "To"))  # of a row of threads

Loop = ir.For | ir.ThreadLoop


def proved(loop: Loop, addressed: set[ir.Variable]) -> tuple[ir.Expr, Loop] | None:
    """A test, and the loop to run if that holds. Any store may change the `addressed` variables."""
    if not _may_gain(loop):
        return None
    own = trees.targets_in([loop])
    renamed = cache(lambda old: ir.Target(f"{old.name}_Proved") if old in own else old)
    (copy,) = trees.copied([loop], renamed)
    assert isinstance(copy, Loop)
    changed = effects.assigned([loop])
    if isinstance(copy, ir.For):
        prover = _Prover(changed, addressed)
        prover.body([copy], _Known())
    else:
        prover = _Prover(changed | {X, SLOT, *copy.private}, addressed)
        prover.body(copy.body, _Known({X: Range(_FROM, ranges.plus(_TO, -1))}))
    return (reduce(_both, prover.tests), copy) if prover.tests else None


def proved_body(
    body: Body, renamed: set[ir.Target], may_test: Callable[[ir.Expr], bool]
) -> tuple[ir.Expr, Body] | None:
    """The same for all of a kernel. The test has only such nodes as it `may_test`."""
    if any(isinstance(s, ir.Label) for s in trees.statements(body)):
        return None
    new = {old: ir.Target(f"{old.name}_Voted") for old in renamed}
    copy = trees.copied(body, lambda old: new.get(old, old))
    nests = [s for s in trees.statements(body) if isinstance(s, ir.ParallelLoop)]
    changed = effects.assigned(body).union(*(s.counters + s.private for s in nests))
    prover = _Prover(changed, effects.addressed(body), may_test)
    prover.body(copy, _Known())
    return (reduce(_both, prover.tests), copy) if prover.tests else None


def needs_wider_proof(loop: Loop) -> bool:
    return _has_checks(loop) and not _may_gain(loop)


def _has_checks(loop: Loop) -> bool:
    return any(isinstance(e, ir.Check) for e in trees.all_parts(loop.body))


def _both(first: ir.Expr, second: ir.Expr) -> ir.Expr:
    """After a branch for each test, g++ would think the loop seldom run, and not vectorise."""
    return ir.Operation("&", (first, second), LOGICAL)


def _may_gain(loop: Loop) -> bool:
    """Threads that wait for each other must all take one form."""
    parts, statements = [*trees.all_parts(loop.body)], [*trees.statements(loop.body)]
    if not _has_checks(loop) or _is_brief(loop):
        return False
    if any(isinstance(s, ir.Label | ir.ThreadLoop) for s in statements):
        return False
    if any(trees.is_loop(s) and not interchange.is_short(s) for s in statements):
        return False
    return not any(
        isinstance(e, ir.Call)
        or effects.has_effect(e, Effect.WAITS | Effect.COHERENT)
        or (isinstance(e, ir.Variable) and e.volatile)
        for e in parts
    )


def _is_brief(loop: Loop) -> bool:
    return trees.constant_trips(loop) in range(_FEW_TRIPS)


@dataclass
class _Known:
    """At one place in the loop."""

    ranges: dict[ir.Variable, Range] = field(default_factory=dict)  # of the loops' variables
    values: dict[ir.Variable, ir.Expr] = field(default_factory=dict)  # in terms of those
    guards: tuple[ir.Expr, ...] = ()  # steady tests, without which it is not reached

    def without(self, variables: set[ir.Variable]) -> "_Known":
        return replace(self, values={v: e for v, e in self.values.items() if v not in variables})

    def resolved(self, e: ir.Expr) -> ir.Expr:
        return trees.substituting(self.values)(e)


class _Prover:
    def __init__(
        self,
        changed: set[ir.Variable],
        addressed: set[ir.Variable],
        may_test: Callable[[ir.Expr], bool] = lambda _: True,
    ) -> None:
        self._may_test = may_test
        self.tests: list[ir.Expr] = []
        self._changed, self._addressed = changed | addressed, addressed

    def body(self, body: Body, known: _Known) -> None:
        """Takes out of it what the tests show."""
        for s in body:
            known = self._statement(s, known)
        body[:] = [s for s in body if not (isinstance(s, ir.Evaluate) and s.call is trees.TRUE)]

    def _statement(self, s: ir.Statement, known: _Known) -> _Known:
        """Gives what is known after it."""
        trees.change_expressions(s, lambda e: self._expression(e, known))
        after = known.without(effects.assigned([s]))
        match s:
            case ir.Assign(ir.Variable() as variable, value) if ranges.is_whole(variable):
                value = known.resolved(value)
                is_small = sum(1 for _ in trees.parts(value)) <= _LARGEST_VALUE
                is_own = not (effects.is_memory(variable) or variable in self._addressed)
                if is_small and is_own and self._range(value, known):
                    after.values[variable] = value
            case ir.If():
                self.body(s.then, self._given(s.condition, known))
                self.body(s.otherwise, self._given(trees.negated(s.condition), known))
            case ir.For():
                self.body(s.body, replace(after, ranges=known.ranges | self._trips(s, known)))
            case ir.ParallelLoop():
                counters = {
                    counter: Range(ir.Literal(0, INDEX), ranges.plus(count, -1))
                    for counter, count in zip(s.counters, s.counts, strict=True)
                    if self._is_steady(count)
                }
                self.body(s.body, replace(after, ranges=known.ranges | counters))
            case ir.Block():
                self.body(s.body, after if s.repeats else known)
        return after

    def _trips(self, loop: ir.For, known: _Known) -> dict[ir.Variable, Range]:
        start, stop = (self._range(known.resolved(e), known) for e in (loop.start, loop.stop))
        if not (start and stop and isinstance(loop.variable, ir.Variable)):
            return {}
        step = trees.integer_in(loop.step)
        if step is None:
            return {loop.variable: ranges.hull(start, stop)}
        if abs(step) > 1 and start.low == start.high:
            stop = Range(*(ranges.last_index(start.low, end, step) for end in stop))
        return {
            loop.variable: Range(start.low, stop.high) if step > 0 else Range(stop.low, start.high)
        }

    def _given(self, condition: ir.Expr, known: _Known) -> _Known:
        for test in conjuncts(known.resolved(condition)):
            if self._is_steady(test):
                known = replace(known, guards=(*known.guards, test))
            else:
                known = replace(known, ranges=ranges.narrowed(known.ranges, test, self._is_steady))
        return known

    def _expression(self, e: ir.Expr, known: _Known) -> ir.Expr:
        match e:
            case ir.Check(arguments=(test, *numbers)):
                test = self._unproved(test, known)
                return test if test is trees.TRUE else replace(e, arguments=(test, *numbers))
            case ir.Operation("&&" | "||" | "?:" as operator, (first, *others)):
                conditions = [first, trees.negated(first)][operator == "||" :]
                pairs = zip(others, conditions, strict=False)
                rest = [self._expression(each, self._given(c, known)) for each, c in pairs]
                return ir.Operation(operator, (self._expression(first, known), *rest), e.type)
        return trees.with_operands(e, lambda each: self._expression(each, known))

    def _unproved(self, test: ir.Expr, known: _Known) -> ir.Expr:
        match known.resolved(test):
            case resolved if self._is_steady(resolved):
                return self._requiring([resolved], known)
            case ir.Intrinsic("check::within", (value, *bounds)) as within:
                conditions: list[ir.Expr] = []
                found = ranges.of(value, known.ranges, self._is_steady, conditions)
                if found and all(map(self._is_steady, bounds)):
                    ends = [replace(within, arguments=(end, *bounds)) for end in found]
                    return self._requiring([*conditions, *ends], known)
        if isinstance(test, ir.Operation) and test.operator == "&&":
            left, right = (self._unproved(each, known) for each in test.operands)
            return left if right is trees.TRUE else trees.both(left, right)
        return test

    def _requiring(self, tests: list[ir.Expr], known: _Known) -> ir.Expr:
        for test in tests:
            for guard in reversed(known.guards):
                test = ir.Operation("|", (ir.Operation("!", (guard,), LOGICAL), test), LOGICAL)
            if test not in self.tests:
                self.tests.append(test)
        return trees.TRUE

    def _range(self, e: ir.Expr, known: _Known) -> Range | None:
        return ranges.of(e, known.ranges, self._is_steady, [])

    def _is_steady(self, e: ir.Expr) -> bool:
        """Whether it has one value throughout, which is safe to find before the loop."""
        is_safe = effects.is_pure(e) and not effects.may_trap(e)
        is_safe = is_safe and all(map(self._may_test, trees.parts(e)))
        return is_safe and self._changed.isdisjoint(trees.variables_in(e))
