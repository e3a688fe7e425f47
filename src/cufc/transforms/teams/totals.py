"""Whether a reduction's clause can be believed, where the updates have no form that is known.

A loop may name a variable in the clause and still use its running value, as a prefix sum or a
search for the place of an extreme does. A thread's own copy would give that another meaning.
"""

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.transforms.teams import flow
from cufc.transforms.teams.memory import Memory, Object

# It makes no difference how many threads give these the same value.
_IDEMPOTENT = ("max", "min", "iand", "ior", "all", "any")


def shows_order(
    total: Object, operator: str, body: Body, memory: Memory, needed: flow.Objects
) -> bool:
    """`needed` are the objects whose values outlast an iteration."""
    reached = flow.dependents(memory, body, {total}, by_tests=True, into_memory=True) - {total}
    if any(each in needed or not memory.is_own(each) for each in reached):
        return True
    if operator in _IDEMPOTENT:
        return False
    copies = flow.dependents(memory, body, {total}, by_tests=False)
    for s in trees.statements(body):
        reads = any(each.object in copies and not each.writes for each in memory.of(s))
        sets = any(each.object is total and each.writes for each in memory.of(s))
        if (sets and not reads) or (reads and isinstance(s, ir.If)):
            return True
    return False
