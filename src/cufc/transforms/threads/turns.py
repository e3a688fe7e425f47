"""Lets a thread that waits for another give way, since a team's threads may run one after another.

    a                           at = 0
    do; if (flag) exit    →     do; barrier
    b                             if (at == 0) a
                                  at = 0; if (.not. flag) then; at = 1; cycle; end if
                                  b; exit

`at` is 0 while the thread runs. Otherwise it numbers the loop in which the thread goes on.
"""

from dataclasses import replace
from itertools import chain, groupby, takewhile

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.teams import flow
from cufc.transforms.threads import phases, places, waits
from cufc.transforms.threads.phases import has_barrier
from cufc.transforms.threads.places import ZERO, Locals, mark_of, operands_of, test, wide


def between_barriers(
    body: Body, spins: set[ir.Target], brief: set[ir.Target], names: Locals
) -> Body | None:
    """Each stretch that spins takes turns. None if one cannot, with its threads side by side.

    The `brief` waits for locks end no turn, or the same lane of a warp could win in every round.
    """
    body = phases.without_last_barriers(trees.copied(body))
    pending = [(body, True)]
    while pending:
        statements, ends_quietly = pending.pop()
        groups = [[*each] for _, each in groupby(statements, lambda s: has_barrier([s]) and id(s))]
        for at, group in enumerate(groups):
            # The end of the turns is a barrier, so it must not hold up what a spin waits for.
            is_quiet = _is_quiet([s for each in groups[at + 1 :] for s in each], ends_quietly)
            if has_barrier(group):
                is_quiet &= not trees.is_loop(group[0]) or _is_quiet(group, True)
                pending += ((inner, is_quiet) for inner in trees.bodies(group[0]))
            elif not spins.isdisjoint(trees.targets_in(group)):
                if not (is_quiet and _can_run_side_by_side(group)):
                    return None
                group[:] = _Turns(names, brief).over(group, [])
        statements[:] = [s for group in groups for s in group]
    return body


def in_rounds(piece: Body, names: Locals, *marks: ir.Statement) -> Body:
    """`marks` come first in each round."""
    return _Turns(names, set()).over(piece, [*marks])


def _can_run_side_by_side(piece: Body) -> bool:
    return not (
        places.marks_in(piece) & {"in_turn", "keeps_order", "unsplit"}
        or any(map(_counts_in_memory, trees.statements(piece)))
        or flow.jumps_out_of(piece)
    )


def _counts_in_memory(s: ir.Statement) -> bool:
    return isinstance(s, ir.For) and isinstance(s.variable, ir.Dereference)


def _is_quiet(body: Body, ends_quietly: bool) -> bool:
    """Whether no thread can signal to another from its start to the program's next barrier."""
    leaving = {id(each) for each in flow.jumps_out_of(body)}

    def may_signal(s: ir.Statement) -> bool:
        if not has_barrier([s]):
            return waits.communicates([s]) or any(id(e) in leaving for e in trees.statements([s]))
        first = (takewhile(lambda e: not _starts_with_barrier(e), each) for each in trees.bodies(s))
        own: Body = [*map(ir.Evaluate, trees.expressions(s))]
        return waits.communicates(own) or any(map(may_signal, chain(*first)))

    for s in body:
        if _starts_with_barrier(s):
            return True
        if may_signal(s):
            return False
    return ends_quietly


def _starts_with_barrier(s: ir.Statement) -> bool:
    """One that the program asks for."""
    if isinstance(s, ir.Block):
        return any(map(_starts_with_barrier, trees.actions(s.body)[:1]))
    return mark_of(s) == "barrier" and not operands_of(s)


class _Turns:
    def __init__(self, names: Locals, brief: set[ir.Target]) -> None:
        self._names, self._brief, self._waits = names, brief, 0
        self._at, self._turn = names.variable("waits_in", INDEX), names.target("turn")

    def over(self, piece: Body, marks: Body) -> Body:
        rounds = self._names.target("rounds")
        turn = ir.Block(self._turn, [*marks, *self._resumable(piece), ir.Jump("exit", rounds)])
        return [ir.Assign(self._at, ZERO), ir.Block(rounds, [phases.barrier(), turn], repeats=True)]

    def _pauses(self, s: ir.Statement) -> bool:
        loops = (each for each in trees.statements([s]) if isinstance(each, ir.For | ir.Block))
        return any(waits.is_wait(each) and each.target not in self._brief for each in loops)

    def _unless_resumed(self, body: Body) -> Body:
        return [ir.If(test("==", self._at, ZERO), body)] if trees.actions(body) else body

    def _resumable(self, body: Body) -> Body:
        found: Body = []
        for pauses, group in groupby(body, key=self._pauses):
            if not pauses:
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
        restored: Body = []
        if isinstance(s, ir.For) and _counts_in_memory(s):  # where other threads count too
            s.body.insert(0, ir.Assign(own := self._names.variable("own", INDEX), wide(s.variable)))
            again = ir.Assign(s.variable, places.narrowed(own, s.variable.type))
            restored.append(ir.If(test("!=", self._at, ZERO), [again]))
        block = phases.counting(s, self._names, before) if isinstance(s, ir.For) else s
        assert isinstance(block, ir.Block)
        if not waits.is_wait(s):
            return replace(block, body=[*restored, *self._resumable(block.body)])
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
