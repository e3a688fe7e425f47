"""What the iterations of a region need from each other, and from the loops around them."""

from collections.abc import Collection

from cufc.analysis import paths
from cufc.analysis.accesses import Accesses, Mode
from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.paths import Path
from cufc.diagnostics import SourceError
from cufc.ir.types import Memory
from cufc.semantics import resolved
from cufc.semantics.offloads import LOWER_DEPTH


def reaches(code: Definitions, source: Path, results: Collection[Path]) -> bool:
    """Whether the value of `source` may decide what is stored in one of `results`."""
    graph, decided, pending = code.graph, set[int](), [source]
    guarded: dict[int | None, list[int]] = {}
    for node, guard in enumerate(graph.guards):
        guarded.setdefault(guard, []).append(node)
    while pending:
        nodes = [node for node, access in code.touching(pending.pop()) if access.mode is Mode.READ]
        for node in nodes:
            if node in decided:
                continue
            decided.add(node)
            nodes += guarded.get(node, [])
            statement = graph.statements[node]
            if isinstance(statement, resolved.Leave | resolved.GoTo):
                nodes += graph.numbers.values()
            elif isinstance(
                statement, resolved.Associations | resolved.Concurrent | resolved.Entry
            ):
                nodes += graph.reached_from([node], set())  # what it declares takes the value on
            for access in code.at[node].accesses if node in code.at else ():
                if access.changes and any(paths.overlap(access.path, each) for each in results):
                    return True
                if access.changes or access.mode is Mode.POINT:
                    pending.append(access.path)
    return False


def check_bounds(
    region: resolved.Offload, code: Definitions, accesses: Accesses, captures: Captures
) -> None:
    """The host evaluates the bounds of every mapped loop once, before the launch."""
    for loop in region.loops[1:]:
        for limit in loop.limits.expressions():
            for access in accesses.of_expression(limit).accesses:
                is_inside = captures.is_inside(paths.root_of(access.path))
                if is_inside or (access.mode is Mode.READ and code.is_changed(access.path)):
                    message = (
                        f"the bounds of this loop depend on '{access.place.syntax.text}', "
                        "so it cannot be mapped to threads"
                    )
                    raise SourceError(loop.index.location, message, LOWER_DEPTH)


def check_openings(region: resolved.Offload, accesses: Accesses, reduced: Collection[Path]) -> None:
    """Each iteration must find between the loops the values that one pass would have left."""
    for depth, loop in enumerate(region.loops, 1):
        if not loop.opening:
            continue
        before = sum(len(each.opening) for each in region.loops[:depth])
        within = Definitions(region.iteration[before:], accesses)
        for statement in resolved.statements_in(loop.opening):
            for access in accesses.of(statement).accesses:
                text, is_changed = access.place.syntax.text, within.is_changed(access.path)
                is_carried = is_changed and within.reads_earlier_value(access.path)
                if access.changes and (is_carried or access.path in reduced):
                    message = (
                        f"'{text}' is set between the loops of this nest, and carries a value on"
                    )
                    raise SourceError(access.place.location, message, LOWER_DEPTH)
                if (
                    access.mode is Mode.READ
                    and access.place.memory is not Memory.HOST
                    and is_changed
                ):
                    message = f"'{text}' is read between loops that also change it"
                    raise SourceError(access.place.location, message, LOWER_DEPTH)
