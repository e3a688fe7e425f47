"""Has the runtime watch the local data that RETURN would free, so that an exception frees it too.

    real :: work(n)                 call cufc_note_owned(work)
    type(mesh) :: m                 call cufc_watch_objects(m, 1, its size, its plan)
    real, allocatable :: a     →    call cufc_watch_allocatable(a, 0, its plan)
    ...                             ...
    end                             call cufc_unwatch(2)

The runtime reads a watched variable when the call fails. So every way out of a scope must end
the watch, and a scope that may have a way out which lowering does not see gets none.
"""

from dataclasses import replace

from cufc.ir import host, runtime
from cufc.ir.types import Memory, Scalar
from cufc.lowering.host import implicit
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit
from cufc.lowering.python import owned_parts, settled_arrays, uses
from cufc.semantics import resolved, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.checker import bounds_of
from cufc.semantics.symbols import DerivedType, Procedure, Type, Variable
from cufc.syntax import executable, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.structure import statements_in

_NOT_OWNED = (
    Attribute.DUMMY, Attribute.POINTER, Attribute.PARAMETER, Attribute.ASSOCIATE, Attribute.DATA,
    Attribute.COMMON, Attribute.EQUIVALENCE,
)  # fmt: skip
_MAY_BE_IN_USE = (Attribute.ASYNCHRONOUS, Attribute.VOLATILE)  # by work that outlasts the call


def watch(
    unit: Unit, body: resolved.Body, block: resolved.Construct | None
) -> tuple[list[host.Operation], list[host.Operation]]:
    """What starts the statements of a procedure or BLOCK, and what must end them."""
    scope, procedure = body.scope, body.scope.unit.procedure
    if procedure is None or any(uses.statements_with({"asynchronous"}, procedure)):
        return [], []  # such input or output makes its variables ASYNCHRONOUS
    variables = [
        each
        for each in scope.variables()
        if each.scope is scope and _is_local(each)
        if not (each.has(Attribute.TARGET) and uses.may_be_pointed_to(each, procedure))
    ]
    settled = settled_arrays.among([each for each in variables if each.holder], body, procedure)
    unit.settled_arrays |= settled
    noting, watching = (Rewrite(unit, scope, body.entry.location) for _ in range(2))
    if implicit.entries_of(scope):  # which skips the start
        return [], []
    for variable in filter(_is_automatic, variables):
        settled_arrays.note(noting, variable)
    others = [each for each in variables if each not in settled]
    may_fail_in_copy = any(map(_may_fail_in_copy, resolved.statements_in(body.nodes)))
    if (others or may_fail_in_copy) and not _may_be_left_unseen(body, block, procedure):
        for variable in others:
            _watch_variable(watching, variable, procedure)
        if may_fail_in_copy:
            watching.call(runtime.WATCH_COPY)
    if not watching.body:
        return noting.operations, []
    ending = host.RuntimeCall(body.end.location, runtime.UNWATCH, [str(len(watching.body))])
    return noting.operations + watching.operations, [ending]


def _is_local(variable: Variable) -> bool:
    """Whether it may own memory, and ends with its scope."""
    if variable.is_saved or variable.cray_pointer or variable.has(*_NOT_OWNED, *_MAY_BE_IN_USE):
        return False
    if _has_parameters(variable.type):
        return False
    if variable.holder:
        return True
    is_object = owned_parts.has_known_parts(variable.type)
    if variable.has(Attribute.RESULT):  # the caller supplies the memory of an array
        return is_object and not variable.rank
    # The registry itself knows local arrays in CUDA memory.
    return variable.memory is Memory.HOST and (is_object or _is_automatic(variable))


def _has_parameters(type: Type | None) -> bool:
    return isinstance(type, DerivedType) and any(each.is_parameterized for each in type.lineage())


def _is_automatic(variable: Variable) -> bool:
    return variable.rank > 0 and not variable.holder and bounds_of(variable) is None


def _may_fail_in_copy(written: resolved.Statement) -> bool:
    """As in `allocate(a, source=b(f(i)))`, where gfortran calls `f` while `a` is undefined."""
    if written.kind not in (Kind.ALLOCATE, Kind.ASSIGNMENT, Kind.ONE_LINE_IF):
        return False
    symbols = map(written.scope.lookup, written.source.names())
    if all(isinstance(each.type, Scalar) for each in symbols if isinstance(each, Variable)):
        return False
    return any(
        isinstance(part, typed.Call | typed.Unknown | typed.StatementFunctionCall)
        for statement in resolved.statements_in([written.meaning])
        if isinstance(statement, resolved.Allocation | resolved.Assignment)
        for expr in statement.expressions()
        if isinstance(expr, typed.Designator) and not isinstance(expr.type, Scalar)
        if not (isinstance(statement, resolved.Allocation) and expr in statement.objects)
        for part in expr.walk()
    )


def _may_be_left_unseen(
    body: resolved.Body, block: resolved.Construct | None, procedure: Procedure
) -> bool:
    if block and _has_cancel(procedure):
        return True
    suspects = (
        each.meaning
        for each in resolved.statements_in(body.nodes)
        if executable.may_jump(each.source) or (block and executable.may_name_label(each.source))
    )
    for statement in resolved.statements_in(suspects):
        match statement:
            case resolved.Other():
                return True
            case resolved.GoTo(labels=[_], selector=None):
                pass
            case resolved.GoTo() | resolved.Call() | resolved.InputOutput() if block:
                if not set(statement.labels) <= set(resolved.labels_in(body.nodes)):
                    return True
    return False


def _has_cancel(procedure: Procedure) -> bool:
    """OpenMP then leaves a BLOCK from that directive, or from any barrier."""
    statements = (each for node in procedure.scope.execution for each in statements_in(node))
    return any(each.kind is Kind.DIRECTIVE and "cancel" in each.text.lower() for each in statements)


def _watch_variable(rewrite: Rewrite, variable: Variable, procedure: Procedure) -> None:
    name, type, borrowers = variable.name, variable.type, rewrite.unit.facts.borrowers
    if variable.holder:
        if (data := _allocatable(rewrite, variable)) and variable not in borrowers:
            is_exact = isinstance(type, DerivedType) and not variable.has(Attribute.POLYMORPHIC)
            plan = owned_parts.plan_of_allocatable(variable, borrowers)
            rewrite.call(runtime.WATCH_ALLOCATABLE, data, _bytes(name) if is_exact else "0", plan)
        return
    if not variable.rank and any(each.has_brackets for each in uses.mentions_in(name, procedure)):
        return  # it is a function
    if (
        isinstance(type, DerivedType)
        and owned_parts.has_known_parts(type)
        and rewrite.can_spell(type)
    ):
        count = f"cufc_size({name}, kind=8)" if variable.rank else "1"
        plan = owned_parts.plan_of_type(type, borrowers)
        rewrite.call(runtime.WATCH_OBJECTS, rewrite.variable(variable), count, _bytes(name), plan)


def _bytes(name: str) -> str:
    return f"cufc_storage_size({name}, 8)/8"


def _allocatable(rewrite: Rewrite, variable: Variable) -> host.Data | None:
    """None unless gfortran can pass its own descriptor, which is valid from the start."""
    type = variable.type
    if variable.has(Attribute.POLYMORPHIC) and variable.rank:
        return None
    if variable.has(Attribute.POLYMORPHIC) and type is None and variable.type_name in ("", "*"):
        return host.Data(variable.name, type="class(*)", holder=host.Holder.ALLOCATABLE)
    if not rewrite.can_spell(type):
        return None
    data = rewrite.variable(variable)
    if isinstance(type, Scalar) and type.category == "character":
        length = ":" if isinstance(variable.length, tree.Range) else "*"
        is_result = variable.has(Attribute.RESULT)
        return None if is_result else replace(data, type=f"character({length}, {type.kind})")
    return data
