"""Finds the loops in which a thread may wait for another, by reading memory again and again."""

from dataclasses import dataclass, field

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.transforms.unused_results import drop_unused_results

_POLLS = Effect.READS | Effect.COHERENT


@dataclass
class Polling:
    # Loops and labels, each with whether a trip that goes round again changes nothing.
    places: dict[ir.Target, bool] = field(default_factory=dict)
    location: Location | None = None  # of one of them


def polling_in(function: ir.Function) -> Polling:
    found = Polling()
    body = _without_unused_results(function)
    has_go_to = trees.has_go_to(body) and _polls(body)
    for s, location in trees.located(body, function.location):
        if isinstance(s, ir.Block) and s.repeats and _polls(s.body):
            found.places[s.target], found.location = _is_idle(s.body), location
        elif isinstance(s, ir.Label) and has_go_to:
            found.places[s.target], found.location = False, location
    return found


def may_wait_for_memory(function: ir.Function) -> bool:
    """Whether a loop that polls may also end by what it reads, rather than by counting."""
    if not polling_in(function).places:
        return False
    assignments = [s for s in trees.statements(function.body) if isinstance(s, ir.Assign)]
    loaded = effects.addressed(function.body)

    def depends(e: ir.Expr) -> bool:
        return not (effects.is_pure(e) and loaded.isdisjoint(trees.variables_in(e)))

    while more := effects.assigned([s for s in assignments if depends(s.value)]) - loaded:
        loaded |= more
    return any(
        depends(s.condition)
        and any(isinstance(j, ir.Jump | ir.Return) for j in trees.statements([s]))
        for s in trees.statements(function.body)
        if isinstance(s, ir.If)
    )


def is_volatile_store(s: ir.Statement) -> bool:
    """Programs that use volatile arrays may count on the threads of a warp moving in step."""
    if not (isinstance(s, ir.Assign) and isinstance(s.place, ir.Element)):
        return False
    return isinstance(s.place.base, ir.Variable) and s.place.base.volatile


def _without_unused_results(function: ir.Function) -> Body:
    body = trees.copied(function.body)
    drop_unused_results(body)
    return body


def _polls(body: Body) -> bool:
    callees = trees.reachable(*trees.callees(body))
    for s in trees.statements([*body, *(s for f in callees for s in _without_unused_results(f))]):
        read = trees.operands(s.call) if isinstance(s, ir.Evaluate) else trees.expressions(s)
        for e in trees.parts(*read):
            if isinstance(e, ir.Intrinsic) and _POLLS in e.effects:
                return True
            if isinstance(e, ir.Variable) and e.volatile:
                return True
    return False


def _is_idle(body: Body) -> bool:
    """It stores nothing, and no value that it computes feeds the next trip's."""
    changed = effects.assigned(body)
    for s in trees.statements(body):
        if isinstance(s, ir.For | ir.Print):
            return False
        if isinstance(s, ir.Assign):
            is_carried = not changed.isdisjoint(trees.variables_in(s.value))
            if is_carried or effects.is_memory(effects.container(s.place)):
                return False
    return all(_only_looks(e) for e in trees.all_parts(body) if effects.acts(e))


def _only_looks(e: ir.Expr) -> bool:
    return isinstance(e, ir.Intrinsic) and (_POLLS in e.effects or Effect.FENCES in e.effects)
