"""Lets neighbouring divisions and square roots share one test for unusual operands.

A GPU divides with a dozen instructions and a branch, past which ptxas moves nothing. So the loads
and the arithmetic of two divisions never overlap, and each works out its own reciprocal. A stretch
of statements that changes only the thread's variables can do without those branches:

    u = a / r    →    doubt = false; u = quotient(a, r, doubt); v = quotient(b, r, doubt)
    v = b / r         if (doubt) { u = a / r; v = b / r }
"""

import math
import struct
from dataclasses import dataclass, field, replace

from cufc.backends.gpu.expressions import outlined
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL, REAL, Scalar, Storage, size_of
from cufc.transforms.names import Names

_REALS = REAL, Scalar("real", 8)
# A stretch is compiled twice, so it holds no function that is long.
_SHORT = frozenset("abs max min sign dim sqrt whole_power huge lower extent stride".split())
_LARGEST_SAVED = 128  # bytes of one variable
_LONGEST = 2000  # nodes of one stretch
_MOST_UNROLLED_TRIPS, _MOST_UNROLLED_NODES = 8, 4000
_MOST_WITH_KEPT_OPERANDS = 2  # divisions, which cost few registers


@dataclass
class Tested:
    """A stretch with its test, and the variables that only they use."""

    locals: list[ir.Variable]
    body: Body


def divides(body: Body) -> bool:
    return any(map(_has_branch, trees.all_parts(body)))


def with_shared_tests(
    body: Body, names: Names, addressed: set[ir.Variable]
) -> list[ir.Statement | Tested]:
    """`addressed` are the variables that a pointer may reach."""
    found: list[ir.Statement | Tested] = []
    stretch = _Stretch(_Doubts(addressed))
    for s in body:
        head, tail = _value_apart(s, names)
        is_taken = stretch.takes(head)
        if stretch.body and not is_taken:
            found += stretch.ended(names)
            is_taken = stretch.takes(head)
        if not is_taken:
            found.append(s)
        elif tail:
            found += stretch.ended(names, tail)
    return found + stretch.ended(names)


def must_stay_unrolled(loop: ir.For) -> bool:
    """Whether its stretches would make it seem too long, and so put arrays in memory."""
    trips = trees.constant_trips(loop)
    if trips is None or trips > _MOST_UNROLLED_TRIPS:
        return False
    called = trees.reachable(*trees.callees(loop.body))
    body = [*loop.body, *(s for function in called for s in function.body)]
    return divides(body) and trips * trees.size(body) <= _MOST_UNROLLED_NODES


def _has_branch(e: ir.Expr) -> bool:
    """NVRTC multiplies where the divisor is a power of two."""
    match e:
        case ir.Operation("/", (_, ir.Literal(float(divisor)))):
            is_usual = 1e-30 < abs(divisor) < 1e30 and abs(math.frexp(divisor)[0]) != 0.5
            return is_usual and e.type in _REALS
        case ir.Operation("/") | ir.Intrinsic("sqrt"):
            return e.type in _REALS
    return False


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
        if isinstance(s, ir.For) and trees.constant_trips(s) is None:
            return False  # its body is a better stretch
    return not any(
        isinstance(e, ir.Call)
        or (isinstance(e, ir.Intrinsic) and e.name not in _SHORT)
        or (isinstance(e, ir.Variable) and e.volatile)
        for e in trees.all_parts([statement])
    )


@dataclass
class _Doubts:
    """A wrong quotient must choose no address before the test has found it out."""

    addressed: set[ir.Variable]
    variables: set[ir.Variable] = field(default_factory=set)

    def after(self, s: ir.Statement) -> "_Doubts | None":
        """None if one would."""
        found, known = _Doubts(self.addressed, {*self.variables}), -1
        while known < len(found.variables):  # a loop carries them back
            known = len(found.variables)
            if not found._follow([s], is_guarded=False):
                return None
        return found

    def _follow(self, body: Body, is_guarded: bool) -> bool:
        """If `is_guarded`, a doubtful value decides whether it runs."""
        for s in body:
            exprs = trees.expressions(s)
            if any(self._misleads(e, is_guarded) for e in trees.parts(*exprs)):
                return False
            is_doubtful = is_guarded or self._are_in(*exprs)
            if is_doubtful and (place := effects.defined_by(s)):
                self.variables.update(filter(None, [_own(place)]))
            is_choice = is_doubtful and isinstance(s, ir.If)
            if not all(self._follow(each, is_guarded or is_choice) for each in trees.bodies(s)):
                return False
        return True

    def _are_in(self, *exprs: ir.Expr) -> bool:
        are_reached = not self.addressed.isdisjoint(self.variables)
        return any(
            _has_branch(part)
            or (isinstance(part, ir.Variable) and part in self.variables)
            or (are_reached and effects.is_memory(part))
            for part in trees.parts(*exprs)
        )

    def _misleads(self, e: ir.Expr, is_guarded: bool) -> bool:
        match e:
            case ir.Operation("&&" | "||" | "?:", (test, *others)):
                return any(map(_needs_address, trees.parts(*others))) and self._are_in(test)
            case ir.Element(base) if isinstance(base.type, Storage):
                return _needs_address(e) and (is_guarded or self._are_in(*e.subscripts))
        return _needs_address(e) and (is_guarded or self._are_in(*trees.operands(e)))


def _needs_address(e: ir.Expr) -> bool:
    if isinstance(e, ir.Element) and isinstance(e.base.type, Storage):
        return None in map(trees.integer_in, e.subscripts)
    return isinstance(e, ir.Element | ir.Dereference)


@dataclass
class _Stretch:
    """It starts with a statement that divides."""

    doubts: _Doubts
    body: Body = field(default_factory=list)
    size: int = 0
    end: int = 0  # after the last statement that divides

    def takes(self, s: ir.Statement) -> bool:
        has_division = divides([s])
        if not (self.body or has_division) or not _can_repeat(s):
            return False
        size = self.size + trees.size([s])
        if size > _LONGEST or not (doubts := self.doubts.after(s)):
            return False
        self.body.append(s)
        self.doubts, self.size = doubts, size
        self.end = len(self.body) if has_division else self.end
        return True

    def ended(self, names: Names, tail: ir.Statement | None = None) -> list[ir.Statement | Tested]:
        """And empties it. `tail` uses the value that the last statement has computed for it."""
        body, rest, addressed = self.body[: self.end], self.body[self.end :], self.doubts.addressed
        self.doubts, self.body, self.size, self.end = _Doubts(addressed), [], 0, 0
        if not body:
            return []
        tested = _with_one_test(body, names, addressed)
        if tail:
            tested.locals += effects.assigned(body[-1:])
            tested.body.append(tail)
        return [tested, *rest]


def _with_one_test(body: Body, names: Names, addressed: set[ir.Variable]) -> Tested:
    doubt, changed = names.variable("Doubt", LOGICAL), effects.assigned(body)
    used = sorted(trees.mentioned(body), key=lambda each: each.name)
    saved = {each: names.twin(each) for each in used if each in changed}
    hides = sum(map(_has_branch, trees.all_parts(body))) > _MOST_WITH_KEPT_OPERANDS
    inputs = (each for each in used if hides and each not in changed and each not in addressed)
    hidden = {each: names.twin(each) for each in inputs if _can_hide(each)}

    def quickly(e: ir.Expr) -> ir.Expr:
        e = trees.with_operands(e, quickly)
        if not _has_branch(e):
            return e
        name = "quotient" if isinstance(e, ir.Operation) else "root"
        return ir.Intrinsic(name, (*trees.operands(e), *_known_inverse(e), doubt), e.type)

    def surely(e: ir.Expr) -> ir.Expr:
        e = hidden.get(e, e) if isinstance(e, ir.Variable) else trees.with_operands(e, surely)
        return outlined(e) if _has_branch(e) else e

    first, second = trees.copied(body), trees.copied(body)
    trees.rewrite(first, quickly)
    trees.rewrite(second, surely)
    second[:0] = [
        *(_copy(each, old) for each, old in saved.items()),
        *(ir.Assign(new, ir.Intrinsic("anew", (each,), each.type)) for each, new in hidden.items()),
    ]
    first[:0] = [ir.Assign(doubt, trees.FALSE), *(_copy(old, each) for each, old in saved.items())]
    test = ir.If(ir.Intrinsic("rarely", (doubt,), LOGICAL), second)
    return Tested([doubt, *saved.values(), *hidden.values()], [*first, test])


def _known_inverse(e: ir.Expr) -> list[ir.Expr]:
    match e:
        case ir.Operation("/", (_, ir.Literal(float(divisor), type))):
            return [ir.Literal(_rounded(1 / _rounded(divisor, type), type), type)]
    return []


def _rounded(value: float, type: object) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0]) if type == REAL else value


def _can_hide(variable: ir.Variable) -> bool:
    """Of integers, only the index of a kernel loop. Any other may turn out to be a constant."""
    is_index = variable.type == INDEX and variable.read_only
    return (is_index or variable.type in _REALS) and not effects.is_memory(variable)


def _copy(to: ir.Variable, value: ir.Variable) -> ir.Statement:
    if isinstance(to.type, Storage):
        return ir.Evaluate(ir.Intrinsic("copy_array", (to, value), None))
    return ir.Assign(to, value)
