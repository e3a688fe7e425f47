"""Finds the launch from which on all is set that a later one reads of an array.

Regions are spelled out as the loops that they stand for, and `coverage` follows those.
"""

from collections import defaultdict
from dataclasses import replace

from cufc.analysis import coverage, paths
from cufc.analysis.accesses import Accesses, Mode
from cufc.ir.types import Memory
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.nodes import Action, Compute
from cufc.semantics.symbols import Procedure, Variable
from cufc.syntax import tree
from cufc.syntax.kinds import Kind

_MOST_NODES = 12  # from the one to the other
# For each statement, the bodies that it lies in, from the inside out, with its place in each.
Lists = dict[resolved.Statement, list[tuple[list[resolved.Node], int]]]


def lists_of(nodes: list[resolved.Node]) -> Lists:
    found: Lists = defaultdict(list)
    bodies = [nodes, *(part.body for each in resolved.constructs_in(nodes) for part in each.parts)]
    for body in reversed(bodies):
        for at, node in enumerate(body):
            for statement in resolved.statements_in([node]):
                found[statement].append((body, at))
    return found


def start_of_fresh_values(
    reader: resolved.Statement, array: Variable, lists: Lists, accesses: Accesses
) -> resolved.Statement | None:
    """It lies on every way to `reader`, which reads no value from before it."""
    for body, last in lists.get(reader, ()):
        for first in range(last, max(last - _MOST_NODES, -1), -1):
            start, stretch = _start_of(body[first]), body[first : last + 1]
            if start and start is not reader and _changes(body[first], array, accesses):
                if not resolved.labels_in(stretch) and _sets_what_it_reads(
                    stretch, array, accesses
                ):
                    return start
    return None


def _start_of(node: resolved.Node) -> resolved.Statement | None:
    """None for a loop, whose header also runs between its trips."""
    if isinstance(node, resolved.Construct):
        return node.header if node.kind is Kind.COMPUTE_REGION else None
    return node if isinstance(node, resolved.Offload | resolved.Assignment) else None


def _changes(node: resolved.Node, array: Variable, accesses: Accesses) -> bool:
    found = (a for each in resolved.statements_in([node]) for a in accesses.of(each).accesses)
    return any(each.changes and each.path[0] is array for each in found)


def _sets_what_it_reads(nodes: list[resolved.Node], array: Variable, accesses: Accesses) -> bool:
    statements = [*resolved.statements_in(nodes)]
    if not all(_is_plain(each, array, accesses) for each in statements):
        return False
    regions = (each for each in statements if isinstance(each, resolved.Offload))
    if len({each.rules.shares_scalars for each in regions}) > 1:  # a bound may have two copies
        return False
    spelled = _spelled(nodes)
    return _keeps_bounds(spelled, accesses) and coverage.sets_what_it_reads(
        array, spelled, accesses
    )


def _is_plain(statement: resolved.Statement, array: Variable, accesses: Accesses) -> bool:
    """Whether it does only what it says, to the one copy of the array that the launches use."""
    if isinstance(statement, Compute):
        task, own = statement.queueing.task, [c for c in statement.data if not c.place.rank]
        own += [each for each in statement.data if paths.path_of(each.place)[0] is array]
        may_go_elsewhere = statement.condition or statement.on_host or (task and task.device)
        return not may_go_elsewhere and all(e.action in (Action.PRESENT, Action.COPY) for e in own)
    effects = accesses.of(statement)
    if isinstance(statement, resolved.Offload):
        return not (statement.is_numbered or statement.is_over_gangs)
    if isinstance(statement.meaning, resolved.Directive | resolved.GoTo | resolved.Other):
        return False
    if statement.kind is Kind.ENTRY or not all(map(_changes_nothing_else, effects.calls)):
        return False
    return array.memory is Memory.DEVICE or all(e.path[0] is not array for e in effects.accesses)


def _changes_nothing_else(callee: Procedure | None) -> bool:
    if callee and callee.parent.origin == "runtime":
        return callee.name.endswith("synchronize")
    return bool(callee and callee.is_pure)


def _keeps_bounds(nodes: list[resolved.Node], accesses: Accesses) -> bool:
    """`coverage` takes an inquiry or a volatile variable to give the same each time."""
    found = [a for each in resolved.statements_in(nodes) for a in accesses.of(each).accesses]
    asked = {each.path[0] for each in found if each.mode is Mode.NAME}
    return not any(
        paths.root_of(each.path).has(Attribute.VOLATILE)
        or (each.path[0] in asked and each.mode in (Mode.POINT, Mode.WRITE))
        for each in found
    )


def _spelled(nodes: list[resolved.Node]) -> list[resolved.Node]:
    found: list[resolved.Node] = []
    for node in nodes:
        if isinstance(node, resolved.Offload):
            found += _loops_of(node)
        elif not isinstance(node, resolved.Construct):
            found.append(node)
        elif node.kind is Kind.COMPUTE_REGION:
            found += _spelled(node.body)
        else:
            parts = [replace(part, body=_spelled(part.body)) for part in node.parts]
            found.append(replace(node, parts=parts))
    return found


def _loops_of(region: resolved.Offload) -> list[resolved.Node]:
    nodes = region.iteration
    for loop in reversed(region.loops):
        index = loop.index
        syntax = tree.generated(index.name, index.location)
        named = typed.VariableRef(syntax, index.type, 0, Memory.HOST, index)
        header = resolved.CountedDo(region.source, region.inner, named, loop.limits)
        part = resolved.Part(header, region.inner, nodes)
        nodes = [resolved.Construct(Kind.DO, "", None, parts=[part])]
    return nodes
