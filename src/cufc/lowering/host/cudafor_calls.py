"""Rewrites the arguments of cudafor that its dummies could not take, tell apart, or change."""

from cufc.ir import runtime
from cufc.ir.types import Memory
from cufc.lowering.host.arguments import consuming
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_integer
from cufc.semantics import names, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.host_queries import is_allocating_call, is_computed_scalar, is_devptr
from cufc.semantics.symbols import Procedure, Variable

_ATTACHMENTS = (1, 2)  # cudaMemAttachGlobal, and cudaMemAttachHost, which only promises less
_COPIED = ("dst", "src", "symbol")


def adapt(rewrite: Rewrite, call: typed.Call) -> None:
    actuals = call.children()
    if is_allocating_call(call):
        _allocating_call(rewrite, call)
        return
    if call.procedure.name.startswith("cudamemcpy"):
        _name_sides(rewrite, call)
    are_elements = any(
        is_devptr(a) and (a.rank or not typed.memory_of(a).host_reaches) for a in actuals
    )
    for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
        if not (actual and isinstance(dummy, Variable)):
            continue
        text = rewrite.text(actual.syntax)
        if not dummy.has(Attribute.ASSUMED_TYPE):
            is_input = dummy.has(Attribute.VALUE) or dummy.intent == Intent.IN
            if is_input and actual.category == "integer" and actual.type != dummy.type:
                rewrite.replace(actual.syntax, f"cufc_int({text}, 4)")
            continue
        is_address = is_devptr(actual) and not are_elements
        if is_address and not is_computed_scalar(actual):
            rewrite.replace(actual.syntax, f"{text}%cptr")
        elif isinstance(actual, typed.ProcedureName):
            assert isinstance(actual.procedure, Procedure)
            handle = names.handle_of(names.launcher_of(actual.procedure))
            rewrite.block.declarations.append(f"integer(8), external :: {handle}")
            rewrite.replace(actual.syntax, f"[{handle}()]")
        elif _may_lack_span(actual) and rewrite.runs_once and not rewrite.is_pure:
            rewrite.replace(actual.syntax, rewrite.recast(text, actual.type))
        elif is_computed_scalar(actual):
            text = rewrite.function(runtime.C_PTR, text) if is_address else text
            is_address |= getattr(actual.type, "name", "") == "c_ptr"
            boxed = rewrite.function(runtime.BOXED, text) if is_address else f"[{text}]"
            rewrite.replace(actual.syntax, boxed)


def _name_sides(rewrite: Rewrite, copy: typed.Call) -> None:
    """For the sanitizer's findings."""
    given = zip(copy.procedure.dummies, copy.arguments, strict=True)
    sides = [actual for dummy, actual in given if actual and getattr(dummy, "name", "") in _COPIED]
    if not (rewrite.unit.sanitizes and rewrite.runs_once and len(sides) == 2):
        return
    rewrite.name_operands(sides[0].syntax.text, sides[1].syntax.text)
    array = sides[0].base if isinstance(sides[0], typed.Indexed) else sides[0]
    whole = array.whole if isinstance(array, typed.Designator) else None
    is_number = array.category not in ("", "character")
    if whole and whole.rank > 0 and is_number and not whole.is_assumed_size:
        if typed.memory_of(array).host_reaches:
            data = rewrite.data(array)
            lower = f"cufc_lbound({data.text}, kind=8)"
            rewrite.call(runtime.NAME_DESTINATION, data, lower, array.syntax.text)


def _allocating_call(rewrite: Rewrite, call: typed.Call) -> None:
    array, name = call.children()[0], call.procedure.name
    data = rewrite.data(array, spelled=True)
    paired = zip(call.procedure.header.dummies, call.arguments, strict=True)
    given = {dummy: actual for dummy, actual in paired if actual}
    with consuming(given, f"call of '{name}'") as arguments:
        arguments.take("devptr")
        if name == "cudafree":
            text = rewrite.function(runtime.FREE_ARRAY, data)
        else:
            count = rewrite.text(arguments.take_required("count").syntax)
            size, allocator = f"cufc_storage_size({data.text}, 8)/8", str(data.memory.allocator)
            text = rewrite.function(runtime.MALLOC_ARRAY, data, count, size, allocator)
        if "flags" in given and given["flags"].value in (*_ATTACHMENTS, None):
            fix_integer(rewrite, arguments.take_required("flags"))
    rewrite.replace(call.syntax, text)


def _may_lack_span(actual: typed.Expr) -> bool:
    """A host array that would look strided to C, were it allocated by `a = reshape(...)`."""
    is_whole = typed.holder_of(actual) == Attribute.ALLOCATABLE and actual.rank > 0
    is_number = actual.category not in ("", "character")
    return is_whole and is_number and typed.memory_of(actual) is Memory.HOST
