"""Replaces RETURN and CYCLE with IF, so that they show as guards on what follows.

if (i > n) return      →      if (.not. i > n) then
a(i) = 0                        a(i) = 0
"""

from collections.abc import Callable

from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import LOGICAL

_Leaves = Callable[[ir.Statement], bool]


def drop_labels(body: Body) -> None:
    trees.replace_statements(body, lambda s: [] if isinstance(s, ir.Label) else [s])


def remove_forward_jumps(code: Code) -> None:
    for body in reversed(trees.all_bodies(code.body)):
        flat: Body = []
        for s in body:
            if isinstance(s, ir.For | ir.Block):
                leaves = _jumps_to(s.target, "cycle" if trees.is_loop(s) else "exit")
                s.body[:] = _without(code, s.body, leaves)
            flat += s.body if isinstance(s, ir.Block) and not s.repeats else [s]
        body[:] = flat


def _jumps_to(target: ir.Target, kind: str) -> _Leaves:
    return lambda s: isinstance(s, ir.Jump) and s.target is target and s.kind == kind


def _without(code: Code, body: Body, leaves: _Leaves) -> Body:
    """A jump that `leaves` goes to the end of `body`."""
    at = next((at for at, s in enumerate(body) if any(map(leaves, trees.statements([s])))), None)
    if at is None:
        return body
    start, s, rest = body[:at], body[at], body[at + 1 :]
    if leaves(s):
        return start
    if isinstance(s, ir.If):
        goes_on = [not _always(branch, leaves) for branch in trees.bodies(s)]
        if not (all(goes_on) and trees.actions(rest)):
            then, otherwise = (
                _without(code, branch + rest * (continues and not all(goes_on)), leaves)
                for branch, continues in zip(trees.bodies(s), goes_on, strict=True)
            )
            if trees.actions(then):
                return [*start, ir.If(s.condition, then, otherwise)]
            return [*start, ir.If(trees.negated(s.condition), otherwise)]
    block, stays = ir.Block(code.target("part"), [s]), code.variable("stays", LOGICAL)
    leaving = ir.Assign(stays, trees.FALSE), ir.Jump("exit", block.target)
    trees.replace_statements(block.body, lambda s: trees.copied([*leaving]) if leaves(s) else [s])
    following = ir.If(stays, _without(code, rest, leaves))
    return [*start, ir.Assign(stays, trees.TRUE), block, following]


def _always(body: Body, leaves: _Leaves) -> bool:
    return any(
        leaves(s) or (isinstance(s, ir.If) and all(_always(b, leaves) for b in trees.bodies(s)))
        for s in body
    )
