"""What the end of a loop depends on, and whether the loop's own trips bring that end nearer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.transforms.threads.places import mark_of

Loop = ir.Block | ir.For

_COUNTING = ("atomic::add", "atomic::accumulate", "atomicadd", "atomicsub", "atomicinc")
_COMPARING = ("atomic::compare", "atomiccas")
_Sources = dict[ir.Expr, set[ir.Expr]]  # of each variable or place: what its new value comes from


def is_update(e: ir.Expr) -> bool:
    return isinstance(e, ir.Intrinsic) and Effect.WRITES | Effect.COHERENT in e.effects


def place_of(access: ir.Expr) -> ir.Expr:
    address = access.arguments[0] if isinstance(access, ir.Intrinsic) else access
    return address.place if isinstance(address, ir.Address) else address


def tested_by(loop: Loop) -> set[ir.Expr]:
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


def found_under_lock(loop: Loop) -> set[ir.Expr]:
    """What it sets or tests there."""
    found: set[ir.Expr] = set()
    for s in _under_lock(trees.statements(loop.body)):
        if isinstance(s, ir.Assign | ir.If):
            found.add(s.place if isinstance(s, ir.Assign) else s.condition)
        parts = trees.parts(*trees.expressions(s))
        found.update(e.place for e in parts if isinstance(e, ir.Address))
    return found


def advances(tested: set[ir.Expr], statements: Iterable[ir.Statement]) -> bool:
    """Whether these give any of `tested` a value that comes from its last one."""
    sources = _sources(statements)
    return any(each in _reached(sources[each], sources) for each in tested & sources.keys())


def takes_or_retries(loop: Loop, tested: set[ir.Expr]) -> bool:
    """Whether each trip takes the next number from a counter, or tries to swap what it last saw."""
    updates = filter(is_update, trees.all_parts(loop.body))
    assigned = filter(None, map(effects.defined_by, trees.statements(loop.body)))
    stores = Counter([*map(place_of, updates), *assigned])
    trip, sources = each_trip(loop), _sources(trees.statements(loop.body))
    counters: list[ir.Expr] = []
    for e in (e for s in trip for e in trees.parts(*trees.expressions(s))):
        if isinstance(e, ir.Intrinsic) and e.name in _COMPARING and e in tested:
            if place_of(e) in _reached({*trees.parts(e.arguments[1])}, sources):
                return True
        elif _counts(e):
            counters.append(place_of(e))
    for s in _under_lock(trip):
        match s:
            case ir.Assign(place, ir.Operation("+" | "-", (old, step))) if old == place:
                if isinstance(step, ir.Literal | ir.Variable) and step not in stores:
                    counters.append(place)
    # One with a second store may be put back, as a semaphore is.
    return any(each in tested and stores[each] == 1 for each in counters)


def each_trip(loop: Loop) -> Body:
    """The statements that run in every trip but the last."""

    def goes_on(s: ir.Statement) -> bool:
        jumps = (each for each in trees.statements([s]) if isinstance(each, ir.Jump))
        return not any(each.kind == "cycle" and each.target == loop.target for each in jumps)

    def flat(body: Body) -> Iterator[ir.Statement]:
        for s in body:
            yield from flat(s.body) if isinstance(s, ir.Block) and not s.repeats else [s]

    return [*takewhile(goes_on, flat(loop.body))]


def _under_lock(statements: Iterable[ir.Statement]) -> Iterator[ir.Statement]:
    held = 0
    for s in statements:
        if mark_of(s) in ("enter", "lock"):
            held += 1
        elif mark_of(s) in ("leave", "unlock"):
            held = max(held - 1, 0)
        elif held:
            yield s


def _counts(e: ir.Expr) -> bool:
    if not (isinstance(e, ir.Intrinsic) and e.name in _COUNTING):
        return False
    return getattr(e.arguments[1], "value", None) != 0


def _sources(statements: Iterable[ir.Statement]) -> _Sources:
    found: _Sources = defaultdict(set)
    for s in statements:
        if isinstance(s, ir.Assign):
            found[s.place] |= {*trees.parts(s.value)}
        for e in trees.parts(*trees.expressions(s)):
            if isinstance(e, ir.Intrinsic) and is_update(e):
                found[place_of(e)] |= {*trees.parts(*e.arguments[1:])}
                if _counts(e):
                    found[place_of(e)].add(place_of(e))
    return found


def _reached(start: set[ir.Expr], sources: _Sources) -> set[ir.Expr]:
    found, pending = {*start}, [*start]
    while pending:
        new = sources.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
