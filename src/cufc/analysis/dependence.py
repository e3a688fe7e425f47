"""What the iterations of a region need from each other, and from the loops around them."""

from collections import defaultdict
from collections.abc import Collection
from itertools import takewhile

from cufc.analysis import paths
from cufc.analysis.accesses import Accesses, Mode
from cufc.analysis.captures import Captures
from cufc.analysis.definitions import Definitions
from cufc.analysis.flow import ENTRY
from cufc.analysis.paths import Path, Subscripts
from cufc.diagnostics import SourceError
from cufc.semantics import resolved
from cufc.semantics.offloads import LOWER_DEPTH

# What these read may decide anything after them: by a jump, or through the names that they declare.
_FAR_REACHING = (
    resolved.Leave, resolved.GoTo, resolved.Associations, resolved.Concurrent, resolved.Entry
)  # fmt: skip


def sources_of(code: Definitions, results: Collection[Path]) -> set[Path]:
    """The changed data whose values at the start may decide what is stored in `results`."""
    graph, deciding = code.graph, set[int]()
    pending = [node for each in results for node, access in code.touching(each) if access.changes]
    if pending:
        pending += [node for each, node in graph.numbers.items() if isinstance(each, _FAR_REACHING)]
    wanted: dict[Path, set[int]] = defaultdict(set)  # the nodes after which each value matters
    while pending:
        if (node := pending.pop()) in deciding:
            continue
        deciding.add(node)
        pending += filter(None, [graph.guards[node]])
        for access in code.at[node].accesses if node in code.at else ():
            path = access.path if paths.is_definite(access.path) else _array_in(access.path)
            if access.mode is Mode.READ and code.is_changed(path):
                pending += code.stores_seen_from(node, path, wanted[path])
    return {path for path, nodes in wanted.items() if ENTRY in nodes}


def _array_in(path: Path) -> Path:
    return tuple(takewhile(lambda step: not isinstance(step, Subscripts), path))


def is_reset(region: resolved.Offload, accesses: Accesses, path: Path) -> bool:
    """Whether an iteration may undo, between the loops, what the one before it set further in."""
    levels = [Definitions(nodes, accesses) for loop in region.loops if (nodes := loop.opening)]
    if not (changing := sum(level.is_changed(path) for level in levels)):
        return False
    body = Definitions(
        region.iteration[sum(len(loop.opening) for loop in region.loops) :], accesses
    )
    return changing + body.is_changed(path) > 1 and not body.is_always_set(path)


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


def check_openings(
    region: resolved.Offload, accesses: Accesses, captures: Captures, reduced: Collection[Path]
) -> None:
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
                is_read = access.mode is Mode.READ
                if is_read and is_changed and captures.is_reached_in_place(access.place):
                    message = f"'{text}' is read between loops that also change it"
                    raise SourceError(access.place.location, message, LOWER_DEPTH)
