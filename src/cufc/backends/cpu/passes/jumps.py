"""Replaces RETURN and CYCLE with IF, so that they show as guards on what follows.

if (i > n) return      →      if (.not. i > n) then
a(i) = 0                        a(i) = 0
"""

from collections.abc import Callable

from cufc.backends.cpu.passes import trees
from cufc.backends.cpu.passes.code import Code
from cufc.backends.cpu.passes.trees import Body
from cufc.ir import device as ir
from cufc.ir.types import LOGICAL

_Leaves = Callable[[ir.Statement], bool]


def has_go_to(body: Body) -> bool:
    return any(isinstance(s, ir.Jump) and s.kind == "goto" for s in trees.statements(body))


def drop_labels(body: Body) -> None:
    for inner in trees.all_bodies(body):
        inner[:] = [s for s in inner if not isinstance(s, ir.Label)]


def end_returns_at(block: ir.Block, result: ir.Variable | None) -> None:
    for body in trees.all_bodies(block.body):
        for at, s in reversed(list(enumerate(body))):
            if isinstance(s, ir.Return):
                given = [ir.Assign(result, s.value)] if result and s.value else []
                body[at : at + 1] = [*given, ir.Jump("exit", block.target)]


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
    for inner in trees.all_bodies(block.body):
        for at in reversed([at for at, each in enumerate(inner) if leaves(each)]):
            inner[at : at + 1] = [ir.Assign(stays, trees.FALSE), ir.Jump("exit", block.target)]
    following = ir.If(stays, _without(code, rest, leaves))
    return [*start, ir.Assign(stays, trees.TRUE), block, following]


def _always(body: Body, leaves: _Leaves) -> bool:
    return any(
        leaves(s) or (isinstance(s, ir.If) and all(_always(b, leaves) for b in trees.bodies(s)))
        for s in body
    )
