"""Finds what is the same for all the threads of a block that reach it.

A load from one address is uniform: between barriers no thread may count on another's stores, so
all may be taken to load at the same moment.
"""

from cufc.backends.cpu.passes import collectives, scopes
from cufc.backends.cpu.passes.code import Code
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import NEEDS_THREAD
from cufc.ir.trees import Body


class Uniformity:
    def __init__(self, code: Code) -> None:
        self.variables = code.registers()  # of the thread's own, those that are uniform
        self.divergent: set[ir.Target] = set()  # constructs that threads leave at different times
        self._given = code.given
        self._homes = scopes.homes(code.body)
        self._depths: dict[ir.Target, int] = {}
        size = None
        while size != (size := (len(self.variables), len(self.divergent))):
            self._visit(code.body, 0, 0)

    def holds(self, *expressions: ir.Expr) -> bool:
        return not any(map(self._varies, trees.parts(*expressions)))

    def _varies(self, e: ir.Expr) -> bool:
        if isinstance(e, ir.Variable):
            is_own = not (e in self._given or effects.is_common(e))
            return e.volatile or (is_own and e not in self.variables)
        if isinstance(e, ir.Builtin):
            return e.name == "threadIdx"
        return effects.acts(e) or effects.has_effect(e, NEEDS_THREAD)

    def _visit(self, body: Body, depth: int, parted: int) -> None:
        """`parted` is the depth of the innermost body that only some threads may enter."""
        for s in body:
            call = collectives.made_by(s)
            is_count = call is not None and call.name in collectives.COUNTING
            place = effects.defined_by(s)
            varies = not (is_count or self.holds(*trees.expressions(s)))
            if isinstance(s, ir.For | ir.Block):
                self._depths[s.target] = depth + 1
                self.divergent |= {s.target} if varies else set()
                varies = s.target in self.divergent
            elif isinstance(s, ir.Jump) and parted > self._depths[s.target]:
                self.divergent.add(s.target)
            if isinstance(place, ir.Variable) and (varies or parted > self._homes.get(place, 0)):
                self.variables.discard(place)
            for inner in trees.bodies(s):
                self._visit(inner, depth + 1, depth + 1 if varies else parted)
