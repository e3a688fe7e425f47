"""Lets the members of a chain share the parameters that seem to have the same values.

The source only suggests that. Each such guess becomes an equality that the launches must pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.types import INDEX, Memory, Pointer, size_of
from cufc.transforms.fusion.accesses import describe
from cufc.transforms.fusion.members import Member, Refusal, Source
from cufc.transforms.fusion.polynomials import IndexPolynomial

ONE = ir.Literal(1, INDEX)
_Value = Source | ir.Literal


@dataclass
class Parameters:
    sources: dict[ir.Variable, Source] = field(default_factory=dict)
    equalities: list[tuple[Source, ir.Expr]] = field(default_factory=list)
    lowers: set[ir.Variable] = field(default_factory=set)
    # The addresses whose data some member may reach under another name too.
    doubtful: set[ir.Variable] = field(default_factory=set)


def share(members: list[Member], links: Sequence[ir.Follower]) -> Parameters:
    """Completes the members' `values`. Each link leads to the member after the first in turn."""
    guesses = _Guesses(members)
    for at, member in enumerate(members):
        guesses.assume_plain(member)
        alike = links[at - 1].alike if at else ()
        for earlier, own in alike:
            guesses.join(members[at - 1], earlier, member, own)
        for other in members[:at]:
            for earlier, own in _namesakes(other, member):
                is_hidden = (
                    earlier not in other.kernel.arguments or own not in member.kernel.arguments
                )
                if is_hidden or other is not members[at - 1]:
                    guesses.join(other, earlier, member, own)
    return guesses.parameters()


def array_name(argument: ir.Argument | ir.Variable) -> str:
    return argument.name.rpartition("_MOD_")[2].partition("_In")[0]


def words_of(parameter: ir.Variable) -> int:
    return -(-size_of(parameter.type) // 8)


def _namesakes(one: Member, other: Member) -> list[tuple[ir.Argument, ir.Argument]]:
    earlier = {array_name(each): each for each in one.arguments if _is_address(each)}
    addresses = filter(_is_address, other.arguments)
    return [(earlier[name], each) for each in addresses if (name := array_name(each)) in earlier]


def _is_address(argument: ir.Argument) -> bool:
    return isinstance(argument.value.type, Pointer) and argument.passing is not ir.Passing.RESULT


def is_array_statement(member: Member) -> bool:
    return member.kernel.origin.form == "array_statement"


class _Guesses:
    def __init__(self, members: list[Member]) -> None:
        self._members = members
        self._leaders: dict[Source, _Value] = {}
        self._hidden: dict[ir.Variable, Source] = {}  # from the first member that has each
        self._constants = {
            each.argument.value
            for m in members
            for each in m.hidden
            if each.memory is Memory.CONSTANT
        }
        for member in members:
            for used in member.hidden:
                for each in used.argument.parameters:
                    own = Source(member.number, each)
                    self._unite(self._hidden.setdefault(each, own), own)

    def assume_plain(self, member: Member) -> None:
        """As its plain variant does. The host gives an array statement sections that start at 1."""
        for argument in member.arguments:
            ones = argument.strides[:1]
            if is_array_statement(member) and argument in member.kernel.arguments:
                ones = [*ones, *argument.lowers]
            for each in filter(None, ones):
                self._unite(Source(member.number, each), ONE)

    def join(self, one: Member, first: ir.Argument, other: Member, second: ir.Argument) -> None:
        x, y = Source(one.number, first.value), Source(other.number, second.value)
        if first.value.type != second.value.type or {first.value, second.value} & self._constants:
            return
        if not isinstance(first.value.type, Pointer):
            if first.value in _shaping(one.kernel) and second.value in _shaping(other.kernel):
                self._unite(x, y)
            return
        strides = _strides_of(one, first), _strides_of(other, second)
        if (
            strides[0] is None
            or strides[1] is None
            or not (_is_address(first) and _is_address(second))
        ):
            return
        if len(strides[0]) != len(strides[1]) or not self._unite(x, y):
            return
        for values in zip(strides[0], strides[1], strict=True):
            if values[0] and values[1]:
                self._unite(values[0], values[1])
        has_own_bounds = is_array_statement(one) != is_array_statement(other)
        if one.unit == other.unit and not has_own_bounds:
            for lowers in zip(first.lowers, second.lowers, strict=False):
                self._unite(Source(one.number, lowers[0]), Source(other.number, lowers[1]))

    def _leader(self, value: _Value) -> _Value:
        while isinstance(value, Source) and value in self._leaders:
            value = self._leaders[value]
        return value

    def _precedence(self, value: _Value) -> tuple[int, int]:
        """A constant stands for all its equals. So does a hidden parameter, which callees name."""
        if isinstance(value, ir.Literal):
            return 0, 0
        return 1 if value.parameter in self._hidden else 2, value.member

    def _unite(self, one: _Value, other: _Value) -> bool:
        leader, led = sorted(map(self._leader, (one, other)), key=self._precedence)
        if isinstance(led, ir.Literal):
            if trees.integer_in(led) != (isinstance(leader, ir.Literal) and leader.value):
                raise Refusal("it gives an array another shape")
        elif led != leader:
            if isinstance(leader, Source) and led.parameter in self._hidden:
                if led.parameter is not leader.parameter:
                    return False
            self._leaders[led] = leader
        return True

    def parameters(self) -> Parameters:
        found = Parameters()
        twins = [{**member.values} for member in self._members]
        for member in self._members:
            for own in (each for argument in member.arguments for each in argument.parameters):
                source = Source(member.number, own)
                leader = self._leader(source)
                value = (
                    twins[leader.member].get(leader.parameter, leader.parameter)
                    if isinstance(leader, Source)
                    else leader
                )
                member.values[own] = value
                if leader != source:
                    found.equalities.append((source, value))
                if not isinstance(value, ir.Variable):
                    continue
                if leader == source:
                    found.sources[value] = source
                if isinstance(own.type, Pointer) and not _is_sole_name(own, member.kernel):
                    found.doubtful.add(value)
                if value.read_only and (value in found.doubtful or not own.read_only):
                    if value not in self._hidden:
                        value.read_only = False
                    elif value is not own:
                        raise Refusal(f"it may change '{array_name(value)}'")
            lowers = (member.values[each] for a in member.arguments for each in a.lowers)
            found.lowers |= trees.variables_in(*lowers)
        return found


def _is_sole_name(address: ir.Variable, kernel: ir.Kernel) -> bool:
    if kernel.separation and address in kernel.separation.addresses:
        return True
    return not address.aliased and (address.read_only or not kernel.has_aliases)


@cache
def _shaping(kernel: ir.Kernel) -> set[ir.Variable]:
    """The parameters that place its accesses. Others may as well differ."""
    assert kernel.loop
    changed = effects.assigned(kernel.loop.body) | effects.addressed(kernel.loop.body)
    return {*kernel.loop.counts, *describe(kernel).variables} - changed


def _strides_of(member: Member, argument: ir.Argument) -> list[_Value | None] | None:
    """Those of its first access, if it has any."""

    def value_of(stride: IndexPolynomial) -> _Value | None:
        e = stride.expr()
        if isinstance(e, ir.Variable) and e in argument.strides:
            return Source(member.number, e)
        return e if isinstance(e, ir.Literal) else None

    for access in describe(member.kernel).accesses:
        if access.box.base is argument.value:
            return [value_of(span.stride) for span in access.box.spans]
    return None
