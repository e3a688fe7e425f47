"""Rewrites the arguments of cudafor that its dummies could not take, tell apart, or change."""

from cufc.ir import runtime
from cufc.ir.types import Memory
from cufc.lowering.host import checked_copies, cudafor_allocations
from cufc.lowering.host.actuals import convert_kind
from cufc.lowering.host.rewrite import Rewrite
from cufc.semantics import names, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.host_queries import is_allocating_call, is_computed_scalar, is_devptr
from cufc.semantics.symbols import Procedure, Variable
from cufc.syntax import executable, nodes
from cufc.syntax.liberties import action_of


def adapt(rewrite: Rewrite, call: typed.Call) -> None:
    actuals = call.children()
    if is_allocating_call(call):
        cudafor_allocations.lower(rewrite, call)
        return
    if "maps" in call.procedure.roles:
        from cufc.lowering.host.directives import data_routines

        data_routines.describe_argument(rewrite, actuals[0])
        return
    if "subroutine" in call.procedure.roles and _is_called_as_subroutine(call):
        _call_as_subroutine(rewrite, call)
        return
    is_checked = rewrite.unit.sanitizes and checked_copies.is_copy(call)
    counted = checked_copies.describe(rewrite, call) if is_checked else None
    are_elements = any(
        is_devptr(a) and (a.rank or not typed.memory_of(a).host_reaches) for a in actuals
    )
    for dummy, actual in zip(call.procedure.dummies, call.arguments, strict=True):
        if not (actual and isinstance(dummy, Variable)) or actual is counted:
            continue
        text = rewrite.text(actual.syntax)
        if not dummy.has(Attribute.ASSUMED_TYPE):
            is_input = dummy.has(Attribute.VALUE) or dummy.intent == Intent.IN
            if is_input and actual.category == "integer":
                convert_kind(rewrite, actual, dummy.type)
            continue
        if dummy.name == "value" and "fills" in call.procedure.roles:
            if typed.memory_of(actual).host_reaches and convert_kind(
                rewrite, actual, actuals[0].type
            ):
                rewrite.replace(actual.syntax, f"[{rewrite.text(actual.syntax)}]")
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


def _is_called_as_subroutine(call: typed.Call) -> bool:
    action = executable.parse(action_of(call.syntax.statement))
    return isinstance(action, nodes.Call) and action.procedure.text == getattr(
        call.name, "text", ""
    )


def _call_as_subroutine(rewrite: Rewrite, call: typed.Call) -> None:
    assert call.name
    name = call.procedure.roles["subroutine"]
    rewrite.block.declarations.append(f"external :: {name}")
    rewrite.replace(call.name, name)


def _may_lack_span(actual: typed.Expr) -> bool:
    """A host array that would look strided to C, were it allocated by `a = reshape(...)`."""
    is_whole = typed.holder_of(actual) == Attribute.ALLOCATABLE and actual.rank > 0
    is_number = actual.category not in ("", "character")
    return is_whole and is_number and typed.memory_of(actual) is Memory.HOST
