"""Chooses the grid and the block of `kernel.forall`."""

import operator
from functools import lru_cache
from typing import Any

import numpy as np

Extents = tuple[int, ...]

_MOST_THREADS = 256  # each of so many can have all the registers that a thread may
_WIDEST_ROW = 128  # of a block that has more than one
_LARGEST_BLOCK = (1024, 1024, 64)
_LARGEST_GRID = ((1 << 31) - 1, 65535, 65535)


def counts_in(shape: Any) -> Extents:
    try:
        counts = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise TypeError(f"forall takes an integer or a shape, not {shape!r}") from None
    if not 1 <= len(counts) <= 3 or min(counts) < 0:
        raise ValueError(f"forall takes one to three counts, none negative, not {shape!r}")
    return (*counts, 1, 1)[:3]


@lru_cache
def covering(counts: Extents, launch_bound: int, cluster: Extents) -> tuple[Extents, Extents]:
    """A grid of whole clusters, and a block, with at least `counts` threads along each axis."""
    most = min(launch_bound, _MOST_THREADS)
    # Along a long y or z, only a deep block keeps the grid within its limit.
    block = [_power_of_two(_divided_up(n, m)) for n, m in zip(counts, _LARGEST_GRID, strict=True)]
    limits = (_WIDEST_ROW if counts[1] * counts[2] > 1 else most, *_LARGEST_BLOCK[1:])
    for axis, limit in enumerate(limits):
        while block[axis] < min(counts[axis], limit) and 2 * block[0] * block[1] * block[2] <= most:
            block[axis] *= 2
    axes = zip(counts, block, cluster, strict=True)
    grid = tuple(_divided_up(count, threads * blocks) * blocks for count, threads, blocks in axes)
    is_too_large = any(map(operator.gt, (*grid, *block), _LARGEST_GRID + _LARGEST_BLOCK))
    if is_too_large or block[0] * block[1] * block[2] > most:
        raise ValueError(f"no launch of this kernel has {counts} threads")
    return grid, tuple(block)


def _divided_up(count: int, size: int) -> int:
    return -(-count // size)


def _power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()
