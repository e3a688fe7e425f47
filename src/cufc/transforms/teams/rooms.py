"""Takes arrays out of a thread's heap and stack, into memory that the launch provides.

A team's lie side by side. Those of the threads of a warp are interleaved, where no callee counts
on their elements following each other, so that the warp reaches one element of each at once.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import reduce

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import INDEX, Pointer, Scalar, Scratch, Storage, Type, size_of
from cufc.transforms.names import Names
from cufc.transforms.teams import flow
from cufc.transforms.teams.memory import Object

BYTES = Pointer(Scalar("integer", 1))
_ALIGNMENT, _WARP = 16, 32
_MOST_GUESSED_BYTES = 1 << 20
_ZERO = ir.Literal(0, INDEX)


def sizes_of(body: Body, values: flow.LaunchValues) -> dict[Object, ir.Expr]:
    """In elements, for the rooms whose every request the launch can foresee."""
    asked: dict[Object, list[ir.Expr | None]] = defaultdict(list)

    def visit(statements: Body, tests: list[ir.Expr]) -> None:
        for s in statements:
            for e in trees.parts(*trees.expressions(s)):
                if room := _room_of(e):
                    count = values.of(trees.operands(e)[1])
                    asked[room].append(count and reduce(_only_if, tests, count))
            known = values.implied_by(s.condition) if isinstance(s, ir.If) else []
            for at, inner in enumerate(trees.bodies(s)):
                visit(inner, tests if at else [*tests, *known])

    visit(body, [])
    foreseen = ((room, counts) for room, counts in asked.items() if None not in counts)
    return {room: reduce(_greater, filter(None, counts)) for room, counts in foreseen}


def seldom_used(body: Body) -> set[Object]:
    """The rooms that only one branch asks for, as for the copy of an argument with gaps."""
    branches = (s.then for s in trees.statements(body) if isinstance(s, ir.If))
    parts = (e for branch in branches for s in branch for e in trees.parts(*trees.expressions(s)))
    return {*filter(None, map(_room_of, parts))}


@dataclass
class Area:
    """The arrays of one team, or of one thread."""

    spare_bytes: int  # for a room whose size only the device knows. Beyond that it takes the heap
    bytes: ir.Expr = _ZERO
    starts: dict[Object, ir.Expr] = field(default_factory=dict)
    spares: dict[Object, ir.Expr] = field(default_factory=dict)  # in elements
    guesses: dict[ir.Variable, ir.Expr] = field(default_factory=dict)  # of spares, by the launcher

    def add(self, room: Object, count: ir.Expr | None, guess: ir.Expr | None) -> None:
        """A `guess` rests on the host's values, which the device's copies nearly always have."""
        self.starts[room] = self.bytes
        if count is None and isinstance(room.type, Scratch):
            size = max(size_of(room.type.element), 1)
            count = usual = ir.Literal(self.spare_bytes // size, INDEX)
            if guess:
                count = ir.Variable(f"{room.name}_Spare", INDEX)
                most = ir.Literal(_MOST_GUESSED_BYTES // size, INDEX)
                self.guesses[count] = ir.Intrinsic("team::believed", (guess, most, usual), INDEX)
            self.spares[room] = count
        if count is None or isinstance(count, ir.Literal):
            size = (
                size_of(room.type) if count is None else _number(count) * size_of(_element_of(room))
            )
            more: ir.Expr = ir.Literal(size + -size % _ALIGNMENT, INDEX)
        else:
            size_of_one = ir.Literal(size_of(_element_of(room)), INDEX)
            more = ir.Intrinsic("team::bytes_for", (count, size_of_one), INDEX)
        if isinstance(self.bytes, ir.Literal) and isinstance(more, ir.Literal):
            self.bytes = ir.Literal(_number(self.bytes) + _number(more), INDEX)
        else:
            self.bytes = ir.Operation("+", (self.bytes, more), INDEX)


def move_to_team(body: Body, area: Area, start: ir.Expr, names: Names) -> Body:
    """Gives the statements that find the arrays. `start` is the address of the team's bytes."""
    first = names.variable("team_memory", BYTES)
    found: dict[Object, ir.Variable] = {}
    before: Body = [ir.Assign(first, start)]
    for room, offset in area.starts.items():
        found[room] = names.variable(room.name, Pointer(_element_of(room)))
        address = ir.Operation("+", (first, offset), BYTES)
        before.append(ir.Assign(found[room], ir.Convert(address, found[room].type)))
    _redirect(body, found, area)
    return before if found else []


def move_to_threads(body: Body, area: Area, start: ir.Expr, names: Names) -> Body:
    """As `move_to_team`, but `start` is the address of the bytes of all threads."""
    found = {room: names.variable(room.name, Pointer(_element_of(room))) for room in area.starts}
    before: Body = []
    _redirect(body, found, area)
    ends = [*area.starts.values(), area.bytes][1:]
    for (room, offset), end in zip(area.starts.items(), ends, strict=True):
        apart: ir.Expr = ir.Operation("-", (end, offset), INDEX)
        if bases := _bases_of(body, found[room]):
            apart = ir.Literal(size_of(_element_of(room)), INDEX)
            trees.rewrite(body, _interleaving(bases))
        address = ir.Intrinsic("team::of_thread", (start, area.bytes, offset, apart), BYTES)
        before.append(ir.Assign(found[room], ir.Convert(address, found[room].type)))
    return before


def _redirect(body: Body, found: dict[Object, ir.Variable], area: Area) -> None:
    def change(e: ir.Expr) -> ir.Expr:
        if (room := _room_of(e)) and room in found:
            if room not in area.spares:
                return found[room]
            given = room, change(trees.operands(e)[1]), found[room], area.spares[room]
            return ir.Intrinsic("team::reserve", given, e.type)
        if isinstance(e, ir.Variable) and e in found:
            is_array = isinstance(e.type, Storage | Scratch)
            return found[e] if is_array else ir.Dereference(found[e], e.type)
        return trees.with_operands(e, change)

    if found:
        trees.rewrite(body, change)


def _bases_of(body: Body, start: ir.Variable) -> set[ir.Variable]:
    """With its copies. None, if some code may step from one of its elements to another."""
    assignments = [s for s in trees.statements(body) if isinstance(s, ir.Assign)]
    bases, size = {start}, 0
    while size != (size := len(bases)):
        copies = (s.place for s in assignments if _is_among(s.value, bases))
        bases |= {each for each in copies if isinstance(each, ir.Variable)}
    copying = [s for s in assignments if _is_among(s.place, bases)]
    if not all(_is_among(s.value, bases) for s in copying):
        return set()
    parts = [*trees.all_parts(body)]
    uses = Counter(e for e in parts if isinstance(e, ir.Variable))
    subscripted = sum(isinstance(e, ir.Element) and _is_among(e.base, bases) for e in parts)
    if sum(uses[each] for each in bases) != subscripted + 2 * len(copying):
        return set()
    # An element may go to a scalar argument of a procedure that was inlined.
    followed = Counter(id(e.address) for e in parts if isinstance(e, ir.Dereference))
    harmless = {
        id(s.value)
        for s in assignments
        if isinstance(s.place, ir.Variable) and uses[s.place] == followed[id(s.place)] + 1
    }
    for e in parts:
        if isinstance(e, ir.Address) and id(e) not in harmless:
            if isinstance(e.place, ir.Element | ir.Member) and _is_part_of(e.place, bases):
                return set()
    return bases


def _is_part_of(place: ir.Expr, bases: set[ir.Variable]) -> bool:
    while isinstance(place, ir.Element | ir.Member):
        place = place.base
    return _is_among(place, bases)


def _is_among(e: ir.Expr, variables: set[ir.Variable]) -> bool:
    return isinstance(e, ir.Variable) and e in variables


def _interleaving(bases: set[ir.Variable]) -> trees.Change:
    def change(e: ir.Expr) -> ir.Expr:
        e = trees.with_operands(e, change)
        if isinstance(e, ir.Element) and _is_among(e.base, bases):
            wider = (replace(d, stride=_times_warp(d.stride)) for d in e.dimensions)
            return replace(e, dimensions=tuple(wider))
        return e

    return change


def _times_warp(stride: ir.Expr) -> ir.Expr:
    if isinstance(stride, ir.Literal):
        return ir.Literal(_number(stride) * _WARP, INDEX)
    return ir.Operation("*", (stride, ir.Literal(_WARP, INDEX)), INDEX)


def _room_of(e: ir.Expr) -> Object | None:
    if isinstance(e, ir.Intrinsic) and e.name == "reserve":
        assert isinstance(e.arguments[0], ir.Variable)
        return e.arguments[0]
    return None


def _element_of(room: Object) -> Type:
    return room.type.element if isinstance(room.type, Storage | Scratch) else room.type


def _only_if(count: ir.Expr, test: ir.Expr) -> ir.Expr:
    return ir.Operation("?:", (test, count, _ZERO), INDEX)


def _greater(one: ir.Expr, other: ir.Expr) -> ir.Expr:
    return one if one == other else ir.Intrinsic("max", (one, other), INDEX)


def _number(literal: ir.Literal) -> int:
    assert isinstance(literal.value, int)
    return literal.value
