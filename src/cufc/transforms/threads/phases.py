"""Splits the code of a team at its barriers. Each phase becomes a loop over the threads.

    a; do k = 1, n                    threads { a; k = 1 }
      b; barrier; c            →      do { threads { b }; threads { c }; threads { is any left? } }

A thread that jumps past barriers notes where to, and idles until the team gets there.
"""

from dataclasses import dataclass, field

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, LOGICAL
from cufc.transforms.teams import flow
from cufc.transforms.threads import places
from cufc.transforms.threads.places import ONE, ZERO, Locals, compute, mark_of, test


class Unsplittable(Exception):
    """The message says why the team needs to be one thread."""


@dataclass
class Phase:
    body: Body = field(default_factory=list)
    is_repeated: bool = False


def has_barrier(body: Body) -> bool:
    return any(mark_of(s) == "barrier" for s in trees.statements(body))


def refuse_large_reduction(body: Body) -> None:
    if has_barrier(body) and "unsplit" in places.marks_in(body):
        raise Unsplittable("it has barriers, and reduces a large array")


def without_last_barriers(body: Body) -> Body:
    """The end of the region is one."""
    last = next(reversed(trees.actions(body)), None)
    if last and mark_of(last) == "barrier":
        return without_last_barriers([s for s in body if s is not last])
    if last and not trees.is_loop(last):
        for inner in trees.bodies(last):
            inner[:] = without_last_barriers(inner)
    return body


def as_blocks(body: Body, names: Locals) -> Body:
    """Only blocks then hold barriers. One that repeats has one at its start and after it."""
    found: Body = []
    for s in body:
        if not (trees.bodies(s) and has_barrier([s])):
            found.append(s)
        elif isinstance(s, ir.If):
            holds = names.held("holds", s.condition, found)
            for branch, skips in ((s.then, trees.negated(holds)), (s.otherwise, holds)):
                target = names.target("branch")
                leaving = ir.If(skips, [ir.Jump("exit", target)])
                found += [ir.Block(target, [leaving, *as_blocks(branch, names)])] if branch else []
        else:
            block = counting(s, names, found) if isinstance(s, ir.For) else s
            assert isinstance(block, ir.Block)
            waits = [barrier()] if block.repeats else []
            inside = [*waits, *as_blocks(block.body, names)]
            found += [ir.Block(block.target, inside, block.repeats), *(barrier() for _ in waits)]
    return found


def barrier() -> ir.Statement:
    return places.marking("barrier")


def counting(loop: ir.For, names: Locals, before: Body) -> ir.Block:
    limits = map(places.wide, (loop.start, loop.stop, loop.step))
    start, stop, step = (names.held("limit", each, before) for each in limits)
    left, index = names.variable("left", INDEX), names.variable("index", INDEX)
    before += [ir.Assign(left, places.trips(start, stop, step)), ir.Assign(index, start)]
    head: Body = [
        ir.Assign(loop.variable, places.narrowed(index, loop.variable.type)),
        ir.If(test("==", left, ZERO), [ir.Jump("exit", loop.target)]),
        ir.Assign(left, compute("-", left, ONE)),
        ir.Assign(index, compute("+", index, step)),
    ]
    return ir.Block(loop.target, [*head, *loop.body], repeats=True)


class Splitter:
    def __init__(self, body: Body, names: Locals) -> None:
        """`body` has been through `as_blocks`."""
        self.phases: list[Phase] = []
        self.outline: Body = []  # has a block with the body of each phase
        self.flags: list[ir.Variable] = []  # which any thread may set
        self._names = names
        self._goals: dict[tuple[str, ir.Target], ir.Expr] = {}
        self._blocks: set[ir.Target] = set()
        self._repeats = 0
        self._phase: Phase | None = None
        has_jumps = any(isinstance(s, ir.Block) and has_barrier([s]) for s in body)
        self.goal = names.variable("goal", INDEX) if has_jumps else None  # 0, unless it idles
        if self.goal:
            self._add(self.outline, ir.Assign(self.goal, ZERO))
        self._split(body, self.outline)

    def _split(self, body: Body, outline: Body) -> None:
        piece: Body = []
        for s in body:
            if not has_barrier([s]):
                piece.append(s)
                continue
            self._add_piece(piece, outline)
            piece = []
            if isinstance(s, ir.Block):
                self._block(s, outline)
            else:
                self._phase = None
        self._add_piece(piece, outline)

    def _block(self, block: ir.Block, outline: Body) -> None:
        assert self.goal
        self._blocks.add(block.target)
        if block.repeats:
            self.flags.append(goes_on := self._names.variable("goes_on", LOGICAL))
            loop = ir.Block(block.target, [ir.Assign(goes_on, trees.FALSE)], repeats=True)
            outline.append(loop)
            self._repeats += 1
            self._split(block.body, loop.body)
            self._arrive("cycle", block, loop.body)
            is_running = test("==", self.goal, ZERO)
            self._add(loop.body, ir.If(is_running, [ir.Assign(goes_on, trees.TRUE)]))
            loop.body.append(ir.If(trees.negated(goes_on), [ir.Jump("exit", loop.target)]))
            self._repeats -= 1
            self._phase = None
        else:
            self._split(block.body, outline)
        self._arrive("exit", block, outline)

    def _arrive(self, kind: str, block: ir.Block, outline: Body) -> None:
        if self.goal and (number := self._goals.get((kind, block.target))):
            self._add(outline, ir.If(test("==", self.goal, number), [ir.Assign(self.goal, ZERO)]))

    def _add_piece(self, piece: Body, outline: Body) -> None:
        if not trees.actions(piece):
            return
        leaving = {id(each): each for each in flow.jumps_out_of(piece)}
        if any(each.target not in self._blocks for each in leaving.values()):
            raise Unsplittable("a GO TO passes one of its barriers")
        if not (goal := self.goal):
            self._add(outline, *piece)
            return
        block = ir.Block(self._names.target("piece"), piece)

        def noted(s: ir.Statement) -> Body:
            if not (jump := leaving.get(id(s))):
                return [s]
            number = ir.Literal(len(self._goals) + 1, INDEX)
            known = self._goals.setdefault((jump.kind, jump.target), number)
            return [ir.Assign(goal, known), ir.Jump("exit", block.target)]

        trees.replace_statements(piece, noted)
        self._add(outline, ir.If(test("==", goal, ZERO), [block]))

    def _add(self, outline: Body, *statements: ir.Statement) -> None:
        if self._phase is None:
            self._phase = Phase(is_repeated=self._repeats > 0)
            self.phases.append(self._phase)
            outline.append(ir.Block(self._names.target("threads"), self._phase.body))
        self._phase.body += statements
