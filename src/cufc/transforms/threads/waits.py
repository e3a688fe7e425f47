"""Tells the loops in which a thread may wait for another from those that end by themselves."""

from collections.abc import Iterator

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.transforms.teams import flow
from cufc.transforms.threads import endings, go_tos
from cufc.transforms.threads.endings import Loop, is_update, place_of
from cufc.transforms.threads.phases import has_barrier
from cufc.transforms.threads.places import Locals, mark_of

WAIT = "wait"  # stands for a loop that `has_wait` finds
MARKS = {"enter", "lock", WAIT}  # that cannot give way within a callee

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def has_wait(body: Body) -> bool:
    return any(map(is_wait, _statements_with_callees(body)))


def has_spin(body: Body) -> bool:
    return any(map(may_spin, _statements_with_callees(body)))


def has_sure_spin(body: Body) -> bool:
    return any(map(only_spins, _statements_with_callees(body)))


def spins_in(body: Body) -> set[ir.Target]:
    return {s.target for s in trees.statements(body) if isinstance(s, Loop) and may_spin(s)}


def is_wait(s: ir.Statement) -> bool:
    """Whether it is a loop that can see what other threads do while it runs."""
    return isinstance(s, Loop) and _repeats(s) and communicates(s.body)


def communicates(body: Body) -> bool:
    """With other threads, and without a barrier."""
    return any(_is_coherent(e) or _refreshes(e) for e in trees.all_parts(_with_callees(body)))


def may_spin(s: ir.Statement) -> bool:
    """While locks are marks. Not a loop that retries an update, takes work, or only tallies."""
    if not is_wait(s) or has_barrier([s]):
        return False
    assert isinstance(s, Loop)
    parts, tested = [*trees.all_parts(_with_callees([s]))], endings.tested_by(s)
    updated = {place_of(e) for e in parts if is_update(e)}
    is_locked = any(mark_of(e) in ("enter", "lock") for e in parts)
    if isinstance(s, ir.Block) and not (updated or is_locked):
        return True
    if any(_is_coherent(e) and place_of(e) not in updated for e in tested):
        return True
    if _tests_others(s, tested):
        return not endings.takes_or_retries(s, tested)
    # A callee may hand on what was found under the lock.
    is_counted = isinstance(s, ir.For) or endings.advances(tested, endings.each_trip(s))
    return is_locked and not is_counted


def only_spins(s: ir.Statement) -> bool:
    """Whether nothing that the loop itself does can bring its end nearer."""
    if not (isinstance(s, ir.Block) and may_spin(s)) or trees.callees(s.body):
        return False
    inside, tested = [*trees.statements([s])], endings.tested_by(s)
    return not (
        any(not isinstance(e, ir.Variable) for e in filter(None, map(effects.defined_by, inside)))
        or endings.advances(tested, inside)
        or any(map(is_update, tested))
    )


def _repeats(loop: Loop) -> bool:
    """The same code, until that ends it. An index that is only compared just limits the tries."""
    if isinstance(loop, ir.Block):
        return loop.repeats
    if all(each == ir.Jump("cycle", loop.target) for each in flow.jumps_out_of(loop.body)):
        return False
    parts = [*trees.all_parts(loop.body)]
    compared = (trees.operands(e) for e in parts if getattr(e, "operator", "") in _COMPARISONS)
    return parts.count(loop.variable) == sum(each.count(loop.variable) for each in compared)


def _tests_others(loop: Loop, tested: set[ir.Expr]) -> bool:
    """Whether what other threads store can decide when it ends."""
    called = _with_callees(loop.body)[len(loop.body) :]
    ignored = {id(each.call) for each in trees.statements(called) if isinstance(each, ir.Evaluate)}
    hidden = [*trees.all_parts(called)]
    return (
        any(map(_is_coherent, tested))
        or not tested.isdisjoint(endings.found_under_lock(loop))
        or any(effects.has_effect(e, Effect.FENCES) for e in trees.all_parts(loop.body))
        or any(_refreshes(e) or (_is_coherent(e) and id(e) not in ignored) for e in hidden)
    )


def _with_callees(body: Body) -> Body:
    return [*body, *(s for each in trees.reachable(*trees.callees(body)) for s in each.body)]


def _statements_with_callees(body: Body) -> Iterator[ir.Statement]:
    for each in (body, *(each.body for each in trees.reachable(*trees.callees(body)))):
        yield from trees.statements(go_tos.structured(each, Locals([])))


def _is_coherent(e: ir.Expr) -> bool:
    return effects.has_effect(e, Effect.COHERENT) or (isinstance(e, ir.Variable) and e.volatile)


def _refreshes(e: ir.Expr) -> bool:
    """Whether plain reads after it see what other threads have stored."""
    return effects.has_effect(e, Effect.FENCES) or mark_of(e) in ("enter", "lock")
