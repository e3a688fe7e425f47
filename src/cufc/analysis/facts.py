"""All that lowering may ask about one file."""

from functools import cached_property
from typing import TYPE_CHECKING

from cufc.analysis import io_counters, paths, pointers
from cufc.analysis.accesses import Access
from cufc.analysis.liveness import Liveness
from cufc.analysis.privatization import changed_by, find_roles
from cufc.analysis.summaries import Summaries
from cufc.diagnostics import Diagnostics
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import Variable

if TYPE_CHECKING:
    from cufc.analysis.last_uses import LastUses
    from cufc.analysis.sequences import Sequences
    from cufc.analysis.threads import Witnesses


class Facts:
    def __init__(self, file: CheckedFile, diagnostics: Diagnostics) -> None:
        """Reports the rules that only analysis can check."""
        self._file = file
        summaries = Summaries(file.certain_bodies)
        self.accesses = summaries.accesses
        self.may_change = summaries.may_change
        self.has_routines = any(each.host_form for each in file.device_bodies)
        liveness = Liveness(file.host_bodies, self.accesses, set(file.units.values()))
        regions = [each for each in file.cuda_statements if isinstance(each, resolved.Offload)]
        self._regions, self._summaries, self._liveness = regions, summaries, liveness
        self._changed_within: dict[resolved.Directive | None, set[paths.Path]] = {}
        self.roles = find_roles(regions, summaries, liveness, diagnostics)
        self.needs_io_counters = io_counters.is_any_needed(file.host_bodies.values(), liveness)
        self.borrowers = {*map(pointers.borrower_in, file.cuda_statements)}
        self._pointers_to_parts = pointers.pointers_to_parts(file.cuda_statements, diagnostics)

    def changed_within(self, header: resolved.Directive | None) -> set[paths.Path]:
        """By the regions of a compute construct."""
        if header not in self._changed_within:
            self._changed_within[header] = changed_by(self.regions_within(header), self._summaries)
        return self._changed_within[header]

    def regions_within(self, header: resolved.Directive | None) -> list[resolved.Offload]:
        return [each for each in self._regions if header and each.within is header]

    def needs_declared_type(self, region: resolved.Offload) -> list[typed.Designator]:
        from cufc.analysis.dynamic_types import DynamicTypes

        return DynamicTypes(self._file.device_bodies).needed_by(region)

    @cached_property
    def witnesses(self) -> "Witnesses":
        from cufc.analysis.threads import Witnesses

        return Witnesses(self.accesses, self._file.device_bodies)

    @cached_property
    def sequences(self) -> "Sequences":
        from cufc.analysis.sequences import Sequences

        return Sequences(self._file.device_bodies, self.accesses)

    @cached_property
    def last_uses(self) -> "LastUses":
        from cufc.analysis.last_uses import LastUses

        return LastUses(self._liveness, self.accesses)

    def is_needed_after(self, statement: resolved.Statement, path: paths.Path) -> bool:
        """For data that the statement sets."""
        return self._liveness.is_needed_after(statement, path, is_always_set=True)

    def is_scattered(self, expr: typed.Expr) -> bool:
        return pointers.is_scattered(expr, self._pointers_to_parts)

    def keeps_first_value(self, saved: Variable) -> bool:
        """Whether no device procedure can change this variable of one."""
        procedure = saved.scope.procedure
        is_exposed = saved.has(Attribute.TARGET, Attribute.VOLATILE) or saved in self._changed
        return procedure is not None and procedure.on_device and not is_exposed

    def is_changed_by_device(self, variable: Variable) -> bool:
        """Whether a device procedure that this file has the body of may change it."""
        return variable in self._changed

    def goes_with_global(self, component: Variable) -> bool:
        """Whether a launch brings its target, for a module's object that a procedure names."""
        if component.has(Attribute.ALLOCATABLE):
            files = (each.file for each in self._file.units.values())
            return any(each.offloads_openmp or each.concurrent for each in files)
        headers = (each.within for each in self._regions if each.within)
        if not any(each.mapping.maps_targets for each in headers):
            return False
        named = (each.path for each in self._of_procedures)
        return any(component in each and paths.root_of(each).is_global for each in named)

    @cached_property
    def _of_procedures(self) -> list[Access]:
        nodes = (node for body in self._file.device_bodies.values() for node in body.whole)
        return [
            each for s in resolved.statements_in(nodes) for each in self.accesses.of(s).accesses
        ]

    @cached_property
    def _changed(self) -> set[Variable]:
        found = self._of_procedures
        return {paths.root_of(each.path) for each in found if each.changes or each.escapes}

    @cached_property
    def repointed_by_device(self) -> set[Variable]:
        return pointers.repointed_by_device(self._file.device_bodies.values(), self.accesses)
