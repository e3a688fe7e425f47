"""Refuses a `nowait` directive whose thread would wait for an event that it must fulfil itself.

The host waits for the host tasks that a directive depends on, where OpenMP lets it go on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cufc.diagnostics import SourceError
from cufc.semantics import resolved
from cufc.semantics.directives.nodes import DataDirective, Use
from cufc.syntax import openmp
from cufc.syntax.kinds import Kind

_Branches = tuple[resolved.Part, ...]
_Blocks = tuple[resolved.OpenMp, ...]
_Dependences = set[tuple[str, bool]]  # the text of each item, and whether it is written


@dataclass
class _Event:
    """One that no statement has named since its task was made."""

    blocks: _Blocks  # of the host's OpenMP, around that task
    branches: _Branches
    dependences: _Dependences  # of that task, and of those that follow it
    waiters: list[tuple[DataDirective, _Branches]] = field(default_factory=list)

    def holds_up(self, dependences: _Dependences, blocks: _Blocks) -> bool:
        return blocks == self.blocks and any(
            (item, True) in self.dependences or (writes and (item, False) in self.dependences)
            for item, writes in dependences
        )


def refuse_endless_waits(body: list[resolved.Node]) -> None:
    events: dict[str, _Event] = {}
    for statement, blocks, branches in _with_blocks(body):
        if isinstance(statement, resolved.OpenMp):
            listed = openmp.dependences(statement.directive)
            dependences = {(item, kind != "in") for kind, item in listed if kind != "depobj"}
            for event in events.values():
                if event.holds_up(dependences, blocks):
                    event.dependences |= dependences
            for name in dict(statement.directive.clauses).get("detach", []):
                events[name] = _Event(blocks, branches, dependences)
        elif isinstance(statement, DataDirective):
            for event in events.values():
                is_sure = _starts_with(branches, event.branches)
                if is_sure and event.holds_up(_deferred_after(statement), blocks):
                    event.waiters.append((statement, branches))
        elif events:
            for name in events.keys() & statement.source.names():
                _check_first_use(name, events.pop(name), statement, blocks, branches)


def _check_first_use(
    name: str, event: _Event, use: resolved.Statement, blocks: _Blocks, branches: _Branches
) -> None:
    if use.kind is not Kind.CALL or not _starts_with(blocks, event.blocks):
        return
    for waiter, own in event.waiters:
        if _starts_with(own, branches):
            raise SourceError(
                waiter.location,
                f"cufc does not support 'nowait' on a directive that depends on the task with "
                f"'detach({name})', whose event is not passed on until line {use.location.line}",
                "put it between '!$omp task' with its 'depend' clauses and '!$omp end task', and "
                "drop 'nowait'. List the data that it maps as 'shared' there",
            )


def _deferred_after(directive: DataDirective) -> _Dependences:
    task = directive.queueing.task
    if not (task and directive.queueing.is_async):
        return set()
    return {
        ("".join(place.syntax.text.lower().split()), use is Use.WRITES)
        for use, place in task.dependences
        if place
    }


def _starts_with(path: tuple[object, ...], start: tuple[object, ...]) -> bool:
    return path[: len(start)] == start


def _with_blocks(
    body: list[resolved.Node],
) -> Iterator[tuple[resolved.Statement, _Blocks, _Branches]]:
    """Only the blocks count that choose a thread or make a task."""
    blocks: _Blocks = ()
    for statement, branches in _with_branches(body, ()):
        yield statement, blocks, branches
        if not isinstance(statement, resolved.OpenMp):
            continue
        directive = statement.directive
        if directive.names[:1] == ["section"]:
            blocks = (*blocks[:-1], statement)
        elif directive.is_sections or _chooses_thread(directive):
            blocks = blocks[:-1] if directive.is_end else (*blocks, statement)


def _chooses_thread(directive: openmp.Directive) -> bool:
    name = "".join(directive.names[:1])
    return not directive.is_loop and name in ("parallel", "single", "master", "masked", "task")


def _with_branches(
    body: list[resolved.Node], branches: _Branches
) -> Iterator[tuple[resolved.Statement, _Branches]]:
    for node in body:
        construct = node.construct if isinstance(node, resolved.OneLine) else node
        if isinstance(construct, resolved.Statement):
            yield construct, branches
            continue
        is_branch = construct.kind not in (Kind.DO, Kind.BLOCK, Kind.ASSOCIATE, Kind.DATA_REGION)
        for part in construct.parts:
            yield part.header, branches
            yield from _with_branches(part.body, (*branches, part) if is_branch else branches)
