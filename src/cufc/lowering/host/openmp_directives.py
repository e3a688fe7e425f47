"""Lowers the directives of the host's OpenMP, as `execution.py` comes to them."""

from collections.abc import Callable
from itertools import takewhile

from cufc.diagnostics import SourceError
from cufc.ir import host
from cufc.lowering.host import openmp, private_copies, statements
from cufc.lowering.host.data_sharing import DataSharing
from cufc.lowering.host.references import References
from cufc.lowering.host.rewrite import Rewrite
from cufc.lowering.host.unit import Unit, verbatim
from cufc.semantics import host_rules, resolved
from cufc.syntax import executable
from cufc.syntax.kinds import Kind

_Operations = list[host.Operation]


class OpenMpLowering:
    def __init__(
        self, unit: Unit, lower_nodes: Callable[[list[resolved.Node]], _Operations]
    ) -> None:
        self._unit = unit
        self._lower_nodes = lower_nodes
        self._starts: dict[resolved.OpenMp, private_copies.Start] = {}
        self._sharing = DataSharing()
        self._in_single = False  # within a WORKSHARE that became a SINGLE
        # What directives leave to the lowering of their loops:
        self.openings: dict[resolved.Part, _Operations] = {}  # the first operations of a body
        # The directives before and after a loop, which must stay next to it.
        self.attached: dict[resolved.Construct, tuple[_Operations, _Operations]] = {}
        self.collapsed: dict[resolved.Construct, list[resolved.Construct]] = {}  # the inner loops

    def directive(self, statement: resolved.OpenMp, pending: list[resolved.Node]) -> _Operations:
        """`pending` holds the nodes that follow, the next one last. It may take some of them."""
        directive, location = statement.directive, statement.location
        start = self._starts.get(statement)
        if not start and (unlisted := self._sharing.unlisted(statement, pending)):
            statement.copied += unlisted
            host_rules.check_clauses(statement)
        if directive.names[:1] == ["atomic"] and not directive.is_end:
            self._unit.is_restricted = True
            if atomic := self._atomic(statement, pending):
                return atomic
        if not start and private_copies.are_needed(statement):
            outer = Rewrite.of(self._unit, statement)
            self._starts[statement] = private_copies.prepare(outer, statement)
            outer.emit(*self._lower_nodes([statement, *openmp.take_construct(directive, pending)]))
            return [outer.block]
        lines: _Operations = [*map(verbatim, directive.lines)]
        lines = [host.line(location, start.directive)] if start else lines
        self._unit.is_restricted |= directive.is_workshare
        if directive.is_workshare:
            if not directive.is_end:
                shared = takewhile(lambda node: not _is_workshare(node), reversed(pending))
                self._in_single = involves_cuda([*shared])
            if self._in_single:
                lines = [host.line(location, text) for text in openmp.as_single(directive)]
        is_block_next = bool(pending) and pending[-1].kind is Kind.BLOCK
        allows_statements = self._in_single or not directive.is_workshare
        if openmp.starts_statements(directive, pending) and allows_statements and not is_block_next:
            # Were the region to start with a generated BLOCK, OpenMP would end it there.
            lines.append(host.line(location, "continue"))
        rewrite = Rewrite.of(self._unit, statement)
        openmp.migrate_private_copies(rewrite, statement)
        if start:
            private_copies.start(rewrite, start)
        if directive.loop_depth and pending:
            lines = self._attach(lines, pending)
        loops = openmp.loops_of(directive, pending)
        if loops[1:]:
            self.collapsed[loops[0]] = loops[1:]
        if rewrite.is_empty or directive.is_sections:
            return lines
        if not loops:
            return [*lines, rewrite.block]
        self.openings[loops[-1].parts[0]] = [rewrite.block]
        return lines

    def _atomic(self, statement: resolved.OpenMp, pending: list[resolved.Node]) -> _Operations:
        """Nothing may stand between the directive and its statements. Empty if they are plain."""
        nodes = openmp.atomic_part(statement.directive, pending)
        updates = [node for node in nodes if not isinstance(node, resolved.OpenMp | resolved.Plain)]
        if not updates or not all(isinstance(node, resolved.Assignment) for node in updates):
            return []
        del pending[-len(nodes) :]
        rewrite = Rewrite.of(self._unit, statement)
        rewrite.takes_line = False
        for update in updates:
            assert isinstance(update, resolved.Assignment)
            References(rewrite).read(update.target)
            References(rewrite).read(update.value, may_copy=True)
        for node in (statement, *nodes):
            edited = rewrite.statement if node in updates else verbatim
            rewrite.emit(*map(edited, statements.sources_of(node)))
        return [rewrite.block]

    def _attach(self, lines: _Operations, pending: list[resolved.Node]) -> _Operations:
        """Hands a directive to the loop that follows it. Gives what is left."""
        loop, closing = pending[-1], _Operations()
        if not (isinstance(loop, resolved.Construct) and loop.kind is Kind.DO):
            return lines
        if executable.is_elaborate_concurrent(loop.header.source):
            message = "a loop directive of the host's OpenMP cannot take DO CONCURRENT"
            raise SourceError(loop.header.location, message, "use DO loops, with PRIVATE for LOCAL")
        last = pending[-2] if len(pending) > 1 else None
        if isinstance(last, resolved.OpenMp) and last.directive.is_end and last.directive.is_loop:
            closing += map(verbatim, last.directive.lines)
            del pending[-2]
        self.attached[loop] = lines, closing
        return []


def involves_cuda(body: list[resolved.Node]) -> bool:
    inside = resolved.statements_in(body)
    return not all(isinstance(each, resolved.Plain | resolved.OpenMp) for each in inside)


def _is_workshare(node: resolved.Node) -> bool:
    return isinstance(node, resolved.OpenMp) and node.directive.is_workshare
