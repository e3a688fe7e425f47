"""Local arrays whose memory can never pass to another variable, so its address says all.

    allocate(a(n))    →    allocate(a(n))
                           if (allocated(a)) call cufc_note_owned(a)

The runtime forgets that address when it is freed, and frees it if an exception comes first. Unlike
a watched variable, such an array costs its loops nothing, and a signal finds it too.
"""

from dataclasses import replace

from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute, Intent
from cufc.semantics.symbols import DerivedType, Procedure, Variable
from cufc.syntax.kinds import Kind
from cufc.syntax.mentions import mentions_of
from cufc.syntax.statement import Statement
from cufc.syntax.structure import statements_in

# These give no work to another thread or task, which might free the array, and may enclose a call.
_HARMLESS_DIRECTIVES = {
    "simd", "do", "sections", "section", "single", "ordered", "critical", "atomic", "barrier",
    "flush",
}  # fmt: skip


def among(allocatables: list[Variable], body: resolved.Body, procedure: Procedure) -> set[Variable]:
    arrays = [*filter(_is_plain_array, allocatables)]
    statements = [*resolved.statements_in(body.nodes)] if arrays else []
    if not all(map(_allows_notes, statements)):
        return set()
    internal = [each for node in procedure.construct.contained for each in statements_in(node)]
    return {
        array
        for array in arrays
        if not any(_names_whole(each, array) for each in internal)
        and not any(
            _may_give_away(each, array) for each in statements if _names_whole(each.source, array)
        )
    }


def after(unit: Unit, statement: resolved.Statement) -> list[host.Operation]:
    """Notes the memory that the statement may have given to such arrays."""
    source, rewrite = statement.source, Rewrite.of(unit, statement)
    if source.kind not in (Kind.ALLOCATE, Kind.ASSIGNMENT, Kind.ONE_LINE_IF):
        return []
    for name in dict.fromkeys(source.names()):
        array = statement.scope.lookup(name)
        if isinstance(array, Variable) and array in unit.settled_arrays:
            is_assigned = any(each.is_assigned for each in mentions_of(name, source))
            if is_assigned or source.mentions({"allocate"}):
                with rewrite.when(f"cufc_allocated({name})"):
                    note(rewrite, array)
    return rewrite.operations


def note(rewrite: Rewrite, array: Variable) -> None:
    """Also for an automatic array."""
    if rewrite.can_spell(array.type):
        rewrite.call(runtime.NOTE_OWNED, replace(rewrite.variable(array), holder=None))


def _allows_notes(statement: resolved.Statement) -> bool:
    if not isinstance(statement, resolved.OpenMp) or statement.directive.is_end:
        return True
    return not _HARMLESS_DIRECTIVES.isdisjoint(statement.directive.names[:1])


def _is_plain_array(variable: Variable) -> bool:
    type = variable.type
    if isinstance(type, DerivedType):
        is_plain = not (type.needs_destroying or type.scope.origin)
    else:
        is_plain = type is not None and type.category != "character"
    is_other = variable.has(Attribute.RESULT, Attribute.POLYMORPHIC)
    return is_plain and variable.rank > 0 and variable.memory is Memory.HOST and not is_other


def _names_whole(statement: Statement, array: Variable) -> bool:
    return statement.mentions({array.name}) and not all(
        each.has_brackets for each in mentions_of(array.name, statement)
    )


def _may_give_away(written: resolved.Statement, array: Variable) -> bool:
    def is_array(expr: typed.Expr | None) -> bool:
        return isinstance(expr, typed.VariableRef) and expr.variable is array

    for statement in resolved.statements_in([written.meaning]):
        match statement:
            case resolved.Other():
                return True
            case resolved.Assignment(value=typed.Expr(type=None)) if is_array(statement.target):
                return True  # it may be a defined assignment
        for expr in statement.walk():
            match expr:
                case typed.Call():
                    pairs = zip(expr.procedure.dummies, expr.arguments, strict=False)
                    if any(is_array(actual) and _may_move(dummy) for dummy, actual in pairs):
                        return True
                case typed.IntrinsicCall() if expr.signature.name != "move_alloc":
                    pass
                case typed.IntrinsicCall() | typed.Unknown() if any(map(is_array, expr.children())):
                    return True
    return False


def _may_move(dummy: object) -> bool:
    if not isinstance(dummy, Variable):
        return True
    return dummy.has(Attribute.ALLOCATABLE) and dummy.intent is not Intent.IN
