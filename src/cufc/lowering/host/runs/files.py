"""The runs of one file, and what it tells other files of them.

Before it calls a procedure of another file, a run calls that procedure's witness. An object whose
procedure takes part defines one that does nothing. Otherwise the caller's own weak definition
stands, which ends the run. So a callee that is built anew in any other way stays safe.
"""

from cufc.analysis.facts import Facts
from cufc.analysis.runs.notes import notes_on
from cufc.analysis.runs.plans import plans_for
from cufc.analysis.runs.procedures import Procedures
from cufc.diagnostics import Location
from cufc.ir import host, runtime
from cufc.lowering.host.runs.calls import RunCalls, witness_lines
from cufc.lowering.host.runs.followers import Followers
from cufc.lowering.host.unit import Unit
from cufc.semantics import module_marks, names, resolved
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import Scope, ScopeKind


class FileRuns:
    def __init__(self, file: CheckedFile, facts: Facts) -> None:
        procedures = Procedures(file, facts)
        self._plans = plans_for(procedures, [*file.host_bodies.values()])
        self.followers = Followers(self._plans)
        self._needed: dict[str, Location] = {}
        self._offered = [
            body.scope.procedure
            for body, plan in self._plans.items()
            if plan.may_be_entered and body in procedures.callees.launching and body.scope.procedure
            if body.scope.procedure.parent.is_module
            or body.scope.procedure.parent.kind is ScopeKind.FILE
        ]

    def calls_for(self, body: resolved.Body, unit: Unit) -> RunCalls | None:
        return RunCalls(self._plans[body], unit, self._needed) if body in self._plans else None

    def marks_of(self, module: Scope) -> list[str]:
        own = (each for each in self._offered if each.parent is module)
        return [*map(module_marks.mark_of_launching, own)]

    def complete(self, program: host.Program) -> None:
        """Once all its procedures are lowered."""
        self.followers.fill_in()
        program.has_runs = bool(self._plans)
        notes = (note for plan in self._plans.values() for note in notes_on(plan))
        program.notes += sorted(notes, key=lambda note: note[0][:2])
        for procedure in self._offered:
            witness, location = names.witness_of(procedure), procedure.header.name.location
            program.host += (host.line(location, text) for text in witness_lines(witness))
            self._needed.pop(witness, None)
        for witness, location in self._needed.items():
            # Under its own name gfortran would inline it.
            fallback = names.generated("ends_run", witness)
            body = "use cufc_runtime", f"call {host.reference(runtime.RELEASE_RUN)}"
            program.host += (host.line(location, text) for text in witness_lines(fallback, *body))
            program.fallbacks[fallback] = witness
