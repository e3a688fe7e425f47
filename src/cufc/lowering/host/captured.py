"""How the host names the data that it hands to the launch of a region."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir import host
from cufc.lowering.host.existence import guards_of
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.host_queries import is_polymorphic


class Captured:
    """For CUDA data and host scalars. `directives/mapped_data.py` adds mapped data."""

    def __init__(self, rewrite: Rewrite) -> None:
        self._rewrite = rewrite
        self._named: set[typed.Designator] = set()

    def read(self, limit: typed.Expr) -> bool:
        """True if its text is no longer cheap to repeat."""
        References(self._rewrite).read(limit, may_copy=True)
        return False

    @contextmanager
    def available(self, stream: str) -> Iterator[None]:
        """Encloses the launches."""
        yield

    def argument(
        self, capture: typed.Designator, looked_up: ir.Passing | None = None
    ) -> tuple[host.Data, list[str]]:
        """With its guards. `looked_up` tells how the kernel takes a scalar's device copy."""
        self.name(capture)
        return self.data(capture), guards_of(self._rewrite, capture)

    def reduced(self, array: typed.Designator) -> tuple[host.Data, list[str]]:
        return self.argument(array)

    def answer(self, question: typed.Expr) -> str:
        """An integer or a logical that the host evaluates for the kernel, as an integer(8)."""
        text = self._rewrite.text(question.syntax)
        if question.category == "logical":
            return f"cufc_cast(cufc_logical({text}, 8), 0_8)"
        return f"cufc_int({text}, 8)"

    def name(self, capture: typed.Designator) -> None:
        if capture not in self._named:
            self._named.add(capture)
            References(self._rewrite).name(capture)

    def data(self, capture: typed.Designator) -> host.Data:
        data = self._rewrite.data(capture)
        return replace(data, has_procedures=True) if is_polymorphic(capture) else data
