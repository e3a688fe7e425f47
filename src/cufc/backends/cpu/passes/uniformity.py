"""Finds what is the same for all the threads of a block that reach it.

A load from one address is uniform: between barriers no thread may count on another's stores, so
all may be taken to load at the same moment. Where the block runs a warp at a time, it is enough
that a value is the same for the warp, if it is used only there.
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
        self._given, self._warps = code.given, code.warps
        self._homes = scopes.homes(code.body)
        self._depths: dict[ir.Target, int] = {}
        size = None
        while size != (size := (len(self.variables), len(self.divergent))):
            self._visit(code.body, 0, 0, False)

    def holds(self, *expressions: ir.Expr) -> bool:
        return not any(map(self._varies, trees.parts(*expressions)))

    def _varies(self, e: ir.Expr) -> bool:
        if isinstance(e, ir.Variable):
            is_own = not (e in self._given or effects.is_common(e))
            return e.volatile or (is_own and e not in self.variables)
        if isinstance(e, ir.Builtin):
            return e.name == "threadIdx"
        return effects.acts(e) or effects.has_effect(e, NEEDS_THREAD)

    def _visit(self, body: Body, depth: int, parted: int, in_warp: bool) -> None:
        """`parted` is the depth of the innermost body that only some threads may enter."""
        for s in body:
            call = collectives.made_by(s)
            is_count = call is not None and call.name in collectives.COUNTING
            is_count |= call is not None and in_warp and collectives.has_one_answer(call)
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
            is_warp = isinstance(s, ir.Block) and s.target in self._warps
            for inner in trees.bodies(s):
                inner_parted = depth + 1 if varies or is_warp else parted
                self._visit(inner, depth + 1, inner_parted, in_warp or is_warp)
