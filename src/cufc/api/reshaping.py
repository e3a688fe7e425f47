"""The arithmetic of reshaping. NumPy's would read the memory whenever it found no view."""

import math
import operator
from collections.abc import Iterable

Extents = tuple[int, ...]


def completed(shape: Iterable[int], size: int) -> Extents:
    """With a number in the place of a -1."""
    given = tuple(map(operator.index, shape))
    known = math.prod(n for n in given if n != -1)
    extents = tuple(size // known if n == -1 and known else n for n in given)
    if given.count(-1) > 1 or min(extents, default=0) < 0 or math.prod(extents) != size:
        raise ValueError(f"cannot reshape {size} elements to {given}")
    return extents


def may_mean_c_order(shape: Extents, strides: Extents, wanted: Extents) -> bool:
    """Whether the last index is faster in memory than the first, and axes are joined or split."""
    steps = [abs(stride) for extent, stride in zip(shape, strides, strict=True) if extent > 1]
    keeps_axes = [n for n in shape if n > 1] == [n for n in wanted if n > 1]
    return not keeps_axes and steps[-1] < steps[0]


def strides_of_view(shape: Extents, strides: Extents, wanted: Extents) -> Extents | None:
    """That give the same elements in Fortran's order, if any do. There are at least two."""
    runs: list[tuple[int, int]] = []  # of evenly spaced elements: their count and their stride
    for extent, stride in zip(shape, strides, strict=True):
        if runs and stride == math.prod(runs[-1]):
            runs[-1] = runs[-1][0] * extent, runs[-1][1]
        elif extent != 1:
            runs.append((extent, stride))
    found, (left, step) = [], runs.pop(0)
    for extent in wanted:
        if left == 1 and runs:
            left, step = runs.pop(0)
        if left % extent:
            return None
        found.append(step)
        left, step = left // extent, step * extent
    return tuple(found)
