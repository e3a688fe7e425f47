"""Drops the results of atomics that nothing reads.

`istat = atomicadd(...)` is how Fortran calls an atomic only for its effect.
"""

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body


def drop_unused_results(body: Body) -> None:
    read: set[ir.Variable] = set()
    for s in trees.statements(body):
        is_whole = isinstance(s, ir.Assign) and isinstance(s.place, ir.Variable)
        read |= trees.variables_in(*trees.expressions(s)[is_whole:])

    def without_result(s: ir.Statement) -> Body:
        if isinstance(s, ir.Assign) and isinstance(s.place, ir.Variable):
            value = s.value.value if isinstance(s.value, ir.Convert) else s.value
            is_unused = s.place not in read and not effects.is_memory(s.place)
            if is_unused and effects.has_effect(value, Effect.ATOMIC):
                return [ir.Evaluate(value)]
        return [s]

    trees.replace_statements(body, without_result)
