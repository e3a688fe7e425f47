"""Passes values from one member to the next in variables, and drops the stores that nothing needs.

    t(i) = x; ...; y = t(i)    →    t_Value = x; t(i) = t_Value; ...; y = t_Value

Where the store may not have happened, a flag chooses between the variable and memory.
"""

from dataclasses import dataclass, field

from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.trees import Body
from cufc.ir.types import HALF, LOGICAL, Scalar
from cufc.transforms.fusion.alignment import Nest, Placed
from cufc.transforms.fusion.boxes import Access, hulls
from cufc.transforms.fusion.dependences import Demands
from cufc.transforms.fusion.parameters import array_name


@dataclass(eq=False)
class _Slot:
    """An element that a point reaches only by these accesses."""

    value: ir.Variable
    is_set: ir.Variable | None  # None if the first store is certain
    is_stored: bool


@dataclass
class Forwarding:
    variables: list[ir.Variable] = field(default_factory=list)
    start: Body = field(default_factory=list)  # of each point
    unstored: list[str] = field(default_factory=list)  # the names of arrays
    _slots: dict[Access, _Slot] = field(default_factory=dict)

    def add(self, accesses: list[Access], is_certain: bool, is_stored: bool) -> None:
        first_store = next(at for at, each in enumerate(accesses) if each.writes)
        base, site = accesses[0].box.base, accesses[0].site
        type = site and site[1].type
        assert isinstance(type, Scalar)
        name = f"{base.name}_Value{len(self.variables)}"
        slot = _Slot(ir.Variable(name, type), None, is_stored)
        self.variables.append(slot.value)
        if not is_certain:
            slot.is_set = ir.Variable(f"{name}_Set", LOGICAL)
            self.variables.append(slot.is_set)
            zero = ir.Literal(0j if type.category == "complex" else 0, type)
            self.start += [ir.Assign(slot.value, zero), ir.Assign(slot.is_set, trees.FALSE)]
        self._slots |= dict.fromkeys(accesses[first_store:] if is_certain else accesses, slot)
        if not is_stored and array_name(base) not in self.unstored:
            self.unstored.append(array_name(base))

    def iteration_of(self, placed: Placed) -> Body:
        member = placed.member
        body = member.copied(member.loop.body)
        originals = map(id, trees.statements(member.loop.body))
        copies = dict(zip(originals, trees.statements(body), strict=True))
        loads: dict[int, dict[int, _Slot]] = {}
        stores: dict[int, _Slot] = {}
        for access in placed.accesses:
            if access.site and (slot := self._slots.get(access)):
                statement = id(copies[id(access.site[0])])
                if access.writes:
                    stores[statement] = slot
                else:
                    loads.setdefault(statement, {})[id(access.site[1])] = slot
        trees.replace_statements(
            body, lambda s: _forwarded(s, loads.get(id(s), {}), stores.get(id(s)))
        )
        return member.finished(body)


def _forwarded(s: ir.Statement, loads: dict[int, _Slot], store: _Slot | None) -> Body:
    def within(place: ir.Expr) -> ir.Expr:
        return trees.with_operands(place, loaded)

    def loaded(e: ir.Expr) -> ir.Expr:
        if isinstance(e, ir.Address):
            return trees.with_operands(e, within)
        if not (slot := loads.get(id(e))):
            return within(e)
        if not slot.is_set:
            return slot.value
        return ir.Operation("?:", (slot.is_set, slot.value, within(e)), slot.value.type)

    if not isinstance(s, ir.Assign):
        trees.change_expressions(s, loaded)
        return [s]
    place, value = within(s.place), loaded(s.value)
    if not store:
        return [ir.Assign(place, value)]
    body: Body = [ir.Assign(store.value, value)]
    body += [ir.Assign(store.is_set, trees.TRUE)] if store.is_set else []
    return [*body, ir.Assign(place, store.value)] if store.is_stored else body


def plan(nest: Nest, demands: Demands, doubtful: set[ir.Variable], whole: set[int]) -> Forwarding:
    """The `whole` members run once at every point. This may add to the `demands`."""
    forwarding = Forwarding()
    arrays: dict[ir.Variable, dict[Access, Placed]] = {}
    for placed in nest.members:
        for access in placed.accesses:
            arrays.setdefault(access.box.base, {})[access] = placed
    for base, users in arrays.items():
        boxes, last = hulls(each.box for each in users), [*users.values()][-1].member
        if base in doubtful or len(boxes) > 1 or not any(each.writes for each in users):
            continue
        is_dead = any(last.values[each.value] is base for each in last.kernel.last_uses)
        for accesses in _elements(nest, demands, [*users]):
            store = next((each for each in accesses if each.writes), None)
            if not store:
                continue
            number = users[store].member.number
            if any(not a.writes and users[a].member.number > number for a in accesses):
                forwarding.add(accesses, store.is_certain and number in whole, not is_dead)
                demands.unfolded[boxes[0]] = None
    return forwarding


def _elements(nest: Nest, demands: Demands, accesses: list[Access]) -> list[list[Access]]:
    """The groups that are one element at each point, which no other access there can reach."""
    groups: dict[Access, list[Access]] = {}
    firsts: dict[object, Access] = {}
    for access in accesses:
        if access.positions not in firsts:
            same = (first for first in groups if _are_same(demands, first, access))
            firsts[access.positions] = next(same, access)
        groups.setdefault(firsts[access.positions], []).append(access)
    fixed = {*nest.steady, *nest.points}
    return [
        group
        for first, group in groups.items()
        if all(each and each.variables <= fixed for each in first.positions)
        and all(map(_is_number, group))
        and all(other is first or _are_different(first, other) for other in groups)
    ]


def _is_number(access: Access) -> bool:
    type = access.site and access.site[1].type
    return isinstance(type, Scalar) and type.category != "character" and type != HALF


def _are_same(demands: Demands, one: Access, other: Access) -> bool:
    pairs = zip(one.positions, other.positions, strict=True)
    return all(x and y and demands.are_equal(x, y) for x, y in pairs)


def _are_different(one: Access, other: Access) -> bool:
    pairs = zip(one.positions, other.positions, strict=True)
    return any(x and y and (x - y).constant for x, y in pairs)
