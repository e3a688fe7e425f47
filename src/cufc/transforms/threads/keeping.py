"""Moves the private variables that outlive a barrier into arrays, with a part for each thread."""

from collections import Counter

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer, Scratch, Storage, Type
from cufc.transforms.teams import flow
from cufc.transforms.teams.memory import Memory
from cufc.transforms.threads import places
from cufc.transforms.threads.phases import Phase, Unsplittable
from cufc.transforms.threads.places import ONE, ZERO, Locals, compute, mark_of


class Keeper:
    def __init__(self, body: Body) -> None:
        """For the code of one thread, before it is split."""
        self._memory = memory = Memory(body, {})
        liveness = flow.Liveness(memory, body)
        barriers = (s for s in trees.statements(body) if mark_of(s) == "barrier")
        self._live = {each for s in barriers for each in liveness.after(s)}
        self._opening = places.opening_of(body)
        self._arrays: dict[ir.Variable, ir.Variable] = {}

    def kept(self, private: set[ir.Variable], phases: list[Phase]) -> set[ir.Variable]:
        """No store ends the life of an array, so one that a single phase uses does not count."""
        uses = Counter[ir.Variable]()
        for phase in phases:
            used = {each.object for each in self._memory.within(phase.body)}
            uses.update([*used] * (1 + phase.is_repeated))
        found = [
            each
            for each in self._live & private
            if not isinstance(each.type, Scratch) and (uses[each] > 1 or not _is_array(each))
        ]
        for holder in found:
            found += (self._memory.held_by(holder) & private) - {*found}
        return {each for each in found if not effects.is_common(each)}

    def make_room(
        self, kept: set[ir.Variable], thread: ir.Expr, threads: ir.Expr, names: Locals
    ) -> Body:
        """Gives what must run before the threads start."""
        before: Body = []
        for variable in sorted(kept, key=lambda each: each.name):
            if isinstance(variable.type, Scratch):
                self._widen(variable, thread, threads, names, before)
                continue
            type, size = _parts_of(variable)
            room = names.variable(f"{variable.name}_room", Scratch(type))
            request = ir.Intrinsic("reserve", (room, compute("*", size, threads)), Pointer(type))
            self._arrays[variable] = names.variable(variable.name, Pointer(type))
            before.append(ir.Assign(self._arrays[variable], request))
        return before

    def _widen(
        self, room: ir.Variable, thread: ir.Expr, threads: ir.Expr, names: Locals, before: Body
    ) -> None:
        """A private copy has the same size in each thread, so one request can serve them all."""
        at = next((at for at, s in enumerate(self._opening) if _reserves(s, room)), None)
        if at is None:
            raise Unsplittable("it keeps an array of varying size across a barrier or a spin")
        request = self._opening[at]
        assert isinstance(request, ir.Assign) and isinstance(room.type, Scratch)
        count = places.operands_of(request.value)[1]
        needed, steps = trees.variables_in(count), Body()
        for s in reversed(self._opening[:at]):
            if isinstance(s, ir.Assign) and s.place in needed:
                needed |= trees.variables_in(s.value)
                steps.insert(0, ir.Assign(s.place, s.value))
        before += steps
        size, type = names.held("size", places.greatest(count, ONE), before), room.type.element
        whole = ir.Intrinsic("reserve", (room, compute("*", size, threads)), Pointer(type))
        request.value = _start(names.held(room.name, whole, before), type, size, thread)

    def redirecting(self, thread: ir.Expr) -> trees.Change:
        def change(e: ir.Expr) -> ir.Expr:
            if mark_of(e) == "of_first":
                return self.redirecting(ZERO)(places.operands_of(e)[0])
            if not isinstance(e, ir.Variable) or e not in self._arrays:
                return trees.with_operands_and_notes(e, change)
            type, size = _parts_of(e)
            if _is_array(e):
                return _start(self._arrays[e], type, size, thread)
            return _element(self._arrays[e], type, thread, e.mention)

        return change


def _is_array(variable: ir.Variable) -> bool:
    return isinstance(variable.type, Storage)


def _parts_of(variable: ir.Variable) -> tuple[Type, ir.Expr]:
    if isinstance(variable.type, Storage):
        return variable.type.element, ir.Literal(max(variable.type.size, 1), INDEX)
    return variable.type, ONE


def _reserves(s: ir.Statement, room: ir.Variable) -> bool:
    value = s.value if isinstance(s, ir.Assign) else None
    is_request = isinstance(value, ir.Intrinsic) and value.name == "reserve"
    return value is not None and is_request and places.operands_of(value)[0] is room


def _element(array: ir.Expr, type: Type, at: ir.Expr, mention: ir.Mention | None) -> ir.Expr:
    return ir.Element(array, (ir.Dimension(ZERO, None, ONE),), (at,), type, mention)


def _start(array: ir.Expr, type: Type, size: ir.Expr, thread: ir.Expr) -> ir.Expr:
    return ir.Address(_element(array, type, compute("*", thread, size), None), Pointer(type))
