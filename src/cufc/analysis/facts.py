"""All that lowering may ask about one file."""

from functools import cached_property

from cufc.analysis import io_counters, pointers
from cufc.analysis.liveness import Liveness
from cufc.analysis.privatization import find_roles
from cufc.analysis.summaries import Summaries
from cufc.diagnostics import Diagnostics
from cufc.semantics import resolved, typed
from cufc.semantics.files import CheckedFile
from cufc.semantics.symbols import Variable


class Facts:
    def __init__(self, file: CheckedFile, diagnostics: Diagnostics) -> None:
        """Reports the rules that only analysis can check."""
        self._file = file
        summaries = Summaries(file.device_bodies)
        self.accesses = summaries.accesses
        self.may_change = summaries.may_change
        liveness = Liveness(file.host_bodies, self.accesses, set(file.units.values()))
        regions = [each for each in file.cuda_statements if isinstance(each, resolved.Offload)]
        self.roles = find_roles(regions, summaries, liveness, diagnostics)
        self.needs_io_counters = io_counters.is_any_needed(file.host_bodies.values(), liveness)
        self.borrowers = {*map(pointers.borrower_in, file.cuda_statements)}
        self._pointers_to_parts = pointers.pointers_to_parts(file.cuda_statements, diagnostics)

    def is_scattered(self, expr: typed.Expr) -> bool:
        return pointers.is_scattered(expr, self._pointers_to_parts)

    @cached_property
    def repointed_by_device(self) -> set[Variable]:
        return pointers.repointed_by_device(self._file.device_bodies.values(), self.accesses)
