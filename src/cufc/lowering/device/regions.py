"""Outlines an offload region as a kernel, whose arguments are what it uses of the host's."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from cufc.analysis import paths
from cufc.analysis.array_reductions import ReducedArray
from cufc.analysis.roles import Datum, Role, Roles
from cufc.ir import device as ir
from cufc.ir import trees
from cufc.ir.device import Passing
from cufc.ir.host import where
from cufc.ir.types import INDEX
from cufc.lowering.device import (
    allocations,
    array_elements,
    array_reductions,
    arrays,
    concurrent_loops,
    limits,
)
from cufc.lowering.device import arithmetic as a
from cufc.lowering.device.array_intrinsics import combine, identity
from cufc.lowering.device.array_reductions import Copies, ReducedArrays
from cufc.lowering.device.arrays import Array, Binding, Value
from cufc.lowering.device.builder import File
from cufc.lowering.device.expressions import ExpressionBuilder
from cufc.lowering.device.last_values import LastValues, Nest
from cufc.lowering.device.procedures import DeviceLowering
from cufc.lowering.device.promises import Promises, is_promised
from cufc.lowering.device.region_arguments import Inquiry, Outlined, RegionArguments, Trips, name_of
from cufc.lowering.device.statements import StatementLowering
from cufc.semantics import names, resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.resolved import Level
from cufc.semantics.symbols import Variable


def outline(
    device: DeviceLowering, tag: str, region: resolved.Offload, roles: Roles, arrays: ReducedArrays
) -> Outlined:
    """`tag` tells this file from every other in the program."""
    scope, location = region.scope, region.nest.location
    module = scope.module.name.replace("@", "_") if scope.module else ""
    owner = "_".join(filter(None, (module, scope.unit.name)))
    function = device.new_function(f"{owner}_Loop{location.line}", location)
    if region.may_overflow:
        function.checks &= ~ir.Checks.OVERFLOW
    kernel = ir.Kernel(function, names.generated("loop", function.name, tag), [])
    kernel.origin = _origin_of(region)
    builder = _RegionBuilder(device.file, kernel, region, roles, arrays)
    builder.build()
    limits.check(kernel, device.file.diagnostics)
    device.code.kernels.append(kernel)
    return builder.outlined


def _origin_of(region: resolved.Offload) -> ir.Origin:
    noun, form = region.noun, "loop" if region.loops else "region"
    if region.is_array_statement:
        noun, form = "array statement", "array_statement"
    unit = region.scope.unit.name.removeprefix("cufc_") or "main"  # PROGRAM may be left out
    return ir.Origin(f"{noun} in {unit}", form, region.rules.model, where(region.location))


class _RegionBuilder(ExpressionBuilder):
    def __init__(
        self,
        file: File,
        kernel: ir.Kernel,
        region: resolved.Offload,
        roles: Roles,
        arrays: ReducedArrays,
    ) -> None:
        super().__init__(file, kernel.function)
        self.own_scopes.add(region.inner)
        self.is_numbered = region.is_numbered
        self._kernel = kernel
        self._region = region
        self._roles = roles
        self._arrays = arrays
        self._copies: dict[ReducedArray, Array] = {}
        self._is_in_element = False
        self._loop = ir.ParallelLoop(ir.Target(self.unique("iteration")), [], [], [], [], [])
        self._last_values = LastValues(self, self._loop, self._roles)
        self._promises = Promises(self, region, roles)
        self._prologue: list[ir.Statement] = []  # starts each iteration
        self._epilogue: list[ir.Statement] = []
        self._data: dict[Datum, Binding] = {}
        self._arguments = RegionArguments(self, kernel, region, roles, self._prologue)
        self.outlined = self._arguments.outlined

    def build(self) -> None:
        kernel, function, loop = self._kernel, self.function, self._loop
        nest = self._map_loops()
        self._tell_teams()
        with self.into(loop.body), self._each_iteration(nest) as target:
            with self.into(function.body):
                for datum in self._roles.changed.values():
                    bind = self._reduced if datum.operator else self._private
                    self._data[datum] = self._promises.reached(datum, bind(datum), self._prologue)
            with self.into([]) as body, self.names.of_region(self._region, self._data):
                self._iteration(nest, target)
                self._last_values.hand_over(nest)
            self.emit(*self._prologue, *body, *self._epilogue)
        partials = {reduction.partial for reduction in loop.reductions}
        loop.private = [v for v in function.locals if v not in partials and v.initial is None]
        function.locals = [v for v in function.locals if v in partials or v.initial is not None]
        function.body.append(loop)
        function.parameters = [
            each for argument in kernel.arguments for each in argument.parameters
        ]
        needs_extents = self.file.sanitizes or self.file.checks_bounds or self.file.is_steppable
        if self._region.within and not needs_extents:
            self._arguments.drop_unused_extents()
        _limit_sharing(self._region, loop, [each.base for each in self._copies.values()])
        if not (self._roles.is_serial or self._arrays.sharing):
            is_narrow = self._region.chevrons.may_give_one_thread
            loop.ordered = [each for axis, each in enumerate(loop.counters) if is_narrow(axis)]
        loop.may_split_totals = self.file.optimizes
        self._promises.describe_loops(loop)
        kernel.is_serial = self._roles.is_serial
        self._arguments.tell_aliases()

    def _tell_teams(self) -> None:
        region = self._region
        if region.within and region.within.teams:
            from cufc.lowering.device import threads

            named = region.thread_limit
            limit = self._arguments.number("Thread_Limit", named) if named else None
            self._loop.numbering = threads.numbering_of(region, region.within.teams, limit)

    def _map_loops(self) -> Nest:
        """The loops that the threads share. The innermost goes along x."""
        if self._roles.is_serial:
            counter = self.variable("Thread", INDEX)
            return [(counter, self._arguments.number("Thread_Count", Trips(None, 1)))]
        nest = []
        for each in reversed(self._region.loops):
            name = each.index.name
            may_be_empty = self._roles.runs_empty_loops and each is not self._region.loops[0]
            counter = self.variable(f"{name}_Counter", INDEX)
            count = self._arguments.number(f"{name}_Count", Trips(each, int(may_be_empty)))
            nest.append((counter, count))
        return nest

    @contextmanager
    def _each_iteration(self, nest: Nest) -> Iterator[ir.Target]:
        """Gives what a CYCLE goes on with."""
        loop = self._loop
        if self._arrays.sharing:
            with array_reductions.turns_of_worker(
                self, loop, nest, self._arrays, self._arguments.number
            ) as turn:
                self._bind_indices(nest)
                yield turn
            return
        loop.counters, loop.counts = ([*each] for each in zip(*nest, strict=True))
        loop.indices = self._bind_indices(nest)
        yield loop.target

    def _bind_indices(self, nest: Nest) -> list[ir.LoopIndex]:
        if self._roles.is_serial:
            return [ir.LoopIndex("thread", a.ONE, a.ONE)]
        pairs = zip(reversed(self._region.loops), nest, strict=True)
        return [self._bind_index(loop, counter) for loop, (counter, _) in pairs]

    def _bind_index(self, loop: resolved.OffloadedLoop, counter: ir.Expr) -> ir.LoopIndex:
        index = loop.index
        start, step = (
            a.ONE
            if limit is None
            else a.index(limit.value)
            if isinstance(limit.value, int)
            else self._arguments.number(f"{index.name}_{name}", limit)
            for name, limit in (("Start", loop.limits.start), ("Step", loop.limits.step))
        )
        wide = self.copy(a.add(a.multiply(counter, step), start), index.name)
        wide.read_only = True
        self.bindings[index] = ir.Convert(wide, self.file.layouts.element(index))
        told = "" if loop.is_over_elements else index.name
        told = self._region.rules.gang_noun if self._region.is_over_gangs else told
        if self.file.checks and (self._roles.is_serial or self._arrays.sharing):
            wide.mention = ir.Mention(told, index.location)  # the nest's counters do not give it
        stop = loop.limits.stop.value
        trips = a.trip_count(start, a.index(stop), step) if isinstance(stop, int) else None
        is_declared = is_promised(self._region, loop)
        return ir.LoopIndex(index.name, start, step, is_declared, told, trees.integer_in(trips))

    def _iteration(self, mapped: Nest, target: ir.Target) -> None:
        region, roles = self._region, self._roles
        end = ir.Jump("cycle", target)
        statements = StatementLowering(self, region.iteration, lambda: replace(end))
        if not region.within:
            concurrent_loops.check_mask(self, region)
        with ExitStack() as nest:
            if region.privates:
                from cufc.lowering.device import privates

                nest.enter_context(privates.declared(self, region.privates, region.iteration))
            for depth, loop in enumerate(region.loops, 1):
                if roles.is_serial:
                    end = ir.Jump("cycle", nest.enter_context(self._in_order(loop)))
                elif roles.runs_empty_loops and loop is not region.loops[0]:
                    trips = self._arguments.number(f"{loop.index.name}_Trips", Trips(loop))
                    nest.enter_context(self.when(a.compare("<", mapped[-depth][0], trips)))
                if loop.lines:
                    self.names.stop_at(loop.lines[0])
                concurrent_loops.declare_locals(self, loop.locals, region.iteration)
                statements.body(loop.opening)
            if region.is_over_gangs:
                self._loop.gangs = [*map(self._gang, reversed(region.loops))]
            has_end = self._last_values.has_any or self._epilogue
            if has_end and not roles.is_serial:  # a CYCLE must not skip it
                block = ir.Block(ir.Target(self.unique("body")), [])
                self.emit(block)
                nest.enter_context(self.into(block.body))
                end = ir.Jump("exit", block.target)
            concurrent_loops.declare_locals(self, region.locals, region.iteration)
            with self.when(self.condition(region.mask) if region.mask else a.TRUE):
                statements.body(region.body)
            for loop in reversed(region.loops):
                for line in loop.lines[1:]:
                    self.names.stop_at(line)

    def _gang(self, loop: resolved.OffloadedLoop) -> tuple[ir.Variable, ir.Variable]:
        index = self.bindings[loop.index]
        assert isinstance(index, ir.Convert)
        number = self.copy(a.subtract(index.value, self.index(loop.limits.start)), "Gang")
        return number, self._arguments.number("Gangs", Trips(loop))

    @contextmanager
    def _in_order(self, loop: resolved.OffloadedLoop) -> Iterator[ir.Target]:
        counter = self.local(f"{loop.index.name}_Counter", INDEX)
        last = a.subtract(self._arguments.number(f"{loop.index.name}_Count", Trips(loop)), a.ONE)
        with self.loop(counter, a.ZERO, last, a.ONE) as target:
            self._promises.runs_in_order(target, self._bind_index(loop, counter))
            yield target

    def is_outside(self, variable: Variable) -> bool:
        return not (variable.scope.runs_on_device or self._roles.captures.is_inside(variable))

    def is_reduced(self, place: typed.Designator) -> bool:
        return self._roles.array_of(place) is not None

    def begin(self, statement: resolved.Statement) -> None:
        if isinstance(statement, resolved.Assignment) and self._is_allocatable_result(statement):
            left = statement.target
            assert isinstance(left, typed.Designator)
            whole = self._roles.captures.for_host(left)
            exists = self.scalar(Inquiry(left.syntax, INDEX, 0, whole, "exists"))
            with self.when(a.compare("==", exists, a.ZERO)):
                self.stop(left.location, allocations.cannot_allocate(left))
        self._last_values.note_stores_of(statement)

    def _is_allocatable_result(self, statement: resolved.Assignment) -> bool:
        """Whether it sets the kernel's copy of a scalar that the host may not have allocated."""
        left = statement.target
        if left.rank or typed.holder_of(left) is not Attribute.ALLOCATABLE or self.inlining:
            return False
        assert isinstance(left, typed.Designator)
        datum = self._roles.changed.get(paths.path_of(left))
        is_temporary = datum and datum.role is Role.PRIVATE and self._region.loops
        return bool(self._region.within and datum and not is_temporary)

    def evaluated(self, value: Value) -> Value:
        """An iteration that wants one element of an array does not compute the others."""
        is_lazy = self._is_in_element and isinstance(value, Array)
        return value if is_lazy else super().evaluated(value)

    @contextmanager
    def over(self, extents: Sequence[ir.Expr]) -> Iterator[list[ir.Expr]]:
        if self._is_in_element and len(extents) == 1:
            with array_elements.along(self, extents[0]) as position:
                yield [position]
        else:
            with super().over(extents) as positions:
                yield positions

    @contextmanager
    def over_terms(
        self, extents: Sequence[ir.Expr], operator: str, total: ir.Variable
    ) -> Iterator[list[ir.Expr]]:
        with self.into([]) as loops, self.over(extents) as positions:
            yield positions
        self.emit(*loops)
        if self.file.optimizes and self._is_in_element and self._region.is_array_statement:
            array_elements.let_share(loops, operator, total)

    def _element(self, expr: typed.ElementOf) -> ir.Expr:
        was_in_element, self._is_in_element = self._is_in_element, True
        found = array_elements.element(self, expr)
        self._is_in_element = was_in_element
        return found

    def binding(self, expr: typed.Expr) -> Binding:
        if isinstance(expr, typed.ElementOf):
            return self._element(expr)
        if isinstance(expr, Inquiry):
            name = f"{name_of(expr.subject)}_{expr.question.title()}{expr.axis or ''}"
            return self._arguments.number(name, expr)
        if operator := self._arrays.old_values.get(expr):
            return array_reductions.neutral(self, expr, operator, super().binding)
        if isinstance(expr, array_elements.Shifted):
            return array_elements.shifted(self, expr)
        if isinstance(expr, array_elements.Reshaped):
            return array_elements.reshaped(self, expr)
        if (
            self.inlining
            or expr.value is not None
            or not self._roles.captures.is_answered_by_host(expr)
        ):
            return super().binding(expr)
        name = expr.signature.name if isinstance(expr, typed.IntrinsicCall) else "comparison"
        return a.convert(self._arguments.number(f"{name}_Answer", expr), self.type(expr))

    def store(self, place: Value, value: Value, expr: typed.Expr) -> None:
        if operator := self._arrays.new_values.get(expr):
            array_reductions.update_atomically(self, operator, place, value)
        else:
            super().store(place, value, expr)

    def root(self, place: typed.Designator) -> tuple[Binding, list[typed.Designator]]:
        variable = place.root.variable
        is_callees = (
            variable.scope.procedure is not self._region.scope.procedure
            and variable.scope.runs_on_device
        )
        array = None if is_callees else self._roles.array_of(place)
        if array and array in self._arrays.copies:
            if array not in self._copies:
                self._copies[array] = self._own_copy(array, self._arrays.copies[array])
            rest = paths.chain_of(place)[len(paths.path_of(array.place)) :]
            return self._copies[array], rest
        found = None if is_callees else self._roles.datum_of(place)
        if found is None:
            return super().root(place)
        datum, rest = found
        if datum not in self._data:
            self._data[datum] = self._unchanged(datum)
        return self._data[datum], rest

    def _unchanged(self, datum: Datum) -> Binding:
        """The sanitizer must see a scalar's device copy read only where the program reads it."""
        if datum.role is Role.MAPPED:
            return self._arguments.mapped(datum)
        if not (datum.may_have_copy and self.file.sanitizes):
            return self._private(datum)
        name = name_of(datum.place)
        own = self._arguments.scalar(datum.place, Passing.COPY, f"{name}_Host")
        copy = self._arguments.device_copy(datum)
        with self.into(self._prologue):
            address = self.copy(copy, name)
            with self.when(a.negation(a.is_set(copy))):
                self.assign(address, a.address_of(self.copy(own, f"{name}_Own")))
        return a.dereference(address)

    def _reduced(self, datum: Datum) -> ir.Variable:
        assert datum.operator
        place, name = datum.place, name_of(datum.place)
        partial = self.local(name, self.type(place))
        self.assign(partial, identity(datum.operator.value, partial.type))
        result = self._arguments.result(datum, is_in_place=place.memory.device_reaches)
        reduction = ir.Reduction(datum.operator.value, partial, result, keeps_nan=datum.keeps_nan)
        self._loop.reductions.append(reduction)
        if not datum.starts_anew:
            return partial
        own = self.local(name, partial.type)
        with self.into(self._prologue):
            self.assign(own, identity(datum.operator.value, own.type))
        with self.into(self._epilogue):
            self.assign(partial, combine(datum.operator.value, partial, own))
        return own

    def _own_copy(self, array: ReducedArray, copies: Copies) -> Array:
        name = name_of(array.place)
        first = self._arguments.scalar(copies.memory, Passing.ADDRESS, f"{name}_Copies")
        lowers, extents = (
            [
                self._arguments.number(f"{name}_{what}{axis}", each)
                for axis, each in enumerate(numbers, 1)
            ]
            for what, numbers in (("Lower", copies.lowers), ("Extent", copies.extents))
        )
        size = a.product([*extents])
        all_copies = arrays.packed(first, [size, None], [a.ZERO, a.ZERO])
        start = all_copies.at([a.ZERO, self._loop.counters[0]])
        address = a.address_of(start)
        if self.file.sanitizes:  # an empty array has no first element
            address = arrays.start_of_section(start, size, start)
        with self.into(self._prologue):
            base = self.copy(address, name)
        base.aliased = True
        return arrays.packed(base, extents, lowers)

    def _private(self, datum: Datum) -> ir.Variable:
        place, name = datum.place, name_of(datum.place)
        private = self.local(name, self.type(place))
        if Role.FIRST_PRIVATE in datum.role:
            with self.into(self._prologue):
                self.assign(private, self._arguments.first_value(datum))
        if Role.LAST_PRIVATE in datum.role:
            is_hosts = self._roles.captures.is_host_data(place)
            is_in_place = place.memory.device_reaches and not is_hosts
            result = self._arguments.result(datum, is_in_place)
            self._last_values.add(datum, private, result, self._prologue)
        return private


def _limit_sharing(
    region: resolved.Offload, nest: ir.ParallelLoop, copies: Collection[ir.Expr | None]
) -> None:
    """Withdraws the promises that need a thread to an iteration, as its `copies` of arrays do."""
    nest.has_levels, nest.noun = region.within is not None, region.noun
    nest.is_vector = any(Level.VECTOR in loop.level for loop in region.loops)
    if region.is_array_statement and any(_shared_loops(nest)):
        nest.has_levels, nest.is_vector = True, False
    for loop, sharing in _shared_loops(nest):
        reduces = bool(copies) and not trees.mentioned(loop.body).isdisjoint(copies)
        if reduces or not nest.has_levels or (nest.is_vector and not sharing.has_level):
            sharing.is_declared = False


def _shared_loops(nest: ir.ParallelLoop) -> Iterator[tuple[ir.For, ir.Sharing]]:
    loops = (s for s in trees.statements(nest.body) if isinstance(s, ir.For))
    return ((loop, loop.sharing) for loop in loops if loop.sharing)
