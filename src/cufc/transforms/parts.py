"""Divides the kernels of a large file into parts, each of which is compiled as a file would be.

The division follows from the code alone, so every machine makes the same object.
"""

from dataclasses import replace
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import ATOMIC_STATEMENTS, COMPOSED_ATOMICS

# In nodes of expressions, with those of inlined calls. The compilers take a second for about 2,000.
_LEAST_TO_DIVIDE, _OF_A_PART = 30_000, 8000
_OF_AN_EMPTY_KERNEL = 300
_LARGEST_JOINED = 4000  # no launch of a larger kernel is joined with another
_MOST_PARTS = 32


class _Group(NamedTuple):
    """Kernels that must be in one part."""

    kernels: list[ir.Kernel]
    weight: int


def parts_of(code: ir.DeviceCode) -> list[ir.DeviceCode]:
    """The largest comes first. Afterwards a kernel's followers are all in its own part."""
    sizes: dict[ir.Function, int] = {}
    weights = {k: _OF_AN_EMPTY_KERNEL + _size_with_calls(k.function, sizes) for k in code.kernels}
    total = sum(weights.values())
    if total < _LEAST_TO_DIVIDE:
        return [code]
    room = max(_OF_A_PART, total // _MOST_PARTS)
    parts: list[_Group] = []
    for group in _groups(weights):
        # Neighbours in the source tend to call the same procedures, and to run together.
        at = next((at for at, part in enumerate(parts) if part.weight + group.weight <= room), None)
        if at is None:
            parts.append(group)
        else:
            parts[at] = _Group(parts[at].kernels + group.kernels, parts[at].weight + group.weight)
    parts.sort(key=lambda part: -part.weight)
    return [_with_only(set(part.kernels), code) for part in parts]


def _size_with_calls(function: ir.Function, sizes: dict[ir.Function, int]) -> int:
    if function not in sizes:
        sizes[function] = size = 0  # while it is measured, in case it is recursive
        for e in trees.all_parts(function.body):
            size += _size_with_calls(e.function, sizes) if isinstance(e, ir.Call) else 1
        sizes[function] = min(size, _LEAST_TO_DIVIDE)  # no more than that is inlined
    return sizes[function]


def _groups(weights: dict[ir.Kernel, int]) -> list[_Group]:
    small = {kernel for kernel, weight in weights.items() if weight <= _LARGEST_JOINED}
    ties = [
        (kernel, follower.kernel)
        for kernel in weights
        for follower in kernel.followers
        if kernel in small and follower.kernel in small
    ]
    locking = [kernel for kernel in weights if _may_take_locks(kernel)]
    ties += [(locking[0], kernel) for kernel in locking]
    group_of = {kernel: [kernel] for kernel in weights}
    for one, other in ties:
        if group_of[one] is not group_of[other]:
            group_of[one] += group_of[other]
            group_of |= dict.fromkeys(group_of[other], group_of[one])
    groups = {id(group): group for group in group_of.values()}.values()
    return [_Group(group, sum(weights[kernel] for kernel in group)) for group in groups]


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
