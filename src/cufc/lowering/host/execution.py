"""Walks an executable part: constructs, the regions of local data, and the ways out of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from cufc.diagnostics import Diagnostics
from cufc.ir import host
from cufc.lowering.host import (
    allocations,
    call_lines,
    conditions,
    implicit,
    lifetimes,
    long_expressions,
    objects,
    regions,
    statements,
    storage,
)
from cufc.lowering.host.openmp_directives import OpenMpLowering, involves_cuda
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit, verbatim
from cufc.semantics import resolved
from cufc.semantics.symbols import Scope, Variable
from cufc.syntax import edits, executable, nodes
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement as Source

if TYPE_CHECKING:
    from cufc.lowering.host.runs.calls import RunCalls


@dataclass
class Context:
    """What the host code of one file shares."""

    diagnostics: Diagnostics
    lower_specification: Callable[[Scope], list[host.Operation]]


@dataclass
class _LocalData:
    """Of a procedure, a program, a BLOCK or a data region."""

    block: resolved.Construct | None
    region: host.Region
    frees: list[host.Operation] = field(default_factory=list)

    def is_left_by(self, jump: resolved.Statement) -> bool:
        """A jump that is not seen here, such as ERR=, still frees: the data is allocatable."""
        match jump:
            case resolved.Leave() if self.block:
                return any(each is jump.target for each in self.block.enclosing())
            case resolved.GoTo(labels=[label], selector=None) if self.block:
                return label not in _labels_within(self.block)
        return isinstance(jump, resolved.Return)


class ExecutionLowering:
    def __init__(self, context: Context, unit: Unit, runs: "RunCalls | None") -> None:
        self._context = context
        self._unit = unit
        self._runs = runs
        self._live: list[_LocalData] = []  # from the outside in
        self._openmp = OpenMpLowering(unit, self._nodes)
        self._headers: dict[Source, host.Text] = {}  # the finished ones of collapsed loops

    def body(self, body: resolved.Body) -> tuple[list[host.Operation], host.Text]:
        """The executable part of a procedure or program, and its END statement."""
        if body.scope.file.has_directives:
            from cufc.lowering.host.directives import detached_tasks

            with self._context.diagnostics.recovering():
                detached_tasks.refuse_endless_waits(body.nodes)
        return self._scope_body(body, None)

    def _scope_body(
        self, body: resolved.Body, block: resolved.Construct | None
    ) -> tuple[list[host.Operation], host.Text]:
        scope, end = body.scope, body.end.source
        local = _LocalData(block, host.Region(scope.name or "block"))
        opening: list[host.Operation] = []
        for variable in sorted(scope.variables(), key=lambda variable: variable.location[1:]):
            if variable.scope is scope:
                with self._context.diagnostics.recovering():
                    opening += self._start_life(variable, local)
        if scope.entered:
            from cufc.lowering.host.directives import data

            local.frees.insert(0, data.forget_locals(self._unit, scope, end.location))
        if scope.declared:
            from cufc.lowering.host.directives import declared

            with self._context.diagnostics.recovering():
                start, ending = declared.around_statements(self._unit, scope.declared)
                opening, local.frees = opening + start, ending + local.frees
        if opening and implicit.entries_of(scope):
            message = "cufc does not support ENTRY in a procedure with local CUDA data"
            message += ", or with declared data" if scope.declared else ""
            self._context.diagnostics.error(
                body.entry.location, message, "make each entry a procedure of its own"
            )
        if scope.file.has_directives and any(each.parent for each in scope.types.values()):
            from cufc.lowering.host.directives import declared

            rewrite = Rewrite(self._unit, scope, end.location)
            # gfortran gives the table of a BLOCK's type a name that the assembler refuses.
            if rewrite.may_call_impure and not block:
                declared.note_extensions(rewrite, scope)
                opening.append(rewrite.block)
        if self._unit.is_for_python:
            from cufc.lowering.python import watched_locals

            start, ending = watched_locals.watch(self._unit, body, block)
            opening, local.frees = start + opening, ending + local.frees
        if self._runs and not block:
            opening[:0] = self._runs.on_entry(body.entry.location)
            local.frees[:0] = self._runs.on_exit(end.location)
        if not local.frees:
            return opening + self._nodes(body.nodes), verbatim(end)
        self._live.append(local)
        local.region.body = opening + self._nodes(body.nodes) + _label(end) + local.frees
        self._live.pop()
        return [local.region], verbatim(end, edits.without_label(end))

    def _start_life(self, variable: Variable, local: _LocalData) -> list[host.Operation]:
        rewrite = Rewrite(self._unit, variable.scope, variable.location)
        if storage.lives_in_region(variable):
            data = lifetimes.released(rewrite, rewrite.variable(variable), variable.type)
            bounds = None if variable.holder else allocations.bounds_on_entry(rewrite, variable)
            is_borrowed = variable in self._unit.facts.borrowers
            local.frees.insert(0, host.Free(variable.location, data, is_borrowed))
            rewrite.emit(host.Alloc(variable.location, data, bounds))
            if bounds is not None:
                lifetimes.initialize(rewrite, data, variable.type)
            return rewrite.operations
        if storage.is_made_allocatable(variable):
            allocations.allocate_saved(rewrite, variable)
        elif storage.loses_intent_out(variable):
            allocations.clear_on_entry(rewrite, variable)
        elif storage.starts_undefined(variable):
            pointer = host.Data(variable.name, variable.memory, holder=host.Holder.POINTER)
            rewrite.emit(host.Nullify(variable.location, pointer))  # a launch reads its descriptor
        return [] if rewrite.is_empty else [rewrite.block]

    def _nodes(self, body: list[resolved.Node]) -> list[host.Operation]:
        operations: list[host.Operation] = []
        pending = body[::-1]
        while pending:
            node = pending.pop()
            with self._context.diagnostics.recovering():
                operations += self._runs.before(node) if self._runs else []
                match node:
                    case resolved.Plain(kind=Kind.DIRECTIVE) if _is_for_rewritten_loop(
                        node, pending
                    ):
                        pass
                    case resolved.Plain():
                        operations += self._plain(node)
                    case resolved.Construct(kind=Kind.BLOCK):
                        operations += self._block(node)
                    case resolved.Construct(kind=Kind.WHERE | Kind.FORALL):
                        operations += self._masked(node)
                    case (
                        resolved.Directive()
                        | resolved.Construct(kind=Kind.DATA_REGION | Kind.COMPUTE_REGION)
                    ):
                        operations += self._directive(node)
                    case resolved.Construct():
                        operations += self._construct(node)
                    case resolved.Offload():
                        operations += self._offload(node)
                    case resolved.OpenMp():
                        operations += self._openmp.directive(node, pending)
                    case _:
                        operations += self._statement(node)
                operations += self._runs.after(node) if self._runs else []
                if self._unit.settled_arrays and isinstance(node, resolved.Statement):
                    from cufc.lowering.python import settled_arrays

                    operations += settled_arrays.after(self._unit, node)
        return operations

    def _plain(self, statement: resolved.Plain) -> list[host.Operation]:
        source = statement.source
        may_leave = self._live and executable.may_jump(source)
        if may_leave and self._left_by(_action_of(statement.meaning)):
            return self._statement(statement.meaning)
        if self._runs and (opened := self._runs.within_line(statement)):
            return [*_label(source), opened]
        if source.is_long:
            rewrite = Rewrite.of(self._unit, statement)
            long_expressions.cut_statement(rewrite, source)
            if not rewrite.is_empty:
                rewrite.emit(rewrite.statement(source))
                return [*_label(source), rewrite.block]
        return [verbatim(source)]

    def _statement(self, statement: resolved.Statement) -> list[host.Operation]:
        source, action = statement.source, _action_of(statement)
        inner = Rewrite.of(self._unit, statement)
        runs = self._runs if action is not statement else None
        if runs and (calls := runs.before(action)):
            inner.emit(*calls)
        self._action(inner, action)
        if runs and (calls := runs.after(action)):
            inner.emit(*calls)
        if not (isinstance(statement, resolved.OneLine) and action is not statement):
            is_same = inner.changes_nothing(source)
            return [verbatim(source)] if is_same else [*_label(source), inner.block]
        rewrite, test = Rewrite.of(self._unit, statement), statement.construct.header
        statements.read_all(rewrite, test, runs_once=True)
        call_lines.withdraw(rewrite)
        long_expressions.cut_statement(rewrite, source)
        if rewrite.is_empty and inner.changes_nothing(action.source):
            return [verbatim(source)]
        (condition,) = test.expressions()
        with rewrite.when(rewrite.text(condition.syntax)):
            rewrite.emit(*rewrite.afterwards, inner.block)
        rewrite.emit(*rewrite.afterwards)
        return [*_label(source), rewrite.block]

    def _action(self, rewrite: Rewrite, action: resolved.Statement) -> None:
        if self._runs and self._runs.owe_wait(rewrite, action):
            return
        left = self._left_by(action)
        if not left:
            statements.lower_action(rewrite, action)
            return
        statements.read_all(rewrite, action, runs_once=False)
        frees = [free for local in left for free in local.frees]
        leave = host.Leave(rewrite.statement(action.source), [local.region for local in left])
        rewrite.emit(*frees, leave)

    def _left_by(self, jump: resolved.Statement) -> list[_LocalData]:
        return [local for local in reversed(self._live) if local.is_left_by(jump)]

    def _offload(self, region: resolved.Offload) -> list[host.Operation]:
        rewrite = Rewrite.of(self._unit, region)
        regions.lower_region(rewrite, region)
        return [*_label(region.nest), rewrite.block]

    def _directive(self, node: resolved.Directive | resolved.Construct) -> list[host.Operation]:
        from cufc.lowering.host.directives import compute, statements

        if isinstance(node, resolved.Directive):
            rewrite = Rewrite.of(self._unit, node)
            statements.lower_directive(rewrite, node)
        elif node.kind is Kind.DATA_REGION:
            rewrite = Rewrite.of(self._unit, node.header)
            statements.lower_data_region(rewrite, node, partial(self._enclosed, node))
        else:
            rewrite = Rewrite.of(self._unit, node.header)
            compute.lower_compute(rewrite, node, self._nodes)
        return [rewrite.block]

    def _enclosed(
        self, construct: resolved.Construct, ending: list[host.Operation]
    ) -> list[host.Operation]:
        """Its body, in which `ending` comes before each jump that leaves it."""
        local = _LocalData(construct, host.Region(construct.kind), ending)
        self._live.append(local)
        local.region.body = self._nodes(construct.body)
        self._live.pop()
        return [local.region]

    def _block(self, block: resolved.Construct) -> list[host.Operation]:
        assert block.end
        scope = block.parts[0].scope
        specification = self._context.lower_specification(scope)
        body = resolved.Body(scope, block.header, block.body, resolved.Statement(block.end, scope))
        operations, end = self._scope_body(body, block)
        return [verbatim(block.header.source), *specification, *operations, end]

    def _masked(self, construct: resolved.Construct) -> list[host.Operation]:
        if not involves_cuda([construct]):
            return [*map(verbatim, statements.sources_of(construct))]
        rewrite = Rewrite.of(self._unit, construct.header)
        statements.lower_masked(rewrite, construct)
        return [*_label(construct.header.source), rewrite.block]

    def _construct(self, construct: resolved.Construct) -> list[host.Operation]:
        first, rewrite = construct.header.source, Rewrite.of(self._unit, construct.header)
        operations: list[host.Operation] = []
        repeated = conditions.RepeatedConditions(rewrite)
        for inner in self._openmp.collapsed.get(construct, []):  # nothing may stand between them
            _edit_header(rewrite, inner.header, is_first=True)
            if rewrite.edits(inner.header.source):
                self._headers[inner.header.source] = rewrite.statement(inner.header.source)
        for part in construct.parts:
            source, header = part.header.source, list[host.Operation]()
            with self._context.diagnostics.recovering():
                is_done = source in self._headers
                header = [self._headers[source]] if is_done else repeated.header(part.header)
                if not header:
                    _edit_header(rewrite, part.header, is_first=source is first)
                if executable.is_elaborate_concurrent(source):
                    from cufc.lowering.host import concurrent_loops

                    concurrent_loops.open_iteration(rewrite, construct)
            operations += header or [
                rewrite.statement(source) if rewrite.edits(source) else verbatim(source)
            ]
            operations += self._openmp.openings.get(part, [])
            operations += rewrite.afterwards if source.kind is not Kind.SELECT_CASE else []
            body = self._nodes(part.body)
            operations += self._runs.around_trip(construct, body) if self._runs else body
        operations += repeated.closings
        operations += [verbatim(construct.end)] if construct.end else []
        if not rewrite.is_empty:
            operations[0] = rewrite.statement(first)
        before, after = self._openmp.attached.get(construct, ([], []))
        if construct.end is None and not _is_verbatim(operations[-1]):
            # Its last statement is no longer one that a label can end a loop on.
            operations[0] = _without_terminal_label(rewrite, first)
            operations.append(host.line(first.location, f"end do {construct.name}"))
        elif rewrite.is_empty:
            return [*before, *operations, *after]
        rewrite.emit(*before, *operations, *after, *rewrite.afterwards)
        return [*_label(first), rewrite.block]


def _edit_header(rewrite: Rewrite, header: resolved.Statement, is_first: bool) -> None:
    # A directive may need a DO next to it, and nothing may follow SELECT TYPE.
    rewrite.takes_line = isinstance(header, resolved.Test)
    if isinstance(header, resolved.Associations):
        for selector in header.expressions():
            References(rewrite).rename(objects.built(rewrite, selector))
    elif not isinstance(header, resolved.Plain):
        runs_once = is_first and isinstance(header, resolved.Test | resolved.CountedDo)
        statements.read_all(rewrite, header, runs_once)
        call_lines.withdraw(rewrite)
    if is_first:
        long_expressions.cut_statement(rewrite, header.source)


def _is_for_rewritten_loop(directive: resolved.Plain, pending: list[resolved.Node]) -> bool:
    """gfortran would refuse a hint, such as UNROLL, that no longer stands before a DO statement."""
    if not executable.is_loop_hint(directive.source):
        return False
    loop = next((each for each in reversed(pending) if each.kind is not Kind.DIRECTIVE), None)
    if not isinstance(loop, resolved.Construct):
        return False
    return executable.is_elaborate_concurrent(loop.header.source)


def _action_of(statement: resolved.Statement) -> resolved.Statement:
    """What a one-line IF does, or else the statement itself."""
    if isinstance(statement, resolved.OneLine) and statement.kind is Kind.ONE_LINE_IF:
        return statement.action
    return statement


def _labels_within(block: resolved.Construct) -> list[str]:
    return [*resolved.labels_in(block.body), block.end.label if block.end else ""]


def _is_verbatim(operation: host.Operation) -> bool:
    return isinstance(operation, host.Text) and operation.pieces[0][0].column > 0


def _without_terminal_label(rewrite: Rewrite, do: Source) -> host.Text:
    loop = executable.parse(do)
    assert isinstance(loop, nodes.Do | nodes.Concurrent) and loop.label
    rewrite.replace(loop.label, "")
    return rewrite.statement(do)


def _label(source: Source) -> list[host.Operation]:
    return [host.line(source.location, f"{source.label} continue")] if source.label else []
