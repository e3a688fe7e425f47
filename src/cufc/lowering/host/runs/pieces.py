"""Which of the regions of one compute construct may be launched right after which."""

from dataclasses import dataclass, field

from cufc.semantics import resolved
from cufc.syntax.kinds import Kind

_Last = resolved.Offload | None  # None if the construct has launched nothing yet


@dataclass
class Order:
    firsts: list[resolved.Offload] = field(default_factory=list)
    pairs: list[tuple[resolved.Offload, resolved.Offload]] = field(default_factory=list)
    lasts: list[resolved.Offload] = field(default_factory=list)


def order_within(node: resolved.Node) -> Order:
    order = Order()
    order.lasts += filter(None, _after([node], [None], order))
    return order


def _after(nodes: list[resolved.Node], lasts: list[_Last], order: Order) -> list[_Last]:
    """A loop counts for one trip."""
    for node in nodes:
        node = node if isinstance(node, resolved.Construct) else node.meaning
        node = node.construct if isinstance(node, resolved.OneLine) else node
        if isinstance(node, resolved.Offload):
            order.firsts += [node] if None in lasts else []
            order.pairs += [(each, node) for each in lasts if each]
            lasts = [node]
        elif isinstance(node, resolved.Construct):
            is_choice = node.kind in (Kind.IF, Kind.ONE_LINE_IF, Kind.SELECT_CASE)
            parts = node.parts if is_choice else node.parts[:1]
            ends = [each for part in parts for each in _after(part.body, lasts, order)]
            may_skip = is_choice and parts[-1].header.kind is not Kind.ELSE
            lasts = [*dict.fromkeys(ends + lasts if may_skip else ends)]
    return lasts
