"""Whether threads can share the iterations of a loop, and leave what the loop alone would leave.

A directive's promise is taken for the elements of arrays, where the subscripts differ from one
iteration to the next, and for a total whose running value nothing uses. All else is checked, so a
missing clause costs time and never a result.
"""

from dataclasses import dataclass, field
from functools import cached_property

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import Record, Scalar, Scratch, Storage
from cufc.transforms import updates
from cufc.transforms.teams import flow, totals
from cufc.transforms.teams.memory import Access, Memory, Object


@dataclass
class Plan:
    reductions: dict[ir.Variable, str] = field(default_factory=dict)
    shared: set[Object] = field(default_factory=set)  # of the iteration's own, which all fill
    last_values: list[ir.Variable] = field(default_factory=list)  # which the latest store decides
    keeps_index: bool = False


class Dependent(Exception):
    """The message says why the loop stays on one thread."""


def plan_of(
    loop: ir.For, memory: Memory, live_after: flow.Objects, partials: set[ir.Variable]
) -> Plan:
    """Each thread keeps its own of the `partials`, until the kernel ends."""
    sharing, body = loop.sharing, loop.body
    if not isinstance(loop.variable, ir.Variable):
        raise Dependent("its index is in memory")
    if any(e.kind != "cycle" or e.target is not loop.target for e in flow.jumps_out_of(body)):
        raise Dependent("it may end early")
    if _always_prints(body):
        raise Dependent("it prints")
    is_declared = bool(sharing and sharing.is_declared)
    is_team = bool(sharing and sharing.is_of_threads)
    if not is_declared and memory.acts(body):
        raise Dependent("it has effects whose order may matter")
    # A gang takes its trips of a gang loop in order, so they may meet in its own data. Its copy of
    # a reduction is such data, which the body may also read or overwrite.
    is_for_gangs = bool(sharing and sharing.gang_dimension and not sharing.has_level)

    def is_promised(found: Object) -> bool:
        return is_declared and not (is_for_gangs and memory.is_own(found))

    plan, stores = Plan(keeps_index=loop.variable in live_after), _Stores(loop, memory)
    declared = {total: operator for operator, total in sharing.reductions} if sharing else {}
    carried = flow.Liveness(memory, body).at_start
    private = {*sharing.private} if sharing else set()
    needed = (carried | live_after) - private  # no store ends the life of a private array
    changed = stores.written - partials - private - {loop.variable}
    for each in sorted(changed, key=lambda found: found.name):
        if memory.is_own(each) and each not in needed:
            continue
        is_number = memory.is_own(each) and not isinstance(each.type, Storage | Scratch | Record)
        if is_number and each not in declared and all(e.is_atomic for e in stores.of(each)):
            plan.shared.add(each)
        elif is_number or each in declared:
            is_named = all(access.place is each for access in stores.of(each))
            operator = updates.operator_of(each, body) if is_named else None
            if not operator and each in declared and not is_for_gangs:
                if is_team or not totals.shows_order(each, declared[each], body, memory, needed):
                    operator = declared[each]
            if operator:
                plan.reductions[each] = operator
            elif each not in carried and _can_keep_last(each, body, memory):
                plan.last_values.append(each)
            else:
                raise Dependent(f"'{name_of(each)}' carries a value out of an iteration")
        elif stores.lie_apart(each) or (is_promised(each) and (is_team or stores.vary(each))):
            plan.shared |= {each} if memory.is_own(each) else set()
        else:
            raise Dependent(f"its iterations may meet in '{name_of(each, stores.of(each))}'")
    return plan


def may_meet(nest: ir.ParallelLoop, memory: Memory) -> bool:
    """Whether iterations that differ only in `ordered` counters may use what one of them stores."""
    for counter in nest.ordered:
        stores = _Stores(ir.For(nest.target, counter, counter, counter, counter, nest.body), memory)
        common = [each for each in stores.written if not memory.is_own(each)]
        stores.written |= {*nest.ordered} - {counter}
        if not all(map(stores.lie_apart, common)):
            return True
    return False


def _always_prints(body: Body) -> bool:
    """A table is expected in order. A complaint under some test is not."""
    inner = (each for s in body if not isinstance(s, ir.If) for each in trees.bodies(s))
    return any(isinstance(s, ir.Print) for s in body) or any(map(_always_prints, inner))


def _can_keep_last(variable: Object, body: Body, memory: Memory) -> bool:
    """As for a flag, or for the index at which something was found."""
    if any(effects.has_effect(e, Effect.FENCES) for e in trees.all_parts(body)):
        return False  # under a lock, the latest store is not that of the latest iteration
    stores = (s for s in trees.statements(body) if variable in _written_by(s, memory))
    is_whole = getattr(variable.type, "category", "") == "integer"
    return is_whole and all(isinstance(s, ir.Assign) and s.place is variable for s in stores)


def _written_by(s: ir.Statement, memory: Memory) -> set[Object]:
    return {each.object for each in memory.of(s) if each.writes}


def name_of(found: Object, accesses: list[Access] | None = None) -> str:
    """As the program has it, without the capitalised endings that lowering adds."""
    places = (each.place for each in accesses or () if each.writes and each.place)
    named = next((e for e in trees.parts(*places) if isinstance(e, ir.Variable)), found)
    parts = named.name.removesuffix("_room").split("_")
    return "_".join(each for each in parts if not (each[:1].isupper() or each.isdigit())) or "data"


class _Stores:
    def __init__(self, loop: ir.For, memory: Memory) -> None:
        self._loop, self._memory = loop, memory
        self._accesses = [*memory.within(loop.body)]
        self.written = {each.object for each in self._accesses if each.writes}

    def of(self, found: Object) -> list[Access]:
        return [each for each in self._accesses if each.object is found]

    @cached_property
    def _varying(self) -> set[Object]:
        """What follows from the index, or from a ticket that an atomic has captured."""
        memory, loop = self._memory, self._loop
        assert isinstance(loop.variable, ir.Variable)
        atomics = (s for s in trees.statements(loop.body) if any(e.is_atomic for e in memory.of(s)))
        tickets = {each for s in atomics for each in _written_by(s, memory) if memory.is_own(each)}
        return flow.dependents(memory, loop.body, {loop.variable, *tickets}, by_tests=False)

    def vary(self, found: Object) -> bool:
        """False only if iterations surely store to one place, and it matters which is last."""
        return all(self._varies(s, found) for s in self._of_many(self._loop.body))

    def _of_many(self, body: Body) -> Body:
        """Without the statements under a test such as `i == n`."""
        statements = []
        for s in body:
            is_picked = isinstance(s, ir.If) and self._picks_one(s.condition)
            statements.append(s)
            for inner in trees.bodies(s)[is_picked:]:
                statements += self._of_many(inner)
        return statements

    def _picks_one(self, test: ir.Expr) -> bool:
        match test:
            case ir.Operation("&&", operands):
                return any(map(self._picks_one, operands))
            case ir.Operation("==", (left, right)):
                pairs = (left, right), (right, left)
                return any(self._is_distinct(x) and self._is_steady(y) for x, y in pairs)
        return False

    def _varies(self, s: ir.Statement, found: Object) -> bool:
        memory = self._memory
        for access in memory.of(s):
            if access.object is not found or not access.writes or access.is_atomic:
                continue
            if access.place is None:  # a callee needs some argument to tell iterations apart
                deciding = memory.read_by(*trees.expressions(s))
            else:
                deciding = memory.read_by(ir.Address(access.place, found.type))
            is_flag = (
                isinstance(s, ir.Assign) and self._is_steady(s.value) and len(self.of(found)) == 1
            )
            if deciding.isdisjoint(self._varying) and not is_flag:
                return False
        return True

    def lie_apart(self, found: Object) -> bool:
        """Whether all its accesses share a subscript that differs in each iteration."""
        first, *others = (self._marks(each.place) for each in self.of(found))
        return any(all(mark in marks for marks in others) for mark in first)

    def _marks(self, place: ir.Expr | None) -> list[object]:
        marks: list[object] = []
        place = place and self._expanded(place)
        while isinstance(place, ir.Member | ir.Element):
            if isinstance(place, ir.Element):
                layout = [n for each in place.dimensions for n in (each.lower, each.stride)]
                if self._is_steady(place.base, *layout):
                    distinct = (e for e in enumerate(place.subscripts) if self._is_distinct(e[1]))
                    marks += [(place.base, layout, each) for each in distinct]
                if not isinstance(place.base.type, Storage):
                    break
            place = place.base
        return marks

    @cached_property
    def _values(self) -> dict[ir.Variable, ir.Expr]:
        """Of the temporaries that follow from the index and from what the loop does not change."""
        values: dict[ir.Variable, ir.Expr] = {}
        early = flow.Liveness(self._memory, self._loop.body).at_start
        for variable, value in flow.sole_values(self._memory, self._loop.body).items():
            value = trees.substituting(values)(value)
            if variable not in early and self._memory.read_by(value).isdisjoint(self.written):
                values[variable] = value
        return values

    def _expanded(self, e: ir.Expr) -> ir.Expr:
        return trees.substituting(self._values)(e)

    def _is_steady(self, *expressions: ir.Expr) -> bool:
        read = self._memory.read_by(*expressions)
        return self._loop.variable not in read and read.isdisjoint(self.written)

    def _is_distinct(self, e: ir.Expr) -> bool:
        """Whether no two iterations give it one value."""
        if not (isinstance(e.type, Scalar) and e.type.category == "integer"):
            return False
        match e:
            case ir.Convert(value):
                return self._is_distinct(value) and getattr(value.type, "kind", 0) <= max(
                    e.type.kind, 4
                )
            case ir.Operation("+" | "-" | "*" as operator, (left, right)):
                return any(
                    self._is_distinct(x)
                    and self._is_steady(y)
                    and (operator != "*" or (isinstance(y, ir.Literal) and y.value != 0))
                    for x, y in ((left, right), (right, left))
                )
        return e is self._loop.variable
