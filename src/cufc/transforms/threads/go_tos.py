"""Turns GO TO into jumps out of blocks, so that a loop made of one is a loop like any other.

1 a                                 do
  if (x) goto 2                       block; a; if (x) exit block; b; end block
  b                         →         if (y) cycle
2 if (y) goto 1                       exit
"""

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX
from cufc.transforms.threads.places import ZERO, Locals, test


def structured(body: Body, names: Locals) -> Body:
    """A copy, if it has a GO TO. One that enters a construct stays."""
    if not trees.has_go_to(body):
        return body
    body = trees.copied(body)
    for inner in reversed(trees.all_bodies(body)):
        for start, end in reversed(_loops_in(inner)):
            _make_loop(inner, start, end, names)
        inner[:] = _forward(inner, names)
    return body


def _goals(body: Body) -> set[ir.Target]:
    return {s.target for s in trees.statements(body) if isinstance(s, ir.Jump) and s.kind == "goto"}


def _redirect(body: Body, label: ir.Target, instead: Body) -> None:
    def changed(s: ir.Statement) -> Body:
        is_meant = isinstance(s, ir.Jump) and s.kind == "goto" and s.target == label
        return trees.copied(instead) if is_meant else [s]

    trees.replace_statements(body, changed)


def _loops_in(body: Body) -> list[tuple[int, int]]:
    """From a label to past the last statement that goes back to it. Those that overlap are one."""
    found: list[tuple[int, int]] = []
    labels: dict[ir.Target, int] = {}
    for at, s in enumerate(body):
        if isinstance(s, ir.Label):
            labels[s.target] = at
        elif starts := [labels[each] for each in _goals([s]) if each in labels]:
            start = min(starts)
            while found and found[-1][1] > start:
                start = min(start, found.pop()[0])
            found.append((start, at + 1))
    return found


def _make_loop(body: Body, start: int, end: int, names: Locals) -> None:
    """Each trip starts by going to the label that `goal` numbers, or at the top for 0."""
    before, inside, after = body[:start], body[start:end], body[end:]
    loop, entry = ir.Block(names.target("again"), [], repeats=True), names.target("entry")
    goal, wanted = names.variable("goal", INDEX), _goals(body)
    labels = [s.target for s in inside if isinstance(s, ir.Label) and s.target in wanted]
    for at, label in enumerate(labels):
        choice = ir.Assign(goal, number := ir.Literal(at, INDEX))
        _redirect(inside, label, [choice, ir.Jump("cycle", loop.target)])
        _redirect(before, label, [choice, ir.Jump("goto", entry)])
        loop.body += [ir.If(test("==", goal, number), [ir.Jump("goto", label)])] if at else []
    loop.body = _forward([*loop.body, *inside, ir.Jump("exit", loop.target)], names)
    body[:] = [*before, ir.Assign(goal, ZERO), ir.Label(entry), loop, *after]


def _forward(body: Body, names: Locals) -> Body:
    found: Body = []
    for s in body:
        if isinstance(s, ir.Label) and s.target in _goals(found):
            first = next(at for at, each in enumerate(found) if s.target in _goals([each]))
            block = ir.Block(names.target("skipped"), found[first:])
            _redirect(block.body, s.target, [ir.Jump("exit", block.target)])
            found[first:] = [block]
        found.append(s)
    return found
