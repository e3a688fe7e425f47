"""Finds kernels that are one grid-stride loop over independent iterations.

Any grid gives such a kernel the same results. In one that covers the loop, each worker walks one
long run of memory, and not a short one in each round.
"""

import random
from typing import NamedTuple

from cufc.backends.cpu.passes import arguments, scopes
from cufc.backends.cpu.passes.code import THREAD_X, Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, INTEGER

_BLOCK, _WIDTH, _BLOCKS = (
    ir.Builtin(name, "x", INTEGER) for name in ("blockIdx", "blockDim", "gridDim")
)


class Span(NamedTuple):
    """Of the loop's variable over all threads, in terms of the kernel's arguments."""

    first: ir.Expr
    last: ir.Expr


def span_of_only_loop(code: Code) -> Span | None:
    loop = _only_loop(code.body)
    if not (loop and _strides_over_grid(loop) and _is_independent(code, loop)):
        return None
    of_grid = [e for e in trees.parts(loop.start, loop.step) if isinstance(e, ir.Builtin)]
    if sum(isinstance(e, ir.Builtin) for e in trees.all_parts(code.body)) > len(of_grid):
        return None
    span = Span(*_at_start(code, loop, [_in_first_thread(loop.start), loop.stop]))
    is_safe = all(effects.is_pure(e) and not effects.may_trap(e) for e in span)
    return span if is_safe and trees.variables_in(*span) <= code.given else None


def _only_loop(body: Body) -> ir.For | None:
    """It comes last, and nothing before it stores."""
    match trees.actions(body):
        case [*before, last] if all(isinstance(s, ir.Assign) for s in before):
            if effects.stores(before):
                return None
            if isinstance(last, ir.If) and not trees.actions(last.otherwise):
                return _only_loop(last.then)
            return last if isinstance(last, ir.For) else None
    return None


def _strides_over_grid(loop: ir.For) -> bool:
    """Polynomials are equal if their values are, for numbers this large and random."""
    generator = random.Random(0)
    numbers: dict[ir.Expr, int] = {}

    def value(e: ir.Expr) -> int:
        if e.type in (INTEGER, INDEX) and all(
            x.type in (INTEGER, e.type) for x in trees.operands(e)
        ):
            match e:
                case ir.Literal(int(number)):
                    return number
                case ir.Convert(inner):
                    return value(inner)
                case ir.Operation("+" | "-" | "*" as sign, (first, second)):
                    x, y = value(first), value(second)
                    return x * y if sign == "*" else x + y if sign == "+" else x - y
        return numbers.setdefault(e, generator.getrandbits(128))

    first = _in_first_thread(loop.start)
    return (
        not any(isinstance(e, ir.Builtin) for e in trees.parts(first))
        and value(loop.start) == value(first) + value(_BLOCK) * value(_WIDTH) + value(THREAD_X)
        and value(loop.step) == value(_BLOCKS) * value(_WIDTH)
    )


def _in_first_thread(e: ir.Expr) -> ir.Expr:
    if e in (_BLOCK, THREAD_X, _WIDTH):
        return ir.Literal(0, INTEGER)
    return trees.with_operands(e, _in_first_thread)


def _is_independent(code: Code, loop: ir.For) -> bool:
    """No value passes between trips, in a variable or in memory."""
    inside, own = [*trees.statements(loop.body)], trees.targets_in(loop.body)
    parts = [*trees.all_parts(code.body)]
    if loop.variable.type not in (INTEGER, INDEX) or any(isinstance(s, ir.Print) for s in inside):
        return False
    if any(effects.acts(e) or isinstance(e, ir.Address) for e in parts):
        return False
    if any(isinstance(s, ir.Jump) and s.target not in own for s in inside):
        return False
    if not effects.assigned(loop.body).isdisjoint(scopes.read_first(loop.body)):
        return False
    places = (effects.container(place) for place in map(effects.defined_by, inside) if place)
    unshared, mentions = arguments.unshared(code), effects.mentions(code.body)
    elements = [e for e in trees.all_parts(loop.body) if isinstance(e, ir.Element)]
    for place in filter(effects.is_memory, places):
        if not (isinstance(place, ir.Element) and isinstance(place.base, ir.Variable)):
            return False
        axes = [at for at, e in enumerate(place.subscripts) if _follows(e, loop.variable)]
        if not (axes and place.base in unshared):
            return False
        alike = sum(
            (e.base, e.dimensions) == (place.base, place.dimensions)
            and e.subscripts[axes[0]] == place.subscripts[axes[0]]
            for e in elements
        )
        if alike < mentions[place.base]:
            return False
    return True


def _follows(subscript: ir.Expr, variable: ir.Expr) -> bool:
    """Whether it is the variable plus a constant."""
    match subscript:
        case ir.Convert(inner) if subscript.type == INDEX:
            return _follows(inner, variable)
        case ir.Operation("+" | "-", (first, ir.Literal())):
            return _follows(first, variable)
    return subscript is variable


def _at_start(code: Code, loop: ir.For, values: list[ir.Expr]) -> list[ir.Expr]:
    """Without the variables that the statements before the loop set."""
    statements = [*trees.statements(code.body)]
    for s in reversed(statements[: next(at for at, s in enumerate(statements) if s is loop)]):
        if isinstance(s, ir.Assign) and isinstance(s.place, ir.Variable):
            values = [*map(trees.substituting({s.place: s.value}), values)]
    return values
