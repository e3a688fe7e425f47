"""Has a block ask for all of a column before its threads take their trips through it.

They would wait for memory once for every few trips, and a GPU holds too few blocks to hide that.
"""

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INTEGER, LOGICAL, Pointer, size_of
from cufc.transforms.names import Names
from cufc.transforms.teams.memory import Memory

_BYTES_OF_REQUEST = 64


class Prefetcher:
    def __init__(self, memory: Memory, names: Names, team: ir.Expr) -> None:
        self._memory, self._names, self._team = memory, names, team
        self._asked: list[object] = []  # the columns of earlier loops

    def before(self, loop: ir.For) -> Body:
        if loop.variable.type != INTEGER or loop.step != ir.Literal(1, INTEGER):
            return []
        elements = self._new_columns(loop)
        if not elements:
            return []
        apart = _BYTES_OF_REQUEST // max(size_of(each.type) for each in elements)
        given = self._team, ir.Literal(max(apart, 1), INTEGER), loop.start, loop.stop
        trip = self._names.variable("ahead", INTEGER)
        assert isinstance(loop.variable, ir.Variable)
        # The index keeps its value, since the limits may use it, as in `do k = k, n`.
        ahead = trees.substituting({loop.variable: ir.Operation("+", (loop.start, trip), INTEGER)})
        asking: Body = []
        for each in elements:
            address = ir.Address(ahead(each), Pointer(each.type))
            asking.append(ir.Evaluate(ir.Intrinsic("team::prefetch", (address,), None)))
        return [
            ir.Assign(trip, ir.Intrinsic("team::trip_to_prefetch", given, INTEGER)),
            ir.If(ir.Operation(">=", (trip, ir.Literal(0, INTEGER)), LOGICAL), asking),
        ]

    def _new_columns(self, loop: ir.For) -> list[ir.Element]:
        """An array of one dimension is likely to serve all teams, and so to be in the cache."""
        memory, found = self._memory, []
        written = memory.written(loop.body)
        values = (s.value for s in loop.body if isinstance(s, ir.Assign))
        for e in trees.parts(*values):
            if not (isinstance(e, ir.Element) and len(e.subscripts) > 1 and size_of(e.type)):
                continue
            operands, column = trees.operands(e), (e.base, e.subscripts[1:])
            is_plain = all(
                effects.is_pure(each) and not effects.may_trap(each) for each in operands
            )
            if not is_plain or memory.read_by(*operands) & written or column in self._asked:
                continue
            walks = trees.variables_in(e.subscripts[0]) - trees.variables_in(*e.subscripts[1:])
            if loop.variable in walks and not any(map(memory.is_own, memory.objects_at(e))):
                self._asked.append(column)
                found.append(e)
        return found
