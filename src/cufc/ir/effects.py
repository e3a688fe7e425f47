"""What code reads and writes: variables of the thread's own, or memory that others may see."""

from collections import Counter

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import NEEDS_THREAD, Effect
from cufc.ir.trees import Body
from cufc.ir.types import Memory, Scratch, Storage

_QUIET = NEEDS_THREAD | Effect.KEEPS_ADDRESS | Effect.DIVIDES


def is_common(variable: ir.Variable) -> bool:
    """Whether the threads have one between them: it is shared, or a constant table."""
    return variable.memory is Memory.SHARED or variable.initial is not None


def container(place: ir.Expr) -> ir.Expr:
    """The variable, or the memory behind an address, that `place` is a part of."""
    while isinstance(place, ir.Member) or (
        isinstance(place, ir.Element) and isinstance(place.base.type, Storage)
    ):
        place = place.base
    return place


def base_of(place: ir.Expr) -> ir.Expr | None:
    """The array or the address through which it is reached."""
    if isinstance(place, ir.Element):
        return place.base
    return place.address if isinstance(place, ir.Dereference) else None


def defined_by(s: ir.Statement) -> ir.Expr | None:
    return s.place if isinstance(s, ir.Assign) else s.variable if isinstance(s, ir.For) else None


def assigned(body: Body) -> set[ir.Variable]:
    """In whole or in part, by name."""
    places = filter(None, map(defined_by, trees.statements(body)))
    return {found for found in map(container, places) if isinstance(found, ir.Variable)}


def mentions(body: Body) -> Counter[ir.Variable]:
    return Counter(e for e in trees.all_parts(body) if isinstance(e, ir.Variable))


def exposed(body: Body) -> list[ir.Expr]:
    """The containers whose addresses are taken."""
    found = []
    pending = [(e, False) for s in trees.statements(body) for e in trees.expressions(s)]
    while pending:
        e, is_subscripted = pending.pop()
        if isinstance(e, ir.Address):
            found.append(container(e.place))
        elif isinstance(e.type, Storage | Scratch) and not is_subscripted:
            found.append(container(e))
        is_element = isinstance(e, ir.Element)
        pending += [(each, is_element and at == 0) for at, each in enumerate(trees.operands(e))]
    return found


def addressed(body: Body) -> set[ir.Variable]:
    return {found for found in exposed(body) if isinstance(found, ir.Variable)}


def only_loaded(body: Body, addresses: set[ir.Variable]) -> set[ir.Variable]:
    """Those of `addresses` that nothing stores through, copies or subscripts."""
    places = filter(None, map(defined_by, trees.statements(body)))
    touched = [*map(container, places), *exposed(body)]
    written = {id(e.address) for e in touched if isinstance(e, ir.Dereference)}
    others: Counter[int] = Counter()
    for e in trees.all_parts(body):
        others[id(e)] += 1
        others[id(e.address if isinstance(e, ir.Dereference) else None)] -= 1
    return {each for each in addresses if not (others[id(each)] or id(each) in written)}


def has_effect(e: ir.Expr, effects: Effect) -> bool:
    """Whether this node is an intrinsic with one of them."""
    return isinstance(e, ir.Intrinsic) and bool(e.effects & effects)


def acts(e: ir.Expr) -> bool:
    """Whether this node does more than compute a value from its operands, or its warp's."""
    if isinstance(e, ir.Intrinsic):
        return e.effects not in _QUIET
    return isinstance(e, ir.Call)


def is_memory(e: ir.Expr) -> bool:
    if isinstance(e, ir.Variable):
        return is_common(e) or e.volatile
    return isinstance(e, ir.Element | ir.Dereference)


def is_pure(e: ir.Expr) -> bool:
    """Whether its value follows from its variables alone."""
    return not any(
        is_memory(part) or acts(part) or has_effect(part, NEEDS_THREAD) for part in trees.parts(e)
    )


def may_trap(e: ir.Expr) -> bool:
    """Whether it may divide by zero."""
    return any(
        not isinstance(trees.operands(part)[-1], ir.Literal)
        for part in trees.parts(e)
        if has_effect(part, Effect.DIVIDES)
        or (isinstance(part, ir.Operation) and part.operator in ("/", "%"))
    )


def stores(body: Body) -> bool:
    places = filter(None, map(defined_by, trees.statements(body)))
    return any(is_memory(container(place)) for place in places) or any(
        map(acts, trees.all_parts(body))
    )
