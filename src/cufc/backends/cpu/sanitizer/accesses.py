"""Puts a check in place of each load, store and subscript of a function. sanitize.h has them.

    a(i) = b(i) + 1    →    checked::store(checked::load(site, b_View, b, 0, axis(i...)) + 1, ...)

Each address has a view, which says what memory it came from. Views follow variables and
arguments. That of an address kept in memory is looked up by its value.
"""

from dataclasses import replace

from cufc.backends.cpu import polling
from cufc.backends.cpu.sanitizer import places
from cufc.backends.cpu.sanitizer.sites import AXIS, VIEW, Tables, Trait
from cufc.backends.cpu.sanitizer.survey import (
    Survey,
    copied_place,
    is_passed_as_copy,
    place_at,
    shuffled,
)
from cufc.ir import device as ir
from cufc.ir import effects, intrinsics, trees
from cufc.ir.intrinsics import Effect
from cufc.ir.trees import Body
from cufc.ir.types import (
    INDEX,
    INTEGER,
    Descriptor,
    Memory,
    Pointer,
    Scalar,
    Scratch,
    Storage,
    Type,
    as_value,
    size_of,
)
from cufc.transforms.unused_results import drop_unused_results

_LOOKED_UP = ir.Literal(0, INTEGER)  # in place of a view
_ZERO, _ONE, _ASSUMED_SIZE = (ir.Literal(number, INDEX) for number in (0, 1, (1 << 63) - 1))
_SIGNAL_READ = Trait.READS | Trait.VOLATILE | Trait.ACQUIRES


def check_accesses(function: ir.Function, tables: Tables, kernel: ir.Kernel | None) -> None:
    drop_unused_results(function.body)
    checker = _Checker(function, tables, kernel)
    function.body = checker.body(function.body)
    shared = [v for v in function.locals if v.memory is Memory.SHARED]
    function.locals = [v for v in function.locals if v not in shared] + checker.added
    if loop := next((s for s in function.body if isinstance(s, ir.ParallelLoop)), None):
        loop.private = [v for v in loop.private if v.memory is not Memory.SHARED]


def call(name: str, *arguments: ir.Expr) -> ir.Statement:
    return ir.Evaluate(ir.Intrinsic(name, arguments, None))


class _Checker:
    def __init__(self, function: ir.Function, tables: Tables, kernel: ir.Kernel | None) -> None:
        self.added: list[ir.Variable] = []
        self._tables = tables
        self._survey = Survey(function, is_kernel=kernel is not None)
        given = [
            *(kernel.arguments if kernel else []),
            *(v.argument for v in function.module_variables),
        ]
        # The addresses of host data that a kernel is allowed to change, or of its copies.
        self._host_results = {each.value for each in given if each.passing is ir.Passing.RESULT}
        self._location = function.location
        self._updated: ir.Expr | None = None  # what the statement both reads and assigns
        self._statement: ir.Statement = ir.Position(function.location)

    def body(self, body: Body) -> Body:
        result: Body = []
        for s in body:
            self._statement, self._updated = s, None
            if isinstance(s, ir.Position):
                self._location = s.location
            if isinstance(s, ir.Assign):
                result += self._assignment(s.place, s.value, polling.is_volatile_store(s))
            elif isinstance(s, ir.Evaluate):
                result += self._evaluation(s.call)
            else:
                result += self._results_of(s) if isinstance(s, ir.ParallelLoop) else []
                result.append(self._compound(s))
        return result

    def _compound(self, s: ir.Statement) -> ir.Statement:
        if isinstance(s, ir.For):
            s.variable = self._changed(s.variable)
            s.start, s.stop, s.step = map(self._value, (s.start, s.stop, s.step))
            s.step = self._nonzero("step", s.step)
        else:
            trees.change_expressions(s, self._value)
        location = self._location
        for inner in trees.bodies(s):
            inner[:] = self.body(inner)
            self._location = location
        return s

    def _results_of(self, loop: ir.ParallelLoop) -> Body:
        """A reduction into device memory updates it."""
        checks: Body = []
        for each in loop.reductions:
            mention = each.partial.mention or ir.Mention(each.partial.name, self._location)
            assert isinstance(each.result.type, Pointer)
            place = ir.Dereference(each.result, each.result.type.target, mention)
            traits = Trait.WRITES | Trait.ATOMIC
            traits = traits if each.operator == "latest" else traits | Trait.READS
            reached = self._check("reach", place, traits)
            is_there = ir.Convert(each.result, INDEX)
            checks.append(ir.If(is_there, [ir.Evaluate(reached)]))
        return checks

    def _assignment(self, place: ir.Expr, value: ir.Expr, in_step: bool = False) -> Body:
        if isinstance(place, ir.Variable) and self._has_view(place):
            return self._pointing(place, value)
        if not places.is_own(place) and place in trees.parts(value):
            self._updated = place
        whole = effects.container(place)
        holder = whole.mention.text if isinstance(whole, ir.Variable) and whole.mention else ""
        stored = self._copy(value, holder)
        if not in_step:
            return [self._store(place, stored)]
        # All threads read before any writes, and write before any goes on.
        kept, turns = self._temporary(place.type), call("cpu::take_turns")
        return [ir.Assign(kept, stored), turns, self._store(place, kept), turns]

    def _temporary(self, type: Type | None) -> ir.Variable:
        assert type
        self.added.append(ir.Variable(f"Stored{len(self.added)}", type))
        return self.added[-1]

    def _store(self, place: ir.Expr, value: ir.Expr, is_signal: bool = False) -> ir.Statement:
        assert place.type
        if places.is_own(place) or not size_of(place.type):
            return ir.Assign(self._changed(place), value)
        is_signal |= places.path_of(place).is_volatile
        traits = Trait.WRITES | (Trait.VOLATILE if is_signal else Trait.NONE)
        name = "checked::store_volatile" if is_signal else "checked::store"
        return call(name, ir.Convert(value, place.type), *self._operands(place, traits))

    def _evaluation(self, e: ir.Expr) -> Body:
        match e:
            case ir.Intrinsic(name, (address, value)) if name in intrinsics.PLAIN_STORES:
                return self._assignment(place_at(address), value)
            case ir.Intrinsic(name, (address, value)) if name in intrinsics.COHERENT_STORES:
                return [self._store(place_at(address), self._value(value), is_signal=True)]
            case ir.Intrinsic("pipelinememcpyasync", (address, source)):
                return self._assignment(place_at(address), place_at(source))
            case ir.Intrinsic(name) if Effect.FENCES in e.effects:
                is_for_block = ir.Literal(int(name == "threadfence_block"), INTEGER)
                return [call("sanitize::fence", is_for_block)]
            case ir.Intrinsic("checked::conform" | "checked::suffice", extents):
                return [call(e.name, self._here(), *map(self._value, extents))]
            case ir.Intrinsic("sincos" | "sincospi", (angle, *addresses)):
                results = [self._temporary(angle.type) for _ in addresses]
                given = (ir.Address(each, Pointer(each.type)) for each in results)
                computed = ir.Evaluate(replace(e, arguments=(self._value(angle), *given)))
                return [computed, *map(self._store, map(place_at, addresses), results)]
            case ir.Intrinsic():
                return [ir.Evaluate(self._intrinsic(e, is_used=False))]
        return [ir.Evaluate(self._value(e))]

    def _value(self, e: ir.Expr) -> ir.Expr:
        if isinstance(e.type, Pointer | Storage):
            address, view = self._address(e)
            if view is _LOOKED_UP or isinstance(address, ir.Literal):
                return address
            return ir.Intrinsic("checked::escaped", (address, view), as_value(e.type))
        if places.is_place(e := copied_place(e)):
            return self._read(e)
        match e:
            case ir.Intrinsic(arguments=(*others, last)) if Effect.DIVIDES in e.effects:
                checked = self._nonzero(
                    "step" if e.name == "trips" else "divisor", self._value(last)
                )
                return replace(e, arguments=(*map(self._value, others), checked))
            case ir.Operation("/" | "%", (left, right)) if _is_integer(e.type):
                divisor = self._nonzero("divisor", self._value(right))
                return replace(e, operands=(self._value(left), divisor))
            case ir.Intrinsic():
                return self._intrinsic(e, is_used=True)
            case ir.Call():
                return self._call(e)
            case ir.Operation("==" | "!=", (left, right)) if isinstance(
                left.type, Pointer | Storage
            ):
                return replace(e, operands=(self._address(left)[0], self._address(right)[0]))
        return trees.with_operands(e, self._value)

    def _here(self) -> ir.Literal:
        return self._tables.site(ir.Mention("", self._location), self._location)

    def _nonzero(self, role: str, value: ir.Expr) -> ir.Expr:
        if not _is_integer(value.type) or (isinstance(value, ir.Literal) and value.value):
            return value
        return ir.Intrinsic(f"checked::{role}", (value, self._here()), value.type)

    def _copy(self, value: ir.Expr, holder: str = "") -> ir.Expr:
        source = copied_place(value)
        is_copy = places.is_place(source) and not isinstance(value.type, Pointer | Storage)
        return self._read(source, holder) if is_copy else self._value(value)

    def _call(self, e: ir.Call) -> ir.Expr:
        arguments, views = [], []
        for argument in e.arguments:
            if isinstance(argument.type, Pointer | Storage):
                address, view = self._address(argument)
                arguments.append(address)
                views.append(_looked_up(address) if view is _LOOKED_UP else view)
            elif is_passed_as_copy(argument.type):
                arguments.append(self._copy(argument))
            else:
                arguments.append(self._value(argument))
        return replace(e, arguments=(*arguments, *views))

    def _intrinsic(self, e: ir.Intrinsic, is_used: bool) -> ir.Expr:
        if e.name == "dynamic_shared":
            e = replace(e, name="sanitize::dynamic_shared")
        if (
            Effect.KEEPS_ADDRESS in e.effects or e.name == "copy_bytes"
        ):  # no single element is reached
            return trees.with_operands(e, self._value)
        traits = Trait.WRITES
        if Effect.ATOMIC | Effect.WRITES in e.effects:
            traits |= Trait.ATOMIC | (Trait.ACQUIRES if is_used else Trait.NONE)
            only_stores = e.name in ("atomicexch", "atomic::exchange") and not is_used
            traits |= Trait.NONE if only_stores else Trait.READS
        elif Effect.WRITES not in e.effects:
            traits = _SIGNAL_READ if Effect.COHERENT in e.effects else Trait.READS

        def argument(given: ir.Expr) -> ir.Expr:
            if isinstance(given.type, Descriptor) and places.is_place(given):
                return self._changed(given, "peek", Trait.READS | Trait.COPIES)
            if given is shuffled(e) or e.name == "checked::differs":
                return self._copy(given)
            if not isinstance(given.type, Pointer):
                return self._value(given)
            return ir.Address(self._changed(place_at(given), traits=traits), given.type)

        return trees.with_operands(e, argument)

    def _read(self, place: ir.Expr, holder: str | None = None) -> ir.Expr:
        """With a `holder`, the value is only copied, perhaps to a variable of that name."""
        assert place.type
        is_copy = holder is not None or not isinstance(place.type, Scalar | Pointer)
        if places.is_own(place):
            return self._own(place) if is_copy else self._used(place)
        if not size_of(place.type):
            return self._changed(place, "peek", Trait.READS)
        traits = Trait.READS | (Trait.COPIES if is_copy else Trait.NONE)
        path = places.path_of(place)
        if path.is_volatile:
            traits |= _SIGNAL_READ
        elif self._survey.is_first_guess(place, self._statement):
            traits |= Trait.ATOMIC
        else:
            operands = self._operands(place, traits, holder or "")
            name = (
                "load_at_rest" if self._survey.cannot_race(path.root, self._statement) else "load"
            )
            return ir.Intrinsic(f"checked::{name}", operands, place.type, names_result=True)
        return ir.Dereference(self._check("reach", place, traits, holder or ""), place.type)

    def _used(self, place: ir.Expr) -> ir.Expr:
        whole, value = effects.container(place), self._own(place)
        is_number = isinstance(place.type, Scalar) and size_of(place.type) > 0
        if not (is_number and isinstance(whole, ir.Variable) and whole in self._survey.holders):
            return value
        assert place.type
        name = whole.mention.text if whole.mention else ""
        mention = ir.Mention(name, self._location)
        site = self._tables.site(mention, self._location, Trait.READS, place.type, name)
        return ir.Intrinsic("checked::used", (value, site), place.type)

    def _changed(
        self, place: ir.Expr, name: str = "reach", traits: Trait = Trait.WRITES
    ) -> ir.Expr:
        """The same place, checked each time that it is named."""
        if places.is_own(place):
            return self._own(place)
        assert place.type
        return ir.Dereference(self._check(name, place, traits), place.type)

    def _own(self, place: ir.Expr, count: ir.Expr = _ONE) -> ir.Expr:
        """Only its subscripts need checks, and not when `count` is 0."""
        if isinstance(place, ir.Member):
            return replace(place, base=self._own(place.base, count))
        if not isinstance(place, ir.Element):
            return place if isinstance(place, ir.Variable) else self._value(place)
        mention = self._mention(place.mention, places.subscripts_text(place))
        pairs = zip(place.subscripts, place.dimensions, strict=True)
        axes = [self._axis(at, dimension, 1) for at, dimension in pairs]
        site = self._tables.site(mention, self._location)
        offset = ir.Intrinsic("checked::offset", (site, count, *axes), INDEX)
        flat = (ir.Dimension(_ZERO, None, _ONE),)
        return ir.Element(self._own(place.base, count), flat, (offset,), place.type)

    def _check(self, name: str, place: ir.Expr, traits: Trait, holder: str = "") -> ir.Expr:
        assert place.type
        operands = self._operands(place, traits, holder)
        return ir.Intrinsic(f"checked::{name}", operands, Pointer(place.type), names_result=True)

    def _operands(self, place: ir.Expr, traits: Trait, holder: str = "") -> tuple[ir.Expr, ...]:
        """The site, the view, the base, the bytes skipped and the axes."""
        path = places.path_of(place)
        base, view = self._root(path.root)
        assert place.type
        mention = self._mention(path.mention, path.steps)
        traits |= Trait.UPDATES if place == self._updated else Trait.NONE
        site = self._tables.site(mention, self._location, traits, place.type, holder)
        axes = (self._axis(*axis) for axis in path.axes)
        return site, view, base, ir.Literal(path.skipped, INDEX), *axes

    def _mention(self, given: ir.Mention | None, steps: str) -> ir.Mention:
        if given is None:
            return ir.Mention(f"temporary{steps}", self._location)
        # An associate name or an inlined dummy may stand for a mention in another statement.
        is_here = given.location.file == self._location.file and given.location >= self._location
        return ir.Mention(given.text + steps, given.location if is_here else self._location)

    def _axis(self, at: ir.Expr, dimension: ir.Dimension, element_bytes: int) -> ir.Expr:
        stride = ir.Operation("*", (dimension.stride, ir.Literal(element_bytes, INDEX)), INDEX)
        numbers = (at, dimension.lower, dimension.extent or _ASSUMED_SIZE, stride)
        return ir.Intrinsic("sanitize::axis", tuple(map(self._value, numbers)), AXIS)

    def _root(self, root: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        if not (isinstance(root, ir.Variable) and root.memory is Memory.SHARED):
            return self._address(root)
        area, type = self._tables.area_of(root), Pointer(Scalar("integer", 1))
        data = ir.Intrinsic("sanitize::data_of", (area,), type, names_result=True)
        return data, ir.Intrinsic("sanitize::shared", (area,), VIEW)

    def _address(self, e: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        """An address, and its view."""
        match e:
            case ir.Address(section=(count, last)):
                count = self._value(count)
                (first, view), (end, _) = (self._start(end, count) for end in (e.place, last))
                return ir.Intrinsic("checked::first_of", (first, end), e.type), view
            case ir.Address():
                return self._start(e.place, _ONE)
            case _ if isinstance(e.type, Storage):
                return self._start(e, _ONE)
            case ir.Variable() if self._has_view(e):
                return e, self._view_of(e)
            case ir.Convert() if isinstance(e.value.type, Pointer | Storage):
                address, view = self._address(e.value)
                return ir.Convert(address, e.type), view
            case ir.Intrinsic(name="dynamic_shared"):
                return self._intrinsic(e, True), ir.Intrinsic("sanitize::dynamic", (), VIEW)
            case ir.Call():
                return self._call(e), _LOOKED_UP
        address = self._read(e) if places.is_place(e) else trees.with_operands(e, self._value)
        return address, _LOOKED_UP

    def _start(self, place: ir.Expr, count: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
        assert place.type
        type = as_value(place.type) if isinstance(place.type, Storage) else Pointer(place.type)
        if places.is_own(place):
            own, whole = self._own(place, count), effects.container(place)
            address = own if isinstance(place.type, Storage) else ir.Address(own, type)
            if not isinstance(whole, ir.Variable):
                return address, _own_view(address, place.type)
            start = (
                whole if isinstance(whole.type, Storage) else ir.Address(whole, Pointer(whole.type))
            )
            return address, _own_view(start, whole.type)
        site, view, base, *steps = self._operands(place, Trait.NONE)
        if len(steps) == 1:  # nothing to check, and it may be absent
            count = _ZERO
        operands = (site, count, base, *steps)
        address = ir.Intrinsic("checked::locate", operands, type, names_result=True)
        return address, _looked_up(base) if view is _LOOKED_UP else view

    def _has_view(self, variable: ir.Variable) -> bool:
        return isinstance(variable.type, Pointer) and variable not in self._survey.addressed

    def _view_of(self, address: ir.Variable) -> ir.Expr:
        if address in self._host_results:
            assert isinstance(address.type, Pointer)
            size = ir.Literal(size_of(address.type.target), INDEX)
            return ir.Intrinsic("sanitize::result_view", (address, size), VIEW)
        match self._survey.sources.get(address):
            case [ir.Intrinsic(name="dynamic_shared") as source]:
                return self._address(source)[1]
        view = self._tables.view_of(address)
        if address in self._survey.sources and view not in self.added:
            self.added.append(view)
        return view

    def _pointing(self, variable: ir.Variable, value: ir.Expr) -> Body:
        own = self._view_of(variable)
        if isinstance(value, ir.Intrinsic) and value.name == "reserve":
            room, count = value.arguments[0], self._value(value.arguments[1])
            assert isinstance(room.type, Scratch)
            size = ir.Operation("*", (count, ir.Literal(size_of(room.type.element), INDEX)), INDEX)
            view = ir.Intrinsic("sanitize::own", (variable, size), VIEW)
            reserved = replace(value, arguments=(room, count))
            return [ir.Assign(variable, reserved), ir.Assign(own, view)]
        address, given = self._address(value)
        if not isinstance(own, ir.Variable):
            return [ir.Assign(variable, address)]
        if given is _LOOKED_UP:
            return [ir.Assign(variable, address), ir.Assign(own, _looked_up(variable))]
        return [ir.Assign(own, given), ir.Assign(variable, address)]


def _is_integer(type: Type | None) -> bool:
    return isinstance(type, Scalar) and type.category == "integer"


def _looked_up(address: ir.Expr) -> ir.Expr:
    return ir.Intrinsic("sanitize::view_of", (address,), VIEW)


def _own_view(address: ir.Expr, type: Type) -> ir.Expr:
    return ir.Intrinsic("sanitize::own", (address, ir.Literal(size_of(type), INDEX)), VIEW)
