"""Finds the arguments that a kernel may store through. Threads cannot race on other memory."""

from collections import Counter

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import Pointer, Storage

_NEW_MEMORY = ("dynamic_shared", "reserve")


def written_addresses(kernel: ir.Function, given: list[ir.Variable]) -> list[ir.Variable] | None:
    """Those of `given`, or None if it may store through an address from elsewhere."""
    body = [s for function in trees.reachable(kernel) for s in function.body]
    parts = list(trees.all_parts(body))
    if any(map(_is_foreign_address, parts)):
        return None
    places = filter(None, map(effects.defined_by, trees.statements(body)))
    touched = [*map(effects.container, places), *effects.exposed(body)]
    changed = {id(effects.base_of(e)) for e in touched}
    uses, loads = Counter(map(id, parts)), Counter(id(effects.base_of(e)) for e in parts)
    loops = (s for s in body if isinstance(s, ir.ParallelLoop))
    changed |= {id(each.result) for loop in loops for each in loop.reductions}
    return [
        each
        for each in given
        if isinstance(each.type, Pointer) and not each.read_only
        if id(each) in changed or uses[id(each)] > loads[id(each)]
    ]


def _is_foreign_address(e: ir.Expr) -> bool:
    if not isinstance(e.type, Pointer):
        return False
    if isinstance(e, ir.Convert):
        return not isinstance(e.value.type, Pointer | Storage)
    if isinstance(e, ir.Intrinsic):
        return e.name not in _NEW_MEMORY
    return isinstance(e, ir.Member | ir.Element | ir.Dereference)
