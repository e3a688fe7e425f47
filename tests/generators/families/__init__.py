"""Each family writes a Procedure from a seed."""

from collections.abc import Callable
from typing import NamedTuple

from generators.families import (
    aliasing,
    arguments,
    arithmetic,
    array_intrinsics,
    array_reductions,
    array_statements,
    constants,
    defined_assignment,
    dispatch,
    elemental_intrinsics,
    extreme_complex,
    filled_rows,
    implicit_variables,
    indirect_effects,
    kernel_loops,
    loop_limits,
    matrix_products,
    ordered_sweeps,
    overlapping_values,
    running_totals,
    scattered_pointers,
    shadowing,
    side_effects,
    strings,
    two_names,
)
from generators.families.offloading.catalogue import WRITERS_AND_FLAGS as OFFLOADING
from generators.families.steps.catalogue import WRITERS_AND_FLAGS as STEPS


class Family(NamedTuple):
    write: Callable
    weight: int  # its share of a long run
    is_for_one_thread: bool = True
    flags: tuple[str, ...] = ()


FAMILIES = {
    "aliasing": Family(aliasing.write, 4),
    "arguments": Family(arguments.write, 3),
    "arithmetic": Family(arithmetic.write, 1),
    "array_intrinsics": Family(array_intrinsics.write, 3),
    "array_reductions": Family(array_reductions.write, 1, is_for_one_thread=False),
    "array_statements": Family(array_statements.write, 2, is_for_one_thread=False),
    "constants": Family(constants.write, 1),
    "defined_assignment": Family(defined_assignment.write, 1),
    "device_reductions": Family(array_intrinsics.write_for_device_arrays, 1),
    "dispatch": Family(dispatch.write, 1),
    "elemental_intrinsics": Family(elemental_intrinsics.write, 3),
    "extreme_complex": Family(extreme_complex.write, 1),
    "implicit_variables": Family(implicit_variables.write, 1),
    "indirect_effects": Family(indirect_effects.write, 1),
    "kernel_loops": Family(kernel_loops.write, 5, is_for_one_thread=False),
    "loop_limits": Family(loop_limits.write, 1, is_for_one_thread=False),
    "matrix_products": Family(matrix_products.write, 1, is_for_one_thread=False),
    "overlapping_values": Family(overlapping_values.write, 1),
    "scattered_pointers": Family(scattered_pointers.write, 1),
    "shadowing": Family(shadowing.write, 1),
    "side_effects": Family(side_effects.write, 1),
    "strings": Family(strings.write, 1),
    "two_names": Family(two_names.write, 1, is_for_one_thread=False),
    "ordered_sweeps": Family(ordered_sweeps.write, 1, is_for_one_thread=False),
    "filled_rows": Family(filled_rows.write, 1, is_for_one_thread=False, flags=("-O2",)),
    # On fibers the CPU runs the form that a GPU's teams do.
    "running_totals": Family(running_totals.write, 1, False, ("-O1", "-acc", "-cpu=fibers")),
}
FAMILIES |= {
    name: Family(write, 1, is_for_one_thread=False, flags=flags)
    for name, (write, flags) in (OFFLOADING | STEPS).items()
}
