"""`data`, `enter data`, `exit data` and `update`."""

from cufc.semantics import resolved
from cufc.semantics.directives.abandoned_locals import note_entered
from cufc.semantics.directives.data_rules import check_jumps
from cufc.semantics.directives.nodes import DataDirective, Purpose
from cufc.semantics.openacc.clauses import Clauses
from cufc.semantics.openacc.site import Site
from cufc.syntax.kinds import Kind
from cufc.syntax.openacc.blocks import take_block

_PURPOSES = {
    "data": Purpose.HOLD,
    "enter data": Purpose.ENTER,
    "exit data": Purpose.EXIT,
    "update": Purpose.UPDATE,
}


def standalone(clauses: Clauses, site: Site) -> list[resolved.Node]:
    clauses.checker = clauses.checker.without_aliases()  # it means the mapping, even in host_data
    directive = _directive(clauses, site)
    for clause in directive.data if directive.purpose is Purpose.ENTER else []:
        note_entered(clause.place)
    return [directive]


def data_region(clauses: Clauses, site: Site) -> list[resolved.Node]:
    written = take_block(clauses.directive, site.pending)
    construct = resolved.Construct(Kind.DATA_REGION, "", site.outer)
    construct.parts.append(resolved.Part(_directive(clauses, site), site.scope))
    construct.parts[0].body = site.on_host(written, site.scope, construct)
    with site.diagnostics.recovering():
        check_jumps(construct)
    return [construct]


def _directive(clauses: Clauses, site: Site) -> DataDirective:
    node = DataDirective(clauses.directive.source, site.scope, _PURPOSES[clauses.directive.name])
    node.end = clauses.directive.end
    clauses.fill(node)
    return node
