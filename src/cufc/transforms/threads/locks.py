"""Makes locks of atomics and fences, as CUDA programs do, and drops those that guard nothing."""

from collections import defaultdict

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import COMPOSED_ATOMICS
from cufc.ir.trees import Body
from cufc.ir.types import LOGICAL, Pointer
from cufc.transforms.threads import places
from cufc.transforms.threads.places import Locals, mark_of, operands_of

_REDUCING = (*COMPOSED_ATOMICS, "atomicadd", "atomicmax", "atomicmin")


def taking(address: ir.Expr, names: Locals) -> Body:
    block = ir.Block(names.target("lock"), [], repeats=True)
    block.body.append(ir.If(_is_taken(address), [ir.Jump("exit", block.target)]))
    return [block, fence()]


def loops_in(body: Body) -> set[ir.Target]:
    """Those that `taking` has made."""
    return {each for each in trees.targets_in(body) if each.name.startswith("lock_T")}


def trying(address: ir.Expr, names: Locals, before: Body) -> ir.Expr:
    is_taken = names.held("is_taken", _is_taken(address), before)
    before.append(fence())
    return is_taken


def releasing(address: ir.Expr) -> Body:
    free, _ = _states(address)
    return [fence(), ir.Evaluate(ir.Intrinsic("atomic::exchange", (address, free), free.type))]


def _is_taken(address: ir.Expr) -> ir.Expr:
    free, held = _states(address)
    old = ir.Intrinsic("atomic::exchange", (address, held), free.type)
    return ir.Operation("==", (old, free), LOGICAL)


def _states(address: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
    assert isinstance(address.type, Pointer)
    return ir.Literal(0, address.type.target), ir.Literal(1, address.type.target)


def fence() -> ir.Statement:
    return ir.Evaluate(ir.Intrinsic("threadfence", (), None))


def drop_idle_sections(body: Body) -> None:
    """Those of a name, if analysis has made reductions of all that they change."""
    callees = trees.reachable(*trees.callees(body))
    if any("enter" in places.marks_in(each.body) for each in callees):
        return
    sections: dict[ir.Expr, Body] = defaultdict(list)
    for statements in trees.all_bodies(body):
        starts: list[int] = []
        for at, s in enumerate(statements):
            if mark_of(s) == "enter":
                starts.append(at)
            elif mark_of(s) == "leave":
                sections[operands_of(s)[0]] += statements[starts.pop() + 1 : at]
    idle = [lock for lock, inside in sections.items() if not effects.stores(_unreduced(inside))]

    def dropped(s: ir.Statement) -> Body:
        return [] if mark_of(s) in ("enter", "leave") and operands_of(s)[0] in idle else [s]

    trees.replace_statements(body, dropped)


def _unreduced(body: Body) -> Body:
    """A reduced array may get atomic updates. Then only their operands count."""

    def operands(s: ir.Statement) -> Body:
        if isinstance(s, ir.Evaluate) and getattr(s.call, "name", "") in _REDUCING:
            return [*map(ir.Evaluate, operands_of(s))]
        return [s]

    trees.replace_statements(copy := trees.copied(body), operands)
    return copy
