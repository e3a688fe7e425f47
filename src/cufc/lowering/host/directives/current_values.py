"""Gives the host the device's value of data that a region may have changed.

    do k = 1, n(1)    →    do k = 1, cufc_cast(cufc_current_value(n(1), 4, ...), 0_4)

The runtime reads the host's own unless a launch may have written the copy, so this rarely waits.
"""

from cufc.analysis import paths
from cufc.analysis.data_attributes import DataAttributes
from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.host import Doubt
from cufc.ir.types import Memory, Scalar, size_of
from cufc.lowering.host import fetches
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.intrinsics import Form
from cufc.semantics.symbols import Variable


def read_current(rewrite: Rewrite, expr: typed.Expr, header: resolved.Directive | None) -> bool:
    """Edits the text of `expr`, which `references` has been through. True if that changed."""
    changed = rewrite.unit.facts.changed_within(header)
    return CurrentValues(rewrite, DataAttributes(header, changed)).read(expr)


class CurrentValues:
    def __init__(self, rewrite: Rewrite, attributes: DataAttributes) -> None:
        self._rewrite, self._attributes = rewrite, attributes
        compute = rewrite.unit.compute
        self._stream = compute.stream if compute and attributes.compute else "0"

    def read(self, expr: typed.Expr) -> bool:
        if expr.value is not None or self._rewrite.stands_in_for(expr):
            return False
        if isinstance(expr, typed.Designator):
            return self.name(expr) | self._fetch(expr)
        named = _only_named_in(expr)
        edited = [
            self.name(each) if isinstance(each, typed.Designator) and each in named
            else self.read(each)
            for each in expr.children()
        ]  # fmt: skip
        return any(edited)

    def name(self, place: typed.Designator) -> bool:
        """Only its subscripts."""
        edited = [self.read(each) for part in place.parts() for each in part.children()[1:]]
        return any(edited)

    def _fetch(self, place: typed.Designator) -> bool:
        is_number = isinstance(place.type, Scalar) and place.category != "character"
        if not (is_number and place.memory.host_reaches):
            return False
        if place.memory is Memory.MANAGED:
            if not self._attributes.may_be_changed(paths.path_of(place)):
                return False
        elif not self._attributes.may_have_copy(place):
            return False
        if place.rank:
            self._fetch_array(place)
        elif self._attributes.is_on_device(paths.path_of(place)):
            fetches.fetch(self._rewrite, place)
        else:
            assert isinstance(place.type, Scalar)
            rewrite, size = self._rewrite, str(size_of(place.type))
            answer = rewrite.function(
                runtime.CURRENT_VALUE, rewrite.data(place), size, *self._circumstances(place)
            )
            rewrite.stand_in(place, f"cufc_cast({answer}, {fetches.mold_of(place.type)})")
        return True

    def _fetch_array(self, place: typed.Designator) -> None:
        rewrite = self._rewrite
        if not rewrite.runs_once or typed.has_vector_subscript(place):
            message = f"the host cannot fetch the device's copy of '{place.syntax.text}' here"
            help = "assign the value to a scalar first"
            raise SourceError(place.location, message, help)
        copy, data = rewrite.temporary(place.type, place.rank), rewrite.data(place)
        extents = (f"cufc_size({data.text}, {axis + 1}, 8)" for axis in range(place.rank))
        rewrite.emit(host.HostAllocation(rewrite.location, f"{copy.text}({', '.join(extents)})"))
        rewrite.call(runtime.CURRENT_VALUES, copy, data, *self._circumstances(place))
        rewrite.stand_in(place, copy.text)

    def _circumstances(self, place: typed.Designator) -> tuple[str, str, str]:
        path = paths.path_of(place)
        doubts = Doubt.IF_MANAGED if self._attributes.may_be_changed(path) else Doubt.NONE
        if any(isinstance(step, Variable) and step.holder for step in path[1:]):
            is_fraction = place.category in ("real", "complex")
            doubts |= Doubt.ALWAYS if is_fraction else Doubt.IF_WRITTEN_BEYOND
        return f"{doubts:d}", self._stream, host.where(self._rewrite.location)


def _only_named_in(expr: typed.Expr) -> list[typed.Expr | None]:
    """The operands for which a copy of the value would not do."""
    if isinstance(expr, typed.IntrinsicCall) and expr.signature.form is Form.INQUIRY:
        return [*expr.children()[: 1 + (expr.signature.name == "associated")]]
    if not isinstance(expr, typed.Call):
        return []
    return [
        actual
        for dummy, actual in zip(expr.procedure.dummies, expr.arguments, strict=True)
        if not isinstance(dummy, Variable)
        or dummy.holder
        or dummy.has(Attribute.OPTIONAL)
        or dummy.intent in (Intent.OUT, Intent.INOUT)
        or (actual and dummy.rank != actual.rank)
    ]
