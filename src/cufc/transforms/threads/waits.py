"""Tells the loops in which a thread may wait for another from those that end by themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, takewhile

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.transforms.threads import go_tos
from cufc.transforms.threads.phases import has_barrier
from cufc.transforms.threads.places import Locals, mark_of

WAIT = "wait"  # stands for a loop that `has_wait` finds
MARKS = {"enter", "lock", WAIT}  # that cannot give way within a callee

_COUNTING = ("atomic::add", "atomic::accumulate", "atomicadd", "atomicsub", "atomicinc")
_Sources = dict[ir.Expr, set[ir.Expr]]  # of each variable or place: what its new value comes from


def holds_locks(body: Body) -> bool:
    """Across a barrier, while they are marks."""
    marks = (mark_of(e) for e in trees.all_parts(body))
    stretches = ({*each} for _, each in groupby(marks, key="barrier".__eq__))
    return any(each & {"lock", "try_lock"} and "unlock" not in each for each in stretches)


def has_wait(body: Body) -> bool:
    return any(map(is_wait, _statements_with_callees(body)))


def has_spin(body: Body) -> bool:
    return any(map(may_spin, _statements_with_callees(body)))


def has_sure_spin(body: Body) -> bool:
    return any(map(only_spins, _statements_with_callees(body)))


def is_wait(s: ir.Statement) -> bool:
    """Whether it is a loop that can see what other threads do while it runs."""
    if not (isinstance(s, ir.Block) and s.repeats):
        return False
    parts = trees.all_parts(_with_callees(s.body))
    return any(_is_coherent(e) or _refreshes(e) for e in parts)


def may_spin(s: ir.Statement) -> bool:
    """Not a loop that retries an update, takes work from a queue, or only tallies."""
    if not is_wait(s) or has_barrier([s]):
        return False
    assert isinstance(s, ir.Block)
    parts = [*trees.all_parts(_with_callees([s]))]
    if not any(_is_update(e) or mark_of(e) == "enter" for e in parts):
        return True
    tested = _tested_by(s)
    updated = {_place_of(e) for e in parts if _is_update(e)}
    seen = [e for e in tested if _is_coherent(e)]
    if any(not _is_update(e) and _place_of(e) not in updated for e in seen):
        return True
    called = _with_callees(s.body)[len(s.body) :]
    ignored = {id(each.call) for each in trees.statements(called) if isinstance(each, ir.Evaluate)}
    seen += (e for e in trees.all_parts(called) if _is_coherent(e) and id(e) not in ignored)
    return bool(seen or any(map(_refreshes, parts))) and not _advances(tested, _each_trip(s))


def only_spins(s: ir.Statement) -> bool:
    """Whether nothing that the loop itself does can bring its end nearer."""
    if not may_spin(s):
        return False
    assert isinstance(s, ir.Block)
    inside = _with_callees([s])
    assigned = filter(None, map(effects.defined_by, trees.statements(inside)))
    return not (
        any(not isinstance(each, ir.Variable) for each in assigned)
        or _advances(_tested_by(s), trees.statements(inside))
        or trees.callees(s.body)
        or any(_is_update(e) for e in _tested_by(s))
    )


def _with_callees(body: Body) -> Body:
    return [*body, *(s for each in trees.reachable(*trees.callees(body)) for s in each.body)]


def _statements_with_callees(body: Body) -> Iterator[ir.Statement]:
    for each in (body, *(each.body for each in trees.reachable(*trees.callees(body)))):
        yield from trees.statements(go_tos.structured(each, Locals([])))


def _is_coherent(e: ir.Expr) -> bool:
    return effects.has_effect(e, Effect.COHERENT) or (isinstance(e, ir.Variable) and e.volatile)


def _is_update(e: ir.Expr) -> bool:
    return isinstance(e, ir.Intrinsic) and Effect.WRITES | Effect.COHERENT in e.effects


def _refreshes(e: ir.Expr) -> bool:
    """Whether plain reads after it see what other threads have stored."""
    return effects.has_effect(e, Effect.FENCES) or mark_of(e) in ("enter", "lock")


def _place_of(access: ir.Expr) -> ir.Expr:
    address = access.arguments[0] if isinstance(access, ir.Intrinsic) else access
    return address.place if isinstance(address, ir.Address) else address


def _tested_by(loop: ir.Block) -> set[ir.Expr]:
    """All that its jumps depend on."""
    sources = _sources(trees.statements(loop.body))
    tested: set[ir.Expr] = set()
    for s in trees.statements(loop.body):
        if isinstance(s, ir.If):
            inside = [*trees.statements([s])]
            if any(isinstance(each, ir.Jump | ir.Return) for each in inside):
                tested |= {*trees.parts(s.condition)}
            for place in filter(None, map(effects.defined_by, inside)):
                sources[place] |= {*trees.parts(s.condition)}
    return _reached(tested, sources)


def _each_trip(loop: ir.Block) -> list[ir.Statement]:
    """The statements that run in every trip but the last."""

    def goes_on(s: ir.Statement) -> bool:
        jumps = (each for each in trees.statements([s]) if isinstance(each, ir.Jump))
        return not any(each.kind == "cycle" and each.target == loop.target for each in jumps)

    def flat(body: Iterable[ir.Statement]) -> Iterator[ir.Statement]:
        for s in body:
            yield from flat(s.body) if isinstance(s, ir.Block) and not s.repeats else [s]

    return [*takewhile(goes_on, flat(loop.body))]


def _advances(tested: set[ir.Expr], statements: Iterable[ir.Statement]) -> bool:
    """Whether these give any of `tested` a value that comes from its last one."""
    sources = _sources(statements)
    return any(each in _reached(sources[each], sources) for each in tested & sources.keys())


def _sources(statements: Iterable[ir.Statement]) -> _Sources:
    found: _Sources = defaultdict(set)
    for s in statements:
        if isinstance(s, ir.Assign):
            found[s.place] |= {*trees.parts(s.value)}
        for e in trees.parts(*trees.expressions(s)):
            if isinstance(e, ir.Intrinsic) and _is_update(e):
                found[_place_of(e)] |= {*trees.parts(*e.arguments[1:])}
                if e.name in _COUNTING and getattr(e.arguments[1], "value", None) != 0:
                    found[_place_of(e)].add(_place_of(e))
    return found


def _reached(start: set[ir.Expr], sources: _Sources) -> set[ir.Expr]:
    found, pending = {*start}, [*start]
    while pending:
        new = sources.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
