"""Finds that nearby iterations of DO CONCURRENT store to one element.

do concurrent (i = 1:n)
  flux(i) = ...
  flux(i + 1) = ...             which is the next iteration's `flux(i)`
"""

from itertools import combinations_with_replacement

from cufc.analysis.accesses import Access, Accesses
from cufc.analysis.footprints import Footprint, Footprints, Span, Subscripts, counters_of
from cufc.ir.polynomials import number
from cufc.semantics import resolved
from cufc.semantics.symbols import Variable

_MOST_STEPS_APART = 8


def slide_over_each_other(
    stores: list[Access], loop: resolved.Construct, accesses: Accesses
) -> bool:
    wanted = {id(each) for each in stores if each.place.rank or len(stores) > 1}
    for index, limits in counters_of(loop.header) if wanted else ():
        step = limits.step.value if limits.step else 1
        if not isinstance(step, int):
            continue
        footprints = Footprints(index, loop.body, accesses).all
        distinct = {e.access.path: e for e in footprints if id(e.access) in wanted}
        for one, other in combinations_with_replacement(distinct.values(), 2):
            shifts = range(-_MOST_STEPS_APART * step, (_MOST_STEPS_APART + 1) * step, step or 1)
            if any(_meet(one, other, index, shift) for shift in shifts if shift):
                return True
    return False


def _meet(one: Footprint, other: Footprint, index: Variable, shift: int) -> bool:
    """If the index has `shift` more for `other`. Stores that it does not move never count."""
    moves = False
    for mine, theirs in zip(one.steps, other.steps, strict=False):
        if not (isinstance(mine, Subscripts) and isinstance(theirs, Subscripts)):
            if mine != theirs:
                return False
            continue
        for x, y in zip(mine.spans, theirs.spans, strict=False):
            if x and y and index in x.least.symbols | y.least.symbols:
                if not _surely_overlap(x, y, index, shift):
                    return False
                moves = True
            elif x and y and ((x.least - y.most).is_positive or (y.least - x.most).is_positive):
                return False
    return moves


def _surely_overlap(one: Span, other: Span, index: Variable, shift: int) -> bool:
    slope, _ = other.least.linear_in(index) or (None, None)
    if slope is None:
        return False
    moved = slope * number(shift)
    gaps = (one.most - other.least - moved, other.most + moved - one.least)
    return all(each.constant is not None and each.constant >= 0 for each in gaps)
