"""The arguments of a region's kernel, each with what the host must hand over for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cufc.analysis.roles import Datum, Roles
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.device import Passing
from cufc.ir.types import INDEX, Pointer
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device import arrays, designators, texts, variables
from cufc.lowering.device.arrays import Array, Binding, Holder
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.checker import bounds_of, declared_bounds
from cufc.semantics.symbols import Variable


@dataclass
class Trips:
    """How many times a loop runs, or `least` if that is more. With no loop, just `least`."""

    loop: resolved.OffloadedLoop | None
    least: int = 0


@dataclass(eq=False, repr=False)
class Inquiry(typed.Expr):
    """What the host finds out about a variable. It is 0 if that has no data."""

    subject: typed.Designator
    question: str  # lbound or size along `axis`, len, or exists
    axis: int = 0


@dataclass
class Outlined:
    """The kernel's arguments are `numbers`, which the host computes, and then `captures`."""

    kernel: ir.Kernel
    numbers: list[Trips | typed.Expr] = field(default_factory=list)
    captures: list[typed.Designator] = field(default_factory=list)
    # The positions of the captures that stand for a host scalar's device copy, if it has one.
    copies: dict[int, Passing] = field(default_factory=dict)

    def note_last_uses(self, is_last: Callable[[typed.Designator], bool]) -> None:
        kernel = self.kernel
        pairs = zip(kernel.arguments[kernel.numbers :], self.captures, strict=True)
        kernel.last_uses = [argument for argument, each in pairs if each.rank and is_last(each)]


class RegionArguments:
    def __init__(
        self,
        builder: ExpressionBuilder,
        kernel: ir.Kernel,
        region: resolved.Offload,
        roles: Roles,
        prologue: list[ir.Statement],
    ) -> None:
        """`prologue` starts each iteration."""
        self.outlined = Outlined(kernel)
        self._builder, self._kernel, self._roles, self._prologue = builder, kernel, roles, prologue
        self._is_within_construct = region.within is not None
        self._mapped_arguments: dict[Datum, ir.Argument] = {}

    def number(self, name: str, source: Trips | typed.Expr) -> ir.Variable:
        value, kernel = self._builder.variable(name, INDEX), self._kernel
        kernel.arguments.insert(kernel.numbers, ir.Argument(value.name, Passing.COPY, value))
        kernel.numbers += 1
        self.outlined.numbers.append(source)
        return value

    def scalar(self, place: typed.Designator, passing: Passing, name: str) -> ir.Variable:
        """A scalar, or the address of one."""
        type = self._builder.type(place)
        value = self._builder.variable(name, type if passing is Passing.COPY else Pointer(type))
        value.aliased = passing is not Passing.COPY
        self._kernel.arguments.append(ir.Argument(value.name, passing, value))
        self.outlined.captures.append(place)
        return value

    def result(self, datum: Datum, is_in_place: bool) -> ir.Variable:
        passing = Passing.ADDRESS if is_in_place else Passing.RESULT
        if datum.may_have_copy:
            self.outlined.copies[len(self.outlined.captures)] = passing
        result = self.scalar(datum.place, passing, f"{name_of(datum.place)}_Result")
        designators.mentioned(self._builder, result, datum.place)
        return result

    def device_copy(self, datum: Datum) -> ir.Variable:
        """Its address is null if there is none."""
        self.outlined.copies[len(self.outlined.captures)] = Passing.ADDRESS
        address = self.scalar(datum.place, Passing.ADDRESS, f"{name_of(datum.place)}_Device")
        address.read_only = True
        return address

    def first_value(self, datum: Datum) -> ir.Variable:
        place, name = datum.place, name_of(datum.place)
        value = self.scalar(place, Passing.COPY, f"{name}_Host")
        if datum.may_have_copy:
            address = self.device_copy(datum)
            copy = designators.mentioned(self._builder, a.dereference(address), place)
            assert not isinstance(copy, Array | Holder)
            self._builder.function.body.append(ir.If(a.is_set(address), [ir.Assign(value, copy)]))
        return value

    def mapped(self, datum: Datum) -> Binding:
        place, name = datum.place, self._builder.unique(name_of(datum.place))
        if place.type == texts.VARYING and not place.rank:
            return self._letters(datum, name)
        # Described as its own variable, which the kernel neither reassociates nor reallocates.
        seen = Variable(
            name,
            place.root.variable.scope,
            place.location,
            place.type,
            place.memory,
            rank=place.rank,
        )
        if whole := place.whole:
            attributes = whole.attributes - {Attribute.POLYMORPHIC}
            seen = replace(whole, name=name, intent=Intent.UNSPECIFIED, attributes=attributes)
        passing = Passing.ARRAY if place.rank and not bounds_of(seen) else Passing.ADDRESS
        lowers = not (self._is_within_construct and _has_constant_lower_bounds(seen))
        argument = variables.new_argument(self._builder.file, seen, passing, name, lowers)
        argument.value.aliased |= len(place.parts()) > 1 and not seen.has(Attribute.ALLOCATABLE)
        if self._is_within_construct and place.rank and self._builder.file.checks_bounds:
            argument.part = [ir.Variable(f"{name}_{each}", INDEX) for each in ("Offset", "Mapped")]
        self._kernel.arguments.append(argument)
        self._mapped_arguments[datum] = argument
        self.outlined.captures.append(place)
        with self._builder.into(self._prologue):
            found = variables.bind_argument(self._builder, seen, argument)
            if datum.is_repointed and not isinstance(found, Holder):
                held = (
                    arrays.descriptor_of(found) if isinstance(found, Array) else a.address_of(found)
                )
                return Holder(self._builder.copy(held, name), is_pointer=True)
        if isinstance(found, Array) and seen.is_assumed_size:
            assert found.base
            last = replace(found.dimensions[-1], extent=None)
            return arrays.in_memory(found.base, [*found.dimensions[:-1], last], True)
        return found

    def drop_unused_extents(self) -> None:
        """Each parameter costs the launch time, and only checks of subscripts need them."""
        function = self._kernel.function
        extents = {each for argument in self._kernel.arguments for each in argument.extents}
        unused = extents - trees.mentioned(function.body)
        function.parameters = [each for each in function.parameters if each not in unused]

    def _letters(self, datum: Datum, name: str) -> Array:
        """Of a string whose length only the host knows."""
        first = ir.Variable(name, Pointer(texts.LETTER), aliased=True)
        argument = ir.Argument(name, Passing.ADDRESS, first)
        argument.length = self._builder.variable(f"{name}_Length", INDEX)
        self._kernel.arguments.append(argument)
        self._mapped_arguments[datum] = argument
        self.outlined.captures.append(datum.place)
        return arrays.packed(first, [argument.length])

    def tell_aliases(self) -> None:
        """Pointers and targets seldom overlap, so a launch looks if they do."""
        roles, arguments = self._roles, self._mapped_arguments
        self._kernel.has_aliases = roles.has_aliases
        addresses = [arguments[each].value for each in roles.separable if each in arguments]
        if addresses and roles.has_aliases:
            used = (pair for pair in roles.doubtful_pairs if {*pair} <= arguments.keys())
            pairs = [(arguments[one], arguments[other]) for one, other in used]
            self._kernel.separation = ir.Separation(pairs, addresses)
            return
        for address in addresses:
            address.aliased = False


def _has_constant_lower_bounds(array: Variable) -> bool:
    if array.holder or array.has(Attribute.ASSOCIATE) or not array.shape:
        return False
    return all(not lower or lower.value is not None for lower, _ in declared_bounds(array, True))


def name_of(place: typed.Designator) -> str:
    return "_".join(typed.names_in(place))
