"""Finds where a thread may hold a lock, while locks are marks.

It counts them along each path and through callees, since two spellings may name one lock.
"""

from collections import defaultdict

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.transforms.threads import go_tos, waits
from cufc.transforms.threads.places import Locals, mark_of, marks_in

_TAKING, _RELEASING = {"enter", "lock", "try_lock"}, {"leave", "unlock"}
_UNREACHED, _MANY = -1, 4  # as numbers of locks. From many, no release leads back


def spans_barrier(body: Body) -> bool:
    return any(mark_of(s) == "barrier" for s in _Count(body).under_lock)


def is_brief(body: Body) -> bool:
    """Whether no thread can give way to another while it holds a lock."""
    count = _Count(body)
    return not (count.frees_older_lock or any(map(_may_give_way, count.under_lock)))


def _may_give_way(s: ir.Statement) -> bool:
    """A release has a fence, which may make a wait of its loop."""
    is_releasing = trees.is_loop(s) and not _RELEASING.isdisjoint(marks_in([s]))
    return mark_of(s) == "barrier" or waits.is_wait(s) or is_releasing


class _Count:
    """Each number is the most that any path gives."""

    def __init__(self, body: Body) -> None:
        self.under_lock: list[ir.Statement] = []  # for a loop: between two of its trips
        self.frees_older_lock = False  # one that was taken before the body
        self._after_call: dict[tuple[ir.Function, int], int] = {}
        self._at: dict[tuple[str, ir.Target | None], int] = {}
        if not _TAKING.isdisjoint(marks_in(body)):
            self._procedure(body, 0)

    def _procedure(self, body: Body, held: int) -> int:
        body = go_tos.structured(body, Locals([]))
        outer, self._at = self._at, defaultdict(lambda: _UNREACHED)
        known = None
        while known != self._at:
            known = {**self._at}
            self._reach("return", None, self._follow(body, held))
        held, self._at = self._at["return", None], outer
        return held

    def _reach(self, kind: str, target: ir.Target | None, held: int) -> int:
        self._at[kind, target] = max(self._at[kind, target], held)
        return self._at[kind, target]

    def _follow(self, body: Body, held: int) -> int:
        for s in body:
            for e in trees.parts(*trees.expressions(s)):
                held = held if held == _UNREACHED else self._after(e, held)
            match s:
                case ir.Jump():
                    self._reach(s.kind, s.target, held)
                    held = _UNREACHED
                case ir.Return():
                    self._reach("return", None, held)
                    held = _UNREACHED
                case ir.Label():
                    held = self._reach("goto", s.target, held)
                case ir.If():
                    held = max(self._follow(s.then, held), self._follow(s.otherwise, held))
                case ir.For() | ir.Block():
                    held = self._construct(s, held)
                case _ if held > 0:
                    self.under_lock.append(s)
        return held

    def _construct(self, s: ir.For | ir.Block, held: int) -> int:
        if not trees.is_loop(s):
            ended = self._reach("cycle", s.target, self._follow(s.body, held))
            return self._reach("exit", s.target, ended)
        ended = self._follow(s.body, self._reach("cycle", s.target, held))
        if (between := self._reach("cycle", s.target, ended)) > 0:
            self.under_lock.append(s)
        return self._reach("exit", s.target, between if isinstance(s, ir.For) else _UNREACHED)

    def _after(self, e: ir.Expr, held: int) -> int:
        if isinstance(e, ir.Call):
            if (key := (e.function, held)) not in self._after_call:
                self._after_call[key] = held  # for its calls of itself
                self._after_call[key] = self._procedure(e.function.body, held)
            return self._after_call[key]
        if mark_of(e) in _TAKING:
            return min(held + 1, _MANY)
        if mark_of(e) in _RELEASING and held < _MANY:
            self.frees_older_lock |= held == 0
            return max(held - 1, 0)
        return held
