"""Whether a kernel loop can tell that its launch has given one of its loops a single thread.

A GPU runs that loop in order, and a sweep may count on it.
"""

from cufc.backends.facts import Facts
from cufc.ir import device as ir


def may_carry_values(kernel: ir.Kernel, facts: Facts) -> bool:
    """False only if the iterations of each such loop print nothing, and store to their own data."""
    nest = kernel.loop
    if not (nest and nest.ordered):
        return False
    if facts.prints:
        return True
    from cufc.transforms.teams.independence import may_meet  # few files need it
    from cufc.transforms.teams.memory import Memory, objects_of

    return may_meet(nest, Memory(nest.body, objects_of(kernel, facts.stores_addresses)))


def may_need_nest_order(kernel: ir.Kernel, facts: Facts) -> bool:
    """With one thread for each of two loops, it also counts which of them is the outer."""
    return bool(kernel.loop and len(kernel.loop.ordered) > 1) and may_carry_values(kernel, facts)
