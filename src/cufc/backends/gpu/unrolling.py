"""Limits the unrolling in a body that has very many loops.

NVRTC unrolls a small loop four times, and ptxas does so again. The time of ptxas grows with the
square of the code that results, which it takes as a whole even where that is cut into pieces.
"""

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body

_MOST_LEFT_ALONE = 100  # loops in one body
_MOST_COPIES = 800  # of their bodies, all together
_MOST_SHORT_TRIPS = 8  # unrolled, such a loop leaves no branch
_LARGEST_UNROLLED = 150  # in nodes of expressions


def limits_in(body: Body, is_seldom_run: bool) -> dict[ir.Target, int]:
    """How many trips of each loop to take at once. NVRTC chooses for those that are absent."""
    loops = _long_loops(body)
    if len(loops) <= _MOST_LEFT_ALONE:
        return {}
    room = 1 if is_seldom_run else _MOST_COPIES // len(loops)
    most = 4 if room >= 4 else 2 if room >= 2 else 1
    return {loop.target: most if _is_small(loop) else 1 for loop in loops}


def _long_loops(body: Body) -> list[ir.For | ir.Block]:
    constructs = (s for s in trees.statements(body) if isinstance(s, ir.For | ir.Block))
    return [s for s in constructs if trees.is_loop(s) and not _is_short(s)]


def _is_short(loop: ir.For | ir.Block) -> bool:
    trips = trees.constant_trips(loop)
    return trips is not None and trips <= _MOST_SHORT_TRIPS


def _is_small(loop: ir.For | ir.Block) -> bool:
    return trees.size(loop.body) <= _LARGEST_UNROLLED and not _long_loops(loop.body)
