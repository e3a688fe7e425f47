"""The flow of a procedure, as far as held launches follow it.

A loop that cannot launch is one step, and so is a construct of the host's OpenMP. Jumps to labels
have no edges, since all is released before them.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from itertools import groupby
from typing import Protocol

from cufc.analysis.runs.conduct import LONG_WORK, Conduct
from cufc.diagnostics import Location
from cufc.semantics import resolved
from cufc.syntax import openmp
from cufc.syntax.kinds import Kind

_LONGEST_STRETCH = 200  # of statements between two launches
_OPENMP = "a directive of the host's OpenMP"


class Spot(Enum):
    """Where a step stands, relative to its node."""

    BEFORE = auto()
    AFTER = auto()
    TRIP_START = auto()
    TRIP_END = auto()


class Judge(Protocol):
    def of(self, *nodes: resolved.Node) -> Conduct: ...
    def of_next_trip(self, loop: resolved.Construct) -> Conduct: ...
    def is_followed(self, construct: resolved.Construct) -> bool: ...
    def may_launch(self, node: resolved.Node) -> bool: ...


@dataclass(eq=False, repr=False)
class Step:
    own: resolved.Node
    node: resolved.Node  # that, or the first of gfortran's directives that must stay next to it
    location: Location
    study: Callable[[], Conduct] = Conduct
    following: list["Step"] = field(default_factory=list)
    spot: Spot = Spot.BEFORE
    may_launch: bool = False
    preceding: list["Step"] = field(default_factory=list)

    @cached_property
    def conduct(self) -> Conduct:
        """Most statements are never asked, and so are never parsed."""
        return self.study()

    @property
    def is_active(self) -> bool:
        return self.may_launch and self.conduct.is_active


class Steps:
    def __init__(self, body: resolved.Body, judge: Judge) -> None:
        self._judge = judge
        self.all: list[Step] = []
        self.lines: set[resolved.Statement] = set()  # one-line IFs whose action is a step
        self._ends: dict[resolved.Construct | None, Step] = {}
        self._trip_ends: dict[resolved.Construct | None, Step] = {}
        self.exit = self._add(body.end, Conduct, [])
        self.entry = self._add(body.entry, Conduct, [self._sequence(body.nodes, self.exit)])
        self.all.reverse()
        for step in self.all:
            for each in step.following:
                each.preceding.append(step)

    def _add(
        self,
        node: resolved.Node,
        study: Callable[[], Conduct],
        following: list[Step],
        spot: Spot = Spot.BEFORE,
    ) -> Step:
        first = node.header if isinstance(node, resolved.Construct) else node
        self.all.append(Step(node, node, first.location, study, following, spot))
        return self.all[-1]

    def _sequence(self, nodes: list[resolved.Node], after: Step) -> Step:
        groups = [*_groups(nodes)]
        is_long = len(groups) > _LONGEST_STRETCH
        for may_launch, alike in groupby(
            reversed(groups), lambda g: not is_long or self._may_launch(g)
        ):
            stretch = [*alike]
            if not may_launch and len(stretch) > _LONGEST_STRETCH:
                after = self._add(stretch[-1][0], partial(Conduct, LONG_WORK), [after])
                continue
            for group in stretch:
                after = self._group(group, after)
        return after

    def _may_launch(self, nodes: list[resolved.Node]) -> bool:
        return any(map(self._judge.may_launch, resolved.statements_in(nodes)))

    def _group(self, group: list[resolved.Node], after: Step) -> Step:
        if any(isinstance(each, resolved.OpenMp) for each in group):
            return self._add(group[0], partial(Conduct, _OPENMP), [after])
        step = self._node(group[-1], after)
        step.node = group[0]
        return step

    def _node(self, node: resolved.Node, after: Step) -> Step:
        judge = self._judge
        if isinstance(node, resolved.Construct):
            if judge.is_followed(node):
                return self._construct(node, after)
        elif node.kind is Kind.ONE_LINE_IF and not node.source.is_long:
            if isinstance(line := node.meaning, resolved.OneLine):
                self.lines.add(node)
                action = self._node(line.action, after)
                action.location = node.location
                return self._add(node, partial(judge.of, line.construct.header), [action, after])
        elif node.kind in (Kind.RETURN, Kind.EXIT, Kind.CYCLE):
            return self._jump(node)
        step = self._add(node, partial(judge.of, node), [after])
        step.may_launch = judge.may_launch(node)
        return step

    def _jump(self, node: resolved.Statement) -> Step:
        target = node.meaning.target if isinstance(node.meaning, resolved.Leave) else None
        if node.kind is Kind.CYCLE and (end := self._trip_ends.get(target)):
            return self._add(node, end.study, end.following)
        goal = self.exit if node.kind is Kind.RETURN else self._ends.get(target)
        if goal is None:
            return self._add(node, lambda: Conduct("this statement"), [])
        return self._add(node, partial(self._judge.of, node), [goal])

    def _construct(self, construct: resolved.Construct, after: Step) -> Step:
        judge, headers = self._judge, [part.header for part in construct.parts]
        self._ends[construct] = after
        if construct.kind is Kind.DO:
            end = self._add(construct, partial(judge.of_next_trip, construct), [], Spot.TRIP_END)
            self._trip_ends[construct] = end
            start = self._add(construct, Conduct, [], Spot.TRIP_START)
            end.following += [start, after] if construct.header.meaning.expressions() else [start]
            start.following.append(self._sequence(construct.body, end))
            return self._add(construct, partial(judge.of, *headers), end.following)
        if construct.kind is Kind.DATA_REGION:
            after = self._add(construct, lambda: Conduct(is_directive=True), [after], Spot.AFTER)
        is_choice = construct.kind in (Kind.SELECT_CASE, Kind.SELECT_TYPE, Kind.SELECT_RANK)
        parts = construct.parts[is_choice:]
        starts = [self._sequence(part.body, after) for part in reversed(parts)][::-1]
        if is_choice or (construct.kind is Kind.IF and headers[-1].kind is not Kind.ELSE):
            starts.append(after)
        return self._add(construct, partial(judge.of, *headers), starts)


def reached(
    starts: Iterable[Step], onward: Callable[[Step], list[Step]], passes: Callable[[Step], bool]
) -> dict[Step, None]:
    """The steps that follow these directly, or beyond steps that pass. The nearest come first."""
    found = {each: None for start in starts for each in onward(start)}
    pending = [*found]
    for step in pending:
        new = [each for each in onward(step) if each not in found] if passes(step) else []
        found |= dict.fromkeys(new)
        pending += new
    return found


def _groups(nodes: list[resolved.Node]) -> Iterator[list[resolved.Node]]:
    """Nothing may come between the nodes of one."""
    group: list[resolved.Node] = []
    depth = awaited = 0
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        group.append(node)
        if isinstance(node, resolved.OpenMp):
            depth += node.directive.nesting
            awaited = node.directive.statements_taken
        elif node.kind is not Kind.DIRECTIVE:
            awaited -= 1
        is_hint = isinstance(node, resolved.Plain) and openmp.may_apply_to_next(node.source)
        is_open = depth > 0 or awaited > 0 or isinstance(following, resolved.OpenMp)
        if following is None or not (is_hint or is_open):
            yield group
            group, depth, awaited = [], 0, 0
