"""The tests that data exists. Each is safe to evaluate if those before it hold."""

from cufc.ir.types import INDEX
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute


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


def integer_or_zero(rewrite: Rewrite, text: str, guards: list[str]) -> str:
    """A temporary with the value of `text`, which is evaluated only if the guards hold."""
    found = rewrite.temporary(INDEX, 0).text
    rewrite.assign(found, "0")
    with rewrite.when(*guards):
        rewrite.assign(found, text)
    return found


def _bounds_tests(rewrite: Rewrite, element: typed.Indexed) -> list[str]:
    array, whole, tests = rewrite.text(element.base.syntax), element.base.whole, []
    for axis, subscript in enumerate(element.subscripts, 1):
        offset = f"{rewrite.text(subscript.syntax)} - cufc_lbound({array}, {axis}, 8)"
        tests.append(f"{offset} >= 0")
        if not (whole and whole.is_assumed_size and axis == whole.rank):
            tests.append(f"{offset} < cufc_size({array}, {axis}, 8)")
    return [" .and. ".join(tests)]
