"""Watches the arithmetic of statements that follow each other, for -Ktrap.

    y = a*x + b    →    p = a'*x'; note(p); s = p + b'; note(s); y = a*x + b; stop if noted

Sums and products are computed twice, once on copies, and no branch comes before the end of the
run. So the compiler fuses the program's own as it would otherwise, and results keep their bits.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.backends.checks import operations
from cufc.backends.checks.operations import has_watched, is_real, is_watched, name_of
from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, LOGICAL, REAL, Pointer, Scalar, as_value
from cufc.transforms.names import Names

FAULT = ir.Variable("Fault", INDEX)  # the first that was noted, or 0
_DOUBLE = Scalar("real", 8)


class Run:
    def __init__(
        self,
        names: Names,
        traps: ir.Checks,
        site: Callable[[Location, str], int],
        stop: ir.Statement,
        location: Location,
    ) -> None:
        """`stop` acts on the FAULT. `site` numbers a message."""
        self.body: Body = []
        self.temporaries: list[ir.Variable] = []
        self.branches: list[Body] = []  # that it has made itself
        self._names, self._traps, self._site, self._stop = names, traps, site, stop
        self._location = location
        self._has_noted = False  # since the last stop

    def add(self, s: ir.Statement) -> None:
        if isinstance(s, ir.Position):
            self._location = s.location
        s = replace(s)
        trees.change_expressions(s, self._value)
        if not (isinstance(s, ir.Evaluate) and isinstance(s.call, ir.Variable)):
            self._emit(s)

    def stop_if_noted(self) -> None:
        if self._has_noted:
            self.body.append(self._stop)
        self._has_noted = False

    def _emit(self, s: ir.Statement) -> None:
        """Nothing that others could notice happens after a fault, but for stores."""
        is_plain = isinstance(s, ir.Assign | ir.Position)
        if not is_plain or any(map(_may_be_noticed, trees.parts(*trees.expressions(s)))):
            self.stop_if_noted()
        self.body.append(s)

    def _variable(self, e: ir.Expr) -> ir.Variable:
        assert e.type
        self.temporaries.append(self._names.variable("Watched", as_value(e.type)))
        return self.temporaries[-1]

    def _kept(self, e: ir.Expr) -> ir.Expr:
        if isinstance(e, ir.Literal) or (isinstance(e, ir.Variable) and not e.volatile):
            return e
        self._emit(ir.Assign(variable := self._variable(e), e))
        return variable

    def _value(self, e: ir.Expr) -> ir.Expr:
        """Emits the notes for it, and gives what is left to compute."""
        if not has_watched(e):
            return e
        if isinstance(e, ir.Operation) and e.operator in ("&&", "||", "?:"):
            return self._chosen(e)
        if operations.may_be_fused(e):
            return self._twice(e)[0]
        if not is_watched(e):
            return trees.with_operands(e, self._value)
        name = name_of(e)
        e = trees.with_operands(e, self._operand)
        if isinstance(e, ir.Intrinsic) and name in operations.UPDATES:
            return self._update(e)
        if isinstance(e, ir.Intrinsic) and name in operations.TEAM_TOTALS:
            return self._team_total(e)
        if operations.makes_integer(e):
            self._note_fit(name, trees.operands(e)[0], e)
            return e
        if e.type is None:  # a sine and a cosine
            angle = trees.operands(e)[0]
            self._note(name, ir.Operation("-", (angle, angle), angle.type or REAL), (angle,))
            return e
        result = self._kept(e)
        self._note(name or "a conversion", _copy(result), trees.operands(e))
        return result

    def _operand(self, e: ir.Expr) -> ir.Expr:
        return self._value(e) if isinstance(e.type, Pointer) else self._kept(self._value(e))

    def _twice(self, e: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        """As the program has it, and computed apart from that."""
        if not operations.may_be_fused(e):
            leaf = self._kept(self._value(e))
            return leaf, self._kept(_copy(leaf)) if is_real(e.type) else leaf
        own, twins = zip(*[self._twice(each) for each in trees.operands(e)], strict=True)
        twin = self._kept(_with(e, twins))
        if is_watched(e):
            self._note(name_of(e), twin, twins)
        return _with(e, own), twin

    def _chosen(self, e: ir.Operation) -> ir.Expr:
        first, *others = e.operands
        if not has_watched(*others):
            return replace(e, operands=(self._value(first), *others))
        ways = {"&&": [*others, trees.FALSE], "||": [trees.TRUE, *others]}.get(e.operator, others)
        result, choice = self._variable(e), ir.If(self._kept(self._value(first)), [])
        for way, branch in zip(ways, trees.bodies(choice), strict=True):
            with self._within(branch):
                value = self._value(way)
                is_truth = e.operator != "?:" and not isinstance(way, ir.Literal)
                truth = ir.Operation("&&", (value, trees.TRUE), e.type)
                self._emit(ir.Assign(result, truth if is_truth else value))
        self.body.append(choice)
        return result

    @contextmanager
    def _within(self, branch: Body) -> Iterator[None]:
        outer, had_noted, self.body = self.body, self._has_noted, branch
        self.branches.append(branch)
        yield
        self.body, self._has_noted = outer, had_noted or self._has_noted

    def _update(self, atomic: ir.Intrinsic) -> ir.Expr:
        (address, value), (operator, after) = atomic.arguments, operations.UPDATES[atomic.name]
        assert isinstance(address.type, Pointer)
        type, name = address.type.target, atomic.name.replace("atomically", "atomic")
        old = self._kept(ir.Intrinsic(name, atomic.arguments, type))
        new = ir.Intrinsic(f"atomic::after::{after}", (old, value), type)
        self._note(operator, new, (value, old) if after == "divide_into" else (old, value))
        return old

    def _team_total(self, total: ir.Intrinsic) -> ir.Expr:
        """Its steps have idle lanes. So the team looks afterwards at what its threads brought."""
        (team, own), result = total.arguments, self._kept(total)
        asking = ir.If(trees.negated(ir.Intrinsic("check::is_finite", (result,), LOGICAL)), [])
        with self._within(asking.then):
            self._emit(ir.Evaluate(ir.Intrinsic("team::sync", (team,), None)))
            grade = ir.Intrinsic("check::grade", (own,), INTEGER)
            worst = self._kept(ir.Intrinsic("team::total<cufc::op::max>", (team, grade), INTEGER))
            example = ir.Intrinsic("check::of_grade", (worst,), REAL)
            self._note(operations.TEAM_TOTALS[total.name], result, (example,))
        self.body.append(asking)
        return result

    def _note(self, name: str, result: ir.Expr, operands: tuple[ir.Expr, ...]) -> None:
        reals = [each for each in operands if is_real(each.type)]
        at_pole = operations.at_pole(name, operands)
        self._record("check::note", operations.noun_for(name), at_pole, result, *reals)

    def _note_fit(self, name: str, value: ir.Expr, whole: ir.Expr) -> None:
        """A subscript may follow from it, so the stop comes at once."""
        value = ir.Convert(value, _DOUBLE)
        if name == "ceiling":
            below = ir.Intrinsic("round_down", (ir.Operation("-", (value,), _DOUBLE),), _DOUBLE)
            value = ir.Operation("-", (below,), _DOUBLE)
        else:
            value = ir.Intrinsic(
                {"nint": "anint", "floor": "round_down"}.get(name, "aint"), (value,), _DOUBLE
            )
        limit = ir.Literal(2.0 ** (63 if whole.type == INDEX else 31), _DOUBLE)
        self._record("check::note_fit", name or "a conversion", value, limit)
        self.stop_if_noted()

    def _record(self, how: str, noun: str, *arguments: ir.Expr) -> None:
        numbers = self._site(self._location, noun), self._traps.value
        given = FAULT, *(ir.Literal(each, INTEGER) for each in numbers), *arguments
        self.body.append(ir.Assign(FAULT, ir.Intrinsic(how, given, INDEX)))
        self._has_noted = True


def _may_be_noticed(e: ir.Expr) -> bool:
    return effects.acts(e) or effects.has_effect(e, Effect.WAITS)


def _copy(value: ir.Expr) -> ir.Expr:
    return ir.Intrinsic("check::copy", (value,), value.type)


def _with(e: ir.Expr, operands: tuple[ir.Expr, ...]) -> ir.Expr:
    given = iter(operands)
    return trees.with_operands(e, lambda _: next(given))
