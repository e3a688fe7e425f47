"""Lowers one executable host statement that involves CUDA."""

from cufc.analysis import pointers
from cufc.diagnostics import SourceError
from cufc.ir import host, runtime
from cufc.ir.types import Memory
from cufc.lowering.host import (
    actuals,
    allocations,
    borrowing,
    call_lines,
    checked_copies,
    copiers,
    generics,
    launches,
    lifetimes,
    long_expressions,
    managed_operands,
    objects,
    scattered,
    seeds,
    staging,
    storage,
)
from cufc.lowering.host.arrays import assignments, where
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.single_evaluation import fix_operand
from cufc.semantics import resolved, typed
from cufc.semantics.host_queries import acts_as_directive, holds_cuda_data
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement as Source

_IO_INPUTS = ("unit", "rec", "pos")
_ONLY_READING = (
    resolved.Test, resolved.DoWhile, resolved.Concurrent, resolved.GoTo, resolved.Stop,
    resolved.Return,
)  # fmt: skip


def lower_action(rewrite: Rewrite, statement: resolved.Statement) -> None:
    match statement:
        case resolved.Assignment():
            managed_operands.await_for_assignments(rewrite, [statement])
            lower_assignment(rewrite, statement.target, statement.value, statement.defined)
            checked_copies.watch_status(rewrite, statement.target, statement.value)
        case resolved.Allocation():
            if statement.kind is Kind.DEALLOCATE:
                call_lines.announce(rewrite)
            allocations.lower_allocation(rewrite, statement)
            _map_new_targets(rewrite, statement)
        case resolved.Call(chevrons=resolved.Chevrons()):
            launches.lower_launch(rewrite, statement)
        case resolved.Call(call=typed.IntrinsicCall() as call) if pointers.borrower_in(statement):
            borrowing.lower_c_f_pointer(rewrite, call)
        case resolved.Call(call=typed.Call() as call) if acts_as_directive(call):
            from cufc.lowering.host.directives import data_routines

            data_routines.lower_as_directive(rewrite, statement, call)
        case resolved.OneLine():
            lower_masked(rewrite, statement)
        case _:
            _edit_references(rewrite, statement)
            long_expressions.cut_statement(rewrite, statement.source)
            rewrite.emit(rewrite.statement(statement.source))
    call_lines.withdraw(rewrite)
    rewrite.emit(*rewrite.afterwards)


def _map_new_targets(rewrite: Rewrite, statement: resolved.Allocation) -> None:
    roots = (each.root.variable for each in statement.objects if isinstance(each, typed.Designator))
    if statement.kind is Kind.ALLOCATE and any(each.is_mapped_when_allocated for each in roots):
        from cufc.lowering.host.directives import declared

        declared.map_new_targets(rewrite, statement)


def lower_assignment(
    rewrite: Rewrite, left: typed.Expr, right: typed.Expr, defined: typed.Call | None
) -> None:
    references = References(rewrite)
    if defined:
        objects.built(rewrite, defined)
        references.call(defined)
        long_expressions.cut(rewrite, right.syntax)
        if reference := generics.as_call(rewrite, defined, "assignment(=)"):
            rewrite.emit(host.Call(rewrite.location, reference))
        else:
            rewrite.assign(rewrite.text(left.syntax), rewrite.text(right.syntax))
    elif actuals.stands_for_devptr(right, left.type):
        references.read(left)
        references.read(right)
        actuals.make_devptr(rewrite, right)
        rewrite.assign(rewrite.text(left.syntax), rewrite.text(right.syntax))
    elif assignments.is_for_device(rewrite, left, right):
        assignments.assign(references, left, right)
    else:
        references.operand(left)
        objects.assign(rewrite, left, right)


def lower_masked(rewrite: Rewrite, node: resolved.Node) -> None:
    """WHERE and FORALL, which can hold no statements of cufc's."""
    managed_operands.await_for_assignments(rewrite, resolved.statements_in([node]))
    if where.is_for_device(rewrite, node):
        where.lower(References(rewrite), node)
        return
    statements, rewrite.is_masked = [*resolved.statements_in([node])], True
    _stage_masked(rewrite, statements)
    for statement in statements:
        if isinstance(statement, resolved.Offload):
            message = "a kernel loop cannot be in WHERE or FORALL"
            raise SourceError(statement.location, message, "move it out of the construct")
        operands = statement.expressions()
        if isinstance(statement, resolved.Assignment):
            operands = [statement.target, statement.value]
        for expr in operands:
            if holds_cuda_data(expr) and not copiers.leave_to_gfortran(rewrite, expr):
                message = (
                    "cufc cannot copy the CUDA components of "
                    f"'{expr.syntax.text}' in WHERE or FORALL"
                )
                raise SourceError(expr.location, message, "use a DO loop")
            is_target = isinstance(statement, resolved.Assignment) and expr is statement.target
            is_defined = isinstance(statement, resolved.Assignment) and statement.defined
            References(rewrite).read(expr, may_copy=not (is_target or is_defined))
    rewrite.call(runtime.WAIT)
    rewrite.emit(*map(rewrite.statement, sources_of(node)), *rewrite.afterwards)
    rewrite.afterwards.clear()


def _stage_masked(rewrite: Rewrite, statements: list[resolved.Statement]) -> None:
    exprs, written, indices = [], [], []
    for each in resolved.statements_in(statement.meaning for statement in statements):
        if isinstance(each, resolved.Assignment):
            exprs += [each.target, each.value] if not each.defined else []
            written.append(each.target)
        else:
            exprs += each.expressions()
        if isinstance(each, resolved.Concurrent):
            indices += [index for index, _ in each.indices]
    staging.stage(References(rewrite), exprs, written, indices)


def sources_of(node: resolved.Node) -> list[Source]:
    """Its statements as they were written, END too."""
    if isinstance(node, resolved.OpenMp):
        return node.directive.lines
    if isinstance(node, resolved.Statement):
        return [node.source]
    inside = (each for part in node.parts for each in (part.header, *part.body))
    sources = [source for each in inside for source in sources_of(each)]
    return [*sources, node.end] if node.end else sources


def read_all(rewrite: Rewrite, statement: resolved.Statement, runs_once: bool) -> None:
    """For statements that read, or write, all the data that they name."""
    rewrite.runs_once = runs_once
    references = References(rewrite, isinstance(statement, resolved.Test | resolved.DoWhile))
    inputs = _inputs_of(statement)
    for expr in statement.expressions():
        references.read(objects.built(rewrite, expr) if runs_once else expr, expr in inputs)


def _inputs_of(statement: resolved.Statement) -> list[typed.Expr]:
    """Those of its expressions that it cannot define."""
    match statement:
        case resolved.CountedDo():
            return statement.limits.expressions()
        case resolved.InputOutput():
            given = statement.specifiers.items()
            numbers = [each for name, each in given if each and name in _IO_INPUTS]
            items = statement.items if statement.kind in (Kind.PRINT, Kind.WRITE) else []
            return [*(each for each in numbers if each.category == "integer"), *items]
    return statement.expressions() if isinstance(statement, _ONLY_READING) else []


def _input_output(rewrite: Rewrite, statement: resolved.InputOutput) -> None:
    """What an item evaluates may depend on those that were read or counted before it."""
    items, is_read = statement.items, statement.kind is Kind.READ
    if not (is_read or any(isinstance(item, typed.ImpliedDo) for item in items)):
        read_all(rewrite, statement, runs_once=True)
        return
    staging.stage(References(rewrite), items, _listed(items) if is_read else [])
    if rewrite.afterwards and statement.labels:
        message = "cufc cannot read into device data with END=, EOR= or ERR="
        raise SourceError(statement.location, message, "test iostat= instead")
    read_all(rewrite, statement, runs_once=False)


def _listed(items: list[typed.Expr]) -> list[typed.Expr]:
    lists = (_listed(each.items) if isinstance(each, typed.ImpliedDo) else [each] for each in items)
    return [item for each in lists for item in each]


def _edit_references(rewrite: Rewrite, statement: resolved.Statement) -> None:
    match statement:
        case resolved.Call():
            _call(rewrite, statement.callee.text.lower(), statement.call)
            seeds.convert_arguments(rewrite, statement)
        case resolved.PointerAssignment():
            _pointer_assignment(rewrite, statement.pointer, statement.target)
        case resolved.Nullify():
            for pointer in statement.pointers:
                References(rewrite).operand(pointer)
        case resolved.InputOutput():
            _input_output(rewrite, statement)
        case _:
            read_all(rewrite, statement, runs_once=not isinstance(statement, resolved.Other))


def _call(rewrite: Rewrite, name: str, call: typed.Expr) -> None:
    references = References(rewrite)
    is_random = name == "random_number" and not isinstance(call, typed.Call)
    harvests = call.children() if is_random else []
    if not all(typed.memory_of(each).host_reaches for each in harvests):
        staging.stage(references, harvests, harvests)
    references.read(objects.built(rewrite, call))
    _announce_mpi_call(rewrite, name, call)
    for harvest in harvests:
        references.announce(harvest, is_written=True)
    if isinstance(call, typed.IntrinsicCall) and call.signature.name == "move_alloc":
        lifetimes.release_before_move(rewrite, call.arguments["to"])


def _announce_mpi_call(rewrite: Rewrite, name: str, call: typed.Expr) -> None:
    """An MPI that is not CUDA-aware would crash on a device buffer that the runtime did not see."""
    is_plain = isinstance(call, typed.Call) and call.procedure.is_from_gfortran
    is_external = is_plain or isinstance(call, typed.Unknown)
    is_the_librarys = is_external and name.startswith(("mpi_", "mpix_"))
    if is_the_librarys and not all(typed.memory_of(a).host_reaches for a in call.children()):
        has_constant = Memory.CONSTANT in map(typed.memory_of, call.children())
        rewrite.call(runtime.BEFORE_MPI, name, has_constant, host.where(rewrite.location))


def _pointer_assignment(rewrite: Rewrite, pointer: typed.Expr, target: typed.Expr) -> None:
    references = References(rewrite)
    if isinstance(pointer, typed.Indexed):  # new bounds, which select nothing
        references.name(pointer)
        fix_operand(rewrite, pointer)
    else:
        references.operand(pointer)
    if not isinstance(target, typed.Designator):
        references.operand(target)
        return
    references.name(target, as_target=True)
    scattered.mend_section(rewrite, target)
    if _remaps(pointer) and target.rank == 1:
        scattered.keep_gaps_in_remapping(rewrite, target)
    if _remaps(pointer) and target.rank > 1 and storage.loses_contiguous(target.root.variable):
        fix_operand(rewrite, target)
        text = rewrite.text(target.syntax)
        rewrite.require_contiguous(text, "a device array that a pointer remaps")
        flat = rewrite.recast(text, target.type, 1, f"cufc_size({text}, kind=8)")
        rewrite.replace(target.syntax, flat)


def _remaps(pointer: typed.Expr) -> bool:
    subscripts = pointer.subscripts if isinstance(pointer, typed.Indexed) else []
    return any(isinstance(each, typed.Triplet) and each.upper for each in subscripts)
