"""The form of a region's kernel in which a team of threads runs each iteration.

The launch chooses the size of the teams: any power of two from one thread to a block. The original
kernel stays as it is, and has the same meaning.
"""

from dataclasses import dataclass, field, replace
from functools import cache

from cufc.diagnostics import Location
from cufc.ir import device as ir
from cufc.ir import effects, trees
from cufc.ir.trees import Body
from cufc.ir.types import INTEGER, Scratch, Storage, size_of
from cufc.transforms import updates
from cufc.transforms.inlining import Inliner
from cufc.transforms.names import Names
from cufc.transforms.teams import flow, privates, rooms, spreading
from cufc.transforms.teams.choice import Chooser, Spread, sweeps_columns
from cufc.transforms.teams.memory import Memory, Object, hidden_parameters, objects_of
from cufc.transforms.teams.rooms import Area

TEAM = ir.Variable("Team", INTEGER)
TEAM_MEMORY, THREAD_MEMORY = (
    ir.Variable(name, rooms.BYTES, aliased=True) for name in ("Team_Memory", "Thread_Memory")
)
_MOST_LOCAL_BYTES = 4096  # a GPU sets that much aside for every thread that it can hold
_MOST_SURELY_SHARED_BYTES = 16 * 1024
_SPARE_BYTES_OF_TEAM, _SPARE_BYTES_OF_THREAD = 64 * 1024, 2048
_MOST_INLINED_NODES = 30_000


@dataclass
class Form:
    nest: ir.ParallelLoop
    locals: list[ir.Variable] = field(default_factory=list)
    before: Body = field(default_factory=list)
    after: Body = field(default_factory=list)  # but before the nest's reductions end
    meeting_places: set[Object] = field(default_factory=set)  # what threads write to, by address
    has_lanes: bool = False  # or else each team is one thread
    walks_memory: bool = False
    only_splits_totals: bool = False
    trips: ir.Expr | None = None  # the launcher can compute this, and the sizes
    of_team: Area = field(default_factory=lambda: Area(_SPARE_BYTES_OF_TEAM))
    of_thread: Area = field(default_factory=lambda: Area(_SPARE_BYTES_OF_THREAD))

    @property
    def guesses(self) -> dict[ir.Variable, ir.Expr]:
        return self.of_team.guesses | self.of_thread.guesses

    @property
    def parameters(self) -> list[ir.Variable]:
        """Which the launch adds."""
        return [TEAM, TEAM_MEMORY, THREAD_MEMORY, *self.guesses]

    @property
    def suits_workers(self) -> bool:
        """Whether a launch on the CPU may find its loops long enough for several cores."""
        return self.trips is not None and not self.of_thread.starts

    @property
    def is_surely_shared(self) -> bool:
        """Whether the team's memory is always the block's shared memory."""
        size = getattr(self.of_team.bytes, "value", None)
        return size is not None and size <= _MOST_SURELY_SHARED_BYTES


@dataclass
class Outcome:
    form: Form | None = None  # None if the kernel is best as it is
    notes: list[tuple[Location, str]] = field(default_factory=list)


@cache
def outcome_of(kernel: ir.Kernel, stores_addresses: bool) -> Outcome:
    if not (_may_gain(kernel) or sweeps_columns(kernel)):
        return Outcome()
    builder = _Builder(kernel, stores_addresses)
    try:
        return builder.outcome(builder.spreads())
    except spreading.Unfit as reason:
        outcome = _Builder(kernel, stores_addresses).outcome([])
        outcome.notes.append(
            (kernel.function.location, f"one thread runs each iteration, because {reason}")
        )
        return outcome


def _may_gain(kernel: ir.Kernel) -> bool:
    assert kernel.loop
    functions = trees.reachable(kernel.function)
    loops = (s for f in functions for s in trees.statements(f.body) if isinstance(s, ir.For))
    for loop in loops:
        is_ordered = loop.sharing and loop.sharing.is_ordered
        if (loop.sharing and loop.sharing.has_level) or not (is_ordered or kernel.loop.is_vector):
            return True
    return any(map(_is_large, (*kernel.loop.private, *(v for f in functions for v in f.locals))))


def _is_large(variable: ir.Variable, most: int = _MOST_LOCAL_BYTES) -> bool:
    if isinstance(variable.type, Storage):
        return size_of(variable.type) > most and not effects.is_common(variable)
    return isinstance(variable.type, Scratch)


def _steady_globals(function: ir.Function) -> set[ir.Variable]:
    """The addresses of the host's module and COMMON data that its routines only read."""
    functions = trees.reachable(function)
    used = {each for f in functions for each in f.module_variables if each.on_host}
    used -= {each for f in functions for each in f.changed_variables}
    return {each.argument.value for each in used if each.argument.passing is ir.Passing.ADDRESS}


class _Builder:
    def __init__(self, kernel: ir.Kernel, stores_addresses: bool) -> None:
        function, loop = kernel.function, kernel.loop
        assert loop
        parameters = [*function.parameters, *hidden_parameters(function)]
        self._kernel, self._names = kernel, _MadeNames()
        self._given = {*parameters, *loop.counters}
        inliner = _WholeInliner(self._names, self._given, function.location)
        self._nest = nest = replace(loop, body=inliner.body(trees.copied(loop.body)))
        privates.narrow(nest.body)
        self._memory = memory = Memory(nest.body, objects_of(kernel, stores_addresses))
        self._totals = {each.partial: each.operator for each in nest.reductions}
        privates.add_temporaries(nest.body, memory, {*self._totals})
        self._liveness = flow.Liveness(memory, nest.body, self._totals)
        self._values = flow.LaunchValues(memory, nest.body, parameters)
        self._guessed = flow.LaunchValues(memory, nest.body, parameters, _steady_globals(function))
        self._guesses = rooms.sizes_of(nest.body, self._guessed)
        # The kernel may replace a parameter by its device copy.
        fetched = effects.assigned([s for s in function.body if s is not loop])
        certain = flow.LaunchValues(memory, nest.body, {*parameters} - fetched)
        self._sizes = rooms.sizes_of(nest.body, certain)
        self._partials = {
            total
            for total, operator in self._totals.items()
            if updates.operator_of(total, nest.body) == operator
        }
        self._chooser = Chooser(nest, memory, self._liveness, self._partials)

    def spreads(self) -> list[Spread]:
        found = self._chooser.chosen()
        if found and self._memory.loses_track:
            raise spreading.Unfit("it keeps addresses in memory")
        if found and any(each.volatile for each in trees.mentioned(self._nest.body)):
            raise spreading.Unfit("it uses volatile data")
        return found

    def outcome(self, spreads: list[Spread]) -> Outcome:
        nest, names, notes = self._nest, self._names, self._notes(spreads)
        form = Form(
            nest, before=[s for s in self._kernel.function.body if s is not self._kernel.loop]
        )
        own = sorted(trees.mentioned(nest.body) - self._given, key=lambda each: each.name)
        on_heap = rooms.seldom_used(nest.body) - {*self._guesses}
        shared = self._shared([each for each in own if each not in on_heap], spreads)
        for each in own:
            if each in shared:
                form.of_team.add(each, self._sizes.get(each), self._guesses.get(each))
            elif _is_large(each) and each not in on_heap:
                form.of_thread.add(each, self._sizes.get(each), self._guesses.get(each))
        if not (spreads or form.of_thread.starts or sweeps_columns(self._kernel)):
            return Outcome(None, notes)
        if spreads:
            self._spread(form, spreads, shared)
        if form.is_surely_shared:
            start = ir.Intrinsic("team::shared_memory", (TEAM, form.of_team.bytes), rooms.BYTES)
        else:
            start = ir.Intrinsic(
                "team::memory", (TEAM, form.of_team.bytes, TEAM_MEMORY), rooms.BYTES
            )
        form.before += rooms.move_to_team(nest.body, form.of_team, start, names)
        form.before += rooms.move_to_threads(nest.body, form.of_thread, THREAD_MEMORY, names)
        outside = {*self._totals, *trees.mentioned(form.before)}
        own = sorted(outside | trees.mentioned(nest.body), key=lambda each: each.name)
        own = [each for each in own if each not in self._given and each not in form.parameters]
        form.locals = [each for each in own if each in outside or effects.is_common(each)]
        nest.private = [each for each in own if each not in form.locals]
        return Outcome(form, notes)

    def _shared(self, variables: list[ir.Variable], spreads: list[Spread]) -> set[Object]:
        if not spreads:
            return set()
        private = {v for each in spreads if each.loop.sharing for v in each.loop.sharing.private}
        large = {each for each in variables if _is_large(each, ir.MOST_BYTES_IN_EACH_LANE)}
        written_by_lanes = self._memory.written([each.loop for each in spreads])
        filled = {found for each in spreads for found in each.plan.shared}
        loops = (s for s in trees.statements(self._nest.body) if isinstance(s, ir.For))
        if filled & {*self._totals, *(loop.variable for loop in loops)}:
            raise spreading.Unfit("its loops use one object in different ways")
        for each in spreads:  # a temporary of one loop cannot be the team's for another
            read = {e.object for e in self._memory.within(each.loop.body) if not e.writes}
            if (filled & read & self._memory.written(each.loop.body)) - each.plan.shared:
                raise spreading.Unfit("its loops use one object in different ways")
        return (large - private - written_by_lanes) | filled

    def _spread(self, form: Form, spreads: list[Spread], shared: set[Object]) -> None:
        nest, memory = self._nest, self._memory
        form.has_lanes, form.walks_memory = True, self._chooser.walks_memory(spreads)
        form.only_splits_totals = self._chooser.only_splits_totals(spreads)
        form.trips = spreading.trips_of(spreads, self._guessed)
        written = {each for each in memory.written(nest.body) if not memory.is_own(each)}
        form.meeting_places = Memory(nest.body, {p: p for p in memory.given}).written(nest.body)
        unsteady = flow.dependents(memory, nest.body, written, by_tests=True)
        iteration = spreading.Iteration(
            self._names, memory, self._liveness, self._values, shared, self._partials, unsteady
        )
        memory.count_reserving(form.of_team.spares)
        nest.body = spreading.Team(iteration, TEAM, spreads).rewritten(nest.body)
        if form.of_team.spares:
            nest.body = _ending_together(nest, self._names)
        in_every_lane = {v: op for v, op in self._totals.items() if v not in self._partials}
        form.after = spreading.forgetting(in_every_lane, spreading.is_leader(TEAM))

    def _notes(self, spreads: list[Spread]) -> list[tuple[Location, str]]:
        said = {
            target: f"one GPU thread runs this loop, because {reason}"
            for target, reason in self._chooser.refusals.items()
        }
        for each in (inner for spread in spreads for inner in spread.with_inner()):
            said[each.loop.target] = "the GPU threads of a team share this loop"
        located = trees.located(self._nest.body, self._kernel.function.location)
        return [
            (at, said[s.target]) for s, at in located if isinstance(s, ir.For) and s.target in said
        ]


class _MadeNames(Names):
    def __init__(self) -> None:
        self.made: list[ir.Variable] = []

    def twin(self, variable: ir.Variable) -> ir.Variable:
        self.made.append(super().twin(variable))
        return self.made[-1]


class _WholeInliner(Inliner):
    """The GPU's compiler would inline all calls anyway."""

    _names: _MadeNames

    def body(self, body: Body) -> Body:
        result: Body = []
        for s in body:
            first = len(self._names.made)
            result += super().body([s])
            if isinstance(s, ir.For) and s.sharing:
                private = [*s.sharing.private, *self._names.made[first:]]
                s.sharing = replace(s.sharing, private=private)
        return result

    def _is_worth_it(self, function: ir.Function) -> bool:
        self._added += trees.size(function.body)
        return self._added <= _MOST_INLINED_NODES and not function.is_external


def _ending_together(nest: ir.ParallelLoop, names: Names) -> Body:
    """The leader frees what it has taken from the heap, so it waits for the others."""
    block = ir.Block(names.target("iteration"), nest.body)
    for jump in flow.jumps_out_of(block.body):
        jump.kind, jump.target = "exit", block.target
    return [block, ir.Evaluate(ir.Intrinsic("team::sync", (TEAM,), None))]
