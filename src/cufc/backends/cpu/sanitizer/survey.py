"""What the checks of one function must know about it before any are added."""

from collections import defaultdict
from itertools import pairwise

from cufc.backends.cpu.sanitizer import places
from cufc.ir import device as ir
from cufc.ir import effects, intrinsics, trees
from cufc.ir.types import Memory, Pointer, Record, Type

_RETRIED = ("atomiccas", "atomicmax", "atomicmin", "atomically::max", "atomically::min")


class Survey:
    def __init__(self, function: ir.Function, is_kernel: bool) -> None:
        body = function.body
        self._written_nearby: dict[int, set[ir.Variable]] = {}  # by statement
        for inner in trees.all_bodies(body) if is_kernel else []:  # a procedure may come again
            self._note_phases(inner, ends_kernel=inner is body)
        self.addressed = effects.addressed(body)
        self._copies: dict[ir.Variable, list[ir.Expr]] = defaultdict(list)
        self._retried: dict[ir.Expr, int] = {}
        self._order = {id(s): number for number, s in enumerate(trees.statements(body))}
        self.sources: dict[ir.Variable, list[ir.Expr]] = defaultdict(list)  # of whole pointers
        for s in trees.statements(body):
            if isinstance(s, ir.Assign):
                self._note_assignment(s)
            for e in trees.parts(*trees.expressions(s)):
                if isinstance(e, ir.Intrinsic) and e.name in _RETRIED:
                    self._retried[_shape_of(place_at(e.arguments[0]))] = self._order[id(s)]
        # These may hold a copy of memory that nothing has written.
        self.holders = self.addressed | {
            p for p in function.parameters if is_passed_as_copy(p.type) and not is_kernel
        }
        while more := {v for v in self._copies.keys() - self.holders if self._holds_copy(v)}:
            self.holders |= more

    def is_first_guess(self, place: ir.Expr, statement: ir.Statement) -> bool:
        """Whether a plain read only prepares an atomic operation that will look again."""
        if not self._retried:
            return False
        return self._order.get(id(statement), 0) <= self._retried.get(_shape_of(place), -1)

    def cannot_race(self, root: ir.Expr, statement: ir.Statement) -> bool:
        """Whether it is a shared variable that nothing writes between the barriers around."""
        written = self._written_nearby.get(id(statement))
        if written is None or not isinstance(root, ir.Variable):
            return False
        return root.memory is Memory.SHARED and root not in written and root not in self.addressed

    def _note_phases(self, body: trees.Body, ends_kernel: bool) -> None:
        barriers = [at for at, s in enumerate(body) if _is_barrier(s)]
        for start, end in pairwise([*barriers, len(body)] if ends_kernel else barriers):
            phase = body[start + 1 : end]
            inside = list(trees.statements(phase))
            targets = {s.target for s in inside if isinstance(s, ir.For | ir.Block)}
            if all(s.target in targets for s in inside if isinstance(s, ir.Jump | ir.Label)):
                self._written_nearby |= dict.fromkeys(map(id, inside), effects.assigned(phase))

    def _note_assignment(self, s: ir.Assign) -> None:
        whole = effects.container(s.place)
        if not isinstance(whole, ir.Variable) or whole.memory is Memory.SHARED:
            return
        if whole is s.place and isinstance(whole.type, Pointer):
            self.sources[whole].append(s.value)
        if places.is_place(value := copied_place(shuffled(s.value) or s.value)):
            self._copies[whole].append(value)

    def _holds_copy(self, variable: ir.Variable) -> bool:
        return any(
            not places.is_own(source) or _is_among(effects.container(source), self.holders)
            for source in self._copies[variable]
        )


def place_at(address: ir.Expr) -> ir.Expr:
    if isinstance(address, ir.Address):
        return address.place
    assert isinstance(address.type, Pointer)
    return ir.Dereference(address, address.type.target)


def copied_place(value: ir.Expr) -> ir.Expr:
    """What `value` is a plain copy of, if it is one."""
    match value:
        case ir.Convert() if value.type == value.value.type:
            return copied_place(value.value)
        case ir.Intrinsic() if value.name in intrinsics.PLAIN_LOADS:
            return place_at(value.arguments[0])
    return value


def is_passed_as_copy(type: Type | None) -> bool:
    """An integer counts as used, since checks in its uses would stop a kernel from being split."""
    return isinstance(type, Record) or getattr(type, "category", "") in ("real", "complex")


def shuffled(e: ir.Expr) -> ir.Expr | None:
    """The value that a shuffle copies among lanes."""
    if isinstance(e, ir.Intrinsic) and e.name in intrinsics.SHUFFLES:
        return e.arguments[0]
    if isinstance(e, ir.Intrinsic) and e.name in intrinsics.MASKED_SHUFFLES:
        return e.arguments[1]
    return None


def _is_barrier(s: ir.Statement) -> bool:
    return isinstance(s, ir.Evaluate) and getattr(s.call, "name", "") == "syncthreads"


def _is_among(e: ir.Expr, variables: set[ir.Variable]) -> bool:
    return not isinstance(e, ir.Variable) or e in variables


def _shape_of(place: ir.Expr) -> ir.Expr:
    """The same for two references that the source writes alike."""
    return trees.with_operands(place, _shape_of)
