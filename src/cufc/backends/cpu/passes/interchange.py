"""Chooses the loops that go outside the loop over threads, which can then be vectorised.

A grid-stride loop becomes a loop over rounds, which all threads take together:

    do i = first(x), n, stride    →    do while (any_thread(first(x) + offset <= n))
                                         if (first(x) + offset <= n) ...
                                         offset = offset + stride
"""

from cufc.backends.cpu.passes import collectives, scopes
from cufc.backends.cpu.passes.code import THREAD_X, WIDE, Code
from cufc.backends.cpu.passes.uniformity import Uniformity
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL, Scalar, Storage

_MOST_SHORT_TRIPS, _MOST_UNROLLED_NODES = 32, 2000
_LARGEST_LOCAL_ARRAY = 16  # in elements


def count_while_loops(code: Code) -> None:
    """`do while (i <= n)`, ending in `i = i + stride`, becomes a DO loop with a counter."""
    registers = code.registers()
    for body in trees.all_bodies(code.body):
        for at, s in enumerate(body):
            if isinstance(s, ir.Block) and s.repeats:
                body[at] = _counted(code, s, registers) or s


def _counted(code: Code, loop: ir.Block, registers: set[ir.Variable]) -> ir.Statement | None:
    match trees.actions(loop.body):
        case [
            ir.If(
                ir.Operation("!", (ir.Operation("<=" | "<" as test, (ir.Variable() as i, stop)),)),
                [ir.Jump("exit", target)],
                [],
            ) as first,
            *middle,
            ir.Assign(place, ir.Operation("+", (counter, step))) as last,
        ] if target is loop.target and place is counter is i and i in registers:
            limits = trees.variables_in(stop, step) - code.given
            is_fixed = limits <= registers - effects.assigned(loop.body)
            is_whole = getattr(i.type, "category", "") == "integer"
            if is_whole and is_fixed and i not in effects.assigned(middle):
                if effects.is_pure(stop) and _is_positive(code, step, registers):
                    body = [s for s in loop.body if s is not first and s is not last]
                    counted = ir.For(target, i, i, stop, step, body)
                    return _stopping_short(counted) if test == "<" else counted
    return None


def _stopping_short(loop: ir.For) -> ir.Statement:
    """Stops one before the loop's stop, unless no integer lies before that."""
    end = loop.stop
    assert isinstance(end.type, Scalar)
    loop.stop = ir.Operation("-", (end, ir.Literal(1, end.type)), end.type)
    least = ir.Literal(1 - (1 << (8 * end.type.kind - 1)), end.type)
    return ir.If(ir.Operation(">=", (end, least), LOGICAL), [loop])


def _is_positive(
    code: Code, e: ir.Expr, registers: set[ir.Variable], is_nonzero: bool = False
) -> bool:
    match e:
        case ir.Literal(value=int(number)):
            return number > 0
        case ir.Builtin():
            return e.name.endswith("Dim")
        case ir.Operation(operator="/") if not is_nonzero:
            return False
        case ir.Convert() | ir.Operation(operator="+" | "*" | "/"):
            return all(_is_positive(code, x, registers, is_nonzero) for x in trees.operands(e))
        case ir.Variable() if e in registers:
            sources = (s for s in trees.statements(code.body) if effects.defined_by(s) is e)
            return all(
                isinstance(s, ir.Assign)
                and _is_positive(code, s.value, registers - {e}, is_nonzero)
                for s in sources
            )
    return False


def take_rounds_together(code: Code, for_speed: bool) -> bool:
    """Rewrites the loops that threads enter at different places, where they meet or it pays."""
    uniformity, registers, found = Uniformity(code), code.registers(), False
    for body in reversed(trees.all_bodies(code.body)):
        for at, s in reversed(list(enumerate(body))):
            if not isinstance(s, ir.For) or uniformity.holds(s.start, s.stop):
                continue
            is_strided = THREAD_X in trees.parts(s.start) and uniformity.holds(s.stop)
            pays = for_speed and is_strided and _vectorises(s, uniformity)
            pays |= is_strided and code.is_checked  # the shadow would miss every cache
            is_needed = bool(collectives.names_in(s.body))
            if (pays or is_needed) and _can_take_rounds(code, s, uniformity, registers):
                body[at : at + 1] = _rounds(code, s)
                found = True
    return found


def _can_take_rounds(
    code: Code, loop: ir.For, uniformity: Uniformity, registers: set[ir.Variable]
) -> bool:
    inside = list(trees.statements([loop]))
    targets = {s.target for s in inside[1:] if isinstance(s, ir.For | ir.Block)}
    places: list[Body] = [[loop], code.body]
    uses = [sum(e is loop.variable for e in trees.all_parts(body)) for body in places]
    limits = trees.variables_in(loop.start, loop.stop, loop.step) - code.given
    return (
        isinstance(loop.variable, ir.Variable)
        and loop.variable in registers
        and uses[0] == uses[1]
        and all(s.target in targets for s in inside if isinstance(s, ir.Jump))
        and uniformity.holds(loop.step)
        and _is_positive(code, loop.step, registers, is_nonzero=True)
        and effects.is_pure(loop.start)
        and limits <= registers - effects.assigned([loop])
    )


def _rounds(code: Code, loop: ir.For) -> Body:
    assert loop.variable.type
    type = WIDE if loop.variable.type == INDEX else INDEX  # the last round goes past the stop
    offset, goes_on = code.variable("offset", type), code.variable("goes_on", LOGICAL)
    if type == INDEX:
        code.small.add(offset)
    start, stop, step = (ir.Convert(limit, type) for limit in (loop.start, loop.stop, loop.step))
    index = ir.Operation("+", (start, offset), type)
    is_inside = ir.Operation("<=", (index, stop), LOGICAL)
    counting = ir.Assign(loop.variable, ir.Convert(index, loop.variable.type))
    body: Body = [
        ir.Assign(goes_on, ir.Intrinsic("any_thread", (is_inside,), LOGICAL)),
        ir.If(trees.negated(goes_on), [ir.Jump("exit", loop.target)]),
        ir.If(is_inside, [counting, *loop.body]),
        ir.Assign(offset, ir.Operation("+", (offset, step), type)),
    ]
    return [ir.Assign(offset, ir.Literal(0, type)), ir.Block(loop.target, body, repeats=True)]


def outer_loops(code: Code, uniformity: Uniformity) -> list[ir.Statement]:
    """The loops with the same trips in all threads that are better run by the block."""
    chosen: list[ir.Statement] = []

    def visit(body: Body) -> None:
        for s in body:
            if isinstance(s, ir.For | ir.Block) and s.target in uniformity.divergent:
                continue
            if isinstance(s, ir.If) and _picks_one_thread(s.condition):
                continue
            if isinstance(s, ir.For | ir.Block) and trees.is_loop(s):
                if not is_short(s) and _vectorises(s, uniformity):
                    chosen.append(s)
            for inner in trees.bodies(s):
                visit(inner)

    visit(code.body)
    return chosen


def is_short(loop: ir.Statement) -> bool:
    """Whether it is better unrolled inside the loop over threads."""
    return _unrolled_size([loop]) <= _MOST_UNROLLED_NODES


def _unrolled_size(body: Body) -> float:
    size = 0.0
    for s in body:
        trips = trees.constant_trips(s) if trees.is_loop(s) else 1
        if trips is None or trips > _MOST_SHORT_TRIPS:
            return float("inf")
        size += sum(1 for _ in trees.parts(*trees.expressions(s)))
        size += max(trips, 1) * sum(map(_unrolled_size, trees.bodies(s)))
    return size


def _picks_one_thread(condition: ir.Expr) -> bool:
    if not isinstance(condition, ir.Operation):
        return False
    if condition.operator == "&&":
        return any(map(_picks_one_thread, condition.operands))
    return condition.operator == "==" and THREAD_X in trees.parts(condition)


def _vectorises(loop: ir.For | ir.Block, uniformity: Uniformity) -> bool:
    """Whether its body would be vector code across threads that walks memory in order."""
    parts = list(trees.all_parts(loop.body))
    work = [e for e in parts if not isinstance(e, ir.Check)]  # most are made before a row starts
    if any(map(effects.acts, work)) or uniformity.holds(*work):
        return False
    for s in trees.statements(loop.body):
        if isinstance(s, ir.Print) or (trees.is_loop(s) and _diverges(s, uniformity)):
            return False
    moving = effects.assigned([loop]) - scopes.read_first([loop])
    addressed = effects.addressed(loop.body)
    for e in parts:
        if isinstance(e, ir.Variable) and isinstance(e.type, Storage) and not effects.is_common(e):
            if e.type.size > _LARGEST_LOCAL_ARRAY or e in addressed:
                return False
        if isinstance(e, ir.Element) and THREAD_X in trees.parts(*e.subscripts[1:]):
            if THREAD_X not in trees.parts(e.subscripts[0]):
                if not moving.isdisjoint(trees.variables_in(e.subscripts[0])):
                    return False  # each thread walks its own column
    return True


def _diverges(s: ir.Statement, uniformity: Uniformity) -> bool:
    return isinstance(s, ir.For | ir.Block) and s.target in uniformity.divergent
