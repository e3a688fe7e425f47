"""Footprints without what cannot tell the iterations of a loop apart.

In a loop over `i`, `c(1, i)` and `c(k, i)` have the outline `c(?, i)`. A long body has many
footprints but few outlines, and if two outlines never meet, their footprints never do.
"""

from collections.abc import Hashable

from cufc.analysis import paths
from cufc.analysis.footprints import Footprint, Span, Step, Subscripts, is_pointer
from cufc.analysis.paths import Path
from cufc.semantics import typed
from cufc.semantics.symbols import Variable


def outline_of(footprint: Footprint, index: Variable) -> tuple[Hashable, Footprint]:
    """With a key that equal outlines share."""
    access, path = footprint.access, _blurred(footprint.path)
    # The subscripts before a pointer tell which pointer it is, so they stay.
    steps = footprint.steps
    kept = max((at for at, step in enumerate(steps) if is_pointer(step)), default=0)
    steps = [*steps[:kept], *(_of_step(step, index) for step in steps[kept:])]
    selected = ((*s.spans, s.is_section) if isinstance(s, Subscripts) else s for s in steps)
    place = *typed.names_in(access.place), len(paths.path_of(access.place))
    return (path, _blurred(access.path), place, *selected), Footprint(access, path, steps)


def _blurred(path: Path) -> Path:
    return tuple(
        paths.Subscripts("any", is_section=step.is_section)
        if isinstance(step, paths.Subscripts)
        else step
        for step in path
    )


def _of_step(step: Step, index: Variable) -> Step:
    if not isinstance(step, Subscripts):
        return step
    spans = [span if span and _moves_with(span, index) else None for span in step.spans]
    return Subscripts(spans, step.is_section)


def _moves_with(span: Span, index: Variable) -> bool:
    return any(index in end.symbols for end in span)
