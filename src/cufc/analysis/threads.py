"""Whether code can tell how many teams and threads run it, or which."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from cufc.analysis.accesses import Accesses
from cufc.analysis.definitions import Definitions
from cufc.ir.intrinsics import OF_THREADS, Effect, effects_of
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.directives.iterations import Private
from cufc.semantics.directives.teams import Teamwork, teamwork_of
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import Procedure, Variable

Nodes = Sequence[resolved.Node]
Skips = Callable[[Teamwork], bool]


class Witnesses:
    def __init__(self, accesses: Accesses, bodies: Mapping[Procedure, resolved.Body]) -> None:
        self._accesses, self._bodies = accesses, bodies

    def ask(self, nodes: Nodes) -> bool:
        """Whether they or their callees ask, or start a team that shows."""
        for node in self._reached(nodes):
            if isinstance(node, resolved.Construct):
                if (work := teamwork_of(node)) and work.starts_team and self.see_threads(node):
                    return True
            elif any(each.signature.name in OF_THREADS for each in _intrinsics_in(node)):
                return True
        return False

    def call_unknown_code(self, nodes: Nodes, skips: Skips = lambda _: False) -> bool:
        """Which could ask."""
        statements = (e for e in self._reached(nodes, skips) if isinstance(e, resolved.Statement))
        callees = (callee for each in statements for callee in _callees_of(each))
        return any(not (each in self._bodies or each.is_pure) for each in callees)

    def take_locks(self, nodes: Nodes) -> bool:
        return any(map(_takes_lock, self._reached(nodes)))

    def see_threads(self, team: resolved.Construct) -> bool:
        """Without asking. Unless the program counts them, it cannot know that there are several."""
        work = teamwork_of(team)
        assert team.sharing and work

        def is_once(inner: Teamwork) -> bool:
            return not inner.starts_team and (inner.among_threads or inner.turn is not None)

        code = [] if work.among_threads else team.body
        if self.call_unknown_code(code, is_once):
            return True
        count = work.operands.get("count")
        if self._may_wait_for_each_other(team, is_counted=count is not None):
            return True
        if count is None or count.value == 1:
            return False
        totals = {place.root.variable for _, place in team.sharing.reductions}
        loops = (
            e for e in resolved.constructs_in([team]) if (w := teamwork_of(e)) and w.among_threads
        )
        own = [] if work.among_threads else team.sharing.privates
        return self._repeat(code, is_once, totals) or any(self._hands_on(e, own) for e in loops)

    def see_teams(self, region: resolved.Offload, is_counted: bool) -> bool:
        def is_once(inner: Teamwork) -> bool:
            return inner.among_teams or inner.is_for_first_team

        if self.call_unknown_code(region.body, is_once):
            return True
        totals = {place.root.variable for _, place in region.reductions}
        constructs = resolved.constructs_in(region.body)
        loops = (each for each in constructs if (work := teamwork_of(each)) and work.among_teams)
        return is_counted and (
            self._repeat(region.body, is_once, totals)
            or any(self._hands_on(each, region.privates) for each in loops)
        )

    def _may_wait_for_each_other(self, team: resolved.Construct, is_counted: bool) -> bool:
        """In sections, or in a loop whose iterations the program has given to certain threads."""
        for part in resolved.constructs_in([team]):
            if not (work := teamwork_of(part)) or work.among_teams:
                continue
            is_section = work.turn is not None and not work.stands_apart
            is_placed = is_counted and (work.is_in_blocks or "thread_chunk" in work.operands)
            if (is_section or is_placed) and self._polls(part.body):
                return True
        return False

    def _polls(self, nodes: Nodes) -> bool:
        """Whether a loop without a count can see what other threads do while it runs."""
        reached = [*self._reached(nodes)]
        if not _may_go_back([e for e in reached if isinstance(e, resolved.Statement)]):
            loops = [each for each in reached if isinstance(each, resolved.Construct)]
            reached = [*self._reached([e for e in loops if isinstance(e.header, resolved.DoWhile)])]
        return any(map(_sees_others, reached))

    def _repeat(self, nodes: Nodes, is_once: Skips, totals: set[Variable]) -> bool:
        """Some effect. A plain store leaves the same value each time, or else is a race."""
        for node in self._reached(nodes, is_once):
            if _takes_lock(node) or isinstance(node, resolved.InputOutput):
                return True
            if isinstance(node, resolved.Construct):
                continue
            if any(Effect.ATOMIC in effects_of(e.signature.name) for e in _intrinsics_in(node)):
                return True
            if any(e.changes and e.path[0] in totals for e in self._accesses.of(node).accesses):
                return True
        return False

    def _hands_on(self, loop: resolved.Construct, around: Sequence[Private]) -> bool:
        """Whether an iteration may read what its thread left in a private variable."""
        owners = (each.sharing for each in resolved.constructs_in([loop]))
        copies = [
            each for sharing in owners if sharing for each in sharing.privates if each.is_copy
        ]
        copies += [each for each in around if each.is_copy or not each.rank]
        if not copies:
            return False
        code = Definitions(loop.body, self._accesses)
        return any(
            code.is_changed((each,)) and code.reads_earlier_value((each,)) for each in copies
        )

    def _reached(self, nodes: Nodes, skips: Skips = lambda _: False) -> Iterator[resolved.Node]:
        """With those of callees."""
        pending, called = [*nodes], set[Procedure]()
        for node in map(resolved.unwrapped, pending):
            if (work := teamwork_of(node)) and skips(work):
                continue
            yield node
            if isinstance(node, resolved.Construct):
                pending += [each for part in node.parts for each in (part.header, *part.body)]
                continue
            for callee in _callees_of(node):
                if callee in self._bodies and callee not in called:
                    called.add(callee)
                    pending += self._bodies[callee].whole


def _takes_lock(node: resolved.Node) -> bool:
    if isinstance(node, resolved.Construct):
        return (work := teamwork_of(node)) is not None and work.lock is not None
    names = (each.signature.name for each in _intrinsics_in(node))
    return any(name in ("threads::unlock", "threads::reset_lock") for name in names)


def _may_go_back(statements: list[resolved.Statement]) -> bool:
    """Whether a GO TO among them may make a loop."""
    labelled = [each for each in statements if each.source.label]

    def is_ahead(label: str, jump: resolved.GoTo) -> bool:
        places = [each.location for each in labelled if each.source.label == label]
        return bool(places) and min(places) > jump.location

    jumps = (each for each in statements if isinstance(each, resolved.GoTo))
    return not all(is_ahead(label, each) for each in jumps for label in each.labels)


def _sees_others(node: resolved.Node) -> bool:
    """A tally does not: an atomic whose result is unused, or a `critical` with just an update."""
    if isinstance(node, resolved.Construct):
        return _takes_lock(node) and node.parts[0].scope.is_exclusive
    unused = node.call if isinstance(node, resolved.Call) and not _takes_lock(node) else None
    for call in _intrinsics_in(node):
        effects = effects_of(call.signature.name)
        if Effect.FENCES in effects or (Effect.COHERENT in effects and call is not unused):
            return True
    return any(
        isinstance(each, typed.VariableRef) and each.variable.has(Attribute.VOLATILE)
        for each in typed.all_parts(node.expressions())
    )


def _intrinsics_in(statement: resolved.Statement) -> Iterator[typed.IntrinsicCall]:
    calls = (
        each
        for each in typed.all_parts(statement.expressions())
        if isinstance(each, typed.IntrinsicCall)
    )
    return (each for each in calls if each.signature.form is Form.DEVICE)


def _callees_of(statement: resolved.Statement) -> Iterator[Procedure]:
    for expr in typed.all_parts(statement.expressions()):
        if isinstance(expr, typed.Call | typed.ProcedureName):
            yield from [expr.procedure] if isinstance(expr.procedure, Procedure) else []
