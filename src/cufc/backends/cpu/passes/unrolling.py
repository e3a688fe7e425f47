"""Unrolls the short loops around shuffles, whose distances then become constants.

step = 2                            x = x + shfl_down(x, 2)
do while (step > 0)          →      x = x + shfl_down(x, 1)
  x = x + shfl_down(x, step)
  step = step / 2
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from cufc.backends.cpu.passes import collectives
from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER, LOGICAL

_MOST_TRIPS, _LARGEST_BODY = 6, 200  # the second in nodes of expressions
_LARGEST_NUMBER = 1024  # nothing overflows, and Python divides as C does
_OPERATORS: dict[str, Callable[..., int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "!": operator.not_,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
    "/": lambda x, y: x // y if x >= 0 and y > 0 else _LARGEST_NUMBER,
    **dict.fromkeys(("shiftr", "shifta"), lambda x, n: _shifted(x, -n)),
    **dict.fromkeys(("shiftl", "ishft"), lambda x, n: _shifted(x, n)),
}  # fmt: skip


_Known = dict[ir.Variable, int | None]


class _Unknown(Exception):
    """The trips do not follow from small constants."""


def unroll_shuffles(code: Code) -> None:
    registers = {v for v in code.registers() if v.type in (INTEGER, INDEX)}
    for body in reversed(trees.all_bodies(code.body)):
        for at, s in reversed(list(enumerate(body))):
            if not (isinstance(s, ir.For | ir.Block) and trees.is_loop(s)):
                continue
            names = collectives.names_in(s.body)
            if names and names <= collectives.OF_WARP and trees.size(s.body) <= _LARGEST_BODY:
                with suppress(_Unknown):
                    body[at : at + 1] = _unrolled(code, s, _constants_after(body[:at], registers))


def _constants_after(body: Body, registers: set[ir.Variable]) -> _Known:
    """Has all the `registers`."""
    known: _Known = dict.fromkeys(registers)
    for s in body:
        _follow(s, known)
    return known


def _follow(s: ir.Statement, known: _Known) -> None:
    value = _value(s.value, known) if isinstance(s, ir.Assign) else None
    known.update(dict.fromkeys(effects.assigned([s]) & known.keys(), value))


def _unrolled(code: Code, loop: ir.For | ir.Block, known: _Known) -> Body:
    result: Body = []
    steps = loop.body
    if isinstance(loop, ir.For):
        start, steps = _as_while_loop(loop, known)
        _follow(start, known)
        result.append(start)
    for _ in range(_MOST_TRIPS + 1):
        for s in _copied(code, steps):
            if (condition := _exit_condition(s, loop.target)) is None:
                changed = set() if isinstance(s, ir.Assign) else effects.assigned([s])
                _substitute(s, {v: n for v, n in known.items() if v not in changed})
                _follow(s, known)
                result.append(s)
            elif _required(condition, known):
                return result
    raise _Unknown


def _as_while_loop(loop: ir.For, known: _Known) -> tuple[ir.Assign, Body]:
    i = loop.variable
    assert i.type
    start, stop, step = (_required(e, known) for e in (loop.start, loop.stop, loop.step))
    is_past = ir.Operation(">" if step > 0 else "<", (i, ir.Literal(stop, i.type)), LOGICAL)
    stepping = ir.Assign(i, ir.Operation("+", (i, ir.Literal(step, i.type)), i.type))
    test = ir.If(is_past, [ir.Jump("exit", loop.target)])
    return ir.Assign(i, ir.Literal(start, i.type)), [test, *loop.body, stepping]


def _copied(code: Code, body: Body) -> Body:
    own, fresh = trees.targets_in(body), cache(lambda target: code.target(target.name))
    return trees.copied(body, lambda target: fresh(target) if target in own else target)


def _exit_condition(s: ir.Statement, target: ir.Target) -> ir.Expr | None:
    if not any(isinstance(j, ir.Jump) and j.target is target for j in trees.statements([s])):
        return None
    if isinstance(s, ir.If) and not trees.actions(s.otherwise):
        match trees.actions(s.then):
            case [ir.Jump("exit")]:
                return s.condition
    raise _Unknown


def _substitute(s: ir.Statement, known: _Known) -> None:
    place = effects.defined_by(s)
    literals = {v: ir.Literal(n, v.type) for v, n in known.items() if n is not None}
    trees.rewrite([s], trees.substituting(literals))
    if isinstance(s, ir.Assign) and isinstance(place, ir.Variable):
        s.place = place


def _required(e: ir.Expr, known: _Known) -> int:
    if (value := _value(e, known)) is None:
        raise _Unknown
    return value


def _value(e: ir.Expr, known: _Known) -> int | None:
    if e.type not in (INTEGER, INDEX, LOGICAL):
        return None
    if isinstance(e, ir.Variable):
        return known.get(e)
    if isinstance(e, ir.Convert):
        return _value(e.value, known) if e.type != LOGICAL else None
    value = trees.integer_in(e)
    if isinstance(e, ir.Operation | ir.Intrinsic):
        name = e.operator if isinstance(e, ir.Operation) else e.name
        if name in _OPERATORS and len(trees.operands(e)) == (1 if name == "!" else 2):
            given = [_value(each, known) for each in trees.operands(e)]
            value = None if None in given else int(_OPERATORS[name](*given))
    return value if value is not None and abs(value) < _LARGEST_NUMBER else None


def _shifted(number: int, places: int) -> int:
    if number < 0 or abs(places) > 16:
        return _LARGEST_NUMBER
    return number << places if places > 0 else number >> -places
