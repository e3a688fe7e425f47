"""Which objects each statement reads and writes.

An object is a variable of the code's own, or all that a parameter points to, or ELSEWHERE: what
may have several names. Two objects never overlap, by the promise that makes addresses restricted.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.intrinsics import UNREPEATABLE, Effect
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer, Scalar, Scratch, Storage, holds_addresses

Object = ir.Variable
ELSEWHERE = ir.Variable("Elsewhere", INDEX)
_HARMLESS_TWICE = Effect.WRITES | Effect.STOPS | Effect.ALLOCATES


class Access(NamedTuple):
    object: Object
    writes: bool
    place: ir.Expr | None  # None where a callee or an intrinsic chooses it
    is_atomic: bool = False


class _Summary(NamedTuple):
    written: set[Object]
    acts: bool


class Memory:
    def __init__(
        self,
        body: Body,
        given: Mapping[ir.Variable, Object],
        summaries: dict[ir.Function, _Summary | None] | None = None,
    ) -> None:
        """`given` says what each parameter points to."""
        self.given = given
        self.loses_track = False  # the address of an object of its own goes where any may find it
        self._summaries = {} if summaries is None else summaries
        self._holds: dict[Object, set[Object]] = defaultdict(set)
        self._known: dict[int, tuple[ir.Statement, list[Access]]] = {}
        self._reserved_once: Collection[Object] = ()
        size = None
        while size != (size := sum(map(len, self._holds.values()))):
            for s in trees.statements(body):
                self._follow_addresses(s)

    def is_own(self, found: Object) -> bool:
        return found is not ELSEWHERE and found not in self.given and found.initial is None

    def count_reserving(self, rooms: Collection[Object]) -> None:
        """From now on, to reserve one of these is to write it."""
        self._reserved_once = rooms
        self._known.clear()

    def held_by(self, holder: Object) -> set[Object]:
        """The objects whose addresses it may hold."""
        return self._holds[holder] if self.is_own(holder) else {ELSEWHERE}

    def of(self, s: ir.Statement) -> list[Access]:
        """Without those of its bodies."""
        if id(s) not in self._known:
            found: list[Access] = []
            read = trees.expressions(s)
            if isinstance(s, ir.Assign | ir.For):
                place, *read = read
                self._touch(place, True, found)
            for e in read:
                self._read(e, found)
            if isinstance(s, ir.Print):
                found += [Access(o, False, None) for e in read for o in self.origins(e)]
            self._known[id(s)] = s, found
        return self._known[id(s)][1]

    def within(self, body: Body) -> Iterator[Access]:
        return (access for s in trees.statements(body) for access in self.of(s))

    def written(self, body: Body) -> set[Object]:
        return {access.object for access in self.within(body) if access.writes}

    def read_by(self, *expressions: ir.Expr) -> set[Object]:
        found: list[Access] = []
        for e in expressions:
            self._read(e, found)
        return {access.object for access in found}

    def acts(self, body: Body) -> bool:
        """Whether it matters, beyond its writes, how many threads run it."""
        return any(isinstance(s, ir.Print) for s in trees.statements(body)) or any(
            map(self._acts, trees.all_parts(body))
        )

    def objects_at(self, place: ir.Expr) -> set[Object]:
        match place:
            case ir.Variable():
                return set() if place in self.given else {place}
            case ir.Member():
                return self.objects_at(place.base)
            case ir.Element(base=address) | ir.Dereference(address=address):
                return self.origins(address)
        return set()

    def origins(self, e: ir.Expr) -> set[Object]:
        """The objects whose addresses a value may hold."""
        if not holds_addresses(e.type) and not isinstance(e.type, Storage):
            return set()
        match e:
            case ir.Variable() if e in self.given:
                return {self.given[e]}
            case _ if isinstance(e.type, Storage | Scratch):
                return self.objects_at(e) or {ELSEWHERE}
            case ir.Address():
                return self.objects_at(e.place)
            case ir.Variable() | ir.Member() | ir.Element() | ir.Dereference():
                if holders := self.objects_at(e):
                    return {found for holder in holders for found in self.held_by(holder)}
            case ir.Convert() if isinstance(e.value.type, Scalar):
                return {ELSEWHERE}
            case ir.Call():
                return self._reached(e) | {ELSEWHERE}
        return {found for operand in trees.operands(e) for found in self.origins(operand)}

    def _follow_addresses(self, s: ir.Statement) -> None:
        if isinstance(s, ir.Assign):
            self._store(self.objects_at(s.place), self.origins(s.value))
        for e in trees.parts(*trees.expressions(s)):
            if isinstance(e, ir.Call):
                holders = (o for o in self._changed_by(e) if holds_addresses(o.type))
                self._store({*filter(self.is_own, holders)}, self._reached(e) | {ELSEWHERE})
            elif _hides_address(e):
                self._store({ELSEWHERE}, self.origins(trees.operands(e)[0]))

    def _store(self, holders: set[Object], addresses: set[Object]) -> None:
        for holder in holders:
            if self.is_own(holder):
                self._holds[holder] |= addresses
            elif addresses - {ELSEWHERE}:
                self.loses_track = True

    def _touch(self, place: ir.Expr, writes: bool, found: list[Access]) -> None:
        found += [Access(each, writes, place) for each in self.objects_at(place)]
        self._locate(place, found)

    def _locate(self, place: ir.Expr, found: list[Access]) -> None:
        while isinstance(place, ir.Member):
            place = place.base
        if isinstance(place, ir.Element | ir.Dereference):
            for operand in trees.operands(place):
                self._read(operand, found)
        elif not isinstance(place, ir.Variable):
            self._read(place, found)

    def _read(self, e: ir.Expr, found: list[Access]) -> None:
        if isinstance(e, ir.Variable | ir.Member | ir.Element | ir.Dereference):
            if isinstance(e.type, Storage | Scratch):
                self._locate(e, found)
            else:
                self._touch(e, False, found)
            return
        if isinstance(e, ir.Address):
            self._locate(e.place, found)
            return
        for operand in trees.operands(e):
            self._read(operand, found)
        if isinstance(e, ir.Call):
            found += [Access(each, False, None) for each in self._reached(e) | {ELSEWHERE}]
            found += [Access(each, True, None) for each in self._changed_by(e)]
        elif isinstance(e, ir.Intrinsic) and e.name == "reserve":
            found += [
                Access(room, True, None) for room in self._reserved_once if room is e.arguments[0]
            ]
        elif isinstance(e, ir.Intrinsic) and e.effects & (Effect.READS | Effect.WRITES):
            is_atomic = bool(e.effects & Effect.ATOMIC)
            for each in (o for argument in e.arguments for o in self.origins(argument)):
                found.append(Access(each, False, None, is_atomic))
                if e.effects & Effect.WRITES:
                    found.append(Access(each, True, None, is_atomic))

    def _reached(self, call: ir.Call) -> set[Object]:
        named = (self.given[p] for p in hidden_parameters(call.function) if p in self.given)
        return self._closure({*named, *(o for e in call.arguments for o in self.origins(e))})

    def _closure(self, objects: set[Object]) -> set[Object]:
        pending = [*objects]
        for holder in pending:
            if self.is_own(holder):
                pending += self._holds[holder] - {*pending}
        return {*pending}

    def _changed_by(self, call: ir.Call) -> set[Object]:
        summary = self._summary(call.function)
        if summary is None or ELSEWHERE in summary.written:
            return self._reached(call) | {ELSEWHERE}
        passed = dict(zip(call.function.parameters, call.arguments, strict=True))
        return {found for p in summary.written for found in self.origins(passed.get(p, p))}

    def _summary(self, function: ir.Function) -> _Summary | None:
        """None for a call that closes a circle, and for a body that is unknown."""
        if function not in self._summaries:
            self._summaries[function] = None
            given = {p: p for p in (*function.parameters, *hidden_parameters(function))}
            given = {p: o for p, o in given.items() if isinstance(p.type, Pointer)}
            inside = Memory(function.body, given, self._summaries)
            for parameter in function.parameters:  # an object that comes by value
                inside._holds[parameter].add(ELSEWHERE)
            if not (function.is_external or inside.loses_track):
                written = {
                    each for each in inside.written(function.body) if not inside.is_own(each)
                }
                self._summaries[function] = _Summary(written, inside.acts(function.body))
        return self._summaries[function]

    def _acts(self, e: ir.Expr) -> bool:
        if isinstance(e, ir.Call):
            summary = self._summary(e.function)
            return summary is None or summary.acts
        if isinstance(e, ir.Intrinsic):
            is_foreign = isinstance(e, ir.ForeignCall)
            return is_foreign or bool(e.effects & UNREPEATABLE & ~_HARMLESS_TWICE)
        return False


@cache
def hidden_parameters(function: ir.Function) -> list[ir.Variable]:
    used = (each for f in trees.reachable(function) for each in f.module_variables)
    return [p for each in dict.fromkeys(used) for p in each.argument.parameters]


def objects_of(kernel: ir.Kernel, stores_addresses: bool) -> dict[ir.Variable, Object]:
    """What each parameter of a kernel loop points to."""
    assert kernel.loop
    function, is_tangled = kernel.function, kernel.has_aliases or stores_addresses
    return {
        p: p if isinstance(p.type, Pointer) and not (p.aliased or is_tangled) else ELSEWHERE
        for p in (*function.parameters, *hidden_parameters(function), *kernel.loop.counters)
    }


def _hides_address(e: ir.Expr) -> bool:
    if isinstance(e, ir.Intrinsic):
        return e.name == "wrap_address"
    return isinstance(e, ir.Convert) and isinstance(e.type, Scalar)
