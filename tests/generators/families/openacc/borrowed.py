"""The kernel loops and array statements of CUDA Fortran's families, in regions over host data."""

import re
from dataclasses import replace

from generators.families import array_statements, kernel_loops

_ATTRIBUTES = re.compile(r"attributes\([\w,]+\) |, device\b")


def _without_cuda(procedure):
    """Its data is then mapped implicitly, and what it calls is implicitly a routine."""
    parts = {
        name: [_ATTRIBUTES.sub("", line) for line in getattr(procedure, name)]
        for name in ("lines", "specification", "siblings")
    }
    return replace(procedure, **parts)


class _KernelsNest(kernel_loops.Nest):
    """Nothing is declared independent, so every scalar must end as it does in the serial loop."""

    keeps_indices = False

    def makers(self, body):
        # DO CONCURRENT does declare that, so a reduction without its clause would be a fault.
        return [body.store, body.block] if self.is_concurrent else super().makers(body)

    def offloaded(self, clauses, body):
        clauses = clauses.replace(" reduce(", " reduction(")
        if clauses or self.dice.chance(0.4):
            return [f"!$acc kernels loop{clauses}", *body]
        return ["!$acc kernels", *body, "!$acc end kernels"]


def write_scalars(dice):
    procedure = kernel_loops.write(dice, _KernelsNest)
    return procedure if dice.chance(0.15) else _without_cuda(procedure)


def write_array_syntax(dice):
    statements, tested, meaning = array_statements.Statements(dice), [], []
    for _ in range(dice.pick(1, 1, 2)):
        shape = statements.shape(dice.pick(1, 2))
        lines, twin = (
            statements.assignment(shape, 2) if dice.chance(0.6) else statements.where(shape)
        )
        tested += lines
        meaning += twin
    construct = dice.pick(*["kernels"] * 4, "serial", "parallel num_gangs(1)")
    # The pointer `p` is a reversed view of `a`, which no implicit clause would map.
    region = [f"!$acc {construct} copy(a)", *tested, f"!$acc end {construct.split()[0]}"]
    return _without_cuda(array_statements.procedure(dice, region, meaning))
