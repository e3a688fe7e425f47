"""Divides the kernels of a large file into parts, each of which is compiled as a file would be.

Where a part is large all the same, its general variants for the GPU are compiled beside the rest.
The division follows from the code alone, so every machine makes the same object.
"""

import math
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import ATOMIC_STATEMENTS, COMPOSED_ATOMICS
from cufc.transforms.effort import effort_of

# Efforts, with those of inlined calls. The compilers take a second for about 3,000.
_LEAST_TO_DIVIDE, _OF_A_PART = 40_000, 12_000
_LEAST_WITH_VARIANTS_APART = 5000
_MOST_INLINED = 30_000
_OF_AN_EMPTY_KERNEL = 300
_LARGEST_JOINED = 8000  # no launch of a larger kernel is joined with another
_MOST_OF_FOLLOWERS = 60_000  # a longer run is cut, and loses a fusion there
_MOST_PARTS = 32


class _Group(NamedTuple):
    """Kernels that must be in one part."""

    kernels: list[ir.Kernel]
    weight: int

    def joined_with(self, other: "_Group") -> "_Group":
        return _Group(self.kernels + other.kernels, self.weight + other.weight)


def parts_of(code: ir.DeviceCode) -> list[ir.DeviceCode]:
    """The largest comes first. Afterwards a kernel's followers are all in its own part."""
    efforts: dict[ir.Function, int] = {}
    weights = {
        k: _OF_AN_EMPTY_KERNEL + _effort_with_calls(k.function, efforts) for k in code.kernels
    }
    total = sum(weights.values())
    if total < _LEAST_TO_DIVIDE:
        return [replace(code, has_variants_apart=total >= _LEAST_WITH_VARIANTS_APART)]
    room = max(_OF_A_PART, total // _MOST_PARTS)
    parts: list[_Group] = []
    for group in _groups(weights):
        at = next((at for at, part in enumerate(parts) if part.weight + group.weight <= room), None)
        if at is None:
            parts.append(group)
        else:
            parts[at] = parts[at].joined_with(group)
    parts.sort(key=lambda part: -part.weight)
    return [
        replace(_with_only(set(part.kernels), code), has_variants_apart=part.weight > 2 * room)
        for part in parts
    ]


def _effort_with_calls(function: ir.Function, efforts: dict[ir.Function, int]) -> int:
    if function not in efforts:
        efforts[function] = 0  # while it is measured, in case it is recursive
        inlined = sum([_effort_with_calls(each, efforts) for each in trees.callees(function.body)])
        efforts[function] = effort_of(function.body) + min(inlined, _MOST_INLINED)
    return efforts[function]


def _groups(weights: dict[ir.Kernel, int]) -> list[_Group]:
    group_of = {kernel: _Group([kernel], weight) for kernel, weight in weights.items()}

    def join(one: ir.Kernel, other: ir.Kernel, most: float) -> None:
        first, second = group_of[one], group_of[other]
        if first is not second and first.weight + second.weight <= most:
            group_of.update(dict.fromkeys((both := first.joined_with(second)).kernels, both))

    for one, other in pairwise(filter(_may_take_locks, weights)):
        join(one, other, math.inf)
    small = {kernel for kernel, weight in weights.items() if weight <= _LARGEST_JOINED}
    ties = [
        (distance, kernel, follower.kernel)
        for kernel in weights
        for distance, follower in enumerate(kernel.followers)
        if kernel in small and follower.kernel in small
    ]
    for _, one, other in sorted(ties, key=lambda tie: tie[0]):
        join(one, other, _MOST_OF_FOLLOWERS)
    return [*{id(group): group for group in group_of.values()}.values()]


def _may_take_locks(kernel: ir.Kernel) -> bool:
    """Atomic updates of complex numbers do, and each part has its own locks."""
    return any(
        isinstance(e, ir.Intrinsic)
        and (e.name in COMPOSED_ATOMICS or e.name in ATOMIC_STATEMENTS)
        and any(getattr(each.type, "category", "") == "complex" for each in (e, *e.arguments))
        for function in trees.reachable(kernel.function)
        for e in trees.all_parts(function.body)
    )


def _with_only(kernels: set[ir.Kernel], code: ir.DeviceCode) -> ir.DeviceCode:
    for kernel in kernels:
        kernel.followers = [each for each in kernel.followers if each.kernel in kernels]
    called = set(trees.reachable(*(kernel.function for kernel in kernels)))
    return replace(
        code,
        functions=[function for function in code.functions if function in called],
        kernels=[kernel for kernel in code.kernels if kernel in kernels],
    )
