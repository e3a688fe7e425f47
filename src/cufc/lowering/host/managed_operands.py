"""Lets earlier kernels end before the host reads, for a loop, managed data that they may set.

To the user a loop's subscripts and bounds are in stream order like the rest of it. The runtime
waits only if this thread has launched a kernel that stores data of such a sort.
"""

from collections.abc import Iterable

from cufc.analysis import array_syntax, paths
from cufc.ir import data_sorts, runtime
from cufc.ir.types import Memory
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Variable


def await_values(rewrite: Rewrite, exprs: Iterable[typed.Expr]) -> None:
    """For the scalars and elements in them. Those who read whole arrays wait anyway."""
    pending, sorts = [*exprs], 0
    for expr in pending:
        if expr.value is not None:
            continue
        if isinstance(expr, typed.Designator):
            pending += array_syntax.subscripts_of(expr)
            is_shared = expr.memory is not Memory.HOST and expr.memory.host_reaches
            sorts |= _sorts_at(expr) if is_shared and not expr.rank else 0
            continue
        operands = expr.children()
        if array_syntax.is_inquiry(expr) and isinstance(operands[0], typed.Designator):
            operands = [*array_syntax.subscripts_of(operands[0]), *operands[1:]]
        pending += operands
    if sorts and rewrite.runs_once:
        rewrite.call(runtime.AWAIT_STORES, f"{sorts}_8")


def await_for_assignments(rewrite: Rewrite, statements: Iterable[resolved.Statement]) -> None:
    """If they use device data. Otherwise they are the host's own code."""
    exprs = [expr for each in statements for expr in each.expressions()]
    if not all(typed.memory_of(part).host_reaches for expr in exprs for part in expr.walk()):
        await_values(rewrite, exprs)


def _sorts_at(place: typed.Designator) -> int:
    """A kernel may have been given any of these as a scalar."""
    category = place.category
    if not category:
        return data_sorts.ANYTHING
    path = paths.path_of(place)
    last = path[-2] if isinstance(path[-1], str) else path[-1]
    *around, named = paths.variables_in(path)
    if named.has(Attribute.POINTER):  # even an array's elements may be components
        return data_sorts.any_of(category)
    if not isinstance(last, Variable):
        return data_sorts.scalar(category) | data_sorts.element(category)
    if last.has(Attribute.DUMMY):
        return data_sorts.any_of(category)
    sorts = data_sorts.scalar(category)
    if last is not path[0]:
        sorts |= data_sorts.component(category, last.name)
    may_be_element = any(each.has(Attribute.DUMMY, Attribute.POINTER) for each in around)
    if not last.holder and (may_be_element or paths.has_subscripts(path)):  # as one of `blocks%n`
        sorts |= data_sorts.element(category)
    return sorts
