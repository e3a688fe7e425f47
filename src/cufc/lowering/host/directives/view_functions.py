"""Passes an array in place where no statement can come first: in a declaration or an implied DO.

    real :: work(f(box%a(:, j)))    →    real :: work(f(cufc_view_as_1(cufc_section(box%a, ...))))

gfortran does not copy a function's pointer result, unless a CONTIGUOUS dummy needs that. Then the
result is declared contiguous, and the runtime closes any gaps.
"""

from cufc.ir import runtime
from cufc.ir.types import DESCRIPTOR_CODES
from cufc.lowering.host.directives import descriptors
from cufc.lowering.host.rewrite import Rewrite, deferred_shape
from cufc.semantics import typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.directives.packed_objects import lies_in_packed_object
from cufc.semantics.host_queries import may_be_absent, may_call, wants_contiguous_descriptor
from cufc.semantics.symbols import Variable

_MOST_FUNCTIONS = 8  # each type and rank needs a name of its own, and descriptors.cpp has so many


def pass_result(rewrite: Rewrite, call: typed.Expr, actual: typed.Designator) -> bool:
    """False if there can be no such function. Its type must have a spelling."""
    if actual.category == "character" or rewrite.data(actual).has_procedures:
        return False
    closes_gaps = False
    if isinstance(call, typed.Call):
        pairs = zip(call.procedure.dummies, call.arguments, strict=True)
        dummy = next(dummy for dummy, each in pairs if each is actual)
        closes_gaps = wants_contiguous_descriptor(dummy)
        is_read = isinstance(dummy, Variable) and dummy.intent is Intent.IN
        if closes_gaps and not (is_read and actual.memory.host_reaches):
            return False
        if may_be_absent(dummy, actual):
            return False
    described = _described(rewrite, actual)
    function = described and _declare(rewrite, actual, closes_gaps)
    if function:
        code, flag = DESCRIPTOR_CODES[actual.category], str(closes_gaps).lower()
        rewrite.replace(actual.syntax, f"{function}({described}, {code}_8, .{flag}._1)")
    return bool(function)


def _described(rewrite: Rewrite, actual: typed.Designator) -> str:
    if not lies_in_packed_object(actual, rewrite.scope):
        return rewrite.function(runtime.DESCRIPTION, rewrite.data(actual))
    array = typed.unindexed(actual)
    whole, is_contiguous = array.whole, descriptors.is_contiguous(array)
    if not whole or whole.is_assumed_size or may_call(actual):  # its text is repeated
        return ""
    if not (is_contiguous or whole.has(Attribute.POINTER)):  # gfortran's strides may be wrong
        return ""
    data = rewrite.data(array)
    lower = f"cufc_lbound({data.text}, kind=8)"
    triplets = kept = None
    if isinstance(actual, typed.Indexed):
        triplets = descriptors.triplets_of(rewrite, actual)
        axes = (at for at, each in enumerate(actual.subscripts) if isinstance(each, typed.Triplet))
        kept = f"[integer(8) :: {actual.rank}, {', '.join(map(str, axes))}]"
    return rewrite.function(runtime.SECTION, data, lower, is_contiguous, triplets, kept)


def _declare(rewrite: Rewrite, like: typed.Designator, is_contiguous: bool) -> str:
    result = f"{rewrite.spell(like.type)}, dimension{deferred_shape(like.rank)}, pointer"
    result += ", contiguous" if is_contiguous else ""
    known = rewrite.unit.view_functions
    if result not in known and len(known) == _MOST_FUNCTIONS:
        return ""
    name = known.setdefault(result, f"cufc_view_as_{len(known) + 1}")
    lines = [
        "interface",
        f"pure function {name}(cufc_array, cufc_code, cufc_closes_gaps)",
        "import",
        "type(cufc_descriptor), intent(in) :: cufc_array",
        "integer(8), value :: cufc_code",
        "logical(1), value :: cufc_closes_gaps",
        f"{result} :: {name}",  # in a declaration, gfortran overlooks the rank of a RESULT
        "end function",
        "end interface",
    ]
    if rewrite.is_specification:
        rewrite.unit.interfaces.setdefault(name, lines)
    elif lines[1] not in rewrite.block.declarations:
        rewrite.block.declarations += lines
    return name
