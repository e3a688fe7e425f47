"""The calls of the runtime that the plan of one procedure asks for.

subroutine step                   call cufc_enter_procedure()
  !$cuf kernel do ...       →     call cufc_hold(); the launch
  call halo(u)                    call cufc_hold(); call halo's witness; the call
  print *, t                      call cufc_release_run(); ...
end                               call cufc_leave_procedure()
"""

from cufc.analysis.runs.callees import Callee
from cufc.analysis.runs.plans import Mark, Plan
from cufc.analysis.runs.steps import Spot
from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.lowering.host import call_lines, region_checks
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.semantics import resolved

_ROUTINES = {
    Mark.COLLECT: runtime.COLLECT_RESULTS,
    Mark.RELEASE: runtime.RELEASE_RUN,
    Mark.BEFORE_ACCESS: runtime.BEFORE_HOST_ACCESS,
    Mark.SHARES_MEMORY: runtime.NOTE_SHARED_MEMORY,
    Mark.HOLD: runtime.HOLD,
    Mark.DEFER: runtime.DEFER_RESULTS,
}


class RunCalls:
    def __init__(self, plan: Plan, unit: Unit, needed: dict[str, Location]) -> None:
        """It adds the witnesses that it calls to `needed`."""
        self._plan, self._unit, self._needed = plan, unit, needed
        unit.has_runs = bool(plan.held or plan.holding)
        self._holds = any(Mark.HOLD in each for each in plan.marks.values())

    def on_entry(self, location: Location) -> list[host.Operation]:
        is_needed = self._holds and self._plan.may_be_entered
        return [self._call(location, runtime.ENTER_PROCEDURE)] if is_needed else []

    def on_exit(self, location: Location) -> list[host.Operation]:
        routine = runtime.LEAVE_PROCEDURE if self._plan.may_be_entered else runtime.RELEASE_RUN
        return [self._call(location, routine)] if self._holds else []

    def before(self, node: resolved.Node) -> list[host.Operation]:
        operations = self._marked(node, Spot.BEFORE)
        if callee := self._plan.checked.get(node):
            assert isinstance(node, resolved.Statement)
            operations += self._check(node, callee)
        return operations

    def after(self, node: resolved.Node) -> list[host.Operation]:
        return self._marked(node, Spot.AFTER)

    def within_line(self, statement: resolved.Plain) -> host.If | None:
        """A one-line IF as a construct, if its action needs calls before it."""
        line = statement.meaning if statement in self._plan.steps.lines else None
        if not (isinstance(line, resolved.OneLine) and (calls := self.before(line.action))):
            return None
        rewrite = Rewrite.of(self._unit, statement)
        (condition,) = line.construct.header.meaning.expressions()
        action = rewrite.statement(line.action.source)
        return host.If(statement.location, condition.syntax.text, [*calls, action])

    def around_trip(
        self, loop: resolved.Construct, body: list[host.Operation]
    ) -> list[host.Operation]:
        return [*self._marked(loop, Spot.TRIP_START), *body, *self._marked(loop, Spot.TRIP_END)]

    def owe_wait(self, rewrite: Rewrite, statement: resolved.Statement) -> bool:
        """False, with nothing done, unless the statement is a wait that may come later."""
        wait = self._plan.owed.get(statement)
        if wait is None:
            return False
        assert isinstance(statement, resolved.Assignment) and wait.name
        for stream in wait.children():
            References(rewrite).read(stream, may_copy=True)
        call_lines.announce(rewrite)
        if "stream" in wait.name.text.lower():
            streams = (rewrite.text(each.syntax) for each in wait.children())
            rewrite.call(runtime.OWE_STREAM_WAIT, *streams)
        else:
            rewrite.call(runtime.OWE_DEVICE_WAIT)
        rewrite.assign(statement.target.syntax.text, "0")
        call_lines.withdraw(rewrite)
        rewrite.emit(*rewrite.afterwards)
        return True

    def _marked(self, node: resolved.Node, spot: Spot) -> list[host.Operation]:
        marks = self._plan.marks.get((node, spot), Mark.NONE)
        places = self._plan.accessed.get((node, spot), [])
        if not (marks or places):
            return []
        location = (node.header if isinstance(node, resolved.Construct) else node).location
        addresses = (f"cufc_loc({each.syntax.text})" for each in places)
        return [
            *(self._call(location, runtime.BEFORE_ACCESS_TO, each) for each in addresses),
            *(self._call(location, each) for mark, each in _ROUTINES.items() if mark in marks),
        ]

    def _call(self, location: Location, routine: runtime.Routine, *texts: str) -> host.Operation:
        self._unit.use_runtime()
        return host.RuntimeCall(location, routine, [*texts])

    def _check(self, statement: resolved.Statement, callee: Callee) -> list[host.Operation]:
        """Releases unless the procedure that the call really reaches takes part."""
        rewrite = Rewrite.of(self._unit, statement)
        if (place := callee.declared) and (rewrite.is_pure or not rewrite.can_spell(place.type)):
            rewrite.call(runtime.RELEASE_RUN)
            return rewrite.operations
        if place:
            References(rewrite).name(place)
            text = rewrite.text(place.syntax)
            with rewrite.when(region_checks.has_extended_type(rewrite, place, text)):
                rewrite.call(runtime.RELEASE_RUN)
        if callee.witness:
            interface = ["interface", *witness_lines(callee.witness), "end interface"]
            rewrite.block.declarations += interface
            rewrite.emit(host.Call(statement.location, f"{callee.witness}()"))
            self._needed[callee.witness] = statement.location
        return rewrite.operations


def witness_lines(name: str, *body: str) -> list[str]:
    return [f"pure subroutine {name}() bind(c)", *body, "end subroutine"]
