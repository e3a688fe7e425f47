"""The one walker and rewriter of device code.

Only `operands`, `expressions`, `bodies` and their rewriting twins know the fields of each node.
Extents, sections and mentions are notes for checks, not operands. A rewrite may drop them,
so checks go in before any other pass runs.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir.types import LOGICAL

Body = list[ir.Statement]
Change = Callable[[ir.Expr], ir.Expr]

_LEAVES = frozenset((ir.Variable, ir.Literal))
_COMMONEST_SIMPLE = frozenset((ir.Position, ir.Assign))
_WITH_BODY = (ir.For, ir.Block, ir.ThreadLoop, ir.ParallelLoop)
TRUE, FALSE = ir.Literal(True, LOGICAL), ir.Literal(False, LOGICAL)


def operands(e: ir.Expr) -> tuple[ir.Expr, ...]:
    if type(e) is ir.Operation:  # most are that or leaves, and a case is slow to match
        return e.operands
    if type(e) in _LEAVES:
        return ()
    match e:
        case ir.Convert():
            return (e.value,)
        case ir.Element():
            found = (e.base, *e.subscripts)
            for dimension in e.dimensions:
                found += (dimension.lower, dimension.stride)
            return found
        case ir.Intrinsic() | ir.Call():
            return e.arguments
        case ir.Member():
            return (e.base,)
        case ir.Dereference():
            return (e.address,)
        case ir.Address():
            return (e.place,)
    return ()


def with_operands(e: ir.Expr, change: Change) -> ir.Expr:
    """`e` with each operand changed."""
    if type(e) in _LEAVES:
        return e
    match e:
        case ir.Operation():
            return ir.Operation(e.operator, tuple([change(o) for o in e.operands]), e.type)
        case ir.Convert():
            return ir.Convert(change(e.value), e.type)
        case ir.Element():
            shape = [ir.Dimension(change(d.lower), None, change(d.stride)) for d in e.dimensions]
            subscripts = tuple([change(subscript) for subscript in e.subscripts])
            return ir.Element(change(e.base), tuple(shape), subscripts, e.type)
        case ir.Intrinsic() | ir.Call():
            return replace(e, arguments=tuple([change(argument) for argument in e.arguments]))
        case ir.Member():
            return ir.Member(change(e.base), e.name, e.type)
        case ir.Dereference():
            address = change(e.address)
            return address.place if isinstance(address, ir.Address) else replace(e, address=address)
        case ir.Address():
            place = change(e.place)
            return place.address if isinstance(place, ir.Dereference) else replace(e, place=place)
    return e


def with_operands_and_notes(e: ir.Expr, change: Change) -> ir.Expr:
    """For the passes that run before the sanitizer's."""
    match e:
        case ir.Element():
            shape = tuple(
                ir.Dimension(change(d.lower), d.extent and change(d.extent), change(d.stride))
                for d in e.dimensions
            )
            subscripts = tuple(map(change, e.subscripts))
            return replace(e, base=change(e.base), dimensions=shape, subscripts=subscripts)
        case ir.Address(section=(count, last)):
            return replace(e, place=change(e.place), section=(change(count), change(last)))
    return with_operands(e, change)


def substituting(
    values: Mapping[ir.Variable, ir.Expr],
    descend: Callable[[ir.Expr, Change], ir.Expr] = with_operands,
) -> Change:
    def change(e: ir.Expr) -> ir.Expr:
        return values.get(e, e) if isinstance(e, ir.Variable) else descend(e, change)

    return change


def parts(*roots: ir.Expr) -> Iterator[ir.Expr]:
    """At every depth, from left to right, each before its operands."""
    pending = [*roots[::-1]]
    while pending:
        yield (e := pending.pop())
        if type(e) not in _LEAVES:
            pending += operands(e)[::-1]


def expressions(s: ir.Statement) -> list[ir.Expr]:
    """Those of the statement itself, without those of its bodies."""
    match s:
        case ir.Assign():
            return [s.place, s.value]
        case ir.Evaluate():
            return [s.call]
        case ir.If():
            return [s.condition]
        case ir.For():
            return [s.variable, s.start, s.stop, s.step]
        case ir.Return() if s.value:
            return [s.value]
        case ir.Print():
            return s.items
        case ir.ThreadLoop():
            return [*s.row_tests, *s.firsts, *s.ends]
    return []


def change_expressions(s: ir.Statement, change: Change) -> None:
    match s:
        case ir.Assign():
            s.place, s.value = change(s.place), change(s.value)
        case ir.Evaluate():
            s.call = change(s.call)
        case ir.If():
            s.condition = change(s.condition)
        case ir.For():
            s.variable, s.start, s.stop, s.step = map(change, expressions(s))
        case ir.Return() if s.value:
            s.value = change(s.value)
        case ir.Print():
            s.items = [*map(change, s.items)]
        case ir.ThreadLoop():
            s.row_tests, s.firsts, s.ends = (
                tuple(map(change, each)) for each in (s.row_tests, s.firsts, s.ends)
            )


def bodies(s: ir.Statement) -> list[Body]:
    if isinstance(s, ir.If):
        return [s.then, s.otherwise]
    return [s.body] if isinstance(s, _WITH_BODY) else []


def statements(body: Body) -> Iterator[ir.Statement]:
    """At every depth, in the order of the source."""
    pending = body[::-1]
    while pending:
        yield (s := pending.pop())
        if type(s) not in _COMMONEST_SIMPLE:
            for inner in reversed(bodies(s)):
                pending += reversed(inner)


def located(body: Body, location: Location) -> Iterator[tuple[ir.Statement, Location]]:
    """As `statements`, each with its line. Those before the first Position have `location`."""
    for s in statements(body):
        location = s.location if isinstance(s, ir.Position) else location
        yield s, location


def all_bodies(body: Body) -> list[Body]:
    """Each comes before those within it."""
    return [body, *(inner for s in statements(body) for inner in bodies(s))]


def all_parts(body: Body) -> Iterator[ir.Expr]:
    return parts(
        *[e for s in statements(body) if type(s) is not ir.Position for e in expressions(s)]
    )


def size(body: Body) -> int:
    """In nodes of expressions."""
    return sum(1 for _ in all_parts(body))


def callees(body: Body) -> list[ir.Function]:
    """One for each call."""
    return [e.function for e in all_parts(body) if isinstance(e, ir.Call)]


def reachable(*functions: ir.Function) -> list[ir.Function]:
    """The functions, and all that they call directly or not."""
    found, seen = [*dict.fromkeys(functions)], set(functions)
    for caller in found:
        for callee in callees(caller.body):
            if callee not in seen:
                found.append(callee)
                seen.add(callee)
    return found


def has_recursion(function: ir.Function) -> bool:
    """In it, or in what it calls."""
    left = {each: set(callees(each.body)) for each in reachable(function)}
    while leaves := {each for each, called in left.items() if not called}:
        left = {each: called - leaves for each, called in left.items() if each not in leaves}
    return bool(left)


def integer_in(e: ir.Expr | None) -> int | None:
    """Its value, if it is such a literal."""
    return e.value if isinstance(e, ir.Literal) and isinstance(e.value, int) else None


def variables_in(*roots: ir.Expr) -> set[ir.Variable]:
    return {e for e in parts(*roots) if isinstance(e, ir.Variable)}


def mentioned(body: Body) -> set[ir.Variable]:
    return {e for e in all_parts(body) if isinstance(e, ir.Variable)}


def rewrite(body: Body, change: Change) -> None:
    for s in statements(body):
        change_expressions(s, change)


def replace_statements(body: Body, replacement: Callable[[ir.Statement], Body]) -> None:
    """At every depth, outer ones first. What `replacement` makes anew is not visited."""
    for inner in all_bodies(body):
        inner[:] = [each for s in inner for each in replacement(s)]


def copied(body: Body, target_for: Callable[[ir.Target], ir.Target] = lambda same: same) -> Body:
    """Statements that can be changed apart from the originals. Variables are shared."""
    copies = [replace(s) for s in body]
    for s in copies:
        if isinstance(s, ir.For | ir.Block | ir.ParallelLoop | ir.Jump | ir.Label):
            s.target = target_for(s.target)
        if isinstance(s, ir.If):
            s.then, s.otherwise = copied(s.then, target_for), copied(s.otherwise, target_for)
        elif isinstance(s, ir.For | ir.Block | ir.ThreadLoop | ir.ParallelLoop):
            s.body = copied(s.body, target_for)
    return copies


def actions(body: Body) -> Body:
    return [s for s in body if not isinstance(s, ir.Position)]


def is_check(s: ir.Statement) -> bool:
    return isinstance(s, ir.Evaluate) and isinstance(s.call, ir.Check)


def is_loop(s: ir.Statement) -> bool:
    return isinstance(s, ir.For) or (isinstance(s, ir.Block) and s.repeats)


def constant_trips(loop: ir.Statement) -> int | None:
    match loop:
        case ir.For(_, _, ir.Literal(int(start)), ir.Literal(int(stop)), ir.Literal(int(step))):
            return max((stop - start + step) // step, 0) if step else None
    return None


def targets_in(body: Body) -> set[ir.Target]:
    defining = (s for s in statements(body) if isinstance(s, ir.For | ir.Block | ir.Label))
    return {s.target for s in defining}


def has_go_to(body: Body) -> bool:
    return any(isinstance(s, ir.Jump) and s.kind == "goto" for s in statements(body))


def negated(condition: ir.Expr) -> ir.Expr:
    if isinstance(condition, ir.Operation) and condition.operator == "!":
        return condition.operands[0]
    return ir.Operation("!", (condition,), LOGICAL)


def both(first: ir.Expr, second: ir.Expr) -> ir.Expr:
    return second if first is TRUE else ir.Operation("&&", (first, second), LOGICAL)
