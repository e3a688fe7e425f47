"""Lets a thread that waits for another give way, since a team's threads may run one after another.

    a                           at = 0
    do; if (flag) exit    →     do; barrier
    b                             if (at == 0) a
                                  at = 0; if (.not. flag) then; at = 1; cycle; end if
                                  b; exit

`at` is 0 while the thread runs. Otherwise it numbers the loop in which the thread goes on.
"""

from dataclasses import replace
from itertools import groupby

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.threads import phases, places
from cufc.transforms.threads.phases import has_barrier
from cufc.transforms.threads.places import ZERO, Locals, mark_of, test

WAIT = "wait"  # stands for a loop that `has_wait` finds
MARKS = {"enter", "lock", WAIT}  # that cannot give way within a callee


def may_wait_for_later_thread(body: Body) -> bool:
    """While its locks are marks. One that is set and unset between two barriers needs no turns."""
    marks = (mark_of(e) for e in trees.all_parts(body))
    stretches = ({*each} for _, each in groupby(marks, key="barrier".__eq__))
    if any(each & {"lock", "try_lock"} and "unlock" not in each for each in stretches):
        return True
    return any(map(_only_watches, trees.statements(_with_callees(body))))


def has_wait(body: Body) -> bool:
    return any(map(_is_wait, trees.statements(_with_callees(body))))


def giving_way(body: Body, names: Locals) -> Body:
    """What starts its private variables stays first."""
    start = next((at + 1 for at, s in enumerate(body) if mark_of(s) == "ready"), 0)
    if has_wait(body[:start]) or has_barrier(body[:start]):
        start = 0
    return [*body[:start], *_between_barriers(body[start:], True, names)]


def _with_callees(body: Body) -> Body:
    return [*body, *(s for each in trees.reachable(*trees.callees(body)) for s in each.body)]


def _is_wait(s: ir.Statement) -> bool:
    if not (isinstance(s, ir.Block) and s.repeats):
        return False
    return any(
        effects.has_effect(e, Effect.COHERENT | Effect.FENCES)
        or (isinstance(e, ir.Variable) and e.volatile)
        for e in trees.all_parts(_with_callees(s.body))
    )


def _only_watches(s: ir.Statement) -> bool:
    """A loop that retries an update, or takes work from a queue, ends by itself."""
    if not _is_wait(s) or has_barrier([s]):
        return False
    intrinsics = (e for e in trees.all_parts(_with_callees([s])) if isinstance(e, ir.Intrinsic))
    return not any(Effect.WRITES | Effect.COHERENT in e.effects for e in intrinsics)


def _between_barriers(body: Body, ends_at_barrier: bool, names: Locals) -> Body:
    """The end of the turns is a barrier, so it may stand only where the program has one."""
    groups = [[*each] for _, each in groupby(body, key=lambda s: has_barrier([s]) and id(s))]
    found: Body = []
    for at, group in enumerate(groups):
        rest = trees.actions([s for each in groups[at + 1 :] for s in each])
        meets = _starts_with_barrier(rest[0]) if rest else ends_at_barrier
        if has_barrier(group):
            for inner in trees.bodies(group[0]):
                inner[:] = _between_barriers(inner, meets or trees.is_loop(group[0]), names)
        elif meets and has_wait(group) and _can_take_turns(group):
            group = _Turns(names).over(group)
        found += group
    return found


def _can_take_turns(piece: Body) -> bool:
    """Not if its threads need their order, or if one of its waits could not give way."""
    counters = (s.variable for s in trees.statements(piece) if isinstance(s, ir.For))
    return not (
        places.marks_in(piece) & {"in_turn", "keeps_order", "unsplit"}
        or any(isinstance(each, ir.Dereference) for each in counters)
        or trees.has_go_to(piece)
        or any(has_wait(each.body) for each in trees.callees(piece))
    )


def _starts_with_barrier(s: ir.Statement) -> bool:
    return has_barrier([s]) and (trees.is_loop(s) or not trees.bodies(s))


class _Turns:
    def __init__(self, names: Locals) -> None:
        self._names, self._waits = names, 0
        self._at, self._turn = names.variable("waits_in", INDEX), names.target("turn")

    def over(self, piece: Body) -> Body:
        rounds = self._names.target("rounds")
        turn = ir.Block(self._turn, [*self._resumable(piece), ir.Jump("exit", rounds)])
        return [ir.Assign(self._at, ZERO), ir.Block(rounds, [phases.barrier(), turn], repeats=True)]

    def _unless_resumed(self, body: Body) -> Body:
        return [ir.If(test("==", self._at, ZERO), body)] if trees.actions(body) else body

    def _resumable(self, body: Body) -> Body:
        found: Body = []
        for waits, group in groupby(body, key=lambda s: has_wait([s])):
            if not waits:
                found += self._unless_resumed([*group])
                continue
            for s in group:
                before: Body = []
                entered = self._entered(s, before)
                is_due = test("<=", self._at, ir.Literal(self._waits, INDEX))
                found += [*self._unless_resumed(before), ir.If(is_due, [entered])]
        return found

    def _entered(self, s: ir.Statement, before: Body) -> ir.Statement:
        """What runs only on the first entry goes to `before`."""
        if isinstance(s, ir.If):
            holds = self._names.held("holds", s.condition, before)
            return ir.If(holds, self._resumable(s.then), self._resumable(s.otherwise))
        block = phases.counting(s, self._names, before) if isinstance(s, ir.For) else s
        assert isinstance(block, ir.Block)
        if not _is_wait(s):
            return replace(block, body=self._resumable(block.body))
        self._waits += 1
        number, trip = ir.Literal(self._waits, INDEX), self._names.target("trip")

        def ending_trip(each: ir.Statement) -> Body:
            cycles = each == ir.Jump("cycle", block.target)
            return [ir.Jump("exit", trip) if cycles else each]

        trees.replace_statements(block.body, ending_trip)
        resumed = ir.If(test("==", self._at, number), [ir.Assign(self._at, ZERO)])
        pause: Body = [ir.Assign(self._at, number), ir.Jump("exit", self._turn)]
        once = ir.Block(trip, self._resumable(block.body))
        return ir.Block(block.target, [resumed, once, *pause])
