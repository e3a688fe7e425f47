"""How the host names the data that it hands to the launch of a region."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir import host
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute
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


def guards_of(rewrite: Rewrite, capture: typed.Designator, in_bounds: bool = False) -> list[str]:
    """A loop may name data that is absent, in a branch that it does not take."""
    tests = []
    for part in capture.parts():
        text, holder = rewrite.text(part.syntax), typed.holder_of(part)
        if isinstance(part, typed.VariableRef) and part.variable.has(Attribute.OPTIONAL):
            tests.append(f"cufc_present({text})")
        if holder:
            test = "allocated" if holder is Attribute.ALLOCATABLE else "associated"
            tests.append(f"cufc_{test}({text})")
        if in_bounds and isinstance(part, typed.Indexed) and not part.rank:
            tests += _bounds_tests(rewrite, part)
    return tests


def _bounds_tests(rewrite: Rewrite, element: typed.Indexed) -> list[str]:
    array, whole, tests = rewrite.text(element.base.syntax), element.base.whole, []
    for axis, subscript in enumerate(element.subscripts, 1):
        offset = f"{rewrite.text(subscript.syntax)} - cufc_lbound({array}, {axis}, 8)"
        tests.append(f"{offset} >= 0")
        if not (whole and whole.is_assumed_size and axis == whole.rank):
            tests.append(f"{offset} < cufc_size({array}, {axis}, 8)")
    return [" .and. ".join(tests)]
