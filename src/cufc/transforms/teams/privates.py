"""Settles which variables belong to one iteration of an inner loop."""

from collections.abc import Iterator
from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import Scalar
from cufc.transforms.teams import flow
from cufc.transforms.teams.memory import Memory, Object


def narrow(body: Body) -> None:
    """A variable that was first needed within a loop may still serve the code around it."""
    counts = effects.mentions(body)
    for s in trees.statements(body):
        if isinstance(s, ir.For) and s.sharing:
            inside = effects.mentions(s.body)
            private = [each for each in s.sharing.private if inside[each] == counts[each]]
            s.sharing = replace(s.sharing, private=private)


def add_temporaries(body: Body, memory: Memory, results: set[Object]) -> None:
    """A scalar that only some paths set seems to carry a value, as after a SELECT CASE.

    It is a temporary if only vector loops use it, and none of those sets it after a use.
    """
    loops = [s for s in trees.statements(body) if isinstance(s, ir.For) and _is_innermost(s)]
    inside = {id(s) for loop in loops for s in trees.statements(loop.body)}
    outside = (s for s in trees.statements(body) if id(s) not in inside)
    kept = {e.object for s in outside if not _takes_argument(s, memory) for e in memory.of(s)}
    kept |= results
    exposed = {loop.target: flow.Liveness(memory, loop.body).at_start for loop in loops}
    for loop in loops:
        kept |= exposed[loop.target] - {*_set_before_use(loop.body, memory)}
    for loop in loops:
        assert loop.sharing
        found = sorted(exposed[loop.target] - kept, key=lambda each: each.name)
        loop.sharing = replace(loop.sharing, private=[*loop.sharing.private, *found])


def _is_innermost(loop: ir.For) -> bool:
    inner = (s for s in trees.statements(loop.body) if isinstance(s, ir.For))
    return _is_promised(loop) and not any(map(_is_promised, inner))


def _is_promised(loop: ir.For) -> bool:
    return bool(loop.sharing and loop.sharing.has_level and loop.sharing.is_declared)


def _takes_argument(s: ir.Statement, memory: Memory) -> bool:
    """As a scalar gets the host's value, in case the region reads it first."""
    return isinstance(s, ir.Assign) and isinstance(s.value, ir.Variable) and s.value in memory.given


def _set_before_use(body: Body, memory: Memory) -> Iterator[Object]:
    """The scalars whose stores all stand before their reads."""
    read: set[Object] = set()
    is_early: dict[Object, bool] = {}
    for s in trees.statements(body):
        read |= {each.object for each in memory.of(s) if not each.writes}
        for found in (each.object for each in memory.of(s) if each.writes):
            is_early[found] = found not in read
    for found, holds in is_early.items():
        if holds and memory.is_own(found) and isinstance(found.type, Scalar):
            yield found
