"""Puts a barrier before each statement that may use what another thread of the team still uses."""

from collections import defaultdict
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.teams.memory import Object


class Use(NamedTuple):
    object: Object
    writes: bool
    by_leader: bool = False


_Pending = frozenset[Use]  # since the last barrier
# A total or a broadcast fills this, passes a barrier of its own, and then reads it.
_MAILBOX = ir.Variable("Mailbox", INDEX)


def place(body: Body, uses: dict[int, set[Use]], team: ir.Expr) -> None:
    """`uses` are those of the statements that one thread, or each apart, runs to their end."""
    finder = _Finder(uses)
    state = None
    while state != (state := (len(finder.waiting), dict(finder.at))):
        finder.follow(body, frozenset())
    barrier = ir.Intrinsic("team::sync", (team,), None)
    trees.replace_statements(
        body, lambda s: [ir.Evaluate(barrier), s] if id(s) in finder.waiting else [s]
    )


class _Finder:
    def __init__(self, uses: dict[int, set[Use]]) -> None:
        self.waiting: set[int] = set()
        self.at: dict[tuple[str, ir.Target], _Pending] = defaultdict(frozenset)
        self._uses = uses

    def follow(self, body: Body, pending: _Pending) -> _Pending:
        for s in body:
            if isinstance(s, ir.Jump):
                self.at[s.kind, s.target] |= pending
                pending = frozenset()
            elif isinstance(s, ir.Label):
                pending |= self.at["goto", s.target]
            elif id(s) in self._uses:
                pending = self._before(s, self._uses[id(s)], pending) | self._uses[id(s)]
            elif isinstance(s, ir.If):
                pending = self.follow(s.then, pending) | self.follow(s.otherwise, pending)
            elif isinstance(s, ir.For | ir.Block):
                pending = self._construct(s, pending)
            elif _exchanges(s):
                self._before(s, {Use(_MAILBOX, True)}, pending)
                pending = frozenset([Use(_MAILBOX, False)])
        return pending

    def _construct(self, s: ir.For | ir.Block, pending: _Pending) -> _Pending:
        if not trees.is_loop(s):
            return self.follow(s.body, pending) | self.at["exit", s.target]
        again = self.follow(s.body, pending | self.at["cycle", s.target])
        self.at["cycle", s.target] |= again
        return pending | self.at["cycle", s.target] | self.at["exit", s.target]

    def _before(self, s: ir.Statement, uses: set[Use], pending: _Pending) -> _Pending:
        if any(_conflict(earlier, later) for earlier in pending for later in uses):
            self.waiting.add(id(s))
        return frozenset() if id(s) in self.waiting else pending


def _conflict(one: Use, other: Use) -> bool:
    is_one_thread = one.by_leader and other.by_leader
    return one.object is other.object and (one.writes or other.writes) and not is_one_thread


def _exchanges(s: ir.Statement) -> bool:
    calls = (e for e in trees.expressions(s) if isinstance(e, ir.Intrinsic))
    return any(each.effects & Effect.WAITS for each in calls)
