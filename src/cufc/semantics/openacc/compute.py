"""`parallel`, `serial`, `kernels`, and their forms with `loop`.

The body becomes one region for one thread, on which the rules are checked. `scheduling/` cuts it.
"""

from contextlib import suppress
from dataclasses import replace

from cufc.diagnostics import SourceError
from cufc.semantics import resolved, typed
from cufc.semantics.checker import Checker
from cufc.semantics.directives.iterations import Private
from cufc.semantics.directives.nodes import Compute, DataDirective
from cufc.semantics.directives.written import Execution, Listed, LoopRequest, Order, Written
from cufc.semantics.openacc import loops, privates
from cufc.semantics.openacc.clauses import Clauses
from cufc.semantics.openacc.host_limits import HostLimits
from cufc.semantics.openacc.site import Site
from cufc.semantics.symbols import Scope, ScopeKind
from cufc.syntax import executable, nodes, structure, tree
from cufc.syntax.kinds import Kind
from cufc.syntax.openacc import grammar
from cufc.syntax.openacc.blocks import take_block, take_loop
from cufc.syntax.openacc.parser import Clause, Directive, directive_of
from cufc.syntax.statement import Statement

_EXECUTIONS = {
    "kernels": Execution.ONCE,
    "parallel": Execution.IN_EACH_GANG,
    "serial": Execution.ON_ONE_THREAD,
}
_ORDERS = {"seq": Order.SEQUENTIAL, "auto": Order.UNKNOWN, "independent": Order.INDEPENDENT}


def compute_region(clauses: Clauses, site: Site) -> list[resolved.Node]:
    directive = clauses.directive
    header = Compute(directive.source, site.scope, name=directive.name.removesuffix(" loop"))
    if header.name == directive.name:
        body = take_block(directive, site.pending)
    else:
        loop = take_loop(directive, site.pending)
        body = [_loop_directive(clauses), loop]
    _refuse_in_pure_code(site, directive)
    _fill(header, clauses, site)
    own = clauses.spelled_out(*privates.CLAUSES)
    known = len(site.diagnostics.found)
    requests: dict[Statement, LoopRequest] = {}
    with suppress(SourceError):  # resolving the body reports it, with the other errors there
        requests = _requests_in(body, header.name, site.checker)
    limits = HostLimits(header, requests, {each.name for each in _listed(own)})
    for_device = limits.taken_from(body)
    around = limits.scope if header.host_limits else site.scope
    whole = _on_one_thread(header, for_device, own, site, around)
    construct = resolved.Construct(Kind.COMPUTE_REGION, "", site.outer)
    construct.parts.append(resolved.Part(header, site.scope, [whole]))
    if len(site.diagnostics.found) > known:
        return [construct]
    requests = _requests_in(for_device, header.name, site.checker)
    execution = _EXECUTIONS[header.name]
    header.written = Written(
        for_device, execution, _listed(own), requests, site.on_device, _declare
    )
    if header.condition or header.on_host:
        otherwise = resolved.Statement(directive.source, site.scope)
        on_host = site.on_host(body, site.scope, construct)
        construct.parts.append(resolved.Part(otherwise, site.scope, on_host))
    return [construct]


def _refuse_in_pure_code(site: Site, directive: Directive) -> None:
    if site.scope.must_be_pure:
        message = f"'{directive.name}' cannot be in a pure procedure or in DO CONCURRENT"
        help = "use a DO loop" if site.scope.is_concurrent else "remove PURE, or add IMPURE"
        raise SourceError(directive.source.location, message, help)


def _loop_directive(clauses: Clauses) -> Statement:
    """The `loop` of a combined construct, as a directive of its own."""
    combined = clauses.directive
    source = Statement(combined.source.text, combined.source.segments, Kind.OPENACC)
    taken = clauses.all(*grammar.CLAUSES["loop"])
    source.parsed = replace(combined, source=source, name="loop", clauses=taken)
    return source


def _fill(header: Compute, clauses: Clauses, site: Site) -> None:
    clauses.fill(header)
    enclosing = site.outer.enclosing() if site.outer else ()
    headers = (each.header for each in enclosing if each.kind is Kind.DATA_REGION)
    header.around = [each for each in headers if isinstance(each, DataDirective)]
    if gangs := clauses.one("num_gangs"):
        for extra in gangs.values[3:]:
            raise SourceError(extra.location, "gangs have three dimensions", "remove this one")
        header.gangs = [clauses.scalar(each, "integer") for each in gangs.values]
    header.workers = clauses.value("num_workers", "integer")
    header.vector_length = clauses.value("vector_length", "integer")
    for size in filter(None, (*header.gangs, header.workers, header.vector_length)):
        if isinstance(size.value, int) and size.value < 1:
            message = f"'{size.syntax.text}' must be positive here"
            raise SourceError(size.location, message, "write 1 or more")
    if own := clauses.one("self"):
        for extra in own.values[1:]:
            raise SourceError(extra.location, "'self' takes one condition", "remove this one")
        header.on_host = clauses.scalar(own.values[0] if own.values else _true(own), "logical")


def _true(clause: Clause) -> tree.Literal:
    return tree.Literal(Statement.of_one_word(".true.", clause.location), 0, 1, ".true.")


def _on_one_thread(
    header: Compute, body: list[structure.Node], own: list[Clause], site: Site, around: Scope
) -> resolved.Offload:
    inner = Scope(ScopeKind.KERNEL_LOOP, header.name, around, around.procedure)
    chevrons = resolved.Chevrons([None], [None], None, None)
    region = resolved.Offload(header.source, around, inner, header.source, chevrons)
    region.within = header
    region.privates, region.reductions = privates.declare_own(site.checker, inner, own)
    region.body = site.on_device(body, inner, None)
    return region


def _listed(clauses: list[Clause]) -> list[Listed]:
    return [
        Listed(written, clause.name == "firstprivate", clause.modifier)
        for clause in clauses
        for written in clause.values
    ]


def _declare(
    outside: Checker, inner: Scope, listed: list[Listed]
) -> tuple[list[Private], list[tuple[resolved.Operator, typed.Designator]]]:
    def clause_of(each: Listed) -> Clause:
        name = "reduction" if each.operator else "firstprivate" if each.is_copy else "private"
        return Clause(name, each.written.location, each.operator, [each.written])

    return privates.declare_own(outside, inner, map(clause_of, listed))


def _requests_in(
    body: list[structure.Node], construct: str, checker: Checker
) -> dict[Statement, LoopRequest]:
    """What the `loop` directives say, at any depth."""
    requests: dict[Statement, LoopRequest] = {}
    pending = body[::-1]
    while pending:
        node = pending.pop()
        if (directive := directive_of(node)) and directive.name == "loop":
            before = [*pending]
            loop = take_loop(directive, pending)
            taken = [node, *(each for each in before[len(pending) :] if each is not loop)]
            _request(requests, Clauses(directive, checker), loop, construct).statements = taken
            node = loop
        for part in node.parts if isinstance(node, structure.Construct) else ():
            requests = _requests_in(part.body, construct, checker) | requests
    return requests


def _request(
    requests: dict[Statement, LoopRequest],
    clauses: Clauses,
    loop: structure.Construct,
    construct: str,
) -> LoopRequest:
    """Enters it for the loop, and for those that are collapsed into that."""
    tiles = [
        each
        for clause in clauses.directive.clauses
        if clause.name == "tile"
        for each in clause.values
    ]
    schedule = loops.schedule_of(clauses)
    implied = Order.UNKNOWN if construct == "kernels" else Order.INDEPENDENT
    request = LoopRequest(_ORDERS.get(schedule.order, implied), schedule.level)
    request.listed = _listed(clauses.spelled_out(*privates.CLAUSES))
    sizes = [None if isinstance(s, tree.Star) else clauses.checker.integer(s) for s in tiles]
    request.tile = [size for size in sizes if size] if all(sizes) else []
    requests[loop.header] = request
    depth = _count_of(loop)
    while depth < schedule.depth:
        inner = [n for n in loop.body if isinstance(n, structure.Construct) and n.kind is Kind.DO]
        if len(inner) != 1:
            raise SourceError(
                loop.header.location,
                f"the directive of this loop needs a nest of {schedule.depth} loops",
                "collapse or tile fewer loops",
            )
        (loop,) = inner
        requests[loop.header] = LoopRequest(request.order, request.level, is_collapsed=True)
        depth += _count_of(loop)
    return request


def _count_of(loop: structure.Construct) -> int:
    header = executable.parse(loop.header)
    return len(header.controls) if isinstance(header, nodes.Concurrent) else 1
