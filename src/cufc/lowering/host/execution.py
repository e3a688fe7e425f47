"""Walks an executable part: constructs, the regions of local data, and the ways out of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

from cufc.diagnostics import Diagnostics, Location, SourceError
from cufc.ir import host, runtime
from cufc.lowering.device.kernel_loops import outline
from cufc.lowering.device.procedures import DeviceLowering
from cufc.lowering.host import (
    allocations,
    borrowing,
    launches,
    lifetimes,
    long_expressions,
    objects,
    openmp,
    statements,
    storage,
)
from cufc.lowering.host.queries import holds_cuda_data
from cufc.lowering.host.references import References
from cufc.lowering.host.relevance import Relevance, refuse_missing_cudafor
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit, blanked, verbatim
from cufc.semantics import declare, typed
from cufc.semantics.attributes import Attribute
from cufc.semantics.symbols import Opaque, Procedure, Scope, ScopeKind, Variable, as_type
from cufc.syntax import actions, tree
from cufc.syntax.classify import TYPE_KEYWORDS, after_keyword
from cufc.syntax.expressions import Cursor
from cufc.syntax.kinds import ASSOCIATING, Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node, Part, statements_in

_JUMPS = (Kind.RETURN, Kind.EXIT, Kind.CYCLE, Kind.GO_TO)


@dataclass
class Context:
    """What the host code of one file shares."""

    device: DeviceLowering
    diagnostics: Diagnostics
    tag: str  # tells this file from every other
    lower_specification: Callable[[Scope], list[host.Operation]]
    has_openmp: bool
    find_external: Callable[[str, Location], Procedure | None]
    relevance: Relevance = field(default_factory=Relevance)


@dataclass
class _Enclosing:
    construct: Construct
    region: host.Region | None = None
    frees: list[host.Operation] = field(default_factory=list)


class ExecutionLowering:
    def __init__(self, context: Context, unit: Unit) -> None:
        self._context = context
        self._unit = unit
        self._enclosing: list[_Enclosing] = []
        self._openings: dict[Part, list[host.Operation]] = {}  # what a loop's body starts with
        # The OpenMP directives before and after a loop, which must stay next to it.
        self._attached: dict[Construct, tuple[list[host.Operation], list[host.Operation]]] = {}
        self._in_single = False  # within a WORKSHARE that became a SINGLE

    def scope_body(
        self, construct: Construct, scope: Scope
    ) -> tuple[list[host.Operation], host.Text]:
        """The executable part of a procedure, program or BLOCK, and its END statement."""
        assert construct.end
        here = _Enclosing(construct)
        opening: list[host.Operation] = []
        for variable in sorted(scope.variables(), key=lambda variable: variable.location[1:]):
            with self._context.diagnostics.recovering():
                opening += (
                    self._start_life(variable, scope, here) if variable.scope is scope else []
                )
        if opening and any(s.kind == Kind.ENTRY for s in statements_in(construct)):
            self._context.diagnostics.error(
                construct.header.location,
                "cufc does not support ENTRY in a procedure with local CUDA data",
            )
        here.region = host.Region(scope.name or "block") if here.frees else None
        self._enclosing.append(here)
        body = opening + self._nodes(scope.execution, scope)
        self._enclosing.pop()
        if here.region is None:
            return body, verbatim(construct.end)
        here.region.body = body + _label(construct.end) + here.frees
        return [here.region], blanked(construct.end, [(0, 1)] if construct.end.label else [])

    def _start_life(
        self, variable: Variable, scope: Scope, here: _Enclosing
    ) -> list[host.Operation]:
        rewrite = Rewrite(self._unit, scope, variable.location)
        if storage.lives_in_region(variable):
            data = lifetimes.released(rewrite, rewrite.variable(variable), variable.type)
            bounds = None if variable.holder else allocations.declared_bounds(rewrite, variable)
            is_borrowed = borrowing.borrows(variable, here.construct)
            here.frees.insert(0, host.Free(variable.location, data, is_borrowed))
            self._unit.use_runtime()
            if bounds is not None:
                lifetimes.initialize(rewrite, data, variable.type)
            alloc = host.Alloc(variable.location, data, bounds)
            return [alloc, rewrite.block] if rewrite.block.body else [alloc]
        if storage.is_made_allocatable(variable):
            allocations.allocate_saved(rewrite, variable)
        elif storage.loses_intent_out(variable):
            allocations.clear_on_entry(rewrite, variable)
        elif storage.starts_undefined(variable):
            pointer = host.Data(variable.name, variable.memory, holder=host.Holder.POINTER)
            rewrite.emit(host.Nullify(variable.location, pointer))  # a launch reads its descriptor
        return [] if rewrite.is_empty else [rewrite.block]

    def _nodes(self, nodes: list[Node], scope: Scope) -> list[host.Operation]:
        operations: list[host.Operation] = []
        pending = nodes[::-1]
        while pending:
            node = pending.pop()
            with self._context.diagnostics.recovering():
                if isinstance(node, Construct):
                    operations += self._construct(node, scope)
                elif node.kind == Kind.KERNEL_DIRECTIVE:
                    operations += self._kernel_loop(node, pending, scope)
                elif self._context.has_openmp and openmp.is_directive(node):
                    operations += self._openmp(openmp.take_directive(node, pending), pending, scope)
                else:
                    operations += self._statement(node, scope)
        return operations

    def _shortened(self, statement: Statement, scope: Scope) -> list[host.Operation]:
        """A statement that does not involve CUDA."""
        if len(statement.words) >= long_expressions.LEAST_WORDS:
            rewrite = Rewrite(self._unit, scope, statement.location)
            long_expressions.cut_statement(rewrite, statement)
            if not rewrite.is_empty:
                rewrite.emit(rewrite.statement(statement))
                return [*_label(statement), rewrite.block]
        return [verbatim(statement)]

    def _openmp(
        self, directive: openmp.Directive, pending: list[Node], scope: Scope
    ) -> list[host.Operation]:
        lines: list[host.Operation] = [*map(verbatim, directive.lines)]
        self._unit.is_restricted |= directive.is_workshare or "atomic" in directive.words
        if directive.is_workshare:
            region = takewhile(lambda node: not _ends_workshare(node), reversed(pending))
            inside = (statement for node in region for statement in statements_in(node))
            if directive.words[0] != "end":
                self._in_single = any(self._involves_cuda(each, scope) for each in inside)
            if self._in_single:
                lines = [
                    host.line(directive.location, text) for text in openmp.as_single(directive)
                ]
        is_block_next = bool(pending) and pending[-1].kind == Kind.BLOCK
        if (
            directive.opens_region
            and not is_block_next
            and (self._in_single or not directive.is_workshare)
        ):
            # Were the region to start with a generated BLOCK, OpenMP would end it there.
            lines.append(host.line(directive.location, "continue"))
        rewrite = Rewrite(self._unit, scope, directive.location)
        openmp.migrate_private_copies(rewrite, directive)
        if directive.loop_depth and directive.words[0] != "end" and pending:
            lines = self._attach(lines, pending)
        if rewrite.is_empty or "sections" in directive.words[:2]:
            return lines
        loop, following = None, pending[::-1]
        for _ in range(directive.loop_depth):
            loop = next((node for node in following if isinstance(node, Construct)), loop)
            following = loop.body if loop else []
        if loop is None:
            return [*lines, rewrite.block]
        self._openings[loop.parts[0]] = [rewrite.block]
        return lines

    def _attach(self, lines: list[host.Operation], pending: list[Node]) -> list[host.Operation]:
        """Hands a directive to the loop that follows it. Gives what is left."""
        loop, closing = pending[-1], list[host.Operation]()
        if not (isinstance(loop, Construct) and loop.kind == Kind.DO):
            return lines
        last = pending[-2] if len(pending) > 1 else None
        if isinstance(last, Statement) and openmp.ends_loop(last):
            closing.append(verbatim(last))
            del pending[-2]
        self._attached[loop] = lines, closing
        return []

    def _involves_cuda(self, statement: Statement, scope: Scope) -> bool:
        is_passive = statement.kind in (Kind.DIRECTIVE, Kind.FORMAT, Kind.DATA, Kind.ENTRY)
        return not is_passive and self._context.relevance.involves_cuda(statement, scope)

    def _statement(self, statement: Statement, scope: Scope) -> list[host.Operation]:
        action = (
            actions.parse_action(statement) if statement.kind == Kind.ONE_LINE_IF else statement
        )
        refuse_missing_cudafor(statement, scope)
        left = self._regions_left(action) if action.kind in _JUMPS else []
        if not left and not self._involves_cuda(statement, scope):
            return self._shortened(statement, scope)
        if action.kind == Kind.CALL and "<<<" in action.words:
            scope = self._with_external_kernel(action, scope)
        rewrite = Rewrite(self._unit, scope, statement.location)
        if statement.kind in (Kind.ONE_LINE_WHERE, Kind.ONE_LINE_FORALL):
            return [*_label(statement), self._masked(rewrite, [statement], [])]
        inner = rewrite if action is statement else Rewrite(self._unit, scope, statement.location)
        self._action(inner, action, left)
        if inner is not rewrite:
            statements.read_every_name(rewrite, statement, action.first, runs_once=True)
            long_expressions.cut_statement(rewrite, statement)
        if inner.changes_nothing(action) and (inner is rewrite or rewrite.is_empty):
            return [verbatim(statement)]
        if inner is not rewrite:
            condition = rewrite.text(actions.parse_condition(statement))
            with rewrite.when(condition):
                rewrite.emit(*rewrite.afterwards, inner.block)
            rewrite.emit(*rewrite.afterwards)
        return [*_label(statement), rewrite.block]

    def _with_external_kernel(self, launch: Statement, scope: Scope) -> Scope:
        """A scope that knows the kernel, if the user gave it no interface."""
        name, following = launch.words[launch.first + 1 : launch.first + 3]
        symbol = scope.lookup(name)
        is_external = symbol is None or (isinstance(symbol, Opaque) and not symbol.interface)
        if following == "<<<" and is_external:
            if kernel := self._context.find_external(name, launch.location):
                return Scope(ScopeKind.LAUNCH, "", scope, scope.procedure, {name: kernel})
        return scope

    def _action(self, rewrite: Rewrite, action: Statement, left: list[_Enclosing]) -> None:
        if not left:
            statements.lower_action(rewrite, action)
            return
        frees = [free for enclosing in left for free in enclosing.frees]
        regions = [enclosing.region for enclosing in left if enclosing.region]
        rewrite.emit(*frees, host.Leave(rewrite.statement(action), regions))

    def _regions_left(self, jump: Statement) -> list[_Enclosing]:
        """A jump that is not seen here, such as ERR=, still frees: the data is allocatable."""
        if not any(enclosing.region for enclosing in self._enclosing):
            return []
        target = "".join(jump.words[after_keyword(jump) :])
        if jump.kind == Kind.GO_TO and not target.isdigit():
            return []
        left = []
        for enclosing in reversed(self._enclosing):
            construct = enclosing.construct
            if jump.kind == Kind.GO_TO:
                if any(
                    s.label == target.lstrip("0") and s is not construct.header
                    for s in statements_in(construct)
                ):
                    break
            left += [enclosing] if enclosing.region else []
            if jump.kind in (Kind.EXIT, Kind.CYCLE) and (
                construct.header.name == target if target else construct.kind == Kind.DO
            ):
                break
        return left

    def _kernel_loop(
        self, directive: Statement, pending: list[Node], scope: Scope
    ) -> list[host.Operation]:
        ahead: list[host.Operation] = []
        while pending and pending[-1].kind in (Kind.DIRECTIVE, Kind.ASSIGNMENT):
            node = pending.pop()  # a directive is an OpenMP or OpenACC form of the same loop
            if isinstance(node, Statement) and node.kind == Kind.ASSIGNMENT:
                ahead += self._statement(node, scope)
        nest = pending[-1] if pending else None
        if not (isinstance(nest, Construct) and nest.kind == Kind.DO):
            raise SourceError(
                directive.location,
                "a DO loop must follow !$cuf kernel do",
                "move the directive to the line before its loop",
            )
        pending.pop()
        parsed = actions.parse_kernel_directive(directive)
        outlined = outline(self._context.device, scope, parsed, nest, self._context.tag)
        rewrite = Rewrite(self._unit, scope, directive.location)
        launches.lower_loop(rewrite, parsed.chevrons, outlined)
        return [*ahead, *_label(nest.header), rewrite.block]

    def _construct(self, construct: Construct, scope: Scope) -> list[host.Operation]:
        header = construct.header
        if construct.kind == Kind.BLOCK:
            inner = self._context.device.declarer.unit(construct, "", scope)
            specification = self._context.lower_specification(inner)
            body, end = self.scope_body(construct, inner)
            return [verbatim(header), *specification, *body, end]
        rewrite = Rewrite(self._unit, scope, header.location)
        if construct.kind in (Kind.WHERE, Kind.FORALL):
            inside = list(statements_in(construct))
            if not any(self._involves_cuda(statement, scope) for statement in inside):
                return [*map(verbatim, inside)]
            return [*_label(header), self._masked(rewrite, inside[:-1], inside[-1:])]
        selectors = self._selectors(rewrite, header) if construct.kind in ASSOCIATING else []
        operations: list[host.Operation] = []
        self._enclosing.append(_Enclosing(construct))
        for part in construct.parts:
            with self._context.diagnostics.recovering():
                refuse_missing_cudafor(part.header, scope)
                if construct.kind not in ASSOCIATING and self._involves_cuda(part.header, scope):
                    repeats = "while" in header.words or "concurrent" in header.words
                    runs_once = part.header is header and not repeats
                    statements.read_every_name(rewrite, part.header, runs_once=runs_once)
                if part.header is header:
                    long_expressions.cut_statement(rewrite, header)
            is_edited = rewrite.edits(part.header)
            operations.append(
                rewrite.statement(part.header) if is_edited else verbatim(part.header)
            )
            operations += self._openings.get(part, [])
            operations += rewrite.afterwards if part.header.kind != Kind.SELECT_CASE else []
            operations += self._nodes(part.body, _part_scope(rewrite, part, selectors))
        self._enclosing.pop()
        operations += [verbatim(construct.end)] if construct.end else []
        if not rewrite.is_empty:
            operations[0] = rewrite.statement(header)
        before, after = self._attached.get(construct, ([], []))
        if construct.end is None and not _is_verbatim(operations[-1]):
            # Its last statement is no longer one that a label can end a loop on.
            operations[0] = _without_terminal_label(rewrite, header)
            operations.append(host.line(header.location, f"end do {header.name}"))
        elif rewrite.is_empty:
            return [*before, *operations, *after]
        rewrite.emit(*before, *operations, *after, *rewrite.afterwards)
        return [*_label(header), rewrite.block]

    def _masked(
        self, rewrite: Rewrite, inside: list[Statement], end: list[Statement]
    ) -> host.Block:
        """WHERE and FORALL, which can hold no other statements."""
        rewrite.runs_once = False
        for statement in inside:
            for expr in (
                statements.named_in(rewrite, statement) if statement.kind != Kind.END else ()
            ):
                if holds_cuda_data(expr):
                    message = (
                        "cufc cannot copy the CUDA components of "
                        f"'{expr.syntax.text}' in WHERE or FORALL"
                    )
                    raise SourceError(expr.location, message, "use a DO loop")
                References(rewrite).read(expr)
        rewrite.call(runtime.WAIT)
        rewrite.emit(*map(rewrite.statement, inside + end))
        return rewrite.block

    def _selectors(self, rewrite: Rewrite, header: Statement) -> list[tuple[tree.Name, typed.Expr]]:
        found = []
        for name, syntax in actions.parse_associations(header):
            selector = rewrite.checker.check(syntax)
            if self._involves_cuda(header, rewrite.scope):
                References(rewrite).hand_over(objects.built(rewrite, selector))
            if isinstance(named := name or syntax, tree.Name):
                found.append((named, selector))
        return found


def _part_scope(
    rewrite: Rewrite, part: Part, selectors: list[tuple[tree.Name, typed.Expr]]
) -> Scope:
    if not selectors:
        return rewrite.scope
    scope = Scope(ScopeKind.ASSOCIATE, "", rewrite.scope, rewrite.scope.procedure)
    header = part.header
    for name, selector in selectors:
        variable = declare.associate(scope, name, selector)
        cursor = Cursor(header, header.first + 1)
        if header.kind == Kind.GUARD and cursor.accept("is", "("):
            is_derived = cursor.peek() not in TYPE_KEYWORDS
            variable.type = (
                as_type(scope.lookup(cursor.peek()))
                if is_derived
                else rewrite.checker.type(cursor.type_spec())
            )
            if header.words[header.first] == "type":
                variable.attributes.discard(Attribute.POLYMORPHIC)
        elif header.kind == Kind.RANK and cursor.peek() == "(" and cursor.peek(1) != "*":
            rank = rewrite.checker.integer(cursor.condition())
            variable.rank = -1 if rank is None else rank
    return scope


def _is_verbatim(operation: host.Operation) -> bool:
    return isinstance(operation, host.Text) and operation.pieces[0][0].column > 0


def _without_terminal_label(rewrite: Rewrite, do: Statement) -> host.Text:
    rewrite.replace(tree.Expr(do, do.first + 1, do.first + 2), "")
    return rewrite.statement(do)


def _ends_workshare(node: Node) -> bool:
    return isinstance(node, Statement) and openmp.is_directive(node) and "workshare" in node.words


def _label(statement: Statement) -> list[host.Operation]:
    return [host.line(statement.location, f"{statement.label} continue")] if statement.label else []
